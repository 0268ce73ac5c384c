//! Holds back finished rows until their killers have passed unmutated once more.
//!
//! A relation that broke during the run kills every mutant. If its rows were committed at once, an
//! interruption would keep the last check from finding that out, and the next run would trust them.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use morphrank_matrix::{Cell, Outcome};

use super::column::Column;
use super::table::Job;
use crate::backend::BuildFailure;

/// A batch lasts at least this many times as long as its check.
pub(super) const CHECK_RATIO: u32 = 10;
/// Later ones grow up to this ratio or this time, so that an interruption still loses little.
const LONGEST_GROWTH: (u32, Duration) = (50, Duration::from_secs(30));

#[derive(Clone)]
pub(super) struct FinishedRow<'a> {
    pub job: &'a Job,
    pub result: Result<Vec<Cell>, BuildFailure>,
    /// The row's cells reached these sites only with the mutant on.
    pub extra_sites: Vec<u32>,
}

pub(super) struct Batch<'a> {
    started: Instant,
    /// The batches before this one lasted so long together.
    earlier: Duration,
    pub rows: Vec<FinishedRow<'a>>,
    killers: BTreeSet<u32>,
    check_time: Duration,
}

impl<'a> Batch<'a> {
    pub fn new() -> Self {
        Self {
            started: Instant::now(),
            earlier: Duration::ZERO,
            rows: Vec::new(),
            killers: BTreeSet::new(),
            check_time: Duration::ZERO,
        }
    }

    pub fn add(&mut self, row: FinishedRow<'a>, columns: &[Column]) {
        let has_failed = |cell: &&Cell| cell.outcome.is_kill() || cell.outcome == Outcome::Error;
        for cell in row.result.iter().flatten().filter(has_failed) {
            if self.killers.insert(cell.relation) {
                let column = &columns[cell.relation as usize];
                self.check_time += column.times().wall;
            }
        }
        self.rows.push(row);
    }

    pub fn take_if_due(&mut self) -> Option<Self> {
        let age = self.started.elapsed();
        let next = Self {
            earlier: self.earlier + age,
            ..Self::new()
        };
        (age >= length(self.check_time, self.earlier)).then(|| std::mem::replace(self, next))
    }

    pub fn killers<'c>(&self, columns: &'c [Column]) -> impl Iterator<Item = &'c Column> {
        self.killers.iter().map(|&it| &columns[it as usize])
    }

    /// Leaves out those that share state, which are checked after each of their kills.
    pub fn unchecked_killers<'c>(&self, columns: &'c [Column]) -> impl Iterator<Item = &'c Column> {
        self.killers(columns).filter(|it| !it.shares_state())
    }
}

fn length(check_time: Duration, earlier: Duration) -> Duration {
    let (ratio, time) = LONGEST_GROWTH;
    let grown = earlier.min(check_time * ratio).min(time);
    grown.max(check_time * CHECK_RATIO)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_grows_with_the_run_but_only_so_far() {
        for (check, earlier, expected) in [
            (100, 0, 1_000),
            (100, 3_000, 3_000),
            (100, 60_000, 5_000),
            (1_000, 60_000, 30_000),
            (9_000, 600_000, 90_000),
        ] {
            let [check, earlier] = [check, earlier].map(Duration::from_millis);
            assert_eq!(length(check, earlier).as_millis(), expected);
        }
    }
}
