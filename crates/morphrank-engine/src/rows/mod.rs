//! Fills one mutant's row, and decides which cells hang.

mod cells;

use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use morphrank_harness::protocol::Order;
use morphrank_matrix::{Cause, Cell};
use morphrank_mutate::Switch;

use crate::cells::{Answer, Binaries, Ending, Pool, Request, Worker, Workshop};
use crate::column::Column;
use crate::{Result, Settings};

/// How much longer a cell may take when only the clock says that it hangs.
const PATIENCE: u32 = 4;
/// A relation that burns no more than this runs out of fuel in a tenth of the time that confirms it.
const CHEAP_FUEL: u64 = 250_000;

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
        if self.settings.first_kill {
            self.run_to_first_kill(worker, reached, &mut answers)?;
        } else {
            self.run_by_subject(worker, reached, &mut answers)?;
            self.run_the_rest(worker, reached, &mut answers)?;
        }
        self.cells(worker, reached, answers)
    }

    /// Among cheap relations, looking on for a plain kill costs less than confirming a hang.
    fn run_to_first_kill(
        &self,
        worker: &mut Worker<'_>,
        reached: &[u32],
        answers: &mut Answers,
    ) -> Result<()> {
        let mut suspects = Vec::new();
        for (at, &column) in reached.iter().enumerate() {
            let is_cheap = self.columns[column as usize].unmutated.fuel <= CHEAP_FUEL;
            if !is_cheap && self.finds_kill(worker, reached, take(&mut suspects), answers)? {
                return Ok(());
            }
            let answer = self.run(worker, column, patiently)?;
            if answer.ending.is_by_fuel() {
                suspects.push((at, answer));
            } else if answers[at].insert(answer).ending.is_kill() {
                return Ok(());
            }
        }
        self.finds_kill(worker, reached, suspects, answers)
            .map(drop)
    }

    /// Decides the cells that ran out of fuel, each given with its place, up to the first kill.
    fn finds_kill(
        &self,
        worker: &mut Worker<'_>,
        reached: &[u32],
        mut suspects: Vec<(usize, Answer)>,
        answers: &mut Answers,
    ) -> Result<bool> {
        suspects.sort_by_key(|(_, answer)| answer.ending != Ending::Endless);
        for (at, mut answer) in suspects {
            self.confirm_hang(worker, reached[at], &mut answer)?;
            if answers[at].insert(answer).ending.is_kill() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The same, with the row spread over all workers.
    pub fn fill_on(&self, pool: &Pool<'_>, reached: &[u32]) -> Result<Vec<Cell>> {
        if self.settings.first_kill {
            return self.fill(&mut pool.worker(0), reached);
        }
        let mut answers = pool.map(reached, |worker, &column| {
            self.run(worker, column, |it| it).map(Some)
        })?;
        let worker = &mut pool.worker(0);
        self.run_the_rest(worker, reached, &mut answers)?;
        self.cells(worker, reached, answers)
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

    /// A mutant may be slow rather than endless. So cells get more time until one uses it all, and
    /// those that ran out of fuel run without it until one does not end. Each settles those after it.
    fn run_the_rest(
        &self,
        worker: &mut Worker<'_>,
        reached: &[u32],
        answers: &mut Answers,
    ) -> Result<()> {
        let is_late =
            |it: &Option<Answer>| it.as_ref().is_some_and(|it| it.ending == Ending::OutOfTime);
        let mut is_patient = true;
        for (&column, answer) in reached.iter().zip(&mut *answers) {
            if is_patient && (answer.is_none() || is_late(answer)) {
                *answer = Some(self.run(worker, column, patiently)?);
                is_patient = !is_late(answer);
            } else if answer.is_none() {
                *answer = Some(self.run(worker, column, |it| it)?);
            }
        }
        for (&column, answer) in reached.iter().zip(answers.iter_mut().flatten()) {
            if answer.ending.is_by_fuel() && self.confirm_hang(worker, column, answer)? {
                break;
            }
        }
        Ok(())
    }

    /// Of a cell that ran out of fuel. If it ends without that limit, that becomes its answer.
    fn confirm_hang(
        &self,
        worker: &mut Worker<'_>,
        column: u32,
        answer: &mut Answer,
    ) -> Result<bool> {
        if answer.ending == Ending::Endless {
            return Ok(true);
        }
        let again = self.run(worker, column, |it| Request { fuel: None, ..it })?;
        // Whether an endless loop first runs out of memory or of time depends on the machine.
        let hangs = matches!(
            again.ending,
            Ending::OutOfTime | Ending::Failed(Cause::Memory, _)
        );
        if !hangs {
            *answer = again;
        }
        Ok(hangs)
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
}

pub(crate) fn patiently(request: Request) -> Request {
    Request {
        cpu: request.cpu * PATIENCE,
        wall: request.wall * PATIENCE,
        ..request
    }
}
