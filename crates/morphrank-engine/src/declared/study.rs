//! A config file, checked, with its catalog entries written out.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use morphrank_mutate::OperatorSet;
use toml::Spanned;

use super::catalog::{CATALOG, Entry};
use super::config::{self, Config, Names, Text, suggestion};
use super::oracles::Oracle;
use super::snippet::{self, Prepared};
use super::surroundings::{Reads, Shared};
use crate::error::IoContext;
use crate::{Error, Features, Result};

pub const CONFIG_FILE: &str = "morphrank.toml";
const DEFAULT_CASES: u32 = 256;
const MAX_CASES: u32 = 1_000_000;
const MAX_CONFIG_BYTES: u64 = 16 << 20;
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
        let mut subjects = reader.subjects(&config)?;
        if with_relations {
            reader.relations(&config, &mut subjects, beside)?;
        }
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

/// A message that names a line, and shows it.
pub fn quoted(path: &Path, text: &str, line: usize, message: &str) -> String {
    let shown = text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
    let shown: String = shown.trim().chars().take(200).collect();
    format!("{}:{line}: {message}\n    {shown}", path.display())
}

pub fn read_text(path: &Path) -> Result<String> {
    if fs::metadata(path).is_ok_and(|file| file.len() > MAX_CONFIG_BYTES) {
        return Err(Error::Input(format!(
            "{} is over {} MiB; split it",
            path.display(),
            MAX_CONFIG_BYTES >> 20
        )));
    }
    let text = fs::read_to_string(path).cannot_use("read (as UTF-8 text)", path)?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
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

pub struct Reader<'a> {
    path: &'a Path,
    text: &'a str,
    line_ends: Vec<usize>,
}

impl<'a> Reader<'a> {
    pub fn new(path: &'a Path, text: &'a str) -> Self {
        let line_ends = text.match_indices('\n').map(|(at, _)| at).collect();
        Self {
            path,
            text,
            line_ends,
        }
    }

