//! Decides which rows run, in what order, and on which build.
//!
//! # Invariants
//!
//! 1. A row is filled whole or not at all, and each open row runs unless the time limit has passed.
//! 2. One row runs whatever the time, so that every run gets further.
//! 3. A row is committed only after its killers have passed unmutated once more, and never after an
//!    interruption or on a full disk, since either can make a relation fail.
//! 4. A relation that fails such a check loses its column, and a row that stopped at its kill runs again.
//! 5. The order of the rows, the number of workers, the build and the stage change no cell.

mod alone;
mod shared;

use std::collections::{BTreeMap, HashSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use morphrank_matrix::Status;

use super::batch::{Batch, FinishedRow};
use super::draw::Draw;
use super::optimise::Optimiser;
use super::plan::RunPlan;
use super::table::{Job, Stage};
use super::verdict::{FilledRow, RowFiller, Waiting};
use crate::Result;
use crate::backend::{Backend, Build, BuildFailure, Worker};
use crate::process::{check_interrupt, require_space};

pub(crate) struct Scheduler<'a> {
    plan: RunPlan<'a>,
    /// The switched mutants run in this build.
    build: Build,
    /// It is set while anything may still be optimised.
    optimiser: Option<Optimiser>,
    /// If it is set, the optimised build holds no other mutants.
    optimised_mutants: Option<HashSet<usize>>,
    deadline: Option<Instant>,
    has_begun: AtomicBool,
    serial_turn: Mutex<()>,
}

enum Turn<'j> {
    Finished(FinishedRow<'j>),
    Postponed(Job),
}

impl<'a> Scheduler<'a> {
    /// The time limit counts from `started`.
    pub fn new(plan: RunPlan<'a>, started: Instant) -> Self {
        Self {
            plan,
            build: Build::Shared,
            optimiser: None,
            optimised_mutants: None,
            deadline: plan
                .options
                .time_limit
                .and_then(|it| started.checked_add(it)),
            has_begun: AtomicBool::new(false),
            serial_turn: Mutex::new(()),
        }
    }

