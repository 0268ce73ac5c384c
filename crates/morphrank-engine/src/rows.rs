//! Fills one mutant's row, and decides which cells hang.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use morphrank_harness::protocol::{Order, Reply, Set, Task};
use morphrank_matrix::{Cause, Cell, Outcome};
use morphrank_mutate::Switch;

use crate::cells::{Answer, Binaries, Ending, Pool, Request, Worker, Workshop};
use crate::column::Column;
use crate::{Result, Settings};

/// How much longer a cell may take when only the clock says that it hangs.
const PATIENCE: u32 = 4;

pub(crate) struct RowFiller<'a> {
    columns: &'a [Column],
    binaries: &'a Binaries,
    settings: &'a Settings,
    solitary_turn: &'a Mutex<()>,
    /// `None` if the mutant is a plain edit in these binaries.
    switch: Option<Switch>,
    /// How many functions' entries to record.
    functions: usize,
    detours: Mutex<BTreeSet<u32>>,
}

/// One for each reached column; `None` where it has not run.
type Answers = Vec<Option<Answer>>;

impl<'a> RowFiller<'a> {
    pub fn new(
        columns: &'a [Column],
        binaries: &'a Binaries,
        shop: &'a Workshop<'a>,
        switch: Option<Switch>,
        functions: usize,
    ) -> Self {
        Self {
            columns,
            binaries,
            settings: shop.settings,
            solitary_turn: &shop.solitary_turn,
            switch,
            functions: switch.map_or(0, |_| functions),
            detours: Mutex::default(),
        }
    }

    /// The functions that some relation entered only with the mutant on.
    pub fn into_detours(self) -> Vec<u32> {
        let detours = self.detours.into_inner();
        detours
            .unwrap_or_else(PoisonError::into_inner)
            .into_iter()
            .collect()
    }

    fn request(&self, column: &Column) -> Request {
        Request {
            sites: self.functions,
            ..column.request(self.switch, self.settings)
        }
    }

    /// `columns` are those that have just run on `worker`.
    fn note_detours(&self, worker: &mut Worker<'_>, columns: &[&Column]) {
        let is_usual = |site: &u32| {
            columns
                .iter()
                .all(|it| it.unmutated.reach.binary_search(site).is_ok())
        };
        let mut detours = self.detours.lock().unwrap_or_else(PoisonError::into_inner);
        detours.extend(worker.reached.drain(..).filter(|site| !is_usual(site)));
    }

    /// `reached` are column numbers, cheapest first.
    pub fn fill(&self, worker: &mut Worker<'_>, reached: &[u32]) -> Result<Vec<Cell>> {
        let mut answers: Answers = reached.iter().map(|_| None).collect();
        if !self.settings.first_kill {
            self.run_by_subject(worker, reached, &mut answers)?;
        }
        for (at, &column) in reached.iter().enumerate() {
            if answers[at].is_some() {
                continue;
            }
            let mut answer = self.run(worker, column, |request| request)?;
            if self.settings.first_kill && answer.ending == Ending::OutOfTime {
                answer = self.run(worker, column, patiently)?;
            }
            // Looking on for a plain kill is cheaper than confirming that fuel ran out for good.
            if self.settings.first_kill
                && !matches!(
                    answer.ending,
                    Ending::Passed | Ending::OutOfFuel | Ending::Endless | Ending::Spoilt(_)
                )
            {
                answers
                    .iter_mut()
                    .for_each(|it| drop(it.take_if(|it| it.ending.is_by_fuel())));
                answers[at] = Some(answer);
                return self.cells(worker, reached, answers);
            }
            answers[at] = Some(answer);
        }
        self.confirm_hangs(worker, reached, answers)
    }

    /// The same, with the row spread over all workers.
    pub fn fill_on(&self, pool: &Pool<'_>, reached: &[u32]) -> Result<Vec<Cell>> {
        if self.settings.first_kill {
            return self.fill(&mut pool.worker(0), reached);
        }
        let answers = pool.map(reached, |worker, &column| {
            self.run(worker, column, |it| it).map(Some)
        })?;
        self.confirm_hangs(&mut pool.worker(0), reached, answers)
    }

