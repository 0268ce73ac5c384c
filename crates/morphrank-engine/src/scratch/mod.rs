//! The scratch folder: a copy of the program, and everything that is built from it.
//!
//! The copy keeps the program's whole path, below `tree/`, so that relative paths which leave the
//! workspace still lead to the copies of what they meant.

mod guard;
mod needs;
mod sync;

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

pub(crate) use guard::Guard;
pub(crate) use sync::{Rules, Verbatim, sync};

use crate::error::IoContext;
use crate::linux::force_remove;
use crate::{Program, Result};

pub(crate) struct Scratch {
    folder: TempDir,
}

impl Scratch {
    pub fn create(program: &Program) -> Result<Self> {
        let mut parent = std::env::temp_dir();
        parent = parent
            .canonicalize()
            .cannot_use("use the temporary folder", &parent)?;
        if parent.starts_with(&program.root) {
            // It would be copied into itself, and would change the user's tree.
            parent = PathBuf::from("/var/tmp");
        }
        let folder = tempfile::Builder::new()
            .prefix("morphrank-")
            .tempdir_in(&parent);
        let folder = folder.cannot_use(
            "create a scratch folder (set TMPDIR to choose another) in",
            &parent,
        )?;
        Ok(Self { folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn tree(&self) -> PathBuf {
        self.path().join("tree")
    }

    pub fn target(&self) -> PathBuf {
        self.path().join("target")
    }

    /// Where the copy of one of the user's absolute paths lies.
    pub fn mirror(&self, original: &Path) -> PathBuf {
        self.tree()
            .join(original.strip_prefix("/").unwrap_or(original))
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
        let _ = force_remove(self.path());
    }
}
