//! Holds one draw of the inputs: its baseline, its table, and the rows that are kept of it.

use std::collections::BTreeMap;

use morphrank_matrix::Cell;

use super::baseline::{self, Baseline};
use super::plan::RunPlan;
use super::reuse::ReuseCache;
use super::table::{Job, Table};
use crate::backend::{Backend, BuildFailure, Placement, Relation};
use crate::{Error, Result};

pub(crate) struct Draw<'a> {
    pub(super) plan: RunPlan<'a>,
    pub(super) seed: u64,
    pub(super) table: Table,
    pub(super) baseline: Baseline,
    pub(super) cache: Option<ReuseCache<'a>>,
    pub(super) rows_run: usize,
    pub(super) rows_reused: usize,
    /// Counts the rows that ran, by the reason why no earlier result would do.
    pub causes: BTreeMap<&'static str, usize>,
    /// A build failed for a reason that may pass.
    pub(super) has_doubt: bool,
}

impl<'a> Draw<'a> {
    /// Runs the relations unmutated, on the inputs of the draw with this number.
    pub fn begin(
        backend: &mut dyn Backend,
        plan: RunPlan<'a>,
        number: u64,
        listed: Option<Vec<Relation>>,
    ) -> Result<Self> {
        let RunPlan {
            description,
            options,
            ..
        } = plan;
        let seed = options.seed.wrapping_add(number);
        let (mut columns, baseline) = baseline::measure(backend, plan, seed, listed)?;
        let inputs = (description, plan.fingerprint);
        let open = |store| ReuseCache::open(store, backend, inputs, options, number, &mut columns);
        let cache = plan.store.map(open).transpose()?;
        let placements = &plan.built.placements;
        let draw = Self {
            plan,
            seed,
            table: Table::new(&description.mutants, placements, columns, options.shard),
            baseline,
            cache,
            rows_run: 0,
            rows_reused: 0,
            causes: BTreeMap::new(),
            has_doubt: false,
        };
        // With no column at all, the error waits until `conclude` has found the reasons.
        if !draw.table.columns.is_empty() {
            draw.require_usable_relations()?;
        }
        Ok(draw)
    }

    /// Fills the open rows that need no run, and gives the others.
    pub(super) fn recall(&mut self) -> Vec<Job> {
        let mut jobs = self.table.jobs(self.plan.built);
        jobs.retain_mut(|job| {
            let cache = self.cache.as_ref();
            if let Some(failure) = cache.and_then(|it| it.build_failure(job.index)) {
                self.table.set_unbuilt(job.index, &failure);
                self.rows_reused += 1;
                return false;
            }
            cache.inspect(|it| it.recall(job, &self.table.columns));
            // Only its build can tell whether a mutant that is built alone is viable.
            let is_unbuilt = job.is_alone()
                && job.reached.is_empty()
                && !cache.is_some_and(|it| it.was_viable(job.index));
            let is_known = job.known.len() == job.reached.len() && !is_unbuilt;
            if is_known {
                self.rows_reused += usize::from(!job.known.is_empty());
                self.table.set(job.index, std::mem::take(&mut job.known));
            }
            !is_known
        });
        jobs
    }

    /// Takes the result of a job that has run.
    pub(super) fn set(&mut self, job: &Job, result: Result<Vec<Cell>, BuildFailure>) {
        match result {
            Ok(cells) => self.table.set(job.index, cells),
            Err(failure) => {
                self.has_doubt |= !matches!(failure, BuildFailure::Rejected(_));
                self.table.set_unbuilt(job.index, &failure);
            }
        }
        self.rows_run += 1;
        if let Some(cause) = job.cause {
            *self.causes.entry(cause).or_default() += 1;
        }
    }

    pub(super) fn drop_broken_columns(&mut self) -> Result<()> {
        let columns = self.table.columns.iter();
        let broken = Vec::from_iter(columns.filter(|it| it.broken.get().is_some()));
        if let Some(cache) = self.cache.as_mut().filter(|_| !broken.is_empty()) {
            cache.distrust(&broken)?;
        }
        for (relation, reason) in self.table.drop_broken_columns() {
            self.baseline.exclude(&relation, reason);
        }
        Ok(())
    }

    /// Says why each failing relation fails, and refuses a matrix that could not have held a kill.
    pub fn conclude(&mut self, backend: &mut dyn Backend) -> Result<()> {
        self.baseline
            .explain_failures(backend, self.plan, self.seed)?;
        self.require_usable_relations()?;
        self.refuse_if_blind(backend)
    }

    fn require_usable_relations(&self) -> Result<()> {
        let Table {
            columns,
            placements,
            ..
        } = &self.table;
        if columns.is_empty() {
            return Err(self.baseline.no_usable_relation());
        }
        let has_switches = placements
            .iter()
            .any(|it| matches!(it, Placement::Switched { .. }));
        let reaches_nothing = columns.iter().all(|it| it.unmutated.reach.is_empty());
        if has_switches && reaches_nothing && !self.plan.built.ran_program {
            return Err(Error::NoUsableRelation(format!(
                "no relation calls any function of {}, so none can kill a mutant. \
                 Check --relation, and for Rust --package, --test-package and --features",
                self.plan.description.name
            )));
        }
        Ok(())
    }
}
