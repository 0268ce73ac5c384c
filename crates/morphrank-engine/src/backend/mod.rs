//! Defines what the engine needs to know about one kind of program.
//!
//! A backend answers four questions, and decides no verdict:
//!
//! | Question | Methods |
//! |---|---|
//! | Which mutants and relations are there? | [`Backend::describe`], [`Backend::relations`] |
//! | What does the result of a cell depend on? | [`Backend::inputs`], [`Backend::dependencies`] |
//! | Make a mutant, or the original, ready to run. | [`Backend::build`], [`Backend::workers`], [`Worker::load`] |
//! | How does a relation end on it, within these limits? | [`Worker::run`] |
//!
//! Mutants are numbered by their place in [`Description::mutants`]. A *site* is a place in the
//! program at which a backend records reach, and the backend numbers sites as it likes.

mod attempt;
mod comparison;
mod inputs;
mod program;

use std::collections::{HashMap, HashSet};

pub use self::attempt::{
    Attempt, Cases, Confinement, Ending, FailedCase, Limits, Recording, Request, Sharing, Survey,
    Times, Trace,
};
pub use self::comparison::{Call, Comparing, Comparison};
pub(crate) use self::inputs::LateFiles;
pub use self::inputs::{Dependencies, Input, InputKind};
pub use self::program::{Built, Description, OptimisingPart, Placement, Relation, RelationKind};
use crate::progress::Progress;
use crate::{Error, Result};

/// The workers borrow their backend, so no build can replace what they are running.
pub type Workers<'a> = Vec<Box<dyn Worker + 'a>>;

/// A run calls the first five methods in the order in which they are written. `check` calls only
/// `relations` and `workers`.
pub trait Backend {
    fn describe(&self) -> Description;

    /// Hashes all that any cell depends on, apart from the options and the mutants themselves.
    ///
    /// It is called before anything is built. If nothing has changed, nothing is built or run.
    fn inputs(&mut self) -> Result<Vec<Input>>;

    /// Builds what the mutants share, and says where each can run.
    fn build(&mut self, progress: &dyn Progress) -> Result<Built>;

    /// Lists the relations. It is called once for each draw of the inputs.
    fn relations(&mut self) -> Result<Vec<Relation>>;

    /// Gives at least one worker, and at most one for each job.
    fn workers(&mut self, build: Build) -> Result<Workers<'_>>;

    /// Says which cells depend on the [itemised](Input::itemised) inputs. It is called once the
    /// relations with these ids have run unmutated.
    ///
    /// With `None`, every cell depends on every input.
    fn dependencies(&self, _relations: &[usize]) -> Option<Dependencies> {
        None
    }

    /// Acts as [`dependencies`](Self::dependencies) before any relation has run, so every file that
    /// one might open is among the late files. With `None`, no reach is kept between runs.
    fn early_dependencies(&self, _relations: &[usize]) -> Option<Dependencies> {
        None
    }

    /// Lets the build leave out relations that seem to reach no mutant, and tells whether it will.
    /// `entered` holds, by name, the hashes of the functions that each entered in an earlier run.
    fn leave_out_idle(&mut self, _entered: &HashMap<&str, &[u64]>) -> bool {
        false
    }

    /// Gives the listed relations that the build has left out, and that therefore cannot run. It
    /// gives `None` if it can no longer vouch for the list.
    fn unbuilt_relations(&self) -> Option<HashSet<usize>> {
        None
    }

    /// Takes [`leave_out_idle`](Self::leave_out_idle) back. The build and the list are then made again.
    fn leave_nothing_out(&mut self) {}

    /// Makes [`Build::Shared`] again with the dependencies that it has left out, and tells whether there were any.
    fn build_all_dependencies(&mut self) -> Result<bool> {
        Ok(false)
    }

    /// Counts these late files as opened, because a relation that would open them does not run.
    fn note_opened(&self, _files: &[u64]) {}

    /// Gives the inputs that only the unmutated runs have shown. It is called after
    /// [`dependencies`](Self::dependencies), which must cover them.
    fn inputs_read(&self) -> Vec<Input> {
        Vec::new()
    }

    /// Hashes again an input that the last run learned from its build or from
    /// [`inputs_read`](Self::inputs_read). It is called before the build.
    ///
    /// With `None`, the input is taken to have changed.
    fn input_now(&self, _kind: InputKind, _name: &str) -> Option<Input> {
        None
    }

    /// Gives what [`Build::Optimised`] can leave out. It is called once the relations are listed.
    fn optimising_parts(&self) -> Vec<OptimisingPart> {
        Vec::new()
    }

    /// Says, before [`Build::Optimised`] is first made, that it will run no other mutants than these.
    fn optimise_only(&mut self, _mutants: &HashSet<usize>) {}

    /// Makes [`Build::Optimised`], which runs these parts' relations as [`Build::Shared`] does. A later
    /// call names fewer.
    fn optimise_all_but(&mut self, _parts: &[OptimisingPart]) -> Result<()> {
        Ok(())
    }

