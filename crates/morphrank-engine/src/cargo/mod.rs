//! Builds the test binaries of the scratch copy.

pub(crate) mod messages;
pub(crate) mod recorder;
pub(crate) mod runtime;
pub(crate) mod wrapper;

use std::collections::HashSet;
use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use morphrank_matrix::TestOrigin;
use morphrank_runtime::MAX_SITES;

use self::messages::Messages;
use self::recorder::Launch;
use crate::doctests::rustdoc::{self, Orders};
use crate::doctests::{self, Doctest};
use crate::error::IoContext;
use crate::platform::{Exit, SharedSlot, run_once};
use crate::program::is_library;
use crate::scratch::Scratch;
use crate::{Error, Program, Result, Settings, roles};

/// For a build that includes the dependencies, where nothing tells how long it should take.
pub(crate) const LONGEST_BUILD: Duration = Duration::from_secs(4 * 60 * 60);

#[derive(Clone, Debug)]
pub(crate) struct TestBinary {
    /// With no test's name, unless it is one doctest.
    pub origin: TestOrigin,
    pub has_libtest: bool,
    pub doctest: Option<Doctest>,
    pub launch: Launch,
}

pub(crate) enum Build {
    Done(Vec<TestBinary>),
    Failed(Messages),
    OutOfTime,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Switched,
    /// Switched, with the workspace's crates optimised.
    Optimised,
    Plain,
}

pub(crate) struct Cargo<'a> {
    pub program: &'a Program,
    pub scratch: &'a Scratch,
    pub rustc_version: String,
    /// Build scripts and procedural macros record their reach here.
    pub slot: SharedSlot,
    host: String,
    jobs: usize,
    doctests: Option<Orders>,
    /// How long they took to compile, in the last build that got them done.
    doctest_millis: AtomicU64,
}

pub(crate) fn home() -> Option<PathBuf> {
    let chosen = env::var_os("CARGO_HOME").map(PathBuf::from);
    chosen.or_else(|| Some(env::home_dir()?.join(".cargo")))
}

pub(crate) fn describe_compiler(program: &Program) -> Result<String> {
    let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
    let version = Command::new(rustc)
        .arg("-vV")
        .current_dir(&program.root)
        .output();
    Ok(String::from_utf8_lossy(&version.cannot("start rustc")?.stdout).into_owned())
}

impl<'a> Cargo<'a> {
    pub fn new(program: &'a Program, scratch: &'a Scratch, jobs: usize) -> Result<Self> {
        let version = &scratch.compiler;
        let host = version.lines().find_map(|line| line.strip_prefix("host: "));
        roles::install(scratch.path(), scratch.forks)?;
        wrapper::forget_units(scratch.path())?;
        Ok(Self {
            program,
            scratch,
            rustc_version: version.lines().next().unwrap_or_default().to_owned(),
            slot: SharedSlot::new(scratch.path(), scratch.forks)?,
            host: host.unwrap_or_default().to_owned(),
            jobs,
            doctests: None,
            doctest_millis: AtomicU64::new(0),
        })
    }

    /// Each build then holds the doctests too, if they are relations.
    pub fn with_doctests(self, settings: &Settings) -> Self {
        Self {
            doctests: Orders::new(self.program, settings),
            ..self
        }
    }

    /// A classifier's counters go in last, because they move the places that errors point to.
    pub fn build(&self, source: Source, limit: Duration) -> Result<Build> {
        match self.build_as_written(source, limit)? {
            Build::Done(_) if crate::classify::add_counters(self.program, self.scratch)? => {
                self.build_as_written(source, limit)
            }
            build => Ok(build),
        }
    }

    fn build_as_written(&self, source: Source, limit: Duration) -> Result<Build> {
        let command = self.command(source, self.program.test_flags())?;
        let (mut binaries, orders) = match (self.run(command, source, limit)?, &self.doctests) {
            (Build::Done(binaries), Some(orders)) => (binaries, orders),
            (build, _) => return Ok(build),
        };
        let mut command = self.command(source, self.program.doctest_flags())?;
        orders.give(&mut command, self.scratch)?;
        let started = Instant::now();
        let has_ended = match self.run(command, source, limit)? {
            Build::Done(_) => {
                let millis = started.elapsed().as_millis() as u64;
                self.doctest_millis.store(millis, Relaxed);
                true
            }
            // The library is built, so a mutated macro keeps a doctest from compiling.
            Build::OutOfTime if rustdoc::folder(self.scratch.path()).exists() => false,
            build => return Ok(build),
        };
        for mut doctest in doctests::collect(self.program, self.scratch, has_ended)? {
            remove_our_variables(&mut doctest.launch);
            binaries.push(doctest);
        }
        Ok(Build::Done(binaries))
    }

    fn run(&self, command: Command, source: Source, limit: Duration) -> Result<Build> {
        let sites = if source == Source::Plain {
            0
        } else {
            MAX_SITES
        };
        self.slot.site_count.store(sites as u32, Relaxed);
        self.slot
            .wall_millis_limit
            .store(limit.as_millis() as u64, Relaxed);
        let lost = || Error::Bug("the process that starts cargo ended early".to_owned());
        let (exit, output, _) = run_once(command, &self.slot, usize::MAX)?;
        let messages = Messages::parse(&output);
        match exit {
            Exit::Code(0) => self.binaries(messages).map(Build::Done),
            Exit::OutOfTime => Ok(Build::OutOfTime),
            Exit::ServerLost => Err(lost()),
            // Such a failure says nothing about the source, and must not make a mutant unviable.
            _ if messages.blame_the_machine() => Err(Error::Input(format!(
                "the build ran out of disk space or memory; free some, or set --cache or --jobs:\n{}",
                messages.rendered()
            ))),
            _ => Ok(Build::Failed(messages)),
        }
    }

