//! Builds mutants side by side. Each lane is a copy of the program with a target folder of its own.

use std::fs;
use std::sync::Arc;

use morphrank_mutate::Plan;

use super::builds::Builds;
use super::cells::workers;
use super::snapshot::Snapshot;
use super::test::Test;
use crate::Result;
use crate::backend::{BuildFailure, Builder, Workers};
use crate::error::IoContext;

/// Each lane holds a copy of every dependency's build.
pub(super) const MOST_LANES: usize = 8;

/// Gives one more copy of the program in `first`, unless the user has changed it since `snapshot`.
pub(super) fn open<'a>(
    first: &Builds<'a>,
    snapshot: &Snapshot,
    number: usize,
) -> Result<Option<Builds<'a>>> {
    let program = first.context.program;
    let mut builds = first.lane(number)?;
    builds.context.copy()?;
    let (main, scratch) = (first.context.scratch(), builds.context.scratch());
    let mut own = Snapshot::take(program, scratch)?.0;
    if !own.is_of_same_files(snapshot) {
        log::info!(
            "the program has changed since it was copied, so its mutants are built one at a time"
        );
        return Ok(None);
    }
    // Without a lock file of the user's, cargo might now choose other versions.
    let [from, to] = [main, scratch].map(|it| it.mirror(&program.root).join("Cargo.lock"));
    fs::copy(&from, to).cannot_use("copy", &from)?;
    own.begin_build(scratch)?;
    Ok(Some(builds))
}

pub(super) struct Lane<'l, 'a> {
    pub builds: &'l mut Builds<'a>,
    pub tests: &'l [Test],
    pub plan: Option<Arc<Plan<'a>>>,
    /// It runs cells on this many workers.
    pub jobs: usize,
}

impl Builder for Lane<'_, '_> {
    fn build(
        &mut self,
        mutant: usize,
        counts_fuel: bool,
    ) -> Result<Result<Workers<'_>, BuildFailure>> {
        let plan = self.plan.as_deref().filter(|_| counts_fuel);
        if let Err(failure) = self.builds.select_own(mutant, plan)? {
            return Ok(Err(failure));
        }
        let mut workers = workers(&mut self.builds.context, self.tests)?;
        workers.truncate(self.jobs);
        Ok(Ok(workers))
    }
}
