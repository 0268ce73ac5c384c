//! Reads the config of a Python program.

use std::path::{Path, PathBuf};

use morphrank_mutate::{Filter, OperatorSet};
use regex::Regex;
use serde::Deserialize;
use toml::Spanned;

use crate::Result;
use crate::config::confine::ConfineKeys;
use crate::config::decisions::{Decision, DecisionKeys};
use crate::config::reader::{Names, Reader, Text};
use crate::config::surroundings::{Reads, ReuseKeys};
use crate::files::text::read_text;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    language: Option<Text>,
    title: Option<String>,
    python: Option<PathBuf>,
    seed: Option<u64>,
    operators: Option<Spanned<Names>>,
    #[serde(default)]
    split_cases: bool,
    #[serde(default)]
    test_args: Vec<String>,
    #[serde(default)]
    program: ProgramKeys,
    #[serde(default)]
    reuse: ReuseKeys,
    #[serde(default)]
    confine: ConfineKeys,
    #[serde(default)]
    shared: SharedKeys,
    #[serde(default)]
    accepted: Vec<DecisionKeys>,
    #[serde(default)]
    equivalent: Vec<DecisionKeys>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ProgramKeys {
    path: Option<PathBuf>,
    files: Option<Names>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SharedKeys {
    serial: Vec<String>,
}

/// Its default stands for a program that has no config.
#[derive(Debug, Default)]
pub struct PythonConfig {
    pub path: Option<PathBuf>,
    pub folder: PathBuf,
    pub title: Option<String>,
    pub python: Option<PathBuf>,
    pub seed: Option<u64>,
    pub operators: Option<OperatorSet>,
    pub files: Vec<String>,
    pub splits_cases: bool,
    pub(crate) test_args: Vec<String>,
    pub(super) reuse: Reads,
    pub(super) writable: Vec<PathBuf>,
    pub(super) serial: Vec<Regex>,
    pub(super) decisions: Vec<Decision>,
}

impl PythonConfig {
    pub fn load(path: &Path) -> Result<Self> {
        Self::parse(path, &read_text(path)?)
    }

    /// Tells whether the config at `path` says that its program is in Python.
    pub fn is_declared_in(path: &Path) -> Result<bool> {
        let text = read_text(path)?;
        let keys: toml::Table =
            toml::from_str(&text).map_err(|it| Reader::new(path, &text).parse_error(&it))?;
        Ok(keys.contains_key("language") || keys.contains_key("python"))
    }

    /// Reads `text` as if the file at `path` held it.
    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let reader = Reader::new(path, text);
        let keys: Keys = toml::from_str(text).map_err(|it| reader.parse_error(&it))?;
        if let Some(other) = keys
            .language
            .filter(|it| !it.get_ref().trim().eq_ignore_ascii_case("python"))
        {
            return Err(reader.error(
                other.span(),
                "`language` can only be \"python\"; leave it out for Rust",
            ));
        }
        let beside = Path::new(".").join(path.parent().unwrap_or(Path::new("")));
        let operators = |names: Spanned<Names>| {
            let parsed = names.get_ref().all().join(",").parse::<OperatorSet>();
            parsed.map_err(|it| reader.error(names.span(), &it.to_string()))
        };
        // A bare name is looked for on the `PATH`.
        let python = |it: PathBuf| {
            if it.components().count() > 1 || beside.join(&it).exists() {
                beside.join(it)
            } else {
                it
            }
        };
        Ok(Self {
            path: Some(path.to_owned()),
            folder: beside
                .join(keys.program.path.unwrap_or_default())
                .components()
                .collect(),
            title: keys.title,
            python: keys.python.map(python),
            seed: keys.seed,
            operators: keys.operators.map(operators).transpose()?,
            files: keys
                .program
                .files
                .map(|it| it.all().to_vec())
                .unwrap_or_default(),
            splits_cases: keys.split_cases,
            test_args: keys.test_args,
            reuse: keys.reuse.check(path, &beside)?,
            writable: keys.confine.writable(&beside),
            serial: Filter::regexes(
                &format!("{}: `serial` under [shared]", path.display()),
                &keys.shared.serial,
            )?,
            decisions: Decision::read_all(&reader, &keys.accepted, &keys.equivalent)?,
        })
    }
}
