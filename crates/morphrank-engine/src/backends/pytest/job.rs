//! Defines what the engine and `runner.py` tell each other, in JSON files and in the slot.

use std::collections::BTreeMap;
use std::mem::offset_of;
use std::path::Path;

use morphrank_matrix::Cause;
use morphrank_runtime::{SharedMemory, Slot};
use serde::Deserialize;
use serde_json::{Value, json};

use super::program::PythonProgram;
use super::sites::{FileSites, Sites};
use crate::config::options::Options;

pub(super) const RUNNER: &str = include_str!("runner.py");
/// `Slot::test_name` has this size. It takes a column's name to the runner, and a failure's text back.
const TEXT_BYTES: usize = 4096;

/// Tells what a collection came to.
#[derive(Clone, Debug, Default, Deserialize)]
pub(super) struct Collection {
    /// They are in pytest's order.
    pub columns: Vec<String>,
    /// Holds the error of each file that could not be collected.
    pub errors: BTreeMap<String, String>,
    pub syntax_errors: BTreeMap<String, String>,
    /// These are the file and the first line of each test that lies in one of the program's own files.
    pub tests: Vec<(String, u32)>,
    /// It completes "collecting the tests", and says why no fork is safe.
    pub obstacle: Option<String>,
    /// The interpreter is a fork of one that has started pytest, and that can collect again.
    pub is_branch: bool,
}

/// This is what the runner leaves in `Slot::case`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Report {
    Passed,
    Skipped,
    Failed(Cause),
    /// The mutant could not be put into the running interpreter.
    Broken,
    /// Python refuses the mutant's text.
    Rejected,
}

impl Report {
    /// The numbers are those at the top of `runner.py`.
    pub fn of(number: u32) -> Option<Self> {
        let causes =
            [Cause::Violation, Cause::Panic, Cause::Memory, Cause::Crash].map(Self::Failed);
        let mut all = [Self::Passed, Self::Skipped]
            .into_iter()
            .chain(causes)
            .chain([Self::Broken, Self::Rejected]);
        all.nth(number.checked_sub(1)? as usize)
    }
}

/// Gives what is the same for every process of a run.
pub(super) fn job(
    program: &PythonProgram,
    sites: &Sites,
    options: &Options,
    caches: &Path,
) -> Value {
    let file = |(module, sites): (&morphrank_mutate::python::Module, &FileSites)| {
        let functions = module
            .functions
            .iter()
            .map(|it| it.line)
            .zip(sites.functions.clone());
        let statements = sites
            .statements
            .iter()
            .map(|(&(line, byte), &site)| (line, byte, site));
        json!({"path": module.path, "text": module.text, "functions": Vec::from_iter(functions), "statements": Vec::from_iter(statements)})
    };
    let mutated = program.modules.iter().map(|it| &it.path);
    json!({
        "files": Vec::from_iter(program.modules.iter().zip(&sites.files).map(file)),
        "program_files": Vec::from_iter(program.layout.program.iter().chain(mutated)),
        "packages": program.layout.packages(&program.name()),
        "import_root": program.layout.import_root,
        "original": program.root.to_string_lossy(),
        "caches": caches.to_string_lossy(),
        "arguments": options.test_args,
        "splits_cases": program.config.splits_cases,
        "seed": options.seed,
        "reach": (offset_of!(Slot, reach), sites.count),
        "text": (offset_of!(Slot, test_name), TEXT_BYTES),
        // Each field comes with its format for Python's `struct`.
        "fields": {
            "request": ("I", offset_of!(Slot, site)),
            "collects": ("I", offset_of!(Slot, arm)),
            "entropy": ("Q", offset_of!(Slot, entropy)),
            "fuel_limit": ("Q", offset_of!(Slot, fuel_limit)),
            "fuel_per_restart": ("Q", offset_of!(SharedMemory, controls.fuel_per_restart)),
            "cpu_micros_limit": ("Q", offset_of!(Slot, cpu_micros_limit)),
            "wall_millis_limit": ("Q", offset_of!(Slot, wall_millis_limit)),
            "ending": ("I", offset_of!(Slot, case)),
            "fuel": ("Q", offset_of!(Slot, fuel)),
            "restarts": ("I", offset_of!(SharedMemory, controls.restarts)),
            "cpu_micros": ("Q", offset_of!(Slot, cpu_micros)),
            "wait_status": ("I", offset_of!(Slot, wait_status)),
            "out_of_fuel": ("I", offset_of!(Slot, out_of_fuel)),
            "out_of_time": ("I", offset_of!(Slot, out_of_time)),
            "used_shared_resource": ("I", offset_of!(Slot, used_shared_resource)),
        },
    })
}

/// Holds what changes too seldom to go through the slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Setting {
    pub mutant: Option<usize>,
    pub seed: u64,
    pub has_probes: bool,
    /// The system gives no notice of opened files, so the runner must look out for them.
    pub audits_reads: bool,
    /// The collection may burn this much. With 0 it is the first, and also compiles each file with mutants.
    pub import_fuel: u64,
}

impl Setting {
    /// The runner reads this when it starts, and when the slot names another `number`.
    pub fn request(&self, number: u32, program: &PythonProgram, reply: &Path) -> Value {
        let mutation = self.mutant.map(|it| program.mutation(it));
        let mutant = mutation.map(|(module, mutation)| {
            let (it, breaks) = (&mutation.mutant, |text: &str| text.matches('\n').count() as i64);
            json!({
                "path": it.file, "line": it.line, "start": it.span.start, "end": it.span.end, "replacement": it.replacement,
                "added_lines": breaks(&it.replacement) - breaks(&module.text[it.span.clone()]),
                "function": module.edited_function(mutation),
            })
        });
        let mut checked = match mutation {
            None if self.import_fuel == 0 => Vec::from_iter(program.mutants().map(|it| &it.file)),
            other => Vec::from_iter(other.map(|it| &it.0.path)),
        };
        checked.dedup();
        json!({
            "number": number, "mutant": mutant, "seed": self.seed, "has_probes": self.has_probes, "audits_reads": self.audits_reads,
            "import_fuel": self.import_fuel, "checked_files": checked, "reply": reply.to_string_lossy(),
        })
    }
}
