//! Naive Bayes, with a normal distribution for each numeric attribute and class.

use crate::prediction::proportions;
use crate::{Attribute, Classifier, Dataset, Prediction, normal};

/// The resolution assumed for an attribute with only one value.
const DEFAULT_RESOLUTION: f64 = 0.01;

/// Keeps a single attribute from ruling a class out.
const MIN_LIKELIHOOD: f64 = 1e-75;

/// Treats the attributes as independent within each class.
///
/// A numeric value stands for the interval that rounds to it, at a resolution taken from the data.
/// Counts of classes and of nominal values start at 1 (Laplace's rule).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct NaiveBayes;

impl Classifier for NaiveBayes {
    fn predict(&self, data: &Dataset, query: &[f64]) -> Prediction {
        data.assert_fits(query);
        let mut log_scores = Vec::new();
        for class in 0..data.classes {
            let members = data.rows.iter().filter(|row| row.class == class).count();
            log_scores.push(smoothed(members, data.rows.len(), data.classes).ln());
        }
        for (attribute, &kind) in data.attributes.iter().enumerate() {
            let likelihoods = likelihoods(data, attribute, kind, query[attribute]);
            for (log_score, likelihood) in log_scores.iter_mut().zip(likelihoods) {
                *log_score += likelihood.max(MIN_LIKELIHOOD).ln();
            }
        }
        Prediction::from_scores(&proportions(&log_scores))
    }
}

/// For each class, the probability that an attribute has the query's value.
fn likelihoods(data: &Dataset, attribute: usize, kind: Attribute, query: f64) -> Vec<f64> {
    let mut by_class = vec![Vec::new(); data.classes];
    for row in &data.rows {
        by_class[row.class].push(row.values[attribute]);
    }
    match kind {
        Attribute::Numeric => {
            let step = resolution(data.column(attribute));
            by_class
                .iter()
                .map(|seen| numeric(seen, query, step))
                .collect()
        }
        Attribute::Nominal(values) => by_class
            .iter()
            .map(|seen| nominal(seen, query, values))
            .collect(),
    }
}

fn nominal(seen: &[f64], query: f64, values: usize) -> f64 {
    let matches = seen.iter().filter(|&&value| value == query).count();
    smoothed(matches, seen.len(), values)
}

/// The share of `total` that `count` is, had each of the `outcomes` been seen once more.
fn smoothed(count: usize, total: usize, outcomes: usize) -> f64 {
    (count + 1) as f64 / (total + outcomes) as f64
}

fn numeric(seen: &[f64], query: f64, step: f64) -> f64 {
    let rounded: Vec<f64> = seen.iter().map(|&value| round_to(value, step)).collect();
    let (mean, deviation) = mean_and_deviation(&rounded);
    // Equal values still vary within their interval: let it span three deviations each way.
    let deviation = deviation.max(step / 6.0);
    let offset = round_to(query, step) - mean;
    let low = (offset - step / 2.0) / deviation;
    let high = (offset + step / 2.0) / deviation;
    normal::probability_between(low, high)
}

/// The mean gap between neighbouring distinct values.
fn resolution(mut column: Vec<f64>) -> f64 {
    column.sort_by(f64::total_cmp);
    column.dedup();
    let gaps = column.len() - 1;
    if gaps == 0 {
        return DEFAULT_RESOLUTION;
    }
    (column[gaps] - column[0]) / gaps as f64
}

fn round_to(value: f64, step: f64) -> f64 {
    (value / step).round_ties_even() * step
}

/// The mean and the population standard deviation; both 0 if there are no values.
fn mean_and_deviation(values: &[f64]) -> (f64, f64) {
    if values.is_empty() {
        return (0.0, 0.0);
    }
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let mut squares = 0.0;
    for &value in values {
        squares += (value - mean) * (value - mean);
    }
    (mean, (squares / count).sqrt())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_odds, one_attribute};

    #[test]
    fn classes_and_nominal_values_are_counted_from_one() {
        let data = one_attribute(
            Attribute::Nominal(3),
            &[(0.0, 0), (0.0, 0), (1.0, 0), (1.0, 1)],
        );
        let expected = [4.0 / 6.0 * 3.0 / 6.0, 2.0 / 6.0 * 1.0 / 4.0];
        assert_odds(&NaiveBayes.predict(&data, &[0.0]), expected, 1e-12);
    }

    #[test]
    fn a_number_gets_the_normal_probability_of_its_interval() {
        // The resolution is 2, so the query stands for 1 to 3. Both classes have a deviation of 1,
        // around 1 and 5. Tables give Φ(2) − Φ(0) and Φ(4) − Φ(2).
        let data = one_attribute(
            Attribute::Numeric,
            &[(0.0, 0), (2.0, 0), (4.0, 1), (6.0, 1)],
        );
        assert_odds(
            &NaiveBayes.predict(&data, &[2.3]),
            [0.477_250, 0.022_718],
            1e-5,
        );
    }

    #[test]
    fn a_query_far_from_every_class_gets_the_priors() {
        let data = one_attribute(Attribute::Numeric, &[(0.0, 0), (1.0, 1), (1.0, 1)]);
        assert_odds(&NaiveBayes.predict(&data, &[1000.0]), [2.0, 3.0], 1e-12);
    }

    #[test]
    fn the_resolution_ignores_repeated_values() {
        assert_eq!(resolution(vec![7.0, 1.0, 1.0, 2.0]), 3.0);
        assert_eq!(resolution(vec![7.0, 7.0]), DEFAULT_RESOLUTION);
    }
}
