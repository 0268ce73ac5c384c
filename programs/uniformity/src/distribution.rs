//! Statistics that compare the sample's distribution function with the uniform one.

use crate::Sample;

/// Kolmogorov and Smirnov's Dn+: the largest i/n − u(i).
pub fn d_plus(sample: &Sample) -> f64 {
    let n = sample.size() as f64;
    let mut largest = f64::NEG_INFINITY;
    for i in 1..=sample.size() {
        largest = largest.max(i as f64 / n - sample.at(i));
    }
    largest
}

/// Kolmogorov and Smirnov's Dn−: the largest u(i) − (i−1)/n.
pub fn d_minus(sample: &Sample) -> f64 {
    let n = sample.size() as f64;
    let mut largest = f64::NEG_INFINITY;
    for i in 1..=sample.size() {
        largest = largest.max(sample.at(i) - (i - 1) as f64 / n);
    }
    largest
}

/// Kuiper's Vn: Dn+ + Dn−.
pub fn kuiper(sample: &Sample) -> f64 {
    d_plus(sample) + d_minus(sample)
}

/// Cramér and von Mises's Wn²: 1/(12n) + Σ (u(i) − (2i−1)/(2n))².
pub fn cramer_von_mises(sample: &Sample) -> f64 {
    let n = sample.size() as f64;
    let mut total = 1.0 / (12.0 * n);
    for i in 1..=sample.size() {
        let deviation = sample.at(i) - (2 * i - 1) as f64 / (2.0 * n);
        total += deviation * deviation;
    }
    total
}

/// Watson's Un²: Wn² − n(mean − ½)².
pub fn watson(sample: &Sample) -> f64 {
    let offset = sample.mean() - 0.5;
    cramer_von_mises(sample) - sample.size() as f64 * offset * offset
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{assert_close, worked_example};

    #[test]
    fn the_largest_deviations_match_a_worked_example() {
        let sample = worked_example();
        assert_close(d_plus(&sample), 11.0 / 30.0);
        assert_close(d_minus(&sample), 7.0 / 30.0);
        assert_close(kuiper(&sample), 0.6);
    }

    #[test]
    fn the_squared_deviations_match_a_worked_example() {
        let sample = worked_example();
        assert_close(cramer_von_mises(&sample), 23.0 / 300.0);
        assert_close(watson(&sample), 19.0 / 300.0);
    }
}
