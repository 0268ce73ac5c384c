//! `morphrank list`: the mutants, without building.

use std::io::{self, BufWriter, Write};

use morphrank_mutate::Mutation;
use serde_json::{Value, json};

use super::program::ProgramFlags;

const EXAMPLES: &str = "\
Examples:
  morphrank list
  morphrank list my-crate --operators cargo-mutants --json";

/// List a program's mutants, without building it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    program: ProgramFlags,
    /// Print JSON instead of one name on each line
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let sources = args.program.open()?.sources;
    sources
        .warnings
        .iter()
        .for_each(|warning| eprintln!("warning: {warning}"));
    let mut out = BufWriter::new(io::stdout().lock());
    if args.json {
        let mutants: Vec<Value> = sources.mutations.iter().map(describe).collect();
        writeln!(out, "{}", serde_json::to_string_pretty(&mutants)?)?;
    } else {
        sources
            .mutations
            .iter()
            .try_for_each(|it| writeln!(out, "{}", it.mutant.name))?;
    }
    Ok(out.flush()?)
}

fn describe(mutation: &Mutation) -> Value {
    let mutant = &mutation.mutant;
    json!({
        "id": mutant.id,
        "name": mutant.name,
        "operator": mutant.operator,
        "file": mutant.file,
        "function": mutant.function,
        "line": mutant.line,
        "column": mutant.column,
        "replacement": mutant.replacement,
    })
}
