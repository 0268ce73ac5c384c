//! Gives a cell its process: a fork where that is safe, and otherwise a new one.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use morphrank_harness::protocol::{FOLDER_VARIABLE, SEED_VARIABLE};
use morphrank_runtime::SERVE_VARIABLE;

use super::{Binaries, Request, Worker, environment};
use crate::cargo::TestBinary;
use crate::platform::{Exit, Process, Ran, Server};
use crate::{Error, Result, roles};

const KEPT_OUTPUT_BYTES: usize = 256 << 10;
/// Over all workers. Each server holds two file descriptors.
const MAX_SERVERS: usize = 320;

pub(super) struct Cell<'a> {
    pub binaries: &'a Binaries,
    pub binary: &'a TestBinary,
    /// Of the test, or of the harness of a declared relation's subject.
    pub name: &'a str,
    pub is_declared: bool,
    pub request: &'a Request,
}

/// A binary, a subject and a seed.
type Key = (PathBuf, Option<String>, u64);

#[derive(Default)]
pub(super) struct Servers {
    running: HashMap<Key, Server>,
    /// The harnesses that have threads by the time that they have drawn their cases.
    unforkable: HashSet<Key>,
}

impl Cell<'_> {
    /// A harness draws its cases as it starts, and must do so unmutated.
    fn drawing(&self) -> Request {
        Request {
            switch: None,
            fuel: None,
            cpu: Duration::ZERO,
            ..*self.request
        }
    }
}

impl Worker<'_> {
    /// `None` if a harness did not get to the end of drawing its cases.
    pub(super) fn start(&mut self, cell: &Cell<'_>) -> Result<Option<Ran>> {
        let launch = &cell.binary.launch;
        let subject = cell.is_declared.then(|| cell.name.to_owned());
        let key = (launch.binary.clone(), subject, cell.request.seed);
        if !self.slot.forks || self.servers.unforkable.contains(&key) {
            return self.spawn(cell);
        }
        // A server whose working folder was deleted and restored would still be in the old one.
        let mut server = (self.servers.running.remove(&key)).filter(|it| it.is_in(&launch.folder));
        if server.is_none() {
            server = self.start_server(cell)?;
        }
        if server.is_none() && self.slot.has_threads.load(Relaxed) != 0 {
            self.servers.unforkable.insert(key);
            return self.spawn(cell);
        }
        self.submit(cell.request);
        let Some(mut server) = server else {
            return Ok(None);
        };
        // `--verify` starts afresh, and so checks the proof against the clock.
        let ran = server.run(&self.slot, !cell.binaries.start_afresh)?;
        if ran.0 != Exit::ServerLost {
            self.servers.running.insert(key, server);
        }
        Ok(Some(ran))
    }

    fn spawn(&self, cell: &Cell<'_>) -> Result<Option<Ran>> {
        let command = self.prepared(self.launched(cell), cell, cell.name);
        if !cell.is_declared {
            self.submit(cell.request);
            let process = Process::start(command, &self.slot, KEPT_OUTPUT_BYTES)?;
            return process.finish().map(Some);
        }
        self.submit(&cell.drawing());
        let mut process = Process::start(command, &self.slot, KEPT_OUTPUT_BYTES)?;
        let has_drawn = process.awaits_request()?;
        self.submit(cell.request);
        has_drawn.then(|| process.finish()).transpose()
    }

    fn start_server(&mut self, cell: &Cell<'_>) -> Result<Option<Server>> {
        if self.servers.running.len() * self.shop.settings.jobs >= MAX_SERVERS {
            self.servers.running.clear();
        }
        self.submit(&cell.drawing());
        let start = |command| Server::start(command, &self.slot, KEPT_OUTPUT_BYTES);
        let own = Command::new(&cell.binary.launch.binary);
        if cell.is_declared {
            return start(self.prepared(own, cell, cell.name));
        }
        if !cell.binaries.start_afresh {
            let mut command = self.prepared(own, cell, roles::TEST_NAME);
            command.env(SERVE_VARIABLE, "1");
            if let Some(server) = start(command)? {
                return Ok(Some(server));
            }
        }
        // The launcher has no threads, and can end even the processes that leave their group.
        let lost = || Error::Bug("the process that starts tests ended early".to_owned());
        let launcher = start(self.prepared(self.launched(cell), cell, roles::TEST_NAME))?;
        launcher.ok_or_else(lost).map(Some)
    }

    fn launched(&self, cell: &Cell<'_>) -> Command {
        roles::launched(self.shop.scratch.path(), &cell.binary.launch.binary)
    }

    fn prepared(&self, mut command: Command, cell: &Cell<'_>, name: &str) -> Command {
        if cell.binary.has_libtest {
            command.args([
                name,
                "--exact",
                "--test-threads=1",
                "--color=never",
                "--quiet",
            ]);
            let mut arguments = self.shop.settings.test_args.iter();
            let runs_ignored = arguments.any(|it| it == "--ignored" || it == "--include-ignored");
            command.args(runs_ignored.then_some("--include-ignored"));
        }
        let (seed, is_switched) = (cell.request.seed, cell.binaries.are_switched);
        environment::prepare(&mut command, cell.binary, &self.private, seed, is_switched);
        command.envs(self.resources.environment());
        if cell.is_declared {
            command
                .arg("--nocapture")
                .env(FOLDER_VARIABLE, &self.private)
                .env(SEED_VARIABLE, seed.to_string());
        }
        command
    }
}
