//! JUnit XML: a suite for each file and a case for each mutant. A survivor is a failure.

use morphrank_matrix::{Row, Status};

use crate::Report;
use crate::excerpt::Excerpt;
use crate::xml::escape;

pub(crate) fn xml(report: &Report) -> String {
    let suite = |(file, rows): (&str, Vec<&Row>)| {
        let cases: String = rows.iter().map(|row| case(report, file, row)).collect();
        format!(
            "  <testsuite name=\"{}\" {}>\n{cases}  </testsuite>\n",
            escape(file),
            totals(&rows)
        )
    };
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"{}\" {}>\n{}</testsuites>\n",
        escape(&report.run.info.program),
        totals(&Vec::from_iter(&report.run.rows)),
        report
            .rows_by_file()
            .into_iter()
            .map(suite)
            .collect::<String>(),
    )
}

/// The element that marks a case as not passed, and its message.
fn verdict(status: Status) -> Option<(&'static str, &'static str)> {
    Some(match status {
        Status::Killed | Status::Timeout => return None,
        Status::Survived => ("failure", "survived: no relation notices it"),
        Status::Unreached => ("failure", "unreached: no relation runs this code"),
        Status::Unviable => ("skipped", "unviable: it does not compile"),
        Status::NotBuilt => ("skipped", "not built: cfg removes this code"),
        Status::Equivalent => ("skipped", "equivalent: it behaves like the original"),
        Status::Error => ("error", "morphrank could not tell"),
    })
}

fn totals(rows: &[&Row]) -> String {
    let elements = || rows.iter().filter_map(|row| verdict(row.status));
    let count = |wanted: &str| elements().filter(|(element, _)| *element == wanted).count();
    let [failures, errors, skipped] = ["failure", "error", "skipped"].map(count);
    format!(
        "tests=\"{}\" failures=\"{failures}\" errors=\"{errors}\" skipped=\"{skipped}\"",
        rows.len()
    )
}

fn case(report: &Report, file: &str, row: &Row) -> String {
    let mutant = &row.mutant;
    let mut start = format!(
        "    <testcase classname=\"{}\" name=\"{}\"",
        escape(file),
        escape(&mutant.name)
    );
    if mutant.line > 0 {
        start += &format!(
            " file=\"{}{}\" line=\"{}\"",
            escape(&report.path_prefix),
            escape(file),
            mutant.line
        );
    }
    let Some((element, message)) = verdict(row.status) else {
        return start + "/>\n";
    };
    let diff = Excerpt::of(&report.run, mutant).map(|excerpt| excerpt.diff(&mutant.replacement));
    let body = escape(&(diff.unwrap_or_default() + row.note.as_deref().unwrap_or_default()));
    format!(
        "{start}>\n      <{element} message=\"{message}\">{body}</{element}>\n    </testcase>\n"
    )
}
