//! Gives instructions to a subject's harness, and collects its answers.

use std::fs;
use std::mem::take;

use morphrank_harness::protocol::comparison::{Finding, Inquiry};
use morphrank_harness::protocol::listing::Listing;
use morphrank_harness::protocol::{INSTRUCTIONS_FILE, Instruction, REPLIES_FILE, Reply};
use morphrank_matrix::Cause;

use super::Worker;
use crate::Result;
use crate::backend::{Attempt, Ending, FailedCase, Recording, Request};
use crate::backends::cargo::ending;
use crate::backends::cargo::test::Test;
use crate::backends::outage;
use crate::error::IoContext;
use crate::process::force_remove;

/// Tells how one instruction went.
pub(crate) struct Answer {
    /// Its fuel, times and reach are those of the whole process.
    pub attempt: Attempt,
    pub replies: Vec<Reply>,
}

impl Answer {
    /// `attempt` tells how the instruction ended, unless the replies name a failure.
    fn new(mut attempt: Attempt, replies: Vec<Reply>) -> Self {
        let failure = replies.iter().rev().find_map(|reply| match reply {
            Reply::Failure {
                case,
                panicked,
                text,
            } => {
                let cause = if *panicked {
                    Cause::Panic
                } else {
                    Cause::Violation
                };
                let case = FailedCase {
                    number: *case,
                    has_values: true,
                    failing: None,
                };
                Some((Ending::Failed(cause, text.clone()), Some(case)))
            }
            Reply::Undrawable(panic) => Some((
                Ending::Failed(Cause::Panic, format!("drawing the inputs {panic}")),
                None,
            )),
            _ => None,
        });
        if let Some(failure) = failure {
            (attempt.ending, attempt.failed_case) = failure;
        }
        if let (Some(case), Some(Reply::Failing(all))) = (&mut attempt.failed_case, replies.last())
        {
            case.failing = Some(all.count());
        }
        Self { attempt, replies }
    }

    /// Gives the inputs and outputs of the failing case, if the harness lived to tell them.
    pub fn values(&self) -> Option<String> {
        self.replies.iter().rev().find_map(|reply| match reply {
            Reply::Failure { text, .. } => Some(text.clone()),
            _ => None,
        })
    }
}

impl Worker<'_> {
    pub fn ask(
        &mut self,
        test: &Test,
        request: &Request,
        instruction: Instruction,
    ) -> Result<Answer> {
        Ok(self.exchange(test, request, &[instruction])?.remove(0))
    }

    /// Gives the inquiry a process of its own. The findings are in the order in which they came.
    pub fn inquire(
        &mut self,
        test: &Test,
        request: &Request,
        inquiry: &Inquiry,
    ) -> Result<(Attempt, Vec<Finding>)> {
        let (folder, memory) = (self.own.folder.clone(), self.options.cells.memory_mib);
        overwrite(&folder.join(INSTRUCTIONS_FILE), &inquiry.encode())
            .cannot_use("write in", &folder)?;
        let [mut attempt] = outage::run_cells(self.scratch.path(), memory, || {
            Ok([self.attempt(test, request)?])
        })?;
        let lines = fs::read_to_string(folder.join(REPLIES_FILE)).unwrap_or_default();
        let whole = lines
            .split_inclusive('\n')
            .filter_map(|it| it.strip_suffix('\n'));
        let findings = Vec::from_iter(whole.filter_map(Finding::decode));
        // The harness leaves by `exit`, which libtest does not count as a pass.
        if lines.ends_with(&Reply::Done.encode()) {
            attempt.ending = Ending::Passed;
        }
        Ok((attempt, findings))
    }

    /// Puts a panic in the generated code back at the user's line. One in `holds` is a violation,
    /// unless it lies in the program's code.
    fn located(&self, mut reply: Reply) -> Reply {
        let Reply::Failure { panicked, text, .. } = &mut reply else {
            return reply;
        };
        if let Some((config, harness)) = self.program.declared()
            && let Some((located, is_check)) = harness.locate_panic(config, self.scratch, text)
        {
            (*text, *panicked) = (located, !is_check);
        } else if let Some((_, panic)) = text.split_once("\npanicked at ") {
            *panicked |= ending::is_in_program(panic, &self.program.sources);
        }
        reply
    }

    /// Runs a test without its subjects, and gives what they are.
    pub fn subjects_of(&mut self, test: &Test) -> Result<(Attempt, Vec<Listing>)> {
        let request = Request {
            recording: Recording::Functions,
            ..Request::unmutated(&self.options.cells, self.options.seed)
        };
        let [attempt] =
            outage::run_cells(self.scratch.path(), self.options.cells.memory_mib, || {
                Ok([self.attempt(test, &request)?])
            })?;
        let lines = fs::read_to_string(self.own.folder.join(REPLIES_FILE)).unwrap_or_default();
        Ok((attempt, Listing::decode_all(&lines).unwrap_or_default()))
    }

    /// Gives one answer for each instruction. `test` is any relation of the subject.
    ///
    /// The instructions share a process, until one ends it; a new process then takes the rest.
    pub fn exchange(
        &mut self,
        test: &Test,
        request: &Request,
        instructions: &[Instruction],
    ) -> Result<Vec<Answer>> {
        let folder = self.own.folder.clone();
        let mut answers = Vec::new();
        while answers.len() < instructions.len() {
            let pending: String = instructions[answers.len()..]
                .iter()
                .map(Instruction::encode)
                .collect();
            overwrite(&folder.join(INSTRUCTIONS_FILE), &pending).cannot_use("write in", &folder)?;
            let attempt = self.attempt(test, request)?;
            let lines = fs::read_to_string(folder.join(REPLIES_FILE)).unwrap_or_default();

            let done = || Attempt {
                ending: Ending::Passed,
                failed_case: None,
                may_have_overflowed: false,
                ..attempt.clone()
            };
            let (answered, mut replies) = (answers.len(), Vec::new());
            for reply in lines.split('\n').filter_map(Reply::decode) {
                match self.located(reply) {
                    Reply::Done => answers.push(Answer::new(done(), take(&mut replies))),
                    other => replies.push(other),
                }
            }
            // The harness stops early after a panic, so an instruction that ends the process in any
            // other way is blamed only once it is the first.
            let was_cut_off = answers.len() == answered || attempt.ending.is_by_fuel();
            if was_cut_off && answers.len() < instructions.len() {
                answers.push(Answer::new(attempt, replies));
            }
        }
        Ok(answers)
    }
}

/// Some file systems flush a file that is truncated and rewritten; a new file costs far less.
fn overwrite(path: &std::path::Path, text: &str) -> std::io::Result<()> {
    force_remove(path)?;
    fs::write(path, text)
}
