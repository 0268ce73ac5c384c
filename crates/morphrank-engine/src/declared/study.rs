//! A config file, checked, with its catalog entries written out.

use std::path::{Path, PathBuf};

use morphrank_mutate::OperatorSet;

use super::config::{self, Config};
use super::oracles::Oracle;
use super::reader::{Reader, quoted, read_text};
use super::snippet::{self, Prepared};
use super::subjects::Subjects;
use super::surroundings::{Reads, Shared};
use crate::{Error, Features, Result};

pub const CONFIG_FILE: &str = "morphrank.toml";
const DEFAULT_CASES: u32 = 256;
const MAX_CASES: u32 = 1_000_000;
const DEFAULT_TOLERANCE: f64 = 1e-9;

#[derive(Clone, Debug)]
pub struct Study {
    pub path: PathBuf,
    /// The program's folder.
    pub folder: PathBuf,
    pub packages: Vec<String>,
    pub features: Features,
    pub files: Vec<String>,
    pub operators: Option<OperatorSet>,
    pub seed: Option<u64>,
    pub(crate) cases: u32,
    /// On how many further inputs a run counts each relation's false alarms.
    pub(crate) fresh_inputs: u32,
    /// The program's own tests are relations too.
    pub(crate) tests: bool,
    pub doctests: bool,
    pub(crate) subjects: Vec<Subject>,
    pub(crate) equivalents: Vec<Equivalent>,
    pub(crate) reuse: Reads,
    pub(crate) shared: Shared,
    pub(super) text: String,
    pub(super) helpers: Option<(PathBuf, String)>,
    pub(super) patches: Vec<PathBuf>,
    /// Relative and absolute.
    pub(crate) tolerance: (f64, f64),
    pub(super) dependencies: toml::Table,
}

/// Rust code from the config.
#[derive(Clone, Debug)]
pub struct Snippet {
    pub code: String,
    /// Where its first line is.
    pub line: usize,
}

impl Snippet {
    /// `values` are the variables that it may read. A fault comes with its line in the config.
    pub fn prepare(&self, values: &[String]) -> std::result::Result<Prepared, (usize, String)> {
        let last = self.line + self.code.lines().count().saturating_sub(1);
        snippet::prepare(&self.code, values)
            .map_err(|(line, problem)| ((self.line + line).min(last), problem))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Subject {
    pub name: String,
    pub relations: Vec<Relation>,
    pub(crate) input: Snippet,
    pub(super) call: Snippet,
    pub(super) module: Option<Snippet>,
}

#[derive(Clone, Debug)]
pub struct Relation {
    pub name: String,
    /// The share of cases that may fail on the unmutated program.
    pub tolerate: f64,
    /// Makes it statistical: inputs that fail on the unmutated program at this rate are replaced.
    pub false_alarms: Option<f64>,
    /// Takes the place of the snippets.
    pub oracle: Option<Oracle>,
    pub param: Option<Snippet>,
    pub when: Option<Snippet>,
    pub follow_ups: Vec<Snippet>,
    pub call: Option<Snippet>,
    pub holds: Snippet,
}

impl Relation {
    pub fn line(&self) -> usize {
        self.holds.line
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Equivalent {
    /// An id or a name.
    pub mutant: String,
    pub reason: String,
    pub line: usize,
}

impl Study {
    pub fn load(path: &Path) -> Result<Self> {
        Self::parse(path, read_text(path)?)
    }

    /// As if the file at `path` held `text`.
    pub fn parse(path: &Path, text: String) -> Result<Self> {
        Self::read(path, text, true)
    }

    /// The subjects alone, with none of their relations.
    pub fn load_subjects(path: &Path) -> Result<Self> {
        Self::read(path, read_text(path)?, false)
    }

    fn read(path: &Path, text: String, with_relations: bool) -> Result<Self> {
        let reader = Reader::new(path, &text);
        let config: Config = toml::from_str(&text).map_err(|error| reader.parse_error(&error))?;
        let beside = path
            .parent()
            .filter(|it| *it != Path::new(""))
            .unwrap_or(Path::new("."));
        let program = &config.program;

        let operators = config.operators.as_ref().map(|list| {
            let parsed = list.get_ref().all().join(",").parse::<OperatorSet>();
            parsed.map_err(|error| reader.error(list.span(), &error.to_string()))
        });
        let helpers = config.helpers.as_ref().map(|name| {
            let path = beside.join(name.get_ref());
            let text =
                read_text(&path).map_err(|error| reader.error(name.span(), &error.to_string()))?;
            Ok::<_, Error>((path, text))
        });
        let equivalent = |it: &config::Equivalent| Equivalent {
            mutant: it.mutant.get_ref().clone(),
            reason: it.reason.clone(),
            line: reader.line(it.mutant.span().start),
        };
        let tolerance = |it| {
            reader.number(
                it,
                0.0..=f64::MAX,
                DEFAULT_TOLERANCE,
                "a tolerance must be 0 or more",
            )
        };
        let patches = config.patches.iter().flat_map(|it| it.get_ref().all());
        let mut subjects = Subjects::new(&reader, &config)?;
        if with_relations {
            subjects.add_relations(&config, beside)?;
        }
        let subjects = subjects.all;
        Ok(Self {
            path: path.to_owned(),
            folder: if program.path.as_os_str().is_empty() {
                beside.to_owned()
            } else {
                beside.join(&program.path)
            },
            packages: program.packages.clone(),
            features: Features {
                named: program.features.clone(),
                all: program.all_features,
                no_default: program.no_default_features,
            },
            files: program.files.clone(),
            operators: operators.transpose()?,
            seed: config.seed,
            cases: reader.number(
                &config.cases,
                1..=MAX_CASES,
                DEFAULT_CASES,
                "`cases` must be from 1 to 1,000,000",
            )?,
            fresh_inputs: reader.number(
                &config.fresh_inputs,
                0..=MAX_CASES,
                0,
                "`fresh_inputs` must be at most 1,000,000",
            )?,
            doctests: with_relations && config.doctests == Some(true),
            tests: config
                .tests
                .filter(|_| with_relations)
                .unwrap_or(subjects.is_empty()),
            subjects,
            equivalents: config.equivalent.iter().map(equivalent).collect(),
            reuse: config.reuse.check(path, beside)?,
            shared: config.shared.check(path)?,
            helpers: helpers.transpose()?,
            patches: patches.map(|it| beside.join(it)).collect(),
            tolerance: (
                tolerance(&config.close.relative)?,
                tolerance(&config.close.absolute)?,
            ),
            dependencies: with_paths_from(beside, config.dependencies.clone()),
            text,
        })
    }

    pub fn cases(&self) -> u32 {
        self.cases
    }

    pub fn set_cases(&mut self, cases: u32) -> Result<()> {
        if !(1..=MAX_CASES).contains(&cases) {
            return Err(Error::Input(
                "--cases must be from 1 to 1,000,000".to_owned(),
            ));
        }
        self.cases = cases;
        Ok(())
    }

    pub(super) fn error_at(&self, line: usize, message: &str) -> Error {
        Error::Input(quoted(&self.path, &self.text, line, message))
    }
}

fn with_paths_from(folder: &Path, mut dependencies: toml::Table) -> toml::Table {
    for path in dependencies
        .iter_mut()
        .filter_map(|(_, it)| it.get_mut("path"))
    {
        let whole = std::path::absolute(folder.join(path.as_str().unwrap_or_default()));
        *path = whole.unwrap_or_default().display().to_string().into();
    }
    dependencies
}