    /// Puts the user's own text back into every source file, and builds that.
    pub fn build_unmutated(&self) -> Result<Vec<TestBinary>> {
        self.write_sources(
            self.program
                .sources
                .files
                .iter()
                .map(|file| file.text.as_str()),
        )?;
        let output = match self.build(Source::Plain, LONGEST_BUILD)? {
            Build::Done(binaries) => return Ok(binaries),
            Build::Failed(messages) => {
                let declared = self
                    .program
                    .study
                    .as_ref()
                    .zip(self.program.harness.as_ref());
                let in_snippets = declared
                    .map(|(study, harness)| harness.explain(study, self.scratch, &messages.errors));
                match in_snippets.filter(|it| !it.is_empty()) {
                    Some(errors) => return Err(Error::Input(errors)),
                    None => messages.rendered(),
                }
            }
            Build::OutOfTime => "the build did not end".to_owned(),
        };
        let has_dependents = self.program.tested.len() > self.program.mutated.len();
        let hint = if has_dependents {
            "--test-package chooses whose tests are built."
        } else {
            ""
        };
        let mut command = format!(
            "cargo test --no-run {}",
            self.program.test_flags().join(" ")
        );
        if self.doctests.is_some() {
            let flags = self.program.doctest_flags().join(" ");
            command += &format!(" && cargo test {flags} -- --list");
        }
        Err(Error::DoesNotBuild {
            command,
            output: output.replace(&*self.scratch.tree().to_string_lossy(), ""),
            hint: hint.to_owned(),
        })
    }

    /// `texts` has one entry for each of the program's files.
    pub fn write_sources<'t>(&self, texts: impl Iterator<Item = &'t str>) -> Result<()> {
        let mut files = self.program.sources.files.iter().zip(texts).enumerate();
        files.try_for_each(|(number, (file, text))| {
            let appendix = self
                .program
                .harness
                .as_ref()
                .map(|it| it.appendix(self.scratch, number));
            let text = text.to_owned() + &appendix.unwrap_or_default();
            self.scratch
                .write(&self.program.root.join(&file.path), &text)
        })
    }

    pub fn markers(&self) -> Result<HashSet<String>> {
        wrapper::markers(self.scratch.path())
    }

    /// How long the compiler worked on the workspace's crates and doctests, when it last did.
    pub fn compile_time(&self) -> Duration {
        let doctests = Duration::from_millis(self.doctest_millis.load(Relaxed));
        wrapper::compile_time(self.scratch.path()) + doctests
    }

    fn command(&self, source: Source, flags: Vec<String>) -> Result<Command> {
        let roles = roles::folder(self.scratch.path());
        let path = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths(env::split_paths(&path).chain([roles.clone()]));
        let path = path
            .map_err(std::io::Error::other)
            .cannot_use("put on the PATH", &roles)?;
        let runner = format!(
            "CARGO_TARGET_{}_RUNNER",
            self.host.to_uppercase().replace(['-', '.'], "_")
        );
        let cargo = env::var_os("CARGO").unwrap_or_else(|| OsString::from("cargo"));
        let mut command = roles::launched(self.scratch.path(), cargo);
        command
            .current_dir(self.scratch.mirror(&self.program.root))
            .args(["test", "--quiet", "--color=never", "--message-format=json"])
            .arg(format!("--jobs={}", self.jobs))
            .arg(format!(
                "--config=target.'cfg(all())'.runner='{}'",
                roles::RECORDER
            ))
            .args(flags)
            .env(runner, roles::RECORDER)
            .env("PATH", path)
            .env("CARGO_TARGET_DIR", self.scratch.target())
            .env("CARGO_BUILD_BUILD_DIR", self.scratch.target())
            .env("CARGO_PROFILE_TEST_DEBUG", "false")
            .env("CARGO_INCREMENTAL", "1")
            .env("TMPDIR", self.scratch.path())
            .env(
                "RUSTC_WRAPPER",
                roles::path(self.scratch.path(), roles::RELAY),
            )
            .env(
                "RUSTC_WORKSPACE_WRAPPER",
                roles::path(self.scratch.path(), roles::WRAPPER),
            );
        match source {
            Source::Plain => command.env(wrapper::INCREMENTAL_VARIABLE, "1"),
            Source::Optimised => command.env(wrapper::OPTIMISE_VARIABLE, "1"),
            Source::Switched => &mut command,
        };
        Ok(command)
    }

    fn binaries(&self, messages: Messages) -> Result<Vec<TestBinary>> {
        let describe = |mut launch: Launch| {
            let unknown = || {
                Error::Bug(format!(
                    "cargo ran {} without building it",
                    launch.binary.display()
                ))
            };
            let target = &messages
                .executables
                .get(&launch.binary)
                .ok_or_else(unknown)?
                .target;
            let kind = match target.kind.first() {
                Some(kind) if target.is_proc_macro() || !is_library(target) => kind.to_string(),
                _ => "lib".to_owned(),
            };
            let package = launch
                .environment
                .iter()
                .find(|(name, _)| name == "CARGO_PKG_NAME");
            let origin = TestOrigin {
                package: package
                    .map(|(_, it)| it.to_string_lossy().into_owned())
                    .unwrap_or_default(),
                kind,
                target: target.name.clone(),
                name: None,
            };
            remove_our_variables(&mut launch);
            Ok(TestBinary {
                origin,
                has_libtest: wrapper::has_libtest(self.scratch.path(), &launch.binary),
                doctest: None,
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
        ];
        value != roles::RECORDER && is_ours.iter().all(|it| name != it)
    });
}
