//! Runs Python programs. `runner.py` collects pytest's tests once in each worker's copy, and forks
//! for each cell, with the mutant's code put into the functions that exist by then.

pub(crate) mod config;
mod copy;
mod ending;
mod inputs;
mod interpreter;
mod job;
mod lane;
pub(crate) mod layout;
mod leads;
pub(crate) mod program;
mod setup;
mod sites;
mod worker;

use self::job::Collection;
use self::lane::{Lane, Version};
use self::program::PythonProgram;
use self::setup::Setup;
use self::worker::{Column, PytestWorker};
use crate::backend::{
    Backend, Build, BuildFailure, Builder, Built, Dependencies, Description, Ending, Input,
    Placement, Relation, RelationKind, Worker, Workers,
};
use crate::config::options::Options;
use crate::progress::Progress;
use crate::{Error, Result};

const MOST_LISTED: usize = 5;

pub(crate) struct PytestBackend<'a> {
    /// They come first, so that their processes end before the scratch folder goes.
    lanes: Vec<Lane<'a>>,
    columns: Vec<Column>,
    /// The first collection reached these sites.
    early: Vec<u32>,
    setup: Setup<'a>,
}

impl<'a> PytestBackend<'a> {
    /// Finds the interpreter, locks a scratch folder, and copies the program into it once.
    pub fn open(program: &'a PythonProgram, options: &'a Options) -> Result<Self> {
        Ok(Self {
            lanes: Vec::new(),
            columns: Vec::new(),
            early: Vec::new(),
            setup: Setup::new(program, options)?,
        })
    }

    /// Collects the tests of the original, and makes the columns.
    fn collect(&mut self, has_probes: bool, is_confined: bool) -> Result<Collection> {
        self.add_lanes(1)?;
        let (setup, version) = (
            &self.setup,
            Version {
                mutant: None,
                has_probes,
            },
        );
        let mut session = self.lanes[0].session(setup, version, is_confined)?;
        // A later collection finds some modules compiled, and does not open them.
        self.early.clone_from(&session.early);
        if is_confined
            && !session
                .collection
                .as_ref()
                .is_ok_and(|it| it.errors.is_empty())
        {
            // The tests may need to write elsewhere, which the baseline then finds for each.
            session = self.lanes[0].session(setup, version, false)?;
        }
        let collection = match &session.collection {
            Ok(collection) if collection.errors.is_empty() => collection.clone(),
            Ok(collection) => {
                let errors = collection
                    .errors
                    .iter()
                    .take(MOST_LISTED)
                    .map(|(file, error)| format!("{file} cannot be collected:\n{error}"));
                return Err(not_collected(setup, Vec::from_iter(errors).join("\n\n")));
            }
            Err(failure) => {
                return Err(not_collected(
                    setup,
                    match &failure.ending {
                        Ending::Failed(_, text) => format!("pytest {text}"),
                        _ => "pytest did not finish collecting the tests in 10 minutes".to_owned(),
                    },
                ));
            }
        };
        if collection.columns.is_empty() {
            return Err(Error::NoUsableRelation(format!(
                "pytest finds no test in {}; write one in a file such as `test_{}.py`, or name the tests after `--`",
                setup.program.root.display(),
                setup.program.name().replace('-', "_")
            )));
        }
        self.early.extend(&session.early);
        self.early.sort_unstable();
        self.early.dedup();
        let column = |name: &String| Column {
            runs_serially: setup
                .program
                .config
                .serial
                .iter()
                .any(|it| it.is_match(name))
                .into(),
            name: name.clone(),
        };
        self.columns = collection.columns.iter().map(column).collect();
        Ok(collection)
    }

    fn add_lanes(&mut self, count: usize) -> Result<()> {
        for number in self.lanes.len()..count {
            self.lanes.push(Lane::new(&self.setup, number)?);
        }
        Ok(())
    }

    fn on_lanes(&mut self, count: usize, version: Version) -> Result<Vec<PytestWorker<'_, 'a>>> {
        self.add_lanes(count)?;
        let (setup, columns) = (&self.setup, &self.columns[..]);
        Ok(self
            .lanes
            .iter_mut()
            .take(count)
            .map(|lane| PytestWorker {
                setup,
                columns,
                lane,
                version,
            })
            .collect())
    }

    fn jobs(&self) -> usize {
        let cells = self.columns.len() * self.setup.sites.of_mutants.len();
        self.setup.options.jobs.min(cells).max(1)
    }

