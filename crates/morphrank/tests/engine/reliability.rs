//! Relations that cannot be trusted, results that repeat, and `--verify`.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use morphrank_matrix::Status;

use crate::support::{Fixture, Results, assert_contains};
use crate::values::{TALLY, take_tally};

const BINARY: &str = "--operators=binary";
/// Only an unconfined mutant can spoil a relation for later runs.
const UNCONFINED: &str = "--no-confine";

static UNRELIABLE: LazyLock<Results> =
    LazyLock::new(|| Fixture::copy("unreliable").run(&[BINARY, UNCONFINED]));

#[track_caller]
fn assert_excluded_loudly(relation: &str, reason: &str) {
    assert_contains(UNRELIABLE.exclusion(relation), reason);
    assert_contains(&UNRELIABLE.printed.stdout, relation);
    assert!(!UNRELIABLE.matrix_csv.contains(relation));
}

#[test]
fn a_relation_that_fails_unmutated_is_excluded() {
    assert_excluded_loudly("tests::wrong", "fails on the unmutated program");
    UNRELIABLE.assert_verdicts(
        "twice",
        &["replace << with >> => killed: tests::sound violation"],
    );
}

#[test]
fn a_flaky_relation_is_excluded() {
    assert_excluded_loudly("tests::flaky", "is flaky on the unmutated program");
}

#[test]
fn a_relation_that_stops_passing_is_excluded_with_its_kills() {
    assert_excluded_loudly("tests::spoilt", "stopped passing on the unmutated program");
    UNRELIABLE.assert_verdicts("half", &["replace >> with << => unreached"]);
}

#[test]
fn a_relation_that_a_mutant_built_alone_spoils_is_excluded_too() {
    let flags = [BINARY, UNCONFINED, "--no-switch", "--relation=sound|spoilt"];
    let results = Fixture::copy("unreliable").run(&flags);
    assert_contains(results.exclusion("tests::spoilt"), "stopped passing");
    results.assert_verdicts("half", &["replace >> with << => survived"]);
}

#[test]
fn a_row_that_loses_its_first_kill_with_a_spoilt_relation_is_filled_again() {
    let fixture = Fixture::copy("unreliable");
    fixture.append(
        "src/lib.rs",
        "#[test] fn thorough() { assert_eq!(half(2), 1) }",
    );
    let flags = [
        BINARY,
        UNCONFINED,
        "--first-kill",
        "--no-switch",
        "--relation=spoilt|thorough",
    ];
    let results = fixture.run(&flags);
    assert_eq!(results.relations(), ["thorough"]);
    results.assert_verdicts(
        "half",
        &["replace >> with << => killed: thorough violation"],
    );
}

#[test]
fn a_relation_whose_reach_varies_is_named_as_unstable() {
    let relations = UNRELIABLE.run.relations.iter();
    let unstable: Vec<&str> = relations
        .filter(|it| it.unstable)
        .map(|it| &*it.name)
        .collect();
    assert_eq!(unstable, ["tests::wavering"]);
    assert_contains(&UNRELIABLE.printed.stdout, "tests::wavering");
}

#[test]
fn a_relation_that_reads_its_own_source_is_excluded_unless_nothing_is_switched() {
    assert_excluded_loudly("tests::own_source", "passes in a plain build");
    let flags = [BINARY, "--no-switch", "--relation=sound|own_source"];
    let results = Fixture::copy("unreliable").run(&flags);
    results.assert_verdicts(
        "twice",
        &["replace << with >> => killed: tests::own_source violation, tests::sound violation"],
    );
    results.assert_verdicts("half", &["replace >> with << => survived"]);
}

#[test]
fn verify_exits_70_and_names_a_cell_that_differs() {
    // The switched source still holds the original text, which the plain edit does not.
    let fixture = Fixture::library(
        r#"pub fn twice(n: bool) -> bool { n && n }
           #[test] fn reads() { twice(true); assert!(include_str!("lib.rs").contains(concat!("n &", "& n"))); }"#,
    );
    fixture.try_run(&[BINARY, "--verify=1"]).assert_fails(
        70,
        &["replace && with || in twice, against reads: stored as passed, but as a plain edit"],
    );
}

#[test]
fn results_are_byte_identical_whatever_the_jobs_and_the_load() {
    let files = |jobs: &str| {
        let results = Fixture::copy("random").run(&[BINARY, jobs]);
        assert!(results.run.relations.iter().all(|it| !it.unstable));
        let unreached = results
            .rows_in("shift")
            .filter(|it| it.status == Status::Unreached);
        assert_eq!(unreached.count(), 4);
        results.assert_verdicts(
            "parity_below",
            &["replace += with *= => timeout: loops hang"],
        );
        (results.matrix_csv, results.mutants_json)
    };
    let alone = files("--jobs=1");
    assert_eq!(files("--jobs=2"), alone);

    let is_done = AtomicBool::new(false);
    let loaded = thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                while !is_done.load(Relaxed) {
                    std::hint::spin_loop();
                }
            });
        }
        // On a thread of its own, so that the load ends even if it fails.
        let loaded = scope.spawn(|| files("--jobs=4")).join();
        is_done.store(true, Relaxed);
        loaded
    });
    assert_eq!(loaded.unwrap(), alone);
}

#[test]
fn a_test_that_compiles_the_program_itself_is_not_tried_again_and_again() {
    let fixture = Fixture::library(&format!(
        r#"pub fn twice(n: u32) -> u32 {{ n + n }}
        #[test] fn six() {{ assert_eq!(twice(3), 6) }}
        #[test] fn compiles() {{
            tally("compiles");
            let mut rustc = std::process::Command::new(env!("CARGO").replace("bin/cargo", "bin/rustc"));
            rustc.args(["--crate-type=lib", "--edition=2021", "--emit=metadata", "src/lib.rs", "--out-dir"]);
            let errors = String::from_utf8(rustc.arg(std::env::temp_dir()).output().unwrap().stderr).unwrap();
            // A caller that reads only the first message would wait for ever on a flood of them.
            if errors.matches(" --> ").count() > 1 {{ panic!("a flood") }}
            assert!(errors.is_empty(), "{{errors}}");
        }}
        {TALLY}"#
    ));
    let results = fixture.run(&[BINARY, "--function=twice", "--no-confine"]);
    assert_contains(
        results.exclusion("compiles"),
        "it compiles the program itself",
    );
    assert_eq!(take_tally(&fixture, "compiles"), 1);
}
