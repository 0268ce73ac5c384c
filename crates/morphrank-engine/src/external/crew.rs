//! The workers, each with a built copy of the program.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{PoisonError, RwLock};
use std::thread;
use std::time::{Duration, SystemTime};

use tempfile::TempDir;

use super::Project;
use super::config::Command;
use super::worker::{Attempt, Limits, Snapshot, Worker};
use crate::error::IoContext;
use crate::platform::{force_remove, forks};
use crate::{Error, Result, Settings, roles};

/// A mutant's build gets a floor plus a multiple of the unmutated one.
const BUILD_LIMIT: (Duration, u32) = (Duration::from_secs(60), 10);

pub(super) struct Crew<'a> {
    project: &'a Project,
    workers: Vec<Worker>,
    scratch: TempDir,
    build_limit: Duration,
    /// When the unmutated builds ended.
    built_at: SystemTime,
    turns: RwLock<()>,
}

impl<'a> Crew<'a> {
    pub fn new(project: &'a Project, settings: &Settings, size: usize) -> Result<Self> {
        let action = "create a scratch folder (set TMPDIR to choose another)";
        let parent = std::env::temp_dir().canonicalize().cannot(action)?;
        let scratch = tempfile::Builder::new()
            .prefix("morphrank-")
            .tempdir_in(parent);
        let mut crew = Self {
            project,
            workers: Vec::new(),
            scratch: scratch.cannot(action)?,
            build_limit: Duration::ZERO,
            built_at: SystemTime::now(),
            turns: RwLock::default(),
        };
        let scratch = crew.scratch.path();
        roles::install(scratch, forks(settings))?;
        let worker = |number| {
            let folder = scratch.join(format!("w{number:04}"));
            Worker::new(project, scratch, folder, forks(settings))
        };
        crew.workers = (0..size.max(1)).map(worker).collect::<Result<_>>()?;
        // Each builds for itself, because what a build writes may hold its absolute path.
        let times = crew.on_each(|worker| crew.build_unmutated(worker))?;
        let slowest = times.into_iter().max().unwrap_or_default();
        crew.build_limit =
            (settings.build_timeout).unwrap_or(BUILD_LIMIT.0 + slowest * BUILD_LIMIT.1);
        crew.built_at = SystemTime::now();
        Ok(crew)
    }

    fn build_unmutated(&self, worker: &Worker) -> Result<Duration> {
        let build = self.build(worker)?;
        if let Some(failed) = build.as_ref().filter(|it| !it.passed()) {
            return Err(Error::DoesNotBuild {
                command: self.project.build.clone().unwrap_or_default(),
                output: failed.output.trim_end().to_owned(),
                hint: "It runs in a copy of the program's folder, without .git and the mutants."
                    .to_owned(),
            });
        }
        worker.remember(Snapshot::Unmutated)?;
        Ok(build.map(|it| it.wall).unwrap_or_default())
    }

    fn build(&self, worker: &Worker) -> Result<Option<Attempt>> {
        let line = self.project.build.as_deref();
        line.map(|line| worker.build(line, self.build_limit))
            .transpose()
    }

    /// Makes the snapshot [`Snapshot::Mutated`] with these files and texts, or gives the failed build.
    pub fn mutate<'t>(
        &self,
        worker: &Worker,
        files: impl IntoIterator<Item = (&'t str, &'t str)>,
    ) -> Result<Option<Attempt>> {
        worker.restore(Snapshot::Unmutated)?;
        self.await_next_second();
        files
            .into_iter()
            .try_for_each(|(file, text)| worker.write(file, text))?;
        match self.build(worker)? {
            Some(build) if !build.passed() => Ok(Some(build)),
            _ => worker.remember(Snapshot::Mutated).map(|()| None),
        }
    }

    /// Python and some versions of make compare times in whole seconds, and would take a mutant
    /// written within the second of the unmutated build for the file that they had compiled.
    fn await_next_second(&self) {
        // Files are stamped by a clock that lags a little.
        let gap = Duration::from_millis(1020);
        thread::sleep(gap.saturating_sub(self.built_at.elapsed().unwrap_or(gap)));
    }

    pub fn attempt(
        &self,
        worker: &Worker,
        command: &Command,
        snapshot: Snapshot,
        seed: u64,
        limits: Limits,
    ) -> Result<Attempt> {
        let (_alone, _together);
        if command.alone {
            _alone = self.turns.write().unwrap_or_else(PoisonError::into_inner);
        } else {
            _together = self.turns.read().unwrap_or_else(PoisonError::into_inner);
        }
        worker.attempt(&command.run, snapshot, seed, limits)
    }

    pub fn first(&self) -> &Worker {
        &self.workers[0]
    }

    /// Shares out the items, and gives the results in their order.
    pub fn map<I: Sync, T: Send>(
        &self,
        items: &[I],
        work: impl Fn(&Worker, &I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let next = AtomicUsize::new(0);
        let shares = self.on_each(|worker| {
            let numbers = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
            let own = numbers.map_while(|at| Some((at, items.get(at)?)));
            let done: Result<Vec<_>> = own
                .map(|(at, item)| Ok((at, work(worker, item)?)))
                .collect();
            done.inspect_err(|_| next.store(items.len(), Relaxed))
        })?;
        let mut results: Vec<(usize, T)> = shares.into_iter().flatten().collect();
        results.sort_by_key(|(at, _)| *at);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }

    fn on_each<T: Send>(&self, work: impl Fn(&Worker) -> Result<T> + Sync) -> Result<Vec<T>> {
        thread::scope(|scope| {
            let threads: Vec<_> = self
                .workers
                .iter()
                .map(|it| scope.spawn(|| work(it)))
                .collect();
            let ends = threads.into_iter().map(|it| it.join());
            ends.map(|it| it.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        })
    }
}

impl Drop for Crew<'_> {
    fn drop(&mut self) {
        self.workers.clear();
        let _ = force_remove(self.scratch.path());
    }
}
