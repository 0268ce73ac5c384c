//! Everything that one run finds out.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

/// The results of one run: what `results.db` holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    pub info: RunInfo,
    /// The columns, sorted by name.
    pub relations: Vec<Relation>,
    pub excluded: Vec<Excluded>,
    /// One per selected mutant, built or not, in source order.
    pub rows: Vec<Row>,
    /// The unmutated text of each file that holds a mutant, by [`Mutant::file`].
    pub sources: BTreeMap<String, String>,
}

/// How a run was made.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunInfo {
    /// The package names, or the name of the program's folder.
    pub program: String,
    pub morphrank_version: String,
    pub rustc_version: String,
    pub seed: u64,
    /// Rows stop at their first kill, so the run is unfit for ranking.
    pub first_kill: bool,
    /// Every relation ran against every mutant, so a cell does not show that it reached the code.
    pub reach_unknown: bool,
    /// The other settings that decide the results, by flag name.
    pub settings: BTreeMap<String, String>,
    /// Wall-clock seconds of each phase, in order.
    pub phases: Vec<(String, f64)>,
    /// What the user should know, such as source files that were skipped.
    pub warnings: Vec<String>,
    /// A hash of each kind of input, by name. Runs that agree in all give the same results.
    pub fingerprint: BTreeMap<String, String>,
    /// Set if the run holds only a share of the mutants.
    pub shard: Option<Shard>,
    /// Counts the runs that have finished in this folder.
    pub number: u64,
    /// Rows that were run, as opposed to reused.
    pub rows_run: usize,
    /// Rows that were taken over whole from earlier runs.
    pub rows_reused: usize,
    /// Rows that a time limit left out. The run is partial if there are any.
    pub rows_left: usize,
    /// A mutant counts as unviable for a reason that may pass, such as a slow build.
    pub has_doubt: bool,
    /// No run has finished in this folder yet.
    pub unfinished: bool,
    pub oracles: Vec<crate::FittedOracle>,
    /// Of each declared relation, on each of its subjects.
    pub false_alarms: Vec<crate::FalseAlarms>,
}

impl RunInfo {
    /// A sentence for each reason why the run lacks some rows.
    pub fn incompleteness(&self) -> Vec<String> {
        let shard = self
            .shard
            .filter(|it| it.count > 1)
            .map(|Shard { index, count }| {
                format!("Shard: this is {index}/{count}; `morphrank merge` gives the whole run")
            });
        let partial = (self.rows_left > 0).then(|| {
            format!(
                "Partial: the time limit left out {} of the mutants. The score leans to those that need no run; the next run starts with the rest",
                self.rows_left
            )
        });
        shard.into_iter().chain(partial).collect()
    }
}

/// Every `count`th mutant, from number `index` on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

impl Shard {
    pub fn holds(self, mutant: usize) -> bool {
        mutant % self.count == self.index
    }
}

/// One column.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Relation {
    pub name: String,
    /// Seconds that it takes on the unmutated program.
    pub cost: f64,
    /// It reaches different code from run to run, so its cells may not repeat.
    pub unstable: bool,
    /// Set when the relation is one of the program's own tests.
    pub test: Option<TestOrigin>,
}

/// Where cargo finds a test.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestOrigin {
    pub package: String,
    /// Cargo's kind of target: `lib`, `proc-macro`, `bin`, `test`, `example` or `bench`; or `doc`.
    pub kind: String,
    pub target: String,
    /// The libtest name; `None` for a binary with `harness = false`, which is one relation.
    pub name: Option<String>,
}

impl TestOrigin {
    /// The kind of a doctest, whose name is morphrank's own.
    pub const DOCTEST: &str = "doc";

    pub fn is_doctest(&self) -> bool {
        self.kind == Self::DOCTEST
    }
}

/// A relation that has no column.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excluded {
    pub name: String,
    /// Reads after the name: "fails on the unmutated program: ...".
    pub reason: String,
}

