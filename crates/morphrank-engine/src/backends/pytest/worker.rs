//! Runs cells in one lane, and keeps those apart that share a port or a file.

use std::sync::PoisonError;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::lane::{Lane, Version};
use super::setup::Setup;
use crate::Result;
use crate::backend::{
    Attempt, BuildFailure, Builder, Confinement, Request, Sharing, Worker, Workers,
};
use crate::backends::outage;

/// The index is the relation's id.
pub(super) struct Column {
    pub name: String,
    pub runs_serially: AtomicBool,
}

pub(super) struct PytestWorker<'w, 'a> {
    pub setup: &'w Setup<'a>,
    pub columns: &'w [Column],
    pub lane: &'w mut Lane<'a>,
    pub version: Version,
}

impl PytestWorker<'_, '_> {
    /// Starts a new interpreter on the worker's version, and fails if Python refuses its mutant.
    pub fn start(&mut self) -> Result<Result<(), BuildFailure>> {
        let _together = self
            .setup
            .turns
            .read()
            .unwrap_or_else(PoisonError::into_inner);
        let session = self
            .lane
            .session(self.setup, self.version, self.setup.is_confined())?;
        let rejection = session
            .collection
            .as_ref()
            .err()
            .and_then(|it| it.rejection.clone());
        Ok(rejection.map_or(Ok(()), |it| Err(BuildFailure::Rejected(it))))
    }

    fn run_in_turn(&mut self, column: &Column, request: &Request) -> Result<Attempt> {
        let (setup, is_lifted) = (self.setup, request.confinement == Confinement::Lifted);
        if !is_lifted && !column.runs_serially.load(Relaxed) {
            let _together = setup.turns.read().unwrap_or_else(PoisonError::into_inner);
            match self.lane.run(setup, self.version, &column.name, request)? {
                (attempt, false) => return Ok(attempt),
                // Another cell may have held the port.
                (_, true) => column.runs_serially.store(true, Relaxed),
            }
        }
        let _alone = setup.turns.write().unwrap_or_else(PoisonError::into_inner);
        let (attempt, _) = self.lane.run(setup, self.version, &column.name, request)?;
        Ok(Attempt {
            sharing: Sharing::Everyone,
            ..attempt
        })
    }
}

impl Worker for PytestWorker<'_, '_> {
    fn run(&mut self, relation: usize, request: &Request) -> Result<Attempt> {
        let (setup, column) = (self.setup, &self.columns[relation]);
        let run = || Ok([self.run_in_turn(column, request)?]);
        let [attempt] =
            outage::run_cells(&setup.scratch.path, setup.options.cells.memory_mib, run)?;
        Ok(attempt)
    }
}

impl Builder for PytestWorker<'_, '_> {
    fn build(
        &mut self,
        mutant: usize,
        counts_fuel: bool,
    ) -> Result<Result<Workers<'_>, BuildFailure>> {
        let has_probes = counts_fuel && !self.setup.options.cells.no_switch;
        let mut worker = PytestWorker {
            setup: self.setup,
            columns: self.columns,
            lane: &mut *self.lane,
            version: Version {
                mutant: Some(mutant),
                has_probes,
            },
        };
        Ok(worker
            .start()?
            .map(|()| vec![Box::new(worker) as Box<dyn Worker>]))
    }
}
