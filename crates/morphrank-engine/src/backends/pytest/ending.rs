//! Reads how a cell or a collection ended, from the runner's report and the process's exit.

use morphrank_matrix::Cause;

use super::job::Report;
use crate::backend::{Attempt, Ending, Times};
use crate::process::{Exit, describe_signal};

const DETAIL_LINES: usize = 12;
const LONGEST_LINE: usize = 300;

pub(super) struct Execution {
    pub exit: Exit,
    pub report: Option<Report>,
    /// This is the text of the report.
    pub text: String,
    pub output: String,
    pub is_out_of_fuel: bool,
    pub fuel: u64,
    pub times: Times,
}

/// Tells why there are no tests to run.
pub(super) struct Failure {
    /// Every cell ends so.
    pub ending: Ending,
    /// Python refuses the mutant's text, in these words.
    pub rejection: Option<String>,
}

impl Failure {
    pub fn attempt(&self) -> Attempt {
        Attempt::new(self.ending.clone())
    }
}

impl Execution {
    pub fn attempt(&self, has_mutant: bool) -> Attempt {
        Attempt {
            fuel: self.fuel,
            times: self.times,
            ..Attempt::new(self.ending(has_mutant))
        }
    }

    pub fn failure(&self) -> Failure {
        Failure {
            ending: self.ending(true),
            rejection: (self.report == Some(Report::Rejected)).then(|| self.text.clone()),
        }
    }

    /// A failure counts even if the test's teardown then hangs or crashes.
    fn ending(&self, has_mutant: bool) -> Ending {
        match (self.report, self.exit) {
            (Some(Report::Failed(cause)), _) => Ending::Failed(cause, self.text.clone()),
            (Some(Report::Broken | Report::Rejected), _) => Ending::EnvironmentBroken(format!(
                "cannot be given the mutant: {}; --no-switch avoids that",
                self.text
            )),
            _ if self.is_out_of_fuel => Ending::OutOfFuel,
            (_, Exit::OutOfTime | Exit::Deadlocked) => Ending::OutOfTime,
            // pytest does not count a skipped test as a failure.
            (Some(Report::Skipped), Exit::Code(0)) if !has_mutant => Ending::Ignored,
            (Some(_), Exit::Code(0)) => Ending::Passed,
            (_, Exit::Signal(signal)) => self.failed(Cause::Crash, &describe_signal(signal)),
            (_, Exit::ServerLost) => self.failed(Cause::Crash, "ended its parent process"),
            (_, Exit::Code(code)) => {
                // This is what pytest says when a `conftest.py` raises an exception.
                let cause = if self.output.contains("while loading conftest") {
                    Cause::Panic
                } else {
                    Cause::Crash
                };
                self.failed(cause, &format!("exited with code {code}"))
            }
        }
    }

    fn failed(&self, cause: Cause, how: &str) -> Ending {
        let lines = Vec::from_iter(self.output.lines().filter(|it| !it.trim().is_empty()));
        let last = lines[lines.len().saturating_sub(DETAIL_LINES)..].iter();
        let text = String::from_iter(last.map(|it| format!("\n{it:.LONGEST_LINE$}")));
        Ending::Failed(
            if text.contains("MemoryError") {
                Cause::Memory
            } else {
                cause
            },
            format!("{how}{text}"),
        )
    }
}
