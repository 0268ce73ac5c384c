//! Holds the types in which a worker is asked to run a relation, and says how that went.

use std::collections::HashMap;
use std::time::Duration;

use morphrank_matrix::Cause;

use crate::config::options::CellSettings;

const LONGEST_UNMUTATED_RUN: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Request {
    /// `None` asks for the original.
    pub mutant: Option<usize>,
    /// A relation draws its inputs from this seed.
    pub seed: u64,
    /// All other randomness, such as the order of a hash map, comes from this one.
    pub entropy: u64,
    pub recording: Recording,
    pub limits: Limits,
    pub confinement: Confinement,
    /// The run is a reference for `--verify`, so it must take no shortcut, such as a fork.
    pub is_reference: bool,
    /// The mutant changes nothing before this [checkpoint](Trace::checkpoints), so the run may start
    /// from there. With 0 it must start at the beginning.
    pub checkpoint: u8,
    /// In the optimised build, the relation is to run as in the shared one, as far as it still can.
    pub is_unoptimised: bool,
}

impl Request {
    pub(crate) fn unmutated(settings: &CellSettings, seed: u64) -> Self {
        let limit = settings.timeout.unwrap_or(LONGEST_UNMUTATED_RUN);
        Self {
            mutant: None,
            seed,
            entropy: seed,
            recording: Recording::Nothing,
            limits: Limits::of_time(limit, limit),
            confinement: Confinement::Off,
            is_reference: false,
            checkpoint: 0,
            is_unoptimised: false,
        }
    }
}

/// Says which sites [`Attempt::reach`] must cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Recording {
    Nothing,
    /// Only the entries of functions are wanted.
    Functions,
    AllSites,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Fuel counts loop turns and calls. A backend that counts none ignores it.
    pub fuel: Option<u64>,
    pub cpu: Duration,
    pub wall: Duration,
    /// Each time that the run has burnt this much fuel, its two time limits start anew.
    pub fuel_per_restart: Option<u64>,
    /// Beyond this much fuel, in one case, the backend may try to prove that the run is endless.
    pub usual_fuel: Option<u64>,
    /// In a build with switches, each stack is this power of two times as large as in a plain one.
    pub stack_shift: i32,
}

impl Limits {
    /// Switches are taken to make no stack frame more than two to this power times as large.
    pub(crate) const LARGE_STACK_SHIFT: i32 = 5;

    pub(crate) fn of_time(cpu: Duration, wall: Duration) -> Self {
        Self {
            fuel: None,
            cpu,
            wall,
            fuel_per_restart: None,
            usual_fuel: None,
            stack_shift: 0,
        }
    }
}

/// Says where a run may write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Confinement {
    /// It may write only in the program's copy, in its worker's own folders, and where the config says.
    On,
    /// It may write anywhere.
    Off,
    /// It needs to write elsewhere, so it may write anywhere, and the backend runs it serially.
    Lifted,
}

/// Tells how one run of a relation went.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Attempt {
    pub ending: Ending,
    /// This takes the place of the ending's own description in one line.
    pub summary: Option<String>,
    pub fuel: u64,
    pub times: Times,
    /// The sites are sorted.
    pub reach: Vec<u32>,
    /// It is kept only for [`Recording::AllSites`], by a backend that can use it.
    pub trace: Option<Trace>,
    pub sharing: Sharing,
    /// The run failed in a way that a larger stack might prevent.
    pub may_have_overflowed: bool,
    /// Optimised code has run on a stack that was not made smaller in full, which can hide an overflow.
    pub has_spare_stack: bool,
    /// A declared relation was running this case when it failed.
    pub failed_case: Option<FailedCase>,
}

impl Attempt {
    /// The run took no time, burnt no fuel, and reached and shared nothing.
    pub fn new(ending: Ending) -> Self {
        Self {
            ending,
            summary: None,
            fuel: 0,
            times: Times::default(),
            reach: Vec::new(),
            trace: None,
            sharing: Sharing::Nothing,
            may_have_overflowed: false,
            has_spare_stack: false,
            failed_case: None,
        }
    }

