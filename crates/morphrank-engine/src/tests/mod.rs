//! Tests the layers above the `Backend` trait against a fake backend.

mod alarms;
mod fake;
mod optimise;
mod reuse;
mod schedule;
mod verdict;