    fn line(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|&end| end < offset) + 1
    }

    pub fn error(&self, span: Range<usize>, message: &str) -> Error {
        Error::Input(quoted(self.path, self.text, self.line(span.start), message))
    }

    pub fn parse_error(&self, error: &toml::de::Error) -> Error {
        let mut names = error.message().split('`').skip(1).step_by(2);
        let message = match names
            .next()
            .filter(|_| error.message().starts_with("unknown field"))
        {
            Some(key) => format!("unknown key `{key}`{}", suggestion(key, names)),
            None => error.message().to_owned(),
        };
        self.error(error.span().unwrap_or_default(), &message)
    }

    pub fn number<T: Copy + PartialOrd>(
        &self,
        given: &Option<Spanned<T>>,
        range: std::ops::RangeInclusive<T>,
        default: T,
        rule: &str,
    ) -> Result<T> {
        match given {
            Some(it) if !range.contains(it.get_ref()) => Err(self.error(it.span(), rule)),
            _ => Ok(given.as_ref().map_or(default, |it| *it.get_ref())),
        }
    }

    /// `span` holds `code`, unless that has escapes.
    pub fn snippet_in(&self, span: Range<usize>, code: &str) -> Snippet {
        let first = code.lines().next().unwrap_or_default();
        let offset = self.text[span.clone()].find(first).unwrap_or(0);
        Snippet {
            code: code.to_owned(),
            line: self.line(span.start + offset),
        }
    }

    pub fn snippet(&self, text: &Text) -> Snippet {
        self.snippet_in(text.span(), text.get_ref())
    }

    fn subjects(&self, config: &Config) -> Result<Vec<Subject>> {
        let mut subjects: Vec<Subject> = Vec::new();
        for written in &config.subject {
            let name = self.name(&written.name)?;
            if subjects.iter().any(|it| it.name == name) {
                return Err(self.error(
                    written.name.span(),
                    &format!("there are two subjects named `{name}`; rename one"),
                ));
            }
            let subject = Subject {
                name,
                relations: Vec::new(),
                input: self.snippet(&written.input),
                call: self.snippet(&written.call),
                module: written.module.as_ref().map(|it| self.snippet(it)),
            };
            subjects.push(subject);
        }
        Ok(subjects)
    }

    fn relations(&self, config: &Config, subjects: &mut [Subject], beside: &Path) -> Result<()> {
        let share = |given, default| {
            self.number(
                given,
                0.0..=1.0,
                default,
                "`tolerate` must be a share from 0 to 1, such as 0.01",
            )
        };
        let tolerate = share(&config.tolerate, 0.0)?;
        for (subject, written) in subjects.iter_mut().zip(&config.subject) {
            for used in &written.catalog {
                let relation = self.catalog_relation(used, &subject.input, tolerate)?;
                self.add(subject, relation, used.span())?;
            }
        }
        for written in &config.relation {
            let follow_ups = written.follow_up.iter().flat_map(|list| {
                list.get_ref()
                    .all()
                    .iter()
                    .map(|code| self.snippet_in(list.span(), code))
            });
            let relation = Relation {
                name: self.name(&written.name)?,
                tolerate: share(&written.tolerate, tolerate)?,
                false_alarms: self.false_alarms(&written.false_alarms)?,
                oracle: None,
                param: written.param.as_ref().map(|it| self.snippet(it)),
                when: written.when.as_ref().map(|it| self.snippet(it)),
                follow_ups: follow_ups.collect(),
                call: written.call.as_ref().map(|it| self.snippet(it)),
                holds: self.snippet(&written.holds),
            };
            for index in self.find(subjects, &written.subject)? {
                self.add(&mut subjects[index], relation.clone(), written.name.span())?;
            }
        }
        for written in &config.oracle {
            let oracle = self.oracle(written, beside)?;
            for index in self.find(subjects, &written.subject)? {
                self.add(&mut subjects[index], oracle.clone(), written.name.span())?;
            }
        }
        for entry in &config.does_not_hold {
            for subject in self
                .find(subjects, &entry.subject)?
                .into_iter()
                .map(|it| &subjects[it])
            {
                if subject
                    .relations
                    .iter()
                    .any(|it| it.name == *entry.relation.get_ref())
                {
                    let message = format!(
                        "`{}` uses this relation, yet it is said not to hold ({}); remove one of the two",
                        subject.name, entry.reason
                    );
                    return Err(self.error(entry.relation.span(), &message));
                }
            }
        }
        match config.subject.first() {
            Some(first) if subjects.iter().all(|it| it.relations.is_empty()) => Err(self.error(
                first.name.span(),
                "no subject has a relation; add `use = [...]` or a [[relation]]",
            )),
            _ => Ok(()),
        }
    }

    pub fn name(&self, name: &Text) -> Result<String> {
        if name.get_ref().trim().is_empty() || name.get_ref().contains(char::is_control) {
            return Err(self.error(name.span(), "a name must be one line of text"));
        }
        Ok(name.get_ref().clone())
    }

    fn find(&self, subjects: &[Subject], names: &Spanned<Names>) -> Result<Vec<usize>> {
        if names.get_ref().all().is_empty() {
            return Err(self.error(names.span(), "name at least one subject"));
        }
        let position = |name: &String| {
            subjects
                .iter()
                .position(|it| it.name == *name)
                .ok_or_else(|| {
                    let nearest = suggestion(name, subjects.iter().map(|it| it.name.as_str()));
                    self.error(
                        names.span(),
                        &format!("no [[subject]] is named `{name}`{nearest}"),
                    )
                })
        };
        names.get_ref().all().iter().map(position).collect()
    }

    fn add(&self, subject: &mut Subject, relation: Relation, span: Range<usize>) -> Result<()> {
        if subject.relations.iter().any(|it| it.name == relation.name) {
            let message = format!(
                "`{}` has two relations named `{}`; rename one",
                subject.name, relation.name
            );
            return Err(self.error(span, &message));
        }
        subject.relations.push(relation);
        Ok(())
    }

    pub fn catalog_relation(
        &self,
        used: &Text,
        input: &Snippet,
        tolerate: f64,
    ) -> Result<Relation> {
        let written = used.get_ref().trim();
        let (name, argument) = match written.strip_suffix(')').and_then(|it| it.split_once('(')) {
            Some((name, argument)) => (name.trim(), Some(argument.trim())),
            None => (written, None),
        };
        let entry: &Entry = CATALOG.iter().find(|it| it.name == name).ok_or_else(|| {
            let nearest = suggestion(name, CATALOG.iter().map(|it| it.name));
            self.error(
                used.span(),
                &format!("the catalog has no relation `{name}`{nearest}"),
            )
        })?;
        if entry.argument.is_some() != argument.is_some() {
            return Err(self.error(
                used.span(),
                &format!("write this relation as `{}`", entry.usage()),
            ));
        }
        let line = self.line(used.span().start);
        let filled = |template: &str| Snippet {
            code: Entry::fill(template, &input.code, argument.unwrap_or_default()),
            line,
        };
        Ok(Relation {
            name: name.to_owned(),
            tolerate,
            false_alarms: None,
            oracle: None,
            param: entry.param.map(filled),
            when: entry.when.map(filled),
            follow_ups: vec![filled(entry.follow_up)],
            call: entry.call.map(filled),
            holds: filled(entry.holds),
        })
    }
}
