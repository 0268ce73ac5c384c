//! Keeps track of which build is in the scratch folder, and makes the one that is asked for.

use std::fs;
use std::mem::{replace, take};
use std::sync::Arc;
use std::time::{Duration, Instant};

use morphrank_mutate::{Mutation, Plan};

use super::binary::{Binaries, Target, TargetKind, TestBinary};
use super::context::RunContext;
use super::driver::{BuildError, BuildResult, LONGEST_BUILD, Source};
use super::switched::{self, Switched};
use super::{optimising, small_dependencies};
use crate::backend::{Build, BuildFailure, Built};
use crate::backends::outage;
use crate::process::force_remove;
use crate::progress::Progress;
use crate::{Error, Result};

pub(super) struct Builds<'a> {
    pub context: RunContext<'a>,
    /// It is unset until the shared build is made, which `check` never does.
    pub switched: Option<Switched<'a>>,
    /// The switched build took this long, without the dependencies.
    compile_time: Duration,
    /// It is `None` while the context holds a mutant's own build, or none at all.
    current: Option<Build>,
    /// Holds the switched binaries, under names that later builds leave alone.
    kept: Option<Binaries>,
    /// The optimised build leaves these binaries as the shared build has made them.
    unoptimised: Vec<Target>,
    /// The current build is optimised, but more binaries have been chosen since.
    is_optimising_due: bool,
}

impl<'a> Builds<'a> {
    pub fn new(context: RunContext<'a>) -> Self {
        Self {
            context,
            switched: None,
            compile_time: Duration::ZERO,
            current: None,
            kept: None,
            unoptimised: Vec::new(),
            is_optimising_due: false,
        }
    }

    pub fn build_shared(&mut self, plan: Plan<'a>, progress: &dyn Progress) -> Result<Built> {
        let build_time = self
            .switched
            .take()
            .map(|it| it.build_time)
            .unwrap_or_default();
        let (switched, built) = switched::build(&mut self.context, plan, build_time, progress)?;
        self.compile_time = self.context.cargo.compile_time();
        self.switched = Some(switched);
        self.note_switched(Build::Shared);
        Ok(built)
    }

    fn has_switches(&self) -> bool {
        self.switched.is_some() && !self.context.options.cells.no_switch
    }

    /// Makes `wanted` the build that the context's workers run.
    pub fn select(&mut self, wanted: Build) -> Result<()> {
        match wanted {
            Build::Cheapest if self.current.is_some() => {}
            Build::Switching if self.context.binaries().switches.is_some() => {}
            // The sources, and the programs that tests start, stay those of the last build.
            Build::Cheapest | Build::Switching if let Some(kept) = &self.kept => {
                self.context.use_binaries(kept.clone());
                self.current = Some(Build::Cheapest);
            }
            Build::Shared | Build::Optimised | Build::Switching if self.has_switches() => {
                if self.current != Some(wanted) || take(&mut self.is_optimising_due) {
                    self.rebuild_switched(wanted)?;
                }
            }
            _ if self.current == Some(Build::Plain) => {}
            _ => {
                self.begin_plain_build();
                self.context.build_unmutated()?;
                self.current = Some(Build::Plain);
            }
        }
        Ok(())
    }

    pub fn leave_unoptimised(&mut self, targets: Vec<Target>) {
        self.is_optimising_due = self.current == Some(Build::Optimised);
        self.unoptimised = targets;
    }

    /// The binaries that are never optimised stay where they are, unless a plain build has replaced them.
    fn rebuild_switched(&mut self, wanted: Build) -> Result<()> {
        let are_in_place = matches!(self.current, Some(Build::Shared | Build::Optimised));
        if self.unoptimised.is_empty() || !(are_in_place || wanted == Build::Optimised) {
            return self.build_switched(wanted);
        } else if !are_in_place {
            self.build_switched(Build::Shared)?;
        }
        let mut binaries = self.context.binaries().clone();
        let batches = optimising::batches_without(&self.context, &self.unoptimised);
        let batches = batches.ok_or_else(|| Error::Bug("no binary can be left out".to_owned()))?;
        let whole = replace(&mut self.context.cargo.batches, batches);
        let built = self.build_switched(wanted);
        self.context.cargo.batches = whole;
        built?;
        for old in &mut binaries.all {
            let mut new = self.context.binaries().all.iter();
            if let Some(new) = new.find(|it| it.target == old.target) {
                old.clone_from(new);
            }
        }
        self.context.use_binaries(binaries);
        Ok(())
    }

