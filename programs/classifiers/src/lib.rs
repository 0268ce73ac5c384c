//! Three classifiers for numeric and nominal attributes: nearest neighbours ([`Knn`]), [`KStar`]
//! and [`NaiveBayes`]. Their predictions are checked against Weka's IBk, KStar and NaiveBayes.
//!
//! ```
//! use classifiers::{Attribute, Classifier, Dataset, Knn, Row};
//!
//! let data = Dataset {
//!     attributes: vec![Attribute::Numeric],
//!     classes: 2,
//!     rows: vec![Row { values: vec![1.0], class: 0 }, Row { values: vec![9.0], class: 1 }],
//! };
//! assert_eq!(Knn::new(1).predict(&data, &[7.0]).label, 1);
//! ```

mod bayes;
mod data;
mod knn;
mod kstar;
mod normal;
mod prediction;
#[cfg(test)]
mod testing;

pub use bayes::NaiveBayes;
pub use data::{Attribute, Dataset, Row};
pub use knn::{Knn, Neighbours, Weighting};
pub use kstar::KStar;
pub use prediction::Prediction;

/// A way to predict a class from examples.
pub trait Classifier {
    /// Learns from `data` and classifies `query`, which has one value for each attribute.
    ///
    /// # Panics
    /// If `data` has no rows, if a row or the query does not fit its attributes, or if an option of
    /// the classifier is out of range.
    fn predict(&self, data: &Dataset, query: &[f64]) -> Prediction;
}
