//! Runs one test at a time, in a process of its own.

mod cell;
mod debugger;
mod environment;
mod exchange;
mod late;
mod resources;
mod starting;

use std::fs;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use morphrank_harness::protocol::REPLIES_FILE;
use morphrank_matrix::Cause;
use morphrank_mutate::{RUNTIME_CRATE, Switch};
use morphrank_runtime::{NO_SITE, PROVED_ENDLESS};

use self::cell::Cell;
use self::environment::Stacks;
pub(crate) use self::exchange::Answer;
use self::resources::Resources;
use self::starting::Servers;
use super::binary::{Binaries, BinaryKind, Doctest, TestBinary};
use super::ending;
use super::program::Program;
use super::scratch::{Guard, Scratch};
use super::test::{Test, TestKind};
use crate::backend::{
    Attempt, Confinement, Ending, FailedCase, Recording, Request, Sharing, Times, Trace,
};
use crate::config::options::Options;
use crate::error::IoContext;
use crate::process::{Exit, PRIVATE_FOLDERS, SharedSlot, force_remove, run_once};
use crate::{Error, Result};

const NO_CASE: u32 = u32::MAX;
const COMPILES_THE_SWITCHES: &str = "it compiles the program itself, as trybuild does, which fails with the \
                                     mutants compiled in (--no-switch keeps it, slowly)";
/// A doctest that needs no run is said to take this long, which is about what the quickest test takes.
const TIME_WITHOUT_RUNNING: Duration = Duration::from_millis(1);

/// A worker lasts as long as one build is in use, and borrows that build.
pub(crate) struct Worker<'c> {
    pub program: &'c Program,
    pub options: &'c Options,
    pub scratch: &'c Scratch,
    pub guard: &'c Guard,
    pub binaries: &'c Binaries,
    pub own: &'c mut WorkerState,
}

/// Holds what a worker keeps from one build to the next.
pub(crate) struct WorkerState {
    number: usize,
    /// Only this worker's processes use this folder.
    pub folder: PathBuf,
    servers: Servers,
    slot: SharedSlot,
}

impl WorkerState {
    pub fn new(
        program: &Program,
        options: &Options,
        scratch: &Scratch,
        number: usize,
    ) -> Result<Self> {
        let slot = SharedSlot::new(scratch.path(), scratch.forks)?;
        if !slot
            .scratch_folder
            .set(scratch.path().as_os_str().as_encoded_bytes())
        {
            return Err(Error::Input(
                "the path of the cache is too long; choose another with --cache".to_owned(),
            ));
        }
        slot.fixes_entropy.store(1, Relaxed);
        let state = Self {
            number,
            folder: scratch.path().join(format!("w{number:04}")),
            servers: Servers::default(),
            slot,
        };
        let own = [scratch.tree(), scratch.target(), state.folder.clone()];
        let listed = program.config.iter().flat_map(|it| &it.writable);
        state.slot.set_writable(own.iter().chain(listed))?;
        state.empty_private_folders()?;
        Resources::new(program, options, scratch, number).set_up()?;
        Ok(state)
    }

    pub fn stop_servers(&mut self) {
        self.servers = Servers::default();
    }

    /// Tells whether they were empty already.
    fn empty_private_folders(&self) -> Result<bool> {
        let mut were_empty = true;
        for folder in PRIVATE_FOLDERS.map(|(_, name)| self.folder.join(name)) {
            if !fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_none()) {
                were_empty = false;
                force_remove(&folder)
                    .and_then(|()| fs::create_dir_all(&folder))
                    .cannot_use("empty", &folder)?;
            }
        }
        Ok(were_empty)
    }
}

impl<'c> Worker<'c> {
    /// Lists the tests that libtest selects with the user's arguments.
    pub fn list(&mut self, binary: &TestBinary) -> Result<Vec<String>> {
        let Options {
            test_args,
            seed,
            cells,
            ..
        } = self.options;
        let mut command = self.launched(binary);
        command.arg("--list").args(test_args);
        environment::prepare(&mut command, binary, &self.own.folder, *seed, 0);
        command.envs(self.resources().environment());

        self.size_stacks(binary, 0);
        self.submit(&Request::unmutated(cells, 0));
        let (exit, output, _) = run_once(command, &self.own.slot, usize::MAX)?;
        match (exit, output) {
            (Exit::Code(0), list) => {
                let names = list
                    .lines()
                    .filter_map(|it| it.strip_suffix(": test").or(it.strip_suffix(": benchmark")));
                Ok(names.map(str::to_owned).collect())
            }
            (_, output) if !test_args.is_empty() => Err(Error::Input(format!(
                "the tests do not accept the arguments `{}`: {}",
                test_args.join(" "),
                output.trim()
            ))),
            (_, output) => Err(Error::NoUsableRelation(format!(
                "the tests of {} cannot be listed; make `cargo test -- --list` pass first: {}",
                binary.target.name,
                output.trim()
            ))),
        }
    }

