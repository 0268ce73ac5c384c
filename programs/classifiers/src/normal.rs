//! The standard normal distribution.

use std::f64::consts::TAU;

/// Below this the series keeps its precision; above it the continued fraction converges quickly.
const SERIES_LIMIT: f64 = 3.0;

/// Enough for twelve digits from either method at `SERIES_LIMIT`, where both are slowest.
const TERMS: u32 = 40;

/// The probability of a value between `low` and `high`, precise even far out in a tail.
pub(crate) fn probability_between(low: f64, high: f64) -> f64 {
    // Subtract the small tails, not their complements, which would both round to 1.
    if low + high > 0.0 {
        probability_above(low) - probability_above(high)
    } else {
        probability_above(-high) - probability_above(-low)
    }
}

fn probability_above(z: f64) -> f64 {
    if z < 0.0 {
        return 1.0 - probability_above(-z);
    }
    let density = (-z * z / 2.0).exp() / TAU.sqrt();
    if z < SERIES_LIMIT {
        // z + z³/3 + z⁵/(3·5) + …, from the inside out.
        let mut series = 1.0;
        for n in (1..=TERMS).rev() {
            series = 1.0 + series * z * z / f64::from(2 * n + 1);
        }
        0.5 - density * z * series
    } else {
        // z + 1/(z + 2/(z + …)), from the inside out.
        let mut fraction = z;
        for n in (1..=TERMS).rev() {
            fraction = z + f64::from(n) / fraction;
        }
        density / fraction
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tails_match_the_c_library_to_twelve_digits() {
        // erfc(z / √2) / 2
        let tails = [
            (-1.0, 8.41344746068543e-01),
            (0.5, 3.08537538725987e-01),
            (2.99, 1.39488723549225e-03),
            (3.0, 1.34989803163010e-03),
            (10.0, 7.61985302416059e-24),
        ];
        for (z, expected) in tails {
            assert!(
                (probability_above(z) / expected - 1.0).abs() < 1e-12,
                "at {z}"
            );
        }
    }

    #[test]
    fn both_far_tails_keep_their_precision() {
        assert!(probability_between(10.0, 11.0) > 7.6e-24);
        assert_eq!(
            probability_between(10.0, 11.0),
            probability_between(-11.0, -10.0)
        );
    }
}
