//! Turns a row's answers into cells, with the details of each kill.

use std::mem::take;

use morphrank_harness::protocol::{Order, Reply, Set, Task};
use morphrank_matrix::{Cause, Cell, Outcome};

use super::{Answers, RowFiller};
use crate::Result;
use crate::cells::{Answer, Ending, Worker};
use crate::column::Column;

impl RowFiller<'_> {
    pub(super) fn cells(
        &self,
        worker: &mut Worker<'_>,
        reached: &[u32],
        answers: Answers,
    ) -> Result<Vec<Cell>> {
        let mut cells = Vec::new();
        let mut may_shrink = true;
        for (&relation, answer) in reached.iter().zip(answers) {
            let (outcome, mut detail) = match answer.as_ref().map(|it| &it.ending) {
                None => (Outcome::NotRun, None),
                Some(Ending::Passed) => (Outcome::Passed, None),
                Some(Ending::Ignored) => (
                    Outcome::Killed(Cause::Crash),
                    Some("the test became ignored".to_owned()),
                ),
                Some(Ending::Failed(cause, detail)) => {
                    (Outcome::Killed(*cause), Some(detail.clone()))
                }
                Some(Ending::Spoilt(reason)) => (Outcome::Error, Some(reason.clone())),
                Some(Ending::OutOfFuel | Ending::Endless | Ending::OutOfTime) => {
                    (Outcome::Killed(Cause::Hang), None)
                }
            };
            if let Some(answer) = answer.filter(|it| it.case.is_some() && outcome.is_kill()) {
                let column = &self.columns[relation as usize];
                detail = Some(self.kill_log(worker, column, &answer, &mut may_shrink)?);
            }
            cells.push(Cell {
                relation,
                outcome,
                detail,
            });
        }
        cells.sort_by_key(|cell| cell.relation);
        Ok(cells)
    }

    /// The input on which a declared relation failed. Shrinking costs hundreds of runs, so only the
    /// first kill of a row gets it.
    fn kill_log(
        &self,
        worker: &mut Worker<'_>,
        column: &Column,
        answer: &Answer,
        may_shrink: &mut bool,
    ) -> Result<String> {
        let (request, case) = (
            column.request(self.switch, self.settings),
            answer.case.unwrap_or(0),
        );
        let mut values = |task: Task| {
            let order = column.order(task, &request).map(|it| Order {
                cases: Set::from_iter([case]),
                ..it
            });
            let answer = order
                .map(|order| worker.ask(self.binaries, &column.test, &request, order))
                .transpose()?;
            Ok::<Option<String>, crate::Error>(answer.as_ref().and_then(Answer::values))
        };
        let subject = column.test.declared.as_ref().map_or("", |it| &it.subject);
        let mut log = format!("subject {subject}, input {case}");
        if let Some(Reply::Failing(failing)) = answer.replies.last() {
            let usable = column.cases.as_ref().map_or(0, |it| it.usable.count());
            log += &format!("; fails on {} of {usable} inputs", failing.count());
        }
        let Some(first) = answer.values() else {
            let cause = match &answer.ending {
                Ending::Failed(_, cause) => cause,
                _ => "does not end",
            };
            return Ok(format!(
                "{log}\n{}\n{cause}",
                values(Task::Describe)?.unwrap_or_default()
            ));
        };
        let shrunk = if take(may_shrink) {
            values(Task::Shrink)?
        } else {
            None
        };
        let shrunk = shrunk
            .map(|it| format!("\nshrunk:\n{it}"))
            .unwrap_or_default();
        Ok(format!("{log}\n{first}{shrunk}"))
    }
}
