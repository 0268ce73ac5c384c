//! Everything that depends on the operating system, apart from the runtime itself.

mod files;
mod server;
mod slot;
mod watch;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

pub use files::Lock;
pub(crate) use files::{force_remove, free_bytes, symlink};
pub(crate) use server::{Exit, Server, replace_process};
pub(crate) use slot::SharedSlot;
pub(crate) use watch::Watch;

use crate::error::IoContext;
use crate::{Error, Result};

static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Makes Ctrl-C end a run in good order, with [`Error::Interrupted`].
pub fn stop_on_signals() -> Result<()> {
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::flag::register(signal, INTERRUPTED.clone()).cannot("handle signals")?;
    }
    Ok(())
}

/// Makes Ctrl-C end the process at once again, for later work that starts no other.
pub fn end_on_signals() -> Result<()> {
    for signal in [SIGINT, SIGTERM, SIGHUP] {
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
