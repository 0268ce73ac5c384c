//! Reads any other table that people save as CSV, as leniently as a matrix is read.

use std::path::Path;

use super::cells::is_text;
use super::record::Record;
use super::table::Table;
use crate::import::{ImportError, Problem};

/// Holds a table and its current row, which at first is the header. Columns count from 0.
pub struct Sheet<'a> {
    table: Table<'a>,
    row: Record,
}

impl<'a> Sheet<'a> {
    pub fn open(path: &'a Path) -> Result<Self, ImportError> {
        let table = Table::open(path)?;
        let row = table.header.clone();
        Ok(Self { table, row })
    }

    /// Counts the columns up to the last that has a name.
    pub fn width(&self) -> usize {
        self.table.width
    }

    /// Returns the named columns after the first that hold mostly yes or no. A stray word in one is
    /// then an error, and a column of notes is not.
    pub fn flag_columns(&self) -> Vec<usize> {
        let holds_flags = |&column: &usize| {
            let cells = self.table.sample.iter().map(|row| row.cell(column));
            let (text, flags): (Vec<&str>, Vec<&str>) = cells
                .filter(|it| !it.is_empty())
                .partition(|it| is_text(it));
            flags.len() >= text.len() && !self.table.header.cell(column).is_empty()
        };
        (1..self.width()).filter(holds_flags).collect()
    }

    /// Moves to the next row. Returns false at the end.
    pub fn next_row(&mut self) -> Result<bool, ImportError> {
        self.table.read(&mut self.row)
    }

    pub fn cell(&self, column: usize) -> &str {
        self.row.cell(column)
    }

    /// Reads a cell as yes or no. Returns `None` if it is empty.
    pub fn flag(&self, column: usize) -> Result<Option<bool>, ImportError> {
        let cell = self.cell(column);
        let problem = || format!("`{cell:.60}` is neither yes nor no; write 1, 0 or nothing");
        let flag = super::cells::result(cell).ok_or_else(|| self.error(column, problem()))?;
        Ok((!cell.is_empty()).then_some(flag))
    }

    /// Makes an error that points to a cell of the current row.
    pub fn error(&self, column: usize, problem: String) -> ImportError {
        (self.table.records).error(&self.row, column, Problem::Other(problem))
    }
}
