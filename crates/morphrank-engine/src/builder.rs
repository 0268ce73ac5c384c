//! Gives the binaries that a step needs. Each build takes the place of the one before.

use std::fs;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use morphrank_mutate::Mutation;

use crate::cargo::{Build, Cargo, LONGEST_BUILD, Source, TestBinary};
use crate::cells::{Binaries, Pool};
use crate::doctests::Doctest;
use crate::platform::force_remove;
use crate::switched::Switched;
use crate::{Error, Result};

pub(crate) struct Unviable {
    pub reason: String,
    /// rustc points at the source. A linker, a build script or the clock may fail only this once.
    pub is_certain: bool,
}

pub(crate) struct Builder<'a> {
    cargo: &'a Cargo<'a>,
    pool: &'a Pool<'a>,
    pub switched: &'a Switched,
    /// The kind of the last build.
    last: Mutex<Source>,
    /// The switched binaries, under names that later builds leave alone.
    kept: OnceLock<Vec<TestBinary>>,
}

impl<'a> Builder<'a> {
    /// The switched build has just been made.
    pub fn new(cargo: &'a Cargo<'a>, pool: &'a Pool<'a>, switched: &'a Switched) -> Self {
        Self {
            cargo,
            pool,
            switched,
            last: Mutex::new(Source::Switched),
            kept: OnceLock::new(),
        }
    }

    pub fn with_switches(&self, optimised: bool) -> Result<Binaries> {
        if self.pool.shop.settings.no_switch {
            return self.unmutated();
        }
        let (source, texts) = match optimised {
            true => (Source::Optimised, &self.switched.inlined_texts),
            false => (Source::Switched, &self.switched.texts),
        };
        if self.note(source) != source {
            // cargo does not see the compiler's flags change, only the text.
            let mark = |text: &String| format!("{text}\n// {source:?}");
            let texts: Vec<String> = texts.iter().map(mark).collect();
            self.cargo.write_sources(texts.iter().map(String::as_str))?;
            if let Build::Failed(messages) = self.cargo.build(source, LONGEST_BUILD)? {
                return Err(Error::Bug(format!(
                    "the switched source no longer builds (`--optimise never` may help):\n{}",
                    messages.rendered()
                )));
            }
        }
        self.adopt(self.switched.binaries.clone(), true)
    }

    /// Keeps the switched binaries, if they are still there and the file system has links.
    fn begin_plain_build(&self) {
        let link = |binary: &TestBinary| {
            // Each build empties the doctests' folder.
            binary.doctest.is_none().then_some(())?;
            let (mut kept, path) = (binary.clone(), &binary.launch.binary);
            kept.launch.binary =
                path.with_file_name(format!("kept-{}", path.file_name()?.display()));
            force_remove(&kept.launch.binary).ok()?;
            fs::hard_link(path, &kept.launch.binary).ok()?;
            Some(kept)
        };
        if self.note(Source::Plain) != Source::Plain
            && self.kept.get().is_none()
            && let Some(all) = self.switched.binaries.iter().map(link).collect()
        {
            self.kept.get_or_init(|| all);
        }
    }

    /// The sources, and the programs that tests start, stay those of the last build.
    pub fn kept(&self) -> Result<Option<Binaries>> {
        let kept = self.kept.get();
        kept.map(|all| self.adopt(all.clone(), true)).transpose()
    }

    pub fn unmutated(&self) -> Result<Binaries> {
        self.begin_plain_build();
        self.adopt(self.cargo.build_unmutated()?, false)
    }

    /// With the mutant as a plain edit, or why it is unviable.
    pub fn mutated(&self, mutation: &Mutation) -> Result<std::result::Result<Binaries, Unviable>> {
        let chosen = self.pool.shop.settings.build_timeout;
        let usual = self.switched.compile_time;
        let limit = chosen.unwrap_or(build_limit(usual));
        let mut build = self.build_edit(mutation, limit)?;
        let is_out_of_time = matches!(build, Build::OutOfTime);
        if (is_out_of_time && chosen.is_none()) || has_unfinished_doctests(&build) {
            // Build scripts take time too, and the machine may have become busy.
            let started = Instant::now();
            self.cargo.build_unmutated()?;
            let taken = started.elapsed();
            build = match chosen {
                // That the doctests need so long is not the mutant's doing, and so no kill.
                Some(_) if taken * 2 > limit => Build::OutOfTime,
                None if taken > usual * 2 => self.build_edit(mutation, build_limit(taken))?,
                _ if is_out_of_time => build,
                // The unmutated build has replaced its binaries.
                _ => self.build_edit(mutation, limit)?,
            };
        }
        Ok(match build {
            Build::Done(binaries) => Ok(self.adopt(binaries, false)?),
            Build::Failed(messages) => Err(Unviable {
                reason: messages.reason(),
                is_certain: messages.errors.iter().any(|it| !it.spans.is_empty()),
            }),
            Build::OutOfTime => Err(Unviable {
                reason: "its build does not end (--build-timeout sets the limit)".to_owned(),
                is_certain: false,
            }),
        })
    }

    fn build_edit(&self, mutation: &Mutation, limit: Duration) -> Result<Build> {
        self.begin_plain_build();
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
        self.cargo.build(Source::Plain, limit)
    }

    /// Gives the kind of the build before.
    fn note(&self, next: Source) -> Source {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::replace(&mut last, next)
    }

    fn adopt(&self, all: Vec<TestBinary>, are_switched: bool) -> Result<Binaries> {
        self.pool.adopt_build()?;
        Ok(Binaries {
            are_switched,
            ..Binaries::plain(all)
        })
    }
}

fn build_limit(usual: Duration) -> Duration {
    Duration::from_secs(20) + usual * 5
}

fn has_unfinished_doctests(build: &Build) -> bool {
    let Build::Done(binaries) = build else {
        return false;
    };
    let mut doctests = binaries.iter().flat_map(|it| &it.doctest);
    doctests.any(Doctest::is_unfinished)
}
