//! Doctests as relations. rustdoc compiles them, and hands each binary to us in place of running it.

mod count;
mod log;
mod names;
pub(crate) mod rustdoc;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use morphrank_matrix::{Cause, TestOrigin};
use morphrank_mutate::{CompileError, Sources, hash};

pub use self::count::left_out;
use self::log::{Entry, Log, Outcome};
use crate::cargo::TestBinary;
use crate::cargo::recorder::Launch;
use crate::cells::{Attempt, Ending};
use crate::error::IoContext;
use crate::platform::Exit;
use crate::scratch::Scratch;
use crate::{Error, Program, Result};

/// How the file begins into which rustdoc merges the doctests of edition 2024.
const MERGED_FILE: &str = "doctest_bundle_";
/// About the cost of the quickest test that does run.
const COST_WITHOUT_RUNNING: Duration = Duration::from_millis(1);

/// What one build made of a doctest.
#[derive(Clone, Debug)]
pub(crate) enum Doctest {
    Runs {
        should_panic: bool,
    },
    /// With all that the compiler said.
    Rejected(String),
    /// It has no binary, as with `no_run` and `compile_fail`, so the build was its test.
    Settled(Ending),
}

impl Doctest {
    /// The clock stopped the build while this was being compiled, or before its turn.
    pub fn is_unfinished(&self) -> bool {
        matches!(self, Self::Settled(Ending::OutOfTime | Ending::Spoilt(_)))
    }

    /// `None` if it has to run.
    pub fn without_running(&self) -> Option<Attempt> {
        let ending = match self {
            Self::Runs { .. } => return None,
            Self::Settled(ending) => ending.clone(),
            Self::Rejected(output) => {
                let error = output.lines().find(|it| it.starts_with("error"));
                let detail = match error {
                    Some(error) => format!("does not compile: {error}"),
                    None => output.trim().lines().next().unwrap_or_default().to_owned(),
                };
                Ending::Failed(Cause::Violation, detail)
            }
        };
        Some(Attempt {
            ending,
            case: None,
            fuel: 0,
            cpu: Duration::ZERO,
            wall: COST_WITHOUT_RUNNING,
            reach: Vec::new(),
        })
    }

    /// As for rustdoc, the exit alone decides, and any failure satisfies `should_panic`.
    pub fn ending(&self, exit: Exit, output: &str, sources: &Sources) -> Ending {
        // An absolute path would make the doctest's own assertion look like a library's panic.
        let shortened = output.split_once("panicked at ").and_then(|(_, panic)| {
            let file = panic.lines().next()?.find(MERGED_FILE)?;
            Some(format!("panicked at {}", &panic[file..]))
        });
        let ending = Ending::read(exit, shortened.as_deref().unwrap_or(output), false, sources);
        match (self, ending) {
            (Self::Runs { should_panic: true }, Ending::Passed) => {
                Ending::Failed(Cause::Violation, "did not panic, as it should".to_owned())
            }
            (Self::Runs { should_panic: true }, Ending::Failed(cause, _))
                if cause != Cause::Memory =>
            {
                Ending::Passed
            }
            (_, ending) => ending,
        }
    }
}

/// The packages whose doctests `cargo test` runs, each with the name of its library.
pub(crate) fn libraries(program: &Program) -> Vec<(&str, &str)> {
    let of_packages = program.tested.iter().filter_map(|package| {
        let library = package.targets.iter().find(|it| it.doctest)?;
        Some((package.name.as_str(), library.name.as_str()))
    });
    of_packages.collect()
}

/// The doctests that the last build logged. Without `has_ended`, the clock stopped that build.
pub(crate) fn collect(
    program: &Program,
    scratch: &Scratch,
    has_ended: bool,
) -> Result<Vec<TestBinary>> {
    let mut binaries = Vec::new();
    for (package, library) in libraries(program) {
        let folder = rustdoc::folder(scratch.path()).join(package);
        let entries = read_logs(&folder, has_ended)?;
        let names = names::lasting(&entries, &scratch.mirror(&program.root));
        let lacking = if has_ended {
            // A mutant has deleted it.
            Ending::Passed
        } else if entries.is_empty() && folder.exists() {
            // The one build of all merged doctests did not end.
            Ending::OutOfTime
        } else {
            Ending::Spoilt("the time for the build ran out before its turn".to_owned())
        };
        let binary = |name: Option<String>, doctest, launch| TestBinary {
            origin: TestOrigin {
                package: package.to_owned(),
                kind: TestOrigin::DOCTEST.to_owned(),
                target: library.to_owned(),
                name,
            },
            has_libtest: false,
            doctest: Some(doctest),
            launch,
        };
        for (entry, name) in entries.into_iter().zip(names) {
            let settled = |ending| (Doctest::Settled(ending), Launch::default());
            let (doctest, launch) = match entry.outcome {
                Outcome::Built {
                    mut launch,
                    should_panic,
                } => {
                    // The optimised build must put each binary where the first build had it.
                    let path = folder.join(format!("{:016x}", hash(&name)));
                    let path = path.with_extension(std::env::consts::EXE_EXTENSION);
                    fs::rename(&launch.binary, &path).cannot_use("write in", &folder)?;
                    launch.binary = path;
                    (Doctest::Runs { should_panic }, launch)
                }
                Outcome::Rejected(output) => (Doctest::Rejected(output), Launch::default()),
                Outcome::Compiled => settled(Ending::Passed),
                Outcome::Ignored => settled(Ending::Ignored),
                Outcome::Unfinished => settled(Ending::OutOfTime),
            };
            binaries.push(binary(Some(name), doctest, launch));
        }
        // With no name, it stands for those that this build lacks.
        binaries.push(binary(None, Doctest::Settled(lacking), Launch::default()));
    }
    Ok(binaries)
}

/// In the order of their lines.
fn read_logs(folder: &Path, has_ended: bool) -> Result<Vec<Entry>> {
    let mut entries: Vec<Entry> = Vec::new();
    let paths = (0..).map(|share| rustdoc::log_file(folder, share));
    let paths: Vec<PathBuf> = paths.take_while(|it| it.exists()).collect();
    for (share, path) in paths.iter().enumerate() {
        let text = fs::read(path).cannot_use("read", path)?;
        let log = Log::parse(&String::from_utf8_lossy(&text));
        if let Some(stranger) = log.not_understood.filter(|_| has_ended) {
            return Err(Error::Input(format!(
                "--doctests does not work with this rustdoc, which did not hand over `{stranger}`; \
                 it is known to work with Rust 1.95"
            )));
        }
        let is_its_own = |it: &Entry| rustdoc::share_of(it.line, paths.len()) == share;
        entries.extend(log.entries.into_iter().filter(is_its_own));
    }
    entries.sort_by_key(|it| it.line);
    Ok(entries)
}

/// The errors of the doctests that do not compile. One may call a function that lost its `const`.
pub(crate) fn compile_errors(binaries: &[TestBinary]) -> Vec<CompileError> {
    let outputs = binaries.iter().filter_map(|it| match &it.doctest {
        Some(Doctest::Rejected(output)) => Some(output),
        _ => None,
    });
    let error = |line: &str| {
        let (code, message) = line.strip_prefix("error[")?.split_once("]: ")?;
        Some(CompileError {
            code: Some(code.to_owned()),
            message: message.to_owned(),
            spans: Vec::new(),
        })
    };
    outputs
        .flat_map(|it| it.lines())
        .filter_map(error)
        .collect()
}