    /// Runs `test` in one process, and undoes what it wrote.
    pub fn attempt(&mut self, test: &Test, request: &Request) -> Result<Attempt> {
        let gone = || {
            Error::Bug(format!(
                "the binary of {} is missing from a build",
                test.name
            ))
        };
        let unoptimised = (self.binaries.unoptimised.iter()).filter(|_| request.is_unoptimised);
        let mut binaries = unoptimised.chain(&self.binaries.all);
        let binary = binaries.find(|it| test.is_in(it)).ok_or_else(gone)?;
        // The original would run in its place, and pass.
        if let (Some(_), Some(mutant), None) = (
            &self.binaries.switches,
            request.mutant,
            self.switch(request),
        ) {
            let name = &self.program.sources.mutations[mutant].mutant.name;
            return Err(Error::Bug(format!("{name} is missing from a build")));
        }
        if let Some(ending) = ending_without_running(binary) {
            let mut attempt = Attempt::new(ending);
            (attempt.times.wall, attempt.sharing) = (TIME_WITHOUT_RUNNING, test.sharing());
            return Ok(attempt);
        }
        let slot = &self.own.slot;
        if !slot
            .test_name
            .set(test.name_in_binary().unwrap_or_default().as_bytes())
        {
            return Err(Error::Input(format!(
                "the name of the test {} is over 4095 bytes; shorten it",
                test.name
            )));
        }
        if request.confinement == Confinement::Lifted {
            test.runs_serially.store(true, Relaxed);
        }
        self.size_stacks(binary, self.stack_shift(request));
        let cell = Cell {
            test,
            binary,
            request,
        };
        let mut attempt = self.guard.isolate(&test.runs_serially, || {
            let attempt = self.run(&cell)?;
            let used_shared = self.own.slot.used_shared_resource.swap(0, Relaxed) != 0;
            if used_shared || test.sharing() != Sharing::Nothing {
                self.resources().reset()?;
            }
            // What the config gives each worker for itself needs no turns.
            Ok((attempt, used_shared && !test.is_shared))
        })?;
        attempt.sharing = test.sharing();
        Ok(attempt)
    }

    /// Gives the switch that is to be on. `None` means that all switches stay off.
    pub fn switch(&self, request: &Request) -> Option<Switch> {
        self.binaries.switches.as_ref()?.by_mutant[request.mutant?]
    }

    fn run(&mut self, cell: &Cell<'_>) -> Result<Attempt> {
        if cell.is_declared() || cell.test.subject_mode.is_some() {
            let folder = &self.own.folder;
            force_remove(&folder.join(REPLIES_FILE)).cannot_use("empty", folder)?;
        }
        let runs_libtest = matches!(cell.test.kind, TestKind::Libtest(_));
        self.own
            .slot
            .runs_libtest
            .store(runs_libtest.into(), Relaxed);
        let ran = self.start(cell)?;
        self.own.slot.require_confinement()?;
        self.own.empty_private_folders()?;
        let (slot, sources) = (&self.own.slot, &self.program.sources);
        let ending = match (&ran, slot.out_of_fuel.swap(0, Relaxed)) {
            (None, _) => Ending::Failed(
                Cause::Crash,
                "drawing the inputs crashed or did not end".to_owned(),
            ),
            (Some((exit, output, _)), 0) if self.has_compiled_the_switches(cell, *exit, output) => {
                Ending::EnvironmentBroken(COMPILES_THE_SWITCHES.to_owned())
            }
            (Some((exit, output, _)), 0) => match cell.binary.kind {
                BinaryKind::Libtest => ending::of_libtest(*exit, output, sources),
                BinaryKind::Doctest(_, Doctest::Runs { should_panic }) => {
                    ending::of_doctest(*exit, output, should_panic, sources)
                }
                _ => ending::of_program(*exit, output, sources),
            },
            (_, PROVED_ENDLESS) => Ending::Endless,
            _ => Ending::OutOfFuel,
        };
        let number = slot.case.load(Relaxed);
        let has_crashed = match (&ran, slot.controls().aborts.load(Relaxed)) {
            // The only abort is then the test's own, so no child has overflowed before it.
            (Some((exit, output, _)), 1) if ending::is_panic_abort(*exit, output) => false,
            (None | Some((Exit::Signal(_), ..)), _) => true,
            (_, aborts) => aborts > 0,
        };
        let checkpoints = slot.take_reach(self.recorded_sites(cell.request));
        let controls = slot.controls();
        let values = controls.values.load(Relaxed) ^ controls.values_of_cases.load(Relaxed);
        Ok(Attempt {
            may_have_overflowed: has_crashed
                && matches!(ending, Ending::Failed(cause, _) if cause != Cause::Memory),
            has_spare_stack: controls.has_spare_stack.load(Relaxed) != 0,
            fuel: slot.fuel.load(Relaxed),
            times: Times {
                cpu: Duration::from_micros(slot.cpu_micros.load(Relaxed)),
                wall: ran.map_or(Duration::ZERO, |(_, _, wall)| wall),
            },
            reach: self.reach_among(&checkpoints),
            trace: (cell.request.recording == Recording::AllSites).then_some(Trace {
                checkpoints,
                values,
            }),
            failed_case: (cell.is_declared() && number != NO_CASE).then_some(FailedCase {
                number,
                has_values: false,
                failing: None,
            }),
            ..Attempt::new(ending)
        })
    }

