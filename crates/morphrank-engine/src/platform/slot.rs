//! Creates the memory that a worker shares with its processes.

use std::fs::File;
use std::io::Write;
use std::ops::Deref;
use std::os::fd::AsRawFd;
use std::sync::atomic::Ordering::Relaxed;

use morphrank_runtime::{MAGIC, NO_SITE, Slot};
use rustix::fs::{MemfdFlags, memfd_create};

use crate::error::IoContext;
use crate::{Error, Result};

pub(crate) struct SharedSlot {
    file: File,
    slot: &'static Slot,
}

impl SharedSlot {
    pub fn new() -> Result<Self> {
        let action = "create shared memory";
        let mut file = File::from(memfd_create("morphrank", MemfdFlags::CLOEXEC).cannot(action)?);
        file.write_all(&MAGIC.to_ne_bytes()).cannot(action)?;
        file.set_len(size_of::<Slot>() as u64).cannot(action)?;
        let slot = Slot::map(file.as_raw_fd()).ok_or_else(|| Error::Io {
            action: "cannot map shared memory".to_owned(),
            cause: std::io::Error::last_os_error(),
        })?;
        slot.site.store(NO_SITE, Relaxed);
        Ok(Self { file, slot })
    }

    /// Where other processes can open it. The padding keeps the size of the environment, and so
    /// the addresses on the stack, the same for every worker.
    pub fn path(&self) -> String {
        format!(
            "{:/>32}",
            format!("/proc/{}/fd/{}", std::process::id(), self.file.as_raw_fd())
        )
    }

    /// The sites, of the first `count`, that were reached since the last call.
    pub fn take_reach(&self, count: usize) -> Vec<u32> {
        let reached = (0..)
            .zip(&self.reach[..count])
            .filter(|(_, flag)| flag.load(Relaxed) != 0);
        let take = |(site, flag): (u32, &std::sync::atomic::AtomicU8)| {
            flag.store(0, Relaxed);
            site
        };
        reached.map(take).collect()
    }
}

impl Deref for SharedSlot {
    type Target = Slot;

    fn deref(&self) -> &Slot {
        self.slot
    }
}
