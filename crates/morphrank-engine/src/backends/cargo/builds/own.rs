//! Builds one mutant by itself, and says why if that fails.

use std::time::{Duration, Instant};

use morphrank_mutate::{Mutation, Plan};

use super::{Builds, build_limit};
use crate::Result;
use crate::backend::BuildFailure;
use crate::backends::cargo::driver::{BuildError, BuildResult, Source};
use crate::backends::outage;

impl Builds<'_> {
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
            if built.is_ok() && !self.context.binaries().has_unfinished() {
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
        let has_unfinished_doctests = self.context.binaries().has_unfinished();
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

    /// A failure counts against a mutant only in a lane that has built the workspace before. A new one
    /// needs more time, and may be unable to build even the original.
    fn build_mutant(&mut self, purpose: &str, texts: &[&str], limit: Duration) -> BuildResult<()> {
        self.begin_plain_build();
        let is_new = self.context.cargo.products.artifacts.is_empty();
        // A script of the workspace may read the source only once, and must then see the original.
        if is_new && !self.has_build_scripts() {
            let built = self.context.build(purpose, texts, Source::Plain, limit)?;
            if built.is_ok() && !self.context.binaries().has_unfinished() {
                return Ok(built);
            }
        }
        if is_new {
            self.context.build_unmutated()?;
        }
        self.context.build(purpose, texts, Source::Plain, limit)
    }

    fn has_build_scripts(&self) -> bool {
        let packages = &self.context.program.metadata.packages;
        (packages.iter().flat_map(|it| &it.targets)).any(|it| it.is_custom_build())
    }
}
