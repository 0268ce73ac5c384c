//! Relations that are declared in `morphrank.toml`, and compiled into a generated harness.

mod catalog;
mod config;
mod generate;
mod harness;
mod patches;
mod snippet;
mod study;

pub use catalog::{CATALOG, Entry};
pub(crate) use harness::{Harness, is_subject_test};
pub(crate) use patches::{add_patches, patch_files};
pub use study::{CONFIG_FILE, Study};

/// For other config files that declare relations in the same form.
pub mod syntax {
    pub use super::config::{Names, suggestion};
    pub use super::snippet::{Prepared, prepare};
    pub use super::study::{Reader, Relation, Snippet, quoted, read_text};
}
