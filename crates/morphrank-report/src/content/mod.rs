//! Holds the content that the page, the Markdown and the LaTeX share, free of their syntax.

pub(crate) mod answer;
pub(crate) mod change;
pub(crate) mod patches;
pub(crate) mod tables;
pub(crate) mod threats;

use std::borrow::Cow;

use morphrank_matrix::{Row, Run, Status};

use crate::Report;

/// Keeps prose apart from the user's own text, so that each format can show the latter literally.
#[derive(Clone, Default)]
pub(crate) struct Text(pub Vec<Span>);

#[derive(Clone)]
pub(crate) enum Span {
    Prose(String),
    Code(String),
}

impl Text {
    pub fn prose(mut self, text: impl Into<String>) -> Self {
        self.0.push(Span::Prose(text.into()));
        self
    }

    pub fn code(mut self, text: &str) -> Self {
        self.0.push(Span::Code(one_line(text)));
        self
    }

    pub fn render(&self, prose: impl Fn(&str) -> String, code: impl Fn(&str) -> String) -> String {
        let render = |span: &Span| match span {
            Span::Prose(text) => prose(text),
            Span::Code(text) => code(text),
        };
        self.0.iter().map(render).collect()
    }
}

pub(crate) fn prose(text: impl Into<String>) -> Text {
    Text::default().prose(text)
}

pub(crate) fn code(text: &str) -> Text {
    Text::default().code(text)
}

pub(crate) fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Cuts the text to at most `most` characters, ending in three dots if any were cut.
pub(crate) fn shortened(text: &str, most: usize) -> Cow<'_, str> {
    match text.chars().nth(most) {
        None => text.into(),
        Some(_) => text.chars().take(most - 3).chain("...".chars()).collect(),
    }
}

/// Groups the mutants that survived for the same reason.
pub(crate) struct Survivors<'a> {
    pub title: &'static str,
    pub advice: &'static str,
    pub rows: Vec<&'a Row>,
}

/// Returns the groups of survivors that are not empty.
pub(crate) fn survivors<'a>(report: &'a Report) -> Vec<Survivors<'a>> {
    let survived = match report.known.reach {
        true => (
            "Reached but not noticed",
            "Relations run this code and pass anyway. Unless the mutant is equivalent, one needs a stronger check or another input.",
        ),
        false => (
            "Not killed",
            "The matrix does not say whether any relation runs this code.",
        ),
    };
    let unreached = (
        "Never reached",
        "No relation runs this code, so it needs a new relation or new inputs.",
    );
    let group = |(status, (title, advice))| Survivors {
        title,
        advice,
        rows: report
            .rows_with(status)
            .filter(|row| !is_accepted(report, row))
            .collect(),
    };
    let groups = [(Status::Survived, survived), (Status::Unreached, unreached)].map(group);
    let accepted = Survivors {
        title: "Accepted",
        advice: "The config accepts these survivors, so gates pass over them.",
        rows: accepted(report).collect(),
    };
    groups
        .into_iter()
        .chain([accepted])
        .filter(|group| !group.rows.is_empty())
        .collect()
}

fn accepted<'a>(report: &'a Report) -> impl Iterator<Item = &'a Row> {
    report
        .run
        .rows
        .iter()
        .filter(|row| is_accepted(report, row))
}

fn is_accepted(report: &Report, row: &Row) -> bool {
    row.is_survivor() && report.details.accepted.contains_key(&row.mutant.id)
}

/// Returns the sentence to show when [`survivors`] finds none.
pub(crate) fn no_survivors(report: &Report) -> &'static str {
    match report.run.built_rows().next() {
        Some(_) => "No mutant survived.",
        None => "No mutant was built.",
    }
}

/// Lists whatever can change how the results should be read.
pub(crate) fn caveats(report: &Report) -> Vec<Text> {
    let run = &report.run;
    let excluded = run.excluded.iter().map(|relation| {
        let reason = relation.reason.lines().next().unwrap_or_default();
        prose("Excluded: ")
            .code(&relation.name)
            .prose(", which ")
            .code(reason)
    });
    let unstable = run.relations.iter().filter(|r| r.unstable).map(|relation| {
        let meaning = " reaches different code from run to run, so its results may vary.";
        prose("Unstable: ").code(&relation.name).prose(meaning)
    });
    let warnings = run
        .info
        .warnings
        .iter()
        .map(|text| prose("Warning: ").code(text));
    let all = run
        .info
        .incompleteness()
        .into_iter()
        .chain(sample_caveat(run));
    let all = all.map(|it| prose(&it));
    all.chain(excluded)
        .chain(unstable)
        .chain(warnings)
        .collect()
}

pub(crate) fn sample_caveat(run: &Run) -> Option<String> {
    let size: usize = run.info.settings.get("sample")?.parse().ok()?;
    // A sample that is not full holds every mutant.
    (run.rows.len() + run.info.rows_left >= size && !run.info.first_kill).then(|| {
        format!("Sample: the order and the smallest set rest on {size} mutants; a relation that adds nothing here may kill others")
    })
}

/// Names the versions, strategy and seed that it takes to repeat the results.
pub(crate) fn provenance(report: &Report) -> String {
    let info = &report.run.info;
    let mut parts = vec![format!("morphrank {}", env!("CARGO_PKG_VERSION"))];
    if !info.rustc_version.is_empty() {
        parts.push(info.rustc_version.clone());
    }
    parts.extend(
        report
            .ranking
            .map(|it| format!("the {} strategy", it.options.strategy)),
    );
    let seed = report.ranking.map_or(info.seed, |it| it.options.seed);
    format!("Made with {} and seed {seed}.", parts.join(", "))
}
