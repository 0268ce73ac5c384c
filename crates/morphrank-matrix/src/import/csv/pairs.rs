//! Reads a file with one mutant and one relation on each line.

use std::collections::HashMap;

use super::cells::{self, Keyword, keyword};
use super::record::Record;
use super::table::Table;
use super::{Drops, Parts, drop_flags, set_label};
use crate::import::names::Names;
use crate::import::{ImportError, Problem, quoted_list};
use crate::matrix::check_limit;
use crate::spreadsheet::restore;
use crate::{MAX_CELLS, MAX_MUTANTS, MAX_RELATIONS, MatrixRow};

/// A relation may be called `test`, so the column must hold names and not just results.
pub(super) fn is_pairs(table: &Table) -> bool {
    named_columns(table).is_some_and(|(_, relation)| table.has_text(relation))
}

fn named_columns(table: &Table) -> Option<(usize, usize)> {
    let find = |word| {
        table
            .header
            .cells()
            .position(|name| keyword(name) == Some(word))
    };
    find(Keyword::Mutant).zip(find(Keyword::Relation))
}

pub(super) fn read(
    mut table: Table,
    drops: &mut Drops,
    warnings: &mut Vec<String>,
) -> Result<Parts, ImportError> {
    let mut record = table.header.clone();
    let mut pairs = Pairs {
        mutant_column: table.corner,
        relation_column: table.corner + 1,
        ..Pairs::default()
    };
    let named = named_columns(&table);
    if let Some(columns) = named {
        (pairs.mutant_column, pairs.relation_column) = columns;
    }
    let mut unused = Vec::new();
    for (column, name) in record.cells().enumerate() {
        let in_pair = column == pairs.mutant_column || column == pairs.relation_column;
        if in_pair || name.is_empty() || drops.takes(name) {
            continue;
        }
        match keyword(name) {
            None | Some(Keyword::Mutant | Keyword::Relation) => unused.push((column, name)),
            Some(word) => pairs.extras.push((column, word)),
        }
    }
    if let Some(&(column, name)) = unused.first() {
        let problem = match &Vec::from_iter(unused.iter().map(|it| it.1))[..] {
            [_] => Problem::UnknownColumn(name.into()),
            names => Problem::Other(format!(
                "a file of pairs has no use for the columns {}; leave them out with {}",
                quoted_list(names),
                drop_flags(names)
            )),
        };
        return Err(table.records.error(&record, column, problem));
    }
    if named.is_none() {
        warnings.push("the first line is not `mutant,relation`, so it was read as a pair".into());
        pairs.add(&table, &record, drops)?;
    }
    while table.read(&mut record)? {
        pairs.add(&table, &record, drops)?;
    }
    let parts = pairs.finish();
    warnings.extend(spelling_warning(&parts.relations));
    Ok(parts)
}

/// Warns of names that look like slips. A name is typed again on every line, so a slip makes a new
/// relation.
fn spelling_warning(relations: &[String]) -> Option<String> {
    let mut seen = HashMap::new();
    relations.iter().find_map(|name| {
        let other = seen.insert(name.trim_end_matches('.').to_lowercase(), name)?;
        Some(format!(
            "`{other}` and `{name}` were read as two relations; if they are one, spell them alike"
        ))
    })
}

#[derive(Default)]
struct Pairs {
    mutant_column: usize,
    relation_column: usize,
    extras: Vec<(usize, Keyword)>,
    mutant_names: Names,
    relation_names: Names,
    mutants: Vec<MatrixRow>,
    unknown: Vec<(usize, u32)>,
    costs: HashMap<u32, f64>,
    kill_count: usize,
}

impl Pairs {
    fn add(
        &mut self,
        table: &Table,
        record: &Record,
        drops: &mut Drops,
    ) -> Result<(), ImportError> {
        let error = |column, problem| table.records.error(record, column, problem);
        let id = restore(record.cell(self.mutant_column));
        if id.is_empty() {
            return Err(error(self.mutant_column, Problem::NoName("mutant")));
        }
        let mutant = self.mutant_names.index(id) as usize;
        if mutant == self.mutants.len() {
            self.mutants.push(MatrixRow::new(id, Vec::new()));
        }
        // A line with no relation lists a survivor.
        let name = restore(record.cell(self.relation_column));
        let relation =
            (!name.is_empty() && !drops.takes(name)).then(|| self.relation_names.index(name));

        let mut killed = Some(true);
        for &(column, word) in &self.extras {
            let cell = record.cell(column);
            match (word, relation) {
                (Keyword::Killed, _) => {
                    killed = table
                        .result(record, column)
                        .map_err(|it| error(column, it))?
                }
                (Keyword::Cost, Some(relation)) if !cell.is_empty() => {
                    let cost = cells::cost(cell).map_err(|problem| error(column, problem))?;
                    if self
                        .costs
                        .insert(relation, cost)
                        .is_some_and(|old| old != cost)
                    {
                        return Err(error(column, Problem::Contradiction("cost")));
                    }
                }
                (Keyword::Cost, _) if name.is_empty() && !cell.is_empty() => {
                    return Err(error(
                        self.relation_column,
                        Problem::NoName("relation with this cost"),
                    ));
                }
                (Keyword::Cost, _) => {}
                _ => set_label(&mut self.mutants[mutant], word, cell),
            }
        }
        match (relation, killed) {
            (Some(relation), Some(true)) => {
                self.mutants[mutant].killers.push(relation);
                self.kill_count += 1;
            }
            (Some(relation), None) => self.unknown.push((mutant, relation)),
            (None, None) if name.is_empty() => {
                return Err(error(
                    self.relation_column,
                    Problem::NoName("relation with this result"),
                ));
            }
            _ => {}
        }
        check_limit(self.kill_count + self.unknown.len(), MAX_CELLS, "kills")
            .and(check_limit(self.mutants.len(), MAX_MUTANTS, "mutants"))
            .and(check_limit(
                self.relation_names.len(),
                MAX_RELATIONS,
                "relations",
            ))
            .map_err(|limit| error(0, limit.into()))
    }

    fn finish(self) -> Parts {
        let costed = if self.costs.is_empty() {
            0
        } else {
            self.relation_names.len() as u32
        };
        Parts {
            costs: (0..costed)
                .map(|relation| self.costs.get(&relation).copied())
                .collect(),
            relations: self.relation_names.into_list(),
            mutants: self.mutants,
            unknown: self.unknown,
        }
    }
}
