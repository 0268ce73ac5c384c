//! Numbers the places at which reach is recorded, and decides where each mutant runs.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use super::program::PythonProgram;
use crate::backend::Placement;

// Each of these completes "built alone, because".
const RUNS_EARLY: &str =
    "its code runs, or is read, before any test does, so it needs a new interpreter";
const NO_SWITCH: &str = "--no-switch is given";

/// The entries of all functions come first, and then the statements that hold mutants.
pub(super) struct Sites {
    /// There is one for each module.
    pub files: Vec<FileSites>,
    pub function_count: usize,
    pub count: usize,
    pub of_mutants: Vec<u32>,
}

pub(super) struct FileSites {
    pub functions: Range<u32>,
    /// Holds each site by its statement's line, and its byte in that line.
    pub statements: BTreeMap<(u32, u32), u32>,
}

impl FileSites {
    pub fn all(&self) -> impl Iterator<Item = u32> {
        self.functions
            .clone()
            .chain(self.statements.values().copied())
    }
}

impl Sites {
    pub fn of(program: &PythonProgram) -> Self {
        let (mut files, mut next) = (Vec::new(), 0);
        for module in &program.modules {
            let functions = next..next + module.functions.len() as u32;
            next = functions.end;
            files.push(FileSites {
                functions,
                statements: BTreeMap::new(),
            });
        }
        let (function_count, mut of_mutants) = (next as usize, Vec::new());
        for (module, mutation) in program.mutations() {
            let site = *files[module]
                .statements
                .entry(mutation.statement)
                .or_insert(next);
            next = next.max(site + 1);
            of_mutants.push(site);
        }
        Self {
            files,
            function_count,
            count: next as usize,
            of_mutants,
        }
    }

    /// `early` holds the sites that the collection reached, or is `None` if it had no probes.
    pub fn placements(
        &self,
        program: &PythonProgram,
        (tests, syntax_errors): (&[(String, u32)], &BTreeMap<String, String>),
        early: Option<&[u32]>,
    ) -> Vec<Placement> {
        let tests = HashSet::<_>::from_iter(tests.iter().map(|(path, line)| (path, *line)));
        let place = |(number, &site): (usize, &u32)| {
            let (module, mutation) = program.mutation(number);
            let first_line = mutation.function.map(|it| module.functions[it].first_line);
            match (syntax_errors.get(&module.path), early) {
                (Some(error), _) => {
                    Placement::Rejected(format!("this Python refuses the file as it is: {error}"))
                }
                _ if first_line.is_some_and(|it| tests.contains(&(&module.path, it))) => {
                    Placement::NotBuilt
                }
                (_, None) => Placement::Alone(NO_SWITCH.to_owned()),
                (_, Some(early)) if early.binary_search(&site).is_ok() => {
                    Placement::Alone(RUNS_EARLY.to_owned())
                }
                _ => Placement::Switched { site },
            }
        };
        self.of_mutants.iter().enumerate().map(place).collect()
    }
}
