//! Says with which calls of `cargo test` a program's relations are built.
//!
//! cargo joins the features of all the packages in one call. The members that only use the mutated
//! ones therefore get a call of their own.

use cargo_metadata::Package;

use super::wanted::{WantedBinaries, wanted_targets};
use super::{Program, packages};
use crate::backends::cargo::workspace::is_library;

/// A batch is one call of `cargo test`.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Batch {
    /// These flags choose the packages. Unlike `--package`, they cannot mean a namesake from a registry.
    package_flags: Vec<String>,
    other_flags: Vec<String>,
    names: Vec<String>,
    /// Only the tests of these packages are relations.
    pub tested: Vec<String>,
}

impl Batch {
    pub fn flags(&self) -> Vec<String> {
        [&self.other_flags[..], &self.package_flags].concat()
    }

    pub fn is_of_doctests(&self) -> bool {
        self.other_flags.iter().any(|it| it == "--doc")
    }

    /// Gives the flags as a person would write them.
    pub fn shown_flags(&self) -> String {
        let names = self.names.iter().filter(|_| !self.package_flags.is_empty());
        let packages = names.map(|it| format!("--package={it}"));
        Vec::from_iter(self.other_flags.iter().cloned().chain(packages)).join(" ")
    }
}

impl Program {
    /// The mutated packages come last, so the programs that their tests start have their features.
    /// A test binary that is not `wanted` is left out, unless that leaves none.
    pub(crate) fn test_batches(&self, wanted: WantedBinaries<'_>) -> Vec<Batch> {
        let leaves_some = self.leaves_some_out(wanted);
        let target_flags = |packages: &[&Package]| {
            let flags = wanted_targets(self, packages, wanted).filter(|_| leaves_some);
            flags.unwrap_or_else(|| self.target_flags(packages))
        };
        let is_own =
            |it: &&Package| self.has_named_tests || self.mutated.iter().any(|own| own.id == it.id);
        let (own, users): (Vec<_>, Vec<_>) = self.tested.iter().partition(is_own);
        let of_harness = self.harness.iter().flat_map(|it| it.target_flags());
        let mut own_targets = target_flags(&own);
        if !self.has_tests() || !self.arguments.targets.is_empty() || leaves_some {
            let missing = of_harness.filter(|it| !own_targets.contains(it));
            own_targets = [own_targets.clone(), missing.collect()].concat();
        }
        // The feature flags may name features that only the mutated packages have.
        let with_users = match self.features.flags().is_empty() {
            true => users.clone(),
            false => self.tested.iter().collect(),
        };
        let batches = [
            (target_flags(&users), &with_users, &users),
            (own_targets, &own, &own),
        ];
        let needed = batches.into_iter().filter(|it| !it.0.is_empty());
        Vec::from_iter(needed.map(|(targets, built, tested)| self.batch(targets, built, tested)))
    }

    /// Acts as [`Self::test_batches`], but gives `None` if it could leave nothing out.
    pub(crate) fn narrowed_batches(&self, wanted: WantedBinaries<'_>) -> Option<Vec<Batch>> {
        self.leaves_some_out(wanted)
            .then(|| self.test_batches(wanted))
    }

    fn leaves_some_out(&self, wanted: WantedBinaries<'_>) -> bool {
        let all = Vec::from_iter(&self.tested);
        wanted_targets(self, &all, wanted).is_some_and(|it| !it.is_empty())
    }

    pub(crate) fn doctest_batch(&self) -> Batch {
        let all = Vec::from_iter(&self.tested);
        self.batch(vec!["--doc".to_owned()], &all, &all)
    }

    /// `cargo tree` takes the flags of a build, but for its targets and its profile.
    pub(crate) fn tree_flags(&self) -> Vec<String> {
        let all = Vec::from_iter(&self.tested);
        let mut flags = self.batch(Vec::new(), &all, &all).flags();
        flags.retain(|it| !it.starts_with("--profile="));
        flags
    }

    fn target_flags(&self, packages: &[&Package]) -> Vec<String> {
        if packages.is_empty() || !self.has_tests() {
            return Vec::new();
        } else if !self.arguments.targets.is_empty() {
            return self.arguments.targets_among(packages);
        }
        // `--tests` builds nothing of a package that has no tests. `--lib` does, but it overrides
        // `test = false`, so it is given only where that does no harm or cannot be helped.
        let libraries = || {
            let targets = packages.iter().flat_map(|it| &it.targets);
            targets.filter(|it| is_library(it))
        };
        let all_are_tested = libraries().next().is_some() && libraries().all(|it| it.test);
        let one_has_no_tests = packages.iter().any(|package| {
            package.targets.iter().any(is_library) && package.targets.iter().all(|it| !it.test)
        });
        let library = (all_are_tested || one_has_no_tests).then_some("--lib");
        Vec::from_iter(library.into_iter().chain(["--tests"]).map(str::to_owned))
    }

    fn batch(&self, targets: Vec<String>, built: &[&Package], tested: &[&Package]) -> Batch {
        let names = |all: &[&Package]| Vec::from_iter(all.iter().map(|it| it.name.to_string()));
        let is_built = |package: &Package| built.iter().any(|it| it.id == package.id);
        let by_default = packages::by_default(&self.metadata);
        let is_default = !self.metadata.workspace_default_members.is_missing()
            && by_default.len() == built.len()
            && by_default.iter().all(is_built);
        let others = self.metadata.packages.iter().filter(|it| !is_built(it));
        let excluded = others.map(|it| format!("--exclude={}", it.name));
        Batch {
            package_flags: match is_default {
                true => Vec::new(),
                false => ["--workspace".to_owned()]
                    .into_iter()
                    .chain(excluded)
                    .collect(),
            },
            other_flags: [
                targets,
                self.features.flags(),
                self.arguments.common_flags(),
            ]
            .concat(),
            names: names(built),
            tested: names(tested),
        }
    }
}
