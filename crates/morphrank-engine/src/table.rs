//! The matrix while it is being filled.

use std::collections::HashMap;

use morphrank_matrix::{Cell, Excluded, Outcome, Row, Status};
use morphrank_mutate::{Fate, Mutation, Switch};

use crate::cells::{Binaries, Pool};
use crate::column::Column;

use crate::rows::RowFiller;
use crate::{Program, Progress, Result};

pub(crate) struct Table {
    pub fates: Vec<Fate>,
    pub columns: Vec<Column>,
    /// A row has the status `Error` until it is filled.
    pub rows: Vec<Row>,
}

impl Table {
    pub fn new(program: &Program, fates: &[Fate], columns: Vec<Column>) -> Self {
        // Code that ran once while the inputs were drawn will not run again with a switch on.
        let has_run = |site: u32| {
            columns
                .iter()
                .flat_map(|it| &it.cases)
                .any(|it| it.initialising.contains(site))
        };
        let fate = |fate: &Fate| match fate {
            Fate::Switched(switch) if has_run(switch.reach) => Fate::Alone,
            other => other.clone(),
        };
        let fates: Vec<Fate> = fates.iter().map(fate).collect();
        let row = |(mutation, fate): (&Mutation, &Fate)| {
            let (status, note) = match fate {
                Fate::Unviable(reason) => (Status::Unviable, Some(reason.clone())),
                Fate::NotBuilt => (Status::NotBuilt, None),
                Fate::SameValue => (
                    Status::Survived,
                    Some("the constant keeps its value".to_owned()),
                ),
                Fate::Switched(_) | Fate::Alone => (Status::Error, None),
            };
            let passed = |relation: u32| Cell {
                relation,
                outcome: Outcome::Passed,
                detail: None,
            };
            let count = if *fate == Fate::SameValue {
                columns.len() as u32
            } else {
                0
            };
            Row {
                mutant: mutation.mutant.clone(),
                status,
                cells: (0..count).map(passed).collect(),
                note,
            }
        };
        let rows = program
            .sources
            .mutations
            .iter()
            .zip(&fates)
            .map(row)
            .collect();
        Self {
            fates,
            columns,
            rows,
        }
    }

    /// Gives the relations that stopped passing on the way. Their columns are gone.
    pub fn fill_switched(
        &mut self,
        binaries: &Binaries,
        pool: &Pool<'_>,
        progress: &dyn Progress,
    ) -> Result<Vec<Excluded>> {
        let settings = pool.shop.settings;
        let switches = self
            .fates
            .iter()
            .enumerate()
            .filter_map(|(index, fate)| match fate {
                Fate::Switched(switch) => Some((index, *switch)),
                _ => None,
            });
        let mut pending: Vec<(usize, Switch)> = switches.collect();
        let mut excluded = Vec::new();
        while !pending.is_empty() && !self.columns.is_empty() {
            progress.phase("running mutants", Some(pending.len()));
            let (columns, reaching) = (&self.columns, self.columns_by_site());
            let filled = pool.map(&pending, |worker, &(_, switch)| {
                let filler = RowFiller {
                    columns,
                    binaries,
                    settings,
                    switch: Some(switch),
                };
                let cells = filler.fill(
                    worker,
                    reaching.get(&switch.reach).map_or(&[], Vec::as_slice),
                );
                progress.step();
                cells
            })?;
            pool.map(columns, |worker, column| {
                column.recheck(worker, binaries, settings)
            })?;
            for (&(index, _), cells) in pending.iter().zip(filled) {
                self.set(index, cells);
            }
            excluded.extend(self.drop_broken_columns());
            pending.retain(|&(index, _)| lost_its_kill(&self.rows[index]));
        }
        Ok(excluded)
    }

    /// Nothing records reach for a mutant that is built alone, so every relation counts as reaching it.
    pub fn fill_alone(
        &mut self,
        index: usize,
        build: &std::result::Result<Binaries, String>,
        pool: &Pool<'_>,
    ) -> Result<()> {
        match build {
            Ok(binaries) => {
                let (columns, settings) = (&self.columns, pool.shop.settings);
                let filler = RowFiller {
                    columns,
                    binaries,
                    settings,
                    switch: None,
                };
                self.set(index, filler.fill_on(pool, &self.cheapest_first())?);
            }
            Err(reason) => {
                (self.rows[index].status, self.rows[index].note) =
                    (Status::Unviable, Some(reason.clone()))
            }
        }
        Ok(())
    }

    fn set(&mut self, index: usize, cells: Vec<Cell>) {
        self.rows[index].status = Status::of(&cells);
        self.rows[index].cells = cells;
    }

    /// By fuel, which unlike time gives the same order on every run.
    fn cheapest_first(&self) -> Vec<u32> {
        let mut order: Vec<u32> = (0..self.columns.len() as u32).collect();
        order.sort_by_key(|&it| self.columns[it as usize].unmutated.fuel);
        order
    }

    fn columns_by_site(&self) -> HashMap<u32, Vec<u32>> {
        let mut reaching: HashMap<u32, Vec<u32>> = HashMap::new();
        for number in self.cheapest_first() {
            for &site in &self.columns[number as usize].unmutated.reach {
                reaching.entry(site).or_default().push(number);
            }
        }
        reaching
    }

    fn drop_broken_columns(&mut self) -> Vec<Excluded> {
        let mut excluded = Vec::new();
        let mut new_numbers: Vec<Option<u32>> = Vec::new();
        for mut column in std::mem::take(&mut self.columns) {
            let reason = column.broken.take();
            new_numbers.push(reason.is_none().then_some(self.columns.len() as u32));
            match reason {
                Some(reason) => excluded.push(Excluded {
                    name: column.test.label(),
                    reason,
                }),
                None => self.columns.push(column),
            }
        }
        for row in self
            .rows
            .iter_mut()
            .filter(|row| !excluded.is_empty() && row.status.is_built())
        {
            row.cells.retain_mut(|cell| {
                new_numbers[cell.relation as usize]
                    .map(|new| cell.relation = new)
                    .is_some()
            });
            row.status = Status::of(&row.cells);
        }
        excluded
    }
}

/// The row stopped at a first kill, and that kill's column has been dropped.
fn lost_its_kill(row: &Row) -> bool {
    row.status == Status::Survived && row.cells.iter().any(|it| it.outcome == Outcome::NotRun)
}