    fn build_switched(&mut self, wanted: Build) -> Result<()> {
        let (source, purpose) = match wanted {
            Build::Optimised => (Source::Optimised, "the optimised switched build"),
            _ => (Source::Switched, "the switched build, once more"),
        };
        let Some(Switched { plan, bytes, .. }) = &self.switched else {
            return Ok(());
        };
        let rendered = match source {
            Source::Optimised => plan.render_inlined(),
            _ => plan.render(),
        };
        // A second choice would drop these as optimised already, and slow down the cells that were timed with them.
        if source == Source::Optimised && self.context.cargo.optimised_dependencies.is_empty() {
            let (program, cargo) = (self.context.program, &mut self.context.cargo);
            let chosen =
                small_dependencies::choose(program, &cargo.scratch, &cargo.products, *bytes / 2);
            log::info!("these dependencies are optimised too: {chosen:?}");
            cargo.optimised_dependencies = chosen;
        }
        let texts = rendered.texts();
        // cargo does not see the compiler's flags change, only the text.
        let texts = Vec::from_iter(texts.map(|text| format!("{text}\n// {source:?}")));
        let texts = Vec::from_iter(texts.iter().map(String::as_str));
        if let Err(error) = self.context.build(purpose, &texts, source, LONGEST_BUILD)? {
            let problem = "the switched source no longer builds (`--optimise never` may help)";
            return Err(error.unexpected(problem));
        }
        self.note_switched(wanted);
        Ok(())
    }

    fn note_switched(&mut self, build: Build) {
        self.context.use_binaries(Binaries {
            all: self.context.binaries().all.clone(),
            switches: self.switched.as_ref().map(|it| it.switches.clone()),
        });
        self.current = Some(build);
    }

    /// Keeps the switched binaries, if they are still there and the file system has links.
    fn begin_plain_build(&mut self) {
        let link = |binary: &TestBinary| {
            // Each build empties the doctests' folder.
            (binary.target.kind != TargetKind::Doc).then_some(())?;
            let (mut kept, path) = (binary.clone(), &binary.launch.binary);
            kept.launch.binary =
                path.with_file_name(format!("kept-{}", path.file_name()?.display()));
            force_remove(&kept.launch.binary).ok()?;
            fs::hard_link(path, &kept.launch.binary).ok()?;
            Some(kept)
        };
        let Binaries { all, switches } = self.context.binaries();
        if self.kept.is_none() && switches.is_some() {
            let linked: Option<Vec<TestBinary>> = all.iter().map(link).collect();
            self.kept = linked.map(|all| Binaries {
                all,
                switches: switches.clone(),
            });
        }
        self.current = None;
    }

    /// Gives an empty set-up for building mutants beside this one.
    pub fn lane(&self, number: usize) -> Result<Self> {
        let mut context = self.context.lane(number)?;
        (context.cargo.batches).clone_from(&self.context.cargo.batches);
        Ok(Self {
            compile_time: self.compile_time,
            ..Self::new(context)
        })
    }

    /// A script of the workspace may read the source only once, so a new lane shows it the original.
    pub fn run_build_scripts(&mut self) -> Result<()> {
        let packages = &self.context.program.metadata.packages;
        let has_scripts =
            (packages.iter().flat_map(|it| &it.targets)).any(|it| it.is_custom_build());
        match has_scripts && self.is_new() {
            true => self.select(Build::Plain),
            false => Ok(()),
        }
    }

    fn is_new(&self) -> bool {
        self.context.cargo.products.artifacts.is_empty()
    }

