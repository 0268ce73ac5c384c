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
pub(crate) use patches::add_patches;
pub use study::{CONFIG_FILE, Study};
