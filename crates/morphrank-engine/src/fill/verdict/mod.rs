//! Holds the verdict rule, which turns the endings of one mutant's relations into its cells.
//!
//! # Invariants
//!
//! 1. A cell passes only if its relation ended as passed, or if the mutant gives the original's values
//!    all through a relation that repeats exactly. Every other ending is a kill, or an error.
//! 2. A cell is a hang if it is proved endless, burns all its fuel, or burns little and runs out of
//!    time. No other cell can make it one, and a proof changes no cell, but only saves time.
//! 3. If a mutant's only kills are unproved hangs, they get more patience, in the order of the
//!    columns. If they all end then, those endings count. If one does not, they all stay hangs.
//! 4. A stack that overflows with switches is a kill only if a much larger one fails too. Otherwise
//!    a plain build decides that cell. Optimised code decides a cell only on a much smaller stack.
//! 5. A failure is an error, not a kill, if the relation shares state and the original then fails too.
//! 6. Where the backend cannot fix a relation's randomness, a kill that does not repeat puts the
//!    relation to the test.
//! 7. Under `--first-kill`, the cells that did not run are marked so, and never count as passed.
//!
//! Whoever changes what these rules make of an ending must raise `RULES_VERSION` in `limits.rs`.

mod cell;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::sync::{Mutex, PoisonError};

use morphrank_matrix::hangs::{is_hang, is_proved};
use morphrank_matrix::{Cell, Outcome};

use self::cell::{CellRunner, Decision};
use super::column::Column;
use super::limits::Effort;
use super::plan::RunPlan;
use super::table::{Job, Stage};
use crate::Result;
use crate::backend::{Attempt, Ending, Worker};
use crate::process::share_out;

/// This ends the detail of a cell whose outcome rests on invariant 3.
pub(super) const SLOW: &str =
    "is slow: it ended only with the patience that a row with no other kill gets";
/// Under `--first-kill`, a relation that burns more than this waits until the earlier cells are decided.
const CHEAP_FUEL: u64 = 250_000;

/// The error is the stage at which the row must go on.
type Step<T = ()> = Result<Result<T, Stage>>;

/// Says whether the cells that need much fuel wait for the slow stage.
#[derive(Clone, Copy)]
pub(super) enum Waiting {
    Never,
    IfUnoptimised,
    Always,
}

pub(super) struct RowFiller<'a> {
    runner: CellRunner<'a>,
    columns: &'a [Column],
    waiting: Waiting,
    /// Holds what the parts that have run came to.
    decisions: Mutex<BTreeMap<u32, Decision>>,
    cells: BTreeMap<u32, Cell>,
    may_shrink: bool,
}

pub(super) struct FilledRow {
    pub cells: Vec<Cell>,
    /// The row is not finished, and its other cells must run at this stage.
    pub postponed_to: Option<Stage>,
    /// Some relation reached these sites only with the mutant on.
    pub extra_sites: Vec<u32>,
}

impl<'a> RowFiller<'a> {
    pub fn new(
        plan: RunPlan<'a>,
        columns: &'a [Column],
        job: &'a Job,
        serial_turn: &'a Mutex<()>,
        waiting: Waiting,
    ) -> Self {
        let extra_sites = Mutex::new(BTreeSet::from_iter(job.extra_sites.iter().copied()));
        Self {
            runner: CellRunner {
                plan,
                job,
                serial_turn,
                extra_sites,
            },
            columns,
            waiting: match job.runs_switched() && !plan.options.cells.guesses_hangs {
                true => waiting,
                false => Waiting::Never,
            },
            decisions: Mutex::default(),
            cells: job
                .known
                .iter()
                .map(|it| (it.relation, it.clone()))
                .collect(),
            may_shrink: true,
        }
    }

    /// Divides the cells that have not run into parts, which may run on any workers and in any order.
    /// A row that stops at its first kill has none.
    pub fn parts(&self) -> Vec<Vec<u32>> {
        if self.runner.plan.options.first_kill {
            return Vec::new();
        }
        let decisions = self
            .decisions
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let (mut parts, mut by_subject) = (Vec::new(), BTreeMap::<&str, Vec<u32>>::new());
        let missing = self.runner.job.missing().into_iter();
        for number in missing.filter(|it| !decisions.contains_key(it)) {
            match self.shared_subject(number) {
                Some(subject) => by_subject.entry(subject).or_default().push(number),
                None => parts.push(vec![number]),
            }
        }
        // The costliest come first, so that the workers finish together.
        by_subject
            .into_values()
            .chain(parts.into_iter().rev())
            .collect()
    }

