//! Finds the table in a CSV file as people save it, and hands out its rows.

use std::path::Path;

use super::cells::{is_text, is_unknown, result};
use super::record::Record;
use super::records::Records;
use super::workbook::{self, Worksheet};
use crate::import::{ImportError, Problem};

pub(super) struct Table<'a> {
    /// This reader starts after the header.
    pub records: Records<'a>,
    pub header: Record,
    pub delimiter: u8,
    /// These are the first rows under the header.
    pub sample: Vec<Record>,
    /// This is true if rows above the header were skipped.
    titled: bool,
    /// This counts the columns up to the last that has a name.
    pub width: usize,
    /// This is the first column that is not empty.
    pub corner: usize,
}

impl<'a> Table<'a> {
    pub fn open(path: &'a Path) -> Result<Self, ImportError> {
        if workbook::is_workbook(path) {
            let sheet = Worksheet::open(path)?;
            let sample = sheet.sample();
            return Self::start(Records::of_sheet(path, sheet), sample, b',');
        }
        let (mut delimiter, mut sample) = (b',', Records::open(path, b',')?.sample()?);
        for other in [b';', b'\t', b'|'] {
            let rows = Records::open(path, other)?.sample()?;
            if likeness(&rows) > likeness(&sample) {
                (delimiter, sample) = (other, rows);
            }
        }
        Self::start(Records::open(path, delimiter)?, sample, delimiter)
    }

    /// `sample` holds the first rows that `records` will give.
    fn start(
        mut records: Records<'a>,
        mut sample: Vec<Record>,
        delimiter: u8,
    ) -> Result<Self, ImportError> {
        let start = header_index(&sample).ok_or_else(|| Problem::NoTable.in_file(records.path))?;
        let mut header = Record::default();
        for _ in 0..=start {
            records.read(&mut header)?;
        }
        let last_named = (0..header.len()).rfind(|&column| !header.cell(column).is_empty());
        let first_cell = |row: &Record| row.cells().position(|cell| !cell.is_empty());
        Ok(Self {
            records,
            corner: sample[start..]
                .iter()
                .filter_map(first_cell)
                .min()
                .unwrap_or(0),
            width: last_named.map_or(0, |column| column + 1),
            header,
            delimiter,
            sample: sample.split_off(start + 1),
            titled: start > 0,
        })
    }

    /// Fills `record` with the next row, which must fit the header. Returns false at the end.
    pub fn read(&mut self, record: &mut Record) -> Result<bool, ImportError> {
        if !self.records.read(record)? {
            return Ok(false);
        }
        let spill = (self.width..record.len()).find(|&column| !record.cell(column).is_empty());
        match spill.or((record.len() < self.width).then_some(record.len())) {
            None => Ok(true),
            Some(column) => {
                let problem = Problem::Ragged {
                    found: record.len(),
                    expected: self.width,
                };
                Err(self.records.error(record, column, problem))
            }
        }
    }

    /// Tells whether the cell is a kill. Gives `None` if it says that this is unknown.
    pub fn result(&self, record: &Record, column: usize) -> Result<Option<bool>, Problem> {
        match record.cell(column) {
            cell if let Some(is_kill) = result(cell) => Ok(Some(is_kill)),
            cell if is_unknown(cell) => Ok(None),
            cell => Err(Problem::UnknownCell {
                cell: cell.chars().take(60).collect(),
                heading: self.header.cell(column).to_owned(),
            }),
        }
    }

    /// Tells whether the top of a column holds anything but results.
    pub fn has_text(&self, column: usize) -> bool {
        self.sample
            .iter()
            .any(|record| is_text(record.cell(column)))
    }

    /// Says what was passed over to find the table.
    pub fn warnings(&self) -> Vec<String> {
        let title = self.titled.then(|| {
            let line = self.records.line(self.header.offset());
            format!("the table starts on line {line}; what is above it was skipped")
        });
        let sheets = self.records.sheet().and_then(Worksheet::warning);
        sheets.into_iter().chain(title).collect()
    }
}

/// Scores how much these rows look like a matrix, which helps to choose the delimiter.
fn likeness(rows: &[Record]) -> usize {
    let results = |row: &Record| row.values().filter(|cell| !is_text(cell)).count();
    rows.iter()
        .map(|row| usize::from(row.len() > 1) + results(row))
        .sum()
}

/// Finds the header below any titles. A row is a title if it has one cell, or if a row before any
/// results has more names than it.
fn header_index(sample: &[Record]) -> Option<usize> {
    let mut rows = sample
        .iter()
        .enumerate()
        .filter(|(_, row)| row.values().next().is_some());
    let mut header = rows.next()?;
    for (index, row) in rows {
        let names = row.values().filter(|cell| is_text(cell)).count();
        if names == 0 {
            break;
        }
        if names > header.1.values().count() {
            header = (index, row);
        }
    }
    Some(header.0)
}
