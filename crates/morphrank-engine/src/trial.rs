//! Runs a generated study on the unmutated program, one subject at a time.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use morphrank_harness::data::{Data, INPUTS_FILE, OUTPUTS_FILE};
use morphrank_harness::protocol::{Order, Task};
use morphrank_matrix::Cause;

use crate::cargo::{Build, Cargo, LONGEST_BUILD, Source};
use crate::cells::{Binaries, Ending, Pool, Request, Worker, Workshop};
use crate::error::IoContext;
use crate::platform::force_remove;
use crate::program::is_library;
use crate::scratch::Scratch;
use crate::suite::{self, Test};
use crate::{Program, Result, Settings};

/// A busy machine can make the clock run this many times faster than the processor.
const WALL_FACTOR: u32 = 20;

/// A crate whose functions a subject can call.
pub struct Crate {
    /// As it is written in a path.
    pub name: String,
    pub root_file: PathBuf,
    /// Its subjects lie inside it, where they see its root's private items.
    pub is_binary: bool,
}

impl Program {
    /// The mutated libraries, or else the first binary.
    pub fn crates(&self) -> Vec<Crate> {
        let targets = || self.mutated.iter().flat_map(|package| &package.targets);
        let mut chosen = Vec::from_iter(targets().filter(|it| is_library(it)));
        if chosen.is_empty() {
            chosen.extend(targets().find(|it| it.is_bin()));
        }
        let callable = chosen.into_iter().filter(|it| !it.is_proc_macro());
        callable
            .map(|target| Crate {
                name: target.name.replace('-', "_"),
                root_file: target.src_path.clone().into(),
                is_binary: target.is_bin(),
            })
            .collect()
    }
}

/// rustc's first error at each line of a study's config.
pub type LineErrors = BTreeMap<usize, String>;

/// Why a function gave no outputs, or a relation did not hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    TooSlow,
    Failed(Cause, String),
}

/// Builds the program with its study, and gives `work` each subject in turn, by its number.
/// The results come in that order.
pub fn each_subject<T: Send>(
    program: &Program,
    settings: &Settings,
    work: impl Fn(usize, &mut Subject<'_, '_>) -> Result<T> + Sync,
) -> Result<std::result::Result<Vec<T>, LineErrors>> {
    let scratch = &Scratch::create(program, settings)?;
    program.install(scratch, settings)?;
    let cargo = Cargo::new(program, scratch, settings.jobs)?;
    cargo.write_sources(program.sources.files.iter().map(|it| it.text.as_str()))?;
    let all = match cargo.build(Source::Plain, LONGEST_BUILD)? {
        Build::Done(binaries) => binaries,
        failure => {
            if let (Build::Failed(messages), Some(harness)) = (failure, &program.harness) {
                let errors = harness.errors_by_line(scratch, &messages.errors);
                if !errors.is_empty() {
                    return Ok(Err(errors));
                }
            }
            // The fault is the program's own, which this explains.
            cargo.build_unmutated()?
        }
    };
    let binaries = &Binaries::plain(all);
    let shop = Workshop::new(program, settings, scratch)?;
    let pool = Pool::new(&shop)?;
    pool.adopt_build()?;
    let tests = suite::declared(program);
    let subjects = Vec::from_iter(tests.chunk_by(|a, b| a.origin == b.origin).enumerate());
    let results = pool.map(&subjects, |worker, &(number, relations)| {
        let mut subject = Subject {
            worker,
            binaries,
            relations,
            settings,
        };
        work(number, &mut subject)
    });
    results.map(Ok)
}

/// One subject of a study that is built.
pub struct Subject<'a, 'w> {
    worker: &'a mut Worker<'w>,
    binaries: &'a Binaries,
    relations: &'a [Test],
    settings: &'a Settings,
}

impl Subject<'_, '_> {
    /// For a subject whose `call` is `morphrank_harness::calls::answer(FUNCTION)`: that function's
    /// outputs. `limit` is the processor time for them all.
    pub fn call(
        &mut self,
        inputs: &[Data],
        limit: Duration,
    ) -> Result<std::result::Result<Vec<Data>, Fault>> {
        let folder = self.worker.private.clone();
        let mut bytes = Vec::new();
        inputs.iter().for_each(|input| input.encode(&mut bytes));
        [INPUTS_FILE, OUTPUTS_FILE]
            .iter()
            .try_for_each(|name| force_remove(&folder.join(name)))
            .and_then(|()| fs::write(folder.join(INPUTS_FILE), bytes))
            .cannot_use("write in", &folder)?;
        if let Some((_, fault)) = self.faults(self.settings.seed, limit)?.pop() {
            return Ok(Err(fault));
        }
        let bytes = fs::read(folder.join(OUTPUTS_FILE)).cannot_use("read in", &folder)?;
        let mut unread = &bytes[..];
        Ok(Ok(
            std::iter::from_fn(|| Data::decode(&mut unread)).collect()
        ))
    }

    /// The relations, by name, that fail on the cases of this seed.
    pub fn faults(&mut self, seed: u64, limit: Duration) -> Result<Vec<(String, Fault)>> {
        let request = Request {
            cpu: limit,
            wall: limit * WALL_FACTOR,
            ..Request::unmutated(self.settings, seed)
        };
        let declared = self.relations.iter().flat_map(|it| &it.declared);
        let orders = Vec::from_iter(declared.map(|it| Order {
            task: Task::Run,
            relation: it.relation,
            fuel: 0,
            model: Default::default(),
            cases: (0..it.cases).collect(),
        }));
        let answers =
            (self.worker).exchange(self.binaries, &self.relations[0], &request, &orders)?;
        let endings = self.relations.iter().zip(answers);
        let faults = endings.filter_map(|(test, answer)| match answer.ending {
            Ending::Passed => None,
            Ending::Failed(cause, text) => Some((test.name.clone(), Fault::Failed(cause, text))),
            _ => Some((test.name.clone(), Fault::TooSlow)),
        });
        Ok(faults.collect())
    }
}
