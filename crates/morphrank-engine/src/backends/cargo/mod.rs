//! Runs Rust programs. It copies the workspace, compiles the mutants in behind switches, and forks
//! a test binary for each cell.

mod baselines;
mod binary;
pub(crate) mod builds;
mod cells;
mod comparing;
pub(crate) mod compiler;
mod configuration;
pub(crate) mod context;
mod debugging;
mod dep_info;
mod dependencies;
pub(crate) mod doctests;
pub(crate) mod driver;
mod ending;
pub(crate) mod extension;
pub(crate) mod harness;
mod invocation;
mod lanes;
pub(crate) mod library;
mod library_package;
mod listings;
mod lock_file;
mod optimising;
mod platform;
pub(crate) mod program;
pub(crate) mod proof;
mod purity;
mod refusal;
pub(crate) mod roles;
mod scratch;
mod small_dependencies;
mod snapshot;
pub(crate) mod standalone;
pub(crate) mod suite;
pub(crate) mod survey;
mod switched;
pub(crate) mod test;
mod tripwire;
mod unmutated;
mod unused;
mod warm_start;
pub(crate) mod worker;
pub(crate) mod workspace;

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use morphrank_mutate::{Body, Lessons, Plan, hash};

use self::builds::Builds;
use self::context::RunContext;
use self::driver::Cargo;
use self::extension::Extension;
use self::lanes::{Lane, MOST_LANES};
use self::listings::Listings;
use self::program::Program;
use self::program::wanted::WantedBinaries;
use self::snapshot::Snapshot;
use self::switched::Refusals;
use self::test::Test;
use crate::Result;
use crate::backend::{
    Backend, Build, BuildFailure, Builder, Built, Dependencies, Description, Input, InputKind,
    OptimisingPart, Relation, Workers,
};
use crate::config::options::Options;
use crate::progress::Progress;

pub(crate) struct CargoBackend<'a> {
    program: &'a Program,
    /// These lie inside the folder of `builds`, and so are dropped first.
    lanes: Vec<Builds<'a>>,
    builds: Builds<'a>,
    /// It is empty until the inputs are asked for.
    snapshot: Snapshot,
    /// The index is the relation's id. Each draw adds its own, since it has its own cases.
    tests: Vec<Test>,
    code: OnceCell<dependencies::Code>,
    /// It waits here for the build, if it was needed earlier.
    first_plan: Option<Plan<'a>>,
    /// This is a hash of the inputs that the shared build has shown.
    late_inputs: u64,
    /// Holds the test binaries that the build leaves out as idle.
    left_out: Option<Listings>,
}

impl<'a> CargoBackend<'a> {
    pub fn open(
        program: &'a Program,
        options: &'a Options,
        extension: &'a dyn Extension,
    ) -> Result<Self> {
        Ok(Self {
            program,
            lanes: Vec::new(),
            builds: Builds::new(RunContext::open(program, options, extension)?),
            snapshot: Snapshot::default(),
            tests: Vec::new(),
            code: OnceCell::new(),
            first_plan: None,
            late_inputs: 0,
            left_out: None,
        })
    }

