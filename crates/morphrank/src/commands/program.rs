//! Holds the flags that choose a program and its mutants.

mod commands;
mod headings;
pub mod python;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use morphrank_engine::internal::{AnyProgram, Config, Mutants, Project, PythonProgram};
use morphrank_engine::{CONFIG_FILE, Change, Features, Program, Selection};
use morphrank_matrix::Mutant;
use morphrank_mutate::{Filter, Globs, OperatorSet};

use self::python::PythonFlags;
use super::build::BuildFlags;
use super::features::FeatureFlags;
use super::{RUST_ONLY, RUST_OR_PYTHON, switches};

#[derive(clap::Args)]
pub struct ProgramFlags {
    /// The folder of the crate, workspace or Python project [default: .]
    dir: Option<PathBuf>,
    /// The config file [default: morphrank.toml in DIR, if there is one]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// How many inputs each declared relation gets [default: the config's or the test's, or 256]
    #[arg(long, value_name = "N", help_heading = RUST_ONLY)]
    cases: Option<u32>,
    /// Operators and presets (default, cargo-mutants, mujava, all), separated by commas [default: default]
    #[arg(long, value_name = "LIST", help_heading = RUST_OR_PYTHON)]
    operators: Option<OperatorSet>,
    /// Mutate this package of the workspace; may be repeated
    #[arg(long, short, value_name = "NAME", help_heading = RUST_ONLY)]
    package: Vec<String>,
    /// Mutate every package of the workspace
    #[arg(long, conflicts_with = "package", help_heading = RUST_ONLY)]
    workspace: bool,
    /// Take relations from this package [default: the mutated ones, and the members that use them]
    #[arg(long, value_name = "NAME", help_heading = RUST_ONLY)]
    test_package: Vec<String>,
    /// Use doctests as relations too
    #[arg(long, help_heading = RUST_ONLY)]
    doctests: bool,
    #[command(flatten)]
    features: FeatureFlags,
    #[command(flatten)]
    build: BuildFlags,
    #[command(flatten)]
    python: PythonFlags,
    /// Mutate only files that match; may be repeated
    #[arg(long, value_name = "GLOB")]
    file: Vec<String>,
    /// Leave out files that match; may be repeated
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Mutate only functions whose name matches; may be repeated
    #[arg(long, value_name = "REGEX")]
    function: Vec<String>,
    /// Mutate only the lines that this unified diff changes; - is standard input
    #[arg(long, value_name = "FILE", help_heading = RUST_OR_PYTHON)]
    in_diff: Option<PathBuf>,
    /// Mutate only the lines that changed since the tree parted from this git revision
    #[arg(long, value_name = "GIT_REF", conflicts_with = "in_diff", help_heading = RUST_OR_PYTHON)]
    since: Option<String>,
    /// Take a seeded random sample of this many mutants
    #[arg(long, value_name = "N")]
    sample: Option<usize>,
    /// The seed of every random choice
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

/// Holds a program, with its flags and its config merged.
pub struct Opened<P> {
    pub program: P,
    pub folder: PathBuf,
    pub seed: u64,
    pub is_filtered: bool,
    /// Only changed lines are mutated, so there may be nothing to do.
    pub is_change_sized: bool,
    /// Holds the flags that choose the mutants and the relations, by name.
    pub record: Vec<(&'static str, String)>,
}

pub enum ProgramKind {
    Cargo(Box<Program>),
    Commands(Box<Project>, Mutants),
    Python(Box<PythonProgram>),
}

impl ProgramKind {
    pub fn as_any(&self) -> AnyProgram<'_> {
        match self {
            Self::Cargo(program) => AnyProgram::Cargo(program),
            Self::Commands(project, mutants) => AnyProgram::Commands(project, mutants),
            Self::Python(program) => AnyProgram::Python(program),
        }
    }

    pub fn mutants(&self) -> Vec<&Mutant> {
        match self {
            Self::Cargo(it) => it.sources.mutations.iter().map(|it| &it.mutant).collect(),
            Self::Commands(_, mutants) => mutants.iter().collect(),
            Self::Python(program) => program.mutants().collect(),
        }
    }

    pub fn keep_only(&mut self, ids: &HashSet<&str>) {
        match self {
            Self::Cargo(program) => program.keep_only(ids),
            Self::Commands(_, mutants) => mutants.keep_only(ids),
            Self::Python(program) => program.keep_only(ids),
        }
    }

    pub fn warnings(&self) -> &[String] {
        match self {
            Self::Cargo(program) => &program.sources.warnings,
            Self::Commands(_, mutants) => &mutants.warnings,
            Self::Python(program) => &program.warnings,
        }
    }
}

impl ProgramFlags {
    /// Without `needs_mutants`, the config need not name any, and its patches need not apply.
    pub fn open(&self, needs_mutants: bool) -> Result<Opened<ProgramKind>> {
        let load: fn(&Path) -> _ = match needs_mutants {
            true => Config::load,
            false => |path| Config::load(path).map(Config::without_patches),
        };
        if let Some(opened) = self.open_commands(needs_mutants)? {
            Ok(opened)
        } else if self.is_python()? {
            self.open_python()
        } else {
            self.open_with(self.config(load)?, |it| ProgramKind::Cargo(Box::new(it)))
        }
    }

