//! One worker: its slot, its private folders, and a server for each test binary.

use std::fs;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use morphrank_harness::protocol::{REPLIES_FILE, Task};
use morphrank_matrix::Cause;
use morphrank_runtime::{NO_SITE, PROVED_ENDLESS};

use super::environment::{self, ADDED_THREAD_STACK_BYTES, SWITCHED_MAIN_STACK_BYTES};
use super::resources::Resources;
use super::starting::{Cell, Servers};
use super::{Attempt, Binaries, Ending, Pace, Request, Workshop};
use crate::cargo::TestBinary;
use crate::error::IoContext;
use crate::platform::{Exit, PRIVATE_FOLDERS, SharedSlot, force_remove, run_once};
use crate::suite::Test;
use crate::{Error, Result, roles};

const NO_CASE: u32 = u32::MAX;

pub(crate) struct Worker<'a> {
    pub shop: &'a Workshop<'a>,
    /// The sites that mutated cells have reached since this was emptied.
    pub reached: Vec<u32>,
    /// Of the last process.
    pub last_pace: Pace,
    pub(super) resources: Resources<'a>,
    pub(super) slot: SharedSlot,
    pub private: PathBuf,
    pub(super) servers: Servers,
}

impl<'a> Worker<'a> {
    pub(super) fn new(shop: &'a Workshop<'a>, number: usize) -> Result<Self> {
        let slot = SharedSlot::new(shop.scratch.path(), shop.scratch.forks)?;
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
            servers: Servers::default(),
        };
        worker.empty_private_folders()?;
        worker.resources.set_up()?;
        Ok(worker)
    }

    pub(super) fn stop_servers(&mut self) {
        self.servers = Servers::default();
    }

    /// The tests that libtest selects with the user's arguments.
    pub fn list(&mut self, binary: &TestBinary) -> Result<Vec<String>> {
        let arguments = &self.shop.settings.test_args;
        let mut command = roles::launched(self.shop.scratch.path(), &binary.launch.binary);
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
        let (exit, output, _) = run_once(command, &self.slot, usize::MAX)?;
        match (exit, output) {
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
        let (stack, added) = if binaries.are_switched {
            (SWITCHED_MAIN_STACK_BYTES, ADDED_THREAD_STACK_BYTES)
        } else {
            (0, 0)
        };
        self.slot.stack_limit.store(stack, Relaxed);
        self.slot.added_stack.store(added, Relaxed);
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
        if test.declared.is_some() {
            force_remove(&self.private.join(REPLIES_FILE)).cannot_use("empty", &self.private)?;
        }
        let cell = Cell {
            binaries,
            binary,
            name: test.origin.name.as_deref().unwrap_or_default(),
            is_declared: test.declared.is_some(),
            request,
        };
        let runs_libtest = binary.has_libtest && binary.doctest.is_none() && !cell.is_declared;
        self.slot.runs_libtest.store(runs_libtest.into(), Relaxed);
        let ran = self.start(&cell)?;
        let wall = ran.as_ref().map_or(Duration::ZERO, |(_, _, wall)| *wall);
        let ran = ran.map(|(exit, output, _)| (exit, output));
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
            (_, PROVED_ENDLESS) => Ending::Endless,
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

    pub(super) fn submit(&self, request: &Request) {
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
