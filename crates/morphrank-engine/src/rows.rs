//! Fills one mutant's row, and decides which cells hang.

use std::sync::atomic::Ordering::Relaxed;

use morphrank_matrix::{Cause, Cell, Outcome};
use morphrank_mutate::Switch;

use crate::baseline::Column;
use crate::cells::{Binaries, Ending, Pool, Request, Worker};
use crate::{Result, Settings};

/// How much longer a cell may take when only the clock says that it hangs.
pub(crate) const PATIENCE: u32 = 4;

pub(crate) struct RowFiller<'a> {
    pub columns: &'a [Column],
    pub binaries: &'a Binaries,
    pub settings: &'a Settings,
    /// `None` if the mutant is a plain edit in these binaries.
    pub switch: Option<Switch>,
}

impl RowFiller<'_> {
    /// `reached` are column numbers, cheapest first.
    pub fn fill(&self, worker: &mut Worker<'_>, reached: &[u32]) -> Result<Vec<Cell>> {
        let mut endings: Vec<Option<Ending>> = vec![None; reached.len()];
        for (at, &column) in reached.iter().enumerate() {
            let mut ending = self.attempt(worker, column, |request| request)?;
            if self.settings.first_kill && ending == Ending::OutOfTime {
                ending = self.attempt(worker, column, patiently)?;
            }
            // Looking on for a plain kill is cheaper than confirming that fuel ran out for good.
            if self.settings.first_kill && !matches!(ending, Ending::Passed | Ending::OutOfFuel) {
                endings
                    .iter_mut()
                    .for_each(|it| drop(it.take_if(|it| *it == Ending::OutOfFuel)));
                endings[at] = Some(ending);
                return Ok(cells(reached, endings));
            }
            endings[at] = Some(ending);
        }
        self.confirm_hangs(worker, reached, endings)
    }

    /// The same, with the row spread over all workers.
    pub fn fill_on(&self, pool: &Pool<'_>, reached: &[u32]) -> Result<Vec<Cell>> {
        if self.settings.first_kill {
            return self.fill(&mut pool.worker(0), reached);
        }
        let endings = pool.map(reached, |worker, &column| {
            self.attempt(worker, column, |it| it).map(Some)
        })?;
        self.confirm_hangs(&mut pool.worker(0), reached, endings)
    }

    /// A mutant may be slow rather than endless. So each suspect runs again, without fuel or with
    /// more time, until one still does not end; that settles the suspects after it.
    fn confirm_hangs(
        &self,
        worker: &mut Worker<'_>,
        reached: &[u32],
        mut endings: Vec<Option<Ending>>,
    ) -> Result<Vec<Cell>> {
        let without_fuel: fn(Request) -> Request = |request| Request {
            fuel: None,
            ..request
        };
        for (suspicion, relax) in [
            (Ending::OutOfTime, patiently as fn(Request) -> Request),
            (Ending::OutOfFuel, without_fuel),
        ] {
            let suspects = reached
                .iter()
                .zip(&mut endings)
                .filter(|(_, it)| it.as_ref() == Some(&suspicion));
            for (&column, ending) in suspects {
                match self.attempt(worker, column, relax)? {
                    Ending::OutOfTime => break,
                    // Whether an endless loop first runs out of memory or of time depends on the machine.
                    Ending::Failed(Cause::Memory, _) if suspicion == Ending::OutOfFuel => break,
                    other => *ending = Some(other),
                }
            }
        }
        Ok(cells(reached, endings))
    }

    fn attempt(
        &self,
        worker: &mut Worker<'_>,
        column: u32,
        adjust: impl Fn(Request) -> Request,
    ) -> Result<Ending> {
        let column = &self.columns[column as usize];
        if column.broken.get().is_some() {
            // Its column will be dropped, so it must not stop a row at a first kill.
            return Ok(Ending::Passed);
        }
        let request = adjust(column.request(self.switch, self.settings));
        let ending = worker
            .attempt(self.binaries, &column.test, &request)?
            .ending;
        // A mutant can spoil a file or a database outside the copy, which nothing restores.
        if ending != Ending::Passed
            && self.switch.is_some()
            && column.test.needs_solitude.load(Relaxed)
        {
            column.recheck(worker, self.binaries, self.settings)?;
        }
        Ok(ending)
    }
}

pub(crate) fn patiently(request: Request) -> Request {
    Request {
        cpu: request.cpu * PATIENCE,
        wall: request.wall * PATIENCE,
        ..request
    }
}

fn cells(reached: &[u32], endings: Vec<Option<Ending>>) -> Vec<Cell> {
    let cell = |(&relation, ending): (&u32, Option<Ending>)| {
        let (outcome, detail) = match ending {
            None => (Outcome::NotRun, None),
            Some(Ending::Passed) => (Outcome::Passed, None),
            Some(Ending::Ignored) => (
                Outcome::Killed(Cause::Crash),
                Some("the test became ignored".to_owned()),
            ),
            Some(Ending::Failed(cause, detail)) => (Outcome::Killed(cause), Some(detail)),
            Some(Ending::OutOfFuel | Ending::OutOfTime) => (Outcome::Killed(Cause::Hang), None),
        };
        Cell {
            relation,
            outcome,
            detail,
        }
    };
    let mut cells: Vec<Cell> = reached.iter().zip(endings).map(cell).collect();
    cells.sort_by_key(|cell| cell.relation);
    cells
}
