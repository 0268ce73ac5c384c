//! Builds the switched source again and again, until it holds only what rustc accepts.

use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;

use cargo_metadata::diagnostic::Diagnostic;
use morphrank_mutate::{CompileError, ErrorSpan, Plan};

use crate::backends::cargo::compiler::messages;
use crate::backends::cargo::context::RunContext;
use crate::backends::cargo::doctests;
use crate::backends::cargo::driver::{BuildError, LONGEST_BUILD, Source};
use crate::backends::outage;
use crate::files::listing::without_dots;
use crate::progress::Progress;
use crate::{Error, Result};

/// This many functions may be found by bisection. After that, all mutants are built alone.
const MAX_BISECTIONS: usize = 8;
/// A first round with this many mutants fails, and so does the round after one with this many errors.
const MANY_MUTANTS: usize = 2_000;
const MANY_ERRORS: usize = 1_500;
/// cargo refuses `--features` in these words, for one package or several.
const UNKNOWN_FEATURE: [&str; 4] = [
    "contain this feature",
    "contain these features",
    "contains this feature",
    "contains these features",
];

pub(super) fn unswitched_warning(name: &str, reason: &str) -> String {
    format!(
        "no mutant of {name} can be switched, so each needs a build of its own, which is far slower. That is because {reason}"
    )
}

pub(super) struct Rounds<'r, 'a> {
    context: &'r mut RunContext<'a>,
    progress: &'r dyn Progress,
    root: PathBuf,
    files: HashMap<PathBuf, usize>,
    count: usize,
    pub bisections: usize,
}

impl<'r, 'a> Rounds<'r, 'a> {
    pub fn new(context: &'r mut RunContext<'a>, progress: &'r dyn Progress) -> Self {
        let root = context.scratch().mirror(&context.program.root);
        let paths = context
            .program
            .sources
            .files
            .iter()
            .map(|file| without_dots(&root.join(&file.path)));
        Self {
            files: paths.zip(0..).collect(),
            context,
            progress,
            root,
            count: 0,
            bisections: 0,
        }
    }

    /// Gives the reason if it had to take every switch out.
    pub fn build(&mut self, plan: &mut Plan<'_>) -> Result<Option<String>> {
        let no_switch = self.context.options.cells.no_switch;
        self.bisections = if no_switch { MAX_BISECTIONS } else { 0 };
        let mut given_up = None;
        loop {
            if self.bisections >= MAX_BISECTIONS {
                plan.leave_constants_untouched();
                plan.leave_untouched(0..plan.function_count());
            }
            let Err(failure) = self.settle(plan)? else {
                return Ok(given_up);
            };
            if self.bisections == 0 || no_switch {
                self.context.build_unmutated()?;
            }
            if self.bisections >= MAX_BISECTIONS {
                let problem = "the program builds, but not with morphrank's markers";
                return Err(failure.unexpected(problem));
            }
            let cause = match &failure {
                BuildError::Failed(messages) => messages.reason(),
                _ => failure.rendered(),
            };
            log::info!("no error points at a mutant ({cause}), so the functions are bisected");
            plan.leave_constants_untouched();
            let culprit = self.bisect(plan)?;
            let reason = format!("the build fails with its function switched ({cause})");
            plan.leave_untouched_because(culprit, &reason);
            self.bisections += 1;
            if self.bisections == MAX_BISECTIONS {
                let reason = format!("the switched source does not build ({cause})");
                log::warn!(
                    "{}",
                    unswitched_warning(&self.context.program.name(), &reason)
                );
                given_up = Some(reason);
            }
        }
    }

    /// Builds, and learns from the errors, until the build passes or no error can be traced. It
    /// ends because each round moves something down, and nothing ever moves up.
    fn settle(&mut self, plan: &mut Plan<'_>) -> Result<Result<(), BuildError>> {
        let mut is_sure_to_fail = self.count == 0
            && plan.has_no_refusals()
            && self.context.program.sources.mutations.len() >= MANY_MUTANTS;
        loop {
            self.count += 1;
            let purpose = format!("round {} of the switched build", self.count);
            let mut rendered = match self.count {
                1 => plan.render_first_round(),
                _ => plan.render(),
            };
            if is_sure_to_fail {
                rendered.break_lines();
            }
            let texts = Vec::from_iter(rendered.texts());
            let built = self
                .context
                .build(&purpose, &texts, Source::Switched, LONGEST_BUILD)?;
            self.progress.step();
            let errors = match &built {
                Ok(()) => doctests::compile_errors(&self.context.binaries().all),
                Err(BuildError::OutOfTime) => return Ok(built),
                // No mutant may move because of a failure that says nothing about it.
                Err(outage @ BuildError::Outage(_)) => return Err(Error::Input(outage.rendered())),
                Err(BuildError::Failed(messages)) => {
                    refuse_unknown_features(&messages.reason())?;
                    if !messages.blame_the_source() {
                        self.context.build_unmutated()?;
                        return Err(Error::Input(outage::describe(&messages.rendered())));
                    }
                    // A macro that fails defines nothing, so other errors may only follow from it.
                    let is_of_macro = |it: &Diagnostic| it.message.starts_with("no rules expected");
                    let has_one = messages.errors.iter().any(is_of_macro);
                    let first = messages
                        .errors
                        .iter()
                        .filter(|it| !has_one || is_of_macro(it));
                    first.map(|it| self.locate(it)).collect()
                }
            };
            log::info!("{purpose} has {} errors", errors.len());
            // A build with broken lines is never the last.
            if !(plan.learn(&rendered, &errors) || (is_sure_to_fail && built.is_ok())) {
                return Ok(built);
            }
            is_sure_to_fail = errors.len() >= MANY_ERRORS;
        }
    }

    /// Finds the first function, if any, that fails the build when it and those before it are switched.
    fn bisect(&mut self, plan: &Plan<'_>) -> Result<Range<usize>> {
        let count = plan.function_count();
        let (mut passing, mut failing) = (0, count + 1);
        while failing - passing > 1 {
            let middle = passing.midpoint(failing);
            let mut partial = plan.clone();
            partial.leave_untouched(middle..count);
            match self.settle(&mut partial)? {
                Ok(()) => passing = middle,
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

fn refuse_unknown_features(reason: &str) -> Result<()> {
    if UNKNOWN_FEATURE.iter().any(|it| reason.contains(it)) {
        let cause = reason.trim_start_matches("error: ");
        return Err(Error::Input(format!(
            "--features: {cause}; see [features] in Cargo.toml"
        )));
    }
    Ok(())
}