    /// The snapshot must have been taken.
    fn take_first_plan(&mut self) -> Plan<'a> {
        let make = || switched::first_plan(self.program, &self.snapshot.rust_files);
        self.first_plan.take().unwrap_or_else(make)
    }

    fn build_from(&mut self, plan: Plan<'a>, progress: &dyn Progress) -> Result<Built> {
        let mut built = self.builds.build_shared(plan, progress)?;
        let Cargo {
            scratch, products, ..
        } = &self.builds.context.cargo;
        (self.snapshot).end_build(self.program, scratch, products, &mut built)?;
        unmutated::account(self.program, scratch, products, &mut built);
        Ok(built)
    }

    /// Hashes what only a build shows to matter: dependencies, variables, files that it reads, and
    /// functions that it runs.
    fn hash_late_inputs(&self, built: &Built) -> u64 {
        let bodies = self.builds.switched.iter().flat_map(|switched| {
            let ran = (0..)
                .zip(&switched.bodies)
                .filter(|it| switched.build_time.contains(&it.0));
            ran.map(|it| it.1.hash)
        });
        hash(&(
            Input::hash_common(&built.inputs),
            self.snapshot.hash_of_data(),
            Vec::from_iter(bodies),
        ))
    }

    fn bodies(&self) -> &[Body] {
        self.builds.switched.as_ref().map_or(&[], |it| &it.bodies)
    }

    fn code(&self) -> &dependencies::Code {
        let (program, files) = (self.program, &self.snapshot.rust_files);
        self.code.get_or_init(|| {
            dependencies::set_tests_apart(program, files, self.bodies(), &self.tests)
        })
    }

    fn divide(&self, relations: &[usize]) -> Dependencies {
        let test_args = &self.builds.context.options.test_args;
        dependencies::divide(
            self.program,
            self.code(),
            self.bodies(),
            test_args,
            &self.tests,
            relations,
        )
    }

    /// Hashes what the lists of tests rest on, and only the build has shown.
    fn key_of_listings(&self) -> u64 {
        hash(&(self.late_inputs, self.code().common))
    }

    fn has_whole_list(&self) -> bool {
        (self.left_out.as_ref()).is_none_or(|it| it.hold_for(self.key_of_listings()))
    }

    /// With a `plan`, the build counts fuel if it can.
    fn build_own(
        &mut self,
        mutant: usize,
        plan: Option<&Plan<'_>>,
    ) -> Result<Result<Workers<'_>, BuildFailure>> {
        match self.builds.select_own(mutant, plan)? {
            Ok(()) => cells::workers(&mut self.builds.context, &self.tests).map(Ok),
            Err(failure) => Ok(Err(failure)),
        }
    }
}

