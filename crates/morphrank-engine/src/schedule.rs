//! Decides which rows run, in what order, and on which build.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use morphrank_matrix::{Cause, Cell, Outcome};

use crate::batch::{Batch, CHECK_RATIO, Filled};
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
                        self.run_alone(
                            draws,
                            rest.into_iter().map(|job| vec![(number, job)]).collect(),
                        )?;
                    } else {
                        rest.into_iter().for_each(|job| {
                            alone.entry(job.index).or_default().push((number, job))
                        });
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
                // Those that share state have just been checked, after each of their kills.
                let mut killers = batch.killers(columns).filter(|it| !it.test.shares_state());
                killers.try_for_each(|it| it.recheck(worker, binaries))?;
                self.commit(shared, &batch)?;
            }
            self.progress.step();
            Ok(Some(row))
        })?;
        let last = open.into_inner().unwrap_or_else(PoisonError::into_inner);
        let killers: Vec<&Column> = columns.iter().filter(|it| it.test.shares_state()).collect();
        let others = last.killers(columns).filter(|it| !it.test.shares_state());
        let killers = [killers, others.collect()].concat();
        self.pool
            .map(&killers, |worker, it| it.recheck(worker, binaries))?;
        self.commit(shared, &last)?;
        for (job, cells) in jobs.iter().zip(filled) {
            cells.into_iter().for_each(|cells| draw.set(job, cells));
        }
        Ok(())
    }

    /// Each mutant comes with its job in each draw, and is built once for all of them.
    fn run_alone(&self, draws: &mut [Draw<'_>], mutants: Vec<Vec<(usize, Job)>>) -> Result<()> {
        if mutants.is_empty() || self.is_late() {
            return Ok(());
        }
        self.progress
            .phase("building mutants alone", Some(mutants.len()));
        self.builder.keep();
        // Here a check may cost a build, as a row does.
        for lot in mutants.chunks(CHECK_RATIO as usize) {
            let mut batches: Vec<Batch<'_>> = draws.iter().map(|_| Batch::new()).collect();
            for jobs in lot.iter().take_while(|_| self.may_start_a_row()) {
                self.run_one_alone(draws, jobs, &mut batches)?;
                self.progress.step();
            }
            let killers = batches
                .iter()
                .zip(&*draws)
                .flat_map(|(it, draw)| it.killers(&draw.table.columns));
            let killers: Vec<&Column> = killers.collect();
            self.recheck_after_builds(killers)?;
            for (draw, batch) in draws.iter_mut().zip(batches) {
                self.commit(draw, &batch)?;
                batch
                    .rows
                    .into_iter()
                    .for_each(|row| draw.set(row.job, row.cells));
            }
        }
        Ok(())
    }

    /// The binaries from before spare a build, unless one of `killers` fails in them.
    fn recheck_after_builds(&self, mut killers: Vec<&Column>) -> Result<()> {
        if !killers.is_empty()
            && let Some(binaries) = self.builder.kept()?
        {
            let failures = self.pool.map(&killers, |worker, it| {
                it.unmutated_failure(worker, &binaries)
            })?;
            let failing = killers.iter().zip(failures).filter(|it| it.1.is_some());
            killers = failing.map(|it| *it.0).collect();
        }
        if !killers.is_empty() {
            let binaries = self.builder.unmutated()?;
            self.pool
                .map(&killers, |worker, it| it.recheck(worker, &binaries))?;
        }
        Ok(())
    }

    fn run_one_alone<'j>(
        &self,
        draws: &mut [Draw<'_>],
        jobs: &'j [(usize, Job)],
        batches: &mut [Batch<'j>],
    ) -> Result<()> {
        let mutation = &self.pool.shop.program.sources.mutations[jobs[0].1.index];
        let binaries = match self.builder.mutated(mutation)? {
            Ok(binaries) => binaries,
            Err(unviable) => {
                return jobs
                    .iter()
                    .try_for_each(|(number, job)| draws[*number].set_unviable(job, &unviable));
            }
        };
        let fill = |(number, job): &(usize, Job)| {
            let filler = self.filler(&draws[*number], &binaries, job);
            complete(job, |columns| filler.fill_on(self.pool, columns))
        };
        let rows: Vec<Vec<Cell>> = jobs.iter().map(fill).collect::<Result<_>>()?;
        let mut unmutated = None;
        for ((number, job), mut cells) in jobs.iter().zip(rows) {
            let columns = &draws[*number].table.columns;
            for cell in cells.iter_mut().filter(|it| it.outcome.is_kill()) {
                let column = &columns[cell.relation as usize];
                if let Some(reason) = self.why_spoilt(column, &mut unmutated)? {
                    (cell.outcome, cell.detail) = (Outcome::Error, Some(reason));
                }
            }
            let detours = Vec::new();
            batches[*number].add(
                Filled {
                    job,
                    cells,
                    detours,
                },
                columns,
            );
        }
        Ok(())
    }

    /// After a kill by a mutant that was built alone. Any worker's resource may be the spoilt one.
    fn why_spoilt(
        &self,
        column: &Column,
        unmutated: &mut Option<Binaries>,
    ) -> Result<Option<String>> {
        if !column.test.shares_state() {
            return Ok(None);
        }
        let binaries = match unmutated {
            Some(binaries) => binaries,
            None => unmutated.insert(self.builder.unmutated()?),
        };
        let on_worker = |number| {
            column
                .unmutated_failure(&mut self.pool.worker(number), binaries)
                .transpose()
        };
        (0..self.pool.shop.settings.jobs)
            .find_map(on_worker)
            .transpose()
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
