//! Holds the matrix while it is being filled.

use std::collections::{HashMap, HashSet};

use morphrank_matrix::{Cell, Mutant, Outcome, Row, Shard, Status};

use super::column::Column;
use crate::backend::{BuildFailure, Built, Placement, Relation};

const RUNS_BEFORE_THE_SWITCH: &str =
    "it runs only once, while the inputs are drawn, and no switch is on by then";

pub(crate) struct Table {
    pub placements: Vec<Placement>,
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

/// A row goes on at a later stage if the first cannot decide all its cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    First,
    /// Its other cells need much fuel.
    Slow,
    /// Its other cells need the stack frames of a plain build.
    Plain,
}

/// A job is an open row, with what is known of it.
#[derive(Clone)]
pub(crate) struct Job {
    pub index: usize,
    pub placement: Placement,
    /// These are column numbers: those that the backend has a lead to, and then the cheapest first.
    pub reached: Vec<u32>,
    pub stage: Stage,
    /// These cells come from an earlier run, or from an earlier stage.
    pub known: Vec<Cell>,
    /// Holds the hashes of the functions that the known cells entered only with the mutant on.
    pub extra_functions: Vec<u64>,
    /// An earlier stage reached these sites only with the mutant on.
    pub extra_sites: Vec<u32>,
    /// Completes "the row runs, because", if an earlier run might have had it.
    pub cause: Option<&'static str>,
}

impl Job {
    pub fn is_switched(&self) -> bool {
        matches!(self.placement, Placement::Switched { .. })
    }

    /// Tells whether the cells that are left run in the build with switches.
    pub fn runs_switched(&self) -> bool {
        self.is_switched() && self.stage != Stage::Plain
    }

    /// Tells whether they run in a build that may count fuel.
    pub fn counts_fuel(&self) -> bool {
        self.runs_switched() || matches!(self.placement, Placement::Alone(_))
    }

    pub fn is_alone(&self) -> bool {
        matches!(self.placement, Placement::Alone(_)) || self.stage == Stage::Plain
    }

    /// Gives the reached columns that have no cell yet.
    pub fn missing(&self) -> Vec<u32> {
        let known: HashSet<u32> = self.known.iter().map(|it| it.relation).collect();
        let reached = self.reached.iter().copied();
        reached.filter(|it| !known.contains(it)).collect()
    }
}

impl Table {
    pub fn new(
        mutants: &[Mutant],
        placements: &[Placement],
        columns: Vec<Column>,
        shard: Option<Shard>,
    ) -> Self {
        let initialising = columns.iter().flat_map(|it| &it.cases.initialising);
        let initialising: HashSet<&u32> = initialising.collect();
        let place = |placement: &Placement| match placement {
            Placement::Switched { site } if initialising.contains(site) => {
                Placement::Alone(RUNS_BEFORE_THE_SWITCH.to_owned())
            }
            other => other.clone(),
        };
        let placements: Vec<Placement> = placements.iter().map(place).collect();
        let state = |(index, placement): (usize, &Placement)| match placement {
            _ if shard.is_some_and(|it| !it.holds(index)) => State::Elsewhere,
            _ if placement.runs() => State::Open,
            _ => State::Filled,
        };
        let rows = mutants.iter().zip(&placements);
        Self {
            rows: rows
                .map(|(it, placement)| first_row(it, placement, columns.len()))
                .collect(),
            states: placements.iter().enumerate().map(state).collect(),
            placements,
            columns,
        }
    }

