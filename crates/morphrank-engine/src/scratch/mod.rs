//! The scratch folder: a copy of the program, and everything that is built from it.
//!
//! The copy keeps the program's whole path, below `tree/`, so that relative paths which leave the
//! workspace still lead to the copies of what they meant.

mod cache;
mod guard;
mod needs;
mod sync;

use std::fs;
use std::path::{Component, Path, PathBuf, Prefix};

pub(crate) use guard::Guard;
pub(crate) use sync::{Rules, Verbatim, hash_file, sync};

use crate::error::IoContext;
use crate::platform::{Lock, force_remove, forks, free_bytes, open_for_locking};
use crate::{Error, Program, Result, Settings};

/// Says which compiler and which morphrank made the build.
const STAMP_FILE: &str = "stamp";
const TURNS_FILE: &str = "turns";
/// What stays between runs. The first three also stay when the stamp has changed.
const KEPT: &[&str] = &[
    cache::LOCK_FILE,
    cache::OWNER_FILE,
    TURNS_FILE,
    STAMP_FILE,
    "tree",
    "target",
    "runtime",
    "units",
    "harness",
    "generated",
];
/// With less than this, a test may fail only because it cannot write.
const LEAST_FREE_BYTES: u64 = 4 << 20;

pub(crate) struct Scratch {
    folder: PathBuf,
    /// What `rustc -vV` prints for the program.
    pub compiler: String,
    /// Cells are forked, and the engine may use all else that only Linux has.
    pub forks: bool,
    _lock: Lock,
}

impl Scratch {
    /// Takes over the folder of the program's last run, or makes one.
    pub fn create(program: &Program, settings: &Settings) -> Result<Self> {
        let (folder, _lock) = cache::claim(settings.cache.as_deref(), &program.root)?;
        let scratch = Self {
            folder,
            compiler: crate::cargo::describe_compiler(program)?,
            forks: forks(settings),
            _lock,
        };
        let (stamp, path) = (scratch.stamp().to_string(), scratch.path().join(STAMP_FILE));
        let is_current = fs::read_to_string(&path).is_ok_and(|it| it == stamp);
        let kept = if is_current { KEPT } else { &KEPT[..3] };
        cache::remove_all_but(scratch.path(), kept)
            .and_then(|()| force_remove(&scratch.target().join("tmp")))
            .and_then(|()| fs::write(&path, stamp))
            .cannot_use("write in", scratch.path())?;
        Ok(scratch)
    }

    /// Of the compiler, and of the code that morphrank links into the program.
    pub fn stamp(&self) -> u64 {
        let runtime = (
            morphrank_runtime::SOURCES,
            morphrank_runtime::COMPILER_FLAGS,
        );
        let own = (runtime, morphrank_harness::SOURCES);
        morphrank_mutate::hash(&(&self.compiler, env!("CARGO_PKG_VERSION"), own))
    }

    /// The one file that all runs of the program in this cache share.
    fn open_turns(&self) -> Result<fs::File> {
        let path = cache::first_place(self.path()).join(TURNS_FILE);
        open_for_locking(&path).cannot_use("open", &path)
    }

    pub fn require_space(&self) -> Result<()> {
        if free_bytes(self.path()).cannot_use("measure", self.path())? < LEAST_FREE_BYTES {
            return Err(Error::Input(format!(
                "the disk of {} is full; free some space, or choose another with --cache, and repeat the command to go on",
                self.path().display()
            )));
        }
        Ok(())
    }

    pub fn path(&self) -> &Path {
        &self.folder
    }

    pub fn tree(&self) -> PathBuf {
        self.path().join("tree")
    }

    pub fn target(&self) -> PathBuf {
        self.path().join("target")
    }

    /// Where the copy of one of the user's absolute paths lies.
    pub fn mirror(&self, original: &Path) -> PathBuf {
        let mut copy = self.tree();
        for part in original.components() {
            match part {
                Component::Prefix(prefix) => match prefix.kind() {
                    Prefix::Disk(it) | Prefix::VerbatimDisk(it) => {
                        copy.push(char::from(it).to_string())
                    }
                    Prefix::UNC(host, share) | Prefix::VerbatimUNC(host, share) => {
                        copy.extend([host, share])
                    }
                    Prefix::Verbatim(name) | Prefix::DeviceNS(name) => copy.push(name),
                },
                Component::RootDir => {}
                _ => copy.push(part),
            }
        }
        copy
    }

    pub fn copy(&self, program: &Program, run_folder: &Path) -> Result<()> {
        needs::copy_program(self, program, run_folder)?;
        // Tests often write into `target/`, and expect it to be there.
        let target = self.mirror(&program.root).join("target");
        fs::create_dir_all(&target).cannot_use("create", &target)
    }

    /// Sets the text of a file in the copy. One that has that text already is not touched, so
    /// that cargo does not rebuild it.
    pub fn write(&self, original: &Path, text: &str) -> Result<()> {
        let path = self.mirror(original);
        if fs::read(&path).is_ok_and(|old| old == text.as_bytes()) {
            return Ok(());
        }
        force_remove(&path)
            .and_then(|()| fs::write(&path, text))
            .cannot_use("write", &path)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = cache::remove_all_but(self.path(), KEPT);
    }
}
