//! Compares labels and class probabilities with Weka's. `--nocapture` shows the largest differences.

mod oracle;
mod problems;

use classifiers::{Classifier, KStar, Knn, NaiveBayes, Weighting};

/// Weka prints six decimals.
const PRINTED: f64 = 1e-6;

/// Each K* stops its search anywhere within 0.01 rows of the target, so two of them differ a little.
const SEARCHED: f64 = 0.005;

fn assert_agrees(classifier: impl Classifier, scheme: &str, tolerance: f64) {
    for problem in problems::problems() {
        let mut largest = 0.0_f64;
        let answers = oracle::predictions(scheme, &problem);
        for (query, theirs) in problem.queries.iter().zip(answers) {
            let ours = classifier.predict(&problem.data, query);
            let context = format!(
                "{scheme} on {}, {query:?}: {ours:?}, but Weka gives {theirs:?}",
                problem.name
            );
            assert_eq!(ours.label, theirs.label, "{context}");
            for (our, their) in ours.probabilities.iter().zip(&theirs.probabilities) {
                let difference = (our - their).abs();
                assert!(difference <= tolerance, "{context}");
                largest = largest.max(difference);
            }
        }
        println!(
            "{scheme} on {}: probabilities differ by at most {largest:.1e}",
            problem.name
        );
    }
}

#[test]
#[ignore = "needs Weka"]
fn equal_votes_agree_with_weka() {
    assert_agrees(Knn::new(1), "lazy.IBk -K 1", PRINTED);
    assert_agrees(Knn::new(3), "lazy.IBk -K 3", PRINTED);
}

#[test]
#[ignore = "needs Weka"]
fn weighted_votes_agree_with_weka() {
    assert_agrees(
        Knn::new(5).weighted(Weighting::Inverse),
        "lazy.IBk -K 5 -I",
        PRINTED,
    );
    assert_agrees(
        Knn::new(5).weighted(Weighting::Similarity),
        "lazy.IBk -K 5 -F",
        PRINTED,
    );
}

#[test]
#[ignore = "needs Weka"]
fn leave_one_out_agrees_with_weka() {
    assert_agrees(Knn::best_up_to(7), "lazy.IBk -K 7 -X", PRINTED);
}

#[test]
#[ignore = "needs Weka"]
fn k_star_agrees_with_weka() {
    assert_agrees(KStar::default(), "lazy.KStar", SEARCHED);
    assert_agrees(KStar { blend: 50.0 }, "lazy.KStar -B 50", SEARCHED);
}

#[test]
#[ignore = "needs Weka"]
fn naive_bayes_agrees_with_weka() {
    assert_agrees(NaiveBayes, "bayes.NaiveBayes", PRINTED);
}
