//! `morphrank rank`: the order for a stored or imported matrix.

use std::io::{self, Write};
use std::path::PathBuf;

use morphrank_matrix::{STORE_FILE, Store};
use morphrank_report::terminal;

/// Order the relations of a kill matrix
#[derive(clap::Args)]
#[command(after_help = "Example:\n  morphrank rank morphrank.out --json")]
pub struct Args {
    /// A run folder
    path: PathBuf,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let ranking = morphrank_rank::rank_run(&Store::open(args.path.join(STORE_FILE))?.load()?)?;
    let text = if args.json {
        ranking.to_json()
    } else {
        terminal::ranking(&ranking)
    };
    Ok(io::stdout().write_all(text.as_bytes())?)
}
