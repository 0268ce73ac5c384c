//! Makes a run on any backend: open, build, baseline, fill, diagnose, verify, finish.

use std::collections::BTreeMap;
use std::time::Instant;

use morphrank_matrix::details::RunDetails;
use morphrank_matrix::{Run, RunInfo};

use crate::Result;
use crate::backend::{Backend, Built, Description};
use crate::config::options::Options;
use crate::fill::assemble::{apply_decisions, assemble, details};
use crate::fill::baseline::build_needed;
use crate::fill::diagnose::{Diagnoses, diagnose};
use crate::fill::draw::Draw;
use crate::fill::fingerprint::{Fingerprint, leaves_code_alone, leaves_rows_alone};
use crate::fill::journal::{PreviousRun, RunStore};
use crate::fill::plan::RunPlan;
use crate::fill::schedule::Scheduler;
use crate::fill::verify::{Verification, verify};
use crate::process::can_confine;
use crate::progress::{Progress, Timed};

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct FinishedRun {
    pub run: Run,
    /// These have the same mutants, on inputs that were drawn again.
    pub repeats: Vec<Run>,
    pub details: RunDetails,
    pub verification: Verification,
    /// Names the inputs that differ from those of the folder's last run.
    pub changed_inputs: Vec<String>,
    /// Counts the rows that ran, by a clause that completes "because".
    pub causes: BTreeMap<&'static str, usize>,
}

/// With a `store`, each row is committed there, and its earlier cells are reused where they hold.
/// The caller saves the finished run.
pub fn run(
    backend: &mut dyn Backend,
    options: &Options,
    store: Option<&RunStore>,
    progress: &dyn Progress,
) -> Result<FinishedRun> {
    let (started, progress) = (Instant::now(), &Timed::new(progress));
    let description = &backend.describe();
    let is_unconfined_by_choice = options.cells.no_confine;
    let options = &completed(options, description);
    progress.phase("copying", None);
    let fingerprint = Fingerprint::new(backend.inputs()?, description, options);
    let previous = store.and_then(RunStore::previous);
    if let Some(previous) = previous {
        match fingerprint.why_outdated(previous, options, backend) {
            Some(reason) => log::info!("the last run cannot stand for this one: {reason}"),
            None => return Ok(unchanged(previous, progress)),
        }
    }

    if options.cells.no_confine && !is_unconfined_by_choice {
        log::warn!(
            "this system has no Landlock, so a mutant can write wherever you can; use a container, or give --no-confine to accept that"
        );
    }
    progress.phase("building", None);
    let unbuilt = RunPlan {
        description,
        built: &Built::default(),
        fingerprint: &fingerprint,
        options,
        store,
        progress,
    };
    let (ref built, mut listed) = build_needed(backend, unbuilt)?;
    let fingerprint = &fingerprint.clone().with_late(&built.inputs);
    let plan = RunPlan {
        built,
        fingerprint,
        ..unbuilt
    };
    let draws =
        (0..options.repeats.max(1)).map(|number| Draw::begin(backend, plan, number, listed.take()));
    let mut draws: Vec<Draw<'_>> = draws.collect::<Result<_>>()?;
    let all_inputs = fingerprint.clone().with_late(&backend.inputs_read());
    let changed_inputs = previous.map_or(Vec::new(), |it| all_inputs.changes_since(it));
    changed_inputs
        .iter()
        .for_each(|it| log::info!("changed since the last run: {it}"));
    Scheduler::new(plan, started).fill(backend, &mut draws)?;
    draws.iter_mut().try_for_each(|it| it.conclude(backend))?;
    let earlier = previous.map(|it| &it.details);
    let (none, is_kept) = (
        Diagnoses::new(),
        leaves_rows_alone(&changed_inputs) && !options.fresh,
    );
    let known = earlier
        .filter(|_| is_kept)
        .map_or(&none, |it| &it.diagnoses);
    // Without a store, nobody would read them.
    let diagnoses = store
        .map(|_| diagnose(backend, &draws[0], known))
        .transpose()?;
    let verification = verify(backend, &draws[0])?;

    let mut info = RunInfo {
        rustc_version: built.compiler.clone(),
        warnings: [&description.warnings[..], &built.warnings].concat(),
        phases: progress.durations(),
        fingerprint: all_inputs.by_kind(),
        number: store.map_or(0, RunStore::run_number),
        ..basic_info(description, options)
    };
    info.settings.extend(built.settings.clone());
    let (mut details, causes) = (details(&draws[0], &all_inputs), draws[0].causes.clone());
    let mut repeats = Vec::from_iter(draws.into_iter().map(|it| assemble(it, &info)));
    let mut run = repeats.remove(0);
    repeats
        .iter_mut()
        .for_each(|it| drop(apply_decisions(it, &description.decisions)));
    details.accepted = apply_decisions(&mut run, &description.decisions);
    details.diagnoses = diagnoses.unwrap_or_default();
    if let Some(earlier) = earlier.filter(|_| leaves_code_alone(&changed_inputs)) {
        details.proofs.clone_from(&earlier.proofs);
    }
    Ok(FinishedRun {
        run,
        repeats,
        details,
        verification,
        changed_inputs,
        causes,
    })
}

/// Gives the run of a program that has no mutant.
pub(crate) fn empty_run(description: &Description, options: &Options) -> Run {
    Run {
        info: basic_info(description, &completed(options, description)),
        ..Run::default()
    }
}

pub(crate) fn completed(options: &Options, description: &Description) -> Options {
    let mut options = options.clone();
    options.cells.build = description.settings.clone();
    options.cells.no_confine |= !can_confine();
    options
}

fn basic_info(description: &Description, options: &Options) -> RunInfo {
    RunInfo {
        program: description.name.clone(),
        morphrank_version: env!("CARGO_PKG_VERSION").to_owned(),
        seed: options.seed,
        first_kill: options.first_kill,
        reach_unknown: !description.records_reach,
        settings: options.cells.record(),
        shard: options.shard,
        warnings: description.warnings.clone(),
        ..RunInfo::default()
    }
}

fn unchanged(previous: &PreviousRun, progress: &Timed<'_>) -> FinishedRun {
    log::info!("nothing has changed since the last run, so nothing is built or run");
    let mut run = previous.run.clone();
    run.info.rows_reused += std::mem::take(&mut run.info.rows_run);
    run.info.phases = progress.durations();
    run.info.number += 1;
    FinishedRun {
        run,
        details: previous.details.clone(),
        ..FinishedRun::default()
    }
}
