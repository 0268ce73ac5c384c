//! Decides whether an optimised build repays its cost, and makes sure that it changes
//! no relation.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::Ordering::Relaxed;

use super::column::{Column, Optimised};
use super::draw::Draw;
use super::limits::{FUEL_FLOOR, FUEL_PATIENCE, SMALL_STACK_SHIFT, full_fuel};
use super::plan::RunPlan;
use super::table::{Job, Stage};
use crate::Result;
use crate::backend::{Backend, Build, OptimisingPart, Placement, Recording, Request, Worker};
use crate::config::options::{Optimise, Options};
use crate::process::share_out;

/// This share of the cells' fuel is saved. Kills end early, and dependencies stay as they are.
const SAVED_SHARE: f64 = 0.4;
/// A time limit is turned into fuel at this rate, which is about that of an unoptimised build.
const FUEL_PER_SECOND: f64 = 3e7;

/// Knows what is still to be optimised.
pub(super) struct Optimiser {
    /// The first optimised build costs this much, whichever parts it takes in. Later it is 0.
    common_cost: u64,
    left: Vec<OptimisingPart>,
}

struct Choice<'o> {
    saved: u64,
    cost: u64,
    left: Vec<&'o OptimisingPart>,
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
        let mut savings = Savings::default();
        for (draw, jobs) in draws.iter().zip(jobs) {
            savings.add(plan, &draw.table.columns, jobs);
        }
        let Choice { saved, cost, left } = self.best_choice(plan, &savings);
        let choice = if saved > cost { "is" } else { "is not" };
        if cost > 0 {
            log::info!(
                "the build {choice} optimised: that costs about as much as {cost} fuel, and saves {saved}"
            );
        }
        if saved > cost {
            (self.common_cost, self.left) = (0, left.into_iter().cloned().collect());
        }
        saved > cost
    }

    pub fn is_repaid_by(&self, plan: RunPlan<'_>, savings: &Savings) -> bool {
        let Choice { saved, cost, .. } = self.best_choice(plan, savings);
        saved > cost
    }

    fn best_choice(&self, plan: RunPlan<'_>, savings: &Savings) -> Choice<'_> {
        let saved_by = |part: &OptimisingPart| -> u64 {
            part.relations
                .iter()
                .filter_map(|it| savings.0.get(it))
                .sum()
        };
        let (chosen, left): (Vec<_>, Vec<_>) =
            self.left.iter().partition(|it| saved_by(it) > it.cost);
        let forgone: u64 = left.iter().copied().map(saved_by).sum();
        let Options {
            time_limit, jobs, ..
        } = plan.options;
        let in_time = time_limit.map_or(f64::MAX, |it| it.as_secs_f64() * *jobs as f64);
        let most = (in_time * FUEL_PER_SECOND * SAVED_SHARE) as u64;
        Choice {
            saved: (savings.0.values().sum::<u64>() - forgone).min(most),
            cost: self.common_cost + chosen.iter().map(|it| it.cost).sum::<u64>(),
            left,
        }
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
        backend.optimise_all_but(&self.left)?;
        let left = HashSet::<&usize>::from_iter(self.left.iter().flat_map(|it| &it.relations));
        let columns = draws.iter_mut().flat_map(|it| &mut it.table.columns);
        let columns =
            Vec::from_iter(columns.filter(|it| {
                !it.is_idle && it.optimised.is_none() && !left.contains(&it.relation.id)
            }));
        let runs = share_out(
            &mut backend.workers(Build::Optimised)?,
            &columns,
            |worker, column| try_optimised(&mut **worker, column, plan),
        )?;
        for (column, run) in columns.into_iter().zip(runs) {
            let label = column.relation.label();
            match run {
                Ok(run) => column.optimised = Some(run),
                Err(reason) => {
                    log::info!("the optimised build is dropped, because {label} {reason}");
                    return Ok(Build::Shared);
                }
            }
            if column.is_left_out() {
                log::info!("{label} stays unoptimised, for the size of its stack");
            }
        }
        Ok(Build::Optimised)
    }
}

/// Holds the fuel that optimising would save, by the id of each relation that is not optimised yet.
#[derive(Default)]
pub(super) struct Savings(HashMap<usize, u64>);

impl Savings {
    pub fn add(&mut self, plan: RunPlan<'_>, columns: &[Column], jobs: &[Job]) {
        let weight = weight_of_slow_fuel(columns);
        let cells = jobs
            .iter()
            .flat_map(|it| fuel_ahead(it, columns, weight, plan));
        for (column, fuel) in cells.filter(|it| it.0.optimised.is_none()) {
            *self.0.entry(column.relation.id).or_default() += (fuel * SAVED_SHARE) as u64;
        }
    }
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
    let first_kill = plan.options.first_kill;
    let fuel = |column: &Column, is_first: bool| match (job.stage, first_kill && !is_first) {
        (Stage::Slow, true) => 0.0,
        (Stage::Slow, false) => {
            let patience = FUEL_PATIENCE * u64::from(is_first && !has_kill);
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
/// The inner error says why the relation rules the optimised build out.
fn try_optimised(
    worker: &mut dyn Worker,
    column: &Column,
    plan: RunPlan<'_>,
) -> Result<Result<Optimised, &'static str>> {
    let usual = column.unmutated_request(&plan.options.cells);
    let mut small = usual;
    small.limits.stack_shift = SMALL_STACK_SHIFT;
    let attempt = column.run(worker, &small)?;
    if attempt.passed() && !attempt.has_spare_stack {
        return Ok(Ok(Optimised::Within(attempt.times)));
    } else if !attempt.passed() && !column.run(worker, &usual)?.passed() {
        return Ok(Err("fails in it"));
    }
    // Recording makes optimised code show itself even in a library that shares the test's runtime.
    let unoptimised = Request {
        is_unoptimised: true,
        recording: Recording::Functions,
        ..usual
    };
    let attempt = column.run(worker, &unoptimised)?;
    Ok(match attempt.passed() && !attempt.has_spare_stack {
        true => Ok(Optimised::LeftOut),
        false => Err("can neither have a small stack in it, nor run without it"),
    })
}
