//! Statistics of the gaps between sorted values.

use crate::Sample;

/// d(i) = u(i) − u(i−1), for i from 1 to n+1.
fn gap(sample: &Sample, i: usize) -> f64 {
    sample.at(i) - sample.at(i - 1)
}

/// Greenwood's G(n): Σ d(i)², over the n+1 gaps d(i) = u(i) − u(i−1).
pub fn greenwood(sample: &Sample) -> f64 {
    let mut total = 0.0;
    for i in 1..=sample.size() + 1 {
        let width = gap(sample, i);
        total += width * width;
    }
    total
}

/// Quesenberry and Miller's Q: G(n) + Σ d(i)·d(i+1).
pub fn quesenberry_miller(sample: &Sample) -> f64 {
    let mut total = greenwood(sample);
    for i in 1..=sample.size() {
        total += gap(sample, i) * gap(sample, i + 1);
    }
    total
}

/// Sn(m): Σ (n(u(i+m) − u(i)))², for i from 0 to n+1−m.
///
/// # Panics
/// Unless `m` is between 1 and n.
pub fn overlapping_spacings(sample: &Sample, m: usize) -> f64 {
    let n = sample.size();
    assert!((1..=n).contains(&m), "m must be between 1 and {n}");
    let mut total = 0.0;
    for i in 0..=n + 1 - m {
        let width = n as f64 * (sample.at(i + m) - sample.at(i));
        total += width * width;
    }
    total
}

/// A*(n): (n/2) Σ ((u(i+1) − u(i−1))/2 − 1/n)², with the outermost values reflected in 0 and 1
/// standing in for u(0) and u(n+1).
pub fn centred_spacings(sample: &Sample) -> f64 {
    let n = sample.size();
    let mut total = 0.0;
    for i in 1..=n {
        let below = if i == 1 {
            -sample.at(1)
        } else {
            sample.at(i - 1)
        };
        let above = if i == n {
            2.0 - sample.at(n)
        } else {
            sample.at(i + 1)
        };
        let excess = (above - below) / 2.0 - 1.0 / n as f64;
        total += excess * excess;
    }
    n as f64 / 2.0 * total
}

/// Em,n: the mean of 2m / (n(u(i+m) − u(i−m))), with indices kept between 1 and n. It is infinite
/// if all the values in one such window are equal.
///
/// # Panics
/// Unless `m` is between 1 and n.
pub fn mean_density(sample: &Sample, m: usize) -> f64 {
    let n = sample.size();
    assert!((1..=n).contains(&m), "m must be between 1 and {n}");
    let mut total = 0.0;
    for i in 1..=n {
        let width = sample.at((i + m).min(n)) - sample.at(i.saturating_sub(m).max(1));
        total += (2 * m) as f64 / (n as f64 * width);
    }
    total / n as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{assert_close, worked_example};

    #[test]
    fn statistics_of_single_gaps_match_a_worked_example() {
        // The gaps are 0.1, 0.2, 0.6 and 0.1.
        let sample = worked_example();
        assert_close(greenwood(&sample), 0.42);
        assert_close(quesenberry_miller(&sample), 0.62);
    }

    #[test]
    fn statistics_of_wider_windows_match_a_worked_example() {
        let sample = worked_example();
        assert_close(overlapping_spacings(&sample, 2), 9.0 * (0.09 + 0.64 + 0.49));
        assert_close(centred_spacings(&sample), 0.04);
        assert_close(mean_density(&sample, 1), 95.0 / 54.0);
    }

    #[test]
    #[should_panic(expected = "m must be between 1 and 3")]
    fn an_empty_window_is_refused() {
        mean_density(&worked_example(), 0);
    }
}
