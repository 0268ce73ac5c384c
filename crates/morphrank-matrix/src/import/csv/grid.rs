//! Reads a full grid of results, with mutants as its rows or as its columns.

use std::collections::HashMap;

use super::cells::{self, Keyword, is_text, keyword};
use super::orientation;
use super::record::Record;
use super::strays::Strays;
use super::table::Table;
use super::{Drops, Parts, set_label};
use crate::import::{ImportError, Problem};
use crate::matrix::check_limit;
use crate::spreadsheet::restore;
use crate::{MAX_CELLS, MAX_MUTANTS, MatrixRow};

pub(super) fn read_rows(table: Table, drops: &mut Drops) -> Result<Parts, ImportError> {
    // A relation may well be called `operator`: only text under that name makes it a label.
    let is_label = |table: &Table, column, word| is_label(word) && table.has_text(column);
    let mut grid = Grid::new(table, ["mutant", "relation"], drops, is_label)?;
    let mut parts = Parts {
        relations: std::mem::take(&mut grid.names),
        ..Parts::default()
    };
    while let Some(name) = grid.next_row()? {
        if keyword(&name) == Some(Keyword::Cost) {
            let costs = grid.results.iter().map(|&column| grid.cost(column));
            parts.costs = costs.collect::<Result<_, _>>()?;
            continue;
        }
        let (killers, unknown) = grid.results()?;
        let mutant = parts.mutants.len();
        parts
            .unknown
            .extend(unknown.into_iter().map(|it| (mutant, it)));
        let mut row = MatrixRow::new(name, killers);
        for &(column, word) in &grid.special {
            set_label(&mut row, word, grid.row.cell(column));
        }
        parts.mutants.push(row);
    }
    grid.strays.refuse(&grid.table, &parts.relations)?;
    Ok(parts)
}

pub(super) fn read_columns(table: Table, drops: &mut Drops) -> Result<Parts, ImportError> {
    let is_cost = |_: &Table, _, word| word == Keyword::Cost;
    let mut grid = Grid::new(table, ["relation", "mutant"], drops, is_cost)?;
    let mutants = grid
        .names
        .drain(..)
        .map(|id| MatrixRow::new(id, Vec::new()))
        .collect();
    let mut parts = Parts {
        mutants,
        ..Parts::default()
    };
    while let Some(name) = grid.next_row()? {
        if drops.takes(&name) {
            continue;
        }
        let has_text = || {
            grid.results
                .iter()
                .any(|&column| is_text(grid.row.cell(column)))
        };
        if let Some(word) = keyword(&name).filter(|&word| is_label(word) && has_text()) {
            for (row, &column) in parts.mutants.iter_mut().zip(&grid.results) {
                set_label(row, word, grid.row.cell(column));
            }
            continue;
        }
        let ((killed, unknown), relation) = (grid.results()?, parts.relations.len() as u32);
        for mutant in killed {
            parts.mutants[mutant as usize].killers.push(relation);
        }
        parts
            .unknown
            .extend(unknown.into_iter().map(|it| (it as usize, relation)));
        if let Some(&(column, _)) = grid.special.first() {
            parts.costs.push(grid.cost(column)?);
        }
        parts.relations.push(name);
    }
    grid.strays.refuse(&grid.table, &parts.relations)?;
    Ok(parts)
}

fn is_label(word: Keyword) -> bool {
    matches!(word, Keyword::Operator | Keyword::Function)
}

/// In this table, the header and one column, usually the first, hold names.
struct Grid<'a> {
    table: Table<'a>,
    row: Record,
    row_kind: &'static str,
    name_column: usize,
    /// These columns hold results.
    results: Vec<usize>,
    names: Vec<String>,
    /// These columns describe each row.
    special: Vec<(usize, Keyword)>,
    unnamed: Vec<usize>,
    /// This maps the name of each row that was read to its byte offset.
    seen_rows: HashMap<String, u64>,
    kill_count: usize,
    strays: Strays,
}

