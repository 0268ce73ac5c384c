//! Starts the runner's processes in one copy of the program, and has them run cells.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::copy::{ProgramCopy, Start};
use super::ending::{Execution, Failure};
use super::job::{Collection, Report, Setting};
use super::setup::Setup;
use crate::backend::{Attempt, Confinement, Limits, Recording, Request, Times};
use crate::error::IoContext;
use crate::process::{Exit, Ran, Server, SharedSlot, force_remove, run_once};
use crate::{Error, Result};

const KEPT_OUTPUT_BYTES: usize = 16 << 10;
const LONGEST_FIRST_COLLECTION: Duration = Duration::from_secs(600);
/// A later collection gets these floors, and the multiple of what the first one took.
const COLLECTION_FUEL: (u64, u64) = (400_000_000, 20);
const COLLECTION_TIME: (Duration, u32) = (Duration::from_secs(20), 5);

/// Says what an interpreter has from its start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Version {
    pub mutant: Option<usize>,
    pub has_probes: bool,
}

/// A session is an interpreter that has collected the tests, or has failed to.
pub(super) struct Session {
    is_confined: bool,
    /// It is `None` where no fork is safe.
    server: Option<Server>,
    /// It is set if the server can collect again, and holds the modules that it may have read.
    read_modules: Option<BTreeSet<usize>>,
    pub collection: Result<Collection, Failure>,
    /// These sites were reached before any test ran. They are sorted.
    pub early: Vec<u32>,
}

/// A spare is a server of an earlier version that can collect again.
struct Spare {
    server: Server,
    is_confined: bool,
    /// A plugin may have read these as pytest started, so it would not see their mutants.
    read_modules: BTreeSet<usize>,
}

pub(super) struct Lane<'a> {
    /// They are all of one version. They come first, so that they end before their files go.
    sessions: Vec<Session>,
    spare: Option<Spare>,
    version: Version,
    copy: ProgramCopy<'a>,
    slot: SharedSlot,
    folder: PathBuf,
    /// The file with the request holds this setting, under this number.
    written: (u32, Option<Setting>),
}

impl<'a> Lane<'a> {
    pub fn new(setup: &Setup<'a>, number: usize) -> Result<Self> {
        let folder = setup.scratch.path.join(format!("w{number:04}"));
        let copy = setup.new_copy(&folder)?;
        let (slot, replies) = (
            SharedSlot::new(&folder, setup.forks)?,
            folder.join("replies"),
        );
        fs::create_dir(&replies).cannot_use("create", &replies)?;
        let own = [&copy.parts()[..], &[replies, setup.caches.clone()]].concat();
        slot.set_writable(own.iter().chain(&setup.program.config.writable))?;
        slot.memory_limit.store(
            setup.options.cells.memory_mib.saturating_mul(1 << 20),
            Relaxed,
        );
        Ok(Self {
            sessions: Vec::new(),
            spare: None,
            version: Version {
                mutant: None,
                has_probes: false,
            },
            copy,
            slot,
            folder,
            written: (0, None),
        })
    }

    /// Gives the session of this version, and starts it if need be.
    pub fn session(
        &mut self,
        setup: &Setup<'_>,
        version: Version,
        is_confined: bool,
    ) -> Result<&mut Session> {
        let earlier = std::mem::replace(&mut self.version, version);
        if earlier != version {
            let spare = self.sessions.drain(..).find_map(|it| {
                Some(Spare {
                    server: it.server?,
                    is_confined: it.is_confined,
                    read_modules: it.read_modules?,
                })
            });
            let mutants = [earlier.mutant, version.mutant].into_iter().flatten();
            let edited = Vec::from_iter(mutants.map(|it| &setup.program.mutation(it).0.path));
            let is_edited = |&module: &usize| edited.contains(&&setup.program.modules[module].path);
            self.spare = spare.filter(|it| {
                earlier.has_probes == version.has_probes && !it.read_modules.iter().any(is_edited)
            });
        }
        let at = self
            .sessions
            .iter()
            .position(|it| it.is_confined == is_confined);
        if at.is_none() {
            let session = self.collect(setup, is_confined)?;
            self.sessions.push(session);
        }
        let last = self.sessions.len() - 1;
        Ok(&mut self.sessions[at.unwrap_or(last)])
    }

