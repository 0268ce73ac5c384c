//! Gathers what morphrank's own crates share. It is no part of the API, and changes without notice.

pub use cargo_metadata::diagnostic::Diagnostic;

pub use crate::backend::*;
pub use crate::backends::cargo::compiler::messages::places;
pub use crate::backends::cargo::library::export::Export;
pub use crate::backends::cargo::program::arguments::CargoArguments;
pub use crate::backends::cargo::proof::Proofs;
pub use crate::backends::cargo::standalone::{CompileErrors, build_standalone};
pub use crate::backends::change::UNEXAMINED;
pub use crate::backends::change::read_diff;
pub use crate::backends::commands::config::Project;
pub use crate::backends::commands::mutants::Mutants;
pub use crate::check::CheckPlan;
pub use crate::config::decisions::Decision;
pub use crate::config::file::Config;
pub use crate::config::options::{BuildSettings, CellSettings, Options};
pub use crate::config::reader::{Names, Reader, quoted, suggestion};
pub use crate::config::relation::Relation as DeclaredRelation;
pub use crate::config::snippet::{Prepared, Snippet};
pub use crate::entry::AnyProgram;
pub use crate::files::listing::relative;
pub use crate::files::text::read_text;
pub use crate::fill::fingerprint::{edited_rust_files, leaves_rows_alone};
pub use crate::fill::journal::RunStore;
pub use crate::lab::trial::{Crate, Fault, LineErrors, Subject, each_subject, with_included};
pub use crate::process::{share_out, was_interrupted};
pub use crate::progress::COMPILER_LOG;
pub use crate::run::{FinishedRun, run};

#[cfg(feature = "learning")]
pub mod classify {
    pub use crate::lab::classify::{Recorded, Wanted, emit, read_model, record};
}
pub use crate::backends::pytest::config::PythonConfig;
pub use crate::backends::pytest::layout::looks_like_python;
pub use crate::backends::pytest::program::{PythonProgram, PythonSelection};
