//! Sets up all that running a Rust program needs: its copy, its builds and its workers.

use std::time::Duration;

use super::binary::Binaries;
use super::driver::{BuildResult, Cargo, LONGEST_BUILD, Source};
use super::extension::Extension;
use super::harness::relayed;
use super::program::Program;
use super::scratch::{Guard, Scratch};
use super::tripwire;
use super::worker::{Worker, WorkerState};
use crate::Result;
use crate::config::options::Options;
use crate::files::listing::without_dots;
use crate::progress::COMPILER_LOG;

/// Each build takes the place of the one before. It needs this value mutably, and the workers
/// borrow it, so no build can replace binaries that are in use.
pub(crate) struct RunContext<'a> {
    pub program: &'a Program,
    pub options: &'a Options,
    pub extension: &'a dyn Extension,
    /// The build only tries functions out, and need not be that of `cargo test`.
    pub is_trial: bool,
    stage: Stage,
    binaries: Binaries,
    // The fields are dropped in this order, so the workers end before their folder is cleared.
    workers: Vec<WorkerState>,
    guard: Option<Guard>,
    pub cargo: Cargo<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Empty,
    /// The copy is as the user wrote it.
    Copied,
    /// The copy has its harness, and may have changed since cells last ran in it.
    Changed,
    /// The guard knows the files that each cell starts from.
    Guarded,
}

impl<'a> RunContext<'a> {
    /// Locks a scratch folder for the program. Nothing is copied or built yet.
    pub fn open(
        program: &'a Program,
        options: &'a Options,
        extension: &'a dyn Extension,
    ) -> Result<Self> {
        let platform = program.arguments.platform.as_deref();
        let scratch = Scratch::create(&program.root, &program.start, platform, options)?;
        log::info!(
            "the copy and its builds are in {}",
            scratch.path().display()
        );
        Self::on(scratch, program, options, extension)
    }

    /// Gives a context for the same program, in a folder inside this one's.
    pub fn lane(&self, number: usize) -> Result<Self> {
        Self::on(
            self.scratch().lane(number)?,
            self.program,
            self.options,
            self.extension,
        )
    }

    fn on(
        scratch: Scratch,
        program: &'a Program,
        options: &'a Options,
        extension: &'a dyn Extension,
    ) -> Result<Self> {
        Ok(Self {
            program,
            options,
            extension,
            // Only suggestions are ranked by a run that leaves mutants out in this way.
            is_trial: options.switched_only && !program.has_tests() && !program.doctests,
            stage: Stage::Empty,
            binaries: Binaries::default(),
            workers: Vec::new(),
            guard: None,
            cargo: Cargo::new(program, options, scratch)?,
        })
    }

    pub fn scratch(&self) -> &Scratch {
        &self.cargo.scratch
    }

    /// Copies the program as the user wrote it. The first build does so, if nothing has before.
    pub fn copy(&mut self) -> Result<()> {
        if self.stage == Stage::Empty {
            let Program {
                root,
                start,
                metadata,
                ..
            } = self.program;
            self.scratch()
                .copy(root, start, metadata, &self.options.run_folder)?;
            self.stage = Stage::Copied;
        }
        Ok(())
    }

    /// Builds `texts`, one for each of the program's files. `purpose` names the build in the log.
    pub fn build(
        &mut self,
        purpose: &str,
        texts: &[&str],
        source: Source,
        limit: Duration,
    ) -> BuildResult<()> {
        self.copy()?;
        if let (Stage::Copied, Some((config, harness))) = (self.stage, self.program.declared()) {
            harness.install(config, self.scratch(), self.is_trial)?;
        }
        if self.stage == Stage::Copied && self.program.uses_library() {
            relayed::install(self.scratch())?;
        }
        self.use_binaries(Binaries::default());
        log::info!(target: COMPILER_LOG, "==> {purpose}");
        let mut built = self.build_as_written(texts, source, limit)?;
        // A transform comes last, because it moves the places that errors point to.
        if built.is_ok() {
            let files = self.program.sources.files.iter().zip(texts);
            let transformed = files.map(|(file, text)| self.extension.transform(file, text));
            let transformed: Vec<Option<String>> = transformed.collect::<Result<_>>()?;
            if transformed.iter().any(Option::is_some) {
                let pairs = transformed.iter().zip(texts);
                let texts = Vec::from_iter(pairs.map(|(new, old)| new.as_deref().unwrap_or(old)));
                built = self.build_as_written(&texts, source, limit)?;
            }
        }
        Ok(built.map(|binaries| self.binaries = binaries))
    }

    fn build_as_written(
        &mut self,
        texts: &[&str],
        source: Source,
        limit: Duration,
    ) -> BuildResult<Binaries> {
        let (program, scratch) = (self.program, self.scratch());
        let roots = tripwire::switched_roots(program, texts, source);
        for (number, (file, text)) in program.sources.files.iter().zip(texts).enumerate() {
            let appendix = program
                .harness
                .as_ref()
                .map(|it| it.appendix(scratch, number));
            let mut text = [*text, &appendix.unwrap_or_default()].concat();
            if roots.contains(&without_dots(&program.root.join(&file.path))) {
                text += &tripwire::text();
            }
            scratch.write(&program.root.join(&file.path), &text)?;
        }
        let built = self.cargo.build(source, limit)?;
        Ok(built.map(|all| Binaries {
            all,
            ..Binaries::default()
        }))
    }

    /// Builds the user's own text.
    pub fn try_unmutated(&mut self) -> BuildResult<()> {
        let texts = Vec::from_iter(self.program.sources.files.iter().map(|it| &*it.text));
        self.build(
            "the unmutated program",
            &texts,
            Source::Plain,
            LONGEST_BUILD,
        )
    }

    /// Builds the user's own text, and tells the user what to mend if that fails.
    pub fn build_unmutated(&mut self) -> Result<()> {
        let built = self.try_unmutated()?;
        built.map_err(|error| self.cargo.does_not_build(&error))
    }

    /// Gives the binaries that workers will run. There are none after a failed build.
    pub fn binaries(&self) -> &Binaries {
        &self.binaries
    }

    pub fn use_binaries(&mut self, binaries: Binaries) {
        self.workers.iter_mut().for_each(WorkerState::stop_servers);
        (self.binaries, self.stage) = (binaries, Stage::Changed);
    }

    /// Gives one worker for each job.
    pub fn workers(&mut self) -> Result<Vec<Worker<'_>>> {
        let (program, options, scratch) = (self.program, self.options, &self.cargo.scratch);
        let guard = match &mut self.guard {
            Some(guard) => guard,
            none => none.insert(Guard::new(scratch)?),
        };
        for number in self.workers.len()..options.jobs.max(1) {
            self.workers
                .push(WorkerState::new(program, options, scratch, number)?);
        }
        if self.stage < Stage::Guarded {
            guard.remember()?;
            self.stage = Stage::Guarded;
        }
        let (guard, binaries) = (&*guard, &self.binaries);
        let worker = |own| Worker {
            program,
            options,
            scratch,
            guard,
            binaries,
            own,
        };
        Ok(self.workers.iter_mut().map(worker).collect())
    }
}
