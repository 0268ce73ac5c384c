//! Runs that are cut short, and run folders that cannot be used.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::Duration;

use morphrank_matrix::{Journal, STORE_FILE, Store};

use crate::support::{Fixture, assert_contains, contents};

const RUN: [&str; 4] = ["run", "--out=../run", "--operators=binary", "--jobs=2"];
const ROWS: usize = 160;

/// Each of its rows takes a few milliseconds.
fn slow_program() -> Fixture {
    let sums = (0..ROWS / 2).map(|it| {
        format!(
            "n = std::hint::black_box(n + {}) as u8 as u32;\n",
            ["u32::MIN", "1", "2"][it % 3]
        )
    });
    Fixture::library(&format!(
        "pub fn f(mut n: u32) -> u32 {{ {} n }}
         #[test] fn t() {{ std::thread::sleep(std::time::Duration::from_millis(25)); assert_eq!(f(9), 88) }}",
        sums.collect::<String>()
    ))
}

/// Gives the run when it has printed a line that starts with `phase`, and that line.
fn start_until(fixture: &Fixture, phase: &str) -> (Child, Option<String>) {
    let mut command = fixture.command(&RUN);
    let mut run = command
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(run.stderr.as_mut().unwrap())
        .lines()
        .map(Result::unwrap);
    let line = lines.find(|line| line.starts_with(phase));
    (run, line)
}

fn finished_rows(fixture: &Fixture) -> usize {
    let path = fixture.path("../run").join(STORE_FILE);
    let rows = || {
        Journal::new(Store::open(&path).unwrap())
            .unwrap()
            .rows("all 0")
            .unwrap()
            .len()
    };
    if path.exists() { rows() } else { 0 }
}

#[test]
fn a_run_that_is_killed_twenty_times_repeats_no_row_and_ends_with_the_same_bytes() {
    let unbroken = slow_program().run(&RUN[2..]);
    assert_eq!(unbroken.run.info.rows_run, ROWS);
    let fixture = slow_program();
    let phases = [
        "copying",
        "building",
        "running unmutated",
        "running mutants",
        "running mutants",
    ];
    for (seed, phase) in (0..20).zip(phases.into_iter().cycle()) {
        let finished = finished_rows(&fixture);
        let (mut run, line) = start_until(&fixture, phase);
        let longest = if phase == "copying" { 10 } else { 500 };
        sleep(Duration::from_millis(
            morphrank_mutate::hash(&seed) % longest,
        ));
        run.kill().unwrap();
        run.wait().unwrap();
        if let Some(line) = line.filter(|_| phase == "running mutants") {
            assert_eq!(line, format!("running mutants ({})", ROWS - finished));
        }
        fixture.wait_for_workers();
    }
    let finished = finished_rows(&fixture);
    assert!(finished > 0);
    let resumed = fixture.run(&RUN[2..]);
    assert_eq!(resumed.run.info.rows_reused, finished);
    assert_eq!(resumed.files(), unbroken.files());
    let names = |folder: &str| {
        contents(&fixture.path(folder))
            .into_keys()
            .collect::<Vec<_>>()
    };
    let files = [
        ".morphrank-lock",
        "build.log",
        "matrix.csv",
        "mutants.json",
        "ranking.json",
        "report.html",
        "results.db",
        "run.log",
    ];
    assert_eq!(names("../run"), files);
    assert_eq!(fs::read_dir(fixture.path("../cache")).unwrap().count(), 1);
}

#[test]
fn kills_by_a_relation_that_broke_do_not_outlive_an_interruption() {
    let fixture = slow_program();
    let needed = fixture.outside().join("needed");
    fs::write(&needed, "").unwrap();
    fixture.replace(
        "src/lib.rs",
        "assert_eq!(f(9), 88)",
        &format!("std::panic::catch_unwind(|| f(9)).ok(); std::fs::read({needed:?}).unwrap();"),
    );
    let (mut run, _) = start_until(&fixture, "running mutants");
    fs::remove_file(&needed).unwrap();
    sleep(Duration::from_millis(200));
    run.kill().unwrap();
    run.wait().unwrap();
    fixture.wait_for_workers();
    fs::write(&needed, "").unwrap();
    let resumed = fixture.run(&RUN[2..]);
    assert_eq!(
        resumed.run.rows.iter().flat_map(|it| it.killers()).count(),
        0
    );
}

