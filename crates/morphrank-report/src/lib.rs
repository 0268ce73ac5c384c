//! Presents results: one module for each format.

pub mod terminal;
pub mod tidy;
