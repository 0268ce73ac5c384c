//! One worker: its slot, its private folders, and a server for each test binary.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use morphrank_harness::protocol::{FOLDER_VARIABLE, REPLIES_FILE, SEED_VARIABLE, Task};
use morphrank_matrix::Cause;
use morphrank_runtime::{NO_SITE, SERVE_VARIABLE};

use super::environment::{self, PRIVATE_FOLDERS, SWITCHED_MAIN_STACK_BYTES};
use super::resources::Resources;
use super::{Attempt, Binaries, Ending, Pace, Request, Workshop};
use crate::cargo::TestBinary;
use crate::error::IoContext;
use crate::platform::{Exit, Server, SharedSlot, force_remove};
use crate::suite::Test;
use crate::{Error, Result, roles};

const KEPT_OUTPUT_BYTES: usize = 256 << 10;
/// Over all workers. Each server holds two file descriptors.
const MAX_SERVERS: usize = 320;
const NO_CASE: u32 = u32::MAX;

pub(crate) struct Worker<'a> {
    pub shop: &'a Workshop<'a>,
    /// The sites that mutated cells have reached since this was emptied.
    pub reached: Vec<u32>,
    /// Of the last process.
    pub last_pace: Pace,
    resources: Resources<'a>,
    slot: SharedSlot,
    pub private: PathBuf,
    /// By binary, subject and seed.
    servers: HashMap<(PathBuf, Option<String>, u64), Server>,
}

impl<'a> Worker<'a> {
    pub(super) fn new(shop: &'a Workshop<'a>, number: usize) -> Result<Self> {
        let slot = SharedSlot::new()?;
        if !slot
            .scratch_folder
            .set(shop.scratch.path().as_os_str().as_encoded_bytes())
        {
            return Err(Error::Input(
                "the path of the cache is too long; choose another with --cache".to_owned(),
            ));
        }
        slot.fixes_entropy.store(1, Relaxed);
        slot.memory_limit
            .store(shop.settings.memory_mib.saturating_mul(1 << 20), Relaxed);
        let worker = Self {
            shop,
            reached: Vec::new(),
            last_pace: Pace::default(),
            resources: Resources::new(shop, number),
            slot,
            private: shop.scratch.path().join(format!("w{number:04}")),
            servers: HashMap::new(),
        };
        worker.empty_private_folders()?;
        worker.resources.set_up()?;
        Ok(worker)
    }

    pub(super) fn stop_servers(&mut self) {
        self.servers.clear();
    }

    /// The tests that libtest selects with the user's arguments.
    pub fn list(&mut self, binary: &TestBinary) -> Result<Vec<String>> {
        let arguments = &self.shop.settings.test_args;
        let mut command = roles::launched(self.shop.scratch, &binary.launch.binary);
        command.arg("--list").args(arguments);
        environment::prepare(
            &mut command,
            binary,
            &self.private,
            self.shop.settings.seed,
            false,
        );
        command.envs(self.resources.environment());

        self.submit(&Request::unmutated(self.shop.settings, 0));
        let mut server = Server::start(command, &self.slot, usize::MAX)?.ok_or_else(no_launcher)?;
        match server.run(&self.slot)? {
            (Exit::Code(0), list) => {
                let names = list
                    .lines()
                    .filter_map(|it| it.strip_suffix(": test").or(it.strip_suffix(": benchmark")));
                Ok(names.map(str::to_owned).collect())
            }
            (_, output) if !arguments.is_empty() => Err(Error::Input(format!(
                "the tests do not accept the arguments `{}`: {}",
                arguments.join(" "),
                output.trim()
            ))),
            (_, output) => Err(Error::NoUsableRelation(format!(
                "the tests of {} cannot be listed; make `cargo test -- --list` pass first: {}",
                binary.origin.target,
                output.trim()
            ))),
        }
    }

    pub fn attempt(
        &mut self,
        binaries: &Binaries,
        test: &Test,
        request: &Request,
    ) -> Result<Attempt> {
        let gone = || {
            Error::Bug(format!(
                "the binary of {} is missing from a build",
                test.name
            ))
        };
        let binary = binaries
            .all
            .iter()
            .find(|it| test.is_in(it))
            .ok_or_else(gone)?;
        if let Some(attempt) = binary.doctest.as_ref().and_then(|it| it.without_running()) {
            return Ok(attempt);
        }
        if !self
            .slot
            .test_name
            .set(test.origin.name.as_deref().unwrap_or_default().as_bytes())
        {
            return Err(Error::Input(format!(
                "the name of the test {} is over 4095 bytes; shorten it",
                test.name
            )));
        }
        let stack = if binaries.are_switched {
            SWITCHED_MAIN_STACK_BYTES
        } else {
            0
        };
        self.slot.stack_limit.store(stack, Relaxed);
        self.shop.guard.isolate(&test.needs_solitude, || {
            let attempt = self.run(binaries, binary, test, request)?;
            if request.switch.is_some() {
                self.reached.extend(&attempt.reach);
            }
            let used_shared = self.slot.used_shared_resource.swap(0, Relaxed) != 0;
            if used_shared || test.shares_state() {
                self.resources.reset()?;
            }
            // What the config gives each worker for itself needs no turns.
            Ok((attempt, used_shared && !test.is_shared))
        })
    }

    /// What declared relations do against a mutant.
    pub fn task(&self) -> Task {
        if self.shop.settings.count_failures {
            Task::Count
        } else {
            Task::Run
        }
    }

