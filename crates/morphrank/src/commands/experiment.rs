//! `morphrank experiment`: how well orders do on faults that they were not trained on.

pub mod baselines;
mod command;
mod order_file;
pub mod orders;
pub mod study;
pub mod subject;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use morphrank_rank::experiment::{Conclusions, Table, table_names};
use morphrank_report::{Output, subjects, terminal, tidy};

use self::orders::OrderFlags;
use self::study::Study;
use super::rank::flags::{MatrixFlags, RankingFlags};

const EXAMPLES: &str = "\
Examples:
  morphrank experiment morphrank.out --baselines --out results
  morphrank experiment mutations.xml --order mine=order.txt
  morphrank experiment first.csv --transfer second.csv
  morphrank experiment reports/arrays reports/knn reports/kstar reports/bayes";
pub const EXPERIMENT_FILE: &str = "experiment.json";

/// Compare orders on one kill matrix or several, with intervals and significance tests
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    matrix: MatrixFlags,
    /// Further matrices, to compare the orders over several subjects
    #[arg(value_name = "PATH")]
    more: Vec<PathBuf>,
    #[command(flatten)]
    ranking: RankingFlags,
    /// Also test the order on this matrix of another program or version with the same relations
    #[arg(long, value_name = "PATH", conflicts_with = "more")]
    transfer: Option<PathBuf>,
    /// Write experiment.json and a CSV file for each table into this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    orders: OrderFlags,
}

pub fn run(args: Args) -> Result<()> {
    let study = Study {
        matrix: &args.matrix,
        ranking: &args.ranking,
        orders: &args.orders,
    };
    let (all, other) = study.load_with_transfer(&args.more, args.transfer.as_ref())?;
    if let Some(dir) = &args.out {
        fs::create_dir_all(dir).with_context(|| cannot_write(dir))?;
    }
    let (json, text, files) = if let [only] = &all[..] {
        let results = study.conclude(only, other.as_ref().map(|it| &it.matrix))?;
        let text =
            terminal::source(&only.imported) + "\n" + &terminal::experiment(&results.experiment);
        (results.to_json(), text, tables(&results)?)
    } else {
        let overview = study.compare(&all)?;
        let sources = all.iter().map(|it| {
            format!(
                "{}: {}",
                it.name.escape_debug(),
                terminal::source(&it.imported)
            )
        });
        let text = String::from_iter(sources) + "\n" + &subjects::text(&overview);
        (overview.to_json(), text, subjects::files(&overview))
    };
    if let Some(dir) = &args.out {
        write_files(&json, &files, dir).with_context(|| cannot_write(dir))?;
    }
    Ok(io::stdout().write_all(if args.json { json } else { text }.as_bytes())?)
}

fn tables(results: &Conclusions) -> Result<Vec<Output>> {
    let file = |table: &Table| {
        let mut bytes = Vec::new();
        tidy::write_csv(&results.experiment, table, &mut bytes)?;
        Ok(Output {
            name: table_file(table.name),
            content: String::from_utf8(bytes)?,
        })
    };
    results.experiment.tables().map(file).collect()
}

fn table_file(name: &str) -> String {
    format!("experiment-{name}.csv")
}

fn write_files(json: &str, files: &[Output], dir: &Path) -> io::Result<()> {
    for name in table_names().map(table_file).chain(subjects::file_names()) {
        let path = dir.join(&name);
        match files.iter().find(|file| file.name == name) {
            Some(file) => fs::write(path, &file.content)?,
            // A table of an earlier experiment would pass for part of this one.
            None if path.exists() => fs::remove_file(path)?,
            None => {}
        }
    }
    fs::write(dir.join(EXPERIMENT_FILE), json)
}

fn cannot_write(dir: &Path) -> String {
    format!(
        "cannot write into {} (choose another folder with --out)",
        dir.display()
    )
}
