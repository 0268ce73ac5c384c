//! Says how a run is to be made.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use morphrank_matrix::Shard;
use regex::Regex;
use serde::{Serialize, Serializer};
use serde_json::Value;

pub const DEFAULT_MEMORY_MIB: u64 = 2048;

/// A new option that can change the outcome of a cell belongs in [`CellSettings`], not here.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    pub cells: CellSettings,
    pub jobs: usize,
    pub seed: u64,
    pub first_kill: bool,
    /// The inputs are drawn this many times, from the seed and those after it.
    pub repeats: u64,
    /// This many mutants are checked against plain edits.
    pub verify: usize,
    /// The mutants that need a build of their own are left out.
    pub switched_only: bool,
    /// If there are any, a relation's name must match one.
    pub relations: Vec<Regex>,
    /// These choose tests, as they do after `cargo test --`.
    pub test_args: Vec<String>,
    /// This folder is left out of the program's copy.
    pub run_folder: PathBuf,
    /// Builds are kept here, in place of the default folder.
    pub cache: Option<PathBuf>,
    /// No cell of an earlier run is reused, unless that run was an interrupted attempt at this one.
    pub fresh: bool,
    pub shard: Option<Shard>,
    /// No row starts later than this after the run did, except the first.
    pub time_limit: Option<Duration>,
    /// A check writes each counterexample into the user's package.
    pub remembers: bool,
}

impl Options {
    /// Asks for one complete matrix, on one worker.
    pub fn new(run_folder: PathBuf, seed: u64) -> Self {
        Self {
            cells: CellSettings::default(),
            jobs: 1,
            seed,
            first_kill: false,
            repeats: 1,
            verify: 0,
            switched_only: false,
            relations: Vec::new(),
            test_args: Vec::new(),
            run_folder,
            cache: None,
            fresh: false,
            shard: None,
            time_limit: None,
            remembers: false,
        }
    }
}

/// Holds every setting that can change the outcome of a cell.
///
/// Its record is both stored with the run and hashed into the key of each reused
/// row, so a new field is in both without further code. Each field is named as its flag is.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub struct CellSettings {
    /// It takes the place of a cell's usual limits on fuel and time.
    #[serde(serialize_with = "as_written")]
    pub timeout: Option<Duration>,
    /// By default, the time limit of a mutant's build follows from the first build.
    #[serde(serialize_with = "as_written")]
    pub build_timeout: Option<Duration>,
    #[serde(rename = "memory")]
    pub memory_mib: u64,
    /// A declared relation runs all its inputs, not only those up to the first that fails.
    pub count_failures: bool,
    /// Every mutant gets a build of its own.
    pub no_switch: bool,
    /// Every cell starts a process, as on the systems that have no fork server.
    pub no_fork: bool,
    /// Cells may write wherever the user can. The engine sets this where the system cannot confine.
    pub no_confine: bool,
    /// A cell is a hang as soon as it burns unusual fuel. That is a guess, which only a search may make.
    pub guesses_hangs: bool,
    #[serde(serialize_with = "only_never")]
    pub optimise: Optimise,
    /// The backend fills these in, since a config can set them too.
    #[serde(flatten)]
    pub(crate) build: BuildSettings,
}

/// Holds the settings of a cell that choose what is compiled.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub struct BuildSettings {
    pub features: Vec<String>,
    pub all_features: bool,
    pub no_default_features: bool,
    /// These are the packages whose tests are built, whether they were named or found.
    pub test_package: Vec<String>,
    /// These flags of cargo choose a profile, a platform or targets.
    pub cargo_args: Vec<String>,
    /// Each declared relation gets this many inputs.
    pub cases: Option<u32>,
}

impl Default for CellSettings {
    fn default() -> Self {
        Self {
            timeout: None,
            build_timeout: None,
            memory_mib: DEFAULT_MEMORY_MIB,
            count_failures: false,
            no_switch: false,
            no_fork: false,
            no_confine: false,
            guesses_hangs: false,
            optimise: Optimise::Auto,
            build: BuildSettings::default(),
        }
    }
}

impl CellSettings {
    /// Gives the value of each setting that is set, by the name of its flag.
    pub(crate) fn record(&self) -> BTreeMap<String, String> {
        fn text(value: Value) -> String {
            match value {
                Value::Null | Value::Bool(false) => String::new(),
                Value::String(text) => text,
                Value::Array(items) => Vec::from_iter(items.into_iter().map(text)).join(","),
                other => other.to_string(),
            }
        }
        let fields = serde_json::to_value(self).and_then(serde_json::from_value);
        let fields: BTreeMap<String, Value> = fields.expect("a struct is a map of its fields");
        let texts = fields.into_iter().map(|(flag, value)| (flag, text(value)));
        texts.filter(|(_, value)| !value.is_empty()).collect()
    }
}

fn as_written<S: Serializer>(time: &Option<Duration>, out: S) -> Result<S::Ok, S::Error> {
    time.map(|it| format!("{it:?}")).serialize(out)
}

/// `auto` may optimise as `always` does, so only `never` promises other cells.
fn only_never<S: Serializer>(when: &Optimise, out: S) -> Result<S::Ok, S::Error> {
    (*when == Optimise::Never).then_some("never").serialize(out)
}

/// Says when the switched build is optimised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Optimise {
    /// It is optimised if the cells that are left will repay it.
    Auto,
    Always,
    Never,
}

/// Holds cargo's feature flags.
#[derive(Clone, Debug, Default)]
pub struct Features {
    pub named: Vec<String>,
    pub all: bool,
    pub no_default: bool,
}

impl Features {
    pub(crate) fn flags(&self) -> Vec<String> {
        let mut flags: Vec<String> = self
            .named
            .iter()
            .map(|it| format!("--features={it}"))
            .collect();
        flags.extend(self.all.then(|| "--all-features".to_owned()));
        flags.extend(self.no_default.then(|| "--no-default-features".to_owned()));
        flags
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_record_names_each_setting_that_is_set_as_its_flag() {
        let mut settings = CellSettings {
            timeout: Some(Duration::from_millis(1500)),
            no_fork: true,
            optimise: Optimise::Always,
            ..CellSettings::default()
        };
        settings.build.features = vec!["a".to_owned(), "b".to_owned()];
        let record = Vec::from_iter(settings.record().into_iter().map(|(k, v)| k + "=" + &v));
        let expected = [
            "features=a,b",
            "memory=2048",
            "no-fork=true",
            "timeout=1.5s",
        ];
        assert_eq!(record, expected);
    }
}
