//! Reads the program under test: its packages, and the mutants that the user chose.

pub(crate) mod arguments;
pub(crate) mod batches;
mod decisions;
pub(crate) mod packages;
mod patches;
pub(crate) mod touched;
pub(crate) mod wanted;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use cargo_metadata::{Metadata, Package};
use morphrank_mutate::{BuildKeys, Filter, MutantsToml, OperatorSet, Sources, discover_in};

use self::arguments::CargoArguments;
use self::packages::crate_roots;
use self::patches::add_patches;
use self::touched::Touched;
use super::harness::Harness;
use super::library_package;
use super::workspace::{package_folder, read_metadata};
use crate::backend::Description;
use crate::backends::change::{Change, Lines, keep_sample};
use crate::config::decisions::Decision;
use crate::config::file::{CONFIG_FILE, Config, checked_cases};
use crate::config::options::{BuildSettings, Features};
use crate::error::IoContext;
use crate::{Error, Result};

/// Says what to mutate, and whose tests to run.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// By default, these are the ones that `cargo test` would take, or those that a change touches.
    pub packages: Vec<String>,
    pub whole_workspace: bool,
    /// By default, these are the mutated packages and the members that depend on them.
    pub test_packages: Vec<String>,
    /// Their doctests are relations too.
    pub doctests: bool,
    pub features: Features,
    pub operators: OperatorSet,
    pub filter: Filter,
    pub change: Option<Change>,
    /// Gives how many mutants to draw, and the seed.
    pub sample: Option<(usize, u64)>,
    pub study: Option<Config>,
}

pub struct Program {
    /// This is the workspace's root, and is canonical.
    pub root: PathBuf,
    /// It holds only the chosen mutants, but every file.
    pub sources: Sources,
    /// The user would start cargo in this folder, which is canonical.
    pub(crate) start: PathBuf,
    /// These files have no mutants, because only tests compile them or for a reason that a warning gives.
    pub(crate) explained_files: HashSet<PathBuf>,
    pub(crate) metadata: Metadata,
    pub(crate) mutated: Vec<Package>,
    pub(crate) tested: Vec<Package>,
    has_named_tests: bool,
    /// Only the lines of a change are mutated.
    pub(crate) follows_a_change: bool,
    /// A flag has left mutants out.
    is_narrowed: bool,
    pub(crate) arguments: CargoArguments,
    /// `.cargo/mutants.toml` gives these to every test binary.
    pub(crate) test_args: Vec<String>,
    pub(crate) doctests: bool,
    pub(crate) features: Features,
    pub(crate) config: Option<Config>,
    /// Each names its mutant by today's id.
    decisions: Vec<Decision>,
    /// It is set if the config declares relations.
    pub(crate) harness: Option<Harness>,
    /// Each subject in a test gets this many inputs, in place of its own number.
    pub(crate) cases: Option<u32>,
}

impl Program {
    /// Reads the crate or workspace in `folder`. Nothing is built or written.
    pub fn open(folder: &Path, selection: &Selection) -> Result<Self> {
        Self::open_with(folder, selection, CargoArguments::default())
    }