    /// Gives those that say how the program is built and tested, as another command takes them.
    pub fn arguments(&self, opened: Option<&Opened<ProgramKind>>) -> Vec<String> {
        let each = |flag: &str, values: &[String]| {
            Vec::from_iter(values.iter().map(|it| format!("--{flag}={it}")))
        };
        let packages = match opened.map(|it| (&it.program, it.is_change_sized)) {
            // The change that chose them may be gone by then.
            Some((ProgramKind::Cargo(program), true)) if !self.workspace => {
                program.package_names().map(str::to_owned).collect()
            }
            _ => self.package.clone(),
        };
        let given = [
            ("cases", self.cases.map(|it| it.to_string())),
            (
                "operators",
                self.operators.as_ref().map(|it| it.to_string()),
            ),
            ("seed", self.seed.map(|it| it.to_string())),
        ];
        let lists = [
            given
                .into_iter()
                .flat_map(|(flag, value)| each(flag, value.as_slice()))
                .collect(),
            each("package", &packages),
            each("test-package", &self.test_package),
            switches([
                ("--workspace", self.workspace),
                ("--doctests", self.doctests),
            ])
            .collect(),
            self.features.arguments(),
            self.build.arguments(),
            self.python.arguments(),
        ];
        lists.concat()
    }

    /// Gives the folder and the config that were named, if any.
    pub fn places(&self) -> (PathBuf, Option<PathBuf>) {
        (self.dir(), self.config.clone())
    }

    /// The config's relations are not read.
    #[cfg(feature = "learning")]
    pub fn open_subjects(&self) -> Result<Opened<Program>> {
        if self.doctests {
            anyhow::bail!("--doctests adds relations, and this command uses none; leave it out");
        }
        self.open_with(self.config(Config::load_subjects)?, |it| it)
    }

    /// Gives the seed for work that has no config.
    #[cfg(feature = "learning")]
    pub fn given_seed(&self) -> u64 {
        self.seed.unwrap_or(morphrank_rank::DEFAULT_SEED)
    }

    /// A flag takes the place of the config's key.
    fn open_with<P>(&self, loaded: Option<Config>, wrap: fn(Program) -> P) -> Result<Opened<P>> {
        if let Some(flag) = headings::given_under(super::PYTHON_ONLY) {
            anyhow::bail!(
                "{flag} is for Python programs, and this one is taken for Rust; leave it out"
            );
        }
        let config = loaded.as_ref();
        let in_own_folder = self.dir.clone().filter(|_| self.config.is_some());
        let folder = in_own_folder
            .or(config.map(|it| it.folder.clone()))
            .unwrap_or_else(|| self.dir());
        let seed = self
            .seed
            .or(config.and_then(|it| it.seed))
            .unwrap_or(morphrank_rank::DEFAULT_SEED);
        let either = |flag: &[String], key: fn(&Config) -> &[String]| match config {
            Some(config) if flag.is_empty() => key(config).to_vec(),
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
        let text = |key: fn(&Config) -> &Option<String>| config.and_then(|it| key(it).clone());
        let record = vec![
            ("title", text(|it| &it.title).unwrap_or_default()),
            (
                "patches-origin",
                text(|it| &it.patches_origin).unwrap_or_default(),
            ),
            (
                "config",
                config
                    .map(|it| it.path.display().to_string())
                    .unwrap_or_default(),
            ),
            ("operators", operators.to_string()),
            ("doctests", if doctests { "true" } else { "" }.to_owned()),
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
            filter: self.filter(&files)?,
            change: self.change(),
            sample: self.sample.map(|count| (count, seed)),
            study: loaded.map(|mut config| {
                config.folder.clone_from(&folder);
                config
            }),
        };
        let mut program = Program::open_with(&folder, &selection, self.build.chosen())?;
        self.cases.map(|it| program.set_cases(it)).transpose()?;
        let mut opened = self.opened(wrap(program), folder, seed, &files);
        opened.record.extend(record);
        Ok(opened)
    }

    /// `files` are those of `--file`, or the config's.
    fn opened<P>(&self, program: P, folder: PathBuf, seed: u64, files: &[String]) -> Opened<P> {
        Opened {
            program,
            folder,
            seed,
            is_filtered: !(files.is_empty() && self.exclude.is_empty() && self.function.is_empty()),
            is_change_sized: self.in_diff.is_some() || self.since.is_some(),
            record: vec![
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
            ],
        }
    }

    fn change(&self) -> Option<Change> {
        (self.in_diff.clone().map(Change::Diff)).or(self.since.clone().map(Change::Since))
    }

    fn filter(&self, files: &[String]) -> Result<Filter> {
        Ok(Filter {
            files: Globs::new("--file", files)?,
            excluded_files: Globs::new("--exclude", &self.exclude)?,
            functions: Filter::regexes("--function", &self.function)?,
            ..Filter::default()
        })
    }

    fn dir(&self) -> PathBuf {
        self.dir.clone().unwrap_or_else(|| PathBuf::from("."))
    }

    pub fn config_path(&self) -> Option<PathBuf> {
        let beside = self.dir.clone().unwrap_or_default().join(CONFIG_FILE);
        self.config.clone().or(beside.exists().then_some(beside))
    }

    fn config(
        &self,
        load: fn(&Path) -> Result<Config, morphrank_engine::Error>,
    ) -> Result<Option<Config>> {
        let mut config = self.config_path().map(|path| load(&path)).transpose()?;
        if let (Some(config), Some(cases)) = (&mut config, self.cases) {
            config.set_cases(cases)?;
        }
        Ok(config)
    }
}
