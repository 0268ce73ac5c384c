//! A checked and sorted sample.

use std::fmt;

/// At least two values in [0, 1], in ascending order.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    sorted: Vec<f64>,
}

/// Why some values are not a [`Sample`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InvalidSample {
    /// There are fewer than two values.
    TooShort,
    /// This value is outside [0, 1], or NaN.
    OutOfRange(f64),
}

impl Sample {
    /// Checks and sorts `values`.
    pub fn new(values: &[f64]) -> Result<Self, InvalidSample> {
        if values.len() < 2 {
            return Err(InvalidSample::TooShort);
        }
        if let Some(&value) = values.iter().find(|value| !(0.0..=1.0).contains(*value)) {
            return Err(InvalidSample::OutOfRange(value));
        }
        let mut sorted = values.to_vec();
        sorted.sort_by(f64::total_cmp);
        Ok(Self { sorted })
    }

    /// n, the number of values.
    pub(crate) fn size(&self) -> usize {
        self.sorted.len()
    }

    /// u(i), counting from 1 as the formulas do, with u(0) = 0 and u(n+1) = 1.
    pub(crate) fn at(&self, i: usize) -> f64 {
        if i == 0 {
            0.0
        } else if i > self.size() {
            1.0
        } else {
            self.sorted[i - 1]
        }
    }

    pub(crate) fn mean(&self) -> f64 {
        self.sorted.iter().sum::<f64>() / self.size() as f64
    }
}

impl fmt::Display for InvalidSample {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooShort => write!(formatter, "a sample needs at least two values"),
            Self::OutOfRange(value) => write!(formatter, "{value} is not between 0 and 1"),
        }
    }
}

impl std::error::Error for InvalidSample {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_sorted_between_the_ends_of_the_interval() {
        let sample = crate::worked_example();
        assert_eq!(
            [0, 1, 2, 3, 4].map(|i| sample.at(i)),
            [0.0, 0.1, 0.3, 0.9, 1.0]
        );
    }

    #[test]
    fn short_samples_and_stray_values_are_refused() {
        assert_eq!(Sample::new(&[0.5]), Err(InvalidSample::TooShort));
        assert_eq!(
            Sample::new(&[0.5, 1.5]),
            Err(InvalidSample::OutOfRange(1.5))
        );
        assert!(Sample::new(&[0.5, f64::NAN]).is_err());
    }
}
