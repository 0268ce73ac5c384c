//! `morphrank accept`: records in the config that a survivor may stay.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use morphrank_engine::CONFIG_FILE;
use morphrank_engine::internal::{Config, Project, PythonConfig, read_text};
use morphrank_matrix::details::RunDetails;
use morphrank_matrix::{Mutant, Run, Status};
use morphrank_mutate::anchor::anchors;
use serde_json::Value;

use super::program::python::is_python_run;
use super::stored::{PlaceFlags, find};
use crate::run_folder::RunFolder;

const EXAMPLES: &str = "\
Examples:
  morphrank accept m3f9a1c07be52d4 --reason 'only the wording of a log line'
  morphrank accept 'src/lib.rs:12:9: replace > with >=' --equivalent --reason 'a tie gives the same maximum'
  morphrank accept --proved";
const PROVED: &str = "its optimised code is the original's";

/// Record in the config that a survivor may stay, so that gates pass over it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Its id or its name, or a part that only one mutant has; with --proved, the folder
    #[arg(required_unless_present = "proved")]
    mutant: Option<String>,
    #[command(flatten)]
    place: PlaceFlags,
    /// Why it may stay
    #[arg(long, value_name = "TEXT", required_unless_present = "proved")]
    reason: Option<String>,
    /// It behaves as the original does, and counts in no score
    #[arg(long)]
    equivalent: bool,
    /// Accept as equivalent all that `morphrank survivors --prove` has proved
    #[arg(long)]
    proved: bool,
}

pub fn run(mut args: Args) -> Result<()> {
    if let Some(folder) = args.mutant.take_if(|_| args.proved) {
        args.place.dir = PathBuf::from(folder);
    }
    let (reason, is_equivalent) = (
        args.reason.as_deref().unwrap_or(PROVED).trim(),
        args.equivalent || args.proved,
    );
    if reason.is_empty() {
        bail!("--reason is empty; say why the mutant may stay");
    }
    let folder = RunFolder::claim(&args.place.run_folder()?)?;
    let (mut run, mut details) = folder.load()?;
    let chosen = match &args.mutant {
        Some(wanted) => vec![survivor(&run, &details, wanted, is_equivalent)?],
        None => proved(&run, &details),
    };
    if chosen.is_empty() {
        return Ok(writeln!(
            io::stdout(),
            "No survivor is proved equivalent; `morphrank survivors --prove` looks for proofs."
        )?);
    }
    let (program, config) = args.place.program(folder.path(), &details)?;
    if config.is_none() && !program.join("Cargo.toml").is_file() && !is_python_run(&run) {
        bail!(
            "{} has no Cargo.toml and no {CONFIG_FILE}; name the program's folder, or its config with --config",
            program.display()
        );
    }
    let path = config.unwrap_or_else(|| program.join(CONFIG_FILE));
    let key = if is_equivalent {
        "equivalent"
    } else {
        "accepted"
    };
    append(
        &path,
        &tables(&run, &chosen, key, reason),
        is_python_run(&run),
    )?;

    let mut text = String::new();
    for at in chosen {
        let row = &mut run.rows[at];
        text += &format!("{}\n", row.mutant.name);
        if is_equivalent {
            (row.status, row.note) = (Status::Equivalent, Some(reason.to_owned()));
            details.accepted.remove(&row.mutant.id);
        } else {
            details
                .accepted
                .insert(row.mutant.id.clone(), reason.to_owned());
        }
    }
    // If the config loses the decision again, this run must not stand for the next.
    run.info.has_doubt = true;
    folder.update(&run, &details)?;
    Ok(writeln!(
        io::stdout(),
        "{text}Recorded as [[{key}]] in {}.",
        path.display()
    )?)
}

fn survivor(run: &Run, details: &RunDetails, wanted: &str, is_equivalent: bool) -> Result<usize> {
    let at = find(run.rows.iter().map(|row| &row.mutant), wanted)?;
    let (row, name) = (&run.rows[at], &run.rows[at].mutant.name);
    match details.explain(run, row) {
        None if row.status == Status::Equivalent => bail!("{name} is marked equivalent already"),
        None => bail!("{name} did not survive, so there is nothing to accept"),
        Some(it) if it.accepted.is_some() && !is_equivalent => {
            bail!("{name} is accepted already; its reason is in the config")
        }
        Some(it) if is_equivalent && it.witness.is_some_and(|it| !it.is_slight) => {
            bail!(
                "{name} is not equivalent: `morphrank show` has an input on which it differs. Leave out --equivalent to accept it all the same"
            )
        }
        Some(_) => Ok(at),
    }
}

fn proved(run: &Run, details: &RunDetails) -> Vec<usize> {
    let is_proved = |&at: &usize| {
        details
            .explain(run, &run.rows[at])
            .is_some_and(|it| it.diagnosis == "equivalent")
    };
    (0..run.rows.len()).filter(is_proved).collect()
}

fn tables(run: &Run, chosen: &[usize], key: &str, reason: &str) -> String {
    // JSON's escapes are all TOML's too, but it leaves this one control character as it is.
    let line = |key: &str, text: &str| {
        format!("{key} = {}\n", Value::from(text)).replace('\x7f', "\\u007f")
    };
    let mut by_file = BTreeMap::<&String, Vec<&Mutant>>::new();
    for mutant in chosen.iter().map(|&it| &run.rows[it].mutant) {
        by_file.entry(&mutant.file).or_default().push(mutant);
    }
    let mut text = String::new();
    for (file, mutants) in by_file {
        // A mutant in another language is known by its id alone.
        let source = run
            .sources
            .get(file)
            .filter(|_| !run.info.reach_unknown && !is_python_run(run));
        for (mutant, anchor) in mutants
            .iter()
            .zip(anchors(source.map_or("", String::as_str), &mutants))
        {
            text += &format!(
                "\n[[{key}]]\n{}{}",
                line("mutant", &mutant.id),
                line("name", &mutant.name)
            );
            text.extend(anchor.map(|it| line("anchor", &it.to_string())));
            text += &line("reason", reason);
        }
    }
    text
}

/// Adds to the end of the file, and leaves it as it was unless the result is a valid config.
fn append(path: &Path, tables: &str, is_python: bool) -> Result<()> {
    let old = if path.exists() {
        read_text(path)?
    } else {
        String::new()
    };
    let mut added = match old.chars().next_back() {
        None => tables.trim_start().to_owned(),
        Some('\n') => tables.to_owned(),
        Some(_) => format!("\n{tables}"),
    };
    if old.contains("\r\n") {
        added = added.replace('\n', "\r\n");
    }
    let whole = old.clone() + &added;
    let checked = match Project::parse(path, &whole, None) {
        Ok(None) if is_python => PythonConfig::parse(path, &whole).map(drop),
        Ok(None) => Config::parse(path, whole).map(drop),
        other => other.map(drop),
    };
    checked.with_context(|| {
        format!(
            "{} is left as it is, since it would not be valid with the decision at its end",
            path.display()
        )
    })?;
    let write = || {
        let mut file = fs::File::options().create(true).append(true).open(path)?;
        let length = file.metadata()?.len();
        file.write_all(added.as_bytes())
            .inspect_err(|_| drop(file.set_len(length)))
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
