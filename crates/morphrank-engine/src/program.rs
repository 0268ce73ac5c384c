//! The program under test: its packages, and the mutants that the user chose.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cargo_metadata::{Metadata, MetadataCommand, Package, PackageId, Target, TargetKind};
use morphrank_mutate::{Filter, MutantsToml, OperatorSet, Sources};

use crate::declared::{Harness, add_patches};
use crate::error::IoContext;
use crate::scratch::Scratch;
use crate::{Change, Error, Features, Result, Settings, Study};

/// What to mutate, and whose tests to run.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// By default, those that `cargo test` would take.
    pub packages: Vec<String>,
    pub whole_workspace: bool,
    /// By default, the mutated packages and the members that depend on them.
    pub test_packages: Vec<String>,
    /// Their doctests are relations too.
    pub doctests: bool,
    pub features: Features,
    pub operators: OperatorSet,
    pub filter: Filter,
    pub change: Option<Change>,
    /// How many mutants to draw, and the seed.
    pub sample: Option<(usize, u64)>,
    pub study: Option<Study>,
}

pub struct Program {
    /// The workspace's root, canonical.
    pub root: PathBuf,
    /// Only the chosen mutants, but every file.
    pub sources: Sources,
    pub(crate) metadata: Metadata,
    pub(crate) mutated: Vec<Package>,
    pub(crate) tested: Vec<Package>,
    pub(crate) doctests: bool,
    pub(crate) features: Features,
    pub(crate) study: Option<Study>,
    /// If the study declares relations.
    pub(crate) harness: Option<Harness>,
}

impl Program {
    /// Reads the crate or workspace in `folder`. Nothing is built or written.
    pub fn open(folder: &Path, selection: &Selection) -> Result<Self> {
        let metadata = read_metadata(folder)?;
        let root = metadata.workspace_root.as_std_path();
        let root = root.canonicalize().cannot_use("open", root)?;
        let mutated = match &selection.packages[..] {
            [] if selection.whole_workspace => metadata.packages.clone(),
            // Before 1.71, cargo does not tell its default members.
            [] if metadata.workspace_default_members.is_missing() => metadata
                .root_package()
                .map_or_else(|| metadata.packages.clone(), |it| vec![it.clone()]),
            [] => metadata
                .workspace_default_packages()
                .into_iter()
                .cloned()
                .collect(),
            names => packages_named(&metadata, names, "--package")?,
        };
        let mut tested = match &selection.test_packages[..] {
            [] => with_dependents(&metadata, &mutated),
            names => packages_named(&metadata, names, "--test-package")?,
        };

        let config = MutantsToml::read(&root)?;
        let options = config.options(selection.operators.clone());
        let mut sources = morphrank_mutate::discover(&root, &crate_roots(&mutated), &options);
        let mut harness = None;
        if let Some(study) = &selection.study {
            add_patches(study, &root, &mut sources)?;
            warn_of_unknown_equivalents(study, &selection.operators, &mut sources);
            let has_subjects = !study.subjects.is_empty();
            harness = has_subjects
                .then(|| Harness::new(study, &mutated, &root, &sources))
                .transpose()?;
            tested.retain(|_| study.tests || selection.doctests || !has_subjects);
            let host = harness.as_ref().map(|it| it.host.clone());
            tested.extend(host.filter(|host| tested.iter().all(|it| it.id != host.id)));
        }
        if let Some(change) = &selection.change {
            change.narrow(&root, &mut sources)?;
        }
        let config_filter = config.filter()?;
        let mutations = &mut sources.mutations;
        mutations
            .retain(|it| config_filter.keeps(&it.mutant) && selection.filter.keeps(&it.mutant));
        if let Some((count, seed)) = selection.sample {
            let ids = mutations.iter().map(|it| it.mutant.id.as_str());
            let chosen = morphrank_mutate::sample(ids, count, seed);
            let mut positions = 0..;
            mutations.retain(|_| {
                positions
                    .next()
                    .is_some_and(|at| chosen.binary_search(&at).is_ok())
            });
        }

        let features = Features {
            named: [&selection.features.named[..], &config.features].concat(),
            all: selection.features.all || config.all_features,
            no_default: selection.features.no_default || config.no_default_features,
        };
        Ok(Self {
            root,
            sources,
            metadata,
            mutated,
            tested,
            doctests: selection.doctests,
            features,
            study: selection.study.clone(),
            harness,
        })
    }

    pub fn name(&self) -> String {
        names(self.mutated.iter())
    }

    /// Whether the program's own tests are relations.
    pub(crate) fn has_tests(&self) -> bool {
        self.harness.is_none() || self.study.as_ref().is_some_and(|study| study.tests)
    }

    /// Puts the program, and its harness, into the scratch folder.
    pub(crate) fn install(&self, scratch: &Scratch, settings: &Settings) -> Result<()> {
        scratch.copy(self, &settings.run_folder)?;
        self.install_harness(scratch)
    }

    pub(crate) fn install_harness(&self, scratch: &Scratch) -> Result<()> {
        let declared = self.study.as_ref().zip(self.harness.as_ref());
        declared.map_or(Ok(()), |(study, harness)| harness.install(study, scratch))
    }

    /// The flags with which `cargo test` builds the relations.
    pub(crate) fn test_flags(&self) -> Vec<String> {
        // `--tests` builds nothing of a package that has no tests. `--lib` does, but it overrides
        // `test = false`, so it is given only where that does no harm or cannot be helped.
        let libraries = || {
            let targets = self.tested.iter().flat_map(|it| &it.targets);
            targets.filter(|it| is_library(it))
        };
        let all_are_tested = libraries().next().is_some() && libraries().all(|it| it.test);
        let one_has_no_tests = self.tested.iter().any(|package| {
            package.targets.iter().any(is_library) && package.targets.iter().all(|it| !it.test)
        });
        let needs_lib = all_are_tested || one_has_no_tests;
        let mut flags = Vec::from_iter(needs_lib.then(|| "--lib".to_owned()));
        flags.push("--tests".to_owned());
        if let Some(harness) = self.harness.as_ref().filter(|_| !self.has_tests()) {
            flags = harness.target_flags();
        }
        self.with_packages(flags)
    }

