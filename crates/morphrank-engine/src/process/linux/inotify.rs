//! Has the kernel tell of writes.

use std::fs;
use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

use crate::process::Watch;

pub(crate) struct Inotify {
    events: OwnedFd,
    folders: Vec<PathBuf>,
    saw_writes: Mutex<bool>,
}

impl Inotify {
    pub fn new(folders: Vec<PathBuf>) -> io::Result<Self> {
        Ok(Self {
            events: inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC)?,
            folders,
            saw_writes: Mutex::new(false),
        })
    }

    /// Watches `folder` and those under it. A folder that is watched already is no error.
    fn add(&self, folder: &Path) -> io::Result<()> {
        let writes = WatchFlags::MODIFY | WatchFlags::CLOSE_WRITE | WatchFlags::ATTRIB;
        let names = WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE;
        inotify::add_watch(
            &self.events,
            folder,
            writes | names | WatchFlags::DELETE_SELF | WatchFlags::MOVE_SELF,
        )?;
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            if entry.file_type()?.is_dir() {
                self.add(&entry.path())?;
            }
        }
        Ok(())
    }
}

impl Watch for Inotify {
    fn reset(&self) -> io::Result<()> {
        self.folders.iter().try_for_each(|it| self.add(it))?;
        self.overlook_writes()
    }

    fn overlook_writes(&self) -> io::Result<()> {
        self.saw_writes();
        *self
            .saw_writes
            .lock()
            .unwrap_or_else(PoisonError::into_inner) = false;
        Ok(())
    }

    fn saw_writes(&self) -> bool {
        let mut any = self
            .saw_writes
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let mut events = [0; 4096];
        while rustix::io::read(&self.events, &mut events).is_ok_and(|length| length > 0) {
            *any = true;
        }
        *any
    }
}
