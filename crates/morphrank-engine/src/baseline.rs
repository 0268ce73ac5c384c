//! Runs each relation on the unmutated program: whether it is usable, what it reaches, what it costs.

use morphrank_matrix::Excluded;

use crate::cells::{Attempt, Binaries, Ending, Pool, Request, Worker};
use crate::column::Column;
use crate::suite::Test;
use crate::survey::{self, Survey};
use crate::{Progress, Result};

/// Further runs with other random numbers, which show a test that passes by luck.
const OTHER_DRAWS: u64 = 3;
/// A test that burns more than this is too slow for the other draws.
const QUICK_FUEL: u64 = 2_000_000;

#[derive(Default)]
pub(crate) struct Baseline {
    pub columns: Vec<Column>,
    pub excluded: Vec<Excluded>,
    /// Tests that never passed. The switches may be the cause.
    pub failing: Vec<(Test, Ending)>,
    pub ignored: usize,
    pub warnings: Vec<String>,
}

enum Finding {
    Passes { unmutated: Attempt, unstable: bool },
    Flaky(Ending),
    NeverPassed(Ending),
    Declared(Survey),
}

pub(crate) fn measure(
    tests: Vec<Test>,
    binaries: &Binaries,
    request: &Request,
    pool: &Pool<'_>,
    progress: &dyn Progress,
) -> Result<Baseline> {
    let findings = pool.map(&tests, |worker, test| {
        let finding = match &test.declared {
            Some(declared) => {
                survey::survey(worker, binaries, test, declared, request).map(Finding::Declared)
            }
            None => examine(worker, binaries, test, request),
        };
        progress.step();
        finding
    })?;
    let mut baseline = Baseline::default();
    for (test, finding) in tests.into_iter().zip(findings) {
        let name = test.label();
        let mut exclude = |reason: String| {
            baseline.excluded.push(Excluded {
                name: name.clone(),
                reason,
            })
        };
        match finding {
            Finding::Passes {
                unmutated,
                unstable,
            } => {
                baseline.columns.push(Column {
                    unstable,
                    ..Column::new(test, request.seed, unmutated)
                });
            }
            Finding::Declared(Survey::Usable {
                unmutated,
                cases,
                warnings,
            }) => {
                baseline.warnings.extend(warnings);
                baseline.columns.push(Column {
                    cases: Some(*cases),
                    ..Column::new(test, request.seed, unmutated)
                });
            }
            Finding::Declared(Survey::Violated(reason) | Survey::Unfinished(reason)) => {
                exclude(reason)
            }
            Finding::Declared(Survey::Empty) => exclude(survey::EMPTY.to_owned()),
            Finding::Flaky(ending) => exclude(format!(
                "is flaky on the unmutated program: {}",
                ending.describe()
            )),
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
    Ok(Finding::Passes {
        unmutated: first,
        unstable,
    })
}
