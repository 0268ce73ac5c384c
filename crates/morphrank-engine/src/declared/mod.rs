//! Relations that are declared in `morphrank.toml`, and compiled into a generated harness.

mod catalog;
mod config;
mod generate;
mod harness;
mod identity;
mod oracles;
mod patches;
mod reader;
mod snippet;
mod study;
mod subjects;
mod surroundings;

pub use catalog::{CATALOG, Entry};
pub(crate) use generate::generate;
pub(crate) use harness::{Harness, is_subject_test};
pub(crate) use oracles::{Kind, Oracle};
pub(crate) use patches::{add_patches, patch_files};
pub use study::{CONFIG_FILE, Study};
pub(crate) use study::{Relation, Subject};
pub(crate) use surroundings::Shared;

/// For other config files that declare relations in the same form.
pub mod syntax {
    pub use super::config::{Names, suggestion};
    pub use super::reader::{Reader, quoted, read_text};
    pub use super::snippet::{Prepared, prepare};
    pub use super::study::{Relation, Snippet};
}
