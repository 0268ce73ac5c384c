//! A run of a few mutants or relations pays for those alone.

use crate::support::Fixture;
use crate::values::{TALLY, take_tally};

const FLAGS: [&str; 3] = ["--operators=binary", "--function=^changed$", "--no-confine"];

fn program() -> Fixture {
    let fixture = Fixture::library(&format!(
        "pub fn changed(a: u32) -> u32 {{ a + 1 }}
         pub fn other(a: u32) -> u32 {{ a * 2 }}
         #[test] fn related() {{ assert!(changed(1) > 0); }}
         #[test] fn unrelated() {{
             tally(\"unrelated\");
             if std::fs::read_to_string(concat!(\"mo\", \"de.txt\")).unwrap() == \"both\" {{ assert_eq!(changed(5), 6); }}
             assert_eq!(other(2), 4);
         }}
         {TALLY}"
    ));
    fixture.write("mode.txt", "one");
    fixture
}

#[test]
fn a_test_that_reaches_no_chosen_mutant_runs_once_and_not_again_while_its_reach_holds() {
    let fixture = program();
    assert_eq!(fixture.run(&FLAGS).relations(), ["related", "unrelated"]);
    assert_eq!(take_tally(&fixture, "unrelated"), 1);

    fixture.replace("src/lib.rs", "a + 1", "1 + a");
    let reused = fixture.run(&FLAGS);
    assert_eq!(take_tally(&fixture, "unrelated"), 0);
    assert_eq!(reused.files(), fixture.run_in("../fresh", &FLAGS).files());
    take_tally(&fixture, "unrelated");

    fixture.replace("src/lib.rs", "a * 2", "changed(a) + 1");
    let results = fixture.run(&FLAGS);
    results.assert_verdicts(
        "changed",
        &["replace + with * => killed: unrelated violation"],
    );
}

#[test]
fn a_test_that_was_left_out_runs_again_once_a_file_that_it_read_has_changed() {
    let fixture = program();
    fixture.run(&FLAGS);
    fixture.replace("src/lib.rs", "a + 1", "1 + a");
    fixture.run(&FLAGS);
    assert_eq!(take_tally(&fixture, "unrelated"), 1);
    fixture.write("mode.txt", "both");
    let results = fixture.run(&FLAGS);
    results.assert_verdicts(
        "changed",
        &["replace + with * => killed: unrelated violation"],
    );
}

#[test]
fn a_binary_that_holds_no_chosen_relation_is_not_built() {
    let fixture = Fixture::library("pub fn twice(n: u32) -> u32 { n + n }");
    let test = "#[test] fn six() { assert_eq!(fixture::twice(3), 6) }";
    fixture.write("tests/wanted.rs", test);
    fixture.write("tests/other.rs", "compile_error!(\"it was built\");");
    let results = fixture.run(&["--operators=binary", "--relation=tests/wanted::"]);
    assert_eq!(results.relations(), ["tests/wanted::six"]);
    (fixture.try_run(&["--relation=six"])).assert_fails(4, &["it was built"]);
}

#[test]
fn a_program_that_a_unit_test_starts_is_built_whatever_the_chosen_relations() {
    let fixture = Fixture::library(
        r#"pub fn twice(n: u32) -> u32 { n + n }
        #[test] fn starts() {
            let program = std::env::current_exe().unwrap().with_file_name("../fixture");
            assert_eq!(std::process::Command::new(program).output().unwrap().stdout, b"6");
        }"#,
    );
    fixture.write(
        "src/main.rs",
        r#"fn main() { print!("{}", fixture::twice(3)) }"#,
    );
    fixture.write("tests/other.rs", "");
    let results = fixture.run(&["--operators=binary", "--relation=^starts"]);
    results.assert_verdicts("twice", &["replace + with * => killed: starts violation"]);
}

