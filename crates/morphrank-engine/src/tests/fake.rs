//! Provides a backend that runs nothing. A function of the test says how each cell ends.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use morphrank_matrix::{Cause, Mutant, Outcome, Run};
use tempfile::TempDir;

use crate::internal::*;
use crate::{Progress, Result};

pub fn violation() -> Ending {
    Ending::Failed(Cause::Violation, "wrong".to_owned())
}

/// Describes one run of a relation.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub relation: usize,
    pub request: Request,
    /// Counts the calls before this one.
    pub number: usize,
}

impl Call {
    pub fn mutant(&self) -> Option<usize> {
        self.request.mutant
    }
}

type Behaviour = dyn Fn(&Call) -> Result<Attempt> + Send + Sync;

/// Its mutants are named m0, m1 and so on, and its relations r0, r1 and so on.
#[derive(Clone)]
pub struct Fake {
    pub placements: Vec<Placement>,
    /// Holds the sites that each relation reaches unmutated.
    pub reach: Vec<Vec<u32>>,
    pub sharing: Sharing,
    pub fixes_randomness: bool,
    pub optimising_cost: u64,
    pub optimising_parts: Vec<OptimisingPart>,
    /// Holds what the last run has said that the optimised build needs.
    pub optimised_mutants: Arc<Mutex<HashSet<usize>>>,
    /// These are the hashes of the functions, of the relations, and of what all cells share.
    pub functions: Vec<u64>,
    pub relation_code: Vec<u64>,
    pub data: u64,
    pub build_failures: Vec<(usize, BuildFailure)>,
    pub behaviour: Arc<Behaviour>,
    pub calls: Arc<Mutex<Vec<Call>>>,
    pub options: Options,
}

impl Fake {
    /// All mutants are switched at site 0, which every relation reaches.
    pub fn new(
        mutants: usize,
        relations: usize,
        ending: impl Fn(&Call) -> Ending + Send + Sync + 'static,
    ) -> Self {
        Self {
            placements: vec![Placement::Switched { site: 0 }; mutants],
            reach: vec![vec![0]; relations],
            sharing: Sharing::Nothing,
            fixes_randomness: true,
            optimising_cost: 1,
            optimising_parts: Vec::new(),
            optimised_mutants: Arc::default(),
            functions: vec![0, 1, 2, 3],
            relation_code: vec![0; relations],
            data: 0,
            build_failures: Vec::new(),
            behaviour: Arc::new(move |call| Ok(Attempt::new(ending(call)))),
            calls: Arc::default(),
            options: Options::new("unused".into(), 1),
        }
    }

    pub fn try_run(&self, folder: Option<&TempDir>) -> Result<FinishedRun> {
        self.calls.lock().unwrap().clear();
        let store = folder.map(|it| RunStore::open(it.path())).transpose()?;
        let finished = run(&mut self.clone(), &self.options, store.as_ref(), &Silent)?;
        store
            .iter()
            .try_for_each(|it| it.save(&finished.run, &finished.details))?;
        Ok(finished)
    }

    pub fn run_in(&self, folder: &TempDir) -> FinishedRun {
        self.try_run(Some(folder)).unwrap()
    }

    /// Gives the rows of a run that keeps nothing.
    pub fn rows(&self) -> Vec<String> {
        rows(&self.try_run(None).unwrap().run)
    }

    /// Gives each mutant and relation that the last run ran, sorted.
    pub fn cells_run(&self) -> Vec<(usize, usize)> {
        let calls = self.calls.lock().unwrap();
        let mut cells = Vec::from_iter(
            calls
                .iter()
                .filter_map(|it| Some((it.mutant()?, it.relation))),
        );
        cells.sort_unstable();
        cells.dedup();
        cells
    }
}

/// Writes each row as a letter for each relation: the first of a kill's cause, `.` for a pass, `-`
/// for not reached, `?` for not run and `!` for an error.
pub fn rows(run: &Run) -> Vec<String> {
    let row = |row: &morphrank_matrix::Row| {
        let mut letters = vec!['-'; run.relations.len()];
        for cell in &row.cells {
            letters[cell.relation as usize] = match cell.outcome {
                Outcome::Passed => '.',
                Outcome::NotRun => '?',
                Outcome::Error => '!',
                Outcome::Killed(cause) => format!("{cause:?}").remove(0),
            };
        }
        letters.into_iter().collect()
    };
    run.rows.iter().map(row).collect()
}

struct Silent;

impl Progress for Silent {
    fn phase(&self, _: &str, _: Option<usize>) {}
    fn step(&self) {}
}

impl Backend for Fake {
    fn describe(&self) -> Description {
        let mutant = |number| Mutant {
            id: format!("m{number}"),
            name: format!("m{number}"),
            ..Mutant::default()
        };
        Description {
            mutants: (0..self.placements.len()).map(mutant).collect(),
            records_reach: true,
            fixes_randomness: self.fixes_randomness,
            ..Description::default()
        }
    }

    fn inputs(&mut self) -> Result<Vec<Input>> {
        let code = (&self.functions, &self.relation_code);
        Ok(vec![
            Input::new(InputKind::Sources, "data", &self.data),
            Input::new(InputKind::Sources, "code", &code).itemised(),
        ])
    }

    fn build(&mut self, _: &dyn Progress) -> Result<Built> {
        Ok(Built {
            placements: self.placements.clone(),
            optimising_cost: Some(self.optimising_cost),
            ..Built::default()
        })
    }

    fn relations(&mut self) -> Result<Vec<Relation>> {
        let relation = |id| Relation::new(id, format!("r{id}"), RelationKind::Command);
        Ok((0..self.reach.len()).map(relation).collect())
    }

    fn workers(&mut self, _: Build) -> Result<Workers<'_>> {
        let worker = |_| Box::new(&*self) as Box<dyn Worker>;
        Ok((0..self.options.jobs).map(worker).collect())
    }

    fn optimising_parts(&self) -> Vec<OptimisingPart> {
        self.optimising_parts.clone()
    }

    fn optimise_only(&mut self, mutants: &HashSet<usize>) {
        self.optimised_mutants.lock().unwrap().clone_from(mutants);
    }

    fn dependencies(&self, relations: &[usize]) -> Option<Dependencies> {
        Some(Dependencies {
            common: 0,
            mutants: (0..self.placements.len() as u64).collect(),
            relations: relations.iter().map(|&it| self.relation_code[it]).collect(),
            functions: self.functions.clone(),
            ..Dependencies::default()
        })
    }
}

impl Worker for &Fake {
    fn load(&mut self, mutant: usize) -> Result<Result<(), BuildFailure>> {
        let failure = self.build_failures.iter().find(|it| it.0 == mutant);
        Ok(failure.map_or(Ok(()), |it| Err(it.1.clone())))
    }

    fn run(&mut self, relation: usize, request: &Request) -> Result<Attempt> {
        let call = {
            let mut calls = self.calls.lock().unwrap();
            let (request, number) = (*request, calls.len());
            *calls.push_mut(Call {
                relation,
                request,
                number,
            })
        };
        let mut attempt = (self.behaviour)(&call)?;
        attempt.sharing = self.sharing;
        attempt.reach.extend(&self.reach[relation]);
        attempt
            .reach
            .retain(|_| request.recording != Recording::Nothing);
        attempt.reach.sort_unstable();
        Ok(attempt)
    }
}
