//! Statistics, distances, sorts and searches on slices of numbers.
//!
//! Inputs are assumed to be finite. A result that is undefined, such as the mean of no values, is
//! NaN. A function of two slices panics if their lengths differ.

mod search;
mod sort;
mod spread;
mod summary;
mod transform;
mod vector;

pub use search::*;
pub use sort::*;
pub use spread::*;
pub use summary::*;
pub use transform::*;
pub use vector::*;

/// The elements of two slices side by side. A bare `zip` would hide a difference in length.
fn paired<'a>(left: &'a [f64], right: &'a [f64]) -> impl Iterator<Item = (f64, f64)> + 'a {
    assert_eq!(left.len(), right.len(), "the slices differ in length");
    left.iter().copied().zip(right.iter().copied())
}

#[cfg(test)]
#[track_caller]
fn assert_close(actual: f64, expected: f64) {
    assert!(
        (actual - expected).abs() < 1e-12,
        "{actual} is not {expected}"
    );
}
