//! What a classifier answers.

/// Probabilities this close are equal, so that the order of a sum cannot decide a label.
const TIE: f64 = 1e-10;

/// The most probable class, and the probability of each.
#[derive(Clone, Debug, PartialEq)]
pub struct Prediction {
    /// Of equally probable classes, the lowest.
    pub label: usize,
    pub probabilities: Vec<f64>,
}

impl Prediction {
    /// Makes probabilities in proportion to `scores`, of which at least one is positive.
    pub(crate) fn from_scores(scores: &[f64]) -> Self {
        let total: f64 = scores.iter().sum();
        let probabilities: Vec<f64> = scores.iter().map(|score| score / total).collect();
        let mut label = 0;
        for (class, &probability) in probabilities.iter().enumerate() {
            if probability > probabilities[label] + TIE {
                label = class;
            }
        }
        Self {
            label,
            probabilities,
        }
    }
}

/// Numbers in the same proportions as those whose logarithms are given, the largest being 1.
/// Long products of probabilities are kept as logarithms, or they would underflow.
pub(crate) fn proportions(logarithms: &[f64]) -> Vec<f64> {
    let largest = logarithms.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    logarithms
        .iter()
        .map(|logarithm| (logarithm - largest).exp())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_scores_go_to_the_lowest_class() {
        let prediction = Prediction::from_scores(&[1.0, 2.0, 2.0]);
        assert_eq!(prediction.label, 1);
        assert_eq!(prediction.probabilities, [0.2, 0.4, 0.4]);
    }

    #[test]
    fn proportions_survive_where_the_numbers_would_underflow() {
        assert_eq!(proportions(&[-2000.0, -2001.0]), [1.0, (-1.0_f64).exp()]);
    }
}
