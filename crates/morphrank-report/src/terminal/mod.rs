//! Plain text for a terminal. Long lists are cut short and say where the rest is.

mod order;
mod summary;
mod text;

pub use order::ranking;
pub use summary::summary;
