//! Regression-model oracles, statistical relations and classified executions, end to end.

use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::support::{Fixture, Printed, Results, assert_contains};

const SOUND: &str = "--relation=^(rmo|mrmo)$";
const CLASSIFIER: &str = r#"
[[oracle]]
name = "forest"
kind = "classifier"
subject = "charge"
model = "../retries/model.json"
false_alarms = 0.05
samples = 200
"#;

/// Commands that share a fixture, because its first build compiles proptest.
struct Session {
    fixture: Fixture,
    results: Results,
    page: String,
    compared: Value,
    searched: Printed,
    drifted: Printed,
    refitted: Printed,
    classified: Value,
    one_version: Value,
    with_forest: Results,
}

static SESSION: LazyLock<Session> = LazyLock::new(|| {
    let fixture = Fixture::copy("learned");
    let json = |arguments: &[&str]| {
        serde_json::from_str(&fixture.morphrank(arguments).succeeded().stdout).unwrap()
    };
    let results = fixture.run(&["--count-failures", "--function=total", "--verify=1"]);
    let (page, compared) = (
        fixture.read("../run/report.html"),
        json(&["oracles", "../run", "--json"]),
    );
    let searched = fixture.morphrank(&[
        "check",
        SOUND,
        "--out=../run",
        "--search=1500",
        "--save-models=../m.json",
    ]);

    let source = fixture.read("src/lib.rs");
    fixture.write("src/lib.rs", source.replace("total * 1.0", "total * 1.3"));
    let drifted = fixture.morphrank(&["check", SOUND, "--models=../m.json"]);
    let refitted = fixture.morphrank(&["check", SOUND, "--out=../run", "--refit"]);
    fixture.write("src/lib.rs", source);

    // The oracle is declared before its model exists, which must not stop `classify`.
    fixture.append("morphrank.toml", CLASSIFIER);
    let small = [
        "--subject=charge",
        "--function=bulk",
        "--trees=20",
        "--draws=4",
    ];
    let classified = json(&[&["classify", "--out=../model", "--json"], &small[..]].concat());
    let one = ["classify", "--out=../one", "--versions=1", "--json"];
    let one_version = json(&[&one, &small[..]].concat());
    let counts = "failed,src/lib.rs::retry\n".to_owned() + &"0,0\n1,1\n".repeat(9);
    fixture.write("../retries.csv", counts);
    json(&[
        "classify",
        "--counts=../retries.csv",
        "--out=../retries",
        "--trees=20",
        "--json",
    ]);
    let with_forest = fixture.run(&["--relation=forest", "--function=bulk"]);
    Session {
        fixture,
        results,
        page,
        compared,
        searched,
        drifted,
        refitted,
        classified,
        one_version,
        with_forest,
    }
});

#[test]
fn oracles_are_columns_that_kill_wrong_sums_and_spare_an_equivalent_mutant() {
    let results = &SESSION.results;
    assert_eq!(results.relations(), ["mostly", "mrmo", "rmo"]);
    results.assert_verdicts(
        "total",
        &[
            "replace += with *= => killed: mostly violation, mrmo violation, rmo violation",
            // An offset cancels in a difference.
            "replace * with + => killed: rmo violation",
            "replace * with / => survived",
        ],
    );
}

#[test]
fn false_alarms_are_replaced_so_that_every_case_counts() {
    let results = &SESSION.results;
    let killed = results.row("total", "replace += with *=");
    assert_contains(
        killed.cells[0].detail.as_ref().unwrap(),
        "fails on 100 of 100 inputs",
    );
    let counted = &results.run.info.false_alarms;
    let rate = |name: &str| {
        counted
            .iter()
            .find(|it| it.relation == name)
            .unwrap()
            .rate()
    };
    assert!((0.07..0.13).contains(&rate("mostly")), "{counted:?}");
    for oracle in ["rmo", "mrmo"] {
        assert!(rate(oracle) > 0.0 && rate(oracle) < 0.03, "{counted:?}");
    }
    assert_eq!(counted[0].inputs, 2000);
}

#[test]
fn what_cannot_serve_is_refused_with_its_cause() {
    for (name, cause) in [
        ("poor", "the best model has R² = "),
        ("constant", "the feature `3` is constant"),
        ("undefined", "the feature `(x[0] - 0.6).sqrt()` is NaN"),
        ("seldom", "where false alarms explain at most 27"),
        ("panics", "a panic is no false alarm"),
    ] {
        assert_contains(
            SESSION.results.exclusion(&format!("{name} on total")),
            cause,
        );
    }
}

#[test]
fn the_report_plots_data_model_and_band() {
    let (_, section) = SESSION.page.split_once("<section id=\"models\">").unwrap();
    let (section, _) = section.split_once("</section>").unwrap();
    assert_contains(section, ">x.len()</text>");
    assert_eq!(section.matches("<figure>").count(), 1);
    assert_eq!(section.matches("<polygon").count(), 1 + 200);
}

#[test]
fn the_comparison_gives_scores_and_detection_rates() {
    let compared = &SESSION.compared;
    assert_eq!([&compared["mutants"], &compared["killed"]], [4, 3]);
    let best = &compared["oracles"][0];
    assert_eq!((&best["name"], &best["killed"]), (&"rmo".into(), &3.into()));
    assert!(
        (0.5..0.75).contains(&best["detection_rate"].as_f64().unwrap()),
        "{best}"
    );
    assert_eq!(compared["pairs"].as_array().unwrap().len(), 3);
}

