//! Relations that are declared in `morphrank.toml`, and compiled into a generated harness.

mod catalog;
mod config;
mod generate;
mod harness;
mod identity;
mod oracles;
mod patches;
mod snippet;
mod study;
mod surroundings;

pub use catalog::{CATALOG, Entry};
pub(crate) use harness::{Harness, is_subject_test};
pub(crate) use oracles::{Kind, Oracle};
pub(crate) use patches::{add_patches, patch_files};
pub use study::{CONFIG_FILE, Study};
pub(crate) use study::{Relation, Subject};
pub(crate) use surroundings::Shared;

/// For other config files that declare relations in the same form.
pub mod syntax {
    pub use super::config::{Names, suggestion};
    pub use super::snippet::{Prepared, prepare};
    pub use super::study::{Reader, Relation, Snippet, quoted, read_text};
}