    /// Every relation counts as reaching a mutant that has no site.
    pub fn jobs(&self, built: &Built) -> Vec<Job> {
        // Fuel gives the same order on every run, which time would not.
        let mut cheapest_first: Vec<u32> = (0..self.columns.len() as u32).collect();
        cheapest_first.sort_by_key(|&it| self.columns[it as usize].unmutated.fuel);
        let mut reaching: HashMap<u32, Vec<u32>> = HashMap::new();
        for &number in &cheapest_first {
            for &site in &self.columns[number as usize].unmutated.reach {
                reaching.entry(site).or_default().push(number);
            }
        }
        // A mutant's own build also draws the inputs with it.
        let reaching_alone = |index: usize| {
            let reaches = |&number: &u32| {
                let Column {
                    unmutated, cases, ..
                } = &self.columns[number as usize];
                let has = |site| {
                    [&unmutated.reach, &cases.drawing]
                        .iter()
                        .any(|it| it.binary_search(site).is_ok())
                };
                built.entries.get(&index).is_none_or(has)
            };
            let leads = built.leads.get(&index).map_or(&[][..], Vec::as_slice);
            let mut reached = Vec::from_iter(cheapest_first.iter().copied().filter(reaches));
            reached.sort_by_cached_key(|&number| {
                let reach = &self.columns[number as usize].unmutated.reach;
                let is_missed = |site: &&u32| reach.binary_search(site).is_err();
                leads.iter().take_while(is_missed).count()
            });
            reached
        };
        let job = |index: usize| Job {
            index,
            placement: self.placements[index].clone(),
            reached: match &self.placements[index] {
                Placement::Switched { site } => reaching.get(site).cloned().unwrap_or_default(),
                _ => reaching_alone(index),
            },
            stage: Stage::First,
            known: Vec::new(),
            extra_sites: Vec::new(),
            extra_functions: Vec::new(),
            cause: None,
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

    pub fn set_unbuilt(&mut self, index: usize, failure: &BuildFailure) {
        let row = &mut self.rows[index];
        row.status = match failure {
            BuildFailure::Rejected(_) | BuildFailure::Doubtful(_) => Status::Unviable,
            BuildFailure::Inconclusive(_) => Status::Error,
        };
        row.note = Some(failure.reason().to_owned());
        self.states[index] = State::Filled;
    }

    /// Gives each dropped relation with its reason. A row that loses its first kill is open again, and so
    /// is one that is left with hangs alone, since those must now get more patience.
    pub fn drop_broken_columns(&mut self) -> Vec<(Relation, String)> {
        let mut dropped = Vec::new();
        let mut new_numbers: Vec<Option<u32>> = Vec::new();
        for mut column in std::mem::take(&mut self.columns) {
            let reason = column.broken.take();
            new_numbers.push(reason.is_none().then_some(self.columns.len() as u32));
            match reason {
                Some(reason) => dropped.push((column.relation, reason)),
                None => self.columns.push(column),
            }
        }
        for (row, state) in self.rows.iter_mut().zip(&mut self.states) {
            let cells = row.cells.len();
            row.renumber(&new_numbers);
            let is_left_with_hangs = row.status == Status::Timeout && row.cells.len() < cells;
            if (row.lost_its_kill() && !dropped.is_empty()) || is_left_with_hangs {
                (row.cells, *state) = (Vec::new(), State::Open);
            }
        }
        dropped
    }

    pub fn take_filled_rows(&mut self) -> Vec<Row> {
        let rows = std::mem::take(&mut self.rows).into_iter().zip(&self.states);
        rows.filter(|it| *it.1 == State::Filled)
            .map(|it| it.0)
            .collect()
    }
}

/// Gives the row as far as the shared build decides it.
fn first_row(mutant: &Mutant, placement: &Placement, columns: usize) -> Row {
    let (status, note, passing) = match placement {
        Placement::Rejected(reason) => (Status::Unviable, Some(reason.as_str()), 0),
        Placement::NotBuilt => (Status::NotBuilt, None, 0),
        Placement::Unneeded => (Status::Unreached, Some("no test builds its target"), 0),
        Placement::SameValue => (
            Status::Survived,
            Some("the constant keeps its value"),
            columns,
        ),
        Placement::SameText => (
            Status::Equivalent,
            Some("it has the text of the original"),
            0,
        ),
        Placement::Switched { .. } | Placement::InWorker | Placement::Alone(_) => {
            (Status::Error, None, 0)
        }
    };
    let passed = |relation: u32| Cell {
        relation,
        outcome: Outcome::Passed,
        detail: None,
    };
    Row {
        mutant: mutant.clone(),
        status,
        cells: (0..passing as u32).map(passed).collect(),
        note: note.map(str::to_owned),
    }
}
