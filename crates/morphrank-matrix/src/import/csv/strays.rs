//! Collects the parts of a table that hold no results, so that one message can name them all.

use std::collections::BTreeMap;

use super::drop_flags;
use super::record::Record;
use super::table::Table;
use crate::import::{ImportError, Problem, listed, quoted_list};
use crate::spreadsheet::restore;

/// A column with such a name describes the mutant, although it may hold only 0 and 1.
const DOUBTFUL_NAMES: [&str; 13] = [
    "total",
    "totalkills",
    "kills",
    "killed",
    "iskilled",
    "detected",
    "survived",
    "alive",
    "equivalent",
    "exception",
    "timeout",
    "status",
    "verdict",
];

/// Holds the first stray cell of each column.
#[derive(Default)]
pub(super) struct Strays(BTreeMap<usize, Stray>);

struct Stray {
    offset: u64,
    row_name: String,
    cell: String,
    problem: Problem,
    /// The column has no other stray cell.
    is_alone: bool,
}

impl Strays {
    pub fn add(&mut self, row: &Record, name_column: usize, column: usize, problem: Problem) {
        let stray = || Stray {
            offset: row.offset(),
            row_name: format!("{:.60}", restore(row.cell(name_column))),
            cell: format!("{:.30}", row.cell(column)),
            problem,
            is_alone: true,
        };
        let entry = self.0.entry(column);
        entry
            .and_modify(|it| it.is_alone = false)
            .or_insert_with(stray);
    }

    /// Fails if there is any stray cell, and points to the first. Doubtful names among `relations`
    /// are mentioned too.
    pub fn refuse(&mut self, table: &Table, relations: &[String]) -> Result<(), ImportError> {
        let strays = Vec::from_iter(std::mem::take(&mut self.0));
        let rest = advice(table, &strays, relations);
        let Some((column, first)) = strays.into_iter().min_by_key(|it| it.1.offset) else {
            return Ok(());
        };
        let problem = match rest.is_empty() {
            true => first.problem,
            false => Problem::Other(format!("{}{rest}", first.problem)),
        };
        Err(ImportError {
            line: Some(table.records.line(first.offset)),
            column: Some(column + 1),
            ..problem.in_file(table.records.path)
        })
    }
}

/// Gives a line for all the columns and one for all the rows, unless one column is all there is.
fn advice(table: &Table, strays: &[(usize, Stray)], relations: &[String]) -> String {
    // A row of totals puts one stray cell into each of several columns.
    let mut rows = BTreeMap::<u64, (&str, usize)>::new();
    for (_, stray) in strays.iter().filter(|it| it.1.is_alone) {
        rows.entry(stray.offset).or_insert((&stray.row_name, 0)).1 += 1;
    }
    rows.retain(|_, (_, cells)| *cells > 1 && table.sample.len() > 1);
    let in_columns = strays
        .iter()
        .filter(|(_, it)| !(it.is_alone && rows.contains_key(&it.offset)));
    let heading = |column: usize| restore(table.header.cell(column));
    let (mut names, mut shown): (Vec<&str>, Vec<String>) = in_columns
        .map(|(column, it)| {
            (
                heading(*column),
                format!("`{}` (holds `{}`)", heading(*column), it.cell),
            )
        })
        .unzip();
    for name in doubtful_names(relations) {
        if !names.contains(&name) {
            names.push(name);
            shown.push(format!("`{name}` (to judge by its name)"));
        }
    }
    let mut text = String::new();
    if names.len() > 1 || !(names.is_empty() || rows.is_empty()) {
        let (shown, flags) = (listed(shown), drop_flags(&names));
        text +=
            &format!("\n  These columns hold no results: {shown}. To leave them out, add {flags}");
    }
    if !rows.is_empty() {
        let rows = quoted_list(&Vec::from_iter(rows.values().map(|it| it.0)));
        text += &format!("\n  These rows hold no results, so remove them: {rows}");
    }
    text
}

fn doubtful_names(relations: &[String]) -> Vec<&str> {
    let plain = |name: &str| name.to_lowercase().replace([' ', '_', '-', '?'], "");
    let names = relations.iter().map(String::as_str);
    names
        .filter(|it| DOUBTFUL_NAMES.contains(&&*plain(it)))
        .collect()
}

pub(super) fn doubtful_names_warning(relations: &[String]) -> Option<String> {
    let names = doubtful_names(relations);
    (!names.is_empty()).then(|| {
        format!(
            "ranked as relations, although their names say otherwise: {}; to leave them out, add {}",
            quoted_list(&names),
            drop_flags(&names)
        )
    })
}

pub(super) fn total_warning<'a>(mut mutants: impl Iterator<Item = &'a String>) -> Option<String> {
    let is_total = |name: &&String| {
        ["total", "totals", "sum"]
            .iter()
            .any(|it| name.eq_ignore_ascii_case(it))
    };
    let name = mutants.find(is_total)?;
    Some(format!(
        "`{name}` was read as a mutant; if it holds sums, remove it"
    ))
}
