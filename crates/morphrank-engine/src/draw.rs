//! One draw of the inputs: its table, and the rows that are kept of it.

use morphrank_matrix::Cell;

use crate::Result;
use crate::baseline::Baseline;
use crate::builder::Unviable;
use crate::reuse::Memory;
use crate::table::{Job, Table};

pub(crate) struct Draw<'a> {
    pub seed: u64,
    pub table: Table,
    pub baseline: Baseline,
    pub memory: Option<Memory<'a>>,
    pub rows_run: usize,
    pub rows_reused: usize,
    /// A build failed for a reason that may pass.
    pub has_doubt: bool,
}

impl Draw<'_> {
    /// Fills the open rows that need no run, and gives the others.
    pub fn recall(&mut self) -> Vec<Job> {
        let mut jobs = self.table.jobs();
        jobs.retain_mut(|job| {
            let memory = self.memory.as_ref();
            if let Some(reason) = memory.and_then(|it| it.why_unviable(job.index)) {
                self.table.set_unviable(job.index, reason);
                self.rows_reused += 1;
                return false;
            }
            memory.inspect(|it| it.recall(job, &self.table.columns));
            let is_known = job.known.len() == job.reached.len();
            if is_known {
                self.rows_reused += usize::from(!job.known.is_empty());
                self.table.set(job.index, std::mem::take(&mut job.known));
            }
            !is_known
        });
        jobs
    }

    pub fn set(&mut self, job: &Job, cells: Vec<Cell>) {
        self.table.set(job.index, cells);
        self.rows_run += 1;
    }

    pub fn set_unviable(&mut self, job: &Job, unviable: &Unviable) -> Result<()> {
        self.table.set_unviable(job.index, unviable.reason.clone());
        self.rows_run += 1;
        self.has_doubt |= !unviable.is_certain;
        let reason = unviable.is_certain.then_some(&*unviable.reason);
        self.memory
            .iter()
            .try_for_each(|it| it.keep_unviable(job.index, reason))
    }

    pub fn drop_broken_columns(&mut self) -> Result<()> {
        let broken = || {
            self.table
                .columns
                .iter()
                .filter(|it| it.broken.get().is_some())
        };
        if let Some(memory) = self.memory.as_mut().filter(|_| broken().next().is_some()) {
            memory.distrust(broken())?;
        }
        self.baseline
            .excluded
            .extend(self.table.drop_broken_columns());
        Ok(())
    }
}
