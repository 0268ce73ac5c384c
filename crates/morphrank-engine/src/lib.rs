//! Mutants → one build → cells.
//!
//! A binary that calls [`run`] must call [`play_role`] first thing in `main`, because the engine
//! starts that same binary as cargo's compiler wrapper and test runner.

mod assemble;
mod baseline;
mod batch;
mod builder;
mod cargo;
mod cells;
mod changed;
mod check;
pub mod classify;
mod column;
mod declared;
mod diff;
mod doctests;
mod draw;
mod error;
pub mod external;
#[doc(hidden)]
pub mod fuzzing;
mod listing;
mod optimise;
mod oracle;
mod pipeline;
mod platform;
mod program;
mod reuse;
mod roles;
mod rows;
mod schedule;
mod scratch;
mod settings;
mod suite;
mod survey;
mod switched;
mod table;
mod timed;
pub mod trial;
mod verify;

pub use changed::Change;
pub use check::{Checked, Models, Verdict, check};
pub use declared::{CATALOG, CONFIG_FILE, Entry, Study, syntax};
pub use doctests::left_out as doctests_left_out;
pub use error::Error;
pub use pipeline::{Finished, empty_run, run};
pub use platform::{Lock, end_on_signals, replace_process, stop_on_signals};
pub use program::{Program, Selection};
pub use roles::play_role;
pub use settings::{DEFAULT_MEMORY_MIB, Features, Optimise, Progress, Reuse, Settings};
pub use verify::{Difference, Verification};

type Result<T> = std::result::Result<T, Error>;
