//! The one build that holds every mutant that can be switched.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::time::Duration;

use cargo_metadata::diagnostic::Diagnostic;
use morphrank_mutate::{Body, CompileError, ErrorSpan, Fate, Plan};

use crate::cargo::{Build, Cargo, LONGEST_BUILD, Source, TestBinary, messages};
use crate::{Error, Progress, Result, doctests};

/// How many functions may be found by bisection. After that, all mutants are built alone.
const MAX_BISECTIONS: usize = 8;
/// How cargo refuses `--features`, for one package or several.
const UNKNOWN_FEATURE: [&str; 4] = [
    "contain this feature",
    "contain these features",
    "contains this feature",
    "contains these features",
];

pub(crate) struct Switched {
    pub binaries: Vec<TestBinary>,
    /// One for each mutant.
    pub fates: Vec<Fate>,
    /// The switched source of each file.
    pub texts: Vec<String>,
    /// The same for an optimised build.
    pub inlined_texts: Vec<String>,
    /// By function number.
    pub bodies: Vec<Body>,
    /// Without the dependencies.
    pub compile_time: Duration,
    pub site_count: usize,
    /// The program's code ran during the build.
    pub ran_at_build_time: bool,
}

pub(crate) fn build(
    cargo: &Cargo<'_>,
    no_switch: bool,
    progress: &dyn Progress,
) -> Result<Switched> {
    let sources = &cargo.program.sources;
    let mut plan = Plan::new(sources);
    if plan.site_count() > morphrank_runtime::MAX_SITES {
        return Err(Error::Input(format!(
            "the program has over {} places to mutate; narrow the run with --package or --file",
            morphrank_runtime::MAX_SITES
        )));
    }
    let rounds = Rounds::new(cargo, progress);
    let mut bisections = if no_switch { MAX_BISECTIONS } else { 0 };
    let binaries = loop {
        if bisections >= MAX_BISECTIONS {
            plan.leave_constants_untouched();
            plan.leave_untouched(0..plan.function_count());
        }
        let failure = match rounds.settle(&mut plan)? {
            Ok(binaries) => break binaries,
            Err(failure) => failure,
        };
        if bisections == 0 || no_switch {
            cargo.build_unmutated()?;
        }
        if bisections >= MAX_BISECTIONS {
            return Err(Error::Bug(format!(
                "the program builds, but not with morphrank's markers:\n{failure}"
            )));
        }
        plan.leave_constants_untouched();
        let culprit = rounds.bisect(&plan)?;
        plan.leave_untouched(culprit);
        bisections += 1;
    };

    // No switch is set during the build, so a mutant that a build script or a macro reaches needs
    // a build of its own.
    let build_time: HashSet<u32> = cargo
        .slot
        .take_reach(plan.site_count())
        .into_iter()
        .collect();
    let markers = cargo.markers()?;
    let fate = |mutant: usize| match plan.fate(mutant, &markers) {
        Fate::Switched(switch) if build_time.contains(&switch.reach) => Fate::Alone,
        fate => fate,
    };
    let mut bodies = plan.bodies();
    for (function, body) in (0..).zip(&mut bodies) {
        body.is_tracked &= !build_time.contains(&function);
    }
    Ok(Switched {
        binaries,
        texts: plan.render().texts().map(str::to_owned).collect(),
        inlined_texts: plan.render_inlined().texts().map(str::to_owned).collect(),
        bodies,
        compile_time: cargo.compile_time(),
        fates: (0..sources.mutations.len()).map(fate).collect(),
        site_count: plan.site_count(),
        ran_at_build_time: !build_time.is_empty(),
    })
}

struct Rounds<'a> {
    cargo: &'a Cargo<'a>,
    progress: &'a dyn Progress,
    root: PathBuf,
    files: HashMap<PathBuf, usize>,
}

impl<'a> Rounds<'a> {
    fn new(cargo: &'a Cargo<'a>, progress: &'a dyn Progress) -> Self {
        let root = cargo.scratch.mirror(&cargo.program.root);
        let paths = cargo
            .program
            .sources
            .files
            .iter()
            .map(|file| root.join(&file.path));
        Self {
            cargo,
            progress,
            files: paths.zip(0..).collect(),
            root,
        }
    }

    /// Builds, and learns from the errors, until the build passes or no error can be traced. It
    /// ends because each round moves something down, and nothing ever moves up.
    fn settle(&self, plan: &mut Plan<'_>) -> Result<std::result::Result<Vec<TestBinary>, String>> {
        loop {
            let rendered = plan.render();
            self.cargo.write_sources(rendered.texts())?;
            let build = self.cargo.build(Source::Switched, LONGEST_BUILD)?;
            self.progress.step();
            let messages = match build {
                Build::Done(it) if plan.learn(&rendered, &doctests::compile_errors(&it)) => {
                    continue;
                }
                Build::Done(binaries) => return Ok(Ok(binaries)),
                Build::OutOfTime => return Ok(Err("the build did not end".to_owned())),
                Build::Failed(messages) => messages,
            };
            let reason = messages.reason();
            if UNKNOWN_FEATURE.iter().any(|it| reason.contains(it)) {
                let cause = reason.trim_start_matches("error: ");
                return Err(Error::Input(format!(
                    "--features: {cause}; see [features] in Cargo.toml"
                )));
            }
            let errors: Vec<CompileError> =
                messages.errors.iter().map(|it| self.locate(it)).collect();
            if !plan.learn(&rendered, &errors) {
                return Ok(Err(messages.rendered()));
            }
        }
    }

    /// The first function, if any, that makes the build fail when it and those before it are switched.
    fn bisect(&self, plan: &Plan<'_>) -> Result<std::ops::Range<usize>> {
        let count = plan.function_count();
        let (mut passing, mut failing) = (0, count + 1);
        while failing - passing > 1 {
            let middle = passing.midpoint(failing);
            let mut trial = plan.clone();
            trial.leave_untouched(middle..count);
            match self.settle(&mut trial)? {
                Ok(_) => passing = middle,
                Err(_) => failing = middle,
            }
        }
        Ok(passing..failing.min(count))
    }

    fn locate(&self, error: &Diagnostic) -> CompileError {
        let spans = messages::places(error)
            .into_iter()
            .filter_map(|(span, is_primary)| {
                let path = self.root.join(&span.file_name);
                let file = self
                    .files
                    .get(&path)
                    .or_else(|| self.files.get(&path.canonicalize().ok()?))?;
                Some(ErrorSpan {
                    file: *file,
                    bytes: span.byte_start as usize..span.byte_end as usize,
                    is_primary,
                })
            });
        CompileError {
            code: error.code.as_ref().map(|it| it.code.clone()),
            message: error.message.clone(),
            spans: spans.collect(),
        }
    }
}
