//! `morphrank experiment`: how well orders do on mutants that they were not trained on.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Context;
use morphrank_matrix::{STORE_FILE, Store};

/// Print the held-out detection curves of a run as JSON
#[derive(clap::Args)]
#[command(after_help = "Example:\n  morphrank experiment morphrank.out")]
pub struct Args {
    /// A run folder
    path: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let ranking = morphrank_rank::rank_run(&Store::open(args.path.join(STORE_FILE))?.load()?)?;
    let curves = ranking
        .curves
        .context(ranking.unscored.unwrap_or_default())?;
    Ok(writeln!(
        io::stdout(),
        "{}",
        serde_json::to_string_pretty(&curves)?
    )?)
}
