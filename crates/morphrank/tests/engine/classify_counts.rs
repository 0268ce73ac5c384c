//! `classify` on the user's own table of counts.

use serde_json::Value;

use crate::support::{Fixture, Printed, assert_contains};

/// An execution fails if it retries.
fn table(heading: &str, [passed, failed]: [&str; 2]) -> String {
    let row = |it: u32| {
        let label = if it.is_multiple_of(3) { failed } else { passed };
        format!(
            "t{it},{label},{},{}\n",
            it * 7 % 11,
            u32::from(it.is_multiple_of(3)) * it
        )
    };
    format!("test,{heading},parse,retry\n") + &(1..=60).map(row).collect::<String>()
}

fn clean() -> String {
    table("failed", ["0", "1"])
}

fn train(fixture: &Fixture, text: &str) -> Printed {
    fixture.write("counts.csv", text);
    fixture.morphrank(&[
        "classify",
        "--counts=counts.csv",
        "--trees=20",
        "--draws=2",
        "--json",
    ])
}

#[test]
fn a_model_from_a_table_classifies_another() {
    let fixture = Fixture::empty();
    let study: Value = serde_json::from_str(&train(&fixture, &clean()).succeeded().stdout).unwrap();
    assert_eq!(study["predictors"], serde_json::json!([["retry", 1]]));
    let apply = |text: &str| {
        fixture.write("field.csv", text);
        fixture.morphrank(&[
            "classify",
            "--model=morphrank.classify/model.json",
            "--counts=field.csv",
        ])
    };
    let printed = apply("id,Retry,other,parse\na,0,1,4\nb,30,1,4\nc,0,0,1\n").succeeded();
    let verdicts: Vec<&str> = printed
        .stdout
        .lines()
        .skip(1)
        .take(3)
        .map(|it| &it[2..6])
        .collect();
    assert_eq!(verdicts, ["pass", "fail", "pass"]);
    assert_contains(&printed.stdout, "Taken to have failed: 1 of 3");
    apply("id,parse\na,4\n").assert_fails(1, &["field.csv", "no column `retry`"]);
}

#[test]
fn a_table_as_people_save_it_gives_the_same_study() {
    let fixture = Fixture::empty();
    let expected = train(&fixture, &clean()).succeeded().stdout;
    for text in [
        clean().replace(',', ";").replace('\n', "\r\n"),
        format!("\u{feff}Counts of May\n\n{}\n,,,\n", clean()),
        clean()
            .replace('\n', ",checked\n")
            .replacen("checked", "Remarks", 1),
        clean()
            .lines()
            .map(|it| it.rsplit(',').collect::<Vec<_>>().join(",") + "\n")
            .collect(),
        table("Outcome", ["PASS", "Fail"]),
        table("passed", ["TRUE", "FALSE"]),
    ] {
        assert_eq!(
            train(&fixture, &text).succeeded().stdout,
            expected,
            "{text}"
        );
    }
}

#[test]
fn a_table_that_cannot_teach_is_refused_with_its_cause() {
    let fixture = Fixture::empty();
    for (text, cause) in [
        (
            table("failed", ["0", "0"]),
            "all 60 executions pass, so the labels are of one class",
        ),
        (
            table("label", ["0", "1"]),
            "line 2, column 2: `0` under `label` is not a label",
        ),
        (table("other", ["0", "1"]), "counts.csv has no labels"),
        (
            clean().replace("t2,0,3", "t2,0,NaN"),
            "line 3, column 3: `NaN` under `parse` is not a count",
        ),
        (
            clean().replace("t2,0,3", "t2,0,\"1,234\""),
            "`1,234` under `parse` is not a count",
        ),
        (
            clean().replace("retry", "parse"),
            "`parse` is already the name",
        ),
        (
            "failed,parse\n".to_owned() + &"0,4\n1,4\n".repeat(9),
            "every counter is constant",
        ),
        (
            clean().replace("t2,0,3", "t2,0,1.234").replace(',', ";"),
            "`1.234` under `parse` is not a count",
        ),
        (String::new(), "no counts found"),
    ] {
        train(&fixture, &text).assert_fails(1, &["counts.csv", cause]);
    }
    assert!(!fixture.path("morphrank.classify").exists());
}

#[test]
fn another_tools_model_is_not_replaced() {
    let fixture = Fixture::empty();
    fixture.write("morphrank.classify/model.json", "mine");
    train(&fixture, &clean()).assert_fails(1, &["is not from `morphrank classify`"]);
    assert_eq!(fixture.read("morphrank.classify/model.json"), "mine");
}

#[test]
fn keep_limits_the_saved_model_to_the_most_important_counters() {
    let fixture = Fixture::empty();
    let counters = |flags: &[&str]| {
        fixture.write("counts.csv", clean());
        let small = ["classify", "--counts=counts.csv", "--trees=20", "--draws=2"];
        fixture.morphrank(&[&small, flags].concat()).succeeded();
        let model = fixture.read("morphrank.classify/model.json");
        serde_json::from_str::<Value>(&model).unwrap()["counters"].clone()
    };
    assert_eq!(counters(&[]), serde_json::json!(["retry", "parse"]));
    assert_eq!(counters(&["--keep=1"]), serde_json::json!(["retry"]));
}
