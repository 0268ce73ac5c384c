//! The comparison of oracles. Expected p-values are SciPy's.

use morphrank_matrix::{Cause, Cell, FalseAlarms, Mutant, Outcome, Relation, Row, Run, Status};
use morphrank_rank::comparison::{Comparison, Incomparable};
use morphrank_rank::nonparametric::{benjamini_hochberg, fisher, mann_whitney};

#[track_caller]
fn assert_near(actual: f64, expected: f64) {
    assert!(
        (actual / expected - 1.0).abs() < 1e-6,
        "{actual} is not {expected}"
    );
}

#[test]
fn fishers_test_matches_scipy() {
    assert_near(fisher((159, 196), (77, 196)), 1.651_723_952_536e-17);
    assert_near(fisher((159, 196), (119, 196)), 1.247_641_248_711e-5);
    assert_near(fisher((3, 4), (1, 4)), 34.0 / 70.0);
    assert_near(fisher((1, 12), (9, 14)), 0.005_303_540_180);
}

#[test]
fn fishers_test_matches_an_enumeration_of_all_placements() {
    for (first, second) in [(3_usize, 5_usize), (4, 4), (6, 1)] {
        let split = |bits: u32| ((bits % (1 << first)).count_ones(), bits.count_ones());
        let all = || (0..1 << (first + second)).map(split);
        for (own, total) in all() {
            let ways = |own: u32| all().filter(|&it| it == (own, total)).count();
            let as_rare: usize = (0..=total).map(ways).filter(|&it| it <= ways(own)).sum();
            let expected = as_rare as f64 / (0..=total).map(ways).sum::<usize>() as f64;
            let others = (total - own) as usize;
            assert_near(fisher((own as usize, first), (others, second)), expected);
        }
    }
}

#[test]
fn mann_whitney_matches_scipy_on_tied_values() {
    let first = [0.0, 0.0, 0.2, 0.5, 1.0, 1.0, 1.0, 1.0];
    let test = mann_whitney(&first, &[0.0, 0.0, 0.0, 0.0, 0.1, 0.2, 1.0]).unwrap();
    assert_near(test.superiority, 41.5 / 56.0);
    assert_near(test.p_value, 0.112_776_149_686);
    assert_eq!(mann_whitney(&[1.0; 3], &[1.0; 4]).unwrap().p_value, 1.0);
    assert_eq!(mann_whitney(&first, &[]), None);
}

#[test]
fn benjamini_hochberg_matches_scipy() {
    let corrected = benjamini_hochberg(&[0.01, 0.04, 0.03, 0.005, 0.9]);
    for (actual, expected) in corrected.into_iter().zip([0.025, 0.05, 0.05, 0.025, 0.9]) {
        assert_near(actual, expected);
    }
}

/// Each row gives, for `strong` and `weak`, on how many of 10 inputs it fails.
fn run(failures: &[[u32; 2]]) -> Run {
    let cell = |(relation, &failing): (u32, &u32)| Cell {
        relation,
        outcome: match failing {
            0 => Outcome::Passed,
            _ => Outcome::Killed(Cause::Violation),
        },
        detail: Some(format!("s{}\nx = 1", Cell::failure_note(failing, 10))),
    };
    let row = |failures: &[u32; 2]| {
        let cells: Vec<Cell> = (0..).zip(failures).map(cell).collect();
        Row {
            mutant: Mutant::default(),
            status: Status::of(&cells),
            cells,
            note: None,
        }
    };
    let relation = |name: &str| Relation {
        name: name.to_owned(),
        ..Relation::default()
    };
    Run {
        relations: ["strong", "weak"].map(relation).into(),
        rows: failures.iter().map(row).collect(),
        ..Run::default()
    }
}

#[test]
fn crashing_and_equivalent_mutants_are_left_out_of_scores_and_rates() {
    let mut run = run(&[[10, 0], [5, 1], [10, 0], [0, 0], [10, 10], [0, 0]]);
    run.rows[4].cells[1].outcome = Outcome::Killed(Cause::Panic);
    run.rows[5].status = Status::Equivalent;
    let alarms = |alarms| FalseAlarms {
        relation: "strong".to_owned(),
        subject: format!("s{alarms}"),
        alarms,
        inputs: 1000,
    };
    run.info.false_alarms = [1, 3].map(alarms).into();

    let found = Comparison::of(&run, |_| true, false).unwrap();
    let counts = (
        found.mutants,
        found.crashing,
        found.equivalent,
        found.killed,
    );
    assert_eq!(counts, (4, 1, 1, 3));
    let strong = &found.oracles[0];
    assert_eq!((strong.killed, strong.killed_by_every_input), (3, Some(2)));
    assert_eq!(strong.detection_rate, Some(0.625));
    assert_eq!(strong.false_alarms[0].rate(), 0.003);
    let rates = mann_whitney(&[1.0, 0.5, 1.0, 0.0], &[0.0, 0.1, 0.0, 0.0]).unwrap();
    assert_near(found.pairs[0].score_p, fisher((3, 4), (1, 4)));
    assert_near(found.pairs[0].detection_p.unwrap(), 2.0 * rates.p_value);

    let weak = Comparison::of(&run, |name| name == "weak", true).unwrap();
    assert_eq!((weak.mutants, weak.killed), (5, 2));
}

#[test]
fn a_run_that_did_not_count_failures_has_scores_but_no_rates() {
    let mut run = run(&[[10, 0], [5, 0]]);
    let cells = run.rows.iter_mut().flat_map(|row| &mut row.cells);
    cells.for_each(|cell| cell.detail = None);
    let found = Comparison::of(&run, |_| true, false).unwrap();
    assert!(found.oracles.iter().all(|it| it.detection_rate.is_none()));
    assert_eq!((found.killed, found.pairs[0].detection_p), (2, None));
    assert_eq!(
        Comparison::of(&run, |_| false, false),
        Err(Incomparable::NoRelation)
    );
}
