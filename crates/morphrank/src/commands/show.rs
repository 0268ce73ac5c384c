//! `morphrank show`: one mutant's diff, and what killed it.

use std::fmt::Write as _;
use std::io::{self, Write as _};
use std::path::Path;

use anyhow::Result;
use morphrank_engine::internal::{
    Config, Mutants, Project, PythonConfig, PythonProgram, PythonSelection,
};
use morphrank_engine::{Program, Selection};
use morphrank_matrix::details::{MutantBuild, RunDetails};
use morphrank_matrix::{Mutant, Outcome, Row, Run, Status, TestOrigin, is_run_folder};
use morphrank_report::terminal;

use super::program::python::{is_python, is_python_run};
use super::stored::{PlaceFlags, find};
use crate::run_folder;

const EXAMPLES: &str = "\
Examples:
  morphrank show m3f9a1c07be52d4
  morphrank show 'src/lib.rs:12:9: replace + with -' my-crate
  morphrank show src/lib.rs:12: --out nightly.out";
const NOT_RUN: &str = "\nNot run yet: `morphrank run` finds its killers.\n";
const MOST_LISTED: usize = 50;

/// Show a mutant's diff, and what killed it or why it survived
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Its id or its name, or a part that only one mutant has
    mutant: String,
    #[command(flatten)]
    place: PlaceFlags,
}

pub fn run(Args { mutant, place }: Args) -> Result<()> {
    let folder = match place.out {
        Some(_) => place.run_folder()?,
        None => place.folder()?,
    };
    let config = place.config_path();
    let text = if is_run_folder(&folder) {
        let (run, details) = run_folder::load_with_details(&folder)?;
        let row = &run.rows[find(run.rows.iter().map(|row| &row.mutant), &mutant)?];
        let source = run.sources.get(&row.mutant.file).map_or("", String::as_str);
        let explained = details
            .explain(&run, row)
            .map(|it| terminal::explanation(&run, &it));
        change(&row.mutant, source)
            + &results(&run, row)?
            + &how_built(&run, row, &details)
            + &explained.unwrap_or_default()
            + &next_commands(&run, row, &details, &folder)
    } else if let Some(project) = config
        .iter()
        .find_map(|it| Project::load(it, None).transpose())
        .transpose()?
    {
        let all = Mutants::of(&project)?;
        let mutants: Vec<&Mutant> = all.iter().collect();
        let found = mutants[find(all.iter(), &mutant)?];
        change(found, &all.sources[&found.file]) + NOT_RUN
    } else if is_python(&place.dir, config.as_deref())? {
        let config = config.map(|it| PythonConfig::load(&it)).transpose()?;
        let every_operator = PythonSelection {
            operators: "all".parse()?,
            names_files: true,
            ..PythonSelection::default()
        };
        let program =
            PythonProgram::open(&config.map_or(place.dir, |it| it.folder), every_operator)?;
        let (mutants, found) = (
            Vec::from_iter(program.mutants()),
            find(program.mutants(), &mutant)?,
        );
        change(mutants[found], program.source(found)) + NOT_RUN
    } else {
        let study = config.map(|it| Config::load(&it)).transpose()?;
        let program = study.as_ref().map_or(place.dir, |it| it.folder.clone());
        let every_operator = Selection {
            operators: "all".parse()?,
            study,
            ..Selection::default()
        };
        let sources = Program::open(&program, &every_operator)?.sources;
        let found =
            &sources.mutations[find(sources.mutations.iter().map(|it| &it.mutant), &mutant)?];
        change(&found.mutant, &sources.files[found.file].text) + NOT_RUN
    };
    Ok(io::stdout().write_all(text.as_bytes())?)
}

/// The cell to debug is a kill if there is one.
fn next_commands(run: &Run, row: &Row, details: &RunDetails, folder: &Path) -> String {
    if details.origin.is_none() || !row.status.is_built() {
        return String::new();
    }
    let quoted = |text: &str| shlex::try_quote(text).map(String::from).unwrap_or_default();
    let place = match folder.strip_prefix(".").unwrap_or(folder) {
        usual if usual == Path::new(run_folder::DEFAULT_NAME) => String::new(),
        _ => format!(" --out={}", quoted(&folder.to_string_lossy())),
    };
    let (id, mut cells) = (quoted(&row.mutant.id), Vec::from_iter(&row.cells));
    let mut text = format!("\nTo run it again: morphrank run --mutant {id}{place}\n");
    cells.retain(|it| {
        !run.relations[it.relation as usize]
            .test
            .as_ref()
            .is_some_and(TestOrigin::is_doctest)
    });
    if let Some(cell) = cells
        .iter()
        .min_by_key(|it| !it.outcome.is_kill())
        .filter(|_| !run.info.reach_unknown && !is_python_run(run))
    {
        let relation = &run.relations[cell.relation as usize].name;
        text += &format!(
            "To debug a cell: morphrank debug {id} --relation={}{place}\n",
            quoted(relation)
        );
    }
    text
}

