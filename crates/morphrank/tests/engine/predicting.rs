//! `morphrank predict` and its subcommands.

use serde_json::Value;

use crate::support::{Fixture, assert_contains};

/// Six sums and six differences between neighbours, and labels for all but one of each.
fn two_families() -> Fixture {
    let (mut source, mut labels) = (String::new(), "function,permute\n".to_owned());
    for number in 0..6 {
        let factor = " * 2.0".repeat(number);
        source += &format!(
            "pub fn sum{number}(v: &[f64]) -> f64 {{ v.iter().map(|it| it{factor}).sum() }}
             pub fn gaps{number}(v: &mut [f64]) {{ for i in 1..v.len() {{ v[i] = (v[i] - v[i - 1]){factor}; }} }}\n"
        );
        if number > 0 {
            labels += &format!("fixture::sum{number},1\nfixture::gaps{number},0\n");
        }
    }
    let fixture = Fixture::library(&source);
    fixture.write("labels.csv", labels);
    fixture
}

fn permute_score(fixture: &Fixture, flags: &[&str]) -> f64 {
    let printed = fixture.morphrank(&[&["predict", "--json"], flags].concat());
    let scored: Value = serde_json::from_str(&printed.succeeded().stdout).unwrap();
    scored[0]["scores"]["permute"].as_f64().unwrap()
}

#[test]
fn the_shipped_model_scores_a_crate_and_its_exported_graphs_alike() {
    let fixture = two_families();
    let table = fixture.morphrank(&["predict"]).succeeded().stdout;
    assert_contains(&table, "permute    add  multiply  include  exclude  invert");
    let sum = permute_score(&fixture, &["--function", "sum0"]);
    assert!(sum > 0.0 && permute_score(&fixture, &["--function", "gaps0"]) < 0.0);

    let export = ["predict", "export", "--out", "graphs"];
    fixture.morphrank(&export).succeeded();
    assert_eq!(permute_score(&fixture, &["graphs/fixture.sum0.dot"]), sum);
    fixture
        .morphrank(&export)
        .assert_fails(1, &["graphs is not empty"]);
}

#[test]
fn a_trained_model_scores_the_unlabelled_functions() {
    let fixture = two_families();
    let train = |out| {
        let flags = [
            "--labels",
            "labels.csv",
            "--learner",
            "semi-svm",
            "--out",
            out,
        ];
        fixture.morphrank(&[&["predict", "train"], &flags[..]].concat())
    };
    assert_contains(
        &train("model.json").succeeded().stdout,
        "10 labelled and 2 unlabelled",
    );
    let score = |name| permute_score(&fixture, &["--model", "model.json", "--function", name]);
    assert!(score("sum0") > 0.0 && score("gaps0") < 0.0);
    train("model.json").succeeded();
    train("labels.csv").assert_fails(1, &["is no model"]);
}

#[test]
fn the_study_sets_each_learner_beside_the_majority() {
    let printed = two_families().morphrank(&["predict", "study", "--labels", "labels.csv"]);
    let text = printed.succeeded().stdout;
    let row = |name: &str| text.lines().find(|it| it.trim().starts_with(name)).unwrap();
    assert_contains(row("majority"), "0.500/0.500");
    assert_contains(row("walk-svm"), "1.000/1.000");
    assert_contains(&text, "propagation - svm");
}

fn study(fixture: &Fixture, flags: &[&str]) -> String {
    let printed =
        fixture.morphrank(&[&["predict", "study", "--labels=labels.csv"], flags].concat());
    printed.succeeded().stdout
}

/// The rows of `svm`: with every training label, and with some hidden.
fn svm_scores(fixture: &Fixture, flags: &[&str]) -> Vec<String> {
    let text = study(fixture, flags);
    let rows = text.lines().filter_map(|it| it.trim().strip_prefix("svm "));
    rows.map(|it| it.split_whitespace().next().unwrap().to_owned())
        .collect()
}

#[test]
fn given_splits_have_a_letter_for_each_row_of_the_labels() {
    let fixture = two_families();
    fixture.replace(
        "labels.csv",
        "sum1,1\nfixture::gaps1,0",
        "sum1,0\nfixture::gaps1,1",
    );
    for (letters, scores) in [("TTLLLLLLLL", "0.000/0.000"), ("UULLLLLLTT", "1.000/1.000")] {
        fixture.write("splits.csv", format!("relation,roles\npermute,{letters}\n"));
        assert_eq!(svm_scores(&fixture, &["--splits=splits.csv"])[1], scores);
    }
    fixture.write("splits.csv", "relation,roles\npermute,TTLL\n");
    fixture
        .morphrank(&[
            "predict",
            "study",
            "--labels=labels.csv",
            "--splits=splits.csv",
        ])
        .assert_fails(1, &["splits.csv, line 2", "4 letters"]);
}

#[test]
fn the_labelled_share_changes_what_is_learnt_from_noisy_labels() {
    let fixture = two_families();
    fixture.replace(
        "labels.csv",
        "sum1,1\nfixture::gaps1,0",
        "sum1,0\nfixture::gaps1,1",
    );
    let usual = svm_scores(&fixture, &[]);
    assert_ne!(usual[0], usual[1]);
    assert_eq!(svm_scores(&fixture, &["--labelled=1"]), [&*usual[0]; 2]);
}

/// Where every setting separates the labels, the first wins, and tuning changes nothing.
#[test]
fn tuning_changes_what_is_learnt_from_labels_that_no_line_separates() {
    let fixture = two_families();
    for number in 1..=2 {
        let labels = |sum, gaps| format!("sum{number},{sum}\nfixture::gaps{number},{gaps}");
        fixture.replace("labels.csv", &labels(1, 0), &labels(0, 1));
    }
    let tuned = svm_scores(&fixture, &[]);
    assert_ne!(svm_scores(&fixture, &["--no-tuning"]), tuned);
}

#[test]
fn a_malformed_graph_or_label_is_named_by_line() {
    let fixture = two_families();
    fixture.write("bad.dot", "digraph {\n  a -> ;\n}");
    fixture
        .morphrank(&["predict", "bad.dot"])
        .assert_fails(1, &["bad.dot", "line 2"]);
    fixture.append("labels.csv", "fixture::nothing,1\n");
    let printed = fixture.morphrank(&["predict", "study", "--labels", "labels.csv"]);
    printed.assert_fails(
        1,
        &["labels.csv", "12", "no graph is named `fixture::nothing`"],
    );
}
