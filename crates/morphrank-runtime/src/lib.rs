//! This crate runs inside the program under test. It switches mutants, records which code is
//! reached, counts fuel (a measure of work) and forks a process for each cell.
//!
//! The engine uses this crate as an ordinary dependency for the [`Slot`] that both sides share.
//! It also compiles [`SOURCES`] with the feature `linked`, and links that into the program.

#![no_std]
// The crate calls the system directly, with no dependency. Rust 1.70 has no `expect`.
#![allow(unsafe_code)]

#[cfg(feature = "linked")]
pub mod cases;
#[cfg(target_os = "linux")]
mod confine;
#[cfg(feature = "linked")]
pub mod counts;
#[cfg(feature = "linked")]
mod either;
#[cfg(all(feature = "linked", target_os = "linux"))]
mod endless;
#[cfg(feature = "linked")]
mod fuel;
#[cfg(all(
    feature = "linked",
    target_os = "linux",
    target_env = "gnu",
    not(target_feature = "crt-static")
))]
mod interpose;
#[cfg(all(feature = "linked", target_os = "linux", target_env = "gnu"))]
mod large_pages;
#[cfg(all(
    feature = "linked",
    target_os = "linux",
    target_env = "gnu",
    not(target_feature = "crt-static")
))]
mod late;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
mod server;
mod slot;
#[cfg(feature = "linked")]
mod start;
#[cfg(feature = "linked")]
mod switch;
#[cfg(unix)]
mod unix;
#[cfg(feature = "linked")]
mod watch;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
pub use confine::apply_limits;
#[cfg(target_os = "linux")]
#[doc(hidden)]
pub use confine::can_confine;
#[cfg(feature = "linked")]
pub use either::{inside, Either};
#[cfg(target_os = "linux")]
pub use server::{fix_addresses, serve};
pub use slot::*;
#[cfg(feature = "linked")]
pub use switch::{at, enter, inlined, tick};
#[cfg(all(unix, feature = "linked"))]
use unix as system;
#[cfg(all(unix, not(target_os = "linux")))]
pub use unix::apply_limits;
#[cfg(feature = "linked")]
#[doc(hidden)]
pub use watch::{open, watch};
#[cfg(all(windows, feature = "linked"))]
use windows as system;

/// These are this crate's files, by name.
#[cfg(not(feature = "linked"))]
pub const SOURCES: [(&str, &str); 18] = [
    ("watch.rs", include_str!("watch.rs")),
    ("late.rs", include_str!("late.rs")),
    ("large_pages.rs", include_str!("large_pages.rs")),
    ("endless.rs", include_str!("endless.rs")),
    ("fuel.rs", include_str!("fuel.rs")),
    ("confine.rs", include_str!("confine.rs")),
    ("cases.rs", include_str!("cases.rs")),
    ("either.rs", include_str!("either.rs")),
    ("counts.rs", include_str!("counts.rs")),
    ("lib.rs", include_str!("lib.rs")),
    ("interpose.rs", include_str!("interpose.rs")),
    ("linux.rs", include_str!("linux.rs")),
    ("server.rs", include_str!("server.rs")),
    ("slot.rs", include_str!("slot.rs")),
    ("start.rs", include_str!("start.rs")),
    ("switch.rs", include_str!("switch.rs")),
    ("unix.rs", include_str!("unix.rs")),
    ("windows.rs", include_str!("windows.rs")),
];

/// rustc makes a library of [`SOURCES`] with these flags.
#[cfg(not(feature = "linked"))]
pub const COMPILER_FLAGS: [&str; 9] = [
    "--crate-name=morphrank_runtime",
    "--crate-type=rlib",
    "--edition=2021",
    "--cap-lints=allow",
    "--cfg=feature=\"linked\"",
    "-Copt-level=2",
    "-Ccodegen-units=1",
    "-Cembed-bitcode=no",
    "-Cdebug-assertions=no",
];

/// This symbol makes the linker keep the runtime in a binary that never names it.
pub const ANCHOR: &str = "morphrank_start";
