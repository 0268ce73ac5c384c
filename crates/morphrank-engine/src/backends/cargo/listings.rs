//! Keeps the list of tests in each integration test, so that a run of a few mutants need not build
//! the binaries whose tests reach none of them.
//!
//! Which binaries are idle is only guessed before the build. After it, the engine must find that the
//! kept reach of each of their tests holds, or everything is built.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use morphrank_mutate::{Plan, hash};
use serde::{Deserialize, Serialize};

use super::binary::{BinaryKind, Target, TargetKind, TestBinary};
use super::context::RunContext;
use super::dep_info::DepInfo;
use super::program::wanted::WantedBinaries;
use super::scratch::LISTINGS_FILE;
use super::snapshot::Snapshot;
use super::test::{Test, TestKind};
use crate::Result;
use crate::error::IoContext;
use crate::files::listing::relative;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Listings {
    /// This is a hash of what is known before the build, and decides which binaries there are.
    early_key: u64,
    /// This is a hash of all else that can change a list, but for a binary's own files.
    late_key: u64,
    binaries: Vec<Listing>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Listing {
    package: String,
    name: String,
    /// rustc read these files for it. The paths lead from the workspace's root.
    files: Vec<PathBuf>,
    hash_of_files: u64,
    /// It is `None` if the binary must always be built.
    tests: Option<Vec<String>>,
}

impl Listing {
    fn target(&self) -> Target {
        Target {
            package: self.package.clone(),
            kind: TargetKind::Test,
            name: self.name.clone(),
        }
    }

    fn is_built(&self, context: &RunContext<'_>) -> bool {
        let target = self.target();
        context.binaries().all.iter().any(|it| it.target == target)
    }
}

impl Listings {
    /// Only a whole list of ordinary tests is kept.
    pub fn apply_to(context: &RunContext<'_>) -> bool {
        let program = context.program;
        context.options.relations.is_empty() && program.harness.is_none() && !program.uses_library()
    }

    /// Has the next build leave out the binaries that seem idle, and gives their listings if there are any.
    ///
    /// `entered` holds, by its column's name, the hashes of the functions that each test entered.
    pub fn leave_out_idle(
        context: &mut RunContext<'_>,
        snapshot: &Snapshot,
        plan: &Plan<'_>,
        entered: &HashMap<&str, &[u64]>,
    ) -> Option<Self> {
        let program = context.program;
        let text = fs::read_to_string(context.scratch().path().join(LISTINGS_FILE)).ok()?;
        let mut kept = serde_json::from_str::<Self>(&text).ok()?;
        (kept.early_key == early_key(context, snapshot)).then_some(())?;

        let entries = (0..program.sources.mutations.len())
            .map(|it| plan.entry_of(it).filter(|_| !plan.may_change_a_type(it)));
        let entries: HashSet<u32> = entries.collect::<Option<_>>()?;
        let bodies = (0..).zip(plan.bodies());
        let unmutated = bodies.filter(|it| !entries.contains(&it.0));
        let unmutated = HashSet::<u64>::from_iter(unmutated.map(|it| it.1.hash));
        let in_workspace = program.metadata.packages.len() > 1;
        let is_idle = |listing: &Listing| {
            let start = listing.target().start_of_columns(in_workspace);
            let misses_the_mutants = |test: &String| {
                let functions = entered.get(&*format!("{start}{test}"));
                functions.is_some_and(|it| it.iter().all(|it| unmutated.contains(it)))
            };
            listing.hash_of_files == hash_of_files(snapshot, &listing.files)
                && (listing.tests.as_ref()).is_some_and(|it| it.iter().all(misses_the_mutants))
        };
        let known = Vec::from_iter(kept.binaries.iter().map(Listing::target));
        kept.binaries.retain(is_idle);
        let idle = Vec::from_iter(kept.binaries.iter().map(Listing::target));
        context.cargo.batches = program.test_batches(WantedBinaries::Active {
            known: &known,
            idle: &idle,
        });
        context.cargo.leaves_out_binaries().then_some(kept)
    }

    /// Forgets the binaries that were built all the same, and gives the tests of the others.
    pub fn unbuilt_tests(&mut self, context: &RunContext<'_>) -> Vec<(Target, TestKind)> {
        self.binaries.retain(|it| !it.is_built(context));
        let of_binary = |listing: &Listing| {
            let names = listing.tests.iter().flatten().cloned();
            Vec::from_iter(names.map(|it| (listing.target(), TestKind::Libtest(it))))
        };
        self.binaries.iter().flat_map(of_binary).collect()
    }

    pub fn hold_for(&self, late_key: u64) -> bool {
        self.late_key == late_key
    }

    /// Saves the lists of the binaries that are built, and with them those that were `left_out`.
    pub fn save(
        context: &RunContext<'_>,
        snapshot: &Snapshot,
        (tests, left_out): (&[Test], Option<&Self>),
        late_key: u64,
    ) -> Result<()> {
        let built = context.binaries().all.iter();
        let built = built.filter(|it| it.target.kind == TargetKind::Test);
        let built = built.map(|it| listing(context, snapshot, it, tests));
        let others = left_out.into_iter().flat_map(|it| it.binaries.clone());
        let listings = Self {
            early_key: early_key(context, snapshot),
            late_key,
            binaries: built.chain(others).collect(),
        };
        let path = context.scratch().path().join(LISTINGS_FILE);
        // A name that is not UTF-8 leaves the file empty, and so has everything built.
        let text = serde_json::to_string(&listings).unwrap_or_default();
        fs::write(&path, text).cannot_use("write", &path)
    }
}

fn listing(
    context: &RunContext<'_>,
    snapshot: &Snapshot,
    binary: &TestBinary,
    tests: &[Test],
) -> Listing {
    let (program, root) = (
        context.program,
        context.scratch().mirror(&context.program.root),
    );
    let mut artifacts = context.cargo.products.artifacts.values();
    let artifact = artifacts.find(|it| {
        it.executable
            .as_ref()
            .is_some_and(|it| *it == binary.launch.binary)
    });
    let files = artifact.map_or(Vec::new(), |it| DepInfo::read(it, &root).files);
    let files = Vec::from_iter(files.iter().map(|it| relative(it, &root)));
    // With `#[path]`, a test can compile code of the program that nothing else does.
    let holds_mutants = |file: &PathBuf| {
        program
            .sources
            .files
            .iter()
            .any(|it| Path::new(&it.path) == file)
    };
    let may_be_left_out = matches!(binary.kind, BinaryKind::Libtest)
        && !files.is_empty()
        && !files.iter().any(holds_mutants);
    let own = tests.iter().filter(|it| it.target == binary.target);
    let names = own.filter_map(|it| Some(it.name_in_binary()?.to_owned()));
    Listing {
        package: binary.target.package.clone(),
        name: binary.target.name.clone(),
        hash_of_files: hash_of_files(snapshot, &files),
        files,
        tests: may_be_left_out.then(|| names.collect()),
    }
}

/// The other kinds of file count for all binaries.
fn hash_of_files(snapshot: &Snapshot, files: &[PathBuf]) -> u64 {
    hash(&Vec::from_iter(
        files.iter().map(|it| snapshot.rust_files.get(it)),
    ))
}

fn early_key(context: &RunContext<'_>, snapshot: &Snapshot) -> u64 {
    let batches = context.program.test_batches(WantedBinaries::ALL);
    let flags = Vec::from_iter(batches.iter().map(|it| it.flags()));
    let names = Vec::from_iter(snapshot.rust_files.keys());
    hash(&(snapshot.common, flags, names, &context.options.test_args))
}
