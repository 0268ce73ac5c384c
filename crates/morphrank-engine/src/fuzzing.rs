//! Exposes the private steps that the targets in `fuzz/` call. It is no part of the API.

use std::path::Path;

use morphrank_mutate::Sources;

use crate::Result;
use crate::backends::cargo::harness::generate::generate;
use crate::backends::change::Change;
use crate::config::file::Config;
use crate::files::diff::Diff;

/// Gives the harness of all subjects, and the number of lines whose origin is known.
pub fn harness(config: &Config, crate_name: Option<&str>) -> Result<(String, usize)> {
    let subjects = Vec::from_iter(0..config.subjects.len());
    let remembered = vec![Vec::new(); subjects.len()];
    let generated = generate(config, &subjects, &remembered, crate_name)?;
    Ok((generated.text, generated.origins.len()))
}

pub fn apply_patch(patch: &Path, original: &str) -> Result<String> {
    Diff::read(patch)?.apply(original)
}

pub fn narrow(change: &Change, root: &Path, sources: &mut Sources) -> Result<()> {
    change.lines(root, ".rs").map(|it| it.narrow(root, sources))
}