    /// Runs each subject's declared relations in one process, where they share its source outputs.
    fn run_by_subject(
        &self,
        worker: &mut Worker<'_>,
        reached: &[u32],
        answers: &mut Answers,
    ) -> Result<()> {
        let mut by_subject: BTreeMap<&Option<String>, Vec<(usize, &Column)>> = BTreeMap::new();
        for (at, column) in reached
            .iter()
            .map(|&it| &self.columns[it as usize])
            .enumerate()
        {
            if column.cases.as_ref().is_some_and(|it| !it.stateful) && !column.test.shares_state() {
                by_subject
                    .entry(&column.test.origin.name)
                    .or_default()
                    .push((at, column));
            }
        }
        for members in by_subject.into_values() {
            let requests: Vec<Request> = members.iter().map(|(_, it)| self.request(it)).collect();
            let orders = members
                .iter()
                .zip(&requests)
                .filter_map(|((_, it), request)| it.order(worker.task(), request));
            let orders: Vec<Order> = orders.collect();
            // An order that runs out of time behind others starts again as the first.
            let slowest = requests
                .iter()
                .max_by_key(|it| it.cpu)
                .unwrap_or(&requests[0]);
            let shared = worker.exchange(self.binaries, &members[0].1.test, slowest, &orders)?;
            self.note_detours(worker, &members.iter().map(|it| it.1).collect::<Vec<_>>());
            members
                .iter()
                .zip(shared)
                .for_each(|(&(at, _), answer)| answers[at] = Some(answer));
        }
        Ok(())
    }

    /// A mutant may be slow rather than endless. So each suspect runs again, without fuel or with
    /// more time, until one still does not end; that settles the suspects after it.
    fn confirm_hangs(
        &self,
        worker: &mut Worker<'_>,
        reached: &[u32],
        mut answers: Answers,
    ) -> Result<Vec<Cell>> {
        let without_fuel: fn(Request) -> Request = |request| Request {
            fuel: None,
            ..request
        };
        for (suspicion, relax) in [
            (Ending::OutOfTime, patiently as fn(Request) -> Request),
            (Ending::OutOfFuel, without_fuel),
        ] {
            let ran = reached
                .iter()
                .zip(&mut answers)
                .filter_map(|(column, it)| Some((column, it.as_mut()?)));
            for (&column, answer) in ran {
                if answer.ending == Ending::Endless && suspicion == Ending::OutOfFuel {
                    break;
                } else if answer.ending != suspicion {
                    continue;
                }
                let again = self.run(worker, column, relax)?;
                match again.ending {
                    Ending::OutOfTime => break,
                    // Whether an endless loop first runs out of memory or of time depends on the machine.
                    Ending::Failed(Cause::Memory, _) if suspicion == Ending::OutOfFuel => break,
                    _ => *answer = again,
                }
            }
        }
        self.cells(worker, reached, answers)
    }

    fn run(
        &self,
        worker: &mut Worker<'_>,
        column: u32,
        adjust: impl Fn(Request) -> Request,
    ) -> Result<Answer> {
        let column = &self.columns[column as usize];
        if column.broken.get().is_some() {
            // Its column will be dropped, so it must not stop a row at a first kill.
            return Ok(Answer {
                ending: Ending::Passed,
                case: None,
                replies: Vec::new(),
            });
        }
        let is_solitary = column.test.needs_solitude.load(Relaxed);
        let _turn = is_solitary.then(|| self.solitary_turn.lock());
        let mut answer = column.run(worker, self.binaries, &adjust(self.request(column)))?;
        self.note_detours(worker, &[column]);
        // An earlier mutant may have spoilt a file or a database outside the copy.
        if answer.ending != Ending::Passed
            && self.switch.is_some()
            && column.test.shares_state()
            && let Some(reason) = column.unmutated_failure(worker, self.binaries)?
        {
            answer.ending = Ending::Spoilt(reason);
        }
        Ok(answer)
    }

    fn cells(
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
        let shrunk = if std::mem::take(may_shrink) {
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

pub(crate) fn patiently(request: Request) -> Request {
    Request {
        cpu: request.cpu * PATIENCE,
        wall: request.wall * PATIENCE,
        ..request
    }
}