#[test]
fn a_second_run_cannot_use_the_same_run_folder() {
    let fixture = Fixture::library(
        "pub fn f(n: u8) -> u8 { n << 1 }
         #[test] fn t() { f(1); std::thread::sleep(std::time::Duration::from_secs(100)) }",
    );
    let (mut first, _) = start_until(&fixture, "building");
    let second = fixture.morphrank(&RUN);
    first.kill().unwrap();
    first.wait().unwrap();
    second.assert_fails(1, &["another run is writing ../run"]);
    let unfinished = fixture.morphrank(&["rank", "../run"]);
    assert_eq!(unfinished.code, Some(1));
    fixture.wait_for_workers();
}

#[test]
fn nights_with_a_time_limit_fill_whole_rows_and_cover_them_all() {
    let fixture = Fixture::copy("nightly");
    let flags = ["--operators=binary", "--function=stepped|limit", "--jobs=1"];
    let whole = fixture.run_in("../whole", &flags);
    let limited = [&flags[..], &["--time-limit=1ms"]].concat();
    let mut seen = Vec::new();
    for night in 0..4 {
        // Each night has a new constant, so that no row is reused.
        fixture.append("src/lib.rs", &format!("const _: u8 = {night};"));
        let partial = fixture.run(&limited);
        assert_contains(
            &partial.printed.stdout,
            "Partial: the time limit left out 3 of the mutants",
        );
        assert!(fixture.path("../run/ranking.json").exists());
        seen.extend(partial.run.rows);
    }
    fixture.append("src/lib.rs", "const _: u8 = 9;");
    fixture
        .try_run(&[&limited[..], &["--fail-under=75"]].concat())
        .assert_fails(2, &["with 3 that have no verdict yet"]);
    seen.sort_by_key(|row| {
        whole
            .run
            .rows
            .iter()
            .position(|it| it.mutant.id == row.mutant.id)
    });
    assert_eq!(seen, whole.run.rows);
}

#[test]
fn the_run_folder_of_format_1_opens_whole() {
    let fixture = Fixture::copy("format-1");
    let run = Store::open(fixture.path(STORE_FILE))
        .unwrap()
        .load()
        .unwrap();
    let (mut matrix, mut mutants) = (Vec::new(), Vec::new());
    morphrank_matrix::write_matrix_csv(&run, &mut matrix).unwrap();
    morphrank_matrix::write_mutants_json(&run, &mut mutants).unwrap();
    assert_eq!(matrix, fixture.read("matrix.csv").as_bytes());
    assert_eq!(mutants, fixture.read("mutants.json").as_bytes());
    let shown = fixture
        .morphrank(&["show", &run.rows[0].mutant.id])
        .succeeded();
    assert_contains(&shown.stdout, "n - STEP");
    let survivors = fixture.survivors(&["."]);
    assert_eq!(
        survivors.len(),
        run.rows.iter().filter(|it| it.is_survivor()).count()
    );
    assert!(
        survivors
            .iter()
            .any(|it| it["diagnosis"] == "unknown" || it["diagnosis"] == "unreached")
    );
    (fixture.morphrank(&["survivors", ".", "--prove"]))
        .assert_fails(1, &["an earlier release", "repeat `morphrank run`"]);
    fixture
        .morphrank(&["report", ".", "--out=../report"])
        .succeeded();

    let program = Fixture::copy("nightly");
    let out = fixture.path("").display().to_string();
    let again = program.run_in(&out, &["--operators=binary"]);
    assert_eq!(again.matrix_csv.as_bytes(), matrix);
    // Its cells were judged by other rules.
    assert_eq!(again.run.info.rows_reused, 0);
}
