//! Shared by the unit tests.

use crate::{Attribute, Dataset, Prediction, Row};

/// Two classes and one attribute, from pairs of a value and a class.
pub(crate) fn one_attribute(kind: Attribute, rows: &[(f64, usize)]) -> Dataset {
    Dataset {
        attributes: vec![kind],
        classes: 2,
        rows: rows
            .iter()
            .map(|&(value, class)| Row {
                values: vec![value],
                class,
            })
            .collect(),
    }
}

/// Asserts that the probabilities of classes 0 and 1 are in the ratio of `scores`.
#[track_caller]
pub(crate) fn assert_odds(prediction: &Prediction, scores: [f64; 2], tolerance: f64) {
    for (actual, score) in prediction.probabilities.iter().zip(scores) {
        let expected = score / (scores[0] + scores[1]);
        assert!(
            (actual - expected).abs() <= tolerance,
            "{actual} is not {expected}"
        );
    }
}
