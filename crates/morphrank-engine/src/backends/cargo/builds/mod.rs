//! Keeps track of which build is in the scratch folder, and makes the one that is asked for.

mod own;

use std::collections::HashSet;
use std::mem::replace;
use std::sync::Arc;
use std::time::Duration;

use morphrank_mutate::Plan;

use super::binary::{Binaries, Target, TestBinary};
use super::context::RunContext;
use super::driver::{LONGEST_BUILD, Source};
use super::switched::{self, Switched};
use super::{optimising, small_dependencies};
use crate::backend::{Build, Built};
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
    /// Holds those of the shared build in the same way, so that they can run beside the optimised one.
    unoptimised: Vec<TestBinary>,
    /// The optimised build leaves these binaries as the shared build has made them.
    skipped: Vec<Target>,
    /// If it is set, the optimised build holds no other mutants.
    pub optimised_mutants: Option<HashSet<usize>>,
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
            skipped: Vec::new(),
            optimised_mutants: None,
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
                if self.current != Some(wanted) {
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

    /// Tells whether any were missing.
    pub fn build_all_dependencies(&mut self) -> Result<bool> {
        if !self.context.cargo.has_placeholders() {
            return Ok(false);
        }
        self.context.cargo.give_up_placeholders();
        self.current = None;
        self.select(Build::Shared).map(|()| true)
    }

    pub fn optimise_all_but(&mut self, targets: Vec<Target>) -> Result<()> {
        self.skipped = targets;
        self.rebuild_switched(Build::Optimised)
    }

    /// The binaries that are never optimised stay where they are, unless a plain build has replaced them.
    fn rebuild_switched(&mut self, wanted: Build) -> Result<()> {
        let are_in_place = matches!(self.current, Some(Build::Shared | Build::Optimised));
        if self.skipped.is_empty() || !(are_in_place || wanted == Build::Optimised) {
            return self.build_switched(wanted);
        } else if !are_in_place {
            self.build_switched(Build::Shared)?;
        }
        let mut all = self.context.binaries().all.clone();
        let batches = optimising::batches_without(&self.context, &self.skipped);
        let batches = batches.ok_or_else(|| Error::Bug("no binary can be left out".to_owned()))?;
        let whole = replace(&mut self.context.cargo.batches, batches);
        let built = self.build_switched(wanted);
        self.context.cargo.batches = whole;
        built?;
        for old in &mut all {
            let mut new = self.context.binaries().all.iter();
            if let Some(new) = new.find(|it| it.target == old.target) {
                old.clone_from(new);
            }
        }
        self.context.use_binaries(Binaries {
            all,
            ..self.context.binaries().clone()
        });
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
        let rendered = match (source, &self.optimised_mutants) {
            (Source::Optimised, Some(mutants)) => plan.render_inlined_only(mutants),
            (Source::Optimised, None) => plan.render_inlined(),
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
            // rustc has only ever accepted the switches all together.
            if source == Source::Optimised && self.optimised_mutants.take().is_some() {
                log::info!("the optimised build fails, so it is made with all the mutants");
                return self.build_switched(wanted);
            }
            let problem = "the switched source no longer builds (`--optimise never` may help)";
            return Err(error.unexpected(problem));
        }
        self.note_switched(wanted);
        Ok(())
    }

    fn note_switched(&mut self, build: Build) {
        let all = self.context.binaries().all.clone();
        let mut switches = self.switched.as_ref().map(|it| it.switches.clone());
        if build != Build::Optimised {
            self.unoptimised = all
                .iter()
                .filter_map(|it| it.linked("unoptimised"))
                .collect();
        } else if let Some(mutants) = &self.optimised_mutants {
            switches = switches.map(|it| Arc::new(it.only(mutants)));
        }
        self.context.use_binaries(Binaries {
            all,
            switches,
            unoptimised: self.unoptimised.clone(),
        });
        (self.current, self.kept) = (Some(build), None);
    }

    /// Keeps the switched binaries, if they are still there and the file system has links.
    fn begin_plain_build(&mut self) {
        let binaries = self.context.binaries();
        if self.kept.is_none() && binaries.switches.is_some() {
            let linked = binaries.all.iter().map(|it| it.linked("kept"));
            self.kept = linked.collect::<Option<_>>().map(|all| Binaries {
                all,
                ..binaries.clone()
            });
        }
        self.current = None;
    }

    /// Gives an empty set-up for building mutants beside this one.
    pub fn lane(&self, number: usize) -> Result<Self> {
        let mut context = self.context.lane(number)?;
        (context.cargo.batches).clone_from(&self.context.cargo.batches);
        (context.cargo.unused).clone_from(&self.context.cargo.unused);
        Ok(Self {
            compile_time: self.compile_time,
            ..Self::new(context)
        })
    }

    /// Gives the plan of the switched build, if that has switches.
    pub fn plan(&self) -> Option<Arc<Plan<'a>>> {
        self.switched
            .as_ref()
            .filter(|_| self.has_switches())
            .map(|it| it.plan.clone())
    }
}

/// Gives the time limit of a mutant's build, where an unmutated one takes `usual`.
pub(crate) fn build_limit(usual: Duration) -> Duration {
    Duration::from_secs(20) + usual * 5
}
