//! Supports the programs whose own tests use the harness library.

pub(crate) mod export;
mod subjects;

use std::fs;

pub(super) use self::subjects::find_subjects;
use super::library_package::key_in;
use super::program::Program;

/// The code that is generated for a config is about this many times as long as its export.
const GENERATED_PER_BYTE: u64 = 3;

/// Gives the size of the code for a config that would take as long to compile as the tests' subjects.
pub(super) fn as_generated_bytes(program: &Program) -> u64 {
    let users = program
        .tested
        .iter()
        .filter(|it| program.has_tests() && key_in(it).is_some());
    let tests = users.flat_map(|it| &it.targets).filter(|it| it.is_test());
    let texts = tests.filter_map(|it| fs::read_to_string(&it.src_path).ok());
    let bytes: usize = texts
        .filter(|it| it.contains("morphrank_harness"))
        .map(|it| it.len())
        .sum();
    GENERATED_PER_BYTE * bytes as u64
}
