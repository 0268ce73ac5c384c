//! `list`, `show`, `--first-kill` and `cargo morphrank`.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use morphrank_matrix::{Outcome, Status};

use crate::support::{Fixture, Printed, assert_contains, contents};

const BINARY: &str = "--operators=binary";
const LISTED: &str = "\
src/lib.rs:4:11: replace * with + in area
src/lib.rs:4:11: replace * with / in area
src/lib.rs:8:7: replace >> with << in half
src/lines.rs:2:9: replace - with + in length
src/lines.rs:2:9: replace - with / in length
";

#[test]
fn list_names_the_mutants_and_writes_nothing() {
    let fixture = Fixture::copy("shapes");
    let before = contents(&fixture.path(""));
    assert_eq!(
        fixture.morphrank(&["list", BINARY]).succeeded().stdout,
        LISTED
    );
    assert_eq!(contents(&fixture.path("")), before);
}

#[test]
fn cargo_runs_it_as_a_subcommand() {
    let fixture = Fixture::copy("shapes");
    let installed = Path::new(env!("CARGO_BIN_EXE_cargo-morphrank"))
        .parent()
        .unwrap();
    let path = env::var_os("PATH").unwrap();
    let path = env::join_paths(
        [installed.to_owned()]
            .into_iter()
            .chain(env::split_paths(&path)),
    );
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["morphrank", "list", BINARY])
        .current_dir(fixture.path(""))
        .env("PATH", path.unwrap())
        // cargo would prefer a copy that is installed in its home.
        .env("CARGO_HOME", fixture.outside());
    assert_eq!(Printed::by(&mut cargo).succeeded().stdout, LISTED);
}

#[test]
fn show_gives_the_diff_before_a_run_and_the_killers_after_it() {
    let fixture = Fixture::copy("shapes");
    let show = |mutant: &str| fixture.morphrank(&["show", mutant]);
    let before = show("src/lib.rs:4:11: replace * with + in area")
        .succeeded()
        .stdout;
    assert_contains(&before, "-    width * height\n+    width + height\n");
    assert_contains(&before, "Not run yet");

    let results = fixture.run(&[BINARY]);
    fs::rename(fixture.path("../run"), fixture.path("morphrank.out")).unwrap();
    let after = show(&results.row("area", "replace * with +").mutant.id)
        .succeeded()
        .stdout;
    assert_contains(&after, "+    width + height\n");
    assert_contains(&after, "by doubled_side (violation)");
    assert_contains(&after, "left: 7");
    assert_contains(&after, "relations that passed: 1, that do not reach it: 0");
    show("in area").assert_fails(1, &["fits 2 mutants"]);
    show("in volume").assert_fails(1, &["no mutant has the id or name", "morphrank list"]);
}

#[test]
fn the_matrix_has_one_line_of_cells_for_each_mutant() {
    let results = Fixture::copy("shapes").run(&[BINARY]);
    let cells = ["1,0", "1,1", "0,0", "0,0", "0,0"];
    let lines = results
        .run
        .rows
        .iter()
        .zip(cells)
        .map(|(row, cells)| format!("{},{cells}\n", row.mutant.id));
    let expected = "mutant,doubled_side,swapped_sides\n".to_owned() + &lines.collect::<String>();
    assert_eq!(results.matrix_csv, expected);
}

#[test]
fn first_kill_gives_the_same_verdicts_with_one_killer_and_no_ranking() {
    let fixture = Fixture::copy("shapes");
    let complete = fixture.run(&[BINARY]);
    let first = fixture.run(&[BINARY, "--first-kill"]);
    assert_eq!(first.mutants_json, complete.mutants_json);
    let row = first.row("area", "replace * with /");
    assert_eq!((row.status, row.killers().count()), (Status::Killed, 1));
    assert_eq!(first.relations_with(row, Outcome::NotRun).len(), 1);
    assert!(!fixture.path("../run/ranking.json").exists());
    fixture
        .morphrank(&["rank", "../run"])
        .assert_fails(1, &["unfit for ranking"]);
}
