//! Tests when the optimised build is made, and when it is left again.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use morphrank_matrix::Cause;

use super::fake::{Fake, violation};
use crate::config::options::Optimise;
use crate::internal::*;

/// Only the optimised build gets a stack below the plain size.
fn has_optimised(fake: &Fake) -> bool {
    let calls = fake.calls.lock().unwrap();
    calls.iter().any(|it| it.request.limits.stack_shift < 0)
}

#[test]
fn the_same_hangs_repay_an_optimised_build_only_if_their_fuel_burns_slowly() {
    for (nanos_per_fuel, repays) in [(5, false), (50, true)] {
        let mut fake = Fake::new(4, 1, |_| Ending::Passed);
        fake.optimising_cost = 500_000_000;
        fake.behaviour = Arc::new(move |call| {
            let mut attempt = Attempt::new(Ending::Passed);
            if let Some(fuel) = call.mutant().and(call.request.limits.fuel) {
                (attempt.ending, attempt.fuel) = (Ending::OutOfFuel, fuel);
                attempt.times.cpu = Duration::from_nanos(fuel * nanos_per_fuel);
            }
            Ok(attempt)
        });
        assert_eq!(fake.rows(), ["H"; 4]);
        assert_eq!(has_optimised(&fake), repays);
    }
}

#[test]
fn cells_that_overflow_only_the_small_optimised_stack_need_no_plain_build() {
    let mut fake = Fake::new(2, 1, |_| Ending::Passed);
    fake.options.cells.optimise = Optimise::Always;
    fake.behaviour = Arc::new(|call| {
        let mut attempt = Attempt::new(Ending::Passed);
        if call.mutant().is_some() && call.request.limits.stack_shift < 0 {
            attempt.ending = Ending::Failed(Cause::Crash, String::new());
            attempt.may_have_overflowed = true;
        }
        Ok(attempt)
    });
    assert_eq!(fake.rows(), ["."; 2]);
    assert!(has_optimised(&fake));
    let calls = fake.calls.lock().unwrap();
    let mut cells = calls.iter().filter(|it| it.mutant().is_some());
    assert!(cells.all(|it| it.request.limits.fuel.is_some()));
}

#[test]
fn a_postponed_cell_burns_little_fuel_twice_and_still_gets_all_of_it() {
    let mut fake = Fake::new(3, 1, |_| Ending::Passed);
    fake.optimising_cost = u64::MAX;
    fake.behaviour = Arc::new(|call| {
        let needed = call.mutant().map_or(1_000_000, |_| 30_000_000);
        let mut attempt = Attempt::new(Ending::Passed);
        attempt.fuel = needed.min(call.request.limits.fuel.unwrap_or(needed));
        if attempt.fuel < needed {
            attempt.ending = Ending::OutOfFuel;
        }
        Ok(attempt)
    });
    assert_eq!(fake.rows(), ["."; 3]);
    let calls = fake.calls.lock().unwrap();
    let cells = calls.iter().filter(|it| it.mutant().is_some());
    let limits = Vec::from_iter(cells.filter_map(|it| it.request.limits.fuel));
    assert_eq!(limits[..4], [20_100_000, 4_100_000, 4_100_000, 60_000_000]);
}

#[test]
fn a_part_is_optimised_for_its_own_fuel_or_hangs_and_all_are_under_a_time_limit() {
    let mut fake = Fake::new(4, 3, |_| Ending::Passed);
    let part = |id: usize| OptimisingPart {
        name: id.to_string(),
        relations: vec![id],
        cost: 10_000_000,
    };
    (fake.optimising_cost, fake.optimising_parts) = (40_000_000, (0..3).map(part).collect());
    fake.behaviour = Arc::new(|call| {
        let mut attempt = Attempt::new(Ending::Passed);
        match (call.relation, call.mutant().and(call.request.limits.fuel)) {
            (0, _) => attempt.fuel = 30_000_000,
            (1, Some(fuel)) => (attempt.ending, attempt.fuel) = (Ending::OutOfFuel, fuel),
            _ => {}
        }
        Ok(attempt)
    });
    let optimised = |fake: &Fake| {
        assert_eq!(fake.rows(), [".H."; 4]);
        let calls = fake.calls.lock().unwrap();
        let small = calls.iter().filter(|it| it.request.limits.stack_shift < 0);
        BTreeSet::from_iter(small.map(|it| it.relation))
    };
    assert_eq!(optimised(&fake), [0, 1].into());
    fake.options.time_limit = Some(Duration::from_secs(3600));
    assert_eq!(optimised(&fake), [0, 1, 2].into());
}

#[test]
fn the_rows_after_one_that_repays_optimising_run_optimised() {
    for jobs in [1, 3] {
        let mut fake = Fake::new(40, 1, |_| Ending::Passed);
        (fake.optimising_cost, fake.options.jobs) = (100_000_000, jobs);
        fake.behaviour = Arc::new(|call| {
            let mut attempt = Attempt::new(Ending::Passed);
            let hangs = call.mutant().is_some_and(|it| it % 2 == 0);
            if let Some(fuel) = call.request.limits.fuel.filter(|_| hangs) {
                (attempt.ending, attempt.fuel) = (Ending::OutOfFuel, fuel);
            }
            Ok(attempt)
        });
        assert_eq!(fake.rows(), [["H", "."]; 20].concat());
        let calls = fake.calls.lock().unwrap();
        let passing = calls
            .iter()
            .filter(|it| it.mutant().is_some_and(|it| it % 2 == 1));
        let shifts = Vec::from_iter(passing.map(|it| it.request.limits.stack_shift));
        assert_eq!(shifts.len(), 20);
        assert!(jobs > 1 || shifts[10] < 0, "{shifts:?}");
    }
}

#[test]
fn the_optimised_build_holds_only_open_rows_and_is_left_if_another_opens_again() {
    let mut fake = Fake::new(3, 2, |_| Ending::Passed);
    (fake.optimising_cost, fake.options.first_kill) = (250_000_000, true);
    let (first, is_broken) = (OnceLock::new(), AtomicBool::new(false));
    // The first row ends at r0, which breaks once the hangs of the others have repaid optimising.
    fake.behaviour = Arc::new(move |call| {
        let (mut attempt, limits) = (Attempt::new(Ending::Passed), call.request.limits);
        is_broken.fetch_or(call.mutant().is_some() && limits.stack_shift < 0, Relaxed);
        let is_first = call
            .mutant()
            .is_some_and(|it| it == *first.get_or_init(|| it));
        if call.relation == 0 && (is_first || is_broken.load(Relaxed)) {
            attempt.ending = violation();
        } else if let Some(fuel) = call.mutant().and(limits.fuel).filter(|_| !is_first) {
            (attempt.ending, attempt.fuel) = (Ending::OutOfFuel, fuel);
        }
        Ok(attempt)
    });
    let mut rows = fake.rows();
    let calls = fake.calls.lock().unwrap();
    let first = calls.iter().find_map(|it| it.mutant()).unwrap();
    assert_eq!(rows.remove(first), ".");
    assert_eq!(rows, ["H"; 2]);
    let others = (0..3).filter(|&it| it != first).collect();
    assert_eq!(*fake.optimised_mutants.lock().unwrap(), others);
    let of_first = calls.iter().filter(|it| it.mutant() == Some(first));
    let of_first = of_first.map(|it| (it.relation, it.request.limits.stack_shift));
    assert_eq!(Vec::from_iter(of_first), [(0, 0), (1, 0)]);
}
