//! Slices as vectors: lengths, angles and distances.

use crate::paired;

/// The Euclidean length.
pub fn magnitude(vector: &[f64]) -> f64 {
    let mut squares = 0.0;
    for &component in vector {
        squares += component * component;
    }
    squares.sqrt()
}

/// The sum of the products of matching components.
pub fn dot_product(left: &[f64], right: &[f64]) -> f64 {
    let mut total = 0.0;
    for (a, b) in paired(left, right) {
        total += a * b;
    }
    total
}

/// The cosine of the angle between two vectors.
pub fn cosine_similarity(left: &[f64], right: &[f64]) -> f64 {
    dot_product(left, right) / (magnitude(left) * magnitude(right))
}

/// The straight-line distance.
pub fn euclidean_distance(left: &[f64], right: &[f64]) -> f64 {
    let mut squares = 0.0;
    for (a, b) in paired(left, right) {
        squares += (a - b) * (a - b);
    }
    squares.sqrt()
}

/// The sum of the distances along each axis.
pub fn manhattan_distance(left: &[f64], right: &[f64]) -> f64 {
    let mut total = 0.0;
    for (a, b) in paired(left, right) {
        total += (a - b).abs();
    }
    total
}

/// The largest distance along any axis.
pub fn chebyshev_distance(left: &[f64], right: &[f64]) -> f64 {
    let mut largest = 0.0;
    for (a, b) in paired(left, right) {
        let distance = (a - b).abs();
        if distance > largest {
            largest = distance;
        }
    }
    largest
}

/// The number of positions at which the vectors differ.
pub fn hamming_distance(left: &[f64], right: &[f64]) -> usize {
    let mut differences = 0;
    for (a, b) in paired(left, right) {
        if a != b {
            differences += 1;
        }
    }
    differences
}

/// The mean distance between a prediction and what was observed.
pub fn mean_absolute_error(predicted: &[f64], observed: &[f64]) -> f64 {
    manhattan_distance(predicted, observed) / predicted.len() as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assert_close;

    #[test]
    fn lengths_and_angles_match_a_worked_example() {
        let (left, right) = ([2.0, 3.0, 6.0], [1.0, -2.0, 2.0]);
        assert_close(magnitude(&left), 7.0);
        assert_close(dot_product(&left, &right), 8.0);
        assert_close(cosine_similarity(&left, &right), 8.0 / 21.0);
    }

    #[test]
    fn each_distance_measures_a_step_of_3_by_4_in_its_own_way() {
        let (from, to) = ([1.0, 5.0, 2.0], [4.0, 1.0, 2.0]);
        assert_close(euclidean_distance(&from, &to), 5.0);
        assert_close(manhattan_distance(&from, &to), 7.0);
        assert_close(chebyshev_distance(&from, &to), 4.0);
        assert_close(mean_absolute_error(&from, &to), 7.0 / 3.0);
        assert_eq!(hamming_distance(&from, &to), 2);
    }

    #[test]
    #[should_panic(expected = "differ in length")]
    fn vectors_of_different_lengths_are_refused() {
        dot_product(&[1.0], &[1.0, 2.0]);
    }
}
