//! Sets the environment in which a cell runs.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

use crate::backends::cargo::binary::TestBinary;
use crate::process::PRIVATE_FOLDERS;

/// This is Rust's own default for the thread that libtest runs a test on.
const THREAD_STACK_BYTES: u64 = 2 << 20;
const MAIN_STACK_BYTES: u64 = 8 << 20;
/// The runtime knows a shifted default by its size, so that must be one that no program asks for.
const ODD_BYTES: u64 = 16;

/// Holds the sizes of a cell's stacks.
pub(super) struct Stacks {
    pub thread: u64,
    /// This much of a thread's stack is beyond what a plain build has.
    pub added: u64,
    /// With 0, the main thread keeps the user's own limit.
    pub main: u64,
}

impl Stacks {
    /// Each stack is two to the power of `shift` times as large as in a plain build.
    pub fn new(binary: &TestBinary, shift: i32) -> Self {
        let given = binary
            .launch
            .environment
            .iter()
            .find(|it| it.0 == "RUST_MIN_STACK");
        let plain = given.and_then(|it| it.1.to_str()?.parse().ok());
        let plain = plain.unwrap_or(THREAD_STACK_BYTES);
        let shifted = |bytes: u64| (bytes as f64 * f64::from(shift).exp2()) as u64;
        Self {
            thread: shifted(plain).saturating_add(ODD_BYTES),
            added: shifted(plain).saturating_sub(plain),
            main: if shift == 0 {
                0
            } else {
                shifted(MAIN_STACK_BYTES)
            },
        }
    }
}

/// Gives `command` cargo's environment, changed so that cells repeat and stay out of the user's files.
pub(super) fn prepare(
    command: &mut Command,
    binary: &TestBinary,
    private: &Path,
    seed: u64,
    stack_shift: i32,
) {
    let launch = &binary.launch;
    command.current_dir(&launch.folder).env_clear();
    command.env("PROPTEST_RNG_SEED", seed.to_string());
    // A value that differs from the user's own comes from the project's config.
    let leads_home = |name: &OsStr, value: &OsString| {
        name.to_string_lossy().starts_with("XDG_") && env::var_os(name).as_ref() == Some(value)
    };
    command.envs(
        launch
            .environment
            .iter()
            .filter(|(name, value)| !leads_home(name, value))
            .cloned(),
    );
    command.envs(PRIVATE_FOLDERS.map(|(variable, folder)| (variable, private.join(folder))));
    // Backtraces and shrinking only explain a failure, and cost many times what finding it does.
    command
        .env("RUST_BACKTRACE", "0")
        .env("PROPTEST_MAX_SHRINK_ITERS", "0");
    command.env_remove("RUST_TEST_NOCAPTURE");
    if !has_saved_proptest_cases(&launch.folder) {
        // Saving each failure would make these tests run one at a time.
        command.env("PROPTEST_DISABLE_FAILURE_PERSISTENCE", "1");
    }
    if stack_shift != 0 {
        command.env(
            "RUST_MIN_STACK",
            Stacks::new(binary, stack_shift).thread.to_string(),
        );
    }
}

fn has_saved_proptest_cases(package: &Path) -> bool {
    let entries = [package, &package.join("tests")].map(std::fs::read_dir);
    let mut entries = entries.into_iter().flatten().flatten().flatten();
    entries.any(|entry| {
        entry
            .file_name()
            .to_string_lossy()
            .ends_with("proptest-regressions")
    })
}
