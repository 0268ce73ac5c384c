//! The ways in which a cell can end, and its limits on fuel, time and memory.

use std::sync::LazyLock;

use morphrank_matrix::Outcome;

use crate::support::{Fixture, Results, assert_contains};

const LITERAL: &str = "--operators=literal";

/// rustc could not run in this little memory.
static ENDINGS: LazyLock<Results> =
    LazyLock::new(|| Fixture::copy("endings").run(&[LITERAL, "--memory=64", "--verify=3"]));

/// Its mutant burns no fuel, and ends after the default limit but within four times that.
const SLEEPER: &str = "
    use std::{thread::sleep, time::Duration};
    const NAP: Duration = Duration::from_secs(7);
    pub fn nap() { if false { sleep(NAP) } }
    #[test] fn wakes() { nap() }";

#[test]
fn each_way_to_fail_kills_its_own_cell_and_the_rest_of_the_row_is_filled() {
    ENDINGS.assert_verdicts(
        "calm",
        &["replace true with false => killed: aborts crash, \
        allocates memory, exits crash, floods hang, hangs hang, overflows crash, panics panic, \
        violates violation"],
    );
    let row = ENDINGS.row("calm", "replace true with false");
    assert_eq!(
        ENDINGS.relations_with(row, Outcome::Passed),
        ["passes_loudly"]
    );
    assert_eq!(row.cells.len(), 9, "the other relations do not reach it");
}

#[test]
fn each_way_to_fail_is_the_same_without_fork() {
    let spawned = Fixture::copy("endings").run(&[LITERAL, "--memory=64", "--no-fork"]);
    assert_eq!(spawned.files(), ENDINGS.files());
}

#[test]
fn a_loop_with_no_switch_hangs_even_where_a_panic_would_be_swallowed() {
    let verdict = "replace false with true => timeout: catches hang, expects_panic hang";
    ENDINGS.assert_verdicts("steady", &[verdict]);
}

#[test]
fn neither_a_heavy_relation_nor_a_slow_mutant_is_a_hang() {
    let row = ENDINGS.row("quick", "replace false with true");
    assert_eq!(
        ENDINGS.relations_with(row, Outcome::Passed),
        ["heavy", "slowed"]
    );
}

#[test]
fn a_cell_that_only_the_clock_suspects_gets_more_time() {
    let results = Fixture::library(SLEEPER).run(&[LITERAL]);
    results.assert_verdicts("nap", &["replace false with true => survived"]);
}

#[test]
fn timeout_sets_when_a_cell_hangs() {
    let fixture = Fixture::library(SLEEPER);
    for flags in [&[][..], &["--no-fork"]] {
        let results = fixture.run(&[&[LITERAL, "--timeout=1s"], flags].concat());
        results.assert_verdicts("nap", &["replace false with true => timeout: wakes hang"]);
    }
}

#[test]
fn memory_sets_how_much_a_relation_may_allocate() {
    let fixture = Fixture::library(
        "pub fn yes() -> bool { true }
         #[test] fn small() { assert!(yes()) }
         #[test] fn large() { std::hint::black_box(vec![0u8; 200 << 20]); }",
    );
    let limited = fixture.run(&[LITERAL, "--memory=100"]);
    assert_contains(limited.exclusion("large"), "raise it with --memory");
    assert_eq!(fixture.run(&[LITERAL]).relations(), ["large", "small"]);
}
