//! The built-in relations, through `morphrank check`.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{Fixture, assert_contains};

const FLOATS: &str = "vec(1.0..50.0f64, 2..9)";
const INTEGERS: &str = "vec(1..50i64, 2..9)";
const TEXT: &str = "\"[a-z]{2,9}\"";
const SET: &str = "btree_set(20..50u32, 2..9)";
const PAIR: &str = "(1..50i32, 51..99i32)";

/// An input, a call that obeys the entries, and one that obeys none of them.
#[rustfmt::skip]
const EXAMPLES: &[(&str, &str, &str, &[&str])] = &[
    (FLOATS, "x.iter().sum::<f64>()", "-x[0] * x[0] * x.len() as f64", &[
        "permute", "add", "multiply", "include", "exclude", "invert", "add_shifts_total",
        "multiply_scales", "include_adds", "exclude_subtracts", "negate_negates", "reverse",
        "concatenate_grows",
    ]),
    (INTEGERS, "x.iter().sum::<i64>()", "x[0]", &["duplicate_doubles", "concatenate_adds"]),
    (INTEGERS, "*x.iter().max().unwrap()", "x.iter().sum::<i64>()", &["add_shifts", "duplicate", "repeat_element"]),
    (INTEGERS, "x.len()", "x[0]", &["add_keeps", "multiply_keeps", "negate_keeps"]),
    ("[1.0..9.0f64, 1.0..9.0]", "x[0] * x[1]", "x[0] + x[1]", &["multiply_scales_by_power(2)", "invert_inverts"]),
    (TEXT, "x.to_uppercase()", "format!(\"<{x}\")", &["reverse_reverses", "concatenate", "idempotence"]),
    (TEXT, "reversed(x)", "x + \"!\"", &["involution"]),
    (SET, "x.len()", "-(x.len() as i32)", &["include", "exclude"]),
    (PAIR, "x.0.abs_diff(x.1)", "x.0", &["symmetry", "with_itself(0)"]),
    (PAIR, "x.0 - x.1", "x.0", &["antisymmetry"]),
    ("1..99i32", "x.to_string()", "(-x).to_string()", &["round_trip(y.parse::<i32>())"]),
];

fn name(used: &str) -> &str {
    used.split('(').next().unwrap()
}

#[test]
fn check_finds_where_each_entry_holds_and_keeps_to_its_budget() {
    let (mut config, mut expected) = (String::new(), Vec::new());
    for (number, (input, right, wrong, entries)) in EXAMPLES.iter().enumerate() {
        for (verdict, call) in [("ok      ", right), ("VIOLATED", wrong)] {
            let subject = format!("{}{number}", verdict.trim());
            config += &format!(
                "[[subject]]\nname = {subject:?}\ninput = {input:?}\ncall = {call:?}\nuse = {entries:?}\n"
            );
            expected.extend(
                entries
                    .iter()
                    .map(|it| format!("{verdict}  {} on {subject}", name(it))),
            );
        }
    }
    let fixture = Fixture::library("");
    fixture.write("morphrank.toml", config);
    let checked = fixture.morphrank(&["check", "--cases=20"]);
    checked.assert_fails(2, &[]);
    expected
        .iter()
        .for_each(|line| assert_contains(&checked.stdout, line));
    assert_contains(&checked.stdout, "the order in which they are written");
    assert_stops_within_budget(&fixture);
}

#[test]
fn the_examples_and_the_docs_cover_the_catalog() {
    let list = |flags: &[&str]| {
        Fixture::empty()
            .morphrank(&[&["list", "--catalog"], flags].concat())
            .succeeded()
            .stdout
    };
    let entries: Vec<Value> = serde_json::from_str(&list(&["--json"])).unwrap();
    let listed: BTreeSet<&str> = entries
        .iter()
        .map(|it| it["name"].as_str().unwrap())
        .collect();
    let used = EXAMPLES.iter().flat_map(|it| it.3).map(|it| name(it));
    assert_eq!(listed, used.collect());
    assert_contains(include_str!("../../../../docs/relations.md"), &list(&[]));
}

/// On a fixture that has built proptest already.
fn assert_stops_within_budget(fixture: &Fixture) {
    let config = r#"
        [[subject]]
        name = "quick"
        input = "0..9"
        call = "x"
        use = ["idempotence"]

        [[subject]]
        name = "endless"
        input = "0..9"
        call = "std::thread::sleep(std::time::Duration::MAX); x"
        use = ["idempotence", "involution"]
    "#;
    fixture.write("morphrank.toml", config);
    let checked = fixture.morphrank(&["check", "--budget=2s"]).succeeded();
    assert_contains(
        &checked.stdout,
        "1 held, 0 violated, 2 left when the budget ran out",
    );
}
