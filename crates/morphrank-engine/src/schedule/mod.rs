//! Decides which rows run, in what order, and on which build.

mod alone;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use morphrank_matrix::{Cause, Cell, Outcome};

use crate::batch::{Batch, Filled};
use crate::builder::Builder;
use crate::cells::{Binaries, Pool};
use crate::column::Column;
use crate::draw::Draw;
use crate::rows::RowFiller;
use crate::table::Job;
use crate::{Progress, Result, optimise};

pub(crate) struct Schedule<'a> {
    builder: &'a Builder<'a>,
    pool: &'a Pool<'a>,
    progress: &'a dyn Progress,
    deadline: Option<Instant>,
    /// One row runs whatever the time, so that every run gets further.
    has_begun: AtomicBool,
}

impl<'a> Schedule<'a> {
    pub fn new(
        builder: &'a Builder<'a>,
        pool: &'a Pool<'a>,
        progress: &'a dyn Progress,
        started: Instant,
    ) -> Self {
        let limit = pool.shop.settings.time_limit;
        Self {
            builder,
            pool,
            progress,
            deadline: limit.and_then(|it| started.checked_add(it)),
            has_begun: AtomicBool::new(false),
        }
    }

    /// Fills the open rows, and then those that lost their first kill with a relation that broke.
    pub fn fill(&self, draws: &mut [Draw<'_>]) -> Result<()> {
        let mut jobs: Vec<Vec<Job>> = draws.iter_mut().map(|it| self.jobs(it)).collect();
        let optimised = optimise::consider(draws, &jobs, self.builder, self.pool, self.progress)?;
        while jobs.iter().any(|it| !it.is_empty()) && !self.is_late() {
            let mut alone: BTreeMap<usize, Vec<(usize, Job)>> = BTreeMap::new();
            for (number, jobs) in jobs.into_iter().enumerate() {
                for turn in self.turns(&draws[number], jobs) {
                    let (switched, rest): (Vec<Job>, Vec<Job>) =
                        turn.into_iter().partition(|it| it.switch.is_some());
                    self.run_switched(&mut draws[number], &switched, optimised)?;
                    if self.deadline.is_some() {
                        // Left to the end, they would never get their turn.
                        let mutants = rest.into_iter().map(|job| vec![(number, job)]);
                        self.run_alone(draws, mutants.collect())?;
                        continue;
                    }
                    for job in rest {
                        alone.entry(job.index).or_default().push((number, job));
                    }
                }
            }
            self.run_alone(draws, alone.into_values().collect())?;
            draws.iter_mut().try_for_each(Draw::drop_broken_columns)?;
            jobs = draws.iter_mut().map(|it| self.jobs(it)).collect();
        }
        Ok(())
    }

    fn jobs(&self, draw: &mut Draw<'_>) -> Vec<Job> {
        let mut jobs = draw.recall();
        jobs.retain(|it| it.switch.is_some() || !self.pool.shop.settings.switched_only);
        jobs
    }

    /// With a time limit: the rows that never ran, then the others by the age of their last run,
    /// each lot in a seeded order.
    fn turns(&self, draw: &Draw<'_>, mut jobs: Vec<Job>) -> Vec<Vec<Job>> {
        if self.deadline.is_none() {
            return vec![jobs];
        }
        let id = |job: &Job| &draw.table.rows[job.index].mutant.id;
        jobs.sort_by_cached_key(|job| morphrank_mutate::hash(&(draw.seed, id(job))));
        let mut turns: BTreeMap<u64, Vec<Job>> = BTreeMap::new();
        for job in jobs {
            let last = draw.memory.as_ref().map_or(0, |it| it.last_run(job.index));
            turns.entry(last).or_default().push(job);
        }
        turns.into_values().collect()
    }

    fn is_late(&self) -> bool {
        self.has_begun.load(Relaxed) && self.deadline.is_some_and(|it| Instant::now() >= it)
    }

    fn may_start_a_row(&self) -> bool {
        !self.has_begun.swap(true, Relaxed) || !self.is_late()
    }

    fn run_switched(&self, draw: &mut Draw<'_>, jobs: &[Job], optimised: bool) -> Result<()> {
        if jobs.is_empty() || self.is_late() {
            return Ok(());
        }
        let binaries = &self.builder.with_switches(optimised)?;
        self.progress.phase("running mutants", Some(jobs.len()));
        let (shared, open) = (&*draw, Mutex::new(Batch::new()));
        let columns = &shared.table.columns;
        let filled = self.pool.map(jobs, |worker, job| {
            if !self.may_start_a_row() {
                return Ok(None);
            }
            let filler = self.filler(shared, binaries, job);
            let cells = complete(job, |columns| filler.fill(worker, columns))?;
            let (row, detours) = (cells.clone(), filler.into_detours());
            let due = {
                let mut open = open.lock().unwrap_or_else(PoisonError::into_inner);
                open.add(
                    Filled {
                        job,
                        cells,
                        detours,
                    },
                    columns,
                );
                open.take_if_due()
            };
            if let Some(batch) = due {
                let mut killers = batch.unchecked_killers(columns);
                killers.try_for_each(|it| it.recheck(worker, binaries))?;
                self.commit(shared, &batch)?;
            }
            self.progress.step();
            Ok(Some(row))
        })?;
        let last = open.into_inner().unwrap_or_else(PoisonError::into_inner);
        let sharing = columns.iter().filter(|it| it.test.shares_state());
        let doubted: Vec<&Column> = sharing.chain(last.unchecked_killers(columns)).collect();
        self.pool
            .map(&doubted, |worker, it| it.recheck(worker, binaries))?;
        self.commit(shared, &last)?;
        for (job, cells) in jobs.iter().zip(filled) {
            cells.into_iter().for_each(|cells| draw.set(job, cells));
        }
        Ok(())
    }

    fn filler<'f>(
        &'f self,
        draw: &'f Draw<'_>,
        binaries: &'f Binaries,
        job: &Job,
    ) -> RowFiller<'f> {
        let functions = match draw.memory {
            Some(_) => self.builder.switched.bodies.len(),
            None => 0,
        };
        RowFiller::new(
            &draw.table.columns,
            binaries,
            self.pool.shop,
            job.switch,
            functions,
        )
    }

    fn commit(&self, draw: &Draw<'_>, batch: &Batch<'_>) -> Result<()> {
        self.pool.shop.scratch.require_space()?;
        // Ctrl-C also ends the cells that are running, and that must not pass for a kill.
        crate::platform::check_interrupt()?;
        let Some(memory) = &draw.memory else {
            return Ok(());
        };
        let keep =
            |row: &Filled<'_>| memory.keep(row.job, &row.cells, &row.detours, &draw.table.columns);
        batch.rows.iter().try_for_each(keep)
    }
}

/// The job's known cells, and those that `fill` gives for the other columns.
fn complete(job: &Job, mut fill: impl FnMut(&[u32]) -> Result<Vec<Cell>>) -> Result<Vec<Cell>> {
    let cells = fill(&job.missing())?;
    // One confirmed hang settles the row's other suspects, so they must all run together.
    if !job.known.is_empty()
        && cells
            .iter()
            .any(|it| it.outcome == Outcome::Killed(Cause::Hang))
    {
        return fill(&job.reached);
    }
    Ok([cells, job.known.clone()].concat())
}
