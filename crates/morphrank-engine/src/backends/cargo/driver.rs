//! Runs cargo, and reads its answer.

use std::collections::BTreeSet;
use std::process::Command;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use morphrank_runtime::MAX_SITES;

use super::binary::{BinaryKind, Doctest, Target, TargetKind, TestBinary};
use super::compiler::messages::{self, Messages, Products};
use super::compiler::recorder::Launch;
use super::compiler::{placeholder, wrapper};
use super::doctests::rustdoc::{self, DoctestPlan};
use super::program::Program;
use super::program::batches::Batch;
use super::program::wanted::WantedBinaries;
use super::scratch::Scratch;
use super::workspace::is_library;
use super::{doctests, invocation, refusal, roles, unused, warm_start};
use crate::backends::outage;
use crate::config::options::Options;
use crate::error::IoContext;
use crate::process::{
    Exit, SharedSlot, force_remove, launcher, require_space, run_once, run_shortened,
};
use crate::progress::COMPILER_LOG;
use crate::{Error, Result};

/// This limits a build that includes the dependencies, where nothing tells how long it should take.
pub(crate) const LONGEST_BUILD: Duration = Duration::from_secs(4 * 60 * 60);

/// The outer result fails if the machine did, and the inner one if the source did.
pub(crate) type BuildResult<T> = Result<Result<T, BuildError>>;

pub(crate) enum BuildError {
    Failed(Box<Messages>),
    OutOfTime,
    /// The machine ended the build, with this cause.
    Outage(String),
}

impl BuildError {
    pub fn rendered(&self) -> String {
        match self {
            Self::Failed(messages) => messages.rendered(),
            Self::OutOfTime => "the build did not end".to_owned(),
            Self::Outage(cause) => outage::describe(cause),
        }
    }

    /// Gives the error for a build of our own text that should have passed.
    pub fn unexpected(&self, problem: &str) -> Error {
        let text = format!("{problem}:\n{}", self.rendered());
        match self {
            Self::Failed(messages) if messages.has_placed_error() => Error::Bug(text),
            _ => Error::Input(text),
        }
    }