    fn collect(&mut self, setup: &Setup<'_>, is_confined: bool) -> Result<Session> {
        let usual = setup
            .usual_collection
            .get()
            .map(|it| COLLECTION_TIME.0 + it.1 * COLLECTION_TIME.1);
        let given = setup
            .options
            .cells
            .build_timeout
            .filter(|_| self.version.mutant.is_some());
        let limit = given.or(usual).unwrap_or(LONGEST_FIRST_COLLECTION);
        let reply = self.folder.join("replies/collection.json");
        force_remove(&reply).cannot_use("remove", &reply)?;
        self.prepare(setup, Start::Original, self.version, setup.options.seed)?;
        self.set_request(None, Limits::of_time(Duration::ZERO, limit), is_confined)?;
        let is_usable =
            |it: &Spare| it.is_confined == is_confined && it.server.is_in(&self.copy.root);
        let spare = self.spare.take().filter(is_usable);
        let (spare, read_modules) = spare.map(|it| (it.server, it.read_modules)).unzip();
        let (mut server, ran) = match setup.forks {
            true => self.start_server(setup, spare)?,
            false => (None, self.spawn(setup)?),
        };
        let opened = self.copy.take_opened();
        let mut read_modules = read_modules.unwrap_or_default();
        read_modules.extend(&opened);
        let (execution, early) = self.results(setup, ran, opened, Recording::AllSites)?;
        let collection = match execution.report {
            Some(Report::Passed) => {
                let text = fs::read_to_string(&reply).cannot_use("read", &reply)?;
                let read = serde_json::from_str::<Collection>(&text);
                let mut collection = read
                    .map_err(|it| Error::Bug(format!("the runner's reply cannot be read: {it}")))?;
                collection
                    .errors
                    .values_mut()
                    .chain(collection.tests.iter_mut().map(|it| &mut it.0))
                    .for_each(|it| *it = self.shortened(it));
                server = server
                    .filter(|_| collection.obstacle.is_none())
                    .map(|it| it.nested(collection.is_branch));
                setup
                    .usual_collection
                    .get_or_init(|| (execution.fuel, execution.times.wall));
                Ok(collection)
            }
            _ => Err(execution.failure()),
        };
        // The files of an earlier session are made anew by this one, which collects the same version.
        self.copy.remember_collection()?;
        let is_reusable =
            self.copy.sees_opens() && collection.as_ref().is_ok_and(|it| it.is_branch);
        Ok(Session {
            is_confined,
            server,
            read_modules: is_reusable.then_some(read_modules),
            collection,
            early,
        })
    }

    fn start_server(
        &mut self,
        setup: &Setup<'_>,
        spare: Option<Server>,
    ) -> Result<(Option<Server>, Ran)> {
        let started = match spare {
            Some(server) => Some(server),
            None => {
                let command = setup.command(&self.copy, &self.folder.join("request.json"), true)?;
                Server::start(command, &self.slot, KEPT_OUTPUT_BYTES)?
            }
        };
        let Some(mut server) = started else {
            self.slot.require_confinement()?;
            // A process of its own tells why.
            return Ok((None, self.spawn(setup)?));
        };
        match server.run(&self.slot, false) {
            Ok((Exit::ServerLost, output, time)) => Ok((None, (server.end()?, output, time))),
            Ok(ran) => Ok((Some(server), ran)),
            Err(error) => server.end().and(Err(error)),
        }
    }

    fn spawn(&mut self, setup: &Setup<'_>) -> Result<Ran> {
        let command = setup.command(&self.copy, &self.folder.join("request.json"), false)?;
        run_once(command, &self.slot, KEPT_OUTPUT_BYTES)
    }

    /// Runs one column. The second result tells whether it used a fixed port.
    pub fn run(
        &mut self,
        setup: &Setup<'_>,
        version: Version,
        column: &str,
        request: &Request,
    ) -> Result<(Attempt, bool)> {
        let (is_confined, loaded) = (
            request.confinement == Confinement::On,
            Version {
                mutant: request.mutant,
                ..version
            },
        );
        let mut server = None;
        if setup.forks && !request.is_reference {
            let session = self.session(setup, version, is_confined)?;
            if let Err(failure) = &session.collection {
                return Ok((failure.attempt(), false));
            }
            // One collection may run more of the program than another.
            let is_too_late = |it: usize| {
                loaded != version
                    && session
                        .early
                        .binary_search(&setup.sites.of_mutants[it])
                        .is_ok()
            };
            if !request.mutant.is_some_and(is_too_late) {
                server = session.server.take();
            }
        }
        let start = if server.is_some() {
            Start::Collected
        } else {
            Start::Original
        };
        self.prepare(setup, start, loaded, request.seed)?;
        self.slot.entropy.store(request.entropy, Relaxed);
        let mut limits = request.limits;
        if let (None, Some((_, time))) = (&server, setup.usual_collection.get()) {
            // The limits may come from a fork, which had no interpreter to start.
            (limits.cpu, limits.wall) = (
                limits.cpu + *time * COLLECTION_TIME.1,
                limits.wall + *time * COLLECTION_TIME.1,
            );
        }
        self.set_request(Some(column), limits, is_confined)?;
        let ran = match server {
            None => self.spawn(setup)?,
            Some(mut server) => {
                let ran = server.run(&self.slot, false)?;
                if ran.0 == Exit::ServerLost {
                    self.sessions.clear();
                    server.end()?;
                } else {
                    self.session(setup, version, is_confined)?.server = Some(server);
                }
                ran
            }
        };
        let opened = self.copy.take_opened();
        let (execution, reach) = self.results(setup, ran, opened, request.recording)?;
        let attempt = Attempt {
            reach,
            ..execution.attempt(request.mutant.is_some())
        };
        Ok((attempt, self.slot.used_shared_resource.load(Relaxed) != 0))
    }

