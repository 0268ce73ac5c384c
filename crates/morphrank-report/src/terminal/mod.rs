//! Plain text for a terminal. Long lists are cut short and say where the rest is.

mod changes;
mod experiment;
mod order;
mod summary;
mod text;

pub use changes::changes;
pub use experiment::experiment;
pub use order::{ranking, source};
pub use summary::summary;
