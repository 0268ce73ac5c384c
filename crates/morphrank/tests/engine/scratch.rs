//! The scratch copy, and how it is built.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::{Fixture, Results, contents};

/// The fixture also has inherited keys, an example and a bench that do not compile, and an
/// ignore file above the workspace.
#[test]
fn the_copy_has_outside_dependencies_data_links_and_git_history() {
    let fixture = Fixture::copy("scratch");
    let linked = fixture.outside().join("linked.txt");
    fs::write(&linked, "6").unwrap();
    symlink(&linked, fixture.path("project/member/link.txt")).unwrap();
    symlink("..", fixture.path("project/member/cycle")).unwrap();
    symlink("missing", fixture.path("project/member/dangling")).unwrap();
    fixture.write(".gitignore", "*\n");
    for arguments in ["init", "commit --allow-empty --message=6"] {
        fixture.git("", arguments);
    }

    let results = fixture.run(&["project", "--operators=binary"]);
    let kills = ["dependency", "git", "inner_file", "link", "outer_file"]
        .map(|it| format!("{it} violation"));
    results.assert_verdicts(
        "six",
        &[&format!(
            "replace << with >> => killed: {}",
            kills.join(", ")
        )],
    );
    assert_eq!(fs::read_to_string(linked).unwrap(), "6");
}

#[test]
fn a_temporary_folder_inside_the_crate_is_not_copied_into_itself() {
    let fixture = Fixture::copy("profile");
    let inside = fixture.path("tmp");
    fs::create_dir(&inside).unwrap();
    let results = fixture
        .with_variable("TMPDIR", inside)
        .run(&["--operators=binary"]);
    results.assert_verdicts("sum", &["replace + with - => killed: calls panic"]);
}

#[test]
fn overflow_checks_and_debug_assertions_follow_the_test_profile() {
    for (settings, verdict) in [
        ("opt-level = 2", "killed: calls panic"),
        (
            "overflow-checks = false\ndebug-assertions = false",
            "survived",
        ),
    ] {
        let fixture = Fixture::copy("profile");
        fixture.append("Cargo.toml", &format!("[profile.test]\n{settings}\n"));
        let results = fixture.run(&["--operators=binary"]);
        results.assert_verdicts("sum", &[&format!("replace + with - => {verdict}")]);
        results.assert_verdicts("twice", &[&format!("replace << with >> => {verdict}")]);
    }
}

#[test]
fn a_run_adds_only_its_run_folder_to_the_program_and_may_be_repeated() {
    let fixture = Fixture::copy("profile");
    let before = contents(&fixture.path(""));
    let run = || {
        let printed = fixture
            .morphrank(&["run", "--operators=binary"])
            .succeeded();
        Results::read(&fixture.path("morphrank.out"), printed)
    };
    assert_eq!(run().matrix_csv, run().matrix_csv);
    let mut after = contents(&fixture.path(""));
    assert!(after.contains_key("morphrank.out/ranking.json"));
    after.retain(|path, _| !path.starts_with("morphrank.out"));
    assert_eq!(after, before);
}
