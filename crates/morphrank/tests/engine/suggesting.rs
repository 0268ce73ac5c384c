//! `morphrank init` and `suggest`.

use crate::support::{Fixture, assert_contains, contents};

/// Text as it was before its lines were wrapped.
fn unwrapped(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

#[test]
fn init_writes_a_config_that_runs_and_a_bad_function_costs_only_itself() {
    let fixture = Fixture::copy("suggesting");
    let mut before = contents(&fixture.path(""));
    let printed = unwrapped(&fixture.morphrank(&["init"]).succeeded().stdout);
    let config = fixture.read("morphrank.toml");
    before.insert("morphrank.toml".to_owned(), Some(config.clone().into()));
    assert!(
        contents(&fixture.path("")) == before,
        "init changed the program"
    );
    assert!(
        contents(&fixture.outside()).is_empty(),
        "`saves` was called"
    );

    for part in [
        "bugs included",
        "fixture::aborts: it crashes (overflowed its stack)",
        "fixture::saves: it touches files",
        "fixture::not_built: it cannot be called",
    ] {
        assert_contains(&printed, part);
    }
    assert!(!printed.contains("warning"), "{printed}");
    for part in [
        "bugs included",
        "call = \"fixture::mean(&x)\"",
        "call = \"{ fixture::double_all(&mut x); x }\"",
        "call = \"fixture::decode(&x2)\"",
        "call = \"fixture::hangs_on_zero(x)\"",
        "# With a shorter `values` it gives NaN or infinity.",
    ] {
        assert_contains(&config, part);
    }

    let results = fixture.run(&["--seed", "7"]);
    assert_eq!(results.run.excluded, []);
    assert_contains(&results.matrix_csv, "round_trip_by_decode");
}

#[test]
fn a_crate_with_no_usable_function_gets_a_template_and_the_reason() {
    let fixture = Fixture::library("pub fn size(file: &std::fs::File) -> u64 { 0 }");
    let reason = "fixture::size: it takes `&std::fs::File`, which cannot be generated";
    assert_contains(&fixture.morphrank(&["suggest"]).succeeded().stdout, reason);
    assert!(!fixture.path("morphrank.toml").exists());

    assert_contains(&fixture.morphrank(&["init"]).succeeded().stdout, reason);
    let template = fixture.read("morphrank.toml");
    assert_contains(&template, reason);
    assert_contains(&template, "# [[subject]]");
    fixture.morphrank(&["list"]).succeeded();
}

#[test]
fn init_never_overwrites_and_names_a_flag_that_matches_nothing() {
    let fixture = Fixture::copy("suggesting");
    for flag in ["--function", "--allow"] {
        let printed = fixture.morphrank(&["init", flag, "median"]);
        printed.assert_fails(1, &[flag, "matches no public function"]);
    }
    fixture.write("morphrank.toml", "mine");
    fixture
        .morphrank(&["init"])
        .assert_fails(1, &["exists already", "suggest --toml"]);
    assert_eq!(fixture.read("morphrank.toml"), "mine");
}
