//! The mutants that escaped, in their source lines.

use morphrank_matrix::{Row, Run};

use super::{code, paragraph};
use crate::Report;
use crate::content::{self, Survivors, shortened};
use crate::excerpt::{Excerpt, description};
use crate::xml::escape;

/// Of each group. The matrix lists them all.
const MOST_SHOWN: usize = 500;
/// Beyond this many, each file starts folded.
const MOST_UNFOLDED: usize = 100;
const LONGEST_PART: usize = 200;

pub(super) fn html(report: &Report) -> String {
    let groups = content::survivors(report);
    if groups.is_empty() {
        return paragraph(content::no_survivors(report));
    }
    groups.iter().map(|each| group(&report.run, each)).collect()
}

fn group(run: &Run, group: &Survivors) -> String {
    let Survivors {
        title,
        advice,
        rows,
    } = group;
    let mut html = format!(
        "<h3>{title}: {}</h3>\n<p class=\"note\">{advice}",
        rows.len()
    );
    if rows.len() > MOST_SHOWN {
        html +=
            &format!(" The first {MOST_SHOWN} are here; filter the kill matrix by status for all.");
    }
    html += "</p>\n";
    let open = if rows.len() <= MOST_UNFOLDED {
        " open"
    } else {
        ""
    };
    let mut shown = rows[..rows.len().min(MOST_SHOWN)].to_vec();
    shown.sort_by_key(|row| &row.mutant.file);
    for in_file in shown.chunk_by(|a, b| a.mutant.file == b.mutant.file) {
        let file = match in_file[0].mutant.file.as_str() {
            "" => &run.info.program,
            file => file,
        };
        let places = in_file.chunk_by(|a, b| a.mutant.line > 0 && a.mutant.span == b.mutant.span);
        html += &format!(
            "<details class=\"file\"{open}><summary>{} ({})</summary>\n{}</details>\n",
            code(file),
            in_file.len(),
            places.map(|rows| place(run, rows)).collect::<String>(),
        );
    }
    html
}

/// The source line once, and under it each mutant of the marked text.
fn place(run: &Run, rows: &[&Row]) -> String {
    let first = &rows[0].mutant;
    let line = Excerpt::of(run, first).map(|excerpt| {
        let unindented = excerpt.before.trim_start();
        let indent = &excerpt.before[..excerpt.before.len() - unindented.len()];
        let replaced = excerpt.replaced.replace(&format!("\n{indent}"), "\n");
        let [before, replaced, after] = [unindented, &replaced, excerpt.after]
            .map(|part| escape(&shortened(part, LONGEST_PART)));
        format!(
            "<pre data-line=\"{}\">{before}<mark>{replaced}</mark>{after}</pre>",
            first.line
        )
    });
    let item = |row: &&Row| {
        let text = shortened(description(&row.mutant), LONGEST_PART);
        format!(
            "<li><button data-mutant=\"{}\">{}</button></li>",
            escape(&row.mutant.id),
            escape(&text)
        )
    };
    let items: String = rows.iter().map(item).collect();
    format!(
        "<div class=\"place\">{}<ul>{items}</ul></div>\n",
        line.unwrap_or_default()
    )
}
