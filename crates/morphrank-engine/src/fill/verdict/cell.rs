//! Decides one cell, from its own runs alone.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use morphrank_matrix::{Cause, Cell, Outcome, hangs};
use morphrank_mutate::Watched;

use crate::Result;
use crate::backend::{Attempt, Ending, Limits, Placement, Recording, Request, Worker};
use crate::fill::column::Column;
use crate::fill::limits::{self, Counting, Effort};
use crate::fill::plan::RunPlan;
use crate::fill::table::Job;

/// Each of a relation's first few kills that does not repeat costs it this many unmutated runs.
const FLAKINESS_RUNS: (u32, usize) = (5, 40);

pub(super) enum Decision {
    Ended(Box<Attempt>),
    /// It burnt all that a quick try gives.
    NeedsFuel,
    /// It overflowed a stack of the plain size, but not a much larger one, or its stack may have hidden that.
    NeedsPlainBuild,
}

/// Runs the cells of one row.
pub(super) struct CellRunner<'a> {
    pub plan: RunPlan<'a>,
    pub job: &'a Job,
    /// It is held from a serial cell until that cell's unmutated rerun has ended.
    pub serial_turn: &'a Mutex<()>,
    /// Some relation reached these sites only with the mutant on.
    pub extra_sites: Mutex<BTreeSet<u32>>,
}

