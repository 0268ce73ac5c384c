//! Holds one row of a CSV file or of a sheet.

use csv::StringRecord;

/// The delimiter and the header are judged from this many rows.
pub(super) const SAMPLE_ROWS: usize = 50;

/// Holds one row of the file.
#[derive(Clone, Default)]
pub struct Record(pub(super) StringRecord);

impl Record {
    /// Returns the trimmed cell, which is empty past the end of the row.
    pub fn cell(&self, column: usize) -> &str {
        self.0.get(column).unwrap_or_default().trim()
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(str::trim)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Returns the byte at which the row starts, or its number in a sheet.
    pub fn offset(&self) -> u64 {
        self.0.position().map_or(0, csv::Position::byte)
    }

    /// Returns the cells after the row's name that are not blank.
    pub(super) fn values(&self) -> impl Iterator<Item = &str> {
        self.cells().skip(1).filter(|cell| !cell.is_empty())
    }
}
