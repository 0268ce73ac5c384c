//! How widely values scatter, in what shape, and how two series scatter together.

use crate::{max, mean, min, paired};

/// The largest value less the smallest.
pub fn range(values: &[f64]) -> f64 {
    if values.is_empty() {
        return f64::NAN;
    }
    max(values) - min(values)
}

/// The population variance: the mean squared deviation from the mean.
pub fn variance(values: &[f64]) -> f64 {
    let centre = mean(values);
    let mut squares = 0.0;
    for &value in values {
        let deviation = value - centre;
        squares += deviation * deviation;
    }
    squares / values.len() as f64
}

/// The unbiased estimate of a population's variance from a sample (Welford's method).
pub fn sample_variance(values: &[f64]) -> f64 {
    if values.len() < 2 {
        return f64::NAN;
    }
    let mut count = 0.0;
    let mut centre = 0.0;
    let mut squares = 0.0;
    for &value in values {
        count += 1.0;
        let deviation = value - centre;
        centre += deviation / count;
        squares += deviation * (value - centre);
    }
    squares / (count - 1.0)
}

/// The square root of the population variance.
pub fn standard_deviation(values: &[f64]) -> f64 {
    variance(values).sqrt()
}

/// The mean distance from the mean.
pub fn mean_absolute_deviation(values: &[f64]) -> f64 {
    let centre = mean(values);
    let mut total = 0.0;
    for &value in values {
        total += (value - centre).abs();
    }
    total / values.len() as f64
}

/// The population skewness: positive if the longer tail is on the right.
pub fn skewness(values: &[f64]) -> f64 {
    let centre = mean(values);
    let unit = standard_deviation(values);
    let mut cubes = 0.0;
    for &value in values {
        let score = (value - centre) / unit;
        cubes += score * score * score;
    }
    cubes / values.len() as f64
}

/// The population's excess kurtosis: 0 for a normal distribution.
pub fn kurtosis(values: &[f64]) -> f64 {
    let centre = mean(values);
    let unit = variance(values);
    let mut fourth_powers = 0.0;
    for &value in values {
        let square = (value - centre) * (value - centre);
        fourth_powers += square * square;
    }
    fourth_powers / (values.len() as f64 * unit * unit) - 3.0
}

/// The population covariance.
pub fn covariance(left: &[f64], right: &[f64]) -> f64 {
    let left_centre = mean(left);
    let right_centre = mean(right);
    let mut total = 0.0;
    for (a, b) in paired(left, right) {
        total += (a - left_centre) * (b - right_centre);
    }
    total / left.len() as f64
}

/// Pearson's correlation coefficient.
pub fn correlation(left: &[f64], right: &[f64]) -> f64 {
    covariance(left, right) / (standard_deviation(left) * standard_deviation(right))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assert_close;

    /// The deviations from the mean of 5 are -3, -1, -1, -1, 0, 0, 2 and 4.
    const MARKS: [f64; 8] = [2.0, 4.0, 4.0, 4.0, 5.0, 5.0, 7.0, 9.0];

    #[test]
    fn measures_of_spread_match_a_worked_example() {
        assert_close(range(&MARKS), 7.0);
        assert_close(variance(&MARKS), 4.0);
        assert_close(sample_variance(&MARKS), 32.0 / 7.0);
        assert_close(standard_deviation(&MARKS), 2.0);
        assert_close(mean_absolute_deviation(&MARKS), 1.5);
    }

    #[test]
    fn measures_of_shape_match_a_worked_example() {
        assert_close(skewness(&MARKS), 42.0 / 8.0 / 8.0);
        assert_close(kurtosis(&MARKS), 356.0 / 8.0 / 16.0 - 3.0);
    }

    #[test]
    fn covariance_and_correlation_match_a_worked_example() {
        let (left, right) = ([1.0, 2.0, 3.0], [2.0, 6.0, 4.0]);
        assert_close(covariance(&left, &right), 2.0 / 3.0);
        assert_close(correlation(&left, &right), 0.5);
    }

    #[test]
    fn too_few_values_have_no_spread() {
        assert!(range(&[]).is_nan());
        assert!(sample_variance(&[1.0]).is_nan());
    }
}