impl CellRunner<'_> {
    pub fn request(&self, column: &Column, effort: Effort) -> Request {
        let (job, settings) = (self.job, &self.plan.options.cells);
        let counting = match (job.runs_switched(), job.counts_fuel()) {
            (true, _) => Counting::Switched,
            (false, true) => Counting::Alone,
            (false, false) => Counting::Plain,
        };
        let mut request = limits::request(column, job.index, counting, effort, settings);
        if self.plan.store.is_some() && job.runs_switched() {
            request.recording = Recording::Functions;
        }
        if let (Placement::Switched { site }, true) = (&job.placement, job.runs_switched()) {
            let site = self
                .plan
                .built
                .switched_early
                .get(&job.index)
                .unwrap_or(site);
            let sites = [Some(*site), self.watch().map(|it| it.differs)]
                .into_iter()
                .flatten();
            let arrivals = sites.filter_map(|it| column.arrival(it).flatten());
            request.checkpoint = arrivals.max().unwrap_or(0);
        }
        request
    }

    /// A mutant's own build also draws the inputs, which no watch has seen.
    pub fn watch(&self) -> Option<&Watched> {
        let watch = self.plan.built.watches.get(&self.job.index);
        watch.filter(|_| self.job.is_switched())
    }

    pub fn decide(
        &self,
        worker: &mut dyn Worker,
        column: &Column,
        effort: Effort,
    ) -> Result<Decision> {
        if column.broken.get().is_some() {
            // Its column will be dropped, so it must not stop a row at a first kill.
            return Ok(Decision::Ended(Box::new(Attempt::new(Ending::Passed))));
        }
        if column.sees_no_difference(self.watch()) {
            return Ok(Decision::Ended(Box::new(Attempt::new(Ending::Passed))));
        }
        let _turn = column.runs_serially().then(|| self.serial_turn.lock());
        let request = self.request(column, effort);
        let mut attempt = self.run(worker, column, &request)?;
        if attempt.may_have_overflowed && self.job.runs_switched() {
            let effort = if effort.is_a_try() {
                Effort::Full
            } else {
                effort
            };
            let mut large = self.request(column, effort);
            large.limits.stack_shift = column.needs.stack_shift + Limits::LARGE_STACK_SHIFT;
            attempt = self.run(worker, column, &large)?;
            if !matches!(
                attempt.ending,
                Ending::Failed(..) | Ending::EnvironmentBroken(_)
            ) {
                return Ok(Decision::NeedsPlainBuild);
            }
        } else if attempt.has_spare_stack {
            return Ok(Decision::NeedsPlainBuild);
        } else if attempt.ending == Ending::OutOfFuel && effort.is_a_try() {
            if effort == Effort::Quick {
                column.note_overrun(&attempt);
            }
            return Ok(Decision::NeedsFuel);
        } else if matches!(attempt.ending, Ending::Failed(..))
            && !self.plan.description.fixes_randomness
        {
            self.confirm(worker, column, &request)?;
        }
        // Whether a long loop first runs out of memory or of time depends on the machine.
        if matches!(attempt.ending, Ending::Failed(Cause::Memory, _))
            && attempt.fuel > limits::quick_fuel(column)
        {
            attempt.ending = Ending::OutOfFuel;
        }
        Ok(Decision::Ended(Box::new(attempt)))
    }

    fn run(&self, worker: &mut dyn Worker, column: &Column, request: &Request) -> Result<Attempt> {
        let mut attempt = column.run(worker, request)?;
        self.note_extra_sites(column, &attempt);
        // An earlier mutant may have damaged a file or a database outside the copy. A mutant's own
        // build cannot run the original, so the scheduler makes this check for those.
        if !attempt.passed()
            && !self.job.is_alone()
            && column.shares_state()
            && let Some(reason) = column.unmutated_failure(worker, &self.plan.options.cells)?
        {
            (attempt.ending, attempt.may_have_overflowed) =
                (Ending::EnvironmentBroken(reason), false);
        }
        Ok(attempt)
    }

    /// Runs a failing cell once more. If it passes then, the relation may fail at random.
    fn confirm(&self, worker: &mut dyn Worker, column: &Column, request: &Request) -> Result<()> {
        let (most_doubts, runs) = FLAKINESS_RUNS;
        if !self.run(worker, column, request)?.passed()
            || column.wavering_kills.fetch_add(1, Relaxed) >= most_doubts
            || self.job.is_alone()
        {
            return Ok(());
        }
        log::info!(
            "a kill by {} does not repeat, so it runs unmutated {runs} more times",
            column.relation.label()
        );
        let unmutated = column.unmutated_request(&self.plan.options.cells);
        for _ in 0..runs {
            let attempt = column.run(worker, &unmutated)?;
            if !attempt.passed() {
                column
                    .broken
                    .get_or_init(|| self.plan.description.flaky(&attempt));
                break;
            }
        }
        Ok(())
    }

    pub fn note_extra_sites(&self, column: &Column, attempt: &Attempt) {
        let is_new = |site: &&u32| column.unmutated.reach.binary_search(site).is_err();
        let mut sites = self
            .extra_sites
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        sites.extend(attempt.reach.iter().filter(is_new));
    }

    /// Shrinking costs hundreds of runs, so it is done only while `may_shrink`, which it then clears.
    pub fn cell(
        &self,
        worker: &mut dyn Worker,
        (relation, column): (u32, &Column),
        attempt: &Attempt,
        may_shrink: &mut bool,
    ) -> Result<Cell> {
        let hang = Outcome::Killed(Cause::Hang);
        let (outcome, text) = match &attempt.ending {
            Ending::Passed => (Outcome::Passed, None),
            Ending::Ignored => (
                Outcome::Killed(Cause::Crash),
                Some("the test became ignored"),
            ),
            Ending::Failed(cause, text) => (Outcome::Killed(*cause), Some(&**text)),
            Ending::EnvironmentBroken(text) => (Outcome::Error, Some(&**text)),
            Ending::Endless => (hang, Some(hangs::PROVED)),
            Ending::OutOfFuel => (hang, Some("ran out of fuel, or of memory in a long loop")),
            Ending::OutOfTime => (hang, Some("ran out of time")),
        };
        let mut detail = text.map(str::to_owned);
        if let Some(case) = attempt.failed_case.as_ref().filter(|_| outcome.is_kill()) {
            let shrinks = case.has_values && std::mem::take(may_shrink);
            let request = self.request(column, Effort::Quick);
            if let Some(case) = worker.explain(column.relation.id, &request, attempt, shrinks)? {
                detail = Some(match text.filter(|_| outcome == hang) {
                    Some(why) => format!("{case}\n{why}"),
                    None => case,
                });
            }
        }
        Ok(Cell {
            relation,
            outcome,
            detail,
        })
    }
}
