//! Programs in any language: mutants come as files, and each relation is a shell command.

mod check;
mod config;
mod crew;
mod edit;
mod folder;
mod matrix;
mod worker;

pub use check::check;
pub use config::Project;
pub use folder::Mutants;
pub use matrix::run;
