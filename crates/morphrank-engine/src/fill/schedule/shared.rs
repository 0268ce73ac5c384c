//! Runs the mutants that share a build.

use std::sync::{Arc, Mutex, PoisonError};

use super::{Scheduler, Turn};
use crate::Result;
use crate::backend::{Backend, Placement, Worker};
use crate::fill::batch::Batch;
use crate::fill::column::Column;
use crate::fill::draw::Draw;
use crate::fill::optimise::Savings;
use crate::fill::table::{Job, Stage};
use crate::fill::verdict::{RowFiller, Waiting};
use crate::process::{share_out, share_stream};

/// A worker takes one share at a time. Whoever ends a row's last share finishes the row.
struct Share<'j, 'f> {
    row: Arc<(&'j Job, RowFiller<'f>)>,
    /// These are column numbers.
    part: Vec<u32>,
}

/// Holds the rows that have had their turn.
struct Finished<'j> {
    turns: Vec<Turn<'j>>,
    uncommitted: Batch<'j>,
    /// Optimising would save the postponed ones this much.
    savings: Savings,
    /// That repays it, so the other rows had better run after it.
    repays_optimising: bool,
}

impl Scheduler<'_> {
    /// Gives the rows that must go on at a later stage, or have yet to begin.
    pub(super) fn run_side_by_side(
        &self,
        backend: &mut dyn Backend,
        draw: &mut Draw<'_>,
        jobs: &[Job],
        waiting: Waiting,
    ) -> Result<Vec<Job>> {
        if jobs.is_empty() || self.is_late() {
            return Ok(Vec::new());
        }
        let workers = &mut backend.workers(self.build)?;
        let phase = match jobs[0].stage {
            Stage::First => "running mutants",
            _ => "running slow cells",
        };
        self.plan.progress.phase(phase, Some(jobs.len()));
        let finished = Mutex::new(Finished {
            turns: Vec::new(),
            uncommitted: Batch::new(),
            savings: Savings::default(),
            repays_optimising: false,
        });
        let must_pause = || finished.lock().is_ok_and(|it| it.repays_optimising);
        let begun = jobs
            .iter()
            .take_while(|_| !must_pause() && self.may_start_a_row());
        let shares = begun.flat_map(|job| shares(job, self.filler(draw, job, waiting)));
        share_stream(workers, shares, |worker, Share { row, part }| {
            row.1.run_part(&mut **worker, &part)?;
            match Arc::into_inner(row) {
                Some(row) => self.finish_on(worker, draw, row, &finished),
                None => Ok(()),
            }
        })?;

        let Finished {
            turns,
            uncommitted,
            repays_optimising,
            ..
        } = (finished.into_inner()).unwrap_or_else(PoisonError::into_inner);
        let columns = &draw.table.columns;
        let sharing = columns.iter().filter(|it| it.shares_state() && !it.is_idle);
        let doubted: Vec<&Column> = sharing
            .chain(uncommitted.unchecked_killers(columns))
            .collect();
        share_out(workers, &doubted, |worker, it| {
            it.recheck(&mut **worker, &self.plan.options.cells)
        })?;
        self.commit(draw, &uncommitted)?;
        let mut postponed = match repays_optimising {
            true => jobs[turns.len()..].to_vec(),
            false => Vec::new(),
        };
        for turn in turns {
            match turn {
                Turn::Finished(row) => draw.set(row.job, row.result),
                Turn::Postponed(job) => postponed.push(job),
            }
        }
        Ok(postponed)
    }

    /// Finishes a row, and commits the rows so far if that is due.
    fn finish_on<'j>(
        &self,
        worker: &mut Box<dyn Worker + '_>,
        draw: &Draw<'_>,
        row: (&'j Job, RowFiller<'_>),
        finished: &Mutex<Finished<'j>>,
    ) -> Result<()> {
        let loaded = match row.0.placement {
            Placement::InWorker => worker.load(row.0.index)?,
            _ => Ok(()),
        };
        let turn = self.finish_row(row, loaded.map(|()| std::slice::from_mut(worker)))?;
        let columns = &draw.table.columns;
        let due = {
            let mut finished = finished.lock().unwrap_or_else(PoisonError::into_inner);
            match (&turn, &self.optimiser) {
                (Turn::Finished(row), _) => finished.uncommitted.add(row.clone(), columns),
                (Turn::Postponed(job), Some(optimiser)) if job.stage == Stage::Slow => {
                    (finished.savings).add(self.plan, columns, std::slice::from_ref(job));
                    finished.repays_optimising =
                        optimiser.is_repaid_by(self.plan, &finished.savings);
                }
                _ => {}
            }
            finished.turns.push(turn);
            finished.uncommitted.take_if_due()
        };
        if let Some(batch) = due {
            let mut killers = batch.unchecked_killers(columns);
            killers.try_for_each(|it| it.recheck(&mut **worker, &self.plan.options.cells))?;
            self.commit(draw, &batch)?;
        }
        self.plan.progress.step();
        Ok(())
    }
}

/// Every worker has a switched mutant ready, so no long row keeps the others waiting.
fn shares<'j, 'f>(job: &'j Job, filler: RowFiller<'f>) -> Vec<Share<'j, 'f>> {
    let mut parts = match job.is_switched() {
        true => filler.parts(),
        false => Vec::new(),
    };
    parts.extend(parts.is_empty().then(Vec::new));
    let row = Arc::new((job, filler));
    let share = |part| Share {
        row: row.clone(),
        part,
    };
    parts.into_iter().map(share).collect()
}
