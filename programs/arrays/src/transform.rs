//! Functions that make a new series from one or two others.

use crate::{max, min, paired};

/// Each value, moved into `low..=high` if it lies outside.
pub fn clip(values: &[f64], low: f64, high: f64) -> Vec<f64> {
    let mut clipped = values.to_vec();
    for value in &mut clipped {
        if *value < low {
            *value = low;
        } else if *value > high {
            *value = high;
        }
    }
    clipped
}

/// The values from last to first.
pub fn reverse(values: &[f64]) -> Vec<f64> {
    let mut reversed = values.to_vec();
    for front in 0..values.len() / 2 {
        reversed.swap(front, values.len() - 1 - front);
    }
    reversed
}

/// The running total after each value.
pub fn prefix_sums(values: &[f64]) -> Vec<f64> {
    let mut sums = values.to_vec();
    for index in 1..sums.len() {
        sums[index] += sums[index - 1];
    }
    sums
}

/// The mean of every run of `width` neighbours.
///
/// # Panics
/// If `width` is 0.
pub fn moving_average(values: &[f64], width: usize) -> Vec<f64> {
    assert!(width > 0, "the window is empty");
    let mut averages = Vec::new();
    let mut total = 0.0;
    for (index, &value) in values.iter().enumerate() {
        total += value;
        if index >= width {
            total -= values[index - width];
        }
        if index + 1 >= width {
            averages.push(total / width as f64);
        }
    }
    averages
}

/// The values scaled to run from 0 to 1; all 0 if they are equal.
pub fn normalize(values: &[f64]) -> Vec<f64> {
    let low = min(values);
    let width = max(values) - low;
    let mut scaled = Vec::new();
    for &value in values {
        scaled.push(if width > 0.0 {
            (value - low) / width
        } else {
            0.0
        });
    }
    scaled
}

/// The sum at each position.
pub fn elementwise_sum(left: &[f64], right: &[f64]) -> Vec<f64> {
    paired(left, right).map(|(a, b)| a + b).collect()
}

/// The product at each position.
pub fn elementwise_product(left: &[f64], right: &[f64]) -> Vec<f64> {
    paired(left, right).map(|(a, b)| a * b).collect()
}

/// The larger value at each position.
pub fn elementwise_max(left: &[f64], right: &[f64]) -> Vec<f64> {
    paired(left, right)
        .map(|(a, b)| if a > b { a } else { b })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SERIES: [f64; 5] = [2.0, 10.0, 6.0, 8.0, 4.0];

    #[test]
    fn clipping_moves_only_the_values_outside() {
        assert_eq!(clip(&SERIES, 4.0, 7.0), [4.0, 7.0, 6.0, 7.0, 4.0]);
    }

    #[test]
    fn reversing_works_for_odd_and_even_lengths() {
        assert_eq!(reverse(&SERIES), [4.0, 8.0, 6.0, 10.0, 2.0]);
        assert_eq!(reverse(&SERIES[..4]), [8.0, 6.0, 10.0, 2.0]);
    }

    #[test]
    fn prefix_sums_include_the_current_value() {
        assert_eq!(prefix_sums(&SERIES), [2.0, 12.0, 18.0, 26.0, 30.0]);
    }

    #[test]
    fn a_moving_average_uses_full_windows_only() {
        assert_eq!(moving_average(&SERIES, 3), [6.0, 8.0, 6.0]);
        assert!(moving_average(&SERIES, 6).is_empty());
    }

    #[test]
    fn normalized_values_run_from_0_to_1_unless_all_are_equal() {
        assert_eq!(normalize(&SERIES), [0.0, 1.0, 0.5, 0.75, 0.25]);
        assert_eq!(normalize(&[3.0, 3.0]), [0.0, 0.0]);
    }

    #[test]
    fn elementwise_operations_combine_matching_positions() {
        let (left, right) = ([1.0, 5.0], [3.0, 2.0]);
        assert_eq!(elementwise_sum(&left, &right), [4.0, 7.0]);
        assert_eq!(elementwise_product(&left, &right), [3.0, 10.0]);
        assert_eq!(elementwise_max(&left, &right), [3.0, 5.0]);
    }
}
