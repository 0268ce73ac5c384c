//! Holds the cases that are given, and not drawn.

use super::streams::Stream;

/// This is a case that runs under every seed.
pub(super) enum Pinned<X> {
    Example(Box<dyn Fn() -> X>),
    /// This holds the file's name, and reads it.
    File(String, Box<dyn Fn() -> X>),
    /// This is a counterexample, which is drawn again as it was when it failed.
    Remembered(Stream),
}
