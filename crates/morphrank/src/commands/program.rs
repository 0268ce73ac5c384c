//! The flags that choose a program and its mutants.

use std::path::PathBuf;

use anyhow::Result;
use morphrank_engine::{Features, Program, Selection};
use morphrank_mutate::{Filter, Globs, OperatorSet};

#[derive(clap::Args)]
pub struct ProgramFlags {
    /// The folder of the crate or workspace [default: .]
    pub dir: Option<PathBuf>,
    /// Operators and presets (default, cargo-mutants, mujava, all), separated by commas [default: default]
    #[arg(long, value_name = "LIST")]
    pub operators: Option<OperatorSet>,
    /// Mutate this package of the workspace; may be repeated
    #[arg(long, short, value_name = "NAME")]
    package: Vec<String>,
    /// Mutate every package of the workspace
    #[arg(long, conflicts_with = "package")]
    workspace: bool,
    /// Take relations from this package [default: the mutated ones, and the members that use them]
    #[arg(long, value_name = "NAME")]
    test_package: Vec<String>,
    /// Turn on these cargo features
    #[arg(long, value_name = "LIST")]
    features: Vec<String>,
    /// Turn on all cargo features
    #[arg(long)]
    all_features: bool,
    /// Leave the default cargo features off
    #[arg(long)]
    no_default_features: bool,
    /// Mutate only files that match; may be repeated
    #[arg(long, value_name = "GLOB")]
    file: Vec<String>,
    /// Leave out files that match; may be repeated
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Mutate only functions whose name matches; may be repeated
    #[arg(long, value_name = "REGEX")]
    function: Vec<String>,
    /// Take a seeded random sample of this many mutants
    #[arg(long, value_name = "N")]
    sample: Option<usize>,
    /// The seed of every random choice
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

impl ProgramFlags {
    pub fn folder(&self) -> PathBuf {
        self.dir.clone().unwrap_or_else(|| PathBuf::from("."))
    }

    pub fn seed(&self) -> u64 {
        self.seed.unwrap_or(morphrank_rank::DEFAULT_SEED)
    }

    pub fn has_filters(&self) -> bool {
        !(self.file.is_empty() && self.exclude.is_empty() && self.function.is_empty())
    }

    /// Those that decide the results, by flag name.
    pub fn settings(&self) -> [(&'static str, String); 9] {
        let flag = |is_set: bool| if is_set { "true" } else { "" }.to_owned();
        [
            (
                "operators",
                self.operators.clone().unwrap_or_default().to_string(),
            ),
            ("test-package", self.test_package.join(" ")),
            ("features", self.features.join(",")),
            ("all-features", flag(self.all_features)),
            ("no-default-features", flag(self.no_default_features)),
            ("file", self.file.join(" ")),
            ("exclude", self.exclude.join(" ")),
            ("function", self.function.join(" ")),
            (
                "sample",
                self.sample.map(|it| it.to_string()).unwrap_or_default(),
            ),
        ]
    }

    pub fn open(&self) -> Result<Program> {
        let selection = Selection {
            packages: self.package.clone(),
            whole_workspace: self.workspace,
            test_packages: self.test_package.clone(),
            features: Features {
                named: self.features.clone(),
                all: self.all_features,
                no_default: self.no_default_features,
            },
            operators: self.operators.clone().unwrap_or_default(),
            filter: Filter {
                files: Globs::new("--file", &self.file)?,
                excluded_files: Globs::new("--exclude", &self.exclude)?,
                functions: Filter::regexes("--function", &self.function)?,
                ..Filter::default()
            },
            sample: self.sample.map(|count| (count, self.seed())),
        };
        Ok(Program::open(&self.folder(), &selection)?)
    }
}
