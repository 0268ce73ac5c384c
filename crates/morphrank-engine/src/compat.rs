//! Keeps the released names, paths and types working, as thin wrappers of today's.
//!
//! Nothing else in this crate uses them.

use std::path::PathBuf;
use std::time::Duration;

use morphrank_matrix::{Run, Shard};
use regex::Regex;

use crate::config::options::{CellSettings, Options};
use crate::entry::AnyProgram;
use crate::fill::journal::RunStore;
use crate::{Checked, Models, Optimise, Program, Progress, Result, Verification};

/// This is `morphrank.toml`, checked, with its catalog entries written out.
pub use crate::config::file::Config as Study;

/// Says how a run is to be made.
#[derive(Clone, Debug)]
pub struct Settings {
    pub jobs: usize,
    pub seed: u64,
    pub first_kill: bool,
    /// The inputs are drawn this many times, from the seed and those after it.
    pub repeats: u64,
    /// A declared relation runs all its inputs, not only those up to the first that fails.
    pub count_failures: bool,
    /// This many mutants are checked against plain edits.
    pub verify: usize,
    /// Every mutant gets a build of its own.
    pub no_switch: bool,
    /// Every cell starts a process, as on the systems that have no fork server.
    pub no_fork: bool,
    /// The mutants that need a build of their own are left out.
    pub switched_only: bool,
    /// If there are any, a relation's name must match one.
    pub relations: Vec<Regex>,
    /// These choose tests, as they do after `cargo test --`.
    pub test_args: Vec<String>,
    /// By default, a cell's time limit follows from the relation's unmutated run.
    pub timeout: Option<Duration>,
    /// By default, the time limit of a mutant's build follows from the first build.
    pub build_timeout: Option<Duration>,
    pub memory_mib: u64,
    /// This folder is left out of the program's copy.
    pub run_folder: PathBuf,
    /// Builds are kept here, in place of the default folder.
    pub cache: Option<PathBuf>,
    pub reuse: Reuse,
    pub optimise: Optimise,
    pub shard: Option<Shard>,
    /// No row starts later than this after the run did, except the first.
    pub time_limit: Option<Duration>,
}

/// Says what a run does with the rows in its run folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reuse {
    /// It does not touch the folder.
    Off,
    /// It commits each row, and takes over only those of its own interrupted attempts.
    Fresh,
    /// It commits each row, and takes over every cell that still holds.
    On,
}

#[doc(hidden)]
impl From<&Settings> for Options {
    fn from(settings: &Settings) -> Self {
        Self {
            cells: CellSettings {
                timeout: settings.timeout,
                build_timeout: settings.build_timeout,
                memory_mib: settings.memory_mib,
                count_failures: settings.count_failures,
                no_switch: settings.no_switch,
                no_fork: settings.no_fork,
                optimise: settings.optimise,
                ..CellSettings::default()
            },
            jobs: settings.jobs,
            first_kill: settings.first_kill,
            repeats: settings.repeats,
            verify: settings.verify,
            switched_only: settings.switched_only,
            relations: settings.relations.clone(),
            test_args: settings.test_args.clone(),
            cache: settings.cache.clone(),
            fresh: settings.reuse == Reuse::Fresh,
            shard: settings.shard,
            time_limit: settings.time_limit,
            ..Self::new(settings.run_folder.clone(), settings.seed)
        }
    }
}

pub struct Finished {
    pub run: Run,
    /// These have the same mutants, on inputs that were drawn again.
    pub repeats: Vec<Run>,
    pub verification: Verification,
}

pub fn run(program: &Program, settings: &Settings, progress: &dyn Progress) -> Result<Finished> {
    let store = (settings.reuse != Reuse::Off).then(|| RunStore::open(&settings.run_folder));
    let store = store.transpose()?;
    let finished = AnyProgram::Cargo(program).run(&settings.into(), store.as_ref(), progress)?;
    Ok(Finished {
        run: finished.run,
        repeats: finished.repeats,
        verification: finished.verification,
    })
}

/// Gives the run of a program that has no mutant.
pub fn empty_run(program: &Program, settings: &Settings) -> Run {
    crate::run::empty_run(&program.describe(), &settings.into())
}

