//! A run that takes over cells must equal one that takes over none.

use std::fs;

use crate::support::{Fixture, Results, assert_contains};

const BINARY: &str = "--operators=binary";

/// Runs with reuse, and checks the result against a fresh run in another folder.
#[track_caller]
fn rerun(fixture: &Fixture, flags: &[&str]) -> Results {
    let reused = fixture.run(flags);
    let fresh = fixture.run_in("../fresh", &[flags, &["--fresh"]].concat());
    assert_eq!(fresh.run.info.rows_reused, 0);
    assert_eq!(reused.files(), fresh.files());
    reused
}

#[test]
fn an_edit_to_a_body_or_a_test_runs_only_the_cells_that_it_can_change() {
    let fixture = Fixture::copy("nightly");
    let mut last = fixture.run(&[BINARY]);
    let rows = last.run.info.rows_run;
    // The two mutants in `limit`'s type are built alone, and so depend on every body.
    for (old, new, most_run) in [
        ("    1\n}", "    2\n}", 4),
        ("    n\n}", "    n.pow(2)\n}", 3),
        ("stepped(2) > 3", "stepped(3) == 5", 4),
    ] {
        fixture.replace("src/lib.rs", old, new);
        let next = rerun(&fixture, &[BINARY]);
        assert_ne!(next.matrix_csv, last.matrix_csv, "{new}");
        let info = &next.run.info;
        assert!((1..=most_run).contains(&info.rows_run), "{new}: {info:?}");
        assert_eq!(info.rows_run + info.rows_reused, rows);
        last = next;
    }
}

#[test]
fn an_edit_outside_bodies_or_a_new_feature_runs_everything() {
    let fixture = Fixture::copy("nightly");
    fixture.run(&[BINARY]);
    for (old, new, flags) in [
        ("u32 = 2;", "u32 = 3;", &[BINARY][..]),
        ("        2\n", "        3\n", &[BINARY]),
        ("", "", &[BINARY, "--features=strict"]),
    ] {
        fixture.replace("src/lib.rs", old, new);
        let next = fixture.run(flags);
        assert_eq!(next.run.info.rows_reused, 0, "{new}");
    }
}

#[test]
fn with_nothing_changed_nothing_is_built_and_a_comment_runs_no_cell() {
    let fixture = Fixture::copy("nightly");
    let flags = [BINARY, "--function=stepped|scaled"];
    let first = fixture.run(&flags);
    fixture.write("run.log", "a stray file");
    let second = fixture.run(&flags);
    assert_eq!(second.printed.stderr, "copying\n");
    assert_eq!(second.files(), first.files());
    assert_contains(&second.printed.stdout, "Rows: 4 reused, 0 run");

    fixture.replace("src/lib.rs", "const STEP", "// Two.\nconst STEP");
    let third = fixture.run(&flags);
    assert_eq!(
        (third.run.info.rows_run, &third.matrix_csv),
        (0, &first.matrix_csv)
    );
    assert_ne!(third.mutants_json, first.mutants_json);
}

#[test]
fn data_in_the_program_and_declared_files_and_variables_count_as_inputs() {
    let mut fixture = Fixture::library("pub fn f(n: u8) -> u8 { n << 1 } #[test] fn t() { f(1); }");
    let outside = fixture.outside().join("table");
    fs::write(&outside, "1").unwrap();
    let config =
        format!("[reuse]\nfiles = [{outside:?}]\nenvironment = ['MODE']\nignore = ['docs']");
    fixture.write("morphrank.toml", config);
    let rows_run = |fixture: &Fixture| fixture.run(&[BINARY]).run.info.rows_run;
    assert_eq!(rows_run(&fixture), 1);
    fixture.write("docs/page.md", "ignored");
    assert_eq!(rows_run(&fixture), 0);
    fixture.write("tests/data/case.txt", "1");
    assert_eq!(rows_run(&fixture), 1);
    fs::write(&outside, "2").unwrap();
    assert_eq!(rows_run(&fixture), 1);
    fixture = fixture.with_variable("MODE", "other");
    assert_eq!(rows_run(&fixture), 1);
}

#[test]
fn an_edit_with_an_old_date_in_a_dependency_is_built() {
    let fixture = Fixture::library(
        "pub fn f(n: u32) -> u32 { n << other::shift() }\n#[test] fn t() { assert!(f(4) >= 4) }",
    );
    let other = fixture.outside().join("lib.rs");
    let manifest = crate::support::manifest("other", "2024") + "[lib]\npath = 'lib.rs'";
    fs::write(fixture.outside().join("Cargo.toml"), manifest).unwrap();
    fixture.append("Cargo.toml", "[dependencies]\nother.path = '../outside'");
    for (shift, verdict) in [(0, "survived"), (1, "killed: t violation")] {
        fs::write(&other, format!("pub fn shift() -> u32 {{ {shift} }}")).unwrap();
        let file = fs::File::open(&other).unwrap();
        file.set_modified(std::time::UNIX_EPOCH).unwrap();
        let results = fixture.run(&[BINARY]);
        results.assert_verdicts("f", &[&format!("replace << with >> => {verdict}")]);
    }
}

#[test]
fn a_test_target_that_loses_libtest_keeps_its_column() {
    let fixture = Fixture::library("pub fn f(n: u8) -> u8 { n << 1 }");
    fixture.write(
        "tests/own.rs",
        "#[test] fn t() { fixture::f(1); } fn main() { fixture::f(1); }",
    );
    assert_eq!(fixture.run(&[BINARY]).relations(), ["tests/own::t"]);
    fixture.append("Cargo.toml", "[[test]]\nname = 'own'\nharness = false");
    assert_eq!(fixture.run(&[BINARY]).relations(), ["tests/own"]);
}

#[test]
fn a_build_that_ran_out_of_time_is_tried_again() {
    let fixture = Fixture::copy("nightly");
    for _ in 0..2 {
        let results = fixture.run(&[BINARY, "--function=limit", "--build-timeout=1ms"]);
        assert_eq!(results.run.info.rows_run, 2);
    }
}

#[test]
fn the_optimised_build_gives_the_same_cells_and_keeps_overflow_checks() {
    for name in ["nightly", "profile"] {
        let fixture = Fixture::copy(name);
        let plain = fixture.run(&[BINARY, "--optimise=never"]);
        let optimised = fixture.run(&[BINARY, "--optimise=always"]);
        assert_contains(&optimised.printed.stderr, "optimising");
        assert_eq!(optimised.run.rows, plain.run.rows);
    }
}
