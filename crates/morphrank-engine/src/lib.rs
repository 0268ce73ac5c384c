//! Builds a program's mutants, and runs every relation against them.
//!
//! A binary that calls [`run()`] must call [`play_role`] first thing in `main`, because the engine
//! starts that same binary as cargo's compiler wrapper and test runner.
//!
//! Each layer uses only those below it:
//!
//! | Layer | Job |
//! |---|---|
//! | `entry`, `roles` | Open the backend for a program; play the binary's roles |
//! | `lab` | Try generated relations, fit oracles, classify executions |
//! | `run`, `check` | Lead a run, or a check, through its phases |
//! | `backends` | Make the mutants of one kind of program, and run a cell |
//! | `fill` | Measure the baseline, schedule rows, decide verdicts, reuse and verify cells |
//! | `backend` | Define the trait between the last two |
//! | `config` | Read `morphrank.toml`, and hold the options |
//! | `files`, `process` | Copy and hash files; start, limit and end processes |

mod backend;
mod backends;
mod check;
mod compat;
mod config;
mod entry;
mod error;
mod files;
mod fill;
#[doc(hidden)]
pub mod fuzzing;
#[doc(hidden)]
pub mod internal;
mod lab;
mod process;
mod progress;
mod roles;
mod run;
mod survivors;
#[cfg(test)]
mod tests;

pub use backends::cargo::doctests::left_out as doctests_left_out;
pub use backends::cargo::program::{Program, Selection};
pub use backends::change::Change;
pub use check::Verdict;
pub use compat::*;
pub use config::catalog::{CATALOG, Entry};
pub use config::file::CONFIG_FILE;
pub use config::options::{DEFAULT_MEMORY_MIB, Features, Optimise};
pub use error::Error;
pub use fill::verify::{Difference, Verification};
pub use lab::{Checked, Models};
pub use process::{Lock, end_on_signals, replace_process, stop_on_signals};
pub use progress::Progress;
pub use roles::play_role;

type Result<T, E = Error> = std::result::Result<T, E>;