/// One small change to the program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mutant {
    /// Survives edits elsewhere in the file.
    pub id: String,
    /// `FILE:LINE:COL: description`.
    pub name: String,
    pub operator: String,
    /// Relative to the workspace root, with `/` between folders.
    pub file: String,
    /// The enclosing function; empty outside functions.
    pub function: String,
    /// From 1.
    pub line: u32,
    /// From 1, in characters.
    pub column: u32,
    /// The bytes of the file that `replacement` takes the place of.
    pub span: Range<usize>,
    pub replacement: String,
}

/// A mutant and its results.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub mutant: Mutant,
    pub status: Status,
    /// Sorted by relation. A relation with no cell does not reach the mutant.
    pub cells: Vec<Cell>,
    /// Why the status is what it is, where the cells do not say: rustc's error, for example.
    pub note: Option<String>,
}

/// One relation against one mutant that it reaches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cell {
    /// An index into [`Run::relations`].
    pub relation: u32,
    pub outcome: Outcome,
    /// For a kill, the failure's message or the failing input.
    pub detail: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    Killed(Cause),
    /// Left out because `--first-kill` had its kill already.
    NotRun,
    /// It failed, but so did the unmutated program right afterwards.
    Error,
}

/// How a relation noticed a mutant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The relation's own check failed.
    Violation,
    /// The program panicked.
    Panic,
    /// The process died or exited before the relation finished.
    Crash,
    Hang,
    Memory,
}

/// The verdict on a mutant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Killed,
    /// Killed by hangs alone.
    Timeout,
    Survived,
    Unreached,
    /// Does not compile.
    Unviable,
    /// Removed by `cfg`.
    NotBuilt,
    /// Marked by the user as behaving like the original.
    Equivalent,
    /// morphrank could not tell.
    Error,
}

impl Run {
    /// The rows of `matrix.csv`.
    pub fn built_rows(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| row.status.is_built())
    }
}

impl Row {
    /// Moves each cell to its relation's new number, drops those with none, and updates the status.
    pub fn renumber(&mut self, numbers: &[Option<u32>]) {
        let before = self.cells.len();
        self.cells.retain_mut(|cell| {
            let new = numbers[cell.relation as usize];
            new.map(|new| cell.relation = new).is_some()
        });
        if self.cells.len() < before && self.status != Status::Equivalent {
            self.status = Status::of(&self.cells);
        }
    }

    /// It stopped at a first kill, and that kill's column has been dropped.
    pub fn lost_its_kill(&self) -> bool {
        self.killers().next().is_none() && self.cells.iter().any(|it| it.outcome == Outcome::NotRun)
    }

    /// The relations that kill the mutant, as indexes into [`Run::relations`].
    pub fn killers(&self) -> impl Iterator<Item = u32> {
        let kills = self.cells.iter().filter(|cell| cell.outcome.is_kill());
        kills.map(|cell| cell.relation)
    }
}

impl Outcome {
    pub fn is_kill(self) -> bool {
        matches!(self, Self::Killed(_))
    }
}

impl Status {
    /// The status of a built mutant with these cells.
    pub fn of(cells: &[Cell]) -> Self {
        let hang = Outcome::Killed(Cause::Hang);
        let mut outcomes = cells.iter().map(|cell| cell.outcome);
        if cells.is_empty() {
            Self::Unreached
        } else if outcomes.clone().any(|o| o.is_kill() && o != hang) {
            Self::Killed
        } else if outcomes.clone().any(|o| o == hang) {
            Self::Timeout
        } else if outcomes.any(|o| o == Outcome::Error) {
            Self::Error
        } else {
            Self::Survived
        }
    }

    /// Whether the mutant has a row in `matrix.csv` and counts in the mutation score.
    pub fn is_built(self) -> bool {
        matches!(
            self,
            Self::Killed | Self::Timeout | Self::Survived | Self::Unreached
        )
    }
}