/// Relations in `order` run first. The budget starts when the build is done.
pub fn check(
    program: &Program,
    settings: &Settings,
    order: &[String],
    budget: Option<Duration>,
    models: Models<'_>,
    progress: &dyn Progress,
) -> Result<Vec<Checked>> {
    AnyProgram::Cargo(program).check(&settings.into(), order, budget, models, progress)
}

/// Runs programs in any language. Mutants come as files, and each relation is a shell command.
pub mod external {
    use super::*;
    pub use crate::backends::commands::config::Project;
    pub use crate::backends::commands::mutants::Mutants;

    /// Gives one whole run for each of the settings' repeats, and does not touch the run folder.
    pub fn run(
        project: &Project,
        mutants: &Mutants,
        settings: &Settings,
        progress: &dyn Progress,
    ) -> Result<Vec<Run>> {
        let options = Options {
            verify: 0,
            shard: None,
            time_limit: None,
            ..settings.into()
        };
        let finished = AnyProgram::Commands(project, mutants).run(&options, None, progress)?;
        Ok([finished.run].into_iter().chain(finished.repeats).collect())
    }

    /// Those in `order` run first. The budget starts when the build is done.
    pub fn check(
        project: &Project,
        settings: &Settings,
        order: &[String],
        budget: Option<Duration>,
        progress: &dyn Progress,
    ) -> Result<Vec<Checked>> {
        let (options, models) = (&settings.into(), Models::default());
        AnyProgram::Commands(project, &Mutants::default())
            .check(options, order, budget, models, progress)
    }
}

/// Counts what executions do: to train a classifier, to use it as an oracle, and in the field.
#[cfg(feature = "learning")]
pub mod classify {
    use super::*;
    pub use crate::lab::classify::{Recorded, Wanted, emit, read_model};

    /// Tries mutants in a seeded order, each in a build of its own, until enough are of use.
    pub fn record(
        program: &Program,
        settings: &Settings,
        wanted: &Wanted,
        progress: &dyn Progress,
    ) -> Result<Recorded> {
        crate::lab::classify::record(program, &settings.into(), wanted, progress)
    }
}

/// Runs a generated config on the unmutated program, one subject at a time.
pub mod trial {
    use super::*;
    pub use crate::lab::trial::{Crate, Fault, LineErrors, Subject};

    /// Builds the program with its config, and gives `work` each subject in turn, by its number.
    /// The results come in that order.
    pub fn each_subject<T: Send>(
        program: &Program,
        settings: &Settings,
        work: impl Fn(usize, &mut Subject<'_, '_>) -> Result<T> + Sync,
    ) -> Result<Result<Vec<T>, LineErrors>> {
        crate::lab::trial::each_subject(program, &settings.into(), work)
    }
}

/// Reads other config files that declare relations in the same form.
pub mod syntax {
    use toml::Spanned;

    use crate::Result;
    pub use crate::config::reader::{Names, Reader, quoted, suggestion};
    pub use crate::config::snippet::{Prepared, Snippet, prepare};
    pub use crate::files::text::read_text;

    #[derive(Clone, Debug)]
    pub struct Relation {
        pub name: String,
        /// This share of the cases may fail on the unmutated program.
        pub tolerate: f64,
        /// A relation with this rate is statistical: inputs that fail unmutated at that rate are replaced.
        pub false_alarms: Option<f64>,
        /// No relation that this module gives has one.
        pub oracle: Option<Oracle>,
        pub param: Option<Snippet>,
        pub when: Option<Snippet>,
        pub follow_ups: Vec<Snippet>,
        pub call: Option<Snippet>,
        pub holds: Snippet,
    }

    #[derive(Clone, Debug)]
    #[non_exhaustive]
    pub struct Oracle;

    impl Relation {
        pub fn line(&self) -> usize {
            self.holds.line
        }
    }

    impl Reader<'_> {
        pub fn catalog_relation(
            &self,
            used: &Spanned<String>,
            input: &Snippet,
            tolerate: f64,
        ) -> Result<Relation> {
            let relation = self.relation_from_catalog(used, input, tolerate)?;
            Ok(Relation {
                name: relation.name,
                tolerate: relation.tolerate,
                false_alarms: relation.false_alarms,
                oracle: None,
                param: relation.param,
                when: relation.when,
                follow_ups: relation.follow_ups,
                call: relation.call,
                holds: relation.holds,
            })
        }
    }
}