    fn run(
        &mut self,
        binaries: &Binaries,
        binary: &TestBinary,
        test: &Test,
        request: &Request,
    ) -> Result<Attempt> {
        let subject = test
            .origin
            .name
            .as_deref()
            .filter(|_| test.declared.is_some());
        let key = (
            binary.launch.binary.clone(),
            subject.map(str::to_owned),
            request.seed,
        );
        if subject.is_some() {
            force_remove(&self.private.join(REPLIES_FILE)).cannot_use("empty", &self.private)?;
        }
        // A server whose working folder was deleted and restored would still be in the old one.
        let mut server = self
            .servers
            .remove(&key)
            .filter(|it| it.is_in(&binary.launch.folder));
        if server.is_none() {
            server = self.start_server(binaries, binary, subject, request)?;
        }
        self.submit(request);
        let started = Instant::now();
        let ran = server.as_mut().map(|it| it.run(&self.slot)).transpose()?;
        let wall = started.elapsed();
        if ran
            .as_ref()
            .is_some_and(|(exit, _)| *exit != Exit::ServerLost)
        {
            self.servers.extend(server.map(|server| (key, server)));
        }
        self.empty_private_folders()?;
        let ending = match (ran, self.slot.out_of_fuel.swap(0, Relaxed)) {
            (None, _) => Ending::Failed(
                Cause::Crash,
                "drawing the inputs crashed or did not end".to_owned(),
            ),
            (Some((exit, output)), 0) if let Some(doctest) = &binary.doctest => {
                doctest.ending(exit, &output, &self.shop.program.sources)
            }
            (Some((exit, output)), 0) => Ending::read(
                exit,
                &output,
                binary.has_libtest,
                &self.shop.program.sources,
            ),
            _ => Ending::OutOfFuel,
        };
        let cpu = Duration::from_micros(self.slot.cpu_micros.load(Relaxed));
        self.last_pace = Pace { cpu, wall };
        Ok(Attempt {
            ending,
            case: Some(self.slot.case.load(Relaxed)).filter(|&case| case != NO_CASE),
            fuel: self.slot.fuel.load(Relaxed),
            cpu,
            wall,
            reach: self.slot.take_reach(request.sites),
        })
    }

    fn submit(&self, request: &Request) {
        let slot = &self.slot;
        slot.site
            .store(request.switch.map_or(NO_SITE, |it| it.site), Relaxed);
        slot.arm
            .store(request.switch.map_or(0, |it| it.arm), Relaxed);
        slot.site_count.store(request.sites as u32, Relaxed);
        slot.entropy.store(request.entropy, Relaxed);
        slot.fuel.store(0, Relaxed);
        slot.case.store(NO_CASE, Relaxed);
        slot.fuel_limit.store(request.fuel.unwrap_or(0), Relaxed);
        slot.cpu_micros_limit
            .store(request.cpu.as_micros() as u64, Relaxed);
        slot.wall_millis_limit
            .store(request.wall.as_millis() as u64, Relaxed);
    }

    /// With `subject`, the server is that test's harness; `None` if it did not get to serve.
    fn start_server(
        &mut self,
        binaries: &Binaries,
        binary: &TestBinary,
        subject: Option<&str>,
        request: &Request,
    ) -> Result<Option<Server>> {
        let settings = self.shop.settings;
        if self.servers.len() * settings.jobs >= MAX_SERVERS {
            self.servers.clear();
        }
        // A harness draws its cases as it starts, and must do so unmutated.
        self.submit(&Request {
            switch: None,
            fuel: None,
            ..*request
        });
        let prepared = |mut command: Command| {
            if binary.has_libtest {
                command.arg(subject.unwrap_or(roles::TEST_NAME));
                command.args(["--exact", "--test-threads=1", "--color=never", "--quiet"]);
                let runs_ignored = settings
                    .test_args
                    .iter()
                    .any(|it| it == "--ignored" || it == "--include-ignored");
                command.args(runs_ignored.then_some("--include-ignored"));
            }
            environment::prepare(
                &mut command,
                binary,
                &self.private,
                request.seed,
                binaries.are_switched,
            );
            command.envs(self.resources.environment());
            command
        };
        let start = |command: Command| Server::start(command, &self.slot, KEPT_OUTPUT_BYTES);
        let mut command = prepared(Command::new(&binary.launch.binary));
        if subject.is_some() {
            command
                .arg("--nocapture")
                .env(FOLDER_VARIABLE, &self.private)
                .env(SEED_VARIABLE, request.seed.to_string());
            return start(command);
        }
        command.env(SERVE_VARIABLE, "1");
        match if binaries.start_afresh {
            None
        } else {
            start(command)?
        } {
            Some(server) => Ok(Some(server)),
            None => start(prepared(roles::launched(
                self.shop.scratch,
                &binary.launch.binary,
            )))?
            .ok_or_else(no_launcher)
            .map(Some),
        }
    }

    fn empty_private_folders(&self) -> Result<()> {
        for folder in PRIVATE_FOLDERS.map(|(_, name)| self.private.join(name)) {
            if !fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_none()) {
                force_remove(&folder)
                    .and_then(|()| fs::create_dir_all(&folder))
                    .cannot_use("empty", &folder)?;
            }
        }
        Ok(())
    }
}

fn no_launcher() -> Error {
    Error::Bug("the process that starts tests ended early".to_owned())
}
