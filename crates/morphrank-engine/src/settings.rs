//! How a run is to be made.

use std::path::PathBuf;
use std::time::Duration;

use morphrank_matrix::Shard;
use regex::Regex;

pub const DEFAULT_MEMORY_MIB: u64 = 2048;

#[derive(Clone, Debug)]
pub struct Settings {
    pub jobs: usize,
    pub seed: u64,
    pub first_kill: bool,
    /// How many times to draw the inputs, from the seed and those after it.
    pub repeats: u64,
    /// Run all of a declared relation's inputs, not only those up to the first that fails.
    pub count_failures: bool,
    /// How many mutants to check against plain edits.
    pub verify: usize,
    /// Give every mutant a build of its own.
    pub no_switch: bool,
    /// Start a process for every cell, as on the systems that have no fork server.
    pub no_fork: bool,
    /// Leave out the mutants that need a build of their own.
    pub switched_only: bool,
    /// If there are any, a relation's name must match one.
    pub relations: Vec<Regex>,
    /// For libtest, as after `cargo test --`.
    pub test_args: Vec<String>,
    /// For one cell; by default it follows from the relation's unmutated run.
    pub timeout: Option<Duration>,
    /// For the build of one mutant; by default it follows from the first build.
    pub build_timeout: Option<Duration>,
    pub memory_mib: u64,
    /// Left out of the scratch copy.
    pub run_folder: PathBuf,
    /// Where builds are kept, in place of the default.
    pub cache: Option<PathBuf>,
    pub reuse: Reuse,
    pub optimise: Optimise,
    pub shard: Option<Shard>,
    /// No row starts later than this after the run did, except the first.
    pub time_limit: Option<Duration>,
}

/// What a run does with the rows in its run folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reuse {
    /// It does not touch the folder.
    Off,
    /// It commits each row, and takes over only those of its own interrupted attempts.
    Fresh,
    /// It commits each row, and takes over every cell that still holds.
    On,
}

/// When the switched build is optimised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Optimise {
    /// If the cells that are left will repay it.
    Auto,
    Always,
    Never,
}

/// Cargo's feature flags.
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

/// Hears how far a run has come.
pub trait Progress: Sync {
    /// A phase begins, with this many steps if that is known.
    fn phase(&self, name: &str, steps: Option<usize>);
    fn step(&self);
}
