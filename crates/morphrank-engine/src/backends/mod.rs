//! Implements [`Backend`](crate::backend::Backend) for each kind of program.

pub(crate) mod cargo;
pub(crate) mod change;
pub(crate) mod commands;
mod outage;
pub(crate) mod pytest;
mod tree;
mod variables;
