//! Runs each relation on the unmutated program: whether it is usable, what it reaches, what it costs.

use std::sync::OnceLock;
use std::time::Duration;

use morphrank_matrix::Excluded;
use morphrank_mutate::Switch;

use crate::cells::{Attempt, Binaries, Ending, Pool, Request, Worker};
use crate::suite::Test;
use crate::{Progress, Result, Settings};

const LONGEST_UNMUTATED_RUN: Duration = Duration::from_secs(120);
/// Further runs with other random numbers, which show a relation that passes by luck.
const OTHER_DRAWS: u64 = 3;
/// A relation that burns more than this is too slow for the other draws.
const QUICK_FUEL: u64 = 2_000_000;

// A cell's limits are a floor plus a multiple of the relation's unmutated run.
const FUEL: (u64, u64) = (100_000, 50);
const CPU: (Duration, u32) = (Duration::from_millis(500), 20);
const WALL: (Duration, u32) = (Duration::from_secs(2), 20);

/// A relation that passed on the unmutated program.
pub(crate) struct Column {
    pub test: Test,
    /// Its first run, with the reach of both runs on the same random numbers.
    pub unmutated: Attempt,
    pub unstable: bool,
    /// Why it was given up during the run.
    pub broken: OnceLock<String>,
}

impl Column {
    pub fn request(&self, switch: Option<Switch>, settings: &Settings) -> Request {
        let Attempt {
            fuel, cpu, wall, ..
        } = self.unmutated;
        Request {
            switch,
            entropy: settings.seed,
            sites: 0,
            fuel: switch.map(|_| FUEL.0 + FUEL.1 * fuel),
            cpu: settings.timeout.unwrap_or(CPU.0 + cpu * CPU.1),
            wall: settings.timeout.unwrap_or(WALL.0 + wall * WALL.1),
        }
    }

    /// Runs it unmutated once more, and gives it up if it fails.
    pub fn recheck(
        &self,
        worker: &mut Worker<'_>,
        binaries: &Binaries,
        settings: &Settings,
    ) -> Result<()> {
        let ending = worker
            .attempt(binaries, &self.test, &unmutated_request(settings))?
            .ending;
        if ending != Ending::Passed {
            let reason = format!(
                "stopped passing on the unmutated program during the run: {}",
                ending.describe()
            );
            self.broken.get_or_init(|| reason);
        }
        Ok(())
    }
}

#[derive(Default)]
pub(crate) struct Baseline {
    pub columns: Vec<Column>,
    pub flaky: Vec<Excluded>,
    pub failing: Vec<(Test, Ending)>,
    pub ignored: usize,
}

enum Finding {
    Usable(Attempt, bool),
    Flaky(Ending),
    NeverPassed(Ending),
}

pub(crate) fn unmutated_request(settings: &Settings) -> Request {
    let limit = settings.timeout.unwrap_or(LONGEST_UNMUTATED_RUN);
    Request {
        switch: None,
        entropy: settings.seed,
        sites: 0,
        fuel: None,
        cpu: limit,
        wall: limit,
    }
}

pub(crate) fn measure(
    tests: Vec<Test>,
    binaries: &Binaries,
    sites: usize,
    pool: &Pool<'_>,
    progress: &dyn Progress,
) -> Result<Baseline> {
    let request = Request {
        sites,
        ..unmutated_request(pool.shop.settings)
    };
    let findings = pool.map(&tests, |worker, test| {
        let finding = examine(worker, binaries, test, &request);
        progress.step();
        finding
    })?;
    let mut baseline = Baseline::default();
    for (test, finding) in tests.into_iter().zip(findings) {
        match finding {
            Finding::Usable(unmutated, unstable) => {
                baseline.columns.push(Column {
                    test,
                    unmutated,
                    unstable,
                    broken: OnceLock::new(),
                });
            }
            Finding::Flaky(ending) => baseline.flaky.push(Excluded {
                name: test.name,
                reason: format!("is flaky on the unmutated program: {}", ending.describe()),
            }),
            Finding::NeverPassed(Ending::Ignored) => baseline.ignored += 1,
            Finding::NeverPassed(ending) => baseline.failing.push((test, ending)),
        }
    }
    Ok(baseline)
}

fn examine(
    worker: &mut Worker<'_>,
    binaries: &Binaries,
    test: &Test,
    request: &Request,
) -> Result<Finding> {
    let mut first = worker.attempt(binaries, test, request)?;
    if matches!(first.ending, Ending::Ignored | Ending::OutOfTime) {
        return Ok(Finding::NeverPassed(first.ending));
    }
    let second = worker.attempt(binaries, test, request)?;
    match (&first.ending, second.ending) {
        (Ending::Passed, Ending::Passed) => {}
        (Ending::Passed, failure) => return Ok(Finding::Flaky(failure)),
        (_, Ending::Passed) => return Ok(Finding::Flaky(first.ending)),
        _ => return Ok(Finding::NeverPassed(first.ending)),
    }
    for draw in (1..=OTHER_DRAWS).filter(|_| first.fuel <= QUICK_FUEL) {
        let other = Request {
            entropy: request.entropy.wrapping_add(draw),
            sites: 0,
            ..*request
        };
        match worker.attempt(binaries, test, &other)?.ending {
            Ending::Passed => {}
            failure => return Ok(Finding::Flaky(failure)),
        }
    }
    let unstable = first.reach != second.reach;
    first.reach.extend(second.reach);
    first.reach.sort_unstable();
    first.reach.dedup();
    first.fuel = first.fuel.max(second.fuel);
    first.wall = first.wall.min(second.wall);
    Ok(Finding::Usable(first, unstable))
}
