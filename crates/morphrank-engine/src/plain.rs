//! Builds one mutant at a time, as a plain edit.

use std::time::Duration;

use morphrank_mutate::Mutation;

use crate::Result;
use crate::cargo::{Build, Cargo, Source};
use crate::cells::{Binaries, Pool};

pub(crate) struct PlainBuilder<'a> {
    cargo: &'a Cargo<'a>,
    pool: &'a Pool<'a>,
    limit: Duration,
}

impl<'a> PlainBuilder<'a> {
    /// `switched_build` is how long that took, dependencies included.
    pub fn new(cargo: &'a Cargo<'a>, pool: &'a Pool<'a>, switched_build: Duration) -> Self {
        let chosen = pool.shop.settings.build_timeout;
        let limit = chosen.unwrap_or(Duration::from_secs(20) + switched_build * 5);
        Self { cargo, pool, limit }
    }

    pub fn unmutated(&self) -> Result<Binaries> {
        self.adopt(self.cargo.build_unmutated()?)
    }

    /// The binaries, or why the mutant is unviable.
    pub fn mutated(&self, mutation: &Mutation) -> Result<std::result::Result<Binaries, String>> {
        let files = &self.cargo.program.sources.files;
        let edited = files[mutation.file].edited(&mutation.mutant);
        let text = |number: usize| {
            if number == mutation.file {
                &edited
            } else {
                &files[number].text
            }
        };
        self.cargo
            .write_sources((0..files.len()).map(|number| text(number).as_str()))?;
        Ok(match self.cargo.build(Source::Plain, self.limit)? {
            Build::Done(binaries) => Ok(self.adopt(binaries)?),
            Build::Failed(messages) => Err(messages.reason()),
            Build::OutOfTime => {
                Err("its build does not end (--build-timeout sets the limit)".to_owned())
            }
        })
    }

    fn adopt(&self, all: Vec<crate::cargo::TestBinary>) -> Result<Binaries> {
        self.pool.adopt_build()?;
        Ok(Binaries {
            all,
            are_switched: false,
            start_afresh: false,
        })
    }
}