/// A whole run has shown that `far` reaches only `other`.
fn with_integration_tests() -> Fixture {
    let fixture = Fixture::library(
        "pub fn changed(a: u32) -> u32 { a + 1 }
         pub fn other(a: u32) -> u32 { a * 2 }
         pub const SKIPS: bool = true;",
    );
    let far = "#[test] fn doubles() { assert!(fixture::SKIPS || fixture::changed(5) == 6); assert_eq!(fixture::other(2), 4) }";
    fixture.write("tests/far.rs", far);
    fixture.write(
        "tests/near.rs",
        "#[test] fn grows() { assert!(fixture::changed(1) > 0) }",
    );
    fixture.run(&FLAGS[..1]);
    fixture.replace("src/lib.rs", "a + 1", "1 + a");
    fixture
}

fn has_built_far(fixture: &Fixture) -> bool {
    let log = fixture.read("../run/build.log");
    let mut calls = log.lines().filter(|it| it.contains("cargo test "));
    calls.any(|it| it.contains("--tests") || it.contains("--test=far"))
}

#[test]
fn a_binary_whose_tests_reach_no_chosen_mutant_is_not_built_again() {
    let fixture = with_integration_tests();
    for edit in [["1 + a", "a + 1 + 0"], ["a + 1 + 0", "0 + a + 1"]] {
        fixture.replace("src/lib.rs", edit[0], edit[1]);
        let spared = fixture.run(&FLAGS[..2]);
        assert!(!has_built_far(&fixture));
        assert_eq!(
            spared.relations(),
            ["tests/far::doubles", "tests/near::grows"]
        );
        assert_eq!(
            spared.files(),
            fixture
                .run_in("../fresh", &[FLAGS[0], FLAGS[1], "--fresh"])
                .files()
        );
    }
}

#[test]
fn a_binary_is_built_once_anything_may_lead_its_tests_to_a_mutant() {
    let strict = "#[test] fn doubles() { assert_eq!(fixture::changed(5), 6) }";
    let edits: [&dyn Fn(&Fixture); 4] = [
        &|it| it.replace("src/lib.rs", "a * 2", "changed(a) + 1"),
        &|it| it.replace("src/lib.rs", "= true", "= false"),
        &|it| it.write("tests/far.rs", strict),
        &|it| it.append("tests/far.rs", &strict.replace("doubles", "grows")),
    ];
    for edit in edits {
        let fixture = with_integration_tests();
        edit(&fixture);
        let results = fixture.run(&FLAGS[..2]);
        assert!(has_built_far(&fixture));
        let row = results.row("changed", "replace + with *");
        assert_eq!(row.killers().count(), 1);
    }
}

#[test]
fn every_binary_is_built_for_a_mutant_that_can_change_a_type() {
    let fixture = with_integration_tests();
    fixture.append(
        "src/lib.rs",
        "\npub async fn later(a: u32) -> u32 { a + 1 }",
    );
    fixture.run(&FLAGS[..1]);
    fixture.replace("src/lib.rs", "{ a + 1 }", "{ a + 2 }");
    fixture.run(&[FLAGS[0], "--function=later|changed"]);
    assert!(has_built_far(&fixture));
}

#[test]
fn a_test_that_cargo_leaves_out_is_not_built_for_its_namesake() {
    let fixture = with_integration_tests();
    fixture.append("Cargo.toml", "\n[workspace]\nmembers = ['user']\n");
    let manifest = "[dependencies]\nfixture.path = '..'\n[[test]]\nname = 'near'\ntest = false\n";
    fixture.write(
        "user/Cargo.toml",
        crate::support::manifest("user", "2021") + manifest,
    );
    fixture.write("user/src/lib.rs", "");
    fixture.write("user/tests/near.rs", "compile_error!(\"it was built\");");
    let flags = [FLAGS[0], FLAGS[1], "--workspace"];
    let first = fixture.run(&flags);
    fixture.replace("src/lib.rs", "1 + a", "a + 1");
    assert_eq!(fixture.run(&flags).relations(), first.relations());
}