    /// Tells whether the same build may well pass the next time.
    fn may_pass(&self) -> bool {
        match self {
            Self::Failed(messages) => !messages.has_placed_error(),
            Self::OutOfTime => false,
            Self::Outage(_) => true,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Switched,
    /// It is switched, and the workspace's crates are optimised.
    Optimised,
    Plain,
    /// The mutated crates are optimised, and leave their LLVM code beside their libraries.
    Proving,
    /// It is plain, and the workspace's crates have debug info.
    Debugging,
}

/// Logs what cargo printed, and tells a failure of the source from one of the machine.
pub(super) fn read_answer(exit: Exit, output: &str) -> Result<Messages, BuildError> {
    let messages = Messages::parse(output);
    messages.log();
    match exit {
        Exit::Code(0) => Ok(messages),
        Exit::OutOfTime => Err(BuildError::OutOfTime),
        _ if let Some(ending) = outage::of_exit(exit) => {
            Err(BuildError::Outage(format!("cargo {ending}")))
        }
        _ if let Some(line) = messages.outage() => Err(BuildError::Outage(shortened(line))),
        _ => Err(BuildError::Failed(Box::new(messages))),
    }
}

/// Leaves out the arguments of the command that cargo quotes when a process fails.
fn shortened(line: &str) -> String {
    let shorter = line.split_once("successfully: `").and_then(|(_, rest)| {
        let (command, ending) = rest.rsplit_once('`')?;
        let program = match command.contains("--crate-name") {
            true => "rustc",
            false => command.split(' ').next()?.rsplit('/').next()?,
        };
        Some(format!("{program} died{ending}"))
    });
    shorter.unwrap_or_else(|| line.trim().to_owned())
}

/// rustdoc reports a compiler or linker that died as a doctest that does not compile.
fn outage_of(doctest: &TestBinary) -> Option<String> {
    let BinaryKind::Doctest(_, Doctest::Rejected(output)) = &doctest.kind else {
        return None;
    };
    let is_silent = !output.lines().any(|it| it.starts_with("error"));
    if is_silent && output.contains("Couldn't compile the test") {
        return Some("rustc died on a doctest".to_owned());
    }
    let line = output.lines().find(|it| outage::is_reported_by(it));
    line.filter(|_| !output.contains(" --> ")).map(shortened)
}

/// Builds the test binaries of the scratch copy.
pub(crate) struct Cargo<'a> {
    program: &'a Program,
    jobs: usize,
    /// It is set if doctests are relations.
    doctests: Option<DoctestPlan>,
    /// The doctests took this long to compile, in the last build that got them done.
    doctest_time: Duration,
    pub batches: Vec<Batch>,
    last_batch: Batch,
    /// An optimised build takes these packages in too.
    pub optimised_dependencies: Vec<String>,
    /// These packages get placeholders. It is unset until the first build.
    pub unused: Option<BTreeSet<String>>,
    /// Build scripts and procedural macros record their reach here.
    pub slot: SharedSlot,
    /// Holds what the builds that passed are made of.
    pub products: Products,
    pub scratch: Scratch,
}

impl<'a> Cargo<'a> {
    pub fn new(program: &'a Program, options: &Options, scratch: Scratch) -> Result<Self> {
        launcher::install(scratch.path(), &roles::ALL, scratch.forks)?;
        wrapper::forget_units(scratch.path())?;
        Ok(Self {
            program,
            jobs: options.jobs,
            doctests: DoctestPlan::new(program, options),
            doctest_time: Duration::ZERO,
            batches: program.test_batches(WantedBinaries::Matching(&options.relations)),
            last_batch: Batch::default(),
            optimised_dependencies: Vec::new(),
            unused: None,
            slot: SharedSlot::new(scratch.path(), scratch.forks)?,
            products: Products::default(),
            scratch,
        })
    }

    /// Builds the sources that are in the copy now. A failure with no place in them gets a second try.
    pub(super) fn build(
        &mut self,
        source: Source,
        limit: Duration,
    ) -> BuildResult<Vec<TestBinary>> {
        let built = self.build_what_is_used(source, limit)?;
        if !built.as_ref().is_err_and(BuildError::may_pass) {
            return Ok(built);
        }
        log::info!("the build failed with no error in the source, so it is tried again");
        self.build_what_is_used(source, limit)
    }

    /// Builds all dependencies after all, if a placeholder may have made the build fail.
    fn build_what_is_used(
        &mut self,
        source: Source,
        limit: Duration,
    ) -> BuildResult<Vec<TestBinary>> {
        if self.unused.is_none() {
            self.unused = Some(unused::find(self.program, &self.scratch)?);
        }
        let built = self.build_with_space(source, limit)?;
        // A linker or a build script may miss a package too.
        let may_miss_one = matches!(&built, Err(BuildError::Failed(it))
            if it.has_code(&placeholder::ERROR_CODES) || !it.has_placed_error());
        if !may_miss_one || self.unused.as_ref().is_none_or(BTreeSet::is_empty) {
            return Ok(built);
        }
        self.give_up_placeholders();
        self.build_with_space(source, LONGEST_BUILD)
    }

    /// Tells whether a build that passed was made with a placeholder.
    pub fn has_placeholders(&self) -> bool {
        let mut files = self.products.artifacts.keys();
        files.any(|it| placeholder::is_one(it))
    }

    pub fn give_up_placeholders(&mut self) {
        log::info!("a package that was left out may be needed, so all are built");
        self.unused = Some(BTreeSet::new());
    }

