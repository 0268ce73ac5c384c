//! Keeps the scratch folder, which holds a copy of the program, and everything that is built from it.
//!
//! The copy keeps the program's whole path, below `tree/`, so that relative paths which leave the
//! workspace still lead to the copies of what they meant.

mod guard;
mod manifests;
mod needs;
mod reads;

use std::fs;
use std::path::{Component, Path, PathBuf, Prefix};
use std::sync::Arc;

use cargo_metadata::Metadata;

pub(crate) use self::guard::Guard;
pub(crate) use self::reads::{Readers, Reads};
use super::lock_file::LockFile;
use super::platform::Platform;
use super::workspace::ask_compiler;
use crate::Result;
use crate::config::options::Options;
use crate::error::IoContext;
use crate::files::cache;
use crate::files::sync::{Verbatim, sync};
use crate::files::text::write_if_changed;
use crate::process::{Lock, force_remove, forks, open_for_locking};

/// This file says which compiler and which morphrank made the build.
const STAMP_FILE: &str = "stamp";
const TURNS_FILE: &str = "turns";
/// This file lists the files that morphrank's own output has been sent to.
pub(crate) const OUTPUTS_FILE: &str = "outputs";
/// This file says what the program's own crates were last built from.
pub(crate) const BUILT_FROM_FILE: &str = "built-from";
/// This file says what rustc has refused in the switched source.
pub(crate) const REFUSALS_FILE: &str = "refusals";
/// This file lists the tests of each integration test's binary.
pub(crate) const LISTINGS_FILE: &str = "listings";
/// These stay between runs. The first three also stay when the stamp has changed.
const KEPT: &[&str] = &[
    cache::LOCK_FILE,
    cache::OWNER_FILE,
    TURNS_FILE,
    STAMP_FILE,
    OUTPUTS_FILE,
    BUILT_FROM_FILE,
    REFUSALS_FILE,
    LISTINGS_FILE,
    "tree",
    "target",
    "runtime",
    "units",
    "harness",
    "library",
    "generated",
];

pub(crate) struct Scratch {
    folder: PathBuf,
    /// This is what `rustc -vV` prints for the program.
    pub compiler: String,
    pub platform: Platform,
    /// Cells are forked, and the engine may use all else that only Linux has.
    pub forks: bool,
    pub reads: Arc<Reads>,
    /// It is set for a lane, and is the scratch folder that holds it.
    pub outer: Option<PathBuf>,
    _lock: Option<Lock>,
}

impl Scratch {
    /// Takes over the folder of the program's last run, or makes one.
    ///
    /// cargo starts in `start`, and builds for the `chosen` platform.
    pub fn create(
        root: &Path,
        start: &Path,
        chosen: Option<&str>,
        options: &Options,
    ) -> Result<Self> {
        let (folder, lock) = cache::claim(options.cache.as_deref(), root)?;
        let compiler = ask_compiler(start, &["-vV"])?;
        let scratch = Self {
            folder,
            platform: Platform::find(start, &compiler, chosen)?,
            compiler,
            forks: forks(options.cells.no_fork),
            reads: Arc::default(),
            outer: None,
            _lock: Some(lock),
        };
        let (stamp, path) = (scratch.stamp().to_string(), scratch.path().join(STAMP_FILE));
        let is_current = fs::read_to_string(&path).is_ok_and(|it| it == stamp);
        let kept = if is_current { KEPT } else { &KEPT[..3] };
        cache::remove_all_but(scratch.path(), kept)
            .and_then(|()| {
                scratch
                    .temporary_folders()
                    .iter()
                    .try_for_each(|it| force_remove(it))
            })
            .and_then(|()| fs::write(&path, stamp))
            .cannot_use("write in", scratch.path())?;
        Ok(scratch)
    }

    /// Makes a scratch folder inside this one, which lasts only as long as the run. What is opened in
    /// its copy counts as opened in this one's.
    pub fn lane(&self, number: usize) -> Result<Self> {
        let folder = self.path().join(format!("lane{number}"));
        force_remove(&folder)
            .and_then(|()| fs::create_dir(&folder))
            .cannot_use("create", &folder)?;
        let outputs = self.path().join(OUTPUTS_FILE);
        sync(&outputs, &folder.join(OUTPUTS_FILE), &mut Verbatim)?;
        let lane = Self {
            folder,
            compiler: self.compiler.clone(),
            platform: self.platform.clone(),
            forks: self.forks,
            reads: Arc::default(),
            outer: Some(self.folder.clone()),
            _lock: None,
        };
        self.reads
            .include(lane.reads.clone(), [lane.tree(), self.tree()]);
        Ok(lane)
    }

    /// Hashes the compiler, and the code that morphrank links into the program.
    pub fn stamp(&self) -> u64 {
        let runtime = (
            morphrank_runtime::SOURCES,
            morphrank_runtime::COMPILER_FLAGS,
        );
        let own = (runtime, morphrank_harness::SOURCES);
        morphrank_mutate::hash(&(&self.compiler, env!("CARGO_PKG_VERSION"), own))
    }

    /// Opens the one file that all runs of the program in this cache share.
    fn open_turns(&self) -> Result<fs::File> {
        let path = cache::first_place(self.outer.as_ref().unwrap_or(&self.folder)).join(TURNS_FILE);
        open_for_locking(&path).cannot_use("open", &path)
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

    /// Lists the folders that `CARGO_TARGET_TMPDIR` can name. Each platform that is built for has one.
    fn temporary_folders(&self) -> Vec<PathBuf> {
        let inner = fs::read_dir(self.target()).into_iter().flatten().flatten();
        let is_platform = |it: &PathBuf| it.join("CACHEDIR.TAG").is_file() && !it.ends_with("tmp");
        let platforms = inner.map(|it| it.path()).filter(is_platform);
        platforms
            .chain([self.target()])
            .map(|it| it.join("tmp"))
            .collect()
    }

    /// Gives the place of the copy of one of the user's absolute paths.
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

    /// `root` is the workspace's, and cargo starts in `start`. Both are canonical.
    pub fn copy(
        &self,
        root: &Path,
        start: &Path,
        metadata: &Metadata,
        run_folder: &Path,
    ) -> Result<()> {
        for manifest in needs::copy_program(self, [root, start], metadata, run_folder)? {
            manifests::lead_into_copy(&self.mirror(&manifest), |it| self.mirror(it))?;
        }
        // Tests often write into `target/`, and expect it to be there.
        let target = self.mirror(root).join("target");
        fs::create_dir_all(&target).cannot_use("create", &target)
    }

    /// `root` is the user's workspace.
    pub(super) fn lock_file(&self, root: &Path) -> LockFile {
        LockFile::parse(
            &fs::read_to_string(self.mirror(root).join("Cargo.lock")).unwrap_or_default(),
        )
    }

    /// Sets the text of a file in the copy.
    pub fn write(&self, original: &Path, text: &str) -> Result<()> {
        write_if_changed(&self.mirror(original), text)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = cache::remove_all_but(self.path(), KEPT);
    }
}
