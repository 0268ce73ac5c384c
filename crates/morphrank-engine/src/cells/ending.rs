//! Reads how a test ended from its exit and its output.

use std::path::Path;

use morphrank_matrix::Cause;
use morphrank_mutate::Sources;

use crate::platform::{Exit, describe_signal};

const LONGEST_DETAIL: usize = 400;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Passed,
    Ignored,
    Failed(Cause, String),
    OutOfFuel,
    /// It came back to an earlier state, and so would never end.
    Endless,
    OutOfTime,
    /// It failed, but so did the unmutated program afterwards, for this reason.
    Spoilt(String),
}

impl Ending {
    /// An exit code of 0 is not enough: the program may have exited in the middle of the test.
    pub fn read(exit: Exit, output: &str, has_libtest: bool, sources: &Sources) -> Self {
        let summary = output
            .rsplit_once("test result: ")
            .map_or("", |(_, rest)| rest);
        let crash = |detail: String| Self::Failed(Cause::Crash, detail);
        match exit {
            Exit::OutOfTime => Self::OutOfTime,
            Exit::Code(0) if !has_libtest || summary.starts_with("ok. 1 passed") => Self::Passed,
            Exit::Code(0) if summary.starts_with("ok. 0 passed; 0 failed; 1 ignored") => {
                Self::Ignored
            }
            Exit::Code(_) if !has_libtest || summary.starts_with("FAILED") => {
                failure(output, sources)
            }
            Exit::Code(code) => crash(format!(
                "exited with code {code} before the test had passed"
            )),
            _ if output.contains("memory allocation of ") => {
                Self::Failed(Cause::Memory, "went over the memory limit".to_owned())
            }
            _ if output.contains("has overflowed its stack") => {
                crash("overflowed its stack".to_owned())
            }
            Exit::Signal(signal) => crash(describe_signal(signal)),
            Exit::ServerLost => crash("ended its parent process".to_owned()),
        }
    }

    pub fn is_kill(&self) -> bool {
        !matches!(self, Self::Passed | Self::Spoilt(_))
    }

    pub fn is_by_fuel(&self) -> bool {
        matches!(self, Self::OutOfFuel | Self::Endless)
    }

    /// Completes "the test ...".
    pub fn describe(&self) -> String {
        match self {
            Self::Passed => "passed".to_owned(),
            Self::Ignored => "was ignored".to_owned(),
            Self::Spoilt(reason) => reason.clone(),
            Self::Failed(Cause::Memory, detail) => format!("{detail} (raise it with --memory)"),
            Self::Failed(_, detail) => detail.lines().take(2).collect::<Vec<_>>().join(" "),
            Self::OutOfFuel | Self::Endless | Self::OutOfTime => {
                "ran out of time (raise the limit with --timeout)".to_owned()
            }
        }
    }
}

/// A panic in the program's own functions, or in a library, is a panic. Any other is the relation's check.
fn failure(output: &str, sources: &Sources) -> Ending {
    let captured = output
        .split_once(" stdout ----\n")
        .map_or(output, |(_, rest)| rest);
    let captured = captured.split("\nfailures:\n").next().unwrap_or_default();
    let panic = captured.split_once("panicked at ").map(|(_, rest)| rest);
    let place = panic.and_then(place);
    let is_in_program = |(file, line, _): (&Path, usize, _)| {
        let own = sources.files.iter().find(|it| Path::new(&it.path) == file);
        own.map_or(file.has_root(), |it| it.is_program_line(line))
    };
    let cause = if place.is_some_and(is_in_program) {
        Cause::Panic
    } else {
        Cause::Violation
    };
    // Switches keep the lines of a source as they are, but not its columns.
    let message = match place {
        Some((file, line, rest)) => &format!("{}:{line}{rest}", file.display()),
        None => panic.unwrap_or(captured),
    };
    let message = message.split("\nnote: run with").next().unwrap_or_default();
    Ending::Failed(cause, message.trim().chars().take(LONGEST_DETAIL).collect())
}

/// The file and the line that `panic` starts with, and what follows the column. On Windows the file
/// may hold a colon too.
fn place(panic: &str) -> Option<(&Path, usize, &str)> {
    let first = panic.lines().next()?;
    first.match_indices(':').find_map(|(at, _)| {
        let (line, column) = panic[at + 1..].split_once(':')?;
        let rest = column.trim_start_matches(|it: char| it.is_ascii_digit());
        Some((Path::new(&first[..at]), line.parse().ok()?, rest))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panics_place_may_start_with_a_drive() {
        for file in ["src/lib.rs", r"C:\registry\lib.rs"] {
            let panic = format!("{file}:12:5:\nat 10:30:00");
            assert_eq!(place(&panic), Some((Path::new(file), 12, ":\nat 10:30:00")));
        }
        assert_eq!(place("nowhere\nat 10:30:00"), None);
    }
}
