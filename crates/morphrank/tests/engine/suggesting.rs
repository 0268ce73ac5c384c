//! `morphrank init` and `suggest`.

use crate::setups::add_crate;
use crate::support::{Fixture, Results, assert_contains, contents};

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
fn the_types_of_a_workspace_get_laws_and_a_broken_law_is_a_possible_bug() {
    let fixture = Fixture::copy("laws");
    let printed = unwrapped(&fixture.morphrank(&["init"]).succeeded().stdout);
    let bug = "possible bug in shapes::Tag::hash: equal values have different hashes";
    assert_contains(&printed, bug);
    assert_contains(&printed, "\"id:aB\"");
    assert_eq!(printed.matches("warning").count(), 1, "{printed}");
    assert!(!printed.contains("cannot be"), "{printed}");
    assert_contains(
        &unwrapped(&fixture.read("morphrank.toml").replace('#', "")),
        bug,
    );

    let results = fixture.run(&["--seed", "7"]);
    assert_eq!(results.run.excluded, []);
    for function in [
        "sin", "gcd", "pow", "from_km", "stretch", "centre", "add", "insert", "remove",
    ] {
        let rows = results.run.rows.iter();
        let own = Vec::from_iter(rows.filter(|it| it.mutant.function.ends_with(function)));
        let killed = own.iter().filter(|it| !it.is_survivor()).count();
        assert!(
            2 * killed > own.len(),
            "{function}: {killed} of {}",
            own.len()
        );
    }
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

const SUGGEST: [&str; 4] = ["suggest", "--survivors", "--out", "../run"];
/// It has a helper, a private function, and a name that a new subject would take.
const WEAK_CONFIG: &str = r#"
helpers = "helpers.rs"

[[subject]]
name = "total"
input = "vec(1.0..100.0f64, 1..9)"
call = "average(&x)"
use = ["permute"]

[[subject]]
name = 'odd "name"'
module = "private"
input = "vec(1..100u32, 1..9)"
call = "weight(&x)"
use = ["permute"]

[[subject]]
name = "scramble"
input = "any::<u8>()"
call = "fixture::scramble(x)"

[[relation]]
name = "is_small"
subject = "scramble"
holds = "y < 1000"
"#;

fn survivors(results: &Results) -> usize {
    let rows = results.run.rows.iter();
    rows.filter(|it| it.is_survivor()).count()
}

/// Adds up the kills that the lines starting with `start` promise.
fn promised(advice: &str, start: &str) -> usize {
    let counts = advice.lines().filter_map(|it| it.strip_prefix(start));
    let count = |rest: &str| rest.split(' ').next().unwrap().parse::<usize>().unwrap();
    counts.map(count).sum()
}

#[test]
fn the_text_for_survivors_extends_a_written_config_and_kills_what_it_says() {
    let fixture = Fixture::copy("weak_relations");
    fixture.write("helpers.rs", "use fixture::mean as average;");
    fixture.write("morphrank.toml", WEAK_CONFIG);
    let before = survivors(&fixture.run(&[]));
    let files = contents(&fixture.path(""));
    let advice = fixture.morphrank(&SUGGEST).succeeded().stdout;
    assert!(contents(&fixture.path("")) == files, "it wrote a file");
    assert_contains(&advice, "subject = 'odd \"name\"'");
    assert_contains(&unwrapped(&advice.replace('#', "")), "today's behaviour");

    fixture.append("morphrank.toml", &advice);
    let with_relations = fixture.run(&[]);
    assert_eq!(with_relations.run.excluded, []);
    let left = before - promised(&advice, "# Adds ");
    assert_eq!(survivors(&with_relations), left);
    let mut rows = with_relations.run.rows.iter().filter(|it| it.is_survivor());
    assert!(rows.all(|it| it.mutant.function == "scramble"), "{advice}");

    let examples = advice.lines().skip_while(|it| !it.starts_with("# # Adds"));
    let examples = examples.take_while(|it| !it.starts_with("# Nothing"));
    let examples = Vec::from_iter(examples.filter_map(|it| it.strip_prefix("# ")));
    fixture.append("morphrank.toml", &examples.join("\n"));
    let with_examples = fixture.run(&[]);
    assert_eq!(with_examples.run.excluded, []);
    assert!(promised(&advice, "# # Adds ") > 0, "{advice}");
    assert!(survivors(&with_examples) <= left - promised(&advice, "# # Adds "));
}

#[test]
fn the_text_for_survivors_of_ordinary_tests_is_a_config_that_keeps_the_tests() {
    let fixture = Fixture::copy("weak_relations");
    let before = survivors(&fixture.run(&[]));
    // The shell makes this file before the command starts, for `>> morphrank.toml`.
    fixture.write("morphrank.toml", "");
    let advice = fixture.morphrank(&SUGGEST).succeeded().stdout;
    fixture.append("morphrank.toml", &advice);
    let results = fixture.run(&[]);
    assert_contains(&results.matrix_csv, "the_mean_of_zeros_is_zero");
    assert!(promised(&advice, "# Adds ") > 0, "{advice}");
    assert_eq!(survivors(&results), before - promised(&advice, "# Adds "));

    fixture.write("src/private.rs", "");
    let stale = [&SUGGEST[..], &["--function", "mean"]].concat();
    let advice = fixture.morphrank(&stale).succeeded().stdout;
    assert_contains(&advice, "the program has no such mutant now");
    assert_contains(&advice, "src/private.rs:3:");
}

#[test]
fn suggesting_for_survivors_needs_a_run_and_refuses_flags_that_it_would_ignore() {
    let fixture = Fixture::copy("weak_relations");
    let printed = fixture.morphrank(&["suggest", "--survivors"]);
    printed.assert_fails(1, &["holds no run", "morphrank run"]);
    let printed = fixture.morphrank(&["suggest", "--survivors", "--config", "missing.toml"]);
    printed.assert_fails(1, &["missing.toml"]);
    let printed = fixture.morphrank(&["suggest", "--survivors", "--sample", "3"]);
    printed.assert_fails(1, &["--sample"]);
    let printed = fixture.morphrank(&["suggest", "--out", "../run"]);
    printed.assert_fails(1, &["--survivors"]);
}

#[test]
fn a_dev_dependency_that_only_a_feature_names_is_not_built_for_the_search() {
    let fixture = Fixture::empty();
    let more = "[features]\nmore = ['broken/more']\n[dependencies]\nbroken = { version = '0.1', optional = true }\n\
                [dev-dependencies]\nbroken = '0.1'\n[patch.crates-io]\nbroken.path = '../broken'\n";
    add_crate(&fixture, ".", "fixture", more);
    add_crate(&fixture, "../broken", "broken", "[features]\nmore = []\n");
    fixture.write(
        "../broken/src/lib.rs",
        "compile_error!(\"a library is missing\");",
    );
    fixture.morphrank(&["init"]).succeeded();
    assert_contains(&fixture.read("morphrank.toml"), "fixture::twice(x)");
    fixture
        .try_run(&[])
        .assert_fails(4, &["a library is missing", "`cargo test --no-run`"]);
}
