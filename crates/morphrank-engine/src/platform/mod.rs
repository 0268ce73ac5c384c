//! Everything that depends on the operating system, apart from the runtime itself.

mod files;
#[cfg(not(target_os = "linux"))]
mod forkless;
#[cfg(target_os = "linux")]
mod linux;
mod mounts;
mod output;
mod process;
mod slot;
#[cfg(unix)]
mod unix;
mod watch;
#[cfg(windows)]
mod windows;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

pub use files::Lock;
pub(crate) use files::{force_remove, open_for_locking, own_binary};
#[cfg(not(target_os = "linux"))]
pub(crate) use forkless::Server;
#[cfg(target_os = "linux")]
pub(crate) use linux::Server;
pub(crate) use mounts::may_be_shared;
pub(crate) use process::{Exit, Process, Ran, run_once};
pub(crate) use slot::SharedSlot;
pub use system::replace_process;
pub(crate) use system::{
    PRIVATE_FOLDERS, describe_signal, free_bytes, limited, link_binary, set_modified, symlink,
};
#[cfg(unix)]
use unix as system;
#[cfg(unix)]
pub(crate) use unix::enter_cell;
pub(crate) use watch::{Watch, watch};
#[cfg(windows)]
use windows as system;

use crate::error::IoContext;
use crate::{Error, Result, Settings};

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Whether cells are forked. If not, the engine needs nothing that only Linux has.
pub(crate) fn forks(settings: &Settings) -> bool {
    cfg!(target_os = "linux") && !settings.no_fork
}

/// Makes Ctrl-C end a run in good order, with [`Error::Interrupted`].
pub fn stop_on_signals() -> Result<()> {
    for signal in system::STOP_SIGNALS {
        signal_hook::flag::register(signal, INTERRUPTED.clone()).cannot("handle signals")?;
    }
    Ok(())
}

/// Makes Ctrl-C end the process at once again, for later work that starts no other.
pub fn end_on_signals() -> Result<()> {
    for signal in system::STOP_SIGNALS {
        signal_hook::flag::register_conditional_default(signal, INTERRUPTED.clone())
            .cannot("handle signals")?;
    }
    check_interrupt()
}

pub(crate) fn check_interrupt() -> Result<()> {
    if INTERRUPTED.load(Ordering::Relaxed) {
        return Err(Error::Interrupted);
    }
    Ok(())
}
