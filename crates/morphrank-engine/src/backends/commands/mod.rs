//! Runs programs in any language. Mutants come as files, and each relation is a shell command.

mod building;
pub(crate) mod config;
mod copy;
mod edit;
mod ending;
mod inputs;
pub(crate) mod mutants;
mod nonsense;
mod traceback;
mod worker;

use std::sync::RwLock;
use std::time::{Duration, SystemTime};

use morphrank_matrix::Mutant;
use morphrank_mutate::hash;

use self::building::Building;
use self::config::Project;
use self::copy::{ProgramCopy, Snapshot};
use self::mutants::Mutants;
use self::worker::{CommandWorker, FirstBuild};
use super::tree::Scratch;
use crate::backend::{
    Backend, Build, BuildFailure, Built, Dependencies, Description, Input, InputKind, Nonsense,
    Placement, Relation, RelationKind, Worker, Workers,
};
use crate::config::options::Options;
use crate::process::{forks, share_out};
use crate::progress::Progress;
use crate::{Error, Result};

/// A mutant's build gets a floor plus a multiple of the unmutated one.
const BUILD_LIMIT: (Duration, u32) = (Duration::from_secs(60), 10);

pub(crate) struct CommandsBackend<'a> {
    project: &'a Project,
    mutants: &'a Mutants,
    options: &'a Options,
    /// Each worker has one.
    copies: Vec<ProgramCopy>,
    /// It is set once the copies are built.
    first_build: Option<FirstBuild>,
    turns: RwLock<()>,
    /// It comes after the copies, so that it is dropped after them.
    scratch: Scratch,
}

impl<'a> CommandsBackend<'a> {
    /// Locks a scratch folder, and copies the program into it once.
    pub fn open(project: &'a Project, mutants: &'a Mutants, options: &'a Options) -> Result<Self> {
        let forks = forks(options.cells.no_fork);
        let scratch = Scratch::claim(options.cache.as_deref(), &project.folder, "commands", forks)?;
        Ok(Self {
            project,
            mutants,
            options,
            copies: vec![ProgramCopy::new(project, &scratch.path, 0, forks)?],
            first_build: None,
            turns: RwLock::default(),
            scratch,
        })
    }

    /// Gives each worker a built copy, unless they have one.
    fn build_copies(&mut self) -> Result<FirstBuild> {
        if let Some(done) = self.first_build {
            return Ok(done);
        }
        let forks = forks(self.options.cells.no_fork);
        for number in 1..self.options.jobs.min(self.mutants.edits.len()) {
            self.copies.push(ProgramCopy::new(
                self.project,
                &self.scratch.path,
                number,
                forks,
            )?);
        }
        // Each copy is built for itself, because what a build writes may hold its absolute path.
        let threads = &mut vec![(); self.copies.len()];
        let times = share_out(threads, &self.copies, |(), copy| self.build_unmutated(copy))?;
        let slowest = times.into_iter().max().unwrap_or_default();
        let by_default = BUILD_LIMIT.0 + slowest * BUILD_LIMIT.1;
        Ok(*self.first_build.insert(FirstBuild {
            ended: SystemTime::now(),
            limit: self.options.cells.build_timeout.unwrap_or(by_default),
        }))
    }

    fn build_unmutated(&self, copy: &ProgramCopy) -> Result<Duration> {
        let mut time = Duration::ZERO;
        if let Some(line) = &self.project.build {
            let building = Building {
                copy,
                line,
                limit: Duration::ZERO,
                purpose: "the unmutated program",
            };
            let sources: String = self.mutants.sources.values().cloned().collect();
            let build = building.run(&sources, || copy.start_over(self.project))?;
            let build = build.map_err(Error::Input)?;
            if !build.passed() {
                return Err(Error::DoesNotBuild {
                    command: line.clone(),
                    output: build.output.trim_end().to_owned(),
                    hint:
                        "It runs in a copy of the program's folder, without .git and the mutants."
                            .to_owned(),
                });
            }
            time = build.times.wall;
        }
        copy.remember(Snapshot::Unmutated)?;
        Ok(time)
    }

