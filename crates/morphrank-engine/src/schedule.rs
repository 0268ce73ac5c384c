//! Decides which rows run, in what order, and on which build.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use morphrank_matrix::{Cause, Cell, Outcome};

use crate::baseline::Baseline;
use crate::builder::Builder;
use crate::cells::{Binaries, Pool, Worker};
use crate::column::Column;
use crate::reuse::Memory;
use crate::rows::RowFiller;
use crate::table::{Job, Table};
use crate::{Progress, Result, optimise};

/// The table for one seed, and what its baseline found.
pub(crate) struct Draw<'a> {
    pub seed: u64,
    pub table: Table,
    pub baseline: Baseline,
    pub memory: Option<Memory<'a>>,
    pub rows_run: usize,
    pub rows_reused: usize,
}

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
        let mut jobs: Vec<Vec<Job>> = draws.iter_mut().map(Draw::recall).collect();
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
            jobs = draws.iter_mut().map(Draw::recall).collect();
        }
        Ok(())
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
        let filled = self.pool.map(jobs, |worker, job| {
            if !self.may_start_a_row() {
                return Ok(None);
            }
            let filler = self.filler(draw, binaries, job);
            let cells = complete(job, |columns| filler.fill(worker, columns))?;
            self.commit(draw, job, &cells, &filler.into_detours())?;
            self.progress.step();
            Ok(Some(cells))
        })?;
        self.recheck(draw.table.columns.iter(), binaries)?;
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
        for jobs in mutants.iter().take_while(|_| self.may_start_a_row()) {
            let mutation = &self.pool.shop.program.sources.mutations[jobs[0].1.index];
            match self.builder.mutated(mutation)? {
                Ok(binaries) => self.run_built(draws, jobs, &binaries)?,
                Err(reason) => {
                    for (number, job) in jobs {
                        draws[*number].set_unviable(job, &reason)?;
                    }
                }
            }
            self.progress.step();
        }
        let columns = draws.iter().flat_map(|draw| &draw.table.columns);
        let shared: Vec<&Column> = columns.filter(|it| it.test.shares_state()).collect();
        if !shared.is_empty() {
            self.recheck(shared.into_iter(), &self.builder.unmutated()?)?;
        }
        Ok(())
    }

    fn run_built(
        &self,
        draws: &mut [Draw<'_>],
        jobs: &[(usize, Job)],
        binaries: &Binaries,
    ) -> Result<()> {
        let fill = |(number, job): &(usize, Job)| {
            let filler = self.filler(&draws[*number], binaries, job);
            complete(job, |columns| filler.fill_on(self.pool, columns))
        };
        let rows: Vec<Vec<Cell>> = jobs.iter().map(fill).collect::<Result<_>>()?;
        // Only another build can tell whether the unmutated program passes after such a kill.
        let mut unmutated = None;
        for ((number, job), mut cells) in jobs.iter().zip(rows) {
            let draw = &mut draws[*number];
            for cell in cells.iter_mut().filter(|it| it.outcome.is_kill()) {
                let column = &draw.table.columns[cell.relation as usize];
                if column.test.shares_state() {
                    let binaries = match &unmutated {
                        Some(binaries) => binaries,
                        None => unmutated.insert(self.builder.unmutated()?),
                    };
                    if let Some(reason) =
                        column.unmutated_failure(&mut self.pool.worker(0), binaries)?
                    {
                        (cell.outcome, cell.detail) = (Outcome::Error, Some(reason));
                    }
                }
            }
            self.commit(draw, job, &cells, &[])?;
            draw.set(job, cells);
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

    fn commit(&self, draw: &Draw<'_>, job: &Job, cells: &[Cell], detours: &[u32]) -> Result<()> {
        self.pool.shop.scratch.require_space()?;
        // Ctrl-C also ends the cells that are running, and that must not pass for a kill.
        crate::linux::check_interrupt()?;
        let mut memories = draw.memory.iter();
        memories.try_for_each(|it| it.keep(job, cells, detours, &draw.table.columns))
    }

    /// Runs each unmutated once more, and gives it up if it fails.
    fn recheck<'c>(
        &self,
        columns: impl Iterator<Item = &'c Column>,
        binaries: &Binaries,
    ) -> Result<()> {
        let check = |worker: &mut Worker<'_>, column: &&Column| {
            if let Some(reason) = column.unmutated_failure(worker, binaries)? {
                column.broken.get_or_init(|| reason);
            }
            Ok(())
        };
        self.pool.map(&columns.collect::<Vec<_>>(), check).map(drop)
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

impl Draw<'_> {
    /// Fills the open rows that need no run, and gives the others.
    fn recall(&mut self) -> Vec<Job> {
        let mut jobs = self.table.jobs();
        jobs.retain_mut(|job| {
            let memory = self.memory.as_ref();
            if let Some(reason) = memory.and_then(|it| it.why_unviable(job.index)) {
                self.table.set_unviable(job.index, reason);
                self.rows_reused += 1;
                return false;
            }
            memory.inspect(|it| it.recall(job, &self.table.columns));
            let is_known = job.known.len() == job.reached.len();
            if is_known {
                self.rows_reused += usize::from(!job.known.is_empty());
                self.table.set(job.index, std::mem::take(&mut job.known));
            }
            !is_known
        });
        jobs
    }

    fn set(&mut self, job: &Job, cells: Vec<Cell>) {
        self.table.set(job.index, cells);
        self.rows_run += 1;
    }

    fn set_unviable(&mut self, job: &Job, reason: &str) -> Result<()> {
        self.table.set_unviable(job.index, reason.to_owned());
        self.rows_run += 1;
        self.memory
            .iter()
            .try_for_each(|it| it.keep_unviable(job.index, reason))
    }

    fn drop_broken_columns(&mut self) -> Result<()> {
        let broken = || {
            self.table
                .columns
                .iter()
                .filter(|it| it.broken.get().is_some())
        };
        if let Some(memory) = self.memory.as_mut().filter(|_| broken().next().is_some()) {
            memory.distrust(broken())?;
        }
        self.baseline
            .excluded
            .extend(self.table.drop_broken_columns());
        Ok(())
    }
}
