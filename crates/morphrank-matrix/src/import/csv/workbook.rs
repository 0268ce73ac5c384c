//! Reads one sheet of an `.xlsx` workbook as rows of text.

use std::collections::VecDeque;
use std::fmt::Display;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use calamine::{Data, DataRef, Reader, SheetType, SheetVisible, Xlsx};
use csv::{Position, StringRecord};
use zip::ZipArchive;

use super::cells::{is_text, number};
use super::record::{Record, SAMPLE_ROWS};
use crate::import::{ImportError, Problem, open, quoted_list};

/// This limits the workbook once it is unpacked, and the text of the sheet.
const MAX_MIB: usize = 1024;
/// The empty cells between others count too.
const MAX_CELLS: usize = 50_000_000;

pub(super) fn is_workbook(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["xlsx", "xlsm"]
        .iter()
        .any(|it| extension.eq_ignore_ascii_case(it))
}

#[derive(Default)]
pub(super) struct Worksheet {
    pub name: String,
    /// These are the rows that are not empty and have not been read.
    rows: VecDeque<Record>,
    width: usize,
    other_sheets: Vec<String>,
}

impl Worksheet {
    /// Reads the first visible sheet with a table of numbers or results, or else the first with any
    /// cell.
    pub fn open(path: &Path) -> Result<Self, ImportError> {
        let archive = ZipArchive::new(BufReader::new(open(path)?));
        let size = archive
            .map_err(|it| unreadable(path, it))?
            .decompressed_size();
        if size.is_some_and(|it| it > (MAX_MIB as u128) << 20) {
            return Err(too_large(path));
        }
        let mut book = Xlsx::new(BufReader::new(open(path)?)).map_err(|it| unreadable(path, it))?;
        let visible = (book.sheets_metadata().iter())
            .filter(|it| it.typ == SheetType::WorkSheet && it.visible == SheetVisible::Visible);
        let names = Vec::from_iter(visible.map(|it| it.name.clone()));
        let mut chosen = Self::default();
        for name in &names {
            let sheet = Self::load(&mut book, name, path)?;
            if sheet.has_results() {
                chosen = sheet;
                break;
            } else if chosen.rows.is_empty() {
                chosen = sheet;
            }
        }
        chosen.other_sheets = names.into_iter().filter(|it| *it != chosen.name).collect();
        Ok(chosen)
    }

    /// It goes cell by cell, because calamine's ranges take memory for every empty cell too.
    fn load(
        book: &mut Xlsx<BufReader<File>>,
        name: &str,
        path: &Path,
    ) -> Result<Self, ImportError> {
        let mut cells = (book.worksheet_cells_reader(name)).map_err(|it| unreadable(path, it))?;
        let mut sheet = Self {
            name: name.to_owned(),
            ..Self::default()
        };
        let mut bytes = 0;
        while let Some(cell) =
            (cells.next_cell_with_formula_metadata()).map_err(|it| unreadable(path, it))?
        {
            let (line, column) = (u64::from(cell.pos.0) + 1, cell.pos.1 as usize);
            let refuse = |problem: &str| ImportError {
                line: Some(line),
                column: Some(column + 1),
                ..Problem::Other(problem.to_owned()).in_file(path)
            };
            if cell.formula.is_some() && cell.value == DataRef::Empty {
                return Err(refuse(
                    "this formula has no stored value; open the workbook in a spreadsheet, and save it",
                ));
            }
            let text = match cell.value {
                // A date is stored as a number, which must not pass for a result or a cost.
                DataRef::DateTime(_) => "a date or time".to_owned(),
                value => Data::from(value).to_string(),
            };
            if text.trim().is_empty() {
                continue;
            }
            bytes += text.len();
            sheet.width = sheet.width.max(column + 1);
            if bytes > MAX_MIB << 20 || (sheet.rows.len() + 1) * sheet.width > MAX_CELLS {
                return Err(too_large(path));
            }
            if !sheet.put(line, column, &text) {
                return Err(refuse(
                    "the cells are out of order; open the workbook in a spreadsheet, and save it",
                ));
            }
        }
        Ok(sheet)
    }

    /// Returns false unless the cell comes after all the others.
    fn put(&mut self, line: u64, column: usize, text: &str) -> bool {
        if self.rows.back().is_none_or(|it| it.offset() < line) {
            let (mut row, mut position) = (StringRecord::new(), Position::new());
            position.set_byte(line);
            row.set_position(Some(position));
            self.rows.push_back(Record(row));
        }
        let last = self.rows.back_mut();
        let Some(row) = last.filter(|it| it.offset() == line && it.len() <= column) else {
            return false;
        };
        pad(row, column);
        row.0.push_field(text);
        true
    }

    fn has_results(&self) -> bool {
        let is_result = |cell: &str| !is_text(cell) || number(cell).is_some();
        let rows = self.rows.iter().take(SAMPLE_ROWS);
        2 * rows.clone().filter(|it| it.values().any(is_result)).count() >= rows.len().max(1)
    }

    pub fn sample(&self) -> Vec<Record> {
        self.rows.iter().take(SAMPLE_ROWS).cloned().collect()
    }

    /// Fills `record` with the next row. Returns false at the end.
    pub fn read(&mut self, record: &mut Record) -> bool {
        let Some(row) = self.rows.pop_front() else {
            return false;
        };
        *record = row;
        pad(record, self.width);
        true
    }

    pub fn warning(&self) -> Option<String> {
        let others = Vec::from_iter(self.other_sheets.iter().map(String::as_str));
        (!others.is_empty()).then(|| {
            format!(
                "the sheet `{}` was read, and not {}; to read another, move it to the front",
                self.name,
                quoted_list(&others)
            )
        })
    }
}

fn pad(row: &mut Record, width: usize) {
    (row.len()..width).for_each(|_| row.0.push_field(""));
}

fn unreadable(path: &Path, cause: impl Display) -> ImportError {
    let problem = format!(
        "not a readable workbook ({cause}); save it as .xlsx without a password, or as CSV"
    );
    Problem::Other(problem).in_file(path)
}

fn too_large(path: &Path) -> ImportError {
    let problem = format!(
        "the workbook is over the limit of {MAX_MIB} MiB unpacked, or of {MAX_CELLS} cells in a \
         sheet; save the sheet as CSV"
    );
    Problem::Other(problem).in_file(path)
}