    /// Gives the plan of the switched build, if that has switches.
    pub fn plan(&self) -> Option<Arc<Plan<'a>>> {
        self.switched
            .as_ref()
            .filter(|_| self.has_switches())
            .map(|it| it.plan.clone())
    }

    /// Builds the mutant as a plain edit. With a `plan`, the program counts fuel if it can.
    pub fn select_own(
        &mut self,
        mutant: usize,
        plan: Option<&Plan<'_>>,
    ) -> Result<Result<(), BuildFailure>> {
        if let Some(texts) = plan.and_then(|it| it.render_counting(mutant)) {
            let name = &self.context.program.sources.mutations[mutant].mutant.name;
            let limit = self
                .context
                .options
                .cells
                .build_timeout
                .unwrap_or(build_limit(self.compile_time));
            let texts = Vec::from_iter(texts.iter().map(String::as_str));
            let built = self.build_mutant(&format!("{name}, with fuel"), &texts, limit)?;
            if built.is_ok()
                && !self
                    .context
                    .binaries()
                    .all
                    .iter()
                    .any(TestBinary::is_unfinished)
            {
                return Ok(Ok(()));
            }
        }
        // Only the plain edit can say why a mutant has no build.
        self.select_plain(mutant)
    }

    fn select_plain(&mut self, mutant: usize) -> Result<Result<(), BuildFailure>> {
        let mutation = &self.context.program.sources.mutations[mutant];
        let (chosen, usual) = (self.context.options.cells.build_timeout, self.compile_time);
        let limit = chosen.unwrap_or(build_limit(usual));
        let mut built = self.build_edit(mutation, limit)?;
        let is_out_of_time = matches!(built, Err(BuildError::OutOfTime));
        let has_unfinished_doctests = self
            .context
            .binaries()
            .all
            .iter()
            .any(TestBinary::is_unfinished);
        if (is_out_of_time && chosen.is_none()) || has_unfinished_doctests {
            log::info!(
                "{}: its build ran out of time, so an unmutated build is timed",
                mutation.mutant.name
            );
            // Build scripts take time too, and the machine may have become busy.
            let started = Instant::now();
            self.context.build_unmutated()?;
            let taken = started.elapsed();
            built = match chosen {
                // That the doctests need so long is not the mutant's doing, and so no kill.
                Some(_) if taken * 2 > limit => Err(BuildError::OutOfTime),
                None if taken > usual * 2 => self.build_edit(mutation, build_limit(taken))?,
                _ if is_out_of_time => built,
                // The unmutated build has replaced its binaries.
                _ => self.build_edit(mutation, limit)?,
            };
        }
        Ok(built.map_err(|error| match error {
            BuildError::Failed(messages) if messages.has_placed_error() => {
                BuildFailure::Rejected(messages.reason())
            }
            // A linker, a build script or the clock may fail only in this run.
            BuildError::Failed(messages) if messages.blame_the_source() => {
                BuildFailure::Doubtful(messages.reason())
            }
            BuildError::Failed(messages) => {
                BuildFailure::Inconclusive(outage::describe(&messages.reason()))
            }
            BuildError::Outage(cause) => BuildFailure::Inconclusive(outage::describe(&cause)),
            BuildError::OutOfTime => BuildFailure::Doubtful(
                "its build does not end (--build-timeout sets the limit)".to_owned(),
            ),
        }))
    }

    fn build_edit(&mut self, mutation: &Mutation, limit: Duration) -> BuildResult<()> {
        let files = &self.context.program.sources.files;
        let edited = files[mutation.file].edited(&mutation.mutant);
        let mut texts = Vec::from_iter(files.iter().map(|it| &*it.text));
        texts[mutation.file] = &edited;
        self.build_mutant(&mutation.mutant.name, &texts, limit)
    }

    /// A new lane has all the workspace still to build, which must not count against a mutant's time.
    fn build_mutant(&mut self, purpose: &str, texts: &[&str], limit: Duration) -> BuildResult<()> {
        let is_new = self.is_new();
        self.begin_plain_build();
        let built = self.context.build(purpose, texts, Source::Plain, limit)?;
        let has_all = !self
            .context
            .binaries()
            .all
            .iter()
            .any(TestBinary::is_unfinished);
        if !is_new || (built.is_ok() && has_all) {
            return Ok(built);
        }
        self.context.build_unmutated()?;
        self.context.build(purpose, texts, Source::Plain, limit)
    }
}

/// Gives the time limit of a mutant's build, where an unmutated one takes `usual`.
pub(crate) fn build_limit(usual: Duration) -> Duration {
    Duration::from_secs(20) + usual * 5
}
