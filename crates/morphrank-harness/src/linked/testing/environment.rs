//! Reads what the test's process says about a subject: its name, its package and its variables.

use std::env;
use std::path::PathBuf;
use std::str::FromStr;

use crate::pinned::{regressions_file, remembered};

/// libtest gives each test's thread the test's name.
pub(super) fn name_of_test() -> String {
    let thread = std::thread::current();
    thread.name().unwrap_or("main").to_owned()
}

pub(super) fn regressions_of(subject: &str) -> PathBuf {
    let package = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    package.join(regressions_file(subject))
}

pub(super) fn remembered_for(subject: &str) -> Vec<(u64, u32)> {
    remembered(&regressions_of(subject)).unwrap_or_else(|problem| panic!("{problem}"))
}

pub(super) fn variable<T: FromStr>(name: &str, range: &str, fits: fn(&T) -> bool) -> Option<T> {
    let text = env::var_os(name).filter(|it| !it.is_empty())?;
    let value = text.to_string_lossy().parse().ok().filter(fits);
    assert!(value.is_some(), "{name} must be a whole number {range}");
    value
}
