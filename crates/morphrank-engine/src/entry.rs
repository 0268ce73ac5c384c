//! Opens the backend for each kind of program, with what the lab adds to it.

use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

use morphrank_matrix::Run;
use morphrank_matrix::details::RunDetails;

use crate::backend::Backend;
use crate::backends::cargo::CargoBackend;
use crate::backends::cargo::program::Program;
use crate::backends::cargo::proof::Proofs;
use crate::backends::commands::CommandsBackend;
use crate::backends::commands::config::Project;
use crate::backends::commands::mutants::Mutants;
use crate::backends::pytest::PytestBackend;
use crate::backends::pytest::program::PythonProgram;
use crate::check::CheckPlan;
use crate::config::file::Config;
use crate::config::options::Options;
use crate::files::text::read_text;
use crate::fill::journal::RunStore;
use crate::lab::oracles::{self, Oracles};
use crate::lab::{Checked, Models};
use crate::progress::Progress;
use crate::run::FinishedRun;
use crate::{Result, check, run, survivors};

/// There is one variant for each backend.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum AnyProgram<'a> {
    Cargo(&'a Program),
    Commands(&'a Project, &'a Mutants),
    Python(&'a PythonProgram),
}

impl AnyProgram<'_> {
    /// Fills the kill matrix. With a `store`, rows are committed to it and reused from it.
    pub fn run(
        self,
        options: &Options,
        store: Option<&RunStore>,
        progress: &dyn Progress,
    ) -> Result<FinishedRun> {
        let options = &self.completed(options);
        self.with_backend(options, Models::default(), false, |backend, oracles| {
            let mut finished = run::run(backend, options, store, progress)?;
            for run in finished.repeats.iter_mut().chain([&mut finished.run]) {
                oracles.inspect(|it| it.add_to_run(run));
            }
            Ok(finished)
        })
    }

    /// Runs the relations unmutated, those in `order` first. The budget starts when the build is done.
    pub fn check(
        self,
        options: &Options,
        order: &[String],
        budget: Option<Duration>,
        models: Models<'_>,
        progress: &dyn Progress,
    ) -> Result<Vec<Checked>> {
        let plan = CheckPlan {
            order,
            budget,
            ..CheckPlan::default()
        };
        self.check_by(plan, options, models, progress)
    }

    /// Runs the relations unmutated, as the plan says.
    pub fn check_by(
        self,
        plan: CheckPlan<'_>,
        options: &Options,
        models: Models<'_>,
        progress: &dyn Progress,
    ) -> Result<Vec<Checked>> {
        let options = &self.completed(options);
        self.with_backend(
            options,
            models,
            plan.budget.is_some(),
            |backend, oracles| {
                let verdicts = check::check(backend, options, plan, progress)?;
                let checked = verdicts.into_iter().map(|(relation, verdict)| {
                    let mut checked = Checked {
                        name: relation.label(),
                        verdict,
                        model: None,
                        notes: Vec::new(),
                    };
                    oracles.inspect(|it| it.add_to_check(&mut checked));
                    checked
                });
                Ok(checked.collect())
            },
        )
    }

    /// Looks for new inputs for the program's mutants, which all survived the run with these `details`.
    /// Gives the number of those that got none.
    pub fn search(
        self,
        options: &Options,
        time: Duration,
        details: &mut RunDetails,
        progress: &dyn Progress,
    ) -> Result<usize> {
        let options = &self.completed(options);
        self.with_backend(options, Models::default(), false, |backend, _| {
            survivors::search(backend, options, time, details, progress)
        })
    }

    /// Adds the test arguments that the program's own files give.
    fn completed(self, options: &Options) -> Options {
        let mut options = options.clone();
        match self {
            Self::Cargo(program) => options.test_args.extend(program.test_args.iter().cloned()),
            Self::Python(program) => drop(
                options
                    .test_args
                    .splice(..0, program.config.test_args.clone()),
            ),
            Self::Commands(..) => {}
        }
        options
    }

    /// Gives the run of a program that has no mutant. It is `None` where there must always be one.
    pub fn empty_run(self, options: &Options) -> Option<Run> {
        let description = match self {
            Self::Cargo(program) => program.describe(),
            Self::Python(program) => program.describe(options),
            Self::Commands(..) => return None,
        };
        Some(run::empty_run(&description, options))
    }

    fn with_backend<T>(
        self,
        options: &Options,
        models: Models<'_>,
        has_budget: bool,
        work: impl FnOnce(&mut dyn Backend, Option<&Oracles>) -> Result<T>,
    ) -> Result<T> {
        match self {
            Self::Cargo(program) => {
                let oracles = &Oracles::new(program, models, has_budget)?;
                work(
                    &mut CargoBackend::open(program, options, oracles)?,
                    Some(oracles),
                )
            }
            Self::Commands(project, mutants) => {
                work(&mut CommandsBackend::open(project, mutants, options)?, None)
            }
            Self::Python(program) => work(&mut PytestBackend::open(program, options)?, None),
        }
    }
}

impl Program {
    /// Compares the optimised code of the mutants, which are of the run with these `details`. It is
    /// internal to morphrank's crates.
    #[doc(hidden)]
    pub fn prove(
        &self,
        options: &Options,
        details: &RunDetails,
        progress: &dyn Progress,
    ) -> Result<Proofs> {
        let mut backend = CargoBackend::open(self, options, &())?;
        survivors::require_unedited(&mut backend, options, details)?;
        backend.prove(progress)
    }

    /// Measures the coverage and the diversity of each relation of the run with these `details`. It is
    /// internal to morphrank's crates.
    #[doc(hidden)]
    pub fn baselines(
        &self,
        options: &Options,
        details: &RunDetails,
        progress: &dyn Progress,
    ) -> Result<morphrank_matrix::baselines::Baselines> {
        let options = &AnyProgram::Cargo(self).completed(options);
        let oracles = &Oracles::new(self, Models::default(), false)?;
        let mut backend = CargoBackend::open(self, options, oracles)?;
        survivors::require_unedited(&mut backend, options, details)?;
        backend.baselines(progress)
    }

    /// Builds the first mutant as a plain edit, and starts `debugger` on one relation. It is internal
    /// to morphrank's crates.
    #[doc(hidden)]
    pub fn debug(
        &self,
        options: &Options,
        relation: &str,
        debugger: &[String],
        progress: &dyn Progress,
    ) -> Result<ExitStatus> {
        let options = &AnyProgram::Cargo(self).completed(options);
        CargoBackend::open(self, options, &())?.debug(relation, debugger, progress)
    }
}

impl Config {
    pub fn load(path: &Path) -> Result<Self> {
        Self::parse(path, read_text(path)?)
    }

    /// Reads `text` as if the file at `path` held it.
    pub fn parse(path: &Path, text: String) -> Result<Self> {
        Self::read(path, text, oracles::TABLES, true)
    }

    /// Leaves out the patches, which an edit to the program can make stale. It is internal to
    /// morphrank's crates.
    #[doc(hidden)]
    pub fn without_patches(mut self) -> Self {
        self.patches.clear();
        self
    }

    /// Reads the subjects alone, with none of their relations.
    pub fn load_subjects(path: &Path) -> Result<Self> {
        Self::read(path, read_text(path)?, oracles::TABLES, false)
    }
}