    /// Fills the open rows, and then those that lost a kill with a relation that broke.
    pub fn fill(&mut self, backend: &mut dyn Backend, draws: &mut [Draw<'_>]) -> Result<()> {
        let mut jobs: Vec<Vec<Job>> = draws.iter_mut().map(|it| self.jobs(it)).collect();
        self.optimiser = Optimiser::new(backend, self.plan);
        self.consider_optimising(backend, draws, &jobs)?;
        while jobs.iter().any(|it| !it.is_empty()) && !self.is_late() {
            match self.deadline {
                None => self.run_in_stages(backend, draws, jobs)?,
                Some(_) => self.run_in_turns(backend, draws, jobs)?,
            }
            draws.iter_mut().try_for_each(Draw::drop_broken_columns)?;
            jobs = draws.iter_mut().map(|it| self.jobs(it)).collect();
            if (self.optimised_mutants.as_ref()).is_some_and(|it| !it.is_superset(&switched(&jobs)))
            {
                self.stop_optimising(draws);
            }
        }
        if jobs.iter().any(|it| !it.is_empty()) {
            log::info!("the time limit has passed, so no further row starts");
        }
        Ok(())
    }

    fn consider_optimising(
        &mut self,
        backend: &mut dyn Backend,
        draws: &mut [Draw<'_>],
        jobs: &[Vec<Job>],
    ) -> Result<()> {
        if let Some(optimiser) = &mut self.optimiser
            && optimiser.choose(self.plan, draws, jobs)
        {
            // Declared relations explain each survivor in this build, whenever its row was filled.
            let mut columns = draws.iter().flat_map(|it| &it.table.columns);
            if self.build == Build::Shared && columns.all(|it| it.relation.subject().is_none()) {
                backend.optimise_only(self.optimised_mutants.insert(switched(jobs)));
            }
            self.build = optimiser.build(backend, self.plan, draws)?;
            match self.build {
                Build::Optimised if optimiser.has_parts_left() => {}
                Build::Optimised => self.optimiser = None,
                _ => self.stop_optimising(draws),
            }
        }
        Ok(())
    }

    fn stop_optimising(&mut self, draws: &mut [Draw<'_>]) {
        let columns = draws.iter_mut().flat_map(|it| &mut it.table.columns);
        columns.for_each(|it| it.optimised = None);
        (self.build, self.optimiser) = (Build::Shared, None);
    }

    /// The quick cells of all rows come first. The slow ones wait, and may repay an optimised build.
    /// Each mutant that needs a build of its own gets one for all draws.
    fn run_in_stages(
        &mut self,
        backend: &mut dyn Backend,
        draws: &mut [Draw<'_>],
        mut jobs: Vec<Vec<Job>>,
    ) -> Result<()> {
        let mut alone: BTreeMap<usize, Vec<(usize, Job)>> = BTreeMap::new();
        let mut set_aside = |jobs: &mut [Vec<Job>]| {
            for (number, jobs) in jobs.iter_mut().enumerate() {
                for job in jobs.extract_if(.., |it| it.is_alone()) {
                    alone.entry(job.index).or_default().push((number, job));
                }
            }
        };
        while has(&jobs, Stage::First) {
            self.run_shared(backend, draws, &mut jobs, Stage::First)?;
            if self.build != Build::Optimised {
                set_aside(&mut jobs);
            }
            if has(&jobs, Stage::Slow) {
                self.consider_optimising(backend, draws, &jobs)?;
            }
        }
        self.run_shared(backend, draws, &mut jobs, Stage::Slow)?;
        if self.leave_optimised(draws, &mut jobs) {
            self.run_shared(backend, draws, &mut jobs, Stage::Slow)?;
        }
        set_aside(&mut jobs);
        // The compiler redoes least between two builds of one kind.
        let mut alone = Vec::from_iter(alone.into_values());
        alone.sort_by_key(|it| alone::counts_fuel(it));
        self.run_alone(backend, draws, alone)
    }

    /// Runs this stage's jobs that need no build of their own, and leaves those that are not finished.
    fn run_shared(
        &self,
        backend: &mut dyn Backend,
        draws: &mut [Draw<'_>],
        jobs: &mut [Vec<Job>],
        stage: Stage,
    ) -> Result<()> {
        let waiting = match &self.optimiser {
            _ if stage != Stage::First => Waiting::Never,
            // There is a slow stage in any case, and it starts with the longest rows.
            _ if has(jobs, Stage::Slow) => Waiting::Always,
            Some(_) => Waiting::IfUnoptimised,
            None => Waiting::Never,
        };
        for (draw, jobs) in draws.iter_mut().zip(jobs) {
            let is_due = |it: &mut Job| it.stage == stage && !it.is_alone();
            let mut shared = Vec::from_iter(jobs.extract_if(.., is_due));
            // Rows that may need patience take longest. Otherwise a seeded order keeps the pace
            // even, so that it tells the time left.
            shared.sort_by_cached_key(|job| {
                let has_kill = job.known.iter().any(|it| it.outcome.is_kill());
                (
                    job.stage == Stage::Slow && has_kill,
                    seeded_place(draw, job),
                )
            });
            jobs.extend(self.run_side_by_side(backend, draw, &shared, waiting)?);
        }
        Ok(())
    }

    /// An optimised cell gets a far smaller stack. The unoptimised build decides most of the cells
    /// that overflow it, and costs only as much as the plain build of one mutant.
    fn leave_optimised(&mut self, draws: &mut [Draw<'_>], jobs: &mut [Vec<Job>]) -> bool {
        let overflowed = draws.iter().zip(jobs).flat_map(|(draw, jobs)| {
            let is_optimised = |it: &u32| draw.table.columns[*it as usize].runs_optimised();
            (jobs.iter_mut())
                .filter(move |it| it.stage == Stage::Plain && it.missing().iter().any(is_optimised))
        });
        let overflowed = Vec::from_iter(overflowed);
        if overflowed.len() < 2 {
            return false;
        }
        log::info!(
            "{} rows go back to the unoptimised build first",
            overflowed.len()
        );
        overflowed.into_iter().for_each(|it| it.stage = Stage::Slow);
        self.stop_optimising(draws);
        true
    }

    /// Under a time limit, rows that were left to the end would never get their turn.
    fn run_in_turns(
        &self,
        backend: &mut dyn Backend,
        draws: &mut [Draw<'_>],
        jobs: Vec<Vec<Job>>,
    ) -> Result<()> {
        for (number, jobs) in jobs.into_iter().enumerate() {
            for turn in self.turns(&draws[number], jobs) {
                let (alone, shared): (Vec<Job>, Vec<Job>) =
                    turn.into_iter().partition(Job::is_alone);
                // These rows have begun, so they are finished whatever the time.
                for job in
                    self.run_side_by_side(backend, &mut draws[number], &shared, Waiting::Never)?
                {
                    self.has_begun.store(false, Relaxed);
                    self.run_alone(backend, draws, vec![vec![(number, job)]])?;
                }
                let alone = alone.into_iter().map(|job| vec![(number, job)]);
                self.run_alone(backend, draws, alone.collect())?;
            }
        }
        Ok(())
    }

    fn jobs(&self, draw: &mut Draw<'_>) -> Vec<Job> {
        let mut jobs = draw.recall();
        jobs.retain(|it| !(it.is_alone() && self.plan.options.switched_only));
        log::info!(
            "rows: {} reused, {} run, {} to run",
            draw.rows_reused,
            draw.rows_run,
            jobs.len()
        );
        jobs
    }

    /// The rows that never ran come first, and then the others by the age of
    /// their last run. Each of these turns is in a seeded order.
    fn turns(&self, draw: &Draw<'_>, mut jobs: Vec<Job>) -> Vec<Vec<Job>> {
        jobs.sort_by_cached_key(|job| seeded_place(draw, job));
        let mut turns: BTreeMap<u64, Vec<Job>> = BTreeMap::new();
        for job in jobs {
            let last = draw.cache.as_ref().map_or(0, |it| it.last_run(job.index));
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

    fn filler<'j>(&'j self, draw: &'j Draw<'_>, job: &'j Job, waiting: Waiting) -> RowFiller<'j> {
        let columns = &draw.table.columns;
        RowFiller::new(self.plan, columns, job, &self.serial_turn, waiting)
    }

    /// Runs what is left of the job's row. `workers` have its mutant ready, unless its build failed.
    fn finish_row<'j>(
        &self,
        (job, filler): (&'j Job, RowFiller<'_>),
        workers: Result<&mut [Box<dyn Worker + '_>], BuildFailure>,
    ) -> Result<Turn<'j>> {
        let name = &self.plan.description.mutants[job.index].name;
        let cause = job.cause.map(|it| format!("; it ran because {it}"));
        let cause = cause.unwrap_or_default();
        let (result, extra_sites) = match workers.map(|it| filler.fill(it)) {
            Err(failure) => {
                log::info!("{name}: its build fails ({}){cause}", failure.reason());
                (Err(failure), Vec::new())
            }
            Ok(filled) => {
                let FilledRow {
                    cells,
                    postponed_to,
                    extra_sites,
                } = filled?;
                if let Some(stage) = postponed_to {
                    log::info!(
                        "{name}: {}",
                        match stage {
                            Stage::Plain =>
                                "a stack overflows with switches, so a plain build decides",
                            _ => "some cells need much fuel, and run later",
                        }
                    );
                    return Ok(Turn::Postponed(Job {
                        stage,
                        known: cells,
                        extra_sites,
                        ..job.clone()
                    }));
                }
                log::info!(
                    "{name}: {}{cause}",
                    format!("{:?}", Status::of(&cells)).to_lowercase()
                );
                (Ok(cells), extra_sites)
            }
        };
        Ok(Turn::Finished(FinishedRow {
            job,
            result,
            extra_sites,
        }))
    }

    fn commit(&self, draw: &Draw<'_>, batch: &Batch<'_>) -> Result<()> {
        self.plan
            .built
            .scratch
            .iter()
            .try_for_each(|it| require_space(it))?;
        // Ctrl-C also ends the cells that are running, and that must not pass for a kill.
        check_interrupt()?;
        let Some(cache) = &draw.cache else {
            return Ok(());
        };
        batch.rows.iter().try_for_each(|row| match &row.result {
            Ok(cells) => cache.keep(row.job, cells, &row.extra_sites, &draw.table.columns),
            Err(failure) => cache.keep_unbuilt(row.job.index, failure),
        })
    }
}

/// Tells whether any job that needs no build of its own is at this stage.
fn has(jobs: &[Vec<Job>], stage: Stage) -> bool {
    (jobs.iter().flatten()).any(|it| it.stage == stage && !it.is_alone())
}

fn switched(jobs: &[Vec<Job>]) -> HashSet<usize> {
    let switched = jobs.iter().flatten().filter(|it| it.is_switched());
    switched.map(|it| it.index).collect()
}

fn seeded_place(draw: &Draw<'_>, job: &Job) -> u64 {
    morphrank_mutate::hash(&(draw.seed, &draw.table.rows[job.index].mutant.id))
}
