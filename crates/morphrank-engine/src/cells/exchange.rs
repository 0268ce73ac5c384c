//! Gives orders to a subject's harness, and collects its answers.

use std::fs;

use morphrank_harness::protocol::{ORDERS_FILE, Order, REPLIES_FILE, Reply};
use morphrank_matrix::Cause;

use super::{Binaries, Ending, Request, Worker};
use crate::Result;
use crate::error::IoContext;
use crate::suite::Test;

/// How one order went.
pub(crate) struct Answer {
    pub ending: Ending,
    /// The case that failed, if any.
    pub case: Option<u32>,
    pub replies: Vec<Reply>,
}

impl Answer {
    /// The inputs and outputs of the failing case, if the harness lived to tell them.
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
        binaries: &Binaries,
        test: &Test,
        request: &Request,
        order: Order,
    ) -> Result<Answer> {
        Ok(self.exchange(binaries, test, request, &[order])?.remove(0))
    }

    /// One answer for each order. `test` is any relation of the subject.
    ///
    /// The orders share a process, until one ends it; a new process then takes the rest.
    pub fn exchange(
        &mut self,
        binaries: &Binaries,
        test: &Test,
        request: &Request,
        orders: &[Order],
    ) -> Result<Vec<Answer>> {
        let folder = self.private.clone();
        let mut answers = Vec::new();
        while answers.len() < orders.len() {
            let pending: String = orders[answers.len()..].iter().map(Order::encode).collect();
            overwrite(&folder.join(ORDERS_FILE), &pending).cannot_use("write in", &folder)?;
            let attempt = self.attempt(binaries, test, request)?;
            let lines = fs::read_to_string(folder.join(REPLIES_FILE)).unwrap_or_default();

            let (answered, mut replies) = (answers.len(), Vec::new());
            for reply in lines.split('\n').filter_map(Reply::decode) {
                match reply {
                    Reply::Done => {
                        answers.push(answer(std::mem::take(&mut replies), Ending::Passed, None))
                    }
                    other => replies.push(other),
                }
            }
            // The harness stops early after a panic, so an order that ends the process in any
            // other way is blamed only once it is the first.
            let was_cut_off = answers.len() == answered || attempt.ending.is_by_fuel();
            if was_cut_off && answers.len() < orders.len() {
                answers.push(answer(replies, attempt.ending, attempt.case));
            }
        }
        Ok(answers)
    }
}

/// Some file systems flush a file that is truncated and rewritten; a new file costs far less.
fn overwrite(path: &std::path::Path, text: &str) -> std::io::Result<()> {
    crate::platform::force_remove(path)?;
    fs::write(path, text)
}

fn answer(replies: Vec<Reply>, ending: Ending, case: Option<u32>) -> Answer {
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
            Some((Ending::Failed(cause, text.clone()), Some(*case)))
        }
        Reply::Undrawable(panic) => Some((
            Ending::Failed(Cause::Panic, format!("drawing the inputs {panic}")),
            None,
        )),
        _ => None,
    });
    let (ending, case) = failure.unwrap_or((ending, case));
    Answer {
        ending,
        case,
        replies,
    }
}
