//! This part is compiled into the program under test.

#[doc(hidden)]
pub mod abilities;
mod attached;
#[doc(hidden)]
pub mod calls;
mod compare;
mod fields;
mod files;
mod follow_ups;
mod literal;
#[doc(hidden)]
pub mod operations;
mod oracle;
mod panics;
mod pinned;
mod search;
#[doc(hidden)]
pub mod seen;
mod serving;
mod session;
mod streams;
mod subject;
mod suggested;
mod tally;
mod testing;
mod waiting;
mod witness;

pub use fields::Fields;
pub use files::Files;
pub use proptest;
pub use testing::{
    lazy, subject, try_subject, Failure, Group, Input, Lazy, Outcome, Relation, TestSubject,
};
// The code that morphrank generates for a config uses these.
#[doc(hidden)]
pub use {
    compare::set_tolerance,
    oracle::Regression,
    session::Runtime,
    subject::{Case, Subject},
};

/// Holds all that a test needs. These names are also in scope in every snippet of `morphrank.toml`.
pub mod prelude {
    // A `no_std` program has none of these in scope.
    pub use std::borrow::ToOwned;
    pub use std::boxed::Box;
    pub use std::string::{String, ToString};
    pub use std::vec::Vec;
    pub use std::{format, vec};

    pub use proptest::collection::{btree_map, btree_set, hash_map, hash_set, vec, vec_deque};
    pub use proptest::prelude::*;
    pub use proptest::sample::{select, subsequence, Index};

    pub use super::compare::{at_least, at_most, close, close_within, Leaf, Values};
    pub use super::fields::fields;
    pub use super::files::{binary_files, text_files};
    pub use super::follow_ups::*;
    pub use super::suggested::*;
    pub use super::waiting::block_on;
    pub use crate::{same, seen, subject};
}
