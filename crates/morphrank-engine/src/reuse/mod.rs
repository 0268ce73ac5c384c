//! Commits each row as it finishes, and takes over the cells of earlier runs that still hold.

mod keys;
mod snapshot;

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use morphrank_matrix::{
    Cause, Cell, Journal, KeptCell, KeptRow, Outcome, Run, STORE_FILE, Status, Store,
};

pub(crate) use keys::Keys;
pub(crate) use snapshot::Snapshot;

use crate::column::Column;
use crate::table::Job;
use crate::{Program, Result, Reuse, Settings};

/// For this many runs, a row outlives the last that had its mutant.
const RUNS_KEPT: u64 = 30;

/// The run folder's store, while a run writes to it.
pub(crate) struct History {
    journal: Mutex<Journal>,
    /// Of this run.
    pub number: u64,
    is_fresh: bool,
}

/// What the run folder offers a run.
pub(crate) enum Past {
    /// Its last run has the same inputs, and left no doubt.
    Current(Box<Run>),
    Outdated(History),
    Unused,
}

impl Past {
    pub fn open(snapshot: &Snapshot, settings: &Settings) -> Result<Self> {
        if settings.reuse == Reuse::Off {
            return Ok(Self::Unused);
        }
        let store = Store::create(settings.run_folder.join(STORE_FILE))?;
        let last = store.last_run()?;
        let number = last.as_ref().map_or(0, |it| it.info.number) + 1;
        Ok(match last.filter(|it| is_current(it, snapshot, settings)) {
            Some(run) => Self::Current(Box::new(run)),
            None => Self::Outdated(History {
                journal: Mutex::new(match crate::platform::may_be_shared(&settings.run_folder) {
                    true => Journal::exclusive(store)?,
                    false => Journal::new(store)?,
                }),
                number,
                is_fresh: settings.reuse == Reuse::Fresh,
            }),
        })
    }
}

fn is_current(run: &Run, snapshot: &Snapshot, settings: &Settings) -> bool {
    let mut stored = run.info.fingerprint.clone();
    stored.remove(snapshot::DEPENDENCIES);
    let is_all_that_was_asked = settings.verify == 0 && settings.repeats == 1;
    let mut cells = run.rows.iter().flat_map(|row| &row.cells);
    // The cause of an exclusion or an error may lie outside the program, and be gone.
    let left_doubt = run.info.has_doubt
        || !run.excluded.is_empty()
        || run.rows.iter().any(|row| row.status == Status::Error)
        || cells.any(|cell| cell.outcome == Outcome::Error);
    settings.reuse == Reuse::On
        && (stored, run.info.shard, run.info.rows_left)
            == (snapshot.fingerprint.clone(), settings.shard, 0)
        && is_all_that_was_asked
        && !left_doubt
}

impl History {
    fn journal(&self) -> MutexGuard<'_, Journal> {
        self.journal.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The kept rows of one draw.
pub(crate) struct Memory<'a> {
    history: &'a History,
    program: &'a Program,
    pub keys: Keys<'a>,
    mode: String,
    first_kill: bool,
    kept: HashMap<String, KeptRow>,
}

impl<'a> Memory<'a> {
    pub fn new(
        history: &'a History,
        program: &'a Program,
        keys: Keys<'a>,
        draw: u64,
        first_kill: bool,
    ) -> Result<Self> {
        let mode = format!("{} {draw}", if first_kill { "first" } else { "all" });
        let mut journal = history.journal();
        let kept = journal.rows(&mode)?;
        let ids: HashSet<&str> = program
            .sources
            .mutations
            .iter()
            .map(|it| &*it.mutant.id)
            .collect();
        let is_stale = |(id, row): &(&String, &KeptRow)| {
            row.run + RUNS_KEPT < history.number && !ids.contains(id.as_str())
        };
        journal.forget(&mode, kept.iter().filter(is_stale).map(|it| it.0.as_str()))?;
        Ok(Self {
            history,
            program,
            keys,
            mode,
            first_kill,
            kept,
        })
    }

