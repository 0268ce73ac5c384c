//! Metamorphic relations as ordinary Rust tests.
//!
//! A relation needs no right answers. It runs a function on an input `x` and on a follow-up `x2`,
//! and says how the outputs `y` and `y2` must relate.
//!
//! ```
//! use morphrank_harness::prelude::*;
//!
//! fn mean(values: &[f64]) -> f64 {
//!     values.iter().sum::<f64>() / values.len() as f64
//! }
//!
//! # /*
//! #[test]
//! # */
//! fn shift() {
//!     subject(vec(1.0..100.0f64, 1..50), |x| mean(&x))
//!         .param(0.5..10.0f64)
//!         .follow_up(|x, p| x.iter().map(|v| v + p).collect())
//!         .holds(|it| close(it.y2, it.y + it.p));
//! }
//! # shift();
//! ```
//!
//! Under `cargo test` or nextest, this draws 256 inputs. If one fails, it is shrunk and printed:
//!
//! ```text
//! shift fails on 256 of 256 inputs, such as:
//!     x  = [1.0]
//!     p  = 0.5
//!     y  = 0.5
//!     x2 = [1.5]
//!     y2 = 0.75
//! ```
//!
//! Under `morphrank run`, the same test runs against every mutant of the crate, on the same inputs.
//!
//! Start from [`subject`]. [`TestSubject`] has the settings and the catalog, [`Relation`] has the
//! steps of a relation of your own, and the [`prelude`] has strategies and comparisons.
//!
//! | Variable | Meaning | Default |
//! |---|---|---|
//! | `MORPHRANK_SEED` | Seeds the inputs | 0 |
//! | `MORPHRANK_CASES` | How many inputs each subject gets | 256, or [its own](TestSubject::cases) |
//!
//! A counterexample is remembered in the package's folder `morphrank-regressions`, and from then on
//! runs under every seed. Commit that folder.

#[doc(hidden)]
pub mod alarms;
#[doc(hidden)]
pub mod data;
#[cfg(feature = "linked")]
mod linked;
#[doc(hidden)]
pub mod mixture;
#[doc(hidden)]
pub mod model;
#[doc(hidden)]
pub mod pinned;
#[doc(hidden)]
pub mod protocol;
#[doc(hidden)]
pub mod terms;

#[cfg(feature = "linked")]
pub use linked::*;

macro_rules! sources {
    ($($path:literal)*) => { &[$(($path, include_str!($path))),*] };
}

/// These are this crate's files, by their path below `src`. morphrank carries them, and writes them
/// out wherever a program needs the library.
#[doc(hidden)]
pub const SOURCES: &[(&str, &str)] = sources!(
    "lib.rs" "protocol/mod.rs" "protocol/compat.rs" "protocol/comparison.rs"
    "alarms.rs" "pinned.rs" "protocol/listing.rs" "linked/attached.rs" "linked/panics.rs"
    "linked/fields.rs" "linked/files.rs" "linked/pinned.rs" "linked/waiting.rs" "linked/testing/environment.rs"
    "linked/testing/mod.rs" "linked/testing/catalog.rs" "linked/testing/input.rs" "linked/testing/outcome.rs"
    "linked/testing/plain.rs" "linked/testing/relation.rs" "linked/testing/running.rs"
    "linked/literal.rs" "linked/streams.rs" "linked/serving.rs" "linked/witness.rs"
    "linked/mod.rs" "linked/abilities.rs" "linked/compare.rs"
    "linked/follow_ups.rs" "linked/session.rs" "linked/subject.rs"
    "linked/oracle.rs" "linked/search.rs" "linked/tally.rs"
    "model/mod.rs" "model/curve.rs" "model/trees.rs"
    "data.rs" "mixture.rs" "linked/calls.rs" "linked/suggested.rs"
    "terms.rs" "linked/operations.rs" "linked/seen.rs"
);
