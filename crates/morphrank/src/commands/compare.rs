//! `morphrank compare`: what changed from one run to another.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use morphrank_matrix::{Changes, rank_moves};
use morphrank_report::terminal;
use serde_json::json;

use super::gates::order_of;
use crate::run_folder;

/// List new survivors, newly killed mutants, lost kills and changes of rank
#[derive(clap::Args)]
#[command(after_help = "Example:\n  morphrank compare last-night morphrank.out")]
pub struct Args {
    /// The earlier run's folder
    earlier: PathBuf,
    /// The later run's folder
    later: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let (earlier, later) = (
        run_folder::load(&args.earlier)?,
        run_folder::load(&args.later)?,
    );
    let changes = Changes::between(&earlier, &later);
    let (before, after) = (order_of(&earlier), order_of(&later));
    let text = if args.json {
        let moves = rank_moves(&before, &after).into_iter();
        let moves = moves.map(|(name, from, to)| json!({"relation": name, "from": from, "to": to}));
        let mut all = serde_json::to_value(&changes)?;
        all["rank_changes"] = moves.collect();
        format!("{all:#}\n")
    } else {
        terminal::changes(&changes, [&before, &after], usize::MAX)
    };
    let text = if text.is_empty() {
        "No change.\n"
    } else {
        &text
    };
    Ok(io::stdout().write_all(text.as_bytes())?)
}
