//! Describes the test binaries that a build gives.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::sync::Arc;

use morphrank_matrix::TestOrigin;
use morphrank_mutate::{Switch, Watched};

use super::compiler::recorder::Launch;
use super::workspace::is_library;
use crate::backend::Ending;
use crate::process::force_remove;

/// Names one of cargo's targets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Target {
    pub package: String,
    pub kind: TargetKind,
    pub name: String,
}

impl Target {
    /// Gives the flag by which cargo builds it, and its namesakes in other packages.
    pub fn flag(&self) -> String {
        match self.kind {
            TargetKind::Lib | TargetKind::ProcMacro => "--lib".to_owned(),
            kind => format!("--{}={}", kind.word(), self.name),
        }
    }

    /// Gives the name that the column of a whole test binary has.
    pub fn column(&self, in_workspace: bool) -> String {
        let binary = match self.kind {
            TargetKind::Lib | TargetKind::ProcMacro => "lib".to_owned(),
            TargetKind::Test => format!("tests/{}", self.name),
            other => format!("{}/{}", other.word(), self.name),
        };
        match in_workspace {
            true => format!("{}/{binary}", self.package),
            false => binary,
        }
    }

    /// Gives what comes before the name of each of its tests. A libtest name holds no `/`, so this
    /// keeps names from different binaries apart.
    pub fn start_of_columns(&self, in_workspace: bool) -> String {
        match self.column(in_workspace) {
            column if column == "lib" => String::new(),
            column => column + "::",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TargetKind {
    Lib,
    ProcMacro,
    Bin,
    Test,
    Example,
    Bench,
    /// It stands for the doctests of a library.
    Doc,
}

impl TargetKind {
    pub fn of(target: &cargo_metadata::Target) -> Self {
        let kinds = [
            (target.is_proc_macro(), Self::ProcMacro),
            (is_library(target), Self::Lib),
            (target.is_test(), Self::Test),
            (target.is_example(), Self::Example),
            (target.is_bench(), Self::Bench),
        ];
        kinds
            .into_iter()
            .find(|it| it.0)
            .map_or(Self::Bin, |it| it.1)
    }

    /// Gives the word that cargo and the run folder use.
    pub fn word(self) -> &'static str {
        match self {
            Self::Lib => "lib",
            Self::ProcMacro => "proc-macro",
            Self::Bin => "bin",
            Self::Test => "test",
            Self::Example => "example",
            Self::Bench => "bench",
            Self::Doc => TestOrigin::DOCTEST,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct TestBinary {
    pub target: Target,
    pub kind: BinaryKind,
    pub launch: Launch,
}

#[derive(Clone, Debug)]
pub(crate) enum BinaryKind {
    Libtest,
    /// Its target has `harness = false`.
    OwnMain,
    /// It is the doctest of this name.
    Doctest(String, Doctest),
    /// It stands for each of the target's doctests that this build lacks, and has no file.
    MissingDoctests(Ending),
}

/// Says what one build made of a doctest.
#[derive(Clone, Debug)]
pub(crate) enum Doctest {
    Runs {
        should_panic: bool,
    },
    /// It does not compile, and this is all that the compiler said.
    Rejected(String),
    /// It has no binary, as with `no_run` and `compile_fail`, so the build was its test.
    Settled(Ending),
}

impl TestBinary {
    /// Gives it under another name, which later builds leave alone, if the file system has links.
    pub fn linked(&self, prefix: &str) -> Option<Self> {
        // Each build empties the doctests' folder.
        (self.target.kind != TargetKind::Doc).then_some(())?;
        let (mut kept, path) = (self.clone(), &self.launch.binary);
        kept.launch.binary =
            path.with_file_name(format!("{prefix}-{}", path.file_name()?.display()));
        force_remove(&kept.launch.binary).ok()?;
        fs::hard_link(path, &kept.launch.binary).ok()?;
        Some(kept)
    }

    /// Tells whether the clock stopped the build while this was being compiled, or before its turn.
    fn is_unfinished(&self) -> bool {
        match &self.kind {
            BinaryKind::Doctest(_, Doctest::Settled(ending))
            | BinaryKind::MissingDoctests(ending) => {
                matches!(ending, Ending::OutOfTime | Ending::EnvironmentBroken(_))
            }
            _ => false,
        }
    }
}

/// Holds the test binaries of one build.
#[derive(Clone, Default)]
pub(crate) struct Binaries {
    pub all: Vec<TestBinary>,
    /// A plain build has none.
    pub switches: Option<Arc<Switches>>,
    /// Beside an optimised build, these binaries of the shared one can still run.
    pub unoptimised: Vec<TestBinary>,
}

impl Binaries {
    pub fn has_unfinished(&self) -> bool {
        self.all.iter().any(TestBinary::is_unfinished)
    }
}

pub(crate) struct Switches {
    /// A mutant that is not in the build has none.
    pub by_mutant: Vec<Option<Switch>>,
    /// The entries of the functions are the first of the sites.
    pub function_count: usize,
    /// The sites from this one on are those of watches.
    pub first_watch_site: u32,
    pub watches: HashMap<usize, Watched>,
    pub site_count: usize,
}

impl Switches {
    /// Gives those of a build that holds no other mutants than these.
    pub fn only(&self, mutants: &HashSet<usize>) -> Self {
        let switches = self.by_mutant.iter().enumerate();
        let kept = switches.map(|(mutant, switch)| switch.filter(|_| mutants.contains(&mutant)));
        Self {
            by_mutant: kept.collect(),
            watches: self.watches.clone(),
            ..*self
        }
    }
}
