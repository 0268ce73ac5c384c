//! Judges from the names whether the mutants or the relations go down the side of a table.

use super::table::Table;
use crate::import::Layout;

const MUTANT_WORDS: [&str; 6] = ["m", "mut", "mutant", "mutation", "fault", "bug"];
const RELATION_WORDS: [&str; 8] = [
    "r",
    "t",
    "tc",
    "mr",
    "test",
    "relation",
    "metamorphic",
    "property",
];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Mutants,
    Relations,
}

/// The corner, the side and the header each give a sign. Two signs for relations down the side, and
/// none against, are taken as proof.
pub(super) fn guess(table: &Table, warnings: &mut Vec<String>) -> Layout {
    let names = name_column(table);
    let corner = table.header.cell(names);
    let header = (0..table.width).filter(|&it| it != names);
    let header = header.map(|it| table.header.cell(it));
    let header = Vec::from_iter(header.filter(|it| !it.is_empty()));
    let side = Vec::from_iter(table.sample.iter().map(|row| row.cell(names)));
    let opposite = |kind| match kind {
        Kind::Mutants => Kind::Relations,
        Kind::Relations => Kind::Mutants,
    };
    let signs = [
        kind_of(corner),
        kind_of_most(&side),
        kind_of_most(&header).map(opposite),
    ];
    let count = |kind| signs.iter().filter(|it| **it == Some(kind)).count();
    let (mutants, relations) = (count(Kind::Mutants), count(Kind::Relations));
    if relations >= 2 && mutants == 0 {
        return Layout::Columns;
    }
    let names_mutants =
        (header.iter()).any(|it| is_heading(it) && kind_of(it) == Some(Kind::Mutants));
    // Most matrices have more mutants than relations.
    let is_wide = table.sample.len() < header.len().min(super::record::SAMPLE_ROWS / 2);
    let is_doubtful = match (mutants, relations) {
        (0, 0) => is_wide && !names_mutants,
        _ => relations >= mutants,
    };
    if let (true, Some(row), Some(column)) = (is_doubtful, side.first(), header.first()) {
        warnings.push(format!(
            "rows such as `{row:.60}` were read as mutants, and columns such as `{column:.60}` as \
             relations; if it is the other way round, add --layout columns, and else --layout rows"
        ));
    }
    Layout::Rows
}

/// The rows' names are in the first column, unless that holds results and a heading shows another.
pub(super) fn name_column(table: &Table) -> usize {
    let holds_names = |&column: &usize| {
        table.has_text(column) && (column == table.corner || is_heading(table.header.cell(column)))
    };
    let corner = table.header.cell(table.corner);
    let found = (table.corner..table.width).find(holds_names);
    let found = found.filter(|_| !corner.is_empty() && !is_heading(corner));
    found.unwrap_or(table.corner)
}

/// Tells a heading such as `mr_id` from the name of one mutant or relation.
pub(super) fn is_heading(cell: &str) -> bool {
    cell.len() > 1 && kind_of(cell).is_some() && !cell.contains(|it: char| it.is_ascii_digit())
}

fn kind_of_most(names: &[&str]) -> Option<Kind> {
    let is_most = |kind: &Kind| {
        let of_kind = names.iter().filter(|it| kind_of(it) == Some(*kind));
        2 * of_kind.count() > names.len()
    };
    [Kind::Mutants, Kind::Relations].into_iter().find(is_most)
}

/// It goes by the first word, as in `MR01`, `mutant_7`, `testAdd` or `Relation \ Mutant`.
fn kind_of(name: &str) -> Option<Kind> {
    let letters = name.split(|it: char| !it.is_alphabetic()).next()?;
    let hump = (1..letters.len()).find(|&at| {
        let bytes = letters.as_bytes();
        bytes[at - 1].is_ascii_lowercase() && bytes[at].is_ascii_uppercase()
    });
    let word = letters[..hump.unwrap_or(letters.len())].to_lowercase();
    let singular = word.strip_suffix('s').filter(|it| it.len() > 1);
    let is_among = |words: &[&str]| words.contains(&singular.unwrap_or(&word));
    if is_among(&MUTANT_WORDS) {
        Some(Kind::Mutants)
    } else {
        is_among(&RELATION_WORDS).then_some(Kind::Relations)
    }
}
