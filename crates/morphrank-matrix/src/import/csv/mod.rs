//! Reads files of costs, and matrices with mutants as rows, as columns or in pairs, from CSV files
//! and workbooks.

mod cells;
mod counts;
mod grid;
mod orientation;
mod pairs;
mod record;
mod records;
mod sheet;
mod strays;
mod table;
mod workbook;

use std::collections::HashMap;
use std::path::Path;

use cells::Keyword;
pub use counts::Counts;
pub use record::Record;
pub use records::Records;
pub use sheet::Sheet;
use table::Table;

use super::{Format, ImportError, ImportOptions, Imported, Layout, MOST_LISTED, Problem};
use crate::facts::{RowFacts, Unknown};
use crate::spreadsheet::restore;
use crate::{KillMatrix, MatrixRow, PATCH_OPERATOR};

pub(super) fn read(path: &Path, options: &ImportOptions) -> Result<Imported, ImportError> {
    let table = Table::open(path)?;
    let mut warnings = table.warnings();
    let sheet = table.records.sheet().map(|it| it.name.clone());
    let layout = match options.layout {
        Some(layout) => layout,
        None if pairs::is_pairs(&table) => Layout::Pairs,
        None => orientation::guess(&table, &mut warnings),
    };
    let mut drops = Drops {
        names: &options.drop,
        unused: options.drop.clone(),
    };
    let parts = match layout {
        Layout::Rows => grid::read_rows(table, &mut drops)?,
        Layout::Columns => grid::read_columns(table, &mut drops)?,
        Layout::Pairs => pairs::read(table, &mut drops, &mut warnings)?,
    };
    if let Some(name) = drops.unused.pop() {
        return Err(Problem::NothingToDrop(name).in_file(path));
    }
    warnings.extend(strays::doubtful_names_warning(&parts.relations));
    let ids = parts.mutants.iter().map(|row| &row.label.id);
    warnings.extend(strays::total_warning(ids));
    if let unknown @ 1.. = parts.unknown.len() {
        warnings.push(format!(
            "the result is unknown in {unknown} of the cells; they are not kills, and a mutant \
             that has one is not a survivor"
        ));
    }
    let mut matrix = parts.assemble().map_err(|problem| problem.in_file(path))?;
    matrix.facts_mut().sheet = sheet;
    Ok(Imported {
        matrix,
        format: Format::Csv(layout),
        warnings,
    })
}

/// Sets the costs from a file of `relation,seconds`, with or without a header.
pub(super) fn read_costs(path: &Path, matrix: &mut KillMatrix) -> Result<(), ImportError> {
    let mut table = Table::open(path)?;
    let mut costs = HashMap::new();
    let mut record = table.header.clone();
    let (names, seconds) = (table.corner, table.corner + 1);
    if let Ok(cost) = cells::cost(record.cell(seconds)) {
        costs.insert(restore(record.cell(names)).to_owned(), cost);
    }
    while table.read(&mut record)? {
        let error = |problem| table.records.error(&record, seconds, problem);
        let cost = cells::cost(record.cell(seconds)).map_err(error)?;
        if costs
            .insert(restore(record.cell(names)).to_owned(), cost)
            .is_some_and(|old| old != cost)
        {
            return Err(error(Problem::Contradiction("cost")));
        }
    }
    let costs = matrix
        .relations()
        .iter()
        .map(|name| costs.get(name).copied())
        .collect();
    set_costs(matrix, costs).map_err(|problem| problem.in_file(path))
}

fn set_costs(matrix: &mut KillMatrix, costs: Vec<Option<f64>>) -> Result<(), Problem> {
    match costs.iter().position(Option::is_none) {
        Some(index) => Err(Problem::MissingCost(matrix.relations()[index].clone())),
        None => Ok(matrix.set_costs(costs.into_iter().flatten().collect())?),
    }
}

/// Holds the contents of a CSV file, whatever its layout.
#[derive(Default)]
struct Parts {
    relations: Vec<String>,
    /// Each relation has one entry. The list is empty if the file has no costs.
    costs: Vec<Option<f64>>,
    mutants: Vec<MatrixRow>,
    /// Each of these cells is the index of a mutant and that of a relation.
    unknown: Vec<(usize, u32)>,
}

impl Parts {
    fn assemble(self) -> Result<KillMatrix, Problem> {
        let mut matrix = KillMatrix::new(self.relations)?;
        if !self.costs.is_empty() {
            set_costs(&mut matrix, self.costs)?;
        }
        let mut unknown = vec![Vec::new(); self.mutants.len()];
        for (mutant, relation) in self.unknown {
            unknown[mutant].push(relation);
        }
        for (row, unknown) in self.mutants.into_iter().zip(unknown) {
            if row.label.operator == PATCH_OPERATOR {
                matrix.push_fault(row.label.id, row.killers)?;
            } else {
                let facts = RowFacts {
                    unknown: Unknown::of(unknown),
                    ..RowFacts::default()
                };
                matrix.push_with(row, facts)?;
            }
        }
        Ok(matrix)
    }
}

/// Holds the names given to `--drop`.
struct Drops<'a> {
    names: &'a [String],
    unused: Vec<String>,
}

impl Drops<'_> {
    fn takes(&mut self, name: &str) -> bool {
        self.unused.retain(|unused| unused != name);
        self.names.iter().any(|dropped| dropped == name)
    }
}

/// Writes the flags that leave these names out, ready for a shell.
fn drop_flags(names: &[&str]) -> String {
    let flag = |name: &&str| {
        let is_plain = name.chars().all(|it| it.is_alphanumeric() || it == '_');
        let between = if name.starts_with('-') { '=' } else { ' ' };
        match is_plain {
            true => format!("--drop {name}"),
            false => format!("--drop{between}'{}'", name.replace('\'', r"'\''")),
        }
    };
    Vec::from_iter(names.iter().take(MOST_LISTED).map(flag)).join(" ")
}

/// Fills in the operator or the function, whichever `keyword` names.
fn set_label(row: &mut MatrixRow, keyword: Keyword, cell: &str) {
    let field = match keyword {
        Keyword::Operator => &mut row.label.operator,
        _ => &mut row.label.function,
    };
    if !cell.is_empty() {
        restore(cell).clone_into(field);
    }
}