#[test]
fn check_holds_a_later_version_against_the_saved_model() {
    SESSION.drifted.assert_fails(2, &["violates a relation"]);
    assert_contains(&SESSION.drifted.stdout, "VIOLATED  rmo on total");
    assert_contains(&SESSION.drifted.stdout, "the model gives");
    assert_eq!(SESSION.refitted.code, Some(0));
    assert_contains(
        &SESSION.refitted.stdout,
        "fitted on this version, and can show no change",
    );
}

#[test]
fn the_search_finds_an_input_far_beyond_the_threshold() {
    let Printed { code, stdout, .. } = &SESSION.searched;
    assert_eq!(*code, Some(0), "{stdout}");
    assert!(!stdout.contains("fitted on this version"), "{stdout}");
    let (_, line) = stdout.split_once("stray = ").unwrap();
    let numbers = line.lines().next().unwrap().split("; the threshold is ");
    let numbers: Vec<f64> = numbers.map(|it| it.parse().unwrap()).collect();
    assert!(numbers[0] > 2.0 * numbers[1], "{stdout}");
}

#[test]
fn classify_finds_the_function_that_fails() {
    let study = &SESSION.classified;
    assert_eq!(study["versions"].as_array().unwrap().len(), 2);
    assert_eq!(SESSION.one_version["versions"].as_array().unwrap().len(), 1);
    for kind in study["kinds"].as_array().unwrap() {
        let score = &kind["held_out"];
        assert_eq!([&score["missed"], &score["false_alarms"]], [0, 0], "{kind}");
        assert!(score["baseline_errors"].as_u64() > Some(20), "{kind}");
    }
    let few = study["versions"][0]["few"].as_array().unwrap();
    let telling = ["bulk", "single", "retry"].map(|it| format!("src/lib.rs::{it}"));
    assert!(
        few.len() == 1 && telling.iter().any(|it| few[0][0] == *it),
        "{few:?}"
    );
}

#[test]
fn a_classifier_as_an_oracle_kills_the_mutant_that_changes_the_calls() {
    SESSION.with_forest.assert_verdicts(
        "bulk",
        &[
            "replace + with - => killed: forest violation",
            "replace + with * => survived",
        ],
    );
}

#[test]
fn an_emitted_build_writes_counts_that_the_model_classifies() {
    let fixture = &SESSION.fixture;
    fixture
        .morphrank(&["classify", "--emit=inside"])
        .assert_fails(1, &["lies inside the program"]);
    assert!(!fixture.path("inside").exists());
    fixture
        .morphrank(&["classify", "--emit=../counting"])
        .succeeded();
    fixture
        .morphrank(&["classify", "--emit=../counting"])
        .assert_fails(1, &["not an empty folder"]);
    for (amount, fee) in [("20", "20\n"), ("90", "97\n")] {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args([
            "run",
            "--quiet",
            "--offline",
            "--target-dir=target",
            "--",
            amount,
        ]);
        let printed = Printed::by(cargo.current_dir(fixture.path("../counting")));
        assert_eq!(printed.succeeded().stdout, fee);
    }
    let counts = "../counting/morphrank-counts.csv";
    let applied = fixture.morphrank(&[
        "classify",
        "--model=../model/model.json",
        "--counts",
        counts,
        "--json",
    ]);
    let verdicts: Value = serde_json::from_str(&applied.succeeded().stdout).unwrap();
    assert_eq!(
        [&verdicts[0]["fails"], &verdicts[1]["fails"]],
        [false, true]
    );
}

#[test]
fn a_badly_declared_oracle_is_refused_at_its_line() {
    let fixture = Fixture::copy("learned");
    let config = fixture.read("morphrank.toml");
    for (old, new, message) in [
        (
            "features = [\"x.len()\"]\n",
            "",
            ":16: this oracle needs 1 to 20 `features`",
        ),
        (
            "samples = 1000",
            "samples = 10",
            ":21: at this false-alarm rate, `samples` must be from 298",
        ),
        (
            "false_alarms = 0.02",
            "false_alarms = 2",
            ":20: `false_alarms` must be a share",
        ),
        (
            "samples = 1000",
            "model = \"m\"",
            ":21: an oracle of this `kind` has no use for `model`",
        ),
        (
            "kind = \"rmo\"",
            "kind = \"rmm\"",
            ":17: unknown variant `rmm`",
        ),
    ] {
        fixture.write("morphrank.toml", config.replacen(old, new, 1));
        fixture.morphrank(&["list"]).assert_fails(1, &[message]);
    }
}

#[test]
fn a_foreign_file_is_neither_read_as_models_nor_replaced() {
    let fixture = Fixture::copy("learned");
    fixture.write("notes.json", "{}");
    for flag in ["--models", "--save-models"] {
        let printed = fixture.morphrank(&["check", flag, "notes.json"]);
        printed.assert_fails(
            1,
            &["notes.json is not a file that `check --save-models` wrote"],
        );
    }
    fixture.write(
        "new.json",
        r#"{"format": "morphrank-oracles", "version": 2}"#,
    );
    fixture
        .morphrank(&["check", "--models=new.json"])
        .assert_fails(1, &["format version 2"]);
}

#[test]
fn mutants_that_crash_are_compared_only_on_request() {
    let fixture = Fixture::library(
        "pub fn first(all: &[u8]) -> u8 { all[1 - 1] * 3 }
         #[test] fn is_tripled() { assert_eq!(first(&[7]), 21) }",
    );
    fixture.run(&["--operators=binary"]);
    let mutants = |flags: &[&str]| {
        let printed = fixture.morphrank(&[&["oracles", "../run", "--json"], flags].concat());
        serde_json::from_str::<Value>(&printed.succeeded().stdout).unwrap()["mutants"].clone()
    };
    assert_eq!([mutants(&[]), mutants(&["--keep-crashing"])], [2, 4]);
}