impl<'a> Grid<'a> {
    fn new(
        table: Table<'a>,
        [row_kind, column_kind]: [&'static str; 2],
        drops: &mut Drops,
        is_special: impl Fn(&Table, usize, Keyword) -> bool,
    ) -> Result<Self, ImportError> {
        let header = &table.header;
        let corner = header.cell(table.corner);
        let is_name = |cell: &str| is_text(cell) && !cells::is_unknown(cell);
        let is_heading = keyword(corner).is_some() || orientation::is_heading(corner);
        if !is_heading && !header.cells().skip(table.corner + 1).any(is_name) {
            let error = table.records.error(header, 0, Problem::NoHeader);
            return Err(ImportError {
                column: None,
                ..error
            });
        }
        let names_rows = |&column: &usize| {
            keyword(header.cell(column)) == keyword(row_kind)
                && (column == table.corner || table.has_text(column))
        };
        let name_column = (0..header.len())
            .find(names_rows)
            .unwrap_or_else(|| orientation::name_column(&table));
        let (mut results, mut names) = (Vec::new(), Vec::new());
        let (mut special, mut unnamed) = (Vec::new(), Vec::new());
        let mut seen = HashMap::new();
        for (column, name) in header.cells().map(restore).enumerate() {
            if column == name_column {
                continue;
            } else if name.is_empty() {
                unnamed.push(column);
            } else if drops.takes(name) {
                continue;
            } else if let Some(first) = seen.insert(name, column) {
                let first = format!("column {}", first + 1);
                let problem = Problem::Duplicate {
                    what: column_kind,
                    name: name.into(),
                    first,
                };
                return Err(table.records.error(header, column, problem));
            } else if let Some(word) = keyword(name).filter(|&w| is_special(&table, column, w)) {
                special.push((column, word));
            } else {
                results.push(column);
                names.push(name.to_owned());
            }
        }
        Ok(Self {
            table,
            row: Record::default(),
            row_kind,
            name_column,
            results,
            names,
            special,
            unnamed,
            seen_rows: HashMap::new(),
            kill_count: 0,
            strays: Strays::default(),
        })
    }

    /// Moves to the next row and gives its name.
    fn next_row(&mut self) -> Result<Option<String>, ImportError> {
        // An earlier mistake is named first.
        self.read_row()
            .or_else(|error| self.strays.refuse(&self.table, &[]).and(Err(error)))
    }

    fn read_row(&mut self) -> Result<Option<String>, ImportError> {
        if !self.table.read(&mut self.row)? {
            return Ok(None);
        }
        if let Some(&column) = self.unnamed.iter().find(|&&c| !self.row.cell(c).is_empty()) {
            return Err(self.error(column, Problem::UnnamedColumn(self.row.cell(column).into())));
        }
        let name = restore(self.row.cell(self.name_column)).to_owned();
        if name.is_empty() {
            return Err(self.error(self.name_column, Problem::NoName(self.row_kind)));
        }
        if let Some(offset) = self.seen_rows.insert(name.clone(), self.row.offset()) {
            let first = format!("line {}", self.table.records.line(offset));
            return Err(self.error(
                self.name_column,
                Problem::Duplicate {
                    what: self.row_kind,
                    name,
                    first,
                },
            ));
        }
        check_limit(self.seen_rows.len(), MAX_MUTANTS, "rows")
            .map_err(|e| self.error(self.name_column, e.into()))?;
        Ok(Some(name))
    }

    /// Returns the indexes, among the result columns, of this row's kills and its unknown cells.
    fn results(&mut self) -> Result<(Vec<u32>, Vec<u32>), ImportError> {
        let (mut kills, mut unknown) = (Vec::new(), Vec::new());
        for (index, &column) in (0..).zip(&self.results) {
            match self.table.result(&self.row, column) {
                Ok(Some(true)) => kills.push(index),
                Ok(Some(false)) => {}
                Ok(None) => unknown.push(index),
                Err(problem) => self
                    .strays
                    .add(&self.row, self.name_column, column, problem),
            }
        }
        self.kill_count += kills.len() + unknown.len();
        check_limit(self.kill_count, MAX_CELLS, "kills")
            .map_err(|e| self.error(self.name_column, e.into()))?;
        Ok((kills, unknown))
    }

    fn cost(&self, column: usize) -> Result<Option<f64>, ImportError> {
        let cost = cells::cost(self.row.cell(column));
        cost.map(Some)
            .map_err(|problem| self.error(column, problem))
    }

    fn error(&self, column: usize, problem: Problem) -> ImportError {
        self.table.records.error(&self.row, column, problem)
    }
}