    pub(crate) fn doctest_flags(&self) -> Vec<String> {
        self.with_packages(vec!["--doc".to_owned()])
    }

    fn with_packages(&self, mut flags: Vec<String>) -> Vec<String> {
        // The version tells a package from a namesake among its dependencies.
        flags.extend(
            self.tested
                .iter()
                .map(|it| format!("--package={}@{}", it.name, it.version)),
        );
        flags.extend(self.features.flags());
        flags
    }
}

fn warn_of_unknown_equivalents(study: &Study, operators: &OperatorSet, sources: &mut Sources) {
    if study.operators.clone().unwrap_or_default() != *operators {
        return;
    }
    for claim in &study.equivalents {
        let mut mutants = sources.mutations.iter().map(|it| &it.mutant);
        if !mutants.any(|it| [&it.id, &it.name].contains(&&claim.mutant)) {
            sources.warnings.push(format!(
                "{}:{}: the program has no mutant `{}`; `morphrank list --json` gives today's ids",
                study.path.display(),
                claim.line,
                claim.mutant
            ));
        }
    }
}

pub(crate) fn read_metadata(folder: &Path) -> Result<Metadata> {
    let shown = folder.display();
    if !folder.join("Cargo.toml").is_file() {
        let whole = folder.canonicalize().unwrap_or_default();
        let above = whole.ancestors().find(|it| it.join("Cargo.toml").is_file());
        let problem = if folder.exists() {
            "has no Cargo.toml"
        } else {
            "does not exist"
        };
        let example = above
            .map(|it| format!(", such as {}", it.display()))
            .unwrap_or_default();
        return Err(Error::Input(format!(
            "{shown} {problem}; give the folder of a crate or workspace{example}"
        )));
    }
    MetadataCommand::new()
        .current_dir(folder)
        .no_deps()
        .exec()
        .map_err(|error| {
            Error::Input(match error {
                cargo_metadata::Error::CargoMetadata { stderr } => {
                    format!(
                        "cargo cannot read {shown}/Cargo.toml:\n{}",
                        stderr.trim_end()
                    )
                }
                other => format!("cannot run cargo; is Rust installed and on the PATH? {other}"),
            })
        })
}

fn names<'a>(packages: impl Iterator<Item = &'a Package>) -> String {
    packages
        .map(|it| it.name.as_str())
        .collect::<Vec<_>>()
        .join(", ")
}

fn packages_named(metadata: &Metadata, wanted: &[String], flag: &str) -> Result<Vec<Package>> {
    let members = &metadata.packages;
    if let Some(unknown) = wanted
        .iter()
        .find(|name| members.iter().all(|it| it.name != **name))
    {
        return Err(Error::Input(format!(
            "{flag}: the workspace has no package `{unknown}`; it has {}",
            names(members.iter())
        )));
    }
    Ok(members
        .iter()
        .filter(|it| wanted.contains(&it.name))
        .cloned()
        .collect())
}

fn with_dependents(metadata: &Metadata, packages: &[Package]) -> Vec<Package> {
    let mut found = packages.to_vec();
    let patches = patched_folders(metadata.workspace_root.as_std_path());
    let patching = metadata.packages.iter().filter(|package| {
        let folder = package.manifest_path.with_file_name("").canonicalize();
        folder.is_ok_and(|it| patches.contains(&it))
    });
    let patching: BTreeSet<&PackageId> = patching.map(|it| &it.id).collect();
    let uses = |user: &Package, used: &Package| {
        let (folder, is_patch) = (used.manifest_path.parent(), patching.contains(&used.id));
        user.dependencies.iter().any(|it| {
            it.path.as_deref() == folder
                || (is_patch && *used.name == it.name && it.req.matches(&used.version))
        })
    };
    while let Some(next) = metadata.packages.iter().find(|candidate| {
        found.iter().all(|it| it.id != candidate.id) && found.iter().any(|it| uses(candidate, it))
    }) {
        found.push(next.clone());
    }
    found
}

/// The local packages that `[patch]` puts in the place of a registry's, or a repository's.
fn patched_folders(root: &Path) -> Vec<PathBuf> {
    let text = std::fs::read_to_string(root.join("Cargo.toml")).unwrap_or_default();
    let manifest: toml::Table = text.parse().unwrap_or_default();
    let sources = manifest.get("patch").and_then(toml::Value::as_table);
    let sources = sources
        .into_iter()
        .flatten()
        .filter_map(|it| it.1.as_table());
    let paths = sources
        .flatten()
        .filter_map(|it| it.1.get("path")?.as_str());
    paths
        .filter_map(|it| root.join(it).canonicalize().ok())
        .collect()
}

pub(crate) fn is_library(target: &Target) -> bool {
    use TargetKind::{CDyLib, DyLib, Lib, ProcMacro, RLib, StaticLib};
    target
        .kind
        .iter()
        .any(|it| matches!(it, Lib | RLib | DyLib | CDyLib | StaticLib | ProcMacro))
}

fn crate_roots(packages: &[Package]) -> Vec<PathBuf> {
    let targets = packages.iter().flat_map(|package| &package.targets);
    let mutable = targets.filter(|it| is_library(it) || it.is_bin());
    let roots: BTreeSet<PathBuf> = mutable.map(|it| it.src_path.clone().into()).collect();
    roots.into_iter().collect()
}
