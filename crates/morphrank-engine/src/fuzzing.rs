//! The private steps that the targets in `fuzz/` call. No part of the API.

use std::path::Path;

use morphrank_mutate::Sources;

use crate::diff::Diff;
use crate::{Change, Result, Study};

/// The harness of all subjects, and the number of lines whose origin is known.
pub fn harness(study: &Study, crate_name: Option<&str>) -> Result<(String, usize)> {
    let subjects = Vec::from_iter(0..study.subjects.len());
    let generated = crate::declared::generate(study, &subjects, crate_name)?;
    Ok((generated.text, generated.origins.len()))
}

pub fn apply_patch(patch: &Path, original: &str) -> Result<String> {
    Diff::read(patch)?.apply(original)
}

pub fn narrow(change: &Change, root: &Path, sources: &mut Sources) -> Result<()> {
    change.narrow(root, sources)
}