    /// The switched source does not compile without our runtime, which a test's own cargo lacks.
    fn has_compiled_the_switches(&self, cell: &Cell<'_>, exit: Exit, output: &str) -> bool {
        let is_original = self.binaries.switches.is_some() && cell.request.mutant.is_none();
        is_original && exit != Exit::Code(0) && output.contains(&format!("{RUNTIME_CRATE}`"))
    }

    /// Leaves out the sites of watches.
    pub fn reach_among(&self, checkpoints: &[(u32, u8)]) -> Vec<u32> {
        let end = self
            .binaries
            .switches
            .as_ref()
            .map_or(0, |it| it.first_watch_site);
        checkpoints
            .iter()
            .map(|it| it.0)
            .filter(|&site| site < end)
            .collect()
    }

    fn stack_shift(&self, request: &Request) -> i32 {
        match self.binaries.switches {
            Some(_) => request.limits.stack_shift,
            None => 0,
        }
    }

    fn size_stacks(&self, binary: &TestBinary, shift: i32) {
        let (slot, stacks) = (&self.own.slot, Stacks::new(binary, shift));
        slot.stack_limit.store(stacks.main, Relaxed);
        slot.added_stack.store(stacks.added, Relaxed);
        slot.controls().stack_shift.store(shift, Relaxed);
        slot.controls().default_stack.store(stacks.thread, Relaxed);
        // The test's own thread may exist before the limit is set, and its stack counts against it.
        let memory = self.options.cells.memory_mib.saturating_mul(1 << 20);
        slot.memory_limit
            .store(memory.saturating_add(stacks.added), Relaxed);
    }

    fn recorded_sites(&self, request: &Request) -> usize {
        match (&self.binaries.switches, request.recording) {
            (Some(switches), Recording::AllSites) => switches.site_count,
            (Some(switches), Recording::Functions) => switches.function_count,
            _ => 0,
        }
    }

    /// Puts the request into the slot, where the next process reads it.
    fn submit(&self, request: &Request) {
        let (slot, switch, limits) = (&self.own.slot, self.switch(request), request.limits);
        slot.site
            .store(switch.map_or(NO_SITE, |it| it.site), Relaxed);
        slot.arm.store(switch.map_or(0, |it| it.arm), Relaxed);
        slot.site_count
            .store(self.recorded_sites(request) as u32, Relaxed);
        slot.entropy.store(request.entropy, Relaxed);
        slot.fuel.store(0, Relaxed);
        slot.case.store(NO_CASE, Relaxed);
        let controls = slot.controls();
        controls
            .first_proof
            .store(limits.usual_fuel.unwrap_or(0), Relaxed);
        controls
            .fuel_per_restart
            .store(limits.fuel_per_restart.unwrap_or(0), Relaxed);
        controls
            .confines
            .store((request.confinement == Confinement::On).into(), Relaxed);
        controls.serves_from.store(0, Relaxed);
        controls.values.store(0, Relaxed);
        controls.values_of_cases.store(0, Relaxed);
        controls.aborts.store(0, Relaxed);
        controls.has_spare_stack.store(0, Relaxed);
        controls.own_port_count.store(0, Relaxed);
        slot.fuel_limit.store(limits.fuel.unwrap_or(0), Relaxed);
        slot.cpu_micros_limit
            .store(limits.cpu.as_micros() as u64, Relaxed);
        slot.wall_millis_limit
            .store(limits.wall.as_millis() as u64, Relaxed);
    }

    fn resources(&self) -> Resources<'c> {
        Resources::new(self.program, self.options, self.scratch, self.own.number)
    }
}

/// For some doctests, the build was the test.
fn ending_without_running(binary: &TestBinary) -> Option<Ending> {
    match &binary.kind {
        BinaryKind::Doctest(_, Doctest::Rejected(output)) => {
            Some(ending::of_rejected_doctest(output))
        }
        BinaryKind::Doctest(_, Doctest::Settled(ending)) | BinaryKind::MissingDoctests(ending) => {
            Some(ending.clone())
        }
        _ => None,
    }
}
