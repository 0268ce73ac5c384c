//! Plain text for a terminal. Long lists are cut short and say where the rest is.

mod changes;
mod classifier;
mod experiment;
mod oracles;
mod grid;
mod order;
mod summary;
mod text;

pub use changes::changes;
pub use classifier::{classifier, verdicts};
pub use experiment::experiment;
pub use oracles::oracles;
pub use grid::grid;
pub use order::{ranking, source};
pub use summary::summary;
