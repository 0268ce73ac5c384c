//! Stands between cargo and the compiler, and reads what they say.

mod call;
pub(crate) mod messages;
pub(crate) mod placeholder;
pub(crate) mod recorder;
pub(crate) mod runtime;
pub(crate) mod wrapper;
