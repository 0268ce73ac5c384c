//! Markdown and LaTeX.

use crate::runs::{self, MARKUP};
use crate::{Scratch, assert_has};

#[test]
fn the_markdown_report_has_its_figures_beside_it_and_the_summary_has_none() {
    let scratch = Scratch::reported(&runs::ordinary(), "markdown,summary --experiment");
    let report = scratch.read("out/report.md");
    for figure in ["detection", "kills", "training-size"] {
        assert_has(&report, &[&format!("]({figure}.svg)")]);
        assert!(
            scratch
                .read(&format!("out/{figure}.svg"))
                .starts_with("<svg xmlns=")
        );
    }
    assert_has(
        &report,
        &["| 3 | `tests/all::copy` | 2 | 0 | 100.0% | 0 | 1.00 s |  | `tests/all::wide` |"],
    );
    assert!(!scratch.read("out/summary.md").contains("!["));
}

#[test]
fn markdown_keeps_names_inside_code_spans_and_cells() {
    let report = Scratch::reported(&runs::full_of_markup(), "markdown").read("out/report.md");
    let in_cell = format!("| 1 | ``{}`` |", MARKUP.replace('|', "\\|"));
    assert_has(
        &report,
        &[&format!("# morphrank: ``{MARKUP}``\n"), &in_cell],
    );
    let outside_spans: String = report.split("``").step_by(2).collect();
    assert!(!outside_spans.contains("script"), "{outside_spans}");
    assert!(!report.contains("\n::error") && !report.contains('\0'));
}

#[test]
fn the_latex_numbers_come_from_the_run() {
    let numbers = Scratch::reported(&runs::ordinary(), "latex").read("out/numbers.tex");
    assert_has(
        &numbers,
        &[
            r"\def\morphrankKilled{6}",
            r"\def\morphrankScore{75.0\%}",
            r"\def\morphrankFirstCost{70.0\%}",
        ],
    );
}

/// Compiles the chapter in `out` inside a thesis, and returns the log and the text.
fn compiled(scratch: &Scratch) -> (String, String) {
    let thesis = r"\documentclass{report}
        \usepackage{array,booktabs,graphicx,longtable}
        \InputIfFileExists{out/numbers}{}{\def\morphrankRelations{several}}
        \begin{document}
        \listoftables\listoffigures
        \chapter{Results}
        We have \morphrankRelations{} of them.
        \def\morphrankdir{out/}\input{out/results}
        \end{document}";
    scratch.write("thesis.tex", thesis);
    // The first pass learns the references, and the second the widths of long tables.
    let pass = || {
        scratch.ends_with(
            0,
            "pdflatex",
            "-halt-on-error -interaction=nonstopmode thesis",
        )
    };
    let [.., log] = [pass(), pass(), pass()];
    (log, scratch.ends_with(0, "pdftotext", "-raw thesis.pdf -"))
}

#[test]
#[ignore = "needs pdflatex and pdftotext"]
fn the_chapter_compiles_without_a_warning_and_within_the_margins() {
    let scratch = Scratch::reported(&runs::noise(80, 60), "latex --experiment");
    let (log, text) = compiled(&scratch);
    assert!(
        !log.to_lowercase().contains("warning") && !log.contains("Overfull"),
        "{log}"
    );
    assert_has(
        &text,
        &[
            "We have 60 of them.",
            "of the 60 relations first",
            "Relations run (log scale)",
            "95% interval",
        ],
    );
    let images = scratch.ends_with(0, "pdfimages", "-list thesis.pdf");
    assert_eq!(
        images.lines().skip(2).count(),
        0,
        "figures are vectors: {images}"
    );
}

#[test]
fn the_threats_to_validity_come_from_the_run() {
    let chapter = |flags| Scratch::reported(&runs::ordinary(), flags).read("out/results.tex");
    assert_has(
        &chapter("latex"),
        &[
            "Threats to validity",
            "APFD leaves out the 2 that no relation kills",
            "one set of inputs",
            "No significance test was made",
        ],
    );
    assert_has(&chapter("latex --experiment"), &["There are too few"]);
}

#[cfg(unix)]
#[test]
#[ignore = "needs pdflatex and pdftotext"]
fn one_command_turns_the_bundled_studies_into_a_chapter() {
    let scratch = Scratch::empty();
    let reports = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../reports");
    std::os::unix::fs::symlink(reports, scratch.path("reports")).unwrap();
    scratch.morphrank("report reports/arrays reports/knn reports/kstar reports/bayes --format latex --repeats 3 --out out");
    let (log, text) = compiled(&scratch);
    assert!(
        !log.to_lowercase().contains("warning") && !log.contains("Overfull"),
        "{log}"
    );
    assert_has(
        &text.replace('\n', " "),
        &[
            "Order arrays knn kstar bayes Mean Rank",
            "statement-coverage",
            "Nearest neighbours (knn)",
            "Friedman",
            "drawn 10 times",
            "These faults are model-written.",
        ],
    );
}

#[test]
#[ignore = "needs pdflatex and pdftotext"]
fn the_chapter_of_many_subjects_stays_within_the_margins() {
    let scratch = Scratch::empty();
    let names = Vec::from_iter((0..22).map(|it| format!("a_subject_&_number_{it}.csv")));
    for name in &names {
        scratch.write(name, "mutant,a,b\nm1,1,0\nm2,1,0\nm3,1,1\nm4,0,1\n");
    }
    scratch.morphrank(&format!(
        "report {} --format all --out out",
        names.join(" ")
    ));
    let (log, text) = compiled(&scratch);
    assert!(
        !log.to_lowercase().contains("warning") && !log.contains("Overfull"),
        "{log}"
    );
    assert_has(&text.replace('\n', " "), &["compared on 22 subjects"]);
    assert_has(
        &scratch.read("out/report.html"),
        &["a_subject_&amp;_number_21"],
    );
}

#[test]
#[ignore = "needs pdflatex and pdftotext"]
fn markup_in_names_is_typeset_as_text() {
    let (_, text) = compiled(&Scratch::reported(&runs::full_of_markup(), "latex"));
    let text = text.replace(char::is_whitespace, "");
    assert_has(
        &text,
        &[
            r"=</script><imgsrc=xonerror=alert(1)>]]>&amp;\input{x}$a_b^#%~",
            "[U+6F22]",
        ],
    );
}

#[test]
#[ignore = "needs pdflatex and pdftotext"]
fn the_chapter_of_a_run_with_little_to_say_compiles() {
    for (run, expected) in runs::meagre() {
        let (_, text) = compiled(&Scratch::reported(&run, "latex"));
        assert_has(
            &text.replace('\n', " "),
            &[expected.split(':').next().unwrap()],
        );
    }
}
