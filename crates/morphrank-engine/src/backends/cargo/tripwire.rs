//! Stops at once a rustc that compiles the switched source without the runtime. A test's own cargo
//! would otherwise print thousands of messages, perhaps into a pipe that nobody reads.

use std::path::PathBuf;

use morphrank_mutate::{RUNTIME_CRATE, words};

use super::driver::Source;
use super::program::Program;
use super::program::packages::crate_roots;
use crate::files::listing::without_dots;

/// Gives the text that ends each of the [`switched_roots`].
pub(super) fn text() -> String {
    format!("\n#[cfg(not({RUNTIME_CRATE}))] include!({RUNTIME_CRATE:?});")
}

/// Gives the root files of the crates that hold switches.
pub(super) fn switched_roots(program: &Program, texts: &[&str], source: Source) -> Vec<PathBuf> {
    if !matches!(source, Source::Switched | Source::Optimised) {
        return Vec::new();
    }
    let files = program.sources.files.iter().zip(texts);
    let files =
        Vec::from_iter(files.map(|(it, text)| (without_dots(&program.root.join(&it.path)), *text)));
    let holds_switches = |root: &PathBuf| {
        let loads_files = |text| words(text).any(|it| it == "mod" || it == "include");
        let has_modules = files.iter().any(|it| it.0 == *root && loads_files(it.1));
        let is_its = |path: &PathBuf| {
            path == root || (has_modules && path.starts_with(root.with_file_name("")))
        };
        files
            .iter()
            .any(|it| is_its(&it.0) && it.1.contains(RUNTIME_CRATE))
    };
    let roots = crate_roots(&program.mutated).into_iter();
    roots
        .flat_map(|it| it.canonicalize())
        .filter(holds_switches)
        .collect()
}
