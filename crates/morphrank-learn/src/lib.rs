//! Learned models. Everything here is a pure function of its data and a seed.

pub mod forest;
pub mod regression;
