//! Totals, averages and extremes.

use crate::{insertion_sort, paired};

/// The total of the values.
pub fn sum(values: &[f64]) -> f64 {
    let mut total = 0.0;
    for &value in values {
        total += value;
    }
    total
}

/// The values multiplied together.
pub fn product(values: &[f64]) -> f64 {
    let mut total = 1.0;
    for &value in values {
        total *= value;
    }
    total
}

/// The arithmetic mean.
pub fn mean(values: &[f64]) -> f64 {
    sum(values) / values.len() as f64
}

/// The mean in which each value counts in proportion to its weight.
pub fn weighted_mean(values: &[f64], weights: &[f64]) -> f64 {
    let mut total = 0.0;
    let mut total_weight = 0.0;
    for (value, weight) in paired(values, weights) {
        total += value * weight;
        total_weight += weight;
    }
    total / total_weight
}

/// The n-th root of the product of n positive values.
pub fn geometric_mean(values: &[f64]) -> f64 {
    // Logarithms, because the product itself overflows long before its root does.
    let mut log_total = 0.0;
    for &value in values {
        log_total += value.ln();
    }
    (log_total / values.len() as f64).exp()
}

/// The reciprocal of the mean reciprocal of positive values.
pub fn harmonic_mean(values: &[f64]) -> f64 {
    let mut reciprocals = 0.0;
    for &value in values {
        reciprocals += 1.0 / value;
    }
    values.len() as f64 / reciprocals
}

/// The square root of the mean square.
pub fn root_mean_square(values: &[f64]) -> f64 {
    let mut squares = 0.0;
    for &value in values {
        squares += value * value;
    }
    (squares / values.len() as f64).sqrt()
}

/// The middle value, or the mean of the two middle values.
pub fn median(values: &[f64]) -> f64 {
    if values.is_empty() {
        return f64::NAN;
    }
    let sorted = insertion_sort(values);
    let middle = sorted.len() / 2;
    if sorted.len() % 2 == 1 {
        sorted[middle]
    } else {
        (sorted[middle - 1] + sorted[middle]) / 2.0
    }
}

/// The smallest value; infinity if there is none.
pub fn min(values: &[f64]) -> f64 {
    let mut smallest = f64::INFINITY;
    for &value in values {
        if value < smallest {
            smallest = value;
        }
    }
    smallest
}

/// The largest value; minus infinity if there is none.
pub fn max(values: &[f64]) -> f64 {
    let mut largest = f64::NEG_INFINITY;
    for &value in values {
        if value > largest {
            largest = value;
        }
    }
    largest
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assert_close;

    #[test]
    fn one_to_five_add_to_15_and_multiply_to_120() {
        let values = [1.0, 2.0, 3.0, 4.0, 5.0];
        assert_eq!(sum(&values), 15.0);
        assert_eq!(product(&values), 120.0);
    }

    #[test]
    fn the_pythagorean_means_match_a_worked_example() {
        let values = [4.0, 36.0, 45.0, 50.0, 75.0];
        assert_close(mean(&values), 42.0);
        assert_close(geometric_mean(&values), 30.0);
        assert_close(harmonic_mean(&values), 15.0);
    }

    #[test]
    fn the_larger_weight_pulls_the_mean() {
        assert_close(weighted_mean(&[80.0, 90.0], &[20.0, 30.0]), 86.0);
    }

    #[test]
    fn the_root_mean_square_ignores_signs() {
        assert_close(root_mean_square(&[1.0, -7.0]), 5.0);
    }

    #[test]
    fn the_median_is_the_middle_value_or_between_two() {
        assert_eq!(median(&[9.0, 1.0, 4.0]), 4.0);
        assert_eq!(median(&[9.0, 1.0, 4.0, 5.0]), 4.5);
    }

    #[test]
    fn extremes_are_found_whatever_their_sign() {
        assert_eq!(min(&[3.0, 2.0, 8.0]), 2.0);
        assert_eq!(max(&[-3.0, -2.0, -8.0]), -2.0);
    }

    #[test]
    fn no_values_have_no_average() {
        for average in [
            mean,
            geometric_mean,
            harmonic_mean,
            root_mean_square,
            median,
        ] {
            assert!(average(&[]).is_nan());
        }
    }
}