    fn worker(&self, copy: usize, first_build: FirstBuild) -> CommandWorker<'_> {
        CommandWorker {
            project: self.project,
            mutants: self.mutants,
            memory_mib: self.options.cells.memory_mib,
            turns: &self.turns,
            copy: &self.copies[copy],
            first_build,
        }
    }
}

impl Backend for CommandsBackend<'_> {
    fn describe(&self) -> Description {
        Description {
            name: self.project.name(),
            mutants: self.mutants.iter().cloned().collect(),
            sources: self.mutants.sources.clone(),
            warnings: self.mutants.warnings.clone(),
            decisions: self.project.decisions.clone(),
            advice_on_flakiness: " (if it shares a port or a file, set `alone = true`)",
            ..Description::default()
        }
    }

    fn inputs(&mut self) -> Result<Vec<Input>> {
        let mut inputs = inputs::of(self.project, &self.copies[0].tree)?;
        // They decide whether an exception is a panic.
        let targets = &self.mutants.targets;
        inputs.push(Input::new(
            InputKind::Settings,
            "which files have mutants",
            targets,
        ));
        Ok(inputs)
    }

    fn build(&mut self, _: &dyn Progress) -> Result<Built> {
        self.build_copies()?;
        let place = |mutant: &Mutant| match self.mutants.sources[&mutant.file][mutant.span.clone()]
            == mutant.replacement
        {
            true => Placement::SameText,
            false => Placement::InWorker,
        };
        Ok(Built {
            placements: self.mutants.iter().map(place).collect(),
            scratch: Some(self.scratch.path.clone()),
            ..Built::default()
        })
    }

    fn relations(&mut self) -> Result<Vec<Relation>> {
        let names = self.project.commands.iter().map(|it| it.name.clone());
        let relation = |(id, name)| Relation {
            id,
            name,
            kind: RelationKind::Command,
        };
        Ok(names.enumerate().map(relation).collect())
    }

    fn workers(&mut self, _: Build) -> Result<Workers<'_>> {
        let first_build = self.build_copies()?;
        let boxed = |copy| Box::new(self.worker(copy, first_build)) as Box<dyn Worker>;
        Ok((0..self.copies.len()).map(boxed).collect())
    }

    fn dependencies(&self, relations: &[usize]) -> Option<Dependencies> {
        let edits = self.mutants.edits.iter().enumerate();
        Some(Dependencies {
            mutants: edits
                .map(|(at, it)| hash(&(&it.target, self.mutants.edited(at))))
                .collect(),
            relations: relations
                .iter()
                .map(|&it| hash(&self.project.commands[it]))
                .collect(),
            ..Dependencies::default()
        })
    }

    /// It builds from the user's own files, and so shows an incremental build that missed the edit.
    fn build_alone(&mut self, mutant: usize) -> Result<Result<Workers<'_>, BuildFailure>> {
        let first_build = self.build_copies()?;
        let worker = self.worker(0, first_build);
        let built = worker.build_mutant(mutant, || worker.copy.start_over(self.project))?;
        Ok(built.map(|()| vec![Box::new(worker) as Box<dyn Worker>]))
    }

    fn build_nonsense(&mut self, mutant: usize, extent: Nonsense) -> Result<Option<Workers<'_>>> {
        let first_build = self.build_copies()?;
        let mut worker = self.worker(0, first_build);
        // A build that takes the nonsense passes it on to just those products that come from the file.
        let reset = || worker.copy.restore(Snapshot::Unmutated);
        if extent == Nonsense::ChangedProducts
            && worker
                .build_text(mutant, nonsense::NONSENSE, reset)?
                .is_ok()
        {
            return Ok(Some(vec![Box::new(worker)]));
        }
        if worker.load(mutant)?.is_err() {
            return Ok(None);
        }
        let target = &self.mutants.edits[mutant].target;
        nonsense::write(worker.copy, &self.project.folder, target, extent)?;
        Ok(Some(vec![Box::new(worker)]))
    }
}
