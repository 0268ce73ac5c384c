//! Keeps which functions each test enters, so that a run of a few mutants can leave out the tests
//! that reach none of them.
//!
//! A kept reach holds as long as a cell of that test would: the test, the functions that it enters,
//! the files that any relation opened, and all that every cell depends on are as they were.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use morphrank_matrix::{KeptCell, KeptRow, Outcome};
use morphrank_mutate::hash;

use super::examine::{Finding, Wanted};
use crate::Result;
use crate::backend::{Attempt, Backend, Confinement, Dependencies, Ending, Relation, Times};
use crate::config::options::Options;
use crate::fill::column::{Column, Needs};
use crate::fill::journal::RunStore;
use crate::fill::plan::RunPlan;

/// The journal keeps a row for each test under this name.
const MODE: &str = "unmutated";
/// The row of this name, which no test has, lists the files.
const FILES: &str = "";

pub(super) struct KeptReach<'a> {
    store: &'a RunStore,
    dependencies: Dependencies,
    /// Holds each relation's key by its id.
    keys: HashMap<usize, u64>,
    /// Holds the site of each function by its hash.
    sites: HashMap<u64, u32>,
    rows: HashMap<String, KeptRow>,
    /// It is `None` if every relation must run.
    wanted: Option<Wanted>,
    recalled: AtomicUsize,
}

pub(super) fn may_recall(options: &Options) -> bool {
    !options.fresh && options.verify == 0
}

/// Gives the row of each test by its name. Its `detours` are the hashes of the functions that it entered.
pub(super) fn rows(store: &RunStore) -> Result<HashMap<String, KeptRow>> {
    Ok(store.journal().rows(MODE)?)
}

impl<'a> KeptReach<'a> {
    pub fn open(
        backend: &dyn Backend,
        plan: RunPlan<'a>,
        relations: &[Relation],
        seed: u64,
    ) -> Result<Option<Self>> {
        let options = plan.options;
        let ids = Vec::from_iter(relations.iter().map(|it| it.id));
        let store = plan.store.filter(|_| seed == options.seed);
        let Some((store, dependencies)) =
            store.and_then(|it| Some((it, backend.early_dependencies(&ids)?)))
        else {
            return Ok(None);
        };
        let mut journal = store.journal();
        let mut rows = journal.rows(MODE)?;
        let files =
            HashSet::<&u64>::from_iter(dependencies.late_files.iter().flat_map(|it| &it.all));
        if !rows
            .get(FILES)
            .is_some_and(|row| row.detours.iter().all(|it| files.contains(it)))
        {
            journal.forget(MODE, rows.keys().map(String::as_str))?;
            rows.clear();
        }
        let common = (plan.fingerprint.common(), dependencies.common, seed);
        let keys = dependencies
            .relations
            .iter()
            .map(|code| hash(&(common, code)));
        let entry = |mutant, _: &_| plan.built.entries.get(&mutant).copied();
        Ok(Some(Self {
            store,
            keys: ids.into_iter().zip(keys).collect(),
            sites: dependencies.functions.iter().copied().zip(0..).collect(),
            dependencies,
            rows,
            wanted: may_recall(options).then(|| Wanted::new(plan, entry)),
            recalled: AtomicUsize::new(0),
        }))
    }

    /// Gives what an earlier run found of a test that need not run.
    pub fn recall(&self, relation: &Relation) -> Option<(Finding, Needs)> {
        let row = self
            .rows
            .get(&relation.name)
            .filter(|it| it.key == self.keys[&relation.id])?;
        let sites = row.detours.iter().map(|it| self.sites.get(it).copied());
        let mut reach: Vec<u32> = sites.collect::<Option<_>>()?;
        reach.sort_unstable();
        self.wanted.as_ref().filter(|it| it.is_missed_by(&reach))?;
        let wall = Duration::from_nanos(row.cells.first()?.key);
        let unmutated = Attempt {
            times: Times { cpu: wall, wall },
            reach,
            ..Attempt::new(Ending::Passed)
        };
        self.recalled.fetch_add(1, Relaxed);
        let needs = Needs {
            stack_shift: 0,
            confinement: Confinement::On,
        };
        Some((Finding::Idle(unmutated), needs))
    }

    /// Keeps the reach of the tests that have run.
    pub fn update(self, backend: &dyn Backend, columns: &[Column]) -> Result<()> {
        let earlier = self.rows.get(FILES).map_or(&[][..], |it| &it.detours);
        let recalled = self.recalled.load(Relaxed);
        if recalled > 0 {
            log::info!(
                "{recalled} relations did not run: an earlier run shows that they reach no chosen mutant"
            );
            backend.note_opened(earlier);
        }
        let opened = self
            .dependencies
            .late_files
            .iter()
            .flat_map(|it| (it.opened)());
        let files = BTreeSet::from_iter(opened.chain(earlier.iter().copied()));
        let mut journal = self.store.journal();
        let detours = Vec::from_iter(files);
        journal.keep(
            FILES,
            MODE,
            &KeptRow {
                detours,
                ..KeptRow::default()
            },
        )?;
        let (tests, doubted): (Vec<_>, Vec<_>) = columns
            .iter()
            .partition(|it| !it.unstable && it.relation.subject().is_none());
        journal.forget(MODE, doubted.iter().map(|it| it.relation.name.as_str()))?;
        for column in tests {
            let (name, row) = (&column.relation.name, self.row(column));
            if self
                .rows
                .get(name)
                .is_none_or(|it| (it.key, &it.detours) != (row.key, &row.detours))
            {
                journal.keep(name, MODE, &row)?;
            }
        }
        Ok(())
    }

    /// The row's one cell holds the test's time, in nanoseconds.
    fn row(&self, column: &Column) -> KeptRow {
        let functions = &self.dependencies.functions;
        let entered = column
            .unmutated
            .reach
            .iter()
            .filter_map(|&it| functions.get(it as usize));
        let time = KeptCell {
            key: column.unmutated.times.wall.as_nanos() as u64,
            outcome: Outcome::Passed,
            detail: None,
        };
        KeptRow {
            key: self.keys[&column.relation.id],
            detours: entered.copied().collect(),
            cells: vec![time],
            ..KeptRow::default()
        }
    }
}
