//! Looks further into the survivors of a run that has finished.

use std::time::Duration;

use morphrank_matrix::details::RunDetails;

use crate::backend::Backend;
use crate::config::options::Options;
use crate::fill::diagnose;
use crate::fill::draw::Draw;
use crate::fill::fingerprint::Fingerprint;
use crate::fill::plan::RunPlan;
use crate::progress::Progress;
use crate::run::completed;
use crate::{Error, Result};

/// Hashes the backend's inputs, and fails unless they are those of the run with these `details`.
pub(crate) fn require_unedited(
    backend: &mut dyn Backend,
    options: &Options,
    details: &RunDetails,
) -> Result<Fingerprint> {
    let description = &backend.describe();
    let fingerprint = Fingerprint::new(
        backend.inputs()?,
        description,
        &completed(options, description),
    );
    match fingerprint.edited_since(details) {
        Some(name) => Err(Error::Input(format!(
            "{name} has changed since the run; repeat `morphrank run` first"
        ))),
        None => Ok(fingerprint),
    }
}

/// Searches new inputs for the backend's mutants, and improves their diagnoses in `details`. The
/// time starts when the build is done. Gives the number of mutants that got no new input.
pub(crate) fn search(
    backend: &mut dyn Backend,
    options: &Options,
    time: Duration,
    details: &mut RunDetails,
    progress: &dyn Progress,
) -> Result<usize> {
    progress.phase("copying", None);
    let (fingerprint, description) = (
        &require_unedited(backend, options, details)?,
        &backend.describe(),
    );
    progress.phase("building", None);
    let plan = RunPlan {
        description,
        built: &backend.build(progress)?,
        fingerprint,
        options: &completed(options, description),
        store: None,
        progress,
    };
    let draw = Draw::begin(backend, plan, 0, None)?;
    progress.phase("searching for inputs", None);
    diagnose::search(backend, &draw, time, &mut details.diagnoses)
}