    pub fn run_part(&self, worker: &mut dyn Worker, part: &[u32]) -> Result<()> {
        let mut decided = self.run_together(worker, part)?;
        for &number in part {
            if let Entry::Vacant(cell) = decided.entry(number) {
                let effort = match self.may_wait(number) {
                    true => Effort::before_waiting(&self.columns[number as usize]),
                    false => Effort::Full,
                };
                cell.insert(self.decide(worker, number, effort)?);
            }
        }
        let decisions = self.decisions.lock();
        (decisions.unwrap_or_else(PoisonError::into_inner)).extend(decided);
        Ok(())
    }

    /// Gives all the row's cells, known and new. A mutant's own build shares its row out among `workers`.
    pub fn fill(mut self, workers: &mut [Box<dyn Worker + '_>]) -> Result<FilledRow> {
        let step = match self.runner.plan.options.first_kill {
            true => self.run_to_first_kill(&mut workers[..1])?,
            false => self.run_all(workers)?,
        };
        for &relation in self.runner.job.reached.iter().filter(|_| step.is_ok()) {
            let (outcome, detail) = (Outcome::NotRun, None);
            self.cells.entry(relation).or_insert(Cell {
                relation,
                outcome,
                detail,
            });
        }
        let extra_sites = self.runner.extra_sites.into_inner();
        Ok(FilledRow {
            cells: self.cells.into_values().collect(),
            postponed_to: step.err(),
            extra_sites: Vec::from_iter(extra_sites.unwrap_or_else(PoisonError::into_inner)),
        })
    }

    fn run_all(&mut self, workers: &mut [Box<dyn Worker + '_>]) -> Step {
        share_out(workers, &self.parts(), |worker, part| {
            self.run_part(&mut **worker, part)
        })?;
        let decisions = self.decisions.get_mut();
        let mut decisions = take(decisions.unwrap_or_else(PoisonError::into_inner));
        let (job, worker, mut stage) = (self.runner.job, &mut *workers[0], None);
        for number in job.missing() {
            match decisions.remove(&number) {
                Some(Decision::Ended(attempt)) => drop(self.record(worker, number, &attempt)?),
                Some(Decision::NeedsFuel) => stage = Some(Stage::Slow),
                _ => stage = stage.or(Some(Stage::Plain)),
            }
        }
        if let Some(stage) = stage {
            return Ok(Err(stage));
        }
        let cells = job.reached.iter().map(|it| &self.cells[it]);
        let kills = Vec::from_iter(cells.filter(|it| it.outcome.is_kill()));
        if kills.iter().any(|it| !is_hang(it) || is_proved(it)) {
            return Ok(Ok(()));
        }
        let hanging = Vec::from_iter(kills.iter().map(|it| it.relation));
        self.be_patient(workers, &hanging)
    }

    fn may_wait(&self, number: u32) -> bool {
        match self.waiting {
            Waiting::Never => false,
            Waiting::IfUnoptimised => self.columns[number as usize].optimised.is_none(),
            Waiting::Always => true,
        }
    }

    /// Gives the subject of a declared relation that may share a process with the subject's others.
    fn shared_subject(&self, number: u32) -> Option<&'a str> {
        let (job, column) = (self.runner.job, &self.columns[number as usize]);
        let must_run = !column.sees_no_difference(self.runner.watch());
        let may_share = must_run
            && !column.cases.is_stateful
            && !column.shares_state()
            && !column.is_left_out();
        let is_quick = job.is_switched() && job.stage == Stage::First;
        column.relation.subject().filter(|_| may_share && is_quick)
    }

    /// Runs a subject's declared relations together, so that they share its source outputs. It
    /// leaves out the cells that such a quick run does not decide.
    fn run_together(
        &self,
        worker: &mut dyn Worker,
        part: &[u32],
    ) -> Result<BTreeMap<u32, Decision>> {
        let sharing = part.iter().filter(|&&it| self.shared_subject(it).is_some());
        let members = Vec::from_iter(sharing.map(|&it| (it, &self.columns[it as usize])));
        let cells = members
            .iter()
            .map(|(_, it)| (it.relation.id, self.runner.request(it, Effort::Quick)));
        let together = worker.run_together(&Vec::from_iter(cells))?;
        let mut decisions = BTreeMap::new();
        for ((number, column), attempt) in members.into_iter().zip(together) {
            column.note_sharing(&attempt);
            self.runner.note_extra_sites(column, &attempt);
            match attempt.ending {
                Ending::OutOfFuel if self.may_wait(number) => {
                    decisions.insert(number, Decision::NeedsFuel)
                }
                Ending::OutOfFuel | Ending::OutOfTime => None,
                _ if attempt.may_have_overflowed || attempt.has_spare_stack => None,
                _ => decisions.insert(number, Decision::Ended(Box::new(attempt))),
            };
        }
        Ok(decisions)
    }

    /// Among cheap relations, looking on for a plain kill costs less than deciding a hang.
    fn run_to_first_kill(&mut self, workers: &mut [Box<dyn Worker + '_>]) -> Step {
        let (mut suspects, mut missing) =
            (Vec::new(), self.runner.job.missing().into_iter().peekable());
        while let Some(number) = missing.next() {
            let worker = &mut *workers[0];
            let mut is_due = missing
                .peek()
                .is_none_or(|&next| self.columns[next as usize].unmutated.fuel > CHEAP_FUEL);
            match self.decide(worker, number, Effort::Quick)? {
                Decision::NeedsPlainBuild => return Ok(Err(Stage::Plain)),
                Decision::Ended(attempt) if !hangs(&attempt) => {
                    if self.record(worker, number, &attempt)? {
                        break;
                    }
                }
                suspect => {
                    // Waiting for the clock is not cheap.
                    is_due |=
                        matches!(&suspect, Decision::Ended(it) if it.ending == Ending::OutOfTime);
                    suspects.push((number, suspect));
                }
            }
            if is_due && !suspects.is_empty() {
                let step = self.decide_suspects(workers, take(&mut suspects))?;
                if step.is_err() || self.cells.values().any(|it| it.outcome.is_kill()) {
                    return Ok(step);
                }
            }
        }
        Ok(Ok(()))
    }

    /// Decides the cells that may hang, up to the first kill.
    fn decide_suspects(
        &mut self,
        workers: &mut [Box<dyn Worker + '_>],
        suspects: Vec<(u32, Decision)>,
    ) -> Step {
        let is_endless = |it: &(u32, Decision)| matches!(&it.1, Decision::Ended(it) if it.ending == Ending::Endless);
        let (has_proof, numbers) = (
            suspects.iter().any(is_endless),
            Vec::from_iter(suspects.iter().map(|it| it.0)),
        );
        for (at, (number, mut decision)) in suspects.into_iter().enumerate() {
            let worker = &mut *workers[0];
            if matches!(decision, Decision::NeedsFuel) && !self.may_wait(number) {
                decision = self.decide(worker, number, Effort::Full)?;
            }
            let attempt = match decision {
                Decision::Ended(attempt) => attempt,
                Decision::NeedsFuel => return Ok(Err(Stage::Slow)),
                Decision::NeedsPlainBuild => return Ok(Err(Stage::Plain)),
            };
            if self.record(worker, number, &attempt)? {
                let is_doubtful =
                    hangs(&attempt) && attempt.ending != Ending::Endless && !has_proof;
                return self.be_patient(workers, if is_doubtful { &numbers[at..] } else { &[] });
            }
        }
        Ok(Ok(()))
    }

    /// Keeps invariant 3 for these columns, whose cells hang or may do so.
    fn be_patient(&mut self, workers: &mut [Box<dyn Worker + '_>], numbers: &[u32]) -> Step {
        // The user's own limit is not stretched.
        let settings = &self.runner.plan.options.cells;
        if settings.timeout.is_some() || settings.guesses_hangs {
            return Ok(Ok(()));
        }
        let mut ended = Vec::new();
        for lot in numbers.chunks(workers.len()) {
            let decisions = share_out(workers, lot, |worker, &number| {
                self.decide(&mut **worker, number, Effort::Patient)
            })?;
            for (&number, decision) in lot.iter().zip(decisions) {
                match decision {
                    Decision::Ended(attempt) if hangs(&attempt) => return Ok(Ok(())),
                    Decision::Ended(attempt) => ended.push((number, attempt)),
                    _ => {
                        self.cells.retain(|number, _| !numbers.contains(number));
                        return Ok(Err(Stage::Plain));
                    }
                }
            }
        }
        for (number, attempt) in ended {
            self.record(&mut *workers[0], number, &attempt)?;
            self.cells.entry(number).and_modify(|cell| {
                let lines = cell.detail.take().into_iter().chain([SLOW.to_owned()]);
                cell.detail = Some(Vec::from_iter(lines).join("\n"));
            });
        }
        Ok(Ok(()))
    }

    fn decide(&self, worker: &mut dyn Worker, number: u32, effort: Effort) -> Result<Decision> {
        self.runner
            .decide(worker, &self.columns[number as usize], effort)
    }

    /// Makes the cell, and tells whether it is a kill.
    fn record(&mut self, worker: &mut dyn Worker, number: u32, attempt: &Attempt) -> Result<bool> {
        let column = (number, &self.columns[number as usize]);
        let cell = self
            .runner
            .cell(worker, column, attempt, &mut self.may_shrink)?;
        let is_kill = cell.outcome.is_kill();
        self.cells.insert(number, cell);
        Ok(is_kill)
    }
}

fn hangs(attempt: &Attempt) -> bool {
    matches!(
        attempt.ending,
        Ending::OutOfFuel | Ending::Endless | Ending::OutOfTime
    )
}