    /// It is internal to morphrank's crates.
    #[doc(hidden)]
    pub fn open_with(
        folder: &Path,
        selection: &Selection,
        mut arguments: CargoArguments,
    ) -> Result<Self> {
        let mut metadata = read_metadata(folder)?;
        metadata
            .packages
            .retain(|it| !library_package::is_exported(it));
        let root = metadata.workspace_root.as_std_path();
        let root = root.canonicalize().cannot_use("open", root)?;
        let start = folder.canonicalize().cannot_use("open", folder)?;
        let (mutants_toml, keys) = (MutantsToml::read(&root)?, BuildKeys::read(&root)?);
        let added = arguments.add(&keys);
        let features = Features {
            named: [
                &selection.features.named[..],
                &mutants_toml.features,
                &added.features.named,
            ]
            .concat(),
            all: selection.features.all || mutants_toml.all_features || added.features.all,
            no_default: selection.features.no_default
                || mutants_toml.no_default_features
                || added.features.no_default,
        };
        let filter = combined(&selection.filter, mutants_toml.filter()?);

        let options = mutants_toml.options(selection.operators.clone());
        let folders = Vec::from_iter(metadata.packages.iter().map(package_folder));
        let discover = |it: &[Package]| discover_in(&root, &folders, &crate_roots(it), &options);
        let changed = selection
            .change
            .as_ref()
            .map(|it| it.lines(&root, ".rs"))
            .transpose()?;
        let touched = Touched::new(&root, &metadata, changed.iter().flat_map(Lines::files));
        let mutated = match &selection.packages[..] {
            [] if selection.whole_workspace => metadata.packages.clone(),
            [] if changed.is_none() => packages::by_default(&metadata),
            [] => {
                let mut chosen = touched.packages(discover);
                // The features and the config were written for the default packages.
                if chosen.is_empty()
                    || !features.flags().is_empty()
                    || selection.study.as_ref().is_some_and(Config::has_settings)
                {
                    let usual = packages::by_default(&metadata);
                    chosen.retain(|it| !usual.contains(it));
                    chosen = [usual, chosen].concat();
                }
                chosen
            }
            names => packages::named(&metadata, names, "--package")?,
        };
        let named_tests = match (&selection.test_packages[..], &keys.test_package[..]) {
            ([], _) if added.tests_workspace => Some(metadata.packages.clone()),
            ([], []) => None,
            ([], names) => Some(packages::named(
                &metadata,
                names,
                ".cargo/mutants.toml, test_package",
            )?),
            (names, _) => Some(packages::named(&metadata, names, "--test-package")?),
        };
        let has_named_tests = named_tests.is_some();
        let mut tested =
            named_tests.unwrap_or_else(|| packages::with_dependents(&metadata, &start, &mutated));
        arguments.refuse_unknown_targets(&tested)?;

        let found = discover(&mutated);
        let unexamined = touched.warnings(&mutated, &found, &filter);
        let explained_files = found
            .test_files
            .union(&found.unread_files)
            .cloned()
            .collect();
        let mut sources = found.sources;
        sources
            .warnings
            .extend(added.warnings.into_iter().chain(unexamined));
        let (mut harness, mut decisions) = (None, Vec::new());
        if let Some(config) = &selection.study {
            add_patches(config, &root, &mut sources)?;
            decisions = decisions::resolve(config, &selection.operators, &root, &mut sources);
            let has_subjects = !config.subjects.is_empty();
            harness = has_subjects
                .then(|| Harness::new(config, &mutated, &root, &sources))
                .transpose()?;
            tested.retain(|_| config.tests || selection.doctests || !has_subjects);
            let host = harness.as_ref().map(|it| it.host.clone());
            tested.extend(host.filter(|host| tested.iter().all(|it| it.id != host.id)));
        }
        let is_narrowed = changed.is_some()
            || selection.sample.is_some()
            || sources
                .mutations
                .iter()
                .any(|it| !selection.filter.keeps(&it.mutant));
        if let Some(changed) = &changed {
            changed.narrow(&root, &mut sources);
        }
        let mutations = &mut sources.mutations;
        mutations.retain(|it| filter.keeps(&it.mutant));
        let sample = |it| keep_sample(mutations, |it| &it.mutant.id, it, changed.is_some());
        sources.warnings.extend(selection.sample.and_then(sample));

        Ok(Self {
            root,
            start,
            sources,
            explained_files,
            metadata,
            mutated,
            tested,
            has_named_tests,
            follows_a_change: changed.is_some(),
            is_narrowed,
            arguments,
            test_args: added.test_args,
            doctests: selection.doctests,
            features,
            config: selection.study.clone(),
            decisions,
            harness,
            cases: None,
        })
    }

