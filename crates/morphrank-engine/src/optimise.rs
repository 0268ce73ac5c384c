//! Decides whether an optimised build repays its time, and makes sure that it changes no relation.

use std::time::Duration;

use crate::builder::Builder;
use crate::cells::{Ending, Pool, Request};
use crate::column::Column;
use crate::draw::Draw;
use crate::table::Job;
use crate::{Optimise, Progress, Result};

/// How many unoptimised builds an optimised one costs.
const BUILD_FACTOR: f64 = 4.0;
/// The share of the cells' estimated time that is saved. Kills end early, and dependencies stay
/// as they are.
const SAVED_SHARE: f64 = 0.4;
/// The part of a cell that is the start and end of its process.
const PROCESS_TIME: Duration = Duration::from_millis(1);

/// `jobs` are those of each draw. True if the switched build is to be optimised from now on.
pub(crate) fn consider(
    draws: &mut [Draw<'_>],
    jobs: &[Vec<Job>],
    builder: &Builder<'_>,
    pool: &Pool<'_>,
    progress: &dyn Progress,
) -> Result<bool> {
    let settings = pool.shop.settings;
    let is_wanted = match settings.optimise {
        Optimise::Never => false,
        Optimise::Always => true,
        Optimise::Auto => {
            let of_draw = |(draw, jobs): (&Draw<'_>, &Vec<Job>)| -> f64 {
                let seconds = |job| row_seconds(job, &draw.table.columns, settings.first_kill);
                jobs.iter().map(seconds).sum()
            };
            let cells: f64 = draws.iter().zip(jobs).map(of_draw).sum();
            let most = settings
                .time_limit
                .map(|it| it.as_secs_f64() * settings.jobs as f64);
            let cells = most.map_or(cells, |most| cells.min(most));
            cells * SAVED_SHARE > BUILD_FACTOR * builder.switched.compile_time.as_secs_f64()
        }
    };
    if !is_wanted || settings.no_switch {
        return Ok(false);
    }
    progress.phase("optimising", None);
    let binaries = builder.with_switches(true)?;
    let mut paces = Vec::new();
    for draw in draws.iter() {
        paces.extend(pool.map(&draw.table.columns, |worker, column| {
            let answer = column.run(
                worker,
                &binaries,
                &Request::unmutated(settings, column.seed),
            )?;
            Ok((answer.ending == Ending::Passed).then_some(worker.last_pace))
        })?);
    }
    if paces.contains(&None) {
        return Ok(false);
    }
    let columns = draws.iter_mut().flat_map(|draw| &mut draw.table.columns);
    columns
        .zip(paces)
        .for_each(|(column, pace)| column.optimised = pace);
    Ok(true)
}

fn row_seconds(job: &Job, columns: &[Column], first_kill: bool) -> f64 {
    let Some(switch) = job.switch else { return 0.0 };
    let seconds = |number: u32| {
        let column = &columns[number as usize];
        let share = column.cases.as_ref().map_or(1.0, |cases| {
            let reaching = cases.by_site.get(&switch.reach).unwrap_or(&cases.usable);
            f64::from(reaching.count()) / f64::from(cases.usable.count())
        });
        column
            .unmutated
            .cpu
            .saturating_sub(PROCESS_TIME)
            .as_secs_f64()
            * share
    };
    let cells: Vec<f64> = job.missing().into_iter().map(seconds).collect();
    let whole: f64 = cells.iter().sum();
    // Most rows then end at their first cell; about one in four survives them all.
    match cells.first().filter(|_| first_kill) {
        Some(cheapest) => 0.75 * cheapest + 0.25 * whole,
        None => whole,
    }
}