    /// Readies the files, and the request that the runner reads.
    fn prepare(
        &mut self,
        setup: &Setup<'_>,
        start: Start,
        version: Version,
        seed: u64,
    ) -> Result<()> {
        self.copy.reset(start, version.mutant)?;
        self.copy.take_opened();
        let usual = setup.usual_collection.get();
        let setting = Setting {
            mutant: version.mutant,
            seed,
            has_probes: version.has_probes,
            audits_reads: version.has_probes && !self.copy.sees_opens(),
            import_fuel: usual.map_or(0, |it| COLLECTION_FUEL.0 + it.0 * COLLECTION_FUEL.1),
        };
        if self.written.1 != Some(setting) {
            self.written = (self.written.0 + 1, Some(setting));
            let request = setting.request(
                self.written.0,
                setup.program,
                &self.folder.join("replies/collection.json"),
            );
            let path = self.folder.join("request.json");
            force_remove(&path)
                .and_then(|()| fs::write(&path, request.to_string()))
                .cannot_use("write", &path)?;
        }
        self.slot.site.store(self.written.0, Relaxed);
        Ok(())
    }

    /// Without a column, it asks for a collection.
    fn set_request(&self, column: Option<&str>, limits: Limits, is_confined: bool) -> Result<()> {
        let (slot, name) = (&self.slot, column.unwrap_or_default());
        if !slot.test_name.set(name.as_bytes()) {
            return Err(Error::Input(format!(
                "the name of the test `{name:.100}...` has over 4,095 bytes; give its case a shorter id"
            )));
        }
        slot.arm.store(column.is_none().into(), Relaxed);
        slot.fuel_limit.store(limits.fuel.unwrap_or(0), Relaxed);
        slot.cpu_micros_limit
            .store(limits.cpu.as_micros() as u64, Relaxed);
        slot.wall_millis_limit
            .store(limits.wall.as_micros().div_ceil(1000) as u64, Relaxed);
        slot.controls()
            .fuel_per_restart
            .store(limits.fuel_per_restart.unwrap_or(0), Relaxed);
        slot.controls().confines.store(is_confined.into(), Relaxed);
        slot.fuel.store(0, Relaxed);
        for result in [
            &slot.case,
            &slot.out_of_fuel,
            &slot.used_shared_resource,
            &slot.wait_status,
        ] {
            result.store(0, Relaxed);
        }
        Ok(())
    }

    /// Gives how a process ended, and what it reached. Whoever opens a module's file may run any of it.
    fn results(
        &self,
        setup: &Setup<'_>,
        (exit, output, wall): Ran,
        opened: Vec<usize>,
        recording: Recording,
    ) -> Result<(Execution, Vec<u32>)> {
        self.slot.require_confinement()?;
        let (slot, sites) = (&self.slot, &setup.sites);
        let mut reach = Vec::from_iter(slot.take_reach(sites.count).into_iter().map(|it| it.0));
        reach.extend(opened.into_iter().flat_map(|it| sites.files[it].all()));
        reach
            .retain(|&it| recording == Recording::AllSites || (it as usize) < sites.function_count);
        reach.sort_unstable();
        reach.dedup();
        let execution = Execution {
            exit,
            report: Report::of(slot.case.load(Relaxed)),
            text: self.shortened(&String::from_utf8_lossy(&Vec::from_iter(
                slot.test_name.bytes(),
            ))),
            output: self.shortened(&output),
            is_out_of_fuel: slot.out_of_fuel.load(Relaxed) != 0,
            fuel: slot.fuel.load(Relaxed),
            times: Times {
                cpu: Duration::from_micros(slot.cpu_micros.load(Relaxed)),
                wall,
            },
        };
        Ok((execution, reach))
    }

    /// Makes the paths in a text lead from the program's folder.
    fn shortened(&self, text: &str) -> String {
        text.replace(
            &format!("{}{}", self.copy.root.display(), std::path::MAIN_SEPARATOR),
            "",
        )
    }
}