    /// Says, for those mutants outside `reach` that it can, what kept the relations from them.
    fn obstacles(&self, _reach: &HashSet<u32>) -> HashMap<usize, String> {
        HashMap::new()
    }

    /// Builds one mutant as a plain edit. `--verify` uses this.
    fn build_alone(&mut self, mutant: usize) -> Result<Result<Workers<'_>, BuildFailure>> {
        let mut workers = self.workers(Build::Plain)?;
        workers.truncate(1);
        Ok(workers[0].load(mutant)?.map(|()| workers))
    }

    /// Acts as [`build_alone`](Self::build_alone), for [`Placement::Alone`]. The build may also count fuel.
    fn build_counting(&mut self, mutant: usize) -> Result<Result<Workers<'_>, BuildFailure>> {
        self.build_alone(mutant)
    }

    /// Gives up to `count` builders, which share the jobs out among themselves. With fewer than two,
    /// the mutants are built one after another.
    fn builders(&mut self, _count: usize) -> Result<Vec<Box<dyn Builder + '_>>> {
        Ok(Vec::new())
    }

    /// Builds a mutant, and then puts nonsense into its file and into what the build made of it. That
    /// shows whether the relations see the file at all. The workers run that version for the mutant.
    ///
    /// It gives `None` if the mutant does not build, or if the relations cannot miss the file.
    fn build_nonsense(&mut self, _mutant: usize, _extent: Nonsense) -> Result<Option<Workers<'_>>> {
        Ok(None)
    }
}

/// A builder has a copy of the program to itself, so it can build while the cells of the others run.
pub trait Builder: Send {
    /// Acts as [`Backend::build_counting`], or without `counts_fuel` as [`Backend::build_alone`].
    fn build(
        &mut self,
        mutant: usize,
        counts_fuel: bool,
    ) -> Result<Result<Workers<'_>, BuildFailure>>;
}

/// A worker runs one cell at a time, beside the other workers.
///
/// Each `relation` is a [`Relation::id`].
pub trait Worker: Send {
    /// Makes a mutant with [`Placement::InWorker`] ready. The original must stay ready too.
    fn load(&mut self, _mutant: usize) -> Result<Result<(), BuildFailure>> {
        Ok(Ok(()))
    }

    /// Runs a relation once. No run may see what an earlier one left in the program's files.
    fn run(&mut self, relation: usize, request: &Request) -> Result<Attempt>;

    /// Runs a [declared](RelationKind::Declared) relation unmutated, and finds its usable cases.
    fn survey(
        &mut self,
        _relation: usize,
        _request: &Request,
        _counts_false_alarms: bool,
    ) -> Result<Survey> {
        Err(Error::Bug(
            "this backend has no declared relations".to_owned(),
        ))
    }

    /// Runs declared relations of one subject, which may share its outputs.
    fn run_together(&mut self, cells: &[(usize, Request)]) -> Result<Vec<Attempt>> {
        let run = |(relation, request): &(usize, Request)| self.run(*relation, request);
        cells.iter().map(run).collect()
    }

    /// Describes the case on which a declared relation failed, and with `shrinks` a smaller one.
    fn explain(
        &mut self,
        _relation: usize,
        _request: &Request,
        _failure: &Attempt,
        _shrinks: bool,
    ) -> Result<Option<String>> {
        Ok(None)
    }

    /// Looks for an input on which a switched mutant's output differs from the original's.
    fn compare(&mut self, _comparing: &Comparing) -> Result<Comparison> {
        Ok(Comparison::default())
    }

    /// Calls a declared relation's subject on its first `count` cases, each in a new process.
    fn call_apart(
        &mut self,
        _relation: usize,
        _request: &Request,
        _count: usize,
    ) -> Result<Vec<Call>> {
        Ok(Vec::new())
    }
}

/// Each of these builds can run the original. A backend with one build ignores the difference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Build {
    /// It also runs the mutants that are switched, or that a worker loads.
    Shared,
    /// It runs the same mutants faster. It is asked for only with a [`Built::optimising_cost`].
    Optimised,
    /// It is whichever of those two costs least now.
    Switching,
    /// It is the program as the user would build it.
    Plain,
    /// It is whichever costs least now. A failure in it is confirmed in the plain build.
    Cheapest,
}

/// Says which of a build's products [`Backend::build_nonsense`] spoils.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Nonsense {
    /// It spoils those whose content the mutant changes.
    ChangedProducts,
    /// It spoils all that the mutant's build writes.
    AllProducts,
}

/// Says why a mutant has no build.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BuildFailure {
    /// The compiler rejects the source, and always will.
    Rejected(String),
    /// The mutant is the likely cause, but the build may pass another time.
    Doubtful(String),
    /// The failure says nothing about the mutant.
    Inconclusive(String),
}

impl BuildFailure {
    pub fn reason(&self) -> &str {
        match self {
            Self::Rejected(reason) | Self::Doubtful(reason) | Self::Inconclusive(reason) => reason,
        }
    }
}
