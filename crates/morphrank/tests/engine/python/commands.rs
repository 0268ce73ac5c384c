//! The commands around a run work for Python as they do for Rust.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::stats;
use crate::support::{Results, assert_contains};

#[test]
#[ignore = "needs pytest"]
fn a_rerun_redoes_only_what_an_edit_can_change() {
    let fixture = stats();
    let rows_run = |expected: usize| {
        let results = fixture.run(&["--operators", "binary"]);
        assert_eq!(
            results.run.info.rows_run, expected,
            "{}",
            results.printed.stdout
        );
        results
    };
    rows_run(5);
    rows_run(0);
    fixture.replace("stats.py", "return best", "return best or best");
    rows_run(4);
    fixture.append(
        "test_stats.py",
        "\n\ndef test_mean():\n    assert mean([2, 4]) == 3\n",
    );
    let reused = rows_run(2);
    assert_eq!(
        reused.files(),
        fixture
            .run_in("../fresh", &["--operators", "binary"])
            .files()
    );
    // Any test may use what lies outside the tests' functions.
    fixture.append("test_stats.py", "mean = len\n");
    rows_run(4);
    // So may it use what another's decorator does.
    fixture.replace("test_stats.py", "[0, 2]", "[0, int(2)]");
    rows_run(4);
}

#[test]
#[ignore = "needs pytest"]
fn shards_merge_and_survivors_can_be_listed_run_again_and_accepted() {
    let fixture = stats();
    let whole = fixture.run_in("morphrank.out", &[]);
    for (shard, folder) in [("0/2", "../a"), ("1/2", "../b")] {
        fixture
            .morphrank(&["run", "--shard", shard, "--out", folder])
            .succeeded();
    }
    let merged = fixture
        .morphrank(&["merge", "../a", "../b", "--out", "../merged"])
        .succeeded();
    assert_eq!(
        Results::read(&fixture.path("../merged"), merged).files(),
        whole.files()
    );

    let survivors = fixture.survivors(&[]);
    let diagnosis = |name: &str| {
        &survivors
            .iter()
            .find(|it| it["name"].as_str().unwrap().ends_with(name))
            .unwrap()["diagnosis"]
    };
    assert_eq!(diagnosis("delete - in unused"), "unreached");
    assert_eq!(diagnosis("replace > with >= in largest"), "unknown");
    assert_contains(
        &fixture
            .morphrank(&["run", "--mutant", "replace > with >="])
            .succeeded()
            .stdout,
        "survived",
    );
    fixture
        .morphrank(&[
            "accept",
            "replace > with >=",
            "--equivalent",
            "--reason",
            "a tie",
        ])
        .succeeded();
    fixture.replace("stats.py", "def largest", "\n\ndef largest");
    fixture
        .run_in("morphrank.out", &[])
        .assert_verdicts("largest", &["replace > with >= => equivalent"]);
}

#[test]
#[ignore = "needs pytest"]
fn a_change_is_gated_and_orders_the_check() {
    let fixture = stats();
    for line in ["init", "add .", "commit -m first"] {
        fixture.git("", line);
    }
    fixture.run(&[]);
    let gate = [
        "--since",
        "HEAD",
        "--fail-on-new-survivors",
        "--out",
        "../gate",
    ];
    let gated = || fixture.morphrank(&[&["run"], &gate[..]].concat());
    gated().succeeded();
    fixture.replace("stats.py", "sum(xs) / len(xs)", "sum(list(xs)) / len(xs)");
    gated().succeeded();
    fixture.replace("stats.py", "-a", "-abs(a)");
    gated().assert_fails(2, &[]);
    fixture.git("", "checkout .");
    fixture.write("new.py", "def f(:\n");
    gated().assert_fails(2, &["morphrank cannot read new.py"]);

    fixture.replace("stats.py", "len(xs)", "len(set(xs[1:]))");
    let checked = fixture.morphrank(&["check", "--for-changes", "--fail-fast", "--out", "../run"]);
    checked.assert_fails(2, &[]);
    assert!(
        checked
            .stdout
            .starts_with("VIOLATED  test_stats.py::test_shift test_stats.py:7: "),
        "{}",
        checked.stdout
    );
    assert_contains(&checked.stdout, "0 held, 1 violated, 1 left");
}

#[test]
#[ignore = "needs pytest"]
fn a_killed_run_resumes_and_ends_with_the_same_files() {
    let fixture = stats();
    // The mutants that run on import come last, and by then the other rows are committed.
    fixture.append(
        "stats.py",
        "\nEARLY = 1 + 2
import os, time
while EARLY != 3 and not os.path.exists(os.environ['FIXTURE_OUTSIDE'] + '/go'): time.sleep(0.01)  # pragma: no mutate\n",
    );
    let mut command = fixture.command(&["run", "--out=../run", "--jobs=1"]);
    let mut run = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(run.stderr.as_mut().unwrap()).lines();
    assert!(lines.any(|it| it.unwrap().starts_with("building mutants alone")));
    run.kill().unwrap();
    run.wait().unwrap();
    fixture.wait_for_workers();
    std::fs::write(fixture.outside().join("go"), "").unwrap();
    let resumed = fixture.run(&[]);
    assert!(resumed.run.info.rows_reused > 0 && resumed.run.info.rows_run > 0);
    assert_eq!(resumed.files(), fixture.run_in("../whole", &[]).files());
}
