//! Finds the mutants of a program, and writes the source that can switch between them. Nothing here
//! starts a process.
//!
//! [`discover`] finds the mutants of a module tree. A [`Plan`] writes them all into one source,
//! behind run-time switches, and learns from rustc's errors which ones cannot stay there.

#[doc(hidden)]
pub mod anchor;
mod attributes;
mod blame;
mod constants;
mod counters;
mod counting;
mod diff;
mod digest;
mod discover;
mod exclusions;
mod flatten;
#[doc(hidden)]
pub mod guards;
mod lessons;
mod limits;
mod malformed;
mod modules;
mod mutants_toml;
#[doc(hidden)]
pub mod naming;
mod obstacle;
mod old_side;
mod operator;
mod operators;
mod outline;
mod patch;
mod plan;
mod positions;
#[doc(hidden)]
pub mod probes;
#[doc(hidden)]
pub mod python;
mod render;
mod sameness;
mod selection;
mod splice;
mod syntax;
pub mod tree;
#[doc(hidden)]
pub mod twins;
mod walk;
mod watch;

pub use blame::{CompileError, ErrorSpan};
pub use counters::{Place, with_counters};
pub use diff::{DiffError, FileChange, parse_diff, path_in_diff};
pub use digest::{Body, FileDigest, TestDigest, digest, hash};
pub use discover::{Discovery, Options, Sources, discover, discover_in};
pub use lessons::Lessons;
pub use limits::on_parser_stack;
pub use mutants_toml::{BuildKeys, MutantsToml};
#[doc(hidden)]
pub use old_side::{LineEdit, OldFile};
pub use operator::{Operator, OperatorSet, PRESETS};
pub use outline::{Mutation, SourceFile};
pub use patch::changed_span;
pub use plan::{Fate, MARKER_PREFIX, Plan, Switch};
pub use render::{RUNTIME_CRATE, Rendered};
pub use selection::{Filter, Globs, sample};
#[doc(hidden)]
pub use syntax::words;
pub use watch::Watched;

/// This error describes a setting that cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("unknown operator `{name}`; use one or more of: {known}")]
    UnknownOperator { name: String, known: String },
    #[error("{origin}: `{pattern}` is not a valid pattern: {cause}")]
    Pattern {
        origin: String,
        pattern: String,
        cause: String,
    },
    #[error("{path}: {cause}")]
    Config { path: String, cause: String },
}
