//! Eighteen statistics that measure how far a sample is from uniform on [0, 1].
//!
//! In the formulas, u(1) to u(n) are the sorted values, with u(0) = 0 and u(n+1) = 1.
//!
//! ```
//! let sample = uniformity::Sample::new(&[0.75, 0.25])?;
//! assert_eq!(uniformity::kuiper(&sample), 0.5);
//! # Ok::<(), uniformity::InvalidSample>(())
//! ```

mod distribution;
mod positions;
mod sample;
mod spacings;

pub use distribution::*;
pub use positions::*;
pub use sample::{InvalidSample, Sample};
pub use spacings::*;

/// Three values, so that every expected result can be worked out on paper.
#[cfg(test)]
fn worked_example() -> Sample {
    Sample::new(&[0.9, 0.1, 0.3]).unwrap()
}

#[cfg(test)]
#[track_caller]
fn assert_close(actual: f64, expected: f64) {
    assert!(
        (actual - expected).abs() < 1e-12,
        "{actual} is not {expected}"
    );
}
