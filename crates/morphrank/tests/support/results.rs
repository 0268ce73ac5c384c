//! What a run wrote, and short ways to state what it should hold.

use std::fs;
use std::path::Path;

use morphrank_matrix::{MATRIX_FILE, MUTANTS_FILE, Outcome, Row, Run, STORE_FILE, Status, Store};

use super::Printed;

pub struct Results {
    pub run: Run,
    pub printed: Printed,
    pub matrix_csv: String,
    pub mutants_json: String,
}

impl Results {
    #[track_caller]
    pub fn read(folder: &Path, printed: Printed) -> Self {
        let run = Store::open(folder.join(STORE_FILE))
            .unwrap()
            .load()
            .unwrap();
        let undecided = run.rows.iter().find(|row| row.status == Status::Error);
        assert_eq!(undecided, None);
        Self {
            run,
            printed,
            matrix_csv: fs::read_to_string(folder.join(MATRIX_FILE)).unwrap(),
            mutants_json: fs::read_to_string(folder.join(MUTANTS_FILE)).unwrap(),
        }
    }

    /// The two files that the same results must give byte for byte.
    pub fn files(&self) -> [&str; 2] {
        [&self.matrix_csv, &self.mutants_json]
    }

    pub fn relations(&self) -> Vec<&str> {
        self.run
            .relations
            .iter()
            .map(|it| it.name.as_str())
            .collect()
    }

    /// Why a relation has no column.
    #[track_caller]
    pub fn exclusion(&self, relation: &str) -> &str {
        assert!(
            !self.relations().contains(&relation),
            "{relation} has a column"
        );
        let found = self.run.excluded.iter().find(|it| it.name == relation);
        &found.expect("the relation is named as excluded").reason
    }

    /// Checks the mutants of `place` that `expected` describes, each of which is written as
    /// `DESCRIPTION => STATUS`, then `: RELATION CAUSE, ...` with all its kills if it has any.
    ///
    /// A place is a function's name or, outside functions, a part of the mutant's line.
    #[track_caller]
    pub fn assert_verdicts(&self, place: &str, expected: &[&str]) {
        let all: Vec<String> = self.rows_in(place).map(|row| self.verdict(row)).collect();
        let described = |verdict: &str| verdict.split(" => ").next().map(str::to_owned);
        let is_expected = |it: &&str| {
            expected
                .iter()
                .any(|other| described(other) == described(it))
        };
        let mut found: Vec<&str> = all.iter().map(String::as_str).filter(is_expected).collect();
        let mut expected = expected.to_vec();
        found.sort_unstable();
        expected.sort_unstable();
        let excluded = &self.run.excluded;
        assert_eq!(
            found, expected,
            "`{place}` has {all:#?}, excluding {excluded:#?}"
        );
    }

    /// The one mutant of `place` that has this description.
    #[track_caller]
    pub fn row(&self, place: &str, wanted: &str) -> &Row {
        let found: Vec<&Row> = self
            .rows_in(place)
            .filter(|row| description(row) == wanted)
            .collect();
        assert_eq!(found.len(), 1, "`{wanted}` in `{place}`");
        found[0]
    }

    /// The relations whose cell in `row` has this outcome.
    pub fn relations_with(&self, row: &Row, outcome: Outcome) -> Vec<&str> {
        let cells = row.cells.iter().filter(|cell| cell.outcome == outcome);
        cells.map(|cell| self.name(cell.relation)).collect()
    }

    pub fn rows_in(&self, place: &str) -> impl Iterator<Item = &Row> {
        let is_in_place = move |row: &&Row| match row.mutant.function.as_str() {
            "" => {
                let mut lines = self.run.sources[&row.mutant.file].lines();
                lines
                    .nth(row.mutant.line as usize - 1)
                    .unwrap()
                    .contains(place)
            }
            function => function == place,
        };
        self.run.rows.iter().filter(is_in_place)
    }

    fn name(&self, relation: u32) -> &str {
        &self.run.relations[relation as usize].name
    }

    fn verdict(&self, row: &Row) -> String {
        let word = |value: serde_json::Value| value.as_str().unwrap().to_owned();
        let kills = row.cells.iter().filter_map(|cell| match cell.outcome {
            Outcome::Killed(cause) => Some(format!(
                "{} {}",
                self.name(cell.relation),
                word(serde_json::json!(cause))
            )),
            _ => None,
        });
        let kills = kills.collect::<Vec<String>>().join(", ");
        let colon = if kills.is_empty() { "" } else { ": " };
        let status = word(serde_json::json!(row.status));
        format!("{} => {status}{colon}{kills}", description(row))
    }
}

/// The mutant's name, without its position and its function.
fn description(row: &Row) -> &str {
    let (_, text) = row.mutant.name.split_once(": ").unwrap();
    text.strip_suffix(&format!(" in {}", row.mutant.function))
        .unwrap_or(text)
}
