//! Small numeric functions, in the styles that people write them, for `morphrank predict` to learn
//! from. They complement `programs/arrays`, where nearly every function obeys `add` and `multiply`.
//!
//! Their labels come from running them, so a function needs no test to be a true example.

pub mod counts;
pub mod pairs;
pub mod series;
pub mod totals;
