//! Keeps one copy of the program, and runs commands in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, SystemTime};

use super::config::Project;
use super::ending::Execution;
use crate::Result;
use crate::backend::{Confinement, Limits, Request, Times};
use crate::backends::tree::{self, SEED_VARIABLE};
use crate::backends::variables::keep_checks_on;
use crate::error::IoContext;
use crate::files::sync::{Verbatim, sync};
use crate::process::{PRIVATE_FOLDERS, SharedSlot, force_remove, launcher, run_once, set_modified};

const KEPT_OUTPUT_BYTES: usize = 16 << 10;

/// The copy can be set back to either of these.
#[derive(Clone, Copy)]
pub(super) enum Snapshot {
    Unmutated,
    Mutated,
}

pub(super) struct ProgramCopy {
    scratch: PathBuf,
    pub folder: PathBuf,
    /// It keeps the name of the program's folder, which a Python package may need.
    pub tree: PathBuf,
    slot: SharedSlot,
}

impl ProgramCopy {
    pub fn new(project: &Project, scratch: &Path, number: usize, forks: bool) -> Result<Self> {
        let folder = scratch.join(format!("w{number:04}"));
        fs::create_dir_all(&folder).cannot_use("create", &folder)?;
        let copy = Self {
            slot: SharedSlot::new(&folder, forks)?,
            scratch: scratch.to_owned(),
            tree: folder.join("tree").join(project.name()),
            folder,
        };
        // The snapshots lie beside these, out of a mutant's reach.
        let own = PRIVATE_FOLDERS.iter().map(|it| it.1).chain(["tree"]);
        let own = Vec::from_iter(own.map(|it| copy.folder.join(it)));
        copy.slot
            .set_writable(own.iter().chain(&project.writable))?;
        copy.start_over(project)?;
        Ok(copy)
    }

    /// Makes the copy equal to the user's folder, with nothing that a build left.
    pub fn start_over(&self, project: &Project) -> Result<()> {
        tree::copy(&project.folder, &self.tree, |it| project.leaves_out(it))
    }

    pub fn remember(&self, snapshot: Snapshot) -> Result<()> {
        sync(&self.tree, &self.store(snapshot), &mut Verbatim)
    }

    pub fn restore(&self, snapshot: Snapshot) -> Result<()> {
        sync(&self.store(snapshot), &self.tree, &mut Verbatim)
    }

    pub fn store(&self, snapshot: Snapshot) -> PathBuf {
        self.folder.join(match snapshot {
            Snapshot::Unmutated => "unmutated",
            Snapshot::Mutated => "mutated",
        })
    }

    /// Sets a file's text, and keeps its permissions.
    pub fn write(&self, file: &str, text: &str) -> Result<()> {
        let path = self.tree.join(file);
        let replace = || {
            let permissions = fs::metadata(&path)?.permissions();
            force_remove(&path)?;
            fs::write(&path, text)?;
            // The file system's own clock is too coarse to tell one mutant from the next.
            set_modified(&path, SystemTime::now())?;
            fs::set_permissions(&path, permissions)
        };
        replace().cannot_use("write", &path)
    }

    /// A build keeps the user's home, for the caches of its tools. A limit of zero is none.
    pub fn build(&self, line: &str, wall: Duration) -> Result<Execution> {
        self.slot.controls().confines.store(0, Relaxed);
        self.execute(self.shell(line), Limits::of_time(Duration::ZERO, wall), 0)
    }

    /// Runs a relation from a snapshot, so that it sees no file that another wrote.
    pub fn run(&self, line: &str, request: &Request, memory_mib: u64) -> Result<Execution> {
        self.restore(match request.mutant {
            Some(_) => Snapshot::Mutated,
            None => Snapshot::Unmutated,
        })?;
        let mut command = self.shell(line);
        command.env(SEED_VARIABLE, request.seed.to_string());
        for (variable, name) in PRIVATE_FOLDERS {
            let private = self.folder.join(name);
            force_remove(&private)
                .and_then(|()| fs::create_dir(&private))
                .cannot_use("empty", &private)?;
            command.env(variable, private);
        }
        let confines = request.confinement == Confinement::On;
        self.slot
            .controls()
            .confines
            .store(confines.into(), Relaxed);
        let execution = self.execute(command, request.limits, memory_mib)?;
        self.slot.require_confinement()?;
        Ok(execution)
    }

    fn shell(&self, line: &str) -> Command {
        let mut command = launcher::command(&self.scratch, "sh");
        command.args(["-c", line]).current_dir(&self.tree);
        keep_checks_on(&mut command);
        command
    }

    fn execute(&self, command: Command, limits: Limits, memory_mib: u64) -> Result<Execution> {
        let (slot, Limits { cpu, wall, .. }) = (&self.slot, limits);
        // A command with many threads, such as a JVM, may use more processor time than the clock shows.
        let cpu = if cpu < wall { cpu } else { Duration::ZERO };
        slot.cpu_micros_limit.store(cpu.as_micros() as u64, Relaxed);
        slot.wall_millis_limit
            .store(wall.as_micros().div_ceil(1000) as u64, Relaxed);
        slot.memory_limit
            .store(memory_mib.saturating_mul(1 << 20), Relaxed);
        let (exit, output, wall) = run_once(command, slot, KEPT_OUTPUT_BYTES)?;
        let cpu = Duration::from_micros(slot.cpu_micros.load(Relaxed));
        Ok(Execution {
            exit,
            output: output.replace(&format!("{}/", self.tree.display()), ""),
            times: Times { cpu, wall },
        })
    }
}
