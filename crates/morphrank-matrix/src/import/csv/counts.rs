//! Reads a table of counts, which has a row for each execution.

use std::collections::HashMap;
use std::path::Path;

use super::cells::{may_be_grouped, number, result};
use super::record::Record;
use super::table::Table;
use crate::MAX_CELLS;
use crate::import::{ImportError, Problem};
use crate::matrix::check_limit;
use crate::spreadsheet::restore;

const LONGEST_QUOTE: usize = 60;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Counts {
    /// Each execution goes by its name, or else by its number from 1.
    pub executions: Vec<String>,
    pub counters: Vec<String>,
    /// The counts are indexed by counter, then by execution.
    pub counts: Vec<Vec<f64>>,
    /// This is `None` if the table has no labels.
    pub failed: Option<Vec<bool>>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Name,
    /// The value says whether a 1 means failure, if the heading tells.
    Label(Option<bool>),
    Counter(usize),
    Notes,
    Blank,
}

impl Counts {
    pub fn load(path: &Path) -> Result<Self, ImportError> {
        let mut table = Table::open(path).map_err(|error| match *error.problem {
            Problem::NoTable => Problem::NoCounts.in_file(path),
            _ => error,
        })?;
        if table.header.cells().skip(1).all(|it| number(it).is_some()) {
            return Err(Problem::NoCounts.in_file(path));
        }
        let mut read = Self {
            warnings: table.warnings(),
            ..Self::default()
        };
        let roles = read.roles(&table)?;
        let mut row = Record::default();
        while table.read(&mut row)? {
            read.executions
                .push((read.executions.len() + 1).to_string());
            for (column, &role) in roles.iter().enumerate() {
                read.take(
                    role,
                    row.cell(column),
                    table.header.cell(column),
                    table.delimiter,
                )
                .map_err(|problem| table.records.error(&row, column, problem))?;
            }
            check_limit(read.executions.len() * roles.len(), MAX_CELLS, "counts")
                .map_err(|error| table.records.error(&row, 0, error.into()))?;
        }
        if read.executions.is_empty() || read.counters.is_empty() {
            return Err(Problem::NoCounts.in_file(path));
        }
        Ok(read)
    }

    fn roles(&mut self, table: &Table<'_>) -> Result<Vec<Role>, ImportError> {
        let (mut roles, mut seen, mut label) = (Vec::new(), HashMap::new(), None::<&str>);
        for (column, heading) in table.header.cells().map(restore).enumerate() {
            let error = |problem| table.records.error(&table.header, column, problem);
            if let Some(first) = seen.insert(heading, column).filter(|_| !heading.is_empty()) {
                let line = table.records.line(table.header.offset());
                return Err(error(Problem::Duplicate {
                    what: "counter",
                    name: heading.to_owned(),
                    first: format!("line {line}, column {}", first + 1),
                }));
            }
            let role = match heading.to_lowercase().as_str() {
                "execution" | "id" | "name" | "test" => Role::Name,
                "" if column == 0 => Role::Name,
                "" => Role::Blank,
                "failed" | "failing" => Role::Label(Some(true)),
                "passed" | "passing" => Role::Label(Some(false)),
                "label" | "outcome" | "result" | "status" | "verdict" => Role::Label(None),
                _ if holds_words(table, column) => {
                    self.warnings.push(format!(
                        "`{heading}` holds words, not counts, and is left out"
                    ));
                    Role::Notes
                }
                _ => Role::Counter(self.counters.len()),
            };
            if let Role::Counter(_) = role {
                self.counters.push(heading.to_owned());
                self.counts.push(Vec::new());
            } else if let Role::Label(_) = role
                && let Some(first) = label.replace(heading)
            {
                return Err(error(Problem::TwoLabels(first.into(), heading.into())));
            }
            roles.push(role);
        }
        Ok(roles)
    }

    fn take(
        &mut self,
        role: Role,
        cell: &str,
        heading: &str,
        delimiter: u8,
    ) -> Result<(), Problem> {
        let quoted = || {
            (
                cell.chars().take(LONGEST_QUOTE).collect(),
                heading.to_owned(),
            )
        };
        match role {
            Role::Name | Role::Blank if cell.is_empty() => {}
            Role::Notes => {}
            Role::Blank => return Err(Problem::UnnamedColumn(quoted().0)),
            Role::Name => {
                self.executions.pop();
                self.executions.push(restore(cell).to_owned());
            }
            Role::Label(one_fails) => {
                let Some(failed) = label(cell, one_fails) else {
                    let (cell, heading) = quoted();
                    return Err(Problem::BadLabel { cell, heading });
                };
                self.failed.get_or_insert_default().push(failed);
            }
            Role::Counter(at) => {
                // Where cells are set apart by semicolons, a point may group thousands.
                let is_clear = |_: &f64| delimiter == b',' || !may_be_grouped(cell, '.');
                let Some(count) = number(cell).filter(is_clear) else {
                    let (cell, heading) = quoted();
                    return Err(Problem::BadCount { cell, heading });
                };
                self.counts[at].push(count);
            }
        }
        Ok(())
    }
}

fn holds_words(table: &Table<'_>, column: usize) -> bool {
    let cells = || table.sample.iter().map(|row| row.cell(column));
    let is_word =
        |cell: &str| cell.starts_with(char::is_alphabetic) && cell.parse::<f64>().is_err();
    cells().any(is_word) && cells().all(|cell| cell.is_empty() || is_word(cell))
}

fn label(cell: &str, one_fails: Option<bool>) -> Option<bool> {
    match cell.to_lowercase().as_str() {
        "" => None,
        "fail" | "failed" | "failing" | "failure" => Some(true),
        "pass" | "passed" | "passing" | "ok" => Some(false),
        _ => Some(result(cell)? == one_fails?),
    }
}
