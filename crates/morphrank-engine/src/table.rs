//! The matrix while it is being filled.

use std::collections::HashMap;

use morphrank_matrix::{Cell, Excluded, Outcome, Row, Shard, Status};
use morphrank_mutate::{Fate, Mutation, Switch};

use crate::Program;
use crate::column::Column;

pub(crate) struct Table {
    pub fates: Vec<Fate>,
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
    states: Vec<State>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// Another shard has the row.
    Elsewhere,
    Open,
    Filled,
}

/// An open row, and what is known of it.
pub(crate) struct Job {
    pub index: usize,
    /// `None` if the mutant needs a build of its own.
    pub switch: Option<Switch>,
    /// Column numbers, cheapest first.
    pub reached: Vec<u32>,
    /// Cells from an earlier run, and the hashes of the functions that only their mutant led to.
    pub known: Vec<Cell>,
    pub detours: Vec<u64>,
}

impl Job {
    /// The reached columns that have no cell yet.
    pub fn missing(&self) -> Vec<u32> {
        let known: std::collections::HashSet<u32> =
            self.known.iter().map(|it| it.relation).collect();
        self.reached
            .iter()
            .copied()
            .filter(|it| !known.contains(it))
            .collect()
    }
}

impl Table {
    pub fn new(
        program: &Program,
        fates: &[Fate],
        columns: Vec<Column>,
        shard: Option<Shard>,
    ) -> Self {
        // Code that ran once while the inputs were drawn will not run again with a switch on.
        let has_run = |site: u32| {
            let mut cases = columns.iter().flat_map(|it| &it.cases);
            cases.any(|it| it.initialising.contains(site))
        };
        let fate = |fate: &Fate| match fate {
            Fate::Switched(switch) if has_run(switch.reach) => Fate::Alone,
            other => other.clone(),
        };
        let fates: Vec<Fate> = fates.iter().map(fate).collect();
        let state = |(index, fate): (usize, &Fate)| match fate {
            _ if shard.is_some_and(|it| !it.holds(index)) => State::Elsewhere,
            Fate::Switched(_) | Fate::Alone => State::Open,
            _ => State::Filled,
        };
        let mutations = program.sources.mutations.iter().zip(&fates);
        Self {
            rows: mutations
                .map(|(it, fate)| first_row(it, fate, columns.len()))
                .collect(),
            states: fates.iter().enumerate().map(state).collect(),
            fates,
            columns,
        }
    }

    /// Nothing records reach for a mutant that is built alone, so every relation counts as reaching it.
    pub fn jobs(&self) -> Vec<Job> {
        // By fuel, which unlike time gives the same order on every run.
        let mut cheapest_first: Vec<u32> = (0..self.columns.len() as u32).collect();
        cheapest_first.sort_by_key(|&it| self.columns[it as usize].unmutated.fuel);
        let mut reaching: HashMap<u32, Vec<u32>> = HashMap::new();
        for &number in &cheapest_first {
            for &site in &self.columns[number as usize].unmutated.reach {
                reaching.entry(site).or_default().push(number);
            }
        }
        let job = |index: usize| {
            let (switch, reached) = match self.fates[index] {
                Fate::Switched(it) => (
                    Some(it),
                    reaching.get(&it.reach).cloned().unwrap_or_default(),
                ),
                _ => (None, cheapest_first.clone()),
            };
            Job {
                index,
                switch,
                reached,
                known: Vec::new(),
                detours: Vec::new(),
            }
        };
        self.rows_that_are(State::Open).map(job).collect()
    }

    pub fn filled(&self) -> impl Iterator<Item = usize> {
        self.rows_that_are(State::Filled)
    }

    pub fn open_count(&self) -> usize {
        self.rows_that_are(State::Open).count()
    }

    fn rows_that_are(&self, state: State) -> impl Iterator<Item = usize> {
        (0..self.rows.len()).filter(move |&index| self.states[index] == state)
    }

    pub fn set(&mut self, index: usize, mut cells: Vec<Cell>) {
        cells.sort_by_key(|cell| cell.relation);
        self.rows[index].status = Status::of(&cells);
        self.rows[index].cells = cells;
        self.states[index] = State::Filled;
    }

    pub fn set_unviable(&mut self, index: usize, reason: String) {
        (self.rows[index].status, self.rows[index].note) = (Status::Unviable, Some(reason));
        self.states[index] = State::Filled;
    }

    /// A row that loses its first kill with such a column is open again.
    pub fn drop_broken_columns(&mut self) -> Vec<Excluded> {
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
        for (row, state) in self.rows.iter_mut().zip(&mut self.states) {
            row.renumber(&new_numbers);
            if row.lost_its_kill() && !excluded.is_empty() {
                (row.cells, *state) = (Vec::new(), State::Open);
            }
        }
        excluded
    }

    pub fn take_filled_rows(&mut self) -> Vec<Row> {
        let rows = std::mem::take(&mut self.rows).into_iter().zip(&self.states);
        rows.filter(|it| *it.1 == State::Filled)
            .map(|it| it.0)
            .collect()
    }
}

/// What the build alone tells of a mutant.
fn first_row(mutation: &Mutation, fate: &Fate, columns: usize) -> Row {
    let (status, note, passing) = match fate {
        Fate::Unviable(reason) => (Status::Unviable, Some(reason.as_str()), 0),
        Fate::NotBuilt => (Status::NotBuilt, None, 0),
        Fate::SameValue => (
            Status::Survived,
            Some("the constant keeps its value"),
            columns,
        ),
        Fate::Switched(_) | Fate::Alone => (Status::Error, None, 0),
    };
    let passed = |relation: u32| Cell {
        relation,
        outcome: Outcome::Passed,
        detail: None,
    };
    Row {
        mutant: mutation.mutant.clone(),
        status,
        cells: (0..passing as u32).map(passed).collect(),
        note: note.map(str::to_owned),
    }
}
