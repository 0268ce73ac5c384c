//! The flags that choose a program and its mutants.

mod external;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use morphrank_engine::{CONFIG_FILE, Change, Features, Program, Selection, Study};
use morphrank_mutate::{Filter, Globs, OperatorSet};

use super::features::FeatureFlags;

#[derive(clap::Args)]
pub struct ProgramFlags {
    /// The folder of the crate or workspace [default: .]
    dir: Option<PathBuf>,
    /// The config file [default: morphrank.toml in DIR, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// How many inputs each declared relation gets [default: the config's, or 256]
    #[arg(long, value_name = "N")]
    cases: Option<u32>,
    /// Operators and presets (default, cargo-mutants, mujava, all), separated by commas [default: default]
    #[arg(long, value_name = "LIST")]
    operators: Option<OperatorSet>,
    /// Mutate this package of the workspace; may be repeated
    #[arg(long, short, value_name = "NAME")]
    package: Vec<String>,
    /// Mutate every package of the workspace
    #[arg(long, conflicts_with = "package")]
    workspace: bool,
    /// Take relations from this package [default: the mutated ones, and the members that use them]
    #[arg(long, value_name = "NAME")]
    test_package: Vec<String>,
    /// Use doctests as relations too
    #[arg(long)]
    doctests: bool,
    #[command(flatten)]
    features: FeatureFlags,
    /// Mutate only files that match; may be repeated
    #[arg(long, value_name = "GLOB")]
    file: Vec<String>,
    /// Leave out files that match; may be repeated
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Mutate only functions whose name matches; may be repeated
    #[arg(long, value_name = "REGEX")]
    function: Vec<String>,
    /// Mutate only the lines that this unified diff changes
    #[arg(long, value_name = "FILE")]
    in_diff: Option<PathBuf>,
    /// Mutate only the lines that changed since the tree parted from this git revision
    #[arg(long, value_name = "GIT_REF", conflicts_with = "in_diff")]
    since: Option<String>,
    /// Take a seeded random sample of this many mutants
    #[arg(long, value_name = "N")]
    sample: Option<usize>,
    /// The seed of every random choice
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

/// A program, with its flags and its config merged.
pub struct Opened {
    pub program: Program,
    pub folder: PathBuf,
    pub seed: u64,
    pub is_filtered: bool,
    /// Only changed lines are mutated, so there may be nothing to do.
    pub is_change_sized: bool,
    /// The settings that decide the results, by flag name.
    pub record: Vec<(&'static str, String)>,
}

impl ProgramFlags {
    pub fn open(&self) -> Result<Opened> {
        self.open_with(self.study(Study::load)?)
    }

    /// The config's relations are not read.
    pub fn open_subjects(&self) -> Result<Opened> {
        if self.doctests {
            bail!("--doctests adds relations, and this command uses none; leave it out");
        }
        self.open_with(self.study(Study::load_subjects)?)
    }

    /// For work that has no config.
    pub fn given_seed(&self) -> u64 {
        self.seed.unwrap_or(morphrank_rank::DEFAULT_SEED)
    }

    /// A flag takes the place of the config's key.
    fn open_with(&self, study: Option<Study>) -> Result<Opened> {
        let config = study.as_ref();
        let in_own_folder = self.dir.clone().filter(|_| self.config.is_some());
        let folder = in_own_folder
            .or(config.map(|it| it.folder.clone()))
            .unwrap_or_else(|| self.dir());
        let seed = self
            .seed
            .or(config.and_then(|it| it.seed))
            .unwrap_or(morphrank_rank::DEFAULT_SEED);
        let either = |flag: &[String], key: fn(&Study) -> &[String]| match config {
            Some(study) if flag.is_empty() => key(study).to_vec(),
            _ => flag.to_vec(),
        };
        let files = either(&self.file, |it| &it.files);
        let operators = self
            .operators
            .clone()
            .or(config.and_then(|it| it.operators.clone()))
            .unwrap_or_default();
        let given = self.features.chosen();
        let features = Features {
            named: either(&given.named, |it| &it.features.named),
            all: given.all || config.is_some_and(|it| it.features.all),
            no_default: given.no_default || config.is_some_and(|it| it.features.no_default),
        };
        let doctests = self.doctests || config.is_some_and(|it| it.doctests);
        let flag = |is_set: bool| if is_set { "true" } else { "" }.to_owned();
        let record = vec![
            (
                "config",
                config
                    .map(|it| it.path.display().to_string())
                    .unwrap_or_default(),
            ),
            (
                "cases",
                config.map(|it| it.cases().to_string()).unwrap_or_default(),
            ),
            ("operators", operators.to_string()),
            ("test-package", self.test_package.join(" ")),
            ("doctests", flag(doctests)),
            ("features", features.named.join(",")),
            ("all-features", flag(features.all)),
            ("no-default-features", flag(features.no_default)),
            ("file", files.join(" ")),
            (
                "in-diff",
                self.in_diff
                    .iter()
                    .map(|it| it.display().to_string())
                    .collect(),
            ),
            ("since", self.since.clone().unwrap_or_default()),
            ("exclude", self.exclude.join(" ")),
            ("function", self.function.join(" ")),
            (
                "sample",
                self.sample.map(|it| it.to_string()).unwrap_or_default(),
            ),
        ];
        let selection = Selection {
            packages: either(&self.package, |it| &it.packages)
                .into_iter()
                .filter(|_| !self.workspace)
                .collect(),
            whole_workspace: self.workspace,
            test_packages: self.test_package.clone(),
            doctests,
            features,
            operators,
            filter: Filter {
                files: Globs::new("--file", &files)?,
                excluded_files: Globs::new("--exclude", &self.exclude)?,
                functions: Filter::regexes("--function", &self.function)?,
                ..Filter::default()
            },
            change: (self.in_diff.clone().map(Change::Diff))
                .or(self.since.clone().map(Change::Since)),
            sample: self.sample.map(|count| (count, seed)),
            study: study.map(|mut study| {
                study.folder.clone_from(&folder);
                study
            }),
        };
        Ok(Opened {
            program: Program::open(&folder, &selection)?,
            folder,
            seed,
            is_filtered: !(files.is_empty() && self.exclude.is_empty() && self.function.is_empty()),
            is_change_sized: selection.change.is_some(),
            record,
        })
    }

    fn dir(&self) -> PathBuf {
        self.dir.clone().unwrap_or_else(|| PathBuf::from("."))
    }

    fn study(
        &self,
        load: fn(&Path) -> Result<Study, morphrank_engine::Error>,
    ) -> Result<Option<Study>> {
        let beside = || {
            Some(self.dir.clone().unwrap_or_default().join(CONFIG_FILE)).filter(|it| it.exists())
        };
        let mut study = self
            .config
            .clone()
            .or_else(beside)
            .map(|path| load(&path))
            .transpose()?;
        match (&mut study, self.cases) {
            (Some(study), Some(cases)) => study.set_cases(cases)?,
            (None, Some(_)) => bail!(
                "--cases is for declared relations, and there is no {CONFIG_FILE}; give one with --config"
            ),
            _ => {}
        }
        Ok(study)
    }
}
