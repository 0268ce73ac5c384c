//! `morphrank run`: the main job.

use std::io::{self, Write};
use std::time::Duration;

use anyhow::{Result, bail};
use morphrank_engine::{Finished, Optimise, Reuse, Settings, Verification};
use morphrank_matrix::{Run, Shard};

use super::cells::CellFlags;
use super::gates::GateFlags;
use super::program::ProgramFlags;
use crate::exit::{self, Failure};
use crate::progress::Console;
use crate::run_folder::{self, RunFolder};
use crate::time;

const EXAMPLES: &str = "\
Examples:
  morphrank run
  morphrank run --doctests
  morphrank run --config config/arrays.toml
  morphrank run my-crate --file 'src/parse*.rs' --verify 20
  morphrank run --operators cargo-mutants --first-kill -- --include-ignored
  morphrank run --since origin/main --fail-under 80";
const MAX_SHARDS: usize = 100_000;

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
    /// The time limit for building one mutant alone [default: 20s + 5 times an unmutated build]
    #[arg(long, value_name = "TIME", value_parser = time::duration)]
    build_timeout: Option<Duration>,
    /// Build every mutant alone: far slower, for tests that the switches disturb
    #[arg(long)]
    no_switch: bool,
    /// When to optimise the build that holds the mutants: auto (if the run repays it), always or never
    #[arg(long, value_name = "WHEN", default_value = "auto", value_parser = optimise, alias = "optimize")]
    optimise: Optimise,
    /// Run every cell again, though earlier runs have it
    #[arg(long)]
    fresh: bool,
    /// Start no row after this time, and mark the run as partial
    #[arg(long, value_name = "TIME", value_parser = time::duration, conflicts_with = "repeats")]
    time_limit: Option<Duration>,
    /// Run only share K of N, counted from 0, for `morphrank merge`
    #[arg(long, value_name = "K/N", value_parser = shard, conflicts_with_all = ["repeats", "fail_under", "baseline"])]
    shard: Option<Shard>,
    #[command(flatten)]
    gates: GateFlags,
}

pub fn run(args: Args) -> Result<()> {
    if let Some(external) = args.program.external()? {
        return external.run(
            &args.cells,
            &args.gates,
            args.first_kill,
            args.repeats,
            args.build_timeout,
        );
    }
    let opened = args.program.open()?;
    let has_no_mutant = opened.program.sources.mutations.is_empty();
    if has_no_mutant && opened.is_filtered && !opened.is_change_sized {
        bail!("no mutant matches the filters; `morphrank list` shows files and functions");
    }
    let settings = Settings {
        first_kill: args.first_kill,
        repeats: args.repeats,
        count_failures: args.count_failures,
        verify: args.verify,
        no_switch: args.no_switch,
        build_timeout: args.build_timeout,
        optimise: args.optimise,
        reuse: if args.fresh { Reuse::Fresh } else { Reuse::On },
        shard: args.shard,
        time_limit: args.time_limit,
        ..args.cells.settings(&opened)?
    };
    let folder = &settings.run_folder;
    let claimed = RunFolder::claim(folder)?;
    let gates = args.gates.open(folder)?;
    if has_no_mutant && opened.is_change_sized {
        // Scripts and `merge` still find a run there.
        let mut run = morphrank_engine::empty_run(&opened.program, &settings);
        run.info.number = run_folder::last_run(folder)?.map_or(0, |it| it.info.number);
        claimed.save(&run, &[])?;
        return Ok(writeln!(
            io::stdout(),
            "Nothing to do: the change touches no code that has a mutant."
        )?);
    }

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
    let ranking = claimed.save(&run, &repeats)?;

    let (verified, reused) = (verification_line(&verification)?, reuse_line(&run));
    let left_out = doctests_line(morphrank_engine::doctests_left_out(&opened.program));
    let closing = format!(
        "{verified}{reused}{left_out}Results are in {}",
        folder.display()
    );
    gates.conclude(&run, ranking.as_ref(), &closing)
}

fn doctests_line(left_out: usize) -> String {
    match left_out {
        0 => String::new(),
        _ => format!("Doctests left out: about {left_out} (--doctests makes them relations).\n"),
    }
}

fn reuse_line(run: &Run) -> String {
    match (run.info.rows_reused, run.info.rows_run) {
        (0, _) => String::new(),
        (reused, ran) => format!("Rows: {reused} reused, {ran} run (--fresh runs all).\n"),
    }
}

fn optimise(text: &str) -> Result<Optimise, &'static str> {
    match text {
        "auto" => Ok(Optimise::Auto),
        "always" => Ok(Optimise::Always),
        "never" => Ok(Optimise::Never),
        _ => Err("write auto, always or never"),
    }
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    let parse = |(index, count): (&str, &str)| {
        let (index, count) = (index.parse().ok()?, count.parse().ok()?);
        (index < count && count <= MAX_SHARDS).then_some(Shard { index, count })
    };
    let shard = text.split_once('/').and_then(parse);
    shard.ok_or("write K/N, such as 0/4, with K from 0 to N-1 and N at most 100,000")
}

fn verification_line(verification: &Verification) -> Result<String, Failure> {
    let Verification {
        mutants,
        cells,
        differences,
    } = verification;
    if !differences.is_empty() {
        let lines: String = differences.iter().map(|it| format!("\n  {it}")).collect();
        let advice = "Unless these relations are flaky, or the mutants have a race or undefined behaviour, this is a bug in morphrank.";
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
