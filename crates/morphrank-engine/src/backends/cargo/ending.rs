//! Reads how a test ended from its exit and its output.

use std::path::Path;

use morphrank_matrix::Cause;
use morphrank_mutate::Sources;

use crate::backend::Ending;
use crate::process::{Exit, describe_signal};

const LONGEST_DETAIL: usize = 400;
/// rustdoc merges the doctests of edition 2024 into a file whose name begins so.
const MERGED_FILE: &str = "doctest_bundle_";

/// Reads the ending of one test that libtest ran.
///
/// An exit code of 0 is not enough: the program may have exited in the middle of the test.
pub(super) fn of_libtest(exit: Exit, output: &str, sources: &Sources) -> Ending {
    let summary = output
        .rsplit_once("test result: ")
        .map_or("", |(_, rest)| rest);
    match exit {
        Exit::Code(0) if summary.starts_with("ok. 1 passed") => Ending::Passed,
        Exit::Code(0) if summary.starts_with("ok. 0 passed; 0 failed; 1 ignored") => {
            Ending::Ignored
        }
        Exit::Code(_) if summary.starts_with("FAILED") => failure(output, sources),
        Exit::Code(code) => crash(format!(
            "exited with code {code} before the test had passed"
        )),
        _ => of_program(exit, output, sources),
    }
}

/// Reads the ending of a test with a `main` of its own, whose exit alone decides.
pub(super) fn of_program(exit: Exit, output: &str, sources: &Sources) -> Ending {
    match exit {
        Exit::OutOfTime => Ending::OutOfTime,
        Exit::Deadlocked => Ending::Endless,
        Exit::Code(0) => Ending::Passed,
        Exit::Code(_) => failure(output, sources),
        _ if output.contains("memory allocation of ") => {
            Ending::Failed(Cause::Memory, "went over the memory limit".to_owned())
        }
        _ if output.contains("has overflowed its stack") => {
            crash("overflowed its stack".to_owned())
        }
        Exit::Signal(signal) => crash(describe_signal(signal)),
        Exit::ServerLost => crash("ended its parent process".to_owned()),
    }
}

/// Tells whether a process aborted over a panic that cannot unwind, as in a destructor.
pub(super) fn is_panic_abort(exit: Exit, output: &str) -> bool {
    const SIGABRT: i32 = 6;
    let last_words = "thread caused non-unwinding panic. aborting.";
    exit == Exit::Signal(SIGABRT) && output.trim_end().ends_with(last_words)
}

/// As for rustdoc, the exit alone decides, and any failure satisfies `should_panic`.
pub(super) fn of_doctest(
    exit: Exit,
    output: &str,
    should_panic: bool,
    sources: &Sources,
) -> Ending {
    // An absolute path would make the doctest's own assertion look like a library's panic.
    let shortened = output.split_once("panicked at ").and_then(|(_, panic)| {
        let file = panic.lines().next()?.find(MERGED_FILE)?;
        Some(format!("panicked at {}", &panic[file..]))
    });
    match of_program(exit, shortened.as_deref().unwrap_or(output), sources) {
        Ending::Passed if should_panic => {
            Ending::Failed(Cause::Violation, "did not panic, as it should".to_owned())
        }
        Ending::Failed(cause, _) if should_panic && cause != Cause::Memory => Ending::Passed,
        ending => ending,
    }
}

/// `output` is all that the compiler said of the doctest.
pub(super) fn of_rejected_doctest(output: &str) -> Ending {
    let detail = match output.lines().find(|it| it.starts_with("error")) {
        Some(error) => format!("does not compile: {error}"),
        None => output.trim().lines().next().unwrap_or_default().to_owned(),
    };
    Ending::Failed(Cause::Violation, detail)
}

fn crash(detail: String) -> Ending {
    Ending::Failed(Cause::Crash, detail)
}

/// A panic in the program's own functions, or in a library, is a panic. Any other is the relation's check.
fn failure(output: &str, sources: &Sources) -> Ending {
    let captured = output
        .split_once(" stdout ----\n")
        .map_or(output, |(_, rest)| rest);
    let captured = captured.split("\nfailures:\n").next().unwrap_or_default();
    let panic = captured.split_once("panicked at ").map(|(_, rest)| rest);
    let place = panic.and_then(place);
    let cause = if panic.is_some_and(|it| is_in_program(it, sources)) {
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

/// Tells whether `panic` starts with a place in the program's own functions, or in a library.
pub(super) fn is_in_program(panic: &str, sources: &Sources) -> bool {
    place(panic).is_some_and(|(file, line, _)| {
        let own = sources.files.iter().find(|it| Path::new(&it.path) == file);
        own.map_or(file.has_root(), |it| it.is_program_line(line))
    })
}

/// Gives the file and the line that `panic` starts with, and what follows the column. On Windows
/// the file may hold a colon too.
pub(super) fn place(panic: &str) -> Option<(&Path, usize, &str)> {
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