    pub(crate) fn passed(&self) -> bool {
        self.ending == Ending::Passed
    }

    /// Tells the ending in one line.
    pub(crate) fn describe(&self) -> String {
        self.summary
            .clone()
            .unwrap_or_else(|| self.ending.describe())
    }
}

/// Tells what an unmutated run did, beyond its reach. Two runs did the same if their traces are equal.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trace {
    /// Holds each site that was reached, also those of [watches](super::Built::watches), sorted. Beside
    /// it is the last checkpoint before the run first came there. Checkpoints count from 1.
    pub checkpoints: Vec<(u32, u8)>,
    /// This is a hash of the values that the watches saw.
    pub values: u64,
}

impl Trace {
    /// Gives `None` if the site was not reached.
    pub(crate) fn checkpoint(&self, site: u32) -> Option<u8> {
        let at = self.checkpoints.binary_search_by_key(&site, |it| it.0);
        at.ok().map(|at| self.checkpoints[at].1)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Times {
    pub cpu: Duration,
    pub wall: Duration,
}

/// An ending is what the backend saw. Whether it is a kill is decided above the backend.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    Passed,
    Ignored,
    /// The text is the failure's message.
    Failed(Cause, String),
    OutOfFuel,
    /// The run was proved endless: it came back to an earlier state, or it was deadlocked.
    Endless,
    OutOfTime,
    /// Something outside the program kept the run from telling, for this reason.
    EnvironmentBroken(String),
}

impl Ending {
    pub(crate) fn is_by_fuel(&self) -> bool {
        matches!(self, Self::OutOfFuel | Self::Endless)
    }

    /// Completes "the relation ...".
    pub(crate) fn describe(&self) -> String {
        match self {
            Self::Passed => "passed".to_owned(),
            Self::Ignored => "was ignored".to_owned(),
            Self::EnvironmentBroken(reason) => reason.clone(),
            Self::Failed(Cause::Memory, detail) => format!("{detail} (raise it with --memory)"),
            Self::Failed(_, detail) => detail.lines().take(2).collect::<Vec<_>>().join(" "),
            Self::OutOfFuel | Self::Endless | Self::OutOfTime => {
                "ran out of time (raise the limit with --timeout)".to_owned()
            }
        }
    }
}

/// Says whether a mutant may leave something behind that changes the relation's next run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Sharing {
    Nothing,
    /// The relation uses a resource that each worker has for itself.
    PerWorker,
    /// The relation uses a resource that all workers share, so the backend runs it serially.
    Everyone,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FailedCase {
    pub number: u32,
    /// The ending's text holds the case's inputs and outputs, so the case can be shrunk.
    pub has_values: bool,
    /// This many cases fail, if they were counted.
    pub failing: Option<u32>,
}

/// Tells how a declared relation fared on the unmutated program. Each text follows its name.
#[derive(Debug)]
#[non_exhaustive]
pub enum Survey {
    Usable {
        unmutated: Box<Attempt>,
        cases: Box<Cases>,
        warnings: Vec<String>,
    },
    /// It fails more often than the config tolerates.
    Violated(String),
    /// It failed in a way that a larger stack might prevent.
    Overflowed(String),
    /// It ran out of time.
    Unfinished(String),
    /// Its precondition accepts no case.
    Empty,
}

impl Survey {
    pub(crate) const EMPTY: &str =
        "has no case to run: `when` rejects every input; loosen it, or change `input`";
}

/// Describes the cases of a declared relation that pass on the unmutated program.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Cases {
    pub count: u32,
    /// Counts the cases that reach each site.
    pub by_site: HashMap<u32, u32>,
    /// One case may change what a later one does, so the relation needs a process of its own.
    pub is_stateful: bool,
    /// Drawing the cases reaches these sites, which are sorted.
    pub drawing: Vec<u32>,
    /// Of those, these run only once, before any mutant is switched on.
    pub initialising: Vec<u32>,
    /// Counts the inputs that failed on the unmutated program, and those that ran.
    pub false_alarms: (u32, u32),
}