fn change(mutant: &Mutant, source: &str) -> String {
    let (before, after) = (
        source.get(..mutant.span.start),
        source.get(mutant.span.end..),
    );
    let edited = [
        before.unwrap_or_default(),
        &mutant.replacement,
        after.unwrap_or_default(),
    ]
    .concat();
    let patch = diffy::DiffOptions::new()
        .set_original_filename(format!("a/{}", mutant.file))
        .set_modified_filename(format!("b/{}", mutant.file))
        .create_patch(source, &edited);
    let (name, id, operator) = (&mutant.name, &mutant.id, &mutant.operator);
    let mut text = format!("{name}\nid {id}, operator {operator}\n\n");
    if !patch.hunks().is_empty() {
        let formatter = diffy::PatchFormatter::new().suppress_blank_empty(false);
        text += &formatter.fmt_patch(&patch).to_string();
    }
    text
}

/// A run from before these details were stored says nothing.
fn how_built(run: &Run, row: &Row, details: &RunDetails) -> String {
    match details.builds.get(&row.mutant.id) {
        Some(MutantBuild::Switched) if is_python_run(run) => {
            "switched: it was put into an interpreter that had collected the tests\n".to_owned()
        }
        Some(MutantBuild::Switched) => {
            "switched: it was compiled in with the other mutants, and turned on at run time\n"
                .to_owned()
        }
        Some(MutantBuild::Alone(reason)) => format!("built alone, because {reason}\n"),
        None if details.inputs.is_empty() => String::new(),
        _ => "neither switched nor built alone: the first build decided it\n".to_owned(),
    }
}

fn results(run: &Run, row: &Row) -> Result<String> {
    let count = |wanted: Outcome| {
        row.cells
            .iter()
            .filter(|cell| cell.outcome == wanted)
            .count()
    };
    let mut text = format!(
        "\n{}",
        match row.status {
            Status::Killed => "killed",
            Status::Timeout => "timeout: killed by hangs alone",
            Status::Survived if run.info.reach_unknown => "survived: every relation passes",
            Status::Survived => "survived: relations reach it, and none notices",
            Status::Unreached => "unreached: no relation runs this code",
            Status::Unviable => "unviable: it does not compile",
            Status::NotBuilt if is_python_run(run) =>
                "not_built: pytest collects this function as a test",
            Status::NotBuilt => "not_built: `cfg` removes this code",
            Status::Equivalent => "equivalent",
            Status::Error => "error: morphrank could not tell",
        }
    );
    writeln!(
        text,
        "{}",
        row.note
            .as_ref()
            .map(|note| format!(" ({note})"))
            .unwrap_or_default()
    )?;
    for cell in &row.cells {
        if let Outcome::Killed(cause) = cell.outcome {
            let cause = format!("{cause:?}").to_lowercase();
            writeln!(
                text,
                "  by {} ({cause})",
                run.relations[cell.relation as usize].name
            )?;
            cell.detail
                .iter()
                .flat_map(|it| it.lines())
                .try_for_each(|line| writeln!(text, "      {line}"))?;
        }
    }
    if row.status.is_built() {
        let (passed, unreached) = (
            count(Outcome::Passed),
            run.relations.len() - row.cells.len(),
        );
        let stopped = if run.info.first_kill {
            format!(", not run: {}", count(Outcome::NotRun))
        } else {
            String::new()
        };
        let unreached = match run.info.reach_unknown {
            true => String::new(),
            false => format!(", that do not reach it: {unreached}"),
        };
        writeln!(text, "relations that passed: {passed}{unreached}{stopped}")?;
        let passing = row
            .cells
            .iter()
            .filter(|it| it.outcome == Outcome::Passed && !run.info.reach_unknown);
        for cell in passing.clone().take(MOST_LISTED) {
            writeln!(
                text,
                "  reached by {}",
                run.relations[cell.relation as usize].name
            )?;
        }
        if let more @ 1.. = passing.count().saturating_sub(MOST_LISTED) {
            writeln!(text, "  and by {more} more, which report.html names")?;
        }
    }
    Ok(text)
}
