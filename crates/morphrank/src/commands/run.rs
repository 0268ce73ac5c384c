//! `morphrank run`: the main job.

use std::io::{self, Write};

use std::time::Duration;

use anyhow::{Result, bail};
use morphrank_engine::{Finished, Settings, Verification};

use morphrank_report::terminal;

use super::cells::CellFlags;
use super::program::ProgramFlags;
use crate::exit::{self, Failure};
use crate::progress::Console;
use crate::{run_folder, time};

const EXAMPLES: &str = "\
Examples:
  morphrank run
  morphrank run --config config/arrays.toml
  morphrank run my-crate --file 'src/parse*.rs' --verify 20
  morphrank run --operators cargo-mutants --first-kill -- --include-ignored";

/// Run every relation against every mutant, and rank the relations
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    program: ProgramFlags,
    #[command(flatten)]
    cells: CellFlags,
    /// Stop each mutant at its first kill: verdicts and a score, but no ranking
    #[arg(long)]
    first_kill: bool,
    /// Check this many random mutants against a plain edit and an ordinary build
    #[arg(long, value_name = "N", default_value_t = 0)]
    verify: usize,
    /// Draw the inputs this many times from one build, for `morphrank experiment`
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..=1000))]
    repeats: u64,
    /// Log on how many of its inputs each declared relation fails, not only the first
    #[arg(long)]
    count_failures: bool,
    /// The time limit for building one mutant alone [default: from the first build]
    #[arg(long, value_name = "TIME", value_parser = time::duration)]
    build_timeout: Option<Duration>,
    /// Build every mutant alone: far slower, for tests that the switches disturb
    #[arg(long)]
    no_switch: bool,
}

pub fn run(args: Args) -> Result<()> {
    if let Some(external) = args.program.external()? {
        return external.run(
            &args.cells,
            args.first_kill,
            args.repeats,
            args.build_timeout,
        );
    }
    let opened = args.program.open()?;
    if opened.program.sources.mutations.is_empty() && opened.is_filtered {
        bail!("no mutant matches the filters; `morphrank list` shows files and functions");
    }
    let settings = Settings {
        first_kill: args.first_kill,
        repeats: args.repeats,
        count_failures: args.count_failures,
        verify: args.verify,
        no_switch: args.no_switch,
        build_timeout: args.build_timeout,
        ..args.cells.settings(&opened)?
    };
    let folder = &settings.run_folder;
    run_folder::check(folder)?;

    morphrank_engine::stop_on_signals()?;
    let Finished {
        mut run,
        mut repeats,
        verification,
    } = morphrank_engine::run(&opened.program, &settings, &Console::new())?;
    let given = args
        .cells
        .record()
        .into_iter()
        .chain(opened.record)
        .filter(|(_, value)| !value.is_empty());
    run.info
        .settings
        .extend(given.map(|(flag, value)| (flag.to_owned(), value)));
    repeats
        .iter_mut()
        .for_each(|it| it.info.settings.clone_from(&run.info.settings));
    let ranking = run_folder::save(folder, &run, &repeats)?;

    let summary = terminal::summary(&run, ranking.as_ref());
    let verified = verification_line(&verification)?;
    Ok(writeln!(
        io::stdout(),
        "{summary}{verified}Results are in {}",
        folder.display()
    )?)
}

fn verification_line(verification: &Verification) -> Result<String, Failure> {
    let Verification {
        mutants,
        cells,
        differences,
    } = verification;
    if !differences.is_empty() {
        let lines: String = differences.iter().map(|it| format!("\n  {it}")).collect();
        let advice = "Unless these relations are flaky, or the mutants have undefined behaviour, this is a bug in morphrank.";
        return Err(Failure(
            exit::BUG,
            format!("--verify found differences:{lines}\n{advice}"),
        ));
    }
    Ok(match mutants {
        0 => String::new(),
        _ => format!("Verified {mutants} mutants ({cells} cells) as plain edits: no difference.\n"),
    })
}
