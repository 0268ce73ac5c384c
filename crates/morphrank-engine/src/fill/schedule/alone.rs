//! Runs the mutants that need a build of their own.

use morphrank_matrix::Outcome;

use super::{Scheduler, Turn};
use crate::backend::{Backend, Build, BuildFailure, Workers};
use crate::fill::batch::{Batch, CHECK_RATIO, FinishedRow};
use crate::fill::column::Column;
use crate::fill::draw::Draw;
use crate::fill::table::Job;
use crate::fill::verdict::Waiting;
use crate::process::share_out;
use crate::{Error, Result};

/// Each further lane starts with a whole build of the workspace, which this many rows repay.
const ROWS_FOR_A_LANE: usize = 2;

pub(super) fn counts_fuel(jobs: &[(usize, Job)]) -> bool {
    jobs.iter().all(|it| it.1.counts_fuel())
}

impl Scheduler<'_> {
    /// Each mutant comes with its job in each draw, and is built once for all of them.
    pub(super) fn run_alone(
        &self,
        backend: &mut dyn Backend,
        draws: &mut [Draw<'_>],
        mutants: Vec<Vec<(usize, Job)>>,
    ) -> Result<()> {
        if mutants.is_empty() || self.is_late() {
            return Ok(());
        }
        self.plan
            .progress
            .phase("building mutants alone", Some(mutants.len()));
        let mut columns = draws.iter().flat_map(|it| &it.table.columns);
        // A kill by a relation that shares state is checked before any other mutant runs.
        let lanes = match columns.any(Column::shares_state) {
            true => 1,
            false => (mutants.len() / ROWS_FOR_A_LANE).clamp(1, self.plan.options.jobs.max(1)),
        };
        // Here a check may cost a build, as a row does. A short last lot would leave lanes idle.
        let lots = (mutants.len() / (CHECK_RATIO as usize * lanes)).max(1);
        for lot in mutants.chunks(mutants.len().div_ceil(lots)) {
            let mut batches: Vec<Batch<'_>> = draws.iter().map(|_| Batch::new()).collect();
            let mut add = |backend: &mut dyn Backend, (number, mut row): (usize, _)| {
                let columns = &draws[number].table.columns;
                self.confirm_shared_kills(backend, &mut row, columns)?;
                batches[number].add(row, columns);
                Ok::<_, Error>(())
            };
            if let Some(rows) = self.run_in_lanes(backend, lanes, draws, lot)? {
                rows.into_iter().try_for_each(|row| add(backend, row))?;
            } else {
                for jobs in lot.iter().take_while(|_| self.may_start_a_row()) {
                    let built = match counts_fuel(jobs) {
                        true => backend.build_counting(jobs[0].1.index)?,
                        false => backend.build_alone(jobs[0].1.index)?,
                    };
                    let rows = self.run_one_alone(built, draws, jobs)?;
                    rows.into_iter().try_for_each(|row| add(backend, row))?;
                }
            }
            let of_draws = batches.iter().zip(&*draws);
            let killers = of_draws.flat_map(|(it, draw)| it.killers(&draw.table.columns));
            self.recheck_after_builds(backend, killers.collect())?;
            for (draw, batch) in draws.iter_mut().zip(batches) {
                self.commit(draw, &batch)?;
                batch
                    .rows
                    .into_iter()
                    .for_each(|row| draw.set(row.job, row.result));
            }
        }
        Ok(())
    }

    /// Gives `None` if the backend cannot build side by side.
    fn run_in_lanes<'j>(
        &self,
        backend: &mut dyn Backend,
        lanes: usize,
        draws: &[Draw<'_>],
        lot: &'j [Vec<(usize, Job)>],
    ) -> Result<Option<Vec<(usize, FinishedRow<'j>)>>> {
        let mut builders = if lanes > 1 {
            backend.builders(lanes)?
        } else {
            Vec::new()
        };
        if builders.len() < 2 {
            return Ok(None);
        }
        log::info!(
            "{} mutants are built in {} copies side by side",
            lot.len(),
            builders.len()
        );
        let rows = share_out(&mut builders, lot, |builder, jobs| {
            match self.may_start_a_row() {
                true => self.run_one_alone(
                    builder.build(jobs[0].1.index, counts_fuel(jobs))?,
                    draws,
                    jobs,
                ),
                false => Ok(Vec::new()),
            }
        })?;
        Ok(Some(rows.into_iter().flatten().collect()))
    }

    fn run_one_alone<'j>(
        &self,
        mut workers: Result<Workers<'_>, BuildFailure>,
        draws: &[Draw<'_>],
        jobs: &'j [(usize, Job)],
    ) -> Result<Vec<(usize, FinishedRow<'j>)>> {
        let run = |(number, job): &'j (usize, Job)| {
            let workers = workers.as_deref_mut().map_err(|it| it.clone());
            let filler = self.filler(&draws[*number], job, Waiting::Never);
            match self.finish_row((job, filler), workers)? {
                Turn::Finished(row) => Ok((*number, row)),
                Turn::Postponed(_) => {
                    Err(Error::Bug("a plain build left a cell undecided".to_owned()))
                }
            }
        };
        let rows = jobs.iter().map(run).collect();
        self.plan.progress.step();
        rows
    }

    /// Makes an error of each kill whose relation shares state, and now fails unmutated too. Any
    /// worker's resource may be the damaged one.
    fn confirm_shared_kills(
        &self,
        backend: &mut dyn Backend,
        row: &mut FinishedRow<'_>,
        columns: &[Column],
    ) -> Result<()> {
        for cell in row.result.iter_mut().flatten() {
            let column = &columns[cell.relation as usize];
            if !(cell.outcome.is_kill() && column.shares_state()) {
                continue;
            }
            for worker in &mut backend.workers(Build::Plain)? {
                if let Some(reason) =
                    column.unmutated_failure(&mut **worker, &self.plan.options.cells)?
                {
                    (cell.outcome, cell.detail) = (Outcome::Error, Some(reason));
                    break;
                }
            }
        }
        Ok(())
    }

    /// The cheapest build spares a plain one, unless one of `killers` fails in it.
    fn recheck_after_builds(&self, backend: &mut dyn Backend, killers: Vec<&Column>) -> Result<()> {
        if killers.is_empty() {
            return Ok(());
        }
        let settings = &self.plan.options.cells;
        let failures = share_out(
            &mut backend.workers(Build::Cheapest)?,
            &killers,
            |worker, it| it.unmutated_failure(&mut **worker, settings),
        )?;
        let failing = killers
            .into_iter()
            .zip(failures)
            .filter(|it| it.1.is_some());
        let failing = Vec::from_iter(failing.map(|it| it.0));
        if !failing.is_empty() {
            let workers = &mut backend.workers(Build::Plain)?;
            share_out(workers, &failing, |worker, it| {
                it.recheck(&mut **worker, settings)
            })?;
        }
        Ok(())
    }
}
