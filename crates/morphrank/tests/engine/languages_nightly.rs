//! Programs in other languages are resumed, reused, sharded and verified as Rust programs are.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::languages::{add_command, ordinary, shell_program};
use crate::support::{Fixture, Results, assert_contains};

fn rows(results: &Results) -> (usize, usize) {
    (results.run.info.rows_reused, results.run.info.rows_run)
}

#[test]
fn a_rerun_redoes_what_changed_and_says_so() {
    let fixture = ordinary();
    fixture.write("notes/todo", "");
    fixture.append("morphrank.toml", "[reuse]\nignore = ['notes']\n");
    assert_eq!(rows(&fixture.run(&[])), (0, 3));
    fixture.write("notes/todo", "more");
    assert_eq!(rows(&fixture.run(&[])), (3, 0));

    fixture.replace("mutants/AOR_2/lib.sh", "- 2", "* 2 + 0");
    let edited = fixture.run(&[]);
    assert_eq!(rows(&edited), (2, 1));
    assert_contains(&edited.matrix_csv, "AOR_2,0,0\n");

    add_command(
        &fixture,
        "count",
        "[ ! -e strict ] || grep -F '* 2)' built.sh",
    );
    let added = fixture.run(&[]);
    assert_contains(&added.printed.stdout, "Changed since the last run: ");
    assert_contains(&added.printed.stdout, "the commands");

    fixture.write("strict", "");
    let stricter = fixture.run(&[]);
    assert_contains(
        &stricter.printed.stdout,
        "Changed since the last run: strict.",
    );
    assert_contains(&stricter.matrix_csv, "AOR_2,1,0,0\n");
    assert_eq!(stricter.files(), fixture.run(&["--fresh"]).files());
}

#[test]
fn a_variable_that_a_command_spells_is_an_input() {
    let fixture = ordinary();
    add_command(
        &fixture,
        "mode",
        "[ \"${MODE}\" != strict ] || grep -F '* 2)' built.sh",
    );
    assert_contains(&fixture.run(&[]).matrix_csv, "SWAP_1,0,0,0\n");
    let strict = fixture.with_variable("MODE", "strict").run(&[]);
    assert_contains(&strict.matrix_csv, "SWAP_1,1,0,0\n");
    assert_contains(&strict.printed.stdout, "Changed since the last run: $MODE.");
}

#[test]
fn a_variable_that_a_script_spells_and_a_linked_folder_are_inputs() {
    let fixture = ordinary();
    let script = "[ \"$MODE\" != strict -a ! -e data/strict ] || grep -F '* 2)' built.sh";
    fixture.write("mode.sh", script);
    add_command(&fixture, "mode", "sh mode.sh");
    let data = fixture.outside().join("data");
    fs::create_dir(&data).unwrap();
    std::os::unix::fs::symlink(&data, fixture.path("data")).unwrap();
    assert_contains(&fixture.run(&[]).matrix_csv, "SWAP_1,0,0,0\n");
    fs::write(data.join("strict"), "").unwrap();
    assert_contains(&fixture.run(&[]).matrix_csv, "SWAP_1,1,0,0\n");
    fs::remove_file(data.join("strict")).unwrap();
    assert_contains(&fixture.run(&[]).matrix_csv, "SWAP_1,0,0,0\n");
    let strict = fixture.with_variable("MODE", "strict").run(&[]);
    assert_contains(&strict.matrix_csv, "SWAP_1,1,0,0\n");
}

#[test]
fn shards_must_agree_in_a_variable_that_a_command_spells() {
    let mut fixture = ordinary();
    add_command(&fixture, "mode", "[ -n \"$MODE\" ]");
    for shard in ["0", "1"] {
        fixture = fixture.with_variable("MODE", shard);
        fixture.run_in(&format!("../{shard}"), &[&format!("--shard={shard}/2")]);
    }
    let merged = fixture.morphrank(&["merge", "../0", "../1", "--out=../whole"]);
    merged.assert_fails(1, &["environment"]);
}

#[test]
fn a_default_cache_inside_the_program_is_passed_over() {
    let fixture = ordinary();
    let inside = fixture.path(".cache");
    let fixture = fixture.with_variable("MORPHRANK_CACHE", "");
    let results = fixture.with_variable("XDG_CACHE_HOME", &inside).run(&[]);
    assert_eq!(rows(&results), (0, 3));
}

fn many_mutants() -> Fixture {
    let mutants = Vec::from_iter((0..28).map(|it| (format!("M_{it:02}"), format!("+ {}", it / 9))));
    shell_program(&Vec::from_iter(mutants.iter().map(|it| (&*it.0, &*it.1))))
}

#[test]
fn a_killed_run_resumes_and_leaves_no_copy() {
    let fixture = many_mutants();
    add_command(
        &fixture,
        "stall",
        "! grep -F '+ 3' built.sh || [ -e $FIXTURE_OUTSIDE/go ] || sleep 100",
    );
    // The mutants that stall are last, and rows are committed as those before them finish.
    let mut command = fixture.command(&["run", "--out=../run", "--jobs=1", "--timeout=100s", "-v"]);
    let mut run = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(run.stderr.take().unwrap())
        .lines()
        .map(Result::unwrap);
    assert!(lines.any(|it| it.contains("running mutants")));
    let started = Instant::now();
    while !fixture.processes().iter().any(|it| it.starts_with("sleep")) {
        assert!(started.elapsed() < Duration::from_secs(60));
        std::thread::sleep(Duration::from_millis(10));
    }
    run.kill().unwrap();
    run.wait().unwrap();
    fixture.wait_for_workers();
    fs::write(fixture.outside().join("go"), "").unwrap();
    let resumed = fixture.run(&["--timeout=100s"]);
    assert!(rows(&resumed).0 > 0, "{}", resumed.printed.stdout);
    assert_eq!(resumed.files(), fixture.run_in("../whole", &[]).files());
    let place = fs::read_dir(fixture.path("../cache")).unwrap().next();
    assert!(!place.unwrap().unwrap().path().join("commands").exists());
}

#[test]
fn merged_shards_equal_the_whole_run_and_a_time_limit_leaves_rows_for_later() {
    let fixture = ordinary();
    let whole = fixture.run(&["--verify=3"]);
    assert_contains(&whole.printed.stdout, "Verified 3 mutants (6 cells)");
    fixture.run_in("shard-0", &["--shard=0/2"]);
    fixture.run_in("shard-1", &["--shard=1/2"]);
    let merged = fixture.morphrank(&[
        "merge",
        "shard-0",
        "shard-1",
        "--out=../merged",
        "--fail-under=90",
    ]);
    merged.assert_fails(2, &["2 of 3"]);
    assert_eq!(
        Results::read(&fixture.path("../merged"), merged).files(),
        whole.files()
    );
    let shown = fixture
        .morphrank(&["show", "AOR_2", "../merged"])
        .succeeded();
    assert_contains(&shown.stdout, "built alone, because");

    let limited = fixture.run_in("../limited", &["--time-limit=1ms", "--jobs=1"]);
    assert_eq!(limited.run.info.rows_left, 2);
}

#[test]
fn verify_finds_a_build_that_misses_the_edit() {
    let fixture = ordinary();
    fixture.replace(
        "morphrank.toml",
        "cp src/lib.sh built.sh",
        "{ [ -e built.sh ] || cp src/lib.sh built.sh; }",
    );
    fixture.try_run(&["--verify=3"]).assert_fails(
        70,
        &["AOR_2: replace * with -, against two: stored as passed"],
    );
}
