//! Tests that share a port, a file or a database.

use std::fs;
use std::net::TcpListener;

use morphrank_matrix::{Outcome, STORE_FILE, Status, Store};

use crate::support::{Fixture, assert_contains};

const BINARY: &str = "--operators=binary";

/// A kill leaves the store in use, so that every later run fails until it is reset.
fn program(shared: &str, store: &str) -> Fixture {
    let free = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let fixture = Fixture::copy("resources").with_variable("FIXTURE_ADDRESS", free.to_string());
    let store = fixture.outside().join(store);
    fixture.write(
        "morphrank.toml",
        format!("[shared]\n{shared}\nenvironment.STORE = {store:?}"),
    );
    fixture
}

#[test]
fn one_port_and_one_file_give_the_same_matrix_at_any_number_of_jobs() {
    let fixture = program("serial = ['tests::']\nreset = ': > \"$STORE\"'", "store");
    let one = fixture.run(&[BINARY, "--jobs=1"]);
    for flags in [&["--jobs=2"][..], &["--jobs=2", "--no-switch"]] {
        assert_eq!(
            fixture.run(&[&[BINARY, "--fresh"], flags].concat()).files(),
            one.files()
        );
    }
    assert!(
        one.rows_in("zero")
            .filter(|it| it.status == Status::Survived)
            .count()
            == 2
    );
    let kills = "killed: tests::listens violation, tests::stores violation";
    one.assert_verdicts("twice", &[&format!("replace << with >> => {kills}")]);
}

#[test]
fn shards_on_one_machine_take_turns() {
    let fixture = program(
        "serial = ['tests::']\nreset = ': > \"$STORE\"'",
        "store-{shard}",
    );
    let run = |shard: &str| {
        fixture.run_in(
            &format!("../{shard}"),
            &[BINARY, &format!("--shard={shard}/2")],
        )
    };
    std::thread::scope(|scope| {
        for shard in ["0", "1"] {
            scope.spawn(move || assert_eq!(run(shard).run.excluded, []));
        }
    });
    assert!(fixture.outside().join("store-1").exists());
}

#[test]
fn each_worker_gets_a_resource_of_its_own() {
    let shared =
        "per_worker = ['stores']\nsetup = 'mkdir \"${STORE%/*}\"'\nreset = ': > \"$STORE\"'";
    let fixture = program(shared, "{worker}/store");
    let results = fixture.run(&[BINARY, "--jobs=3", "--relation=stores"]);
    results.assert_verdicts(
        "zero",
        &[
            "replace << with >> => survived",
            "replace * with / => survived",
        ],
    );
    results.assert_verdicts(
        "twice",
        &["replace << with >> => killed: tests::stores violation"],
    );
    assert!(fixture.outside().join("2/store").exists());
}

#[test]
fn a_kill_after_which_the_unmutated_program_fails_too_is_an_error() {
    // This reset only works every second time that it is needed.
    let reset = r#"if [ -s "$STORE" ] && ! rm "$STORE.tried"; then : > "$STORE.tried"; else : > "$STORE"; fi"#;
    let fixture = program(&format!("serial = ['stores']\nreset = '{reset}'"), "store");
    let printed = fixture
        .try_run(&[BINARY, "--relation=stores", "--function=twice"])
        .succeeded();
    assert_contains(&printed.stdout, "No verdict: 1 mutant");
    let run = Store::open(fixture.path("../run").join(STORE_FILE))
        .unwrap()
        .load()
        .unwrap();
    assert_eq!(
        (run.rows[0].status, run.rows[0].cells[0].outcome),
        (Status::Error, Outcome::Error)
    );
}

#[test]
fn a_test_marked_serial_gets_the_reset() {
    let fixture = Fixture::library(
        "pub fn f(n: u8) -> u8 { n << 1 } #[test] #[rustfmt::serial] fn t() { f(1); } #[test] fn u() { f(1); }",
    );
    let log = fixture.outside().join("log");
    fixture.write(
        "morphrank.toml",
        format!("shared.reset = 'echo >> {}'", log.display()),
    );
    let resets = |relation: &str| {
        fixture.run(&[BINARY, relation]);
        let count = fs::read(&log).unwrap().len();
        fs::remove_file(&log).unwrap();
        count
    };
    assert_eq!(resets("--relation=u"), 1);
    assert!(resets("--relation=t") > 2);
}

#[test]
fn a_failing_command_or_an_unknown_relation_is_named() {
    let failing = program("setup = 'echo no server; exit 3'", "store");
    failing.try_run(&[BINARY]).assert_fails(
        1,
        &["morphrank.toml: `setup` under [shared] failed", "no server"],
    );
    let unknown = program("serial = ['storse']", "store");
    unknown
        .try_run(&[BINARY])
        .assert_fails(1, &["`storse` under [shared] matches no relation"]);
}
