//! Statistics that compare each sorted value with its typical position in a uniform sample.

use crate::Sample;

/// e(i) = u(i) − i/(n+1): how far each value is above its expected position.
fn residuals(sample: &Sample) -> Vec<f64> {
    let n = sample.size();
    (1..=n)
        .map(|i| sample.at(i) - i as f64 / (n + 1) as f64)
        .collect()
}

/// e′(i) = u(i) − (i−1)/(n−1): how far each value is above its most likely position.
fn modal_residuals(sample: &Sample) -> Vec<f64> {
    let n = sample.size();
    (1..=n)
        .map(|i| sample.at(i) - (i - 1) as f64 / (n - 1) as f64)
        .collect()
}

fn mean_absolute(residuals: &[f64]) -> f64 {
    let mut total = 0.0;
    for &residual in residuals {
        total += residual.abs();
    }
    total / residuals.len() as f64
}

fn mean_square(residuals: &[f64]) -> f64 {
    let mut total = 0.0;
    for &residual in residuals {
        total += residual * residual;
    }
    total / residuals.len() as f64
}

/// Cn+: the largest e(i), where e(i) = u(i) − i/(n+1). It can be negative.
pub fn c_plus(sample: &Sample) -> f64 {
    residuals(sample)
        .into_iter()
        .fold(f64::NEG_INFINITY, f64::max)
}

/// Cn−: the largest −e(i). It can be negative.
pub fn c_minus(sample: &Sample) -> f64 {
    -residuals(sample).into_iter().fold(f64::INFINITY, f64::min)
}

/// Cn: the larger of Cn+ and Cn−.
pub fn c_max(sample: &Sample) -> f64 {
    c_plus(sample).max(c_minus(sample))
}

/// Kn: Cn+ + Cn−.
pub fn c_sum(sample: &Sample) -> f64 {
    c_plus(sample) + c_minus(sample)
}

/// T1: the mean of |e(i)|.
pub fn t1(sample: &Sample) -> f64 {
    mean_absolute(&residuals(sample))
}

/// T2: the mean of e(i)².
pub fn t2(sample: &Sample) -> f64 {
    mean_square(&residuals(sample))
}

/// T1′: the mean of |u(i) − (i−1)/(n−1)|.
pub fn t1_prime(sample: &Sample) -> f64 {
    mean_absolute(&modal_residuals(sample))
}

/// T2′: the mean of (u(i) − (i−1)/(n−1))².
pub fn t2_prime(sample: &Sample) -> f64 {
    mean_square(&modal_residuals(sample))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{assert_close, worked_example};

    #[test]
    fn the_extreme_residuals_match_a_worked_example() {
        // The residuals are -0.15, -0.2 and 0.15.
        let sample = worked_example();
        assert_close(c_plus(&sample), 0.15);
        assert_close(c_minus(&sample), 0.2);
        assert_close(c_max(&sample), 0.2);
        assert_close(c_sum(&sample), 0.35);
    }

    #[test]
    fn the_mean_residuals_match_a_worked_example() {
        // The modal residuals are 0.1, -0.2 and -0.1.
        let sample = worked_example();
        assert_close(t1(&sample), 0.5 / 3.0);
        assert_close(t2(&sample), 0.085 / 3.0);
        assert_close(t1_prime(&sample), 0.4 / 3.0);
        assert_close(t2_prime(&sample), 0.02);
    }
}
