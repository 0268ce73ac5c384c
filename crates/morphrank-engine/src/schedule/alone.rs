//! Runs the mutants that need a build of their own.

use morphrank_matrix::{Cell, Outcome};

use super::{Schedule, complete};
use crate::Result;
use crate::batch::{Batch, CHECK_RATIO, Filled};
use crate::cells::Binaries;
use crate::column::Column;
use crate::draw::Draw;
use crate::table::Job;

impl Schedule<'_> {
    /// Each mutant comes with its job in each draw, and is built once for all of them.
    pub(super) fn run_alone(
        &self,
        draws: &mut [Draw<'_>],
        mutants: Vec<Vec<(usize, Job)>>,
    ) -> Result<()> {
        if mutants.is_empty() || self.is_late() {
            return Ok(());
        }
        self.progress
            .phase("building mutants alone", Some(mutants.len()));
        // Here a check may cost a build, as a row does.
        for lot in mutants.chunks(CHECK_RATIO as usize) {
            let mut batches: Vec<Batch<'_>> = draws.iter().map(|_| Batch::new()).collect();
            for jobs in lot.iter().take_while(|_| self.may_start_a_row()) {
                self.run_one_alone(draws, jobs, &mut batches)?;
                self.progress.step();
            }
            let killers = batches
                .iter()
                .zip(&*draws)
                .flat_map(|(it, draw)| it.killers(&draw.table.columns));
            let killers: Vec<&Column> = killers.collect();
            self.recheck_after_builds(killers)?;
            for (draw, batch) in draws.iter_mut().zip(batches) {
                self.commit(draw, &batch)?;
                batch
                    .rows
                    .into_iter()
                    .for_each(|row| draw.set(row.job, row.cells));
            }
        }
        Ok(())
    }

    /// The binaries from before spare a build, unless one of `killers` fails in them.
    fn recheck_after_builds(&self, mut killers: Vec<&Column>) -> Result<()> {
        if !killers.is_empty()
            && let Some(binaries) = self.builder.kept()?
        {
            let failures = self.pool.map(&killers, |worker, it| {
                it.unmutated_failure(worker, &binaries)
            })?;
            let failing = killers.iter().zip(failures).filter(|it| it.1.is_some());
            killers = failing.map(|it| *it.0).collect();
        }
        if !killers.is_empty() {
            let binaries = self.builder.unmutated()?;
            self.pool
                .map(&killers, |worker, it| it.recheck(worker, &binaries))?;
        }
        Ok(())
    }

    fn run_one_alone<'j>(
        &self,
        draws: &mut [Draw<'_>],
        jobs: &'j [(usize, Job)],
        batches: &mut [Batch<'j>],
    ) -> Result<()> {
        let mutation = &self.pool.shop.program.sources.mutations[jobs[0].1.index];
        let binaries = match self.builder.mutated(mutation)? {
            Ok(binaries) => binaries,
            Err(unviable) => {
                return jobs
                    .iter()
                    .try_for_each(|(number, job)| draws[*number].set_unviable(job, &unviable));
            }
        };
        let fill = |(number, job): &(usize, Job)| {
            let filler = self.filler(&draws[*number], &binaries, job);
            complete(job, |columns| filler.fill_on(self.pool, columns))
        };
        let rows: Vec<Vec<Cell>> = jobs.iter().map(fill).collect::<Result<_>>()?;
        let mut unmutated = None;
        for ((number, job), mut cells) in jobs.iter().zip(rows) {
            let columns = &draws[*number].table.columns;
            for cell in cells.iter_mut().filter(|it| it.outcome.is_kill()) {
                let column = &columns[cell.relation as usize];
                if let Some(reason) = self.why_spoilt(column, &mut unmutated)? {
                    (cell.outcome, cell.detail) = (Outcome::Error, Some(reason));
                }
            }
            let detours = Vec::new();
            batches[*number].add(
                Filled {
                    job,
                    cells,
                    detours,
                },
                columns,
            );
        }
        Ok(())
    }

    /// After a kill by a mutant that was built alone. Any worker's resource may be the spoilt one.
    fn why_spoilt(
        &self,
        column: &Column,
        unmutated: &mut Option<Binaries>,
    ) -> Result<Option<String>> {
        if !column.test.shares_state() {
            return Ok(None);
        }
        let binaries = match unmutated {
            Some(binaries) => binaries,
            None => unmutated.insert(self.builder.unmutated()?),
        };
        let on_worker = |number| {
            column
                .unmutated_failure(&mut self.pool.worker(number), binaries)
                .transpose()
        };
        (0..self.pool.shop.settings.jobs)
            .find_map(on_worker)
            .transpose()
    }
}
