//! Each mistake gets its cause, its fix and its exit code.

use std::fs;

use crate::support::Fixture;

const TWICE: &str = "pub fn twice(n: u32) -> u32 { n << 1 }\n";

fn with_tests(tests: &str) -> Fixture {
    Fixture::library(&format!("{TWICE}{tests}"))
}

#[test]
fn a_folder_that_is_no_crate_exits_1() {
    let fixture = Fixture::empty();
    fixture
        .try_run(&[])
        .assert_fails(1, &["has no Cargo.toml", "give the folder of a crate"]);
    fixture
        .try_run(&["missing"])
        .assert_fails(1, &["missing does not exist"]);
    fixture.write("Cargo.toml", "[package");
    fixture
        .try_run(&[])
        .assert_fails(1, &["cargo cannot read", "Cargo.toml:1"]);
}

#[test]
fn a_crate_that_does_not_build_exits_4_with_rustcs_error_on_its_own_source() {
    for (broken, error) in [
        ("pub fn wrong() -> u32 { \"text\" }", "mismatched types"),
        ("pub fn unfinished( {", "unclosed delimiter"),
    ] {
        let printed = with_tests(broken).try_run(&[]);
        printed.assert_fails(
            4,
            &["does not build", error, broken, "Make `cargo test --no-run"],
        );
        assert!(!printed.stderr.contains("morphrank_runtime"));
    }
}

#[test]
fn a_crate_with_no_tests_exits_4() {
    with_tests("")
        .try_run(&[])
        .assert_fails(4, &["has no tests", "#[test]"]);
}

#[test]
fn a_crate_whose_tests_all_fail_or_are_ignored_exits_4() {
    let fixture = with_tests(
        "#[test] fn wrong() { assert_eq!(twice(1), 3) }\n#[test] #[ignore] fn slow() {}",
    );
    fixture.try_run(&[]).assert_fails(
        4,
        &["no relation passes", "wrong fails", "--include-ignored"],
    );
}

#[test]
fn tests_that_hit_no_switch_exit_4_rather_than_let_everything_survive() {
    with_tests("#[test] fn idle() {}")
        .try_run(&[])
        .assert_fails(4, &["no relation calls any function"]);
}

#[test]
fn a_bad_flag_exits_1_and_is_named() {
    let fixture = Fixture::copy("shapes");
    for (flag, parts) in [
        (
            "--operators=binary,nonsense",
            &["unknown operator `nonsense`", "cargo-mutants", "AORB"][..],
        ),
        (
            "--package=other",
            &["--package", "no package `other`", "it has fixture"],
        ),
        ("--function=(", &["--function", "not a valid pattern"]),
        ("--relation=(", &["--relation", "not a valid pattern"]),
        ("--file=[", &["--file", "not a valid pattern"]),
        (
            "--function=volume",
            &["no mutant matches", "morphrank list"],
        ),
        (
            "--relation=volume",
            &["--relation matches no relation", "doubled_side"],
        ),
        ("--jobs=0", &["--jobs"]),
        ("--memory=0", &["--memory"]),
        ("--timeout=soon", &["--timeout"]),
    ] {
        fixture.try_run(&[flag]).assert_fails(1, parts);
    }
    fixture
        .try_run(&["--", "--nonsense"])
        .assert_fails(1, &["do not accept the arguments `--nonsense`"]);
}

#[test]
fn an_unknown_feature_exits_1() {
    Fixture::copy("shapes")
        .try_run(&["--features=nonsense"])
        .assert_fails(1, &["--features", "nonsense"]);
}

#[test]
fn a_bad_mutants_toml_exits_1_and_is_named() {
    let fixture = Fixture::copy("shapes");
    for setting in ["exclude_re = 3", "exclude_re = ['(']"] {
        fixture.write(".cargo/mutants.toml", setting);
        fixture
            .try_run(&[])
            .assert_fails(1, &[".cargo/mutants.toml", "exclude_re"]);
    }
}

#[test]
fn an_output_folder_that_holds_something_else_is_refused_and_kept() {
    let fixture = Fixture::copy("shapes");
    fixture.write("../run/notes.txt", "mine");
    fixture
        .try_run(&[])
        .assert_fails(1, &["holds something other than a morphrank run", "--out"]);
    assert_eq!(fixture.read("../run/notes.txt"), "mine");
    assert_eq!(fs::read_dir(fixture.path("../run")).unwrap().count(), 1);
}

#[test]
#[cfg(unix)]
fn a_cargo_that_names_no_default_packages_is_enough() {
    use std::os::unix::fs::PermissionsExt;

    let fixture = Fixture::library("pub fn one() -> u8 { 1 }");
    let old = fixture.outside().join("cargo");
    let script = "#!/bin/sh\ncargo \"$@\" | sed s/workspace_default_members/unknown/\n";
    std::fs::write(&old, script).unwrap();
    std::fs::set_permissions(&old, PermissionsExt::from_mode(0o755)).unwrap();
    let fixture = fixture.with_variable("CARGO", old);
    let listed = fixture.morphrank(&["list"]).succeeded();
    assert!(listed.stdout.contains("replace one"), "{}", listed.stdout);
}
