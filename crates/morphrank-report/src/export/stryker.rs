//! Writes the mutation-testing JSON of Stryker, with every killer of every mutant.

use std::collections::BTreeMap;

use morphrank_matrix::{Row, Status};
use serde::Serialize;
use serde_json::{Value, json};

use crate::Report;
use crate::excerpt::{Lines, description};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Document<'a> {
    schema_version: &'static str,
    thresholds: Value,
    framework: Value,
    test_files: Value,
    files: BTreeMap<&'a str, File<'a>>,
}

#[derive(Serialize)]
struct File<'a> {
    language: &'static str,
    source: &'a str,
    mutants: Vec<Mutant<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Mutant<'a> {
    id: &'a str,
    mutator_name: &'a str,
    description: &'a str,
    replacement: &'a str,
    location: Value,
    status: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    status_reason: Option<&'a str>,
    killed_by: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    covered_by: Option<Vec<&'a str>>,
}

pub(crate) fn json(report: &Report) -> String {
    let run = &report.run;
    let ids: Vec<String> = (0..run.relations.len())
        .map(|index| index.to_string())
        .collect();
    let tests = ids
        .iter()
        .zip(&run.relations)
        .map(|(id, it)| json!({ "id": id, "name": it.name }));
    let mut files = BTreeMap::new();
    for (name, rows) in report.rows_by_file() {
        let source = run.sources.get(name).map_or("", String::as_str);
        let lines = Lines::new(source);
        let mutants = rows
            .into_iter()
            .map(|row| mutant(report, row, &lines, &ids))
            .collect();
        let language = if name.ends_with(".rs") {
            "rust"
        } else if name.ends_with(".py") {
            "python"
        } else {
            "text"
        };
        files.insert(
            name,
            File {
                language,
                source,
                mutants,
            },
        );
    }
    let document = Document {
        schema_version: "2",
        // The schema requires thresholds, but they only colour the viewer's scores.
        thresholds: json!({ "high": 80, "low": 60 }),
        framework: json!({ "name": "morphrank", "version": env!("CARGO_PKG_VERSION") }),
        // A run does not record which file holds a test.
        test_files: json!({ "": { "tests": tests.collect::<Vec<_>>() } }),
        files,
    };
    serde_json::to_string(&document).expect("a report is plain data") + "\n"
}

fn mutant<'a>(report: &Report, row: &'a Row, lines: &Lines, ids: &'a [String]) -> Mutant<'a> {
    let mutant = &row.mutant;
    // The viewer is JavaScript, so it counts columns in UTF-16.
    let position = |offset: usize| {
        let (line, before) = lines.at(offset);
        json!({ "line": line, "column": before.encode_utf16().count() + 1 })
    };
    let cells = || row.cells.iter().filter(|_| row.status.is_built());
    let id = |cell: &morphrank_matrix::Cell| ids[cell.relation as usize].as_str();
    let first_failure = cells()
        .filter(|cell| cell.outcome.is_kill())
        .find_map(|cell| cell.detail.as_deref());
    Mutant {
        id: &mutant.id,
        mutator_name: &mutant.operator,
        description: description(mutant),
        replacement: &mutant.replacement,
        location: json!({ "start": position(mutant.span.start), "end": position(mutant.span.end) }),
        status: match row.status {
            Status::Killed => "Killed",
            Status::Timeout => "Timeout",
            Status::Survived => "Survived",
            Status::Unreached => "NoCoverage",
            Status::Unviable => "CompileError",
            Status::NotBuilt | Status::Equivalent => "Ignored",
            Status::Error => "RuntimeError",
        },
        status_reason: row.note.as_deref().or(first_failure),
        killed_by: cells()
            .filter(|cell| cell.outcome.is_kill())
            .map(id)
            .collect(),
        covered_by: report.known.reach.then(|| cells().map(id).collect()),
    }
}
