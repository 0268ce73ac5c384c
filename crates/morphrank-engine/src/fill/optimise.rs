//! Decides whether an optimised build repays its cost, and makes sure that it changes
//! no relation.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::Ordering::Relaxed;

use super::column::{Column, Optimised};
use super::draw::Draw;
use super::limits::{FUEL_FLOOR, FUEL_PATIENCE, full_fuel};
use super::plan::RunPlan;
use super::table::{Job, Stage};
use crate::Result;
use crate::backend::{Backend, Build, OptimisingPart, Placement, Worker};
use crate::config::options::{Optimise, Options};
use crate::process::share_out;

/// This share of the cells' fuel is saved. Kills end early, and dependencies stay as they are.
const SAVED_SHARE: f64 = 0.4;
/// A time limit is turned into fuel at this rate, which is about that of an unoptimised build.
const FUEL_PER_SECOND: f64 = 3e7;
/// An optimised stack frame is taken to be no less than two to this power times a plain one.
const SMALL_STACK_SHIFT: i32 = -4;

/// Knows what is still to be optimised.
pub(super) struct Optimiser {
    /// The first optimised build costs this much, whichever parts it takes in. Later it is 0.
    common_cost: u64,
    left: Vec<OptimisingPart>,
}

impl Optimiser {
    /// Gives `None` if nothing may be optimised.
    pub fn new(backend: &dyn Backend, plan: RunPlan<'_>) -> Option<Self> {
        let left = match (plan.options.cells.optimise, plan.options.time_limit) {
            (Optimise::Never, _) => return None,
            (Optimise::Auto, None) => backend.optimising_parts(),
            // Under a time limit no cell waits, so a part would get no second chance.
            _ => Vec::new(),
        };
        let of_parts = left.iter().map(|it| it.cost).sum();
        let common_cost = plan.built.optimising_cost?.saturating_sub(of_parts);
        Some(Self { common_cost, left })
    }

    /// Takes in the parts that the switched mutants of `jobs`, which are those of each draw, repay.
    /// Tells whether there is anything to build.
    pub fn choose(&mut self, plan: RunPlan<'_>, draws: &[Draw<'_>], jobs: &[Vec<Job>]) -> bool {
        if plan.options.cells.optimise == Optimise::Always {
            return true;
        }
        let savings = savings(plan, draws, jobs);
        let saved_by = |part: &OptimisingPart| -> u64 {
            part.relations.iter().filter_map(|it| savings.get(it)).sum()
        };
        let (chosen, left): (Vec<_>, Vec<_>) =
            (self.left.iter().cloned()).partition(|it| saved_by(it) > it.cost);
        let cost = self.common_cost + chosen.iter().map(|it| it.cost).sum::<u64>();
        let saved = savings.values().sum::<u64>() - left.iter().map(saved_by).sum::<u64>();
        let choice = if saved > cost { "is" } else { "is not" };
        log::info!(
            "the build {choice} optimised: that costs about as much as {cost} fuel, and saves {saved}"
        );
        if saved > cost {
            (self.common_cost, self.left) = (0, left);
        }
        saved > cost
    }

    pub fn has_parts_left(&self) -> bool {
        !self.left.is_empty()
    }

    /// Gives the build that the switched mutants are to run in from now on.
    pub fn build(
        &self,
        backend: &mut dyn Backend,
        plan: RunPlan<'_>,
        draws: &mut [Draw<'_>],
    ) -> Result<Build> {
        plan.progress.phase("optimising", None);
        for part in &self.left {
            log::info!("{} stays unoptimised", part.name);
        }
        backend.leave_unoptimised(&self.left);
        let left = HashSet::<&usize>::from_iter(self.left.iter().flat_map(|it| &it.relations));
        let workers = &mut backend.workers(Build::Optimised)?;
        let columns = draws.iter_mut().flat_map(|it| &mut it.table.columns);
        let columns =
            Vec::from_iter(columns.filter(|it| {
                !it.is_idle && it.optimised.is_none() && !left.contains(&it.relation.id)
            }));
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
}

/// Gives the fuel that optimising would save, by the id of each relation that is not optimised yet.
fn savings(plan: RunPlan<'_>, draws: &[Draw<'_>], jobs: &[Vec<Job>]) -> HashMap<usize, u64> {
    let mut fuel: HashMap<usize, f64> = HashMap::new();
    for (draw, jobs) in draws.iter().zip(jobs) {
        let columns = &draw.table.columns;
        let weight = weight_of_slow_fuel(columns);
        let cells = jobs
            .iter()
            .flat_map(|it| fuel_ahead(it, columns, weight, plan));
        for (column, ahead) in cells.filter(|it| it.0.optimised.is_none()) {
            *fuel.entry(column.relation.id).or_default() += ahead;
        }
    }
    let Options {
        time_limit,
        jobs: workers,
        ..
    } = plan.options;
    let most = time_limit.map(|it| it.as_secs_f64() * *workers as f64 * FUEL_PER_SECOND);
    let in_time = most.map_or(1.0, |most| (most / fuel.values().sum::<f64>()).min(1.0));
    let saved = |(id, fuel): (usize, f64)| (id, (fuel * in_time * SAVED_SHARE) as u64);
    fuel.into_iter().map(saved).collect()
}

/// Tells how long a unit of the slow cells' fuel takes, beside a usual one. A turn of a bare loop can be
/// ten times as quick as one that allocates.
fn weight_of_slow_fuel(columns: &[Column]) -> f64 {
    let unoptimised = || columns.iter().filter(|it| it.optimised.is_none());
    let fuel: u64 = unoptimised().map(|it| it.overrun_fuel.load(Relaxed)).sum();
    let nanos: u64 = unoptimised().map(|it| it.overrun_nanos.load(Relaxed)).sum();
    match (fuel as f64, nanos as f64 / 1e9) {
        (fuel, seconds) if fuel > 0.0 && seconds > 0.0 => seconds * FUEL_PER_SECOND / fuel,
        _ => 1.0,
    }
}

/// Gives the fuel that each of the row's cells is expected to burn.
fn fuel_ahead<'c>(
    job: &Job,
    columns: &'c [Column],
    slow_weight: f64,
    plan: RunPlan<'_>,
) -> Vec<(&'c Column, f64)> {
    let Placement::Switched { site } = job.placement else {
        return Vec::new();
    };
    let watch = plan.built.watches.get(&job.index);
    let has_kill = job.known.iter().any(|it| it.outcome.is_kill());
    let fuel =
        |column: &Column, is_first: bool| match (job.stage, plan.options.first_kill && !is_first) {
            (Stage::Slow, true) => 0.0,
            (Stage::Slow, false) => {
                let patience = if is_first && !has_kill {
                    FUEL_PATIENCE
                } else {
                    0
                };
                (full_fuel(column) + FUEL_FLOOR * patience) as f64 * slow_weight
            }
            (_, may_be_spared) => {
                let cases = f64::from(*column.cases.by_site.get(&site).unwrap_or(&1));
                // Most rows then end at their first cell; about one in four survives them all.
                column.unmutated.fuel as f64 * cases * if may_be_spared { 0.25 } else { 1.0 }
            }
        };
    let missing = job.missing().into_iter().map(|it| &columns[it as usize]);
    let running = missing.filter(|it| !it.sees_no_difference(watch));
    Vec::from_iter(running.enumerate().map(|(at, it)| (it, fuel(it, at == 0))))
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
