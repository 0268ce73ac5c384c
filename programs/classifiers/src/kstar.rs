//! K*, Cleary and Trigg's instance-based learner.
//!
//! A class scores the probability that the query turns into one of its rows by a random walk on
//! each attribute. The length of the walks is fitted for each attribute and query.

use crate::prediction::proportions;
use crate::{Attribute, Classifier, Dataset, Prediction};

/// How near, in rows, a fitted sphere of influence must come to its target.
const ACCURACY: f64 = 0.01;

/// Ends a search that rounding keeps from reaching `ACCURACY`.
const MAX_STEPS: usize = 100;

/// Distances are equal if they differ by less than this share of the largest.
const TIE: f64 = 1e-9;

/// Lets every row vote, with a weight that falls with its distance from the query.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct KStar {
    /// From 0, where only the nearest rows count, to 100, where all count alike.
    pub blend: f64,
}

impl Default for KStar {
    fn default() -> Self {
        Self { blend: 20.0 }
    }
}

impl Classifier for KStar {
    fn predict(&self, data: &Dataset, query: &[f64]) -> Prediction {
        data.assert_fits(query);
        assert!(
            (0.0..=100.0).contains(&self.blend),
            "the blend is not a percentage"
        );
        let mut log_weights = vec![0.0; data.rows.len()];
        for (attribute, &kind) in data.attributes.iter().enumerate() {
            let column = data.column(attribute);
            let logarithms = match kind {
                Attribute::Numeric => self.numeric(&column, query[attribute]),
                Attribute::Nominal(values) => self.nominal(&column, query[attribute], values),
            };
            for (log_weight, logarithm) in log_weights.iter_mut().zip(logarithms) {
                *log_weight += logarithm;
            }
        }
        let mut scores = vec![0.0; data.classes];
        for (row, weight) in data.rows.iter().zip(proportions(&log_weights)) {
            scores[row.class] += weight;
        }
        Prediction::from_scores(&scores)
    }
}

impl KStar {
    /// For each row at distance d, the logarithm of s·exp(−2sd), less a term that all rows share.
    fn numeric(&self, column: &[f64], query: f64) -> Vec<f64> {
        let distances: Vec<f64> = column.iter().map(|&value| (value - query).abs()).collect();
        let least = distances.iter().copied().fold(f64::INFINITY, f64::min);
        let most = distances.iter().copied().fold(0.0, f64::max);
        let nearest = distances
            .iter()
            .filter(|&&distance| distance - least <= TIE * most)
            .count();
        if nearest == column.len() {
            return vec![0.0; column.len()];
        }
        // The scale s has no upper bound, so search for a sharpness in (0, 1) that maps onto it.
        self.fit(nearest, column.len(), |sharpness| {
            let scale = sharpness / (1.0 - sharpness) / (most - least);
            distances
                .iter()
                .map(|&distance| -2.0 * scale * (distance - least))
                .collect()
        })
    }

    /// For each row, the logarithm of (1 − t) / `values`, plus t if it matches the query.
    fn nominal(&self, column: &[f64], query: f64, values: usize) -> Vec<f64> {
        let matches = column.iter().filter(|&&value| value == query).count();
        if matches == 0 || matches == column.len() {
            return vec![0.0; column.len()];
        }
        self.fit(matches, column.len(), |stay| {
            let by_chance = (1.0 - stay) / values as f64;
            let (same, other) = ((by_chance + stay).ln(), by_chance.ln());
            column
                .iter()
                .map(|&value| if value == query { same } else { other })
                .collect()
        })
    }

    /// Bisects for the log-probabilities whose sphere of influence has the size that the blend asks
    /// for. The sphere shrinks from all rows to the nearest as the sharpness goes from 0 to 1.
    fn fit(&self, nearest: usize, rows: usize, at_sharpness: impl Fn(f64) -> Vec<f64>) -> Vec<f64> {
        let target = nearest as f64 + (rows - nearest) as f64 * self.blend / 100.0;
        let mut low = 0.0;
        let mut high = 1.0;
        let mut logarithms = Vec::new();
        for _ in 0..MAX_STEPS {
            let middle = (low + high) / 2.0;
            logarithms = at_sharpness(middle);
            let excess = sphere_size(&logarithms) - target;
            if excess.abs() <= ACCURACY {
                break;
            }
            if excess > 0.0 {
                low = middle;
            } else {
                high = middle;
            }
        }
        logarithms
    }
}

/// The effective number of rows: (ΣP)² / ΣP².
fn sphere_size(logarithms: &[f64]) -> f64 {
    let mut total = 0.0;
    let mut squares = 0.0;
    for logarithm in logarithms {
        let probability = logarithm.exp();
        total += probability;
        squares += probability * probability;
    }
    total * total / squares
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_odds, one_attribute};

    #[test]
    fn two_rows_are_weighted_to_give_the_blended_sphere() {
        // A blend of 60 asks for (a + b)² / (a² + b²) = 1.6, which a = 3b solves.
        for kind in [Attribute::Numeric, Attribute::Nominal(3)] {
            let data = one_attribute(kind, &[(0.0, 0), (2.0, 1)]);
            assert_odds(
                &KStar { blend: 60.0 }.predict(&data, &[0.0]),
                [3.0, 1.0],
                0.005,
            );
        }
    }

    #[test]
    fn a_full_blend_gives_nearly_the_class_frequencies() {
        let data = one_attribute(Attribute::Numeric, &[(0.0, 0), (5.0, 1), (6.0, 1)]);
        assert_odds(
            &KStar { blend: 100.0 }.predict(&data, &[1.0]),
            [1.0, 2.0],
            0.03,
        );
    }

    #[test]
    fn no_blend_gives_nearly_the_nearest_row() {
        let data = one_attribute(Attribute::Numeric, &[(0.0, 0), (5.0, 1), (6.0, 1)]);
        assert_odds(
            &KStar { blend: 0.0 }.predict(&data, &[1.0]),
            [1.0, 0.0],
            0.005,
        );
    }

    #[test]
    fn rows_at_the_same_distance_count_alike() {
        let data = one_attribute(Attribute::Numeric, &[(1.0, 0), (5.0, 1), (5.0, 1)]);
        assert_odds(&KStar::default().predict(&data, &[3.0]), [1.0, 2.0], 1e-12);
    }
}
