//! Hands out the rows of a CSV file, or of a sheet of a workbook.

use std::fs::File;
use std::path::Path;

use csv::ReaderBuilder;

use super::record::{Record, SAMPLE_ROWS};
use super::workbook::Worksheet;
use crate::import::error::line_at;
use crate::import::piecewise::Piecewise;
use crate::import::{ImportError, Problem, open};

/// Reads the rows of a file that are not empty.
pub struct Records<'a> {
    pub path: &'a Path,
    source: Source,
}

enum Source {
    Text(csv::Reader<Piecewise<File>>),
    Sheet(Worksheet),
}

impl<'a> Records<'a> {
    pub fn open(path: &'a Path, delimiter: u8) -> Result<Self, ImportError> {
        let mut builder = ReaderBuilder::new();
        builder
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true);
        Ok(Self {
            path,
            source: Source::Text(builder.from_reader(Piecewise::new(open(path)?))),
        })
    }

    pub(super) fn of_sheet(path: &'a Path, sheet: Worksheet) -> Self {
        let source = Source::Sheet(sheet);
        Self { path, source }
    }

    pub(super) fn sheet(&self) -> Option<&Worksheet> {
        match &self.source {
            Source::Text(_) => None,
            Source::Sheet(sheet) => Some(sheet),
        }
    }

    /// Returns the line of the row with this [`offset`](Record::offset).
    pub(super) fn line(&self, offset: u64) -> u64 {
        self.sheet()
            .map_or_else(|| line_at(self.path, offset), |_| offset)
    }

    /// Fills `record` with the next row. Returns false at the end.
    pub fn read(&mut self, record: &mut Record) -> Result<bool, ImportError> {
        let reader = match &mut self.source {
            Source::Text(reader) => reader,
            Source::Sheet(sheet) => return Ok(sheet.read(record)),
        };
        loop {
            reader.get_mut().begin_piece();
            match reader.read_record(&mut record.0) {
                Ok(true) if record.cells().all(str::is_empty) => {}
                Ok(found) => return Ok(found),
                Err(_) if reader.get_ref().is_too_long() => {
                    return Err(Problem::RowTooLong.at_byte(self.path, record.offset()));
                }
                Err(error) => {
                    return Err(match error.position() {
                        Some(position) => Problem::NotUtf8.at_byte(self.path, position.byte()),
                        None => Problem::Io(error.into()).in_file(self.path),
                    });
                }
            }
        }
    }

    /// `column` counts from 0.
    pub fn error(&self, record: &Record, column: usize, problem: Problem) -> ImportError {
        ImportError {
            column: Some(column + 1),
            line: Some(self.line(record.offset())),
            ..problem.in_file(self.path)
        }
    }

    pub(super) fn sample(mut self) -> Result<Vec<Record>, ImportError> {
        let mut sample = Vec::new();
        let mut record = Record::default();
        while sample.len() < SAMPLE_ROWS && self.read(&mut record)? {
            sample.push(record.clone());
        }
        Ok(sample)
    }
}