    /// Fails if the disk is full, and leaves nothing in the cache that would make a later build fail.
    fn build_with_space(
        &mut self,
        source: Source,
        limit: Duration,
    ) -> BuildResult<Vec<TestBinary>> {
        let (built, target) = (self.build_once(source, limit), self.scratch.target());
        if let Err(full) = require_space(self.scratch.path()) {
            // A build script may have left half a file, and still have passed.
            let _ = force_remove(&target);
            return Err(full);
        }
        if matches!(&built, Ok(Err(error)) if error.may_pass()) {
            // cargo remembers there even a failure of the compiler to tell its version.
            force_remove(&target.join(".rustc_info.json")).cannot_use("write in", &target)?;
        }
        built
    }

    fn build_once(&mut self, source: Source, limit: Duration) -> BuildResult<Vec<TestBinary>> {
        let mut binaries = Vec::new();
        warm_start::take_dependencies(self.program, &self.scratch, || self.plan())?;
        for batch in self.batches.clone() {
            let command = self.command(source, batch)?;
            let built = match self.run(command, source, limit)? {
                Ok(messages) => self.binaries(messages)?.into_iter(),
                Err(error) => return Ok(Err(error)),
            };
            binaries.extend(built.filter(|it| self.last_batch.tested.contains(&it.target.package)));
        }
        let Some(plan) = self.doctests.clone() else {
            return Ok(Ok(binaries));
        };
        let mut command = self.command(source, self.program.doctest_batch())?;
        plan.pass_to(&mut command, &self.scratch)?;
        let started = Instant::now();
        let has_ended = match self.run(command, source, limit)? {
            Ok(_) => {
                self.doctest_time = started.elapsed();
                true
            }
            // The library is built, so a mutated macro keeps a doctest from compiling.
            Err(BuildError::OutOfTime) if rustdoc::folder(self.scratch.path()).exists() => false,
            Err(error) => return Ok(Err(error)),
        };
        for mut doctest in doctests::collect(self.program, &self.scratch, has_ended)? {
            if let Some(cause) = outage_of(&doctest) {
                return Ok(Err(BuildError::Outage(cause)));
            }
            remove_our_variables(&mut doctest.launch);
            binaries.push(doctest);
        }
        Ok(Ok(binaries))
    }

    /// Has cargo make a folder for each unit that a build would have.
    fn plan(&self) -> Result<()> {
        for batch in &self.batches {
            let mut command = invocation::command(self.program, &self.scratch)?;
            command.args(batch.flags()).env(wrapper::PLAN_VARIABLE, "1");
            run_once(command, &self.slot, 0)?;
        }
        Ok(())
    }

    /// Tells whether some test binaries are left out of the build.
    pub fn leaves_out_binaries(&self) -> bool {
        self.batches != self.program.test_batches(WantedBinaries::ALL)
    }

    fn run(&mut self, command: Command, source: Source, limit: Duration) -> BuildResult<Messages> {
        let sites = if source == Source::Plain {
            0
        } else {
            MAX_SITES
        };
        self.slot.site_count.store(sites as u32, Relaxed);
        self.slot
            .wall_millis_limit
            .store(limit.as_millis() as u64, Relaxed);
        let (exit, output, time) =
            run_shortened(command, &self.slot, usize::MAX, Some(messages::shortened))?;
        if wrapper::is_static(self.scratch.path()) {
            let problem = "the tests are linked statically, and morphrank's runtime needs the shared C library";
            let advice = "give this run the compiler flag `-C target-feature=-crt-static`";
            return Err(Error::NoUsableRelation(format!("{problem}; {advice}")));
        }
        let mut answer = read_answer(exit, &output);
        if let Ok(messages) = &mut answer {
            self.products.append(&mut messages.products);
        }
        let outcome = if answer.is_ok() { "passed" } else { "failed" };
        log::info!(target: COMPILER_LOG, "cargo {outcome} in {time:.1?}\n");
        Ok(answer)
    }

