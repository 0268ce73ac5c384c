//! Gives each of a module's mutants its name and its id.

use std::collections::{HashMap, HashSet};

use morphrank_matrix::Mutant;

use super::Mutation;
use super::walk::Found;
use crate::{Operator, hash};

/// Mutants are left out only once all have their ids, so that a pragma changes no other's.
pub(super) fn named(
    path: &str,
    text: &str,
    found: Vec<Found>,
    skipped_lines: &HashSet<u32>,
) -> Vec<Mutation> {
    let first_line = text.len() - text.trim_start_matches('\u{feff}').len();
    let later_lines = text.match_indices('\n').map(|(at, _)| at + 1);
    let line_starts = Vec::from_iter([first_line].into_iter().chain(later_lines));
    let mut occurrences: HashMap<u64, u64> = HashMap::new();
    // The mutants are in order, so each counts characters only from the one before.
    let (mut counted, mut column) = (0, 0);
    let name = |Found {
                    change,
                    statement,
                    owner,
                    function,
                }: Found| {
        let line = line_starts.partition_point(|&start| start <= change.span.start);
        if counted <= line_starts[line - 1] {
            (counted, column) = (line_starts[line - 1], 1);
        }
        column += text[counted..change.span.start].chars().count() as u32;
        counted = change.span.start;

        // The id rests on the statement, never on its position in the file.
        let offset = (change.span.start - statement.start) as u64;
        let identity = hash(&(
            path,
            &owner,
            change.operator.name(),
            statement.head,
            offset,
            &change.replacement,
        ));
        let occurrence = occurrences
            .entry(identity)
            .and_modify(|it| *it += 1)
            .or_default();
        let within = match owner.is_empty() || change.operator == Operator::FnValue {
            true => String::new(),
            false => format!(" in {owner}"),
        };
        let mutant = Mutant {
            id: format!("m{:014x}", hash(&(identity, *occurrence)) >> 8),
            name: format!("{path}:{line}:{column}: {}{within}", change.description),
            operator: change.operator.name().to_owned(),
            file: path.to_owned(),
            function: owner,
            line: line as u32,
            column,
            span: change.span,
            replacement: change.replacement,
        };
        Mutation {
            mutant,
            statement: statement.place,
            function,
        }
    };
    let all = found.into_iter().map(name);
    all.filter(|it| !skipped_lines.contains(&it.mutant.line))
        .collect()
}
