//! Files, ports and home folders, which cells must not share.

use std::collections::BTreeSet;
use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs};

use morphrank_matrix::{Outcome, Status};

use crate::support::{Fixture, Results};

/// A run with forks and one without, and whether the file in the user's home outlived them.
static SHARING: LazyLock<(Results, Results, bool)> = LazyLock::new(|| {
    let free = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let fixture = Fixture::copy("sharing");
    let home = fixture.outside().join("home");
    fs::create_dir(&home).unwrap();
    fs::write(home.join("precious.txt"), "").unwrap();
    let tool_home = |variable: &str, usual: &str| {
        env::var_os(variable).map_or_else(|| env::home_dir().unwrap().join(usual), PathBuf::from)
    };
    let fixture = fixture
        .with_variable("FIXTURE_ADDRESS", free.to_string())
        .with_variable("CARGO_HOME", tool_home("CARGO_HOME", ".cargo"))
        .with_variable("RUSTUP_HOME", tool_home("RUSTUP_HOME", ".rustup"))
        .with_variable("HOME", &home);
    let results = fixture.run(&["--operators=binary", "--jobs=3"]);
    let spawned = fixture.run(&["--operators=binary", "--jobs=3", "--no-fork"]);
    (results, spawned, home.join("precious.txt").exists())
});

#[test]
fn relations_that_write_files_or_hold_ports_kill_no_equivalent_mutant() {
    let (results, spawned, _) = &*SHARING;
    assert_eq!(spawned.files(), results.files());
    assert_eq!(results.run.excluded, []);
    assert_eq!(results.rows_in("zero").count(), 7);
    for row in results.rows_in("zero") {
        assert_eq!(
            results.relations_with(row, Outcome::Passed).len(),
            6,
            "{row:#?}"
        );
    }
}

#[test]
fn a_mutant_that_changes_what_a_test_deletes_cannot_reach_the_users_home() {
    let (results, _, is_kept) = &*SHARING;
    assert_eq!(
        results.row("stale_file", "replace == with !=").status,
        Status::Survived
    );
    assert!(is_kept);
}

#[test]
fn a_property_gets_the_same_case_and_no_saved_failure_under_every_mutant() {
    let fixture = Fixture::copy("property");
    fixture.run(&["--operators=binary"]).assert_verdicts(
        "twice",
        &[
            "replace + with - => killed: halves_back violation",
            "replace + with * => killed: halves_back violation",
        ],
    );
    // Each line has the input, and the length of the file of saved failures.
    let log = fs::read_to_string(fixture.outside().join("cases")).unwrap();
    assert!(log.lines().count() >= 4, "{log}");
    assert_eq!(log.lines().collect::<BTreeSet<_>>().len(), 1, "{log}");
}