    fn alone(
        &mut self,
        mutant: usize,
        has_probes: bool,
    ) -> Result<Result<Workers<'_>, BuildFailure>> {
        let mut workers = self.on_lanes(
            self.jobs(),
            Version {
                mutant: Some(mutant),
                has_probes,
            },
        )?;
        Ok(workers[0].start()?.map(|()| boxed(workers)))
    }
}

fn boxed<'w>(workers: Vec<PytestWorker<'w, '_>>) -> Workers<'w> {
    workers
        .into_iter()
        .map(|it| Box::new(it) as Box<dyn Worker>)
        .collect()
}

fn not_collected(setup: &Setup<'_>, output: String) -> Error {
    Error::DoesNotBuild {
        command: format!("{} -m pytest --collect-only", setup.interpreter.path.display()),
        output,
        hint: "--python chooses another interpreter, and `-- --ignore=FILE` leaves a file out. If that command passes, \
               the tests may need .git, your home folder or a file beside the project, which its copy lacks."
            .to_owned(),
    }
}

impl Backend for PytestBackend<'_> {
    fn describe(&self) -> Description {
        self.setup.program.describe(self.setup.options)
    }

    fn inputs(&mut self) -> Result<Vec<Input>> {
        inputs::of(&self.setup)
    }

    fn build(&mut self, _: &dyn Progress) -> Result<Built> {
        let has_probes = !self.setup.options.cells.no_switch;
        let collection = self.collect(has_probes, self.setup.is_confined())?;
        let setup = &self.setup;
        let placements = setup.sites.placements(
            setup.program,
            (&collection.tests, &collection.syntax_errors),
            has_probes.then_some(&self.early),
        );
        let count = |test: fn(&&Placement) -> bool| placements.iter().filter(test).count();
        let (switched, alone) = (
            count(|it| matches!(it, Placement::Switched { .. })),
            count(|it| matches!(it, Placement::Alone(_))),
        );
        log::info!("mutants: {switched} go into a running interpreter, and {alone} need a new one");
        let slow = collection.obstacle.iter().map(|it| {
            format!(
                "collecting the tests {it}, so each cell starts a new interpreter, which is slow"
            )
        });
        let refused = collection
            .syntax_errors
            .values()
            .map(|it| format!("this Python refuses a file, so its mutants are unviable: {it}"));
        let warnings = Vec::from_iter(slow.inspect(|it| log::warn!("{it}")).chain(refused));
        Ok(Built {
            leads: leads::leads(setup.program, &setup.sites, &placements),
            placements,
            warnings,
            has_probes,
            ran_program: !self.early.is_empty(),
            compiler: format!(
                "Python {}",
                setup
                    .interpreter
                    .version
                    .split(' ')
                    .next()
                    .unwrap_or_default()
            ),
            scratch: Some(setup.scratch.path.clone()),
            ..Built::default()
        })
    }

    fn relations(&mut self) -> Result<Vec<Relation>> {
        if self.columns.is_empty() {
            self.collect(false, false)?;
        }
        let relation =
            |(id, it): (usize, &Column)| Relation::new(id, it.name.clone(), RelationKind::Command);
        Ok(self.columns.iter().enumerate().map(relation).collect())
    }

    fn workers(&mut self, build: Build) -> Result<Workers<'_>> {
        let has_probes = build != Build::Plain && !self.setup.options.cells.no_switch;
        self.on_lanes(
            self.jobs(),
            Version {
                mutant: None,
                has_probes,
            },
        )
        .map(boxed)
    }

    fn dependencies(&self, relations: &[usize]) -> Option<Dependencies> {
        let columns = Vec::from_iter(self.columns.iter().map(|it| it.name.as_str()));
        Some(inputs::dependencies(
            &self.setup,
            &columns,
            relations,
            &self.early,
        ))
    }

    fn build_alone(&mut self, mutant: usize) -> Result<Result<Workers<'_>, BuildFailure>> {
        self.alone(mutant, false)
    }

    fn build_counting(&mut self, mutant: usize) -> Result<Result<Workers<'_>, BuildFailure>> {
        self.alone(mutant, !self.setup.options.cells.no_switch)
    }

    fn builders(&mut self, count: usize) -> Result<Vec<Box<dyn Builder + '_>>> {
        let lanes = self.on_lanes(
            count,
            Version {
                mutant: None,
                has_probes: false,
            },
        )?;
        Ok(lanes
            .into_iter()
            .map(|it| Box::new(it) as Box<dyn Builder>)
            .collect())
    }
}
