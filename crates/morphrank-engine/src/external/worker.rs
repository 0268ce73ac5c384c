//! One copy of the program, and the commands that run in it.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, SystemTime};

use morphrank_matrix::Cause;

use super::Project;
use crate::error::IoContext;
use crate::platform::{
    Exit, PRIVATE_FOLDERS, SharedSlot, describe_signal, force_remove, run_once, set_modified,
};
use crate::scratch::{Rules, Verbatim, sync};
use crate::{Result, Settings, roles};

const SEED_VARIABLE: &str = "MORPHRANK_SEED";
const LONGEST_UNMUTATED_RUN: Duration = Duration::from_secs(120);
const KEPT_OUTPUT_BYTES: usize = 16 << 10;
const DETAIL_LINES: usize = 12;
const LONGEST_LINE: usize = 200;
/// What Python, Java, C++, C and GNU tools say when an allocation is refused.
const OUT_OF_MEMORY: [&str; 4] = [
    "MemoryError",
    "bad_alloc",
    "Cannot allocate memory",
    "memory exhausted",
];

/// A limit of zero is none.
#[derive(Clone, Copy, Default)]
pub(super) struct Limits {
    pub cpu: Duration,
    pub wall: Duration,
    pub memory_mib: u64,
}

impl Limits {
    pub fn unmutated(settings: &Settings) -> Self {
        Self {
            cpu: Duration::ZERO,
            wall: settings.timeout.unwrap_or(LONGEST_UNMUTATED_RUN),
            memory_mib: settings.memory_mib,
        }
    }
}

/// How one command went.
pub(super) struct Attempt {
    pub exit: Exit,
    pub output: String,
    pub cpu: Duration,
    pub wall: Duration,
    /// The clock stopped it, which a busy machine can cause too.
    pub is_late: bool,
}

impl Attempt {
    pub fn passed(&self) -> bool {
        self.exit == Exit::Code(0)
    }

    /// Of a command that did not pass.
    pub fn cause(&self) -> Cause {
        match self.exit {
            Exit::OutOfTime => Cause::Hang,
            _ if OUT_OF_MEMORY.iter().any(|it| self.output.contains(it)) => Cause::Memory,
            // A shell gives 128 plus the signal that ended its child.
            Exit::Code(129..160) | Exit::Signal(_) | Exit::ServerLost => Cause::Crash,
            Exit::Code(_) => Cause::Violation,
        }
    }

    /// One line on a failure.
    pub fn summary(&self) -> String {
        let detail = self.detail();
        let mut lines = detail.lines();
        let ends: Vec<&str> = lines.next().into_iter().chain(lines.last()).collect();
        let advice = match self.cause() {
            Cause::Hang => " (raise the limit with --timeout)",
            Cause::Memory => " (raise the limit with --memory)",
            _ => "",
        };
        ends.join(": ") + advice
    }

    /// How it ended, and the last lines that it wrote.
    pub fn detail(&self) -> String {
        let ending = match self.exit {
            Exit::Code(code) => format!("exited with code {code}"),
            Exit::Signal(signal) => describe_signal(signal),
            Exit::OutOfTime => return "ran out of time".to_owned(),
            Exit::ServerLost => "ended its parent process".to_owned(),
        };
        let lines: Vec<&str> = self.output.trim_end().lines().collect();
        let last = lines[lines.len().saturating_sub(DETAIL_LINES)..].iter();
        let cut = |line: &&str| {
            "\n".chars()
                .chain(line.chars().take(LONGEST_LINE))
                .collect::<String>()
        };
        ending + &last.map(cut).collect::<String>()
    }
}

/// What the copy can be set back to.
#[derive(Clone, Copy)]
pub(super) enum Snapshot {
    Unmutated,
    Mutated,
}

pub(super) struct Worker {
    scratch: PathBuf,
    folder: PathBuf,
    /// The copy. It keeps the name of the program's folder, which a Python package may need.
    tree: PathBuf,
    slot: SharedSlot,
}

impl Worker {
    /// `folder` is new, and lies in `scratch`.
    pub fn new(project: &Project, scratch: &Path, folder: PathBuf, forks: bool) -> Result<Self> {
        let tree = folder.join("tree").join(project.name());
        sync(&project.folder, &tree, &mut Copying { project, scratch })?;
        Ok(Self {
            slot: SharedSlot::new(&folder, forks)?,
            scratch: scratch.to_owned(),
            folder,
            tree,
        })
    }

    pub fn remember(&self, snapshot: Snapshot) -> Result<()> {
        sync(&self.tree, &self.store(snapshot), &mut Verbatim)
    }

    pub fn restore(&self, snapshot: Snapshot) -> Result<()> {
        sync(&self.store(snapshot), &self.tree, &mut Verbatim)
    }

    fn store(&self, snapshot: Snapshot) -> PathBuf {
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

    /// A build keeps the user's home, for the caches of its tools.
    pub fn build(&self, line: &str, wall: Duration) -> Result<Attempt> {
        let limits = Limits {
            wall,
            ..Limits::default()
        };
        self.execute(self.shell(line), limits)
    }

    /// Runs a relation from `snapshot`, so that it sees no file that another wrote.
    pub fn attempt(
        &self,
        line: &str,
        snapshot: Snapshot,
        seed: u64,
        limits: Limits,
    ) -> Result<Attempt> {
        self.restore(snapshot)?;
        let mut command = self.shell(line);
        command.env(SEED_VARIABLE, seed.to_string());
        for (variable, name) in PRIVATE_FOLDERS {
            let private = self.folder.join(name);
            force_remove(&private)
                .and_then(|()| fs::create_dir(&private))
                .cannot_use("empty", &private)?;
            command.env(variable, private);
        }
        self.execute(command, limits)
    }

    fn shell(&self, line: &str) -> Command {
        let mut command = roles::launched(&self.scratch, "sh");
        command.args(["-c", line]).current_dir(&self.tree);
        command
    }

    fn execute(&self, command: Command, limits: Limits) -> Result<Attempt> {
        let slot = &self.slot;
        slot.cpu_micros_limit
            .store(limits.cpu.as_micros() as u64, Relaxed);
        slot.wall_millis_limit
            .store(limits.wall.as_micros().div_ceil(1000) as u64, Relaxed);
        slot.memory_limit
            .store(limits.memory_mib.saturating_mul(1 << 20), Relaxed);
        let (exit, output, wall) = run_once(command, slot, KEPT_OUTPUT_BYTES)?;
        Ok(Attempt {
            exit,
            wall,
            cpu: Duration::from_micros(slot.cpu_micros.load(Relaxed)),
            is_late: slot.out_of_time.load(Relaxed) != 0,
            output: output.replace(&format!("{}/", self.tree.display()), ""),
        })
    }
}

struct Copying<'a> {
    project: &'a Project,
    scratch: &'a Path,
}

impl Rules for Copying<'_> {
    fn leaves_out(&mut self, folder: &Path) -> bool {
        folder == self.scratch || self.project.leaves_out(folder)
    }

    /// A link within the program leads to the copy, and any other to where it led before.
    fn link_target(&mut self, link: &Path) -> io::Result<PathBuf> {
        let (root, real) = (&self.project.folder, link.canonicalize()?);
        let Ok(inside) = real.strip_prefix(root) else {
            return Ok(real);
        };
        let depth = link.components().count() - root.components().count() - 1;
        Ok(Path::new(&format!("./{}", "../".repeat(depth))).join(inside))
    }
}
