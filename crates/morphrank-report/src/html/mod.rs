//! `report.html`: one file that needs no network. Only sorting and the matrix need JavaScript.

mod data;
mod survivors;

use crate::Report;
use crate::content::answer::Answer;
use crate::content::tables::{self, Entry, Kind, Reference, Table};
use crate::content::{self, Text};
use crate::figure::{self, Figure};
use crate::xml::escape;

pub const HTML_FILE: &str = "report.html";

const STYLE: &str = include_str!("page.css");
const MATRIX_SECTION: &str = include_str!("matrix.html");
const SCRIPT: &str = concat!(
    include_str!("sort.js"),
    include_str!("data.js"),
    include_str!("heat_map.js"),
    include_str!("cell.js"),
    include_str!("matrix.js"),
);
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";
const MOST_NAMED_FIRST: usize = 12;
const MOST_TABLE_ROWS: usize = 5_000;

/// A part of the page with a link in the navigation. It is left out if it has no body.
struct Section {
    id: &'static str,
    title: &'static str,
    body: String,
}

pub fn page(report: &Report) -> String {
    let has_cells = report.run.built_rows().next().is_some();
    let sections = [
        ("detection", "Detection", figures(figure::of_order(report))),
        (
            "relations",
            "Relations",
            table(&tables::relations(report, Reference::Name).cut(MOST_TABLE_ROWS)),
        ),
        (
            "matrix",
            "Kill matrix",
            if has_cells {
                MATRIX_SECTION.into()
            } else {
                String::new()
            },
        ),
        ("survivors", "Survivors", survivors::html(report)),
        (
            "operators",
            "Operators",
            tables::operators(report)
                .as_ref()
                .map(table)
                .unwrap_or_default(),
        ),
        (
            "models",
            "Learned oracles",
            tables::models(report)
                .map(|it| table(&it) + &figures(figure::of_models(report)))
                .unwrap_or_default(),
        ),
        ("experiment", "Experiment", experiment(report)),
        ("caveats", "Caveats", caveats(report)),
    ];
    let sections = sections.map(|(id, title, body)| Section { id, title, body });
    let (mut links, mut main) = (String::new(), answer(report));
    for Section { id, title, body } in sections.iter().filter(|it| !it.body.is_empty()) {
        links += &format!("<a href=\"#{id}\">{title}</a>\n");
        main += &format!("<section id=\"{id}\">\n<h2>{title}</h2>\n{body}</section>\n");
    }
    let data = data::elements(report, main.len());
    let program = escape(&report.run.info.program);
    let footer = escape(&content::provenance(report));
    format!(
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<title>{program} - morphrank</title>
<link rel="icon" href="data:,">
<style>
{STYLE}</style>
</head>
<body>
<header>
<h1><span>morphrank</span> {program}</h1>
<nav aria-label="Sections">
{links}</nav>
</header>
<main>
{main}</main>
<footer>{footer}</footer>
{data}<script type="module">
{SCRIPT}</script>
</body>
</html>
"#
    )
}

fn answer(report: &Report) -> String {
    let answer = Answer::of(report);
    let mut html = format!(
        "<section id=\"answer\">\n<h2>{}</h2>\n",
        escape(&answer.headline)
    );
    if let Some(first) = answer.first {
        let named = report
            .ordered_relations()
            .take(first.relations.min(MOST_NAMED_FIRST));
        html += "<ol>\n";
        html.extend(named.map(|relation| format!("<li>{}</li>\n", code(&relation.name))));
        if first.relations > MOST_NAMED_FIRST {
            let rest = first.relations - MOST_NAMED_FIRST;
            html +=
                &format!("<li class=\"rest\"><a href=\"#relations\">and {rest} more</a></li>\n");
        }
        html += "</ol>\n";
    }
    html.extend(answer.sentences.iter().map(|text| paragraph(text)));
    html + "</section>\n"
}

fn figures(figures: impl IntoIterator<Item = Figure>) -> String {
    let figure = |figure: Figure| {
        format!(
            "<figure>\n{}<figcaption>{}</figcaption>\n</figure>\n",
            figure::svg(&figure),
            escape(&figure.caption)
        )
    };
    match figures.into_iter().map(figure).collect::<String>() {
        none if none.is_empty() => none,
        all => format!("<div class=\"figures\">\n{all}</div>\n"),
    }
}

fn table(table: &Table) -> String {
    format!(
        "<p class=\"note\">{}</p>\n{}",
        escape(&table.caption),
        grid(table)
    )
}

fn grid(table: &Table) -> String {
    let class = |kind| {
        if kind == Kind::Number {
            " class=\"number\""
        } else {
            ""
        }
    };
    let heading = |column: &tables::Column| {
        format!(
            "<th scope=\"col\"{}><button>{}</button></th>",
            class(column.kind),
            escape(&column.title)
        )
    };
    let cell = |kind, entry: &Entry| {
        let value = entry.value.map(|value| format!(" data-value=\"{value}\""));
        format!(
            "<td{}{}>{}</td>",
            class(kind),
            value.unwrap_or_default(),
            inline(&entry.text)
        )
    };
    let row = |cells: Vec<String>| format!("<tr>{}</tr>\n", cells.concat());
    format!(
        "<div class=\"scrolls\" tabindex=\"0\" role=\"group\" aria-label=\"Table of {}\">\
         <table>\n<thead>{}</thead>\n<tbody>\n{}</tbody>\n</table></div>\n",
        table.name,
        row(table.columns.iter().map(heading).collect()),
        table.rows(cell).into_iter().map(row).collect::<String>(),
    )
}

fn experiment(report: &Report) -> String {
    let Some(findings) = &report.findings else {
        return String::new();
    };
    let mut html = format!("<p class=\"note\">{}</p>\n", escape(&findings.origin()));
    for finding in &findings.list {
        html += &format!(
            "<h3>{}</h3>\n{}",
            escape(&finding.question),
            paragraph(&finding.answer)
        );
        if let Some(table) = tables::evidence(finding) {
            let figure = figures(figure::of_finding(finding));
            html += &format!(
                "<details><summary>Evidence</summary>\n{figure}{}</details>\n",
                grid(&table)
            );
        }
    }
    html
}

fn caveats(report: &Report) -> String {
    content::caveats(report)
        .iter()
        .map(|text| format!("<p>{}</p>\n", inline(text)))
        .collect()
}

fn paragraph(text: &str) -> String {
    format!("<p>{}</p>\n", escape(text))
}

fn inline(text: &Text) -> String {
    text.render(escape, code)
}

/// On a narrow screen, a long name breaks between its words.
fn code(text: &str) -> String {
    let escaped = escape(text).replace('_', "_<wbr>");
    format!("<code>{escaped}</code>")
}
