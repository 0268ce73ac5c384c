//! Guesses which functions a mutant that runs early will disturb, so that their tests run first.

use std::collections::{HashMap, HashSet};

use morphrank_mutate::python::{Module, Mutation};
use morphrank_mutate::words;

use super::program::PythonProgram;
use super::sites::Sites;
use crate::backend::Placement;

const MOST_LEADS: usize = 32;

/// Gives the mutant's own site and function, and then the functions that name a variable which the
/// code around the mutant names too.
pub(super) fn leads(
    program: &PythonProgram,
    sites: &Sites,
    placements: &[Placement],
) -> HashMap<usize, Vec<u32>> {
    let variables = HashSet::<&str>::from_iter(program.modules.iter().flat_map(variables));
    let mut users: HashMap<&str, Vec<u32>> = HashMap::new();
    for (module, own) in program.modules.iter().zip(&sites.files) {
        for (function, site) in module.functions.iter().zip(own.functions.clone()) {
            let named = HashSet::from_iter(words(&module.text[function.body.clone()]));
            for word in named.intersection(&variables) {
                users.entry(word).or_default().push(site);
            }
        }
    }
    let of_mutant = |(number, (file, mutation)): (usize, (usize, &Mutation))| {
        matches!(placements[number], Placement::Alone(_)).then_some(())?;
        let (module, span) = (&program.modules[file], &mutation.mutant.span);
        let mut functions = module
            .functions
            .iter()
            .zip(sites.files[file].functions.clone());
        let own = functions.find(|it| it.0.span.contains(&span.start));
        let before = module.text[..span.start].split_inclusive('\n').rev();
        let lines = mutation.mutant.line.saturating_sub(mutation.statement.0) as usize + 1;
        let start = span.start - before.take(lines).map(str::len).sum::<usize>();
        let around = std::iter::once(start..span.end).chain(own.map(|it| it.0.body.clone()));
        let named = around.flat_map(|it| words(&module.text[it]));
        let all = [sites.of_mutants[number]]
            .into_iter()
            .chain(own.map(|it| it.1));
        let all = all.chain(named.filter_map(|it| users.get(it)).flatten().copied());
        let mut seen = HashSet::new();
        Some((
            number,
            all.filter(|it| seen.insert(*it)).take(MOST_LEADS).collect(),
        ))
    };
    program
        .mutations()
        .enumerate()
        .filter_map(of_mutant)
        .collect()
}

/// Gives the names that are assigned outside functions. A wrong guess only costs time.
fn variables(module: &Module) -> impl Iterator<Item = &str> {
    let outside = module.pieces_between(module.functions.iter().map(|it| it.span.clone()));
    let lines = outside.into_iter().flat_map(str::lines);
    lines.filter_map(|it| Some(it.split_once('=')?.0.split(':').next()?.trim()))
}