impl Backend for CargoBackend<'_> {
    fn describe(&self) -> Description {
        self.program.describe()
    }

    fn inputs(&mut self) -> Result<Vec<Input>> {
        self.builds.context.copy()?;
        let (snapshot, inputs) = Snapshot::take(self.program, self.builds.context.scratch())?;
        self.snapshot = snapshot;
        Ok(inputs)
    }

    fn leave_out_idle(&mut self, entered: &HashMap<&str, &[u64]>) -> bool {
        if Listings::apply_to(&self.builds.context) {
            let plan = self.take_first_plan();
            self.left_out =
                Listings::leave_out_idle(&mut self.builds.context, &self.snapshot, &plan, entered);
            self.first_plan = Some(plan);
        }
        self.left_out.is_some()
    }

    fn unbuilt_relations(&self) -> Option<HashSet<usize>> {
        let binaries = &self.builds.context.binaries().all;
        let is_unbuilt = |&id: &usize| !binaries.iter().any(|it| self.tests[id].is_in(it));
        self.has_whole_list()
            .then(|| (0..self.tests.len()).filter(is_unbuilt).collect())
    }

    fn leave_nothing_out(&mut self) {
        self.builds.context.cargo.batches = self.program.test_batches(WantedBinaries::ALL);
        (self.left_out, self.tests, self.code) = (None, Vec::new(), OnceCell::new());
    }

    fn build_all_dependencies(&mut self) -> Result<bool> {
        self.builds.build_all_dependencies()
    }

    fn build(&mut self, progress: &dyn Progress) -> Result<Built> {
        self.snapshot.begin_build(self.builds.context.scratch())?;
        let first = self.take_first_plan();
        let mut refusals = Refusals::load(&self.builds.context, &self.snapshot, &first);
        let mut plan = first.clone();
        let recalled = plan.recall(&refusals.lessons);
        log::info!("{recalled} of rustc's refusals are known from earlier runs");
        let mut built = self.build_from(plan, progress)?;
        let mut late_inputs = self.hash_late_inputs(&built);
        if std::mem::replace(&mut refusals.late_inputs, late_inputs) != late_inputs {
            refusals.lessons = Lessons::default();
            if recalled > 0 {
                log::info!(
                    "the build now reads or runs something else, so it starts again without them"
                );
                built = self.build_from(first.clone(), progress)?;
                late_inputs = self.hash_late_inputs(&built);
            }
        }
        if let Some(switched) = self.builds.switched.as_ref().filter(|it| it.is_traced) {
            switched.plan.teach(&first, &mut refusals.lessons);
        }
        refusals.save(&self.builds.context)?;
        self.late_inputs = late_inputs;
        let scratch = self.builds.context.scratch();
        Ok(Built {
            compiler: scratch
                .compiler
                .lines()
                .next()
                .unwrap_or_default()
                .to_owned(),
            scratch: Some(scratch.path().to_owned()),
            ..built
        })
    }

    fn relations(&mut self) -> Result<Vec<Relation>> {
        self.builds.select(Build::Shared)?;
        let first = self.tests.len();
        let context = &mut self.builds.context;
        let unbuilt = self.left_out.as_mut().map(|it| it.unbuilt_tests(context));
        self.tests
            .extend(suite::list_with(context, unbuilt.unwrap_or_default())?);
        let context = &self.builds.context;
        if first == 0
            && self.builds.switched.is_some()
            && Listings::apply_to(context)
            && self.has_whole_list()
        {
            let listed = (&self.tests[..], self.left_out.as_ref());
            Listings::save(context, &self.snapshot, listed, self.key_of_listings())?;
        }
        Ok((first..self.tests.len())
            .map(|id| self.tests[id].relation(id))
            .collect())
    }

    fn workers(&mut self, build: Build) -> Result<Workers<'_>> {
        self.builds.select(build)?;
        cells::workers(&mut self.builds.context, &self.tests)
    }

    fn dependencies(&self, relations: &[usize]) -> Option<Dependencies> {
        let mut divided = self.divide(relations);
        (self.snapshot).add_reads(self.builds.context.scratch(), &mut divided);
        Some(divided)
    }

    fn early_dependencies(&self, relations: &[usize]) -> Option<Dependencies> {
        let mut divided = self.divide(relations);
        (self.snapshot).add_early_reads(self.builds.context.scratch(), &mut divided);
        Some(divided)
    }

    fn note_opened(&self, files: &[u64]) {
        self.snapshot
            .note_opened(self.builds.context.scratch(), files);
    }

    fn inputs_read(&self) -> Vec<Input> {
        self.snapshot.inputs_read()
    }

    fn input_now(&self, kind: InputKind, name: &str) -> Option<Input> {
        Some(self.snapshot.input(kind, name))
    }

    fn optimising_parts(&self) -> Vec<OptimisingPart> {
        let bytes = self.builds.switched.as_ref().map_or(0, |it| it.bytes);
        optimising::parts(bytes, &self.builds.context, &self.tests)
    }

    fn optimise_only(&mut self, mutants: &HashSet<usize>) {
        self.builds.optimised_mutants = Some(mutants.clone());
    }

    fn optimise_all_but(&mut self, parts: &[OptimisingPart]) -> Result<()> {
        let all = self.builds.context.binaries().all.iter();
        let left = all.filter(|it| parts.iter().any(|part| part.name == it.target.flag()));
        (self.builds).optimise_all_but(left.map(|it| it.target.clone()).collect())
    }

    fn obstacles(&self, reach: &HashSet<u32>) -> HashMap<usize, String> {
        let switched = self.builds.switched.as_ref();
        switched.map_or(HashMap::new(), |it| {
            it.obstacles(&self.program.sources, reach)
        })
    }

    fn build_alone(&mut self, mutant: usize) -> Result<Result<Workers<'_>, BuildFailure>> {
        self.build_own(mutant, None)
    }

    fn build_counting(&mut self, mutant: usize) -> Result<Result<Workers<'_>, BuildFailure>> {
        self.build_own(mutant, self.builds.plan().as_deref())
    }

    fn builders(&mut self, count: usize) -> Result<Vec<Box<dyn Builder + '_>>> {
        // Each worker's own resources are set up once, and two lanes would share them.
        let shared = self.program.config.as_ref().map(|it| &it.shared);
        if shared.is_some_and(|it| {
            !it.environment.is_empty() || it.setup.is_some() || it.reset.is_some()
        }) {
            return Ok(Vec::new());
        }
        while self.lanes.len() + 1 < count.min(MOST_LANES) {
            match lanes::open(&self.builds, &self.snapshot, self.lanes.len() + 1)? {
                Some(lane) => self.lanes.push(lane),
                None => break,
            }
        }
        let (tests, plan) = (&self.tests, self.builds.plan());
        let jobs = self
            .builds
            .context
            .options
            .jobs
            .div_ceil(self.lanes.len() + 1);
        let all = [&mut self.builds].into_iter().chain(&mut self.lanes);
        let lane = |builds| {
            Box::new(Lane {
                builds,
                tests,
                plan: plan.clone(),
                jobs,
            }) as Box<dyn Builder>
        };
        Ok(all.map(lane).collect())
    }
}
