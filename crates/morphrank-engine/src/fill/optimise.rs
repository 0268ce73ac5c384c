//! Decides whether an optimised build repays its cost, and makes sure that it changes
//! no relation.

use std::sync::atomic::Ordering::Relaxed;

use super::column::{Column, Optimised};
use super::draw::Draw;
use super::limits::{FUEL_FLOOR, FUEL_PATIENCE, full_fuel};
use super::plan::RunPlan;
use super::table::{Job, Stage};
use crate::Result;
use crate::backend::{Backend, Build, Placement, Worker};
use crate::config::options::{Optimise, Options};
use crate::process::share_out;

/// This share of the cells' fuel is saved. Kills end early, and dependencies stay as they are.
const SAVED_SHARE: f64 = 0.4;
/// A time limit is turned into fuel at this rate, which is about that of an unoptimised build.
const FUEL_PER_SECOND: f64 = 3e7;
/// An optimised stack frame is taken to be no less than two to this power times a plain one.
const SMALL_STACK_SHIFT: i32 = -4;

/// Tells whether the switched mutants of `jobs`, which are those of each draw, are worth an optimised build.
pub(super) fn is_wanted(plan: RunPlan<'_>, draws: &[Draw<'_>], jobs: &[Vec<Job>]) -> bool {
    let Options {
        cells,
        time_limit,
        jobs: workers,
        ..
    } = plan.options;
    let (Some(cost), Optimise::Auto) = (plan.built.optimising_cost, cells.optimise) else {
        return plan.built.optimising_cost.is_some() && cells.optimise == Optimise::Always;
    };
    let of_draw = |(draw, jobs): (&Draw<'_>, &Vec<Job>)| -> f64 {
        let columns = &draw.table.columns;
        let weight = weight_of_slow_fuel(columns);
        jobs.iter()
            .map(|it| fuel_ahead(it, columns, weight, plan))
            .sum()
    };
    let fuel: f64 = draws.iter().zip(jobs).map(of_draw).sum();
    let most = time_limit.map(|it| it.as_secs_f64() * *workers as f64 * FUEL_PER_SECOND);
    let saved = (most.map_or(fuel, |most| fuel.min(most)) * SAVED_SHARE) as u64;
    let choice = if saved > cost { "is" } else { "is not" };
    log::info!(
        "the build {choice} optimised: that costs about as much as {cost} fuel, and saves {saved}"
    );
    saved > cost
}

/// Tells how long a unit of the slow cells' fuel takes, beside a usual one. A turn of a bare loop can be
/// ten times as quick as one that allocates.
fn weight_of_slow_fuel(columns: &[Column]) -> f64 {
    let fuel: u64 = columns.iter().map(|it| it.overrun_fuel.load(Relaxed)).sum();
    let nanos: u64 = columns
        .iter()
        .map(|it| it.overrun_nanos.load(Relaxed))
        .sum();
    match (fuel as f64, nanos as f64 / 1e9) {
        (fuel, seconds) if fuel > 0.0 && seconds > 0.0 => seconds * FUEL_PER_SECOND / fuel,
        _ => 1.0,
    }
}

fn fuel_ahead(job: &Job, columns: &[Column], slow_weight: f64, plan: RunPlan<'_>) -> f64 {
    let Placement::Switched { site } = job.placement else {
        return 0.0;
    };
    let (watch, first_kill) = (plan.built.watches.get(&job.index), plan.options.first_kill);
    let mut missing = job.missing();
    missing.retain(|&it| !columns[it as usize].sees_no_difference(watch));
    if job.stage == Stage::Slow {
        let hanging = missing.iter().take(if first_kill { 1 } else { usize::MAX });
        let hanging: u64 = hanging.map(|&it| full_fuel(&columns[it as usize])).sum();
        let has_kill = job.known.iter().any(|it| it.outcome.is_kill());
        let patience = if has_kill { 0 } else { FUEL_PATIENCE };
        return (hanging + FUEL_FLOOR * patience) as f64 * slow_weight;
    }
    let fuel = |number: u32| {
        let Column {
            cases, unmutated, ..
        } = &columns[number as usize];
        unmutated.fuel as f64 * f64::from(*cases.by_site.get(&site).unwrap_or(&1))
    };
    let cells: Vec<f64> = missing.into_iter().map(fuel).collect();
    let whole: f64 = cells.iter().sum();
    // Most rows then end at their first cell; about one in four survives them all.
    match cells.first().filter(|_| first_kill) {
        Some(cheapest) => 0.75 * cheapest + 0.25 * whole,
        None => whole,
    }
}

/// Gives the build that the switched mutants are to run in from now on.
pub(super) fn try_optimised(
    backend: &mut dyn Backend,
    plan: RunPlan<'_>,
    draws: &mut [Draw<'_>],
) -> Result<Build> {
    plan.progress.phase("optimising", None);
    let workers = &mut backend.workers(Build::Optimised)?;
    let columns = draws.iter_mut().flat_map(|it| &mut it.table.columns);
    let columns = Vec::from_iter(columns.filter(|it| !it.is_idle));
    let runs = share_out(workers, &columns, |worker, column| {
        run_on_least_stack(&mut **worker, column, plan)
    })?;
    if let Some(at) = runs.iter().position(Option::is_none) {
        let label = columns[at].relation.label();
        log::info!("the optimised build is dropped, because {label} fails in it");
        return Ok(Build::Shared);
    }
    for (column, run) in columns.into_iter().zip(runs) {
        column.optimised = run;
    }
    Ok(Build::Optimised)
}

/// Optimised frames are smaller, so a stack of the plain size would hide an overflow of the plain edit.
fn run_on_least_stack(
    worker: &mut dyn Worker,
    column: &Column,
    plan: RunPlan<'_>,
) -> Result<Option<Optimised>> {
    let mut request = column.unmutated_request(&plan.options.cells);
    for stack_shift in SMALL_STACK_SHIFT..=column.needs.stack_shift {
        request.limits.stack_shift = stack_shift;
        let attempt = column.run(worker, &request)?;
        if attempt.passed() {
            return Ok(Some(Optimised {
                times: attempt.times,
                stack_shift,
            }));
        }
    }
    Ok(None)
}