    fn id(&self, index: usize) -> &'a str {
        &self.program.sources.mutations[index].mutant.id
    }

    /// The number of the last run that worked on this row; 0 if none has.
    pub fn last_run(&self, index: usize) -> u64 {
        self.kept.get(self.id(index)).map_or(0, |row| row.run)
    }

    fn valid_row(&self, index: usize) -> Option<&KeptRow> {
        let History {
            number, is_fresh, ..
        } = *self.history;
        self.kept.get(self.id(index)).filter(|row| {
            (!is_fresh || (row.is_fresh && row.run == number))
                && row.key == self.keys.row(index)
                && self.keys.are_unchanged(&row.detours)
        })
    }

    pub fn why_unviable(&self, index: usize) -> Option<String> {
        self.valid_row(index)?.unviable.clone()
    }

    /// Gives `job` the cells that still hold.
    pub fn recall(&self, job: &mut Job, columns: &[Column]) {
        let Some(row) = self.valid_row(job.index) else {
            return;
        };
        let by_key: HashMap<u64, &KeptCell> = row.cells.iter().map(|it| (it.key, it)).collect();
        let cell = |&relation: &u32| {
            let kept = by_key.get(
                &self
                    .keys
                    .cell(&columns[relation as usize], job.switch.is_none()),
            )?;
            Some(Cell {
                relation,
                outcome: kept.outcome,
                detail: kept.detail.clone(),
            })
        };
        let known: Vec<Cell> = job.reached.iter().filter_map(cell).collect();
        // Where a row stops, and which hang is confirmed, depends on its other cells.
        let is_one_piece = self.first_kill
            || row
                .cells
                .iter()
                .any(|it| it.outcome == Outcome::Killed(Cause::Hang));
        if !is_one_piece || (known.len() == job.reached.len() && known.len() == row.cells.len()) {
            (job.known, job.detours) = (known, row.detours.clone());
        }
    }

    /// `detours` are the functions that the cells which just ran entered only with the mutant on.
    pub fn keep(
        &self,
        job: &Job,
        cells: &[Cell],
        detours: &[u32],
        columns: &[Column],
    ) -> Result<()> {
        let column = |cell: &Cell| &columns[cell.relation as usize];
        let is_sound =
            |cell: &&Cell| cell.outcome != Outcome::Error && column(cell).broken.get().is_none();
        let kept = |cell: &Cell| KeptCell {
            key: self.keys.cell(column(cell), job.switch.is_none()),
            outcome: cell.outcome,
            detail: cell.detail.clone(),
        };
        // The row may have stopped at the cell that is in doubt.
        let is_void = self.first_kill && !cells.iter().all(|it| is_sound(&it));
        let mut detours = [
            self.keys.bodies_at(detours.iter().copied()),
            job.detours.clone(),
        ]
        .concat();
        detours.sort_unstable();
        detours.dedup();
        let cells = cells
            .iter()
            .filter(is_sound)
            .filter(|_| !is_void)
            .map(kept)
            .collect();
        self.write(
            job.index,
            KeptRow {
                cells,
                detours,
                ..KeptRow::default()
            },
        )
    }

    /// With no reason, it only notes that the row has had its turn.
    pub fn keep_unviable(&self, index: usize, reason: Option<&str>) -> Result<()> {
        let unviable = reason.map(str::to_owned);
        self.write(
            index,
            KeptRow {
                unviable,
                ..KeptRow::default()
            },
        )
    }

    fn write(&self, index: usize, row: KeptRow) -> Result<()> {
        let row = KeptRow {
            key: self.keys.row(index),
            run: self.history.number,
            is_fresh: self.history.is_fresh,
            ..row
        };
        Ok(self
            .history
            .journal()
            .keep(self.id(index), &self.mode, &row)?)
    }

    /// Forgets the rows that hold a cell of these columns, whose kills can no longer be trusted.
    pub fn distrust<'c>(&mut self, columns: impl Iterator<Item = &'c Column>) -> Result<()> {
        let keys = columns.flat_map(|it| [false, true].map(|alone| self.keys.cell(it, alone)));
        let keys: HashSet<u64> = keys.collect();
        let mut journal = self.history.journal();
        self.kept = journal.rows(&self.mode)?;
        let is_tainted =
            |_: &String, row: &mut KeptRow| row.cells.iter().any(|it| keys.contains(&it.key));
        let tainted: Vec<String> = self.kept.extract_if(is_tainted).map(|it| it.0).collect();
        Ok(journal.forget(&self.mode, tainted.iter().map(String::as_str))?)
    }
}
