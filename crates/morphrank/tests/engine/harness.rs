//! The kinds of test that a crate may have.

use std::sync::LazyLock;

use crate::support::{Fixture, Results};

const BINARY: &str = "--operators=binary";

static HARNESS: LazyLock<Results> = LazyLock::new(|| Fixture::copy("harness").run(&[BINARY]));

#[test]
fn every_kind_of_test_notices_the_mutant() {
    let kills = [
        "apart::bare_binary",
        "apart::binary",
        "kinds::as_cargo_starts_it",
        "kinds::bare_environment",
        "kinds::expected_panic",
        "kinds::from_macro",
        "kinds::result",
        "kinds::thread",
        "own_main",
    ];
    let kills = kills.map(|it| format!("tests/{it} violation")).join(", ");
    HARNESS.assert_verdicts(
        "twice",
        &[&format!("replace << with >> => killed: {kills}")],
    );
}

#[test]
fn every_kind_of_test_is_the_same_without_fork() {
    let spawned = Fixture::copy("harness").run(&[BINARY, "--no-fork"]);
    assert_eq!(spawned.files(), HARNESS.files());
}

#[test]
fn a_binary_in_which_a_library_has_started_a_thread_is_not_forked() {
    let results = Fixture::copy("threads").run(&[BINARY, "--file=src/lib.rs"]);
    assert_eq!(results.run.excluded, []);
    results.assert_verdicts(
        "twice",
        &["replace << with >> => killed: asks violation, tests/own_main violation"],
    );
}

#[test]
fn an_ignored_test_is_neither_a_column_nor_excluded() {
    assert!(!HARNESS.relations().contains(&"tests/kinds::ignored"));
    assert_eq!(HARNESS.run.excluded, []);
}

#[test]
fn no_cell_sees_the_statics_of_another() {
    HARNESS.assert_verdicts(
        "four",
        &[
            "replace << with >> => killed: tests/state::first violation, \
        tests/state::once violation, tests/state::second violation",
        ],
    );
    HARNESS.assert_verdicts("next_ticket", &["replace << with >> => survived"]);
}

#[test]
fn a_deep_recursion_still_fits_its_stack_when_switched() {
    let results = Fixture::copy("harness").run(&["--function=depth", "--relation=deep"]);
    assert_eq!(results.relations(), ["tests/state::deep"]);
    results.assert_verdicts(
        "depth",
        &[
            "replace + with * => killed: tests/state::deep violation",
            "replace - with + => killed: tests/state::deep crash",
        ],
    );
}

#[test]
fn test_arguments_choose_the_relations() {
    let flags = [
        BINARY,
        "--function=twice",
        "--",
        "--include-ignored",
        "--exact",
        "ignored",
        "thread",
    ];
    // A binary with no harness has no names to choose by, and cargo runs it all the same.
    Fixture::copy("harness").run(&flags).assert_verdicts(
        "twice",
        &["replace << with >> => killed: \
        tests/kinds::ignored violation, tests/kinds::thread violation, tests/own_main violation"],
    );
}