    /// Gives the error for a program that does not build as the user wrote it.
    pub fn does_not_build(&self, error: &BuildError) -> Error {
        let messages = match error {
            BuildError::Outage(_) => return Error::Input(error.rendered()),
            BuildError::OutOfTime => None,
            BuildError::Failed(messages) => Some(&**messages),
        };
        refusal::explain(self.program, &self.scratch, &self.last_batch, messages)
    }

    /// Tells how long the compiler worked on the workspace's crates and doctests, when it last did.
    pub fn compile_time(&self) -> Duration {
        wrapper::compile_time(self.scratch.path()) + self.doctest_time
    }

    fn command(&mut self, source: Source, batch: Batch) -> Result<Command> {
        log::info!(target: COMPILER_LOG, "cargo test {}", batch.shown_flags());
        let mut command = invocation::command(self.program, &self.scratch)?;
        command
            .arg(format!("--jobs={}", self.jobs))
            .args(batch.flags());
        self.last_batch = batch;
        let unused = Vec::from_iter(self.unused.iter().flatten().map(String::as_str));
        command.env(placeholder::VARIABLE, unused.join(","));
        match source {
            Source::Plain => command.env(wrapper::INCREMENTAL_VARIABLE, "1"),
            Source::Debugging => command.env(wrapper::DEBUG_VARIABLE, "1"),
            Source::Proving => {
                let targets = self.program.mutated.iter().flat_map(|it| &it.targets);
                let names = targets
                    .filter(|it| is_library(it) || it.is_bin())
                    .map(|it| it.name.replace('-', "_"));
                command.env(wrapper::PROVE_VARIABLE, Vec::from_iter(names).join(","))
            }
            Source::Optimised => {
                let setting = |it| format!("--config=profile.test.package.\"{it}\".opt-level=2");
                command.args(self.optimised_dependencies.iter().map(setting));
                command.env(wrapper::OPTIMISE_VARIABLE, "1")
            }
            // The next change will differ little from this one.
            Source::Switched if self.program.follows_a_change => {
                command.env(wrapper::INCREMENTAL_VARIABLE, "1")
            }
            Source::Switched => &mut command,
        };
        Ok(command)
    }

    fn binaries(&self, messages: Messages) -> Result<Vec<TestBinary>> {
        let describe = |mut launch: Launch| {
            let Some(artifact) = messages.executables.get(&launch.binary) else {
                let binary = launch.binary.display();
                return Err(Error::Bug(format!(
                    "cargo ran {binary} without building it"
                )));
            };
            let package = launch
                .environment
                .iter()
                .find(|it| it.0 == "CARGO_PKG_NAME");
            let package = package.map(|(_, it)| it.to_string_lossy().into_owned());
            remove_our_variables(&mut launch);
            Ok(TestBinary {
                target: Target {
                    package: package.unwrap_or_default(),
                    kind: TargetKind::of(&artifact.target),
                    name: artifact.target.name.clone(),
                },
                kind: match wrapper::has_libtest(self.scratch.path(), &launch.binary) {
                    true => BinaryKind::Libtest,
                    false => BinaryKind::OwnMain,
                },
                launch,
            })
        };
        messages.launches.iter().cloned().map(describe).collect()
    }
}

/// A test that runs cargo itself should get an ordinary one.
fn remove_our_variables(launch: &mut Launch) {
    launch.environment.retain(|(name, value)| {
        let is_ours = [
            "CARGO_TARGET_DIR",
            "CARGO_BUILD_BUILD_DIR",
            "RUSTC_WRAPPER",
            "RUSTC_WORKSPACE_WRAPPER",
            wrapper::INCREMENTAL_VARIABLE,
            wrapper::OPTIMISE_VARIABLE,
            wrapper::DEBUG_VARIABLE,
            wrapper::LIBRARY_VARIABLE,
            placeholder::VARIABLE,
        ];
        value != roles::RECORDER && is_ours.iter().all(|it| name != it)
    });
}