    /// Leaves out all mutants but those with these ids, and builds as after a small change. It is
    /// internal to morphrank's crates.
    #[doc(hidden)]
    pub fn keep_only(&mut self, ids: &HashSet<&str>) {
        self.sources
            .mutations
            .retain(|it| ids.contains(&*it.mutant.id));
        (self.is_narrowed, self.follows_a_change) = (true, true);
    }

    /// It is internal to morphrank's crates.
    #[doc(hidden)]
    pub fn package_names(&self) -> impl Iterator<Item = &str> {
        self.mutated.iter().map(|it| it.name.as_str())
    }

    pub fn name(&self) -> String {
        packages::names(self.mutated.iter())
    }

    /// Tells whether tests may declare subjects. morphrank's own workspace builds its own library.
    pub(crate) fn uses_library(&self) -> bool {
        let members = &self.metadata.packages;
        members
            .iter()
            .any(|it| library_package::key_in(it).is_some())
            && members
                .iter()
                .all(|it| *it.name != library_package::PACKAGE)
    }

    /// Applies `--cases` to the subjects in tests. It is internal to morphrank's crates.
    #[doc(hidden)]
    pub fn set_cases(&mut self, cases: u32) -> Result<()> {
        if self.uses_library() {
            self.cases = Some(checked_cases(cases)?);
        } else if self.config.is_none() {
            return Err(Error::Input(format!(
                "--cases is for declared relations, and there is no {CONFIG_FILE}; give one with --config"
            )));
        }
        Ok(())
    }

    /// Tells whether the program's own tests are relations.
    pub(crate) fn has_tests(&self) -> bool {
        self.harness.is_none() || self.config.as_ref().is_some_and(|config| config.tests)
    }

    /// Tells whether the config leaves out tests that the program has. It is internal to morphrank's crates.
    #[doc(hidden)]
    pub fn leaves_out_tests(&self) -> bool {
        let mut targets = self.mutated.iter().flat_map(|it| &it.targets);
        let has_some = targets.any(|it| it.is_test())
            || self
                .sources
                .files
                .iter()
                .any(|it| it.text.contains("test]") || it.text.contains("cfg(test)"));
        has_some && !self.has_tests()
    }

    /// Gives the config and its harness, if the config declares relations.
    pub(crate) fn declared(&self) -> Option<(&Config, &Harness)> {
        self.config.as_ref().zip(self.harness.as_ref())
    }

    pub(crate) fn describe(&self) -> Description {
        let Sources {
            mutations,
            files,
            warnings,
            ..
        } = &self.sources;
        let mutated: BTreeSet<usize> = mutations.iter().map(|it| it.file).collect();
        let source = |file: usize| (files[file].path.clone(), files[file].text.clone());
        Description {
            name: self.name(),
            mutants: mutations.iter().map(|it| it.mutant.clone()).collect(),
            sources: mutated.into_iter().map(source).collect(),
            warnings: warnings.clone(),
            records_reach: true,
            is_narrowed: self.is_narrowed,
            fixes_randomness: true,
            decisions: self.decisions.clone(),
            settings: BuildSettings {
                features: self.features.named.clone(),
                all_features: self.features.all,
                no_default_features: self.features.no_default,
                test_package: self.tested.iter().map(|it| it.name.to_string()).collect(),
                cargo_args: [
                    self.arguments.common_flags(),
                    self.arguments.targets.clone(),
                ]
                .concat(),
                cases: self.cases.or(self.declared().map(|it| it.0.cases())),
            },
            advice_on_flakiness: "",
        }
    }
}

/// As for cargo-mutants, the files that a flag names add to those of the config.
fn combined(given: &Filter, of_config: Filter) -> Filter {
    let filter = Filter {
        files: given.files.or(&of_config.files),
        excluded_files: given.excluded_files.or(&of_config.excluded_files),
        ..given.clone()
    };
    Filter {
        names: [filter.names, of_config.names].concat(),
        excluded_names: [filter.excluded_names, of_config.excluded_names].concat(),
        ..filter
    }
}
