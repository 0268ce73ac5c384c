//! `morphrank run` does the main job.

mod again;
mod verification;

use std::time::Duration;

use anyhow::{Result, bail};
use morphrank_engine::Program;
use morphrank_engine::internal::{FinishedRun, Options};
use morphrank_matrix::details::RunDetails;
use morphrank_matrix::{RunInfo, Shard};

use self::verification::verification_line;
use super::gates::GateFlags;
use super::program::{Opened, ProgramKind};
use super::run_flags::RunFlags;
use crate::logging::{self, RUN_LOG_FILE};
use crate::progress::Console;
use crate::run_folder::RunFolder;
use crate::time;

const EXAMPLES: &str = "\
Examples:
  morphrank run
  morphrank run --doctests
  morphrank run --config config/arrays.toml
  morphrank run my-crate --file 'src/parse*.rs' --verify 20
  morphrank run --operators cargo-mutants --first-kill -- --include-ignored
  morphrank run my-package --python .venv -- tests/unit
  morphrank run --mutant m3f9a1c07be52d4
  morphrank run --since origin/main --fail-under 80";
const MAX_SHARDS: usize = 100_000;
const MOST_NAMED: usize = 5;

/// Run every relation against every mutant, and rank the relations
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    flags: RunFlags,
    /// Run only this mutant of the last run again, with that run's flags, and keep the other rows; may be repeated
    #[arg(long, value_name = "ID", conflicts_with_all = ["repeats", "shard", "time_limit", "fail_under", "baseline", "fail_on_new_survivors", "since", "in_diff", "sample", "file", "exclude", "function"])]
    mutant: Vec<String>,
    /// Check this many random mutants against a plain edit and an ordinary build
    #[arg(long, value_name = "N", default_value_t = 0)]
    verify: usize,
    /// Draw the inputs this many times from one build, for `morphrank experiment`
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..=1000))]
    repeats: u64,
    /// Run every cell again, though earlier runs have it
    #[arg(long)]
    fresh: bool,
    /// Start no row after this time, and mark the run as partial
    #[arg(long, value_name = "TIME", value_parser = time::duration, conflicts_with = "repeats")]
    time_limit: Option<Duration>,
    /// Run only share K of N, counted from 0, for `morphrank merge`
    #[arg(long, value_name = "K/N", value_parser = shard, conflicts_with_all = ["repeats", "fail_under", "baseline", "fail_on_new_survivors"])]
    shard: Option<Shard>,
    #[command(flatten)]
    gates: GateFlags,
}

pub fn run(args: Args) -> Result<()> {
    if !args.mutant.is_empty() {
        return again::run(&args.flags, &args.mutant, args.verify);
    }
    let opened = args.flags.program.open(true)?;
    let has_no_mutant = opened.program.mutants().is_empty();
    let is_rust = matches!(opened.program, ProgramKind::Cargo(_));
    if has_no_mutant && (opened.is_filtered || !is_rust) && !opened.is_change_sized {
        bail!("no mutant matches the filters; `morphrank list` shows files and functions");
    }
    let options = args.options(&opened)?;
    let folder = RunFolder::claim(&options.run_folder)?;
    let gates = args.gates.open(&folder, opened.is_change_sized)?;
    let origin = args.flags.origin(&opened, folder.path());
    let given = args.flags.cells.record().into_iter().chain(opened.record);
    let given = given.filter(|(_, value)| !value.is_empty());
    let given = Vec::from_iter(given.map(|(flag, value)| (flag.to_owned(), value)));
    if has_no_mutant
        && opened.is_change_sized
        && let Some(mut run) = opened.program.as_any().empty_run(&options)
    {
        // Scripts and `merge` still find a run there.
        run.info.number = folder.store.previous_run().map_or(0, |it| it.info.number);
        run.info.settings.extend(given);
        run.info.warnings = opened.program.warnings().to_vec();
        folder.save(&run, &RunDetails::default(), &[])?;
        return gates.conclude_empty(&run);
    }

    logging::keep_in(folder.path());
    morphrank_engine::stop_on_signals()?;
    let program = opened.program.as_any();
    let mut finished = program.run(&options, Some(&folder.store), &Console::new())?;
    for run in finished.repeats.iter_mut().chain([&mut finished.run]) {
        run.info.settings.extend(given.clone());
    }
    finished.details.origin = origin;
    let ranking = folder.save(&finished.run, &finished.details, &finished.repeats)?;

    let (verified, reused) = (
        verification_line(&finished.verification)?,
        reuse_lines(&finished, &options),
    );
    let left_out = match &opened.program {
        ProgramKind::Cargo(program) => left_out_lines(program),
        ProgramKind::Commands(..) | ProgramKind::Python(_) => String::new(),
    };
    let closing = format!(
        "{verified}{reused}{left_out}Results are in {}",
        folder.path().display()
    );
    gates.conclude(&finished.run, &finished.details, ranking.as_ref(), &closing)
}

impl Args {
    fn options(&self, opened: &Opened<ProgramKind>) -> Result<Options> {
        let mut options = self.flags.options(opened)?;
        options.repeats = self.repeats;
        options.verify = self.verify;
        options.fresh = self.fresh;
        options.shard = self.shard;
        options.time_limit = self.time_limit;
        Ok(options)
    }
}

fn left_out_lines(program: &Program) -> String {
    let mut text = String::new();
    if program.leaves_out_tests() {
        text += "The crate's own tests were left out (`tests = true` in the config makes them relations).\n";
    }
    if let count @ 1.. = morphrank_engine::doctests_left_out(program) {
        text += &format!("Doctests left out: about {count} (--doctests makes them relations).\n");
    }
    text
}

/// Tells what was reused, and what made a rerun redo the rest.
fn reuse_lines(finished: &FinishedRun, options: &Options) -> String {
    let RunInfo {
        rows_reused,
        rows_run,
        number,
        ..
    } = finished.run.info;
    let mut text = match rows_reused {
        0 => String::new(),
        _ => format!("Rows: {rows_reused} reused, {rows_run} run (--fresh runs all).\n"),
    };
    let is_rerun = number > 1 || rows_reused > 0;
    if rows_run == 0 || options.fresh || !is_rerun {
        return text;
    }
    let changed = &finished.changed_inputs;
    if !changed.is_empty() {
        let named = changed[..changed.len().min(MOST_NAMED)].join(", ");
        let more = match changed.len().saturating_sub(MOST_NAMED) {
            0 => String::new(),
            count => format!(", and {count} more that {RUN_LOG_FILE} names"),
        };
        text += &format!("Changed since the last run: {named}{more}.\n");
    }
    for (cause, &count) in &finished.causes {
        let rows = if count == 1 { "row" } else { "rows" };
        text += &format!("{count} {rows} ran because {cause}.\n");
    }
    text
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    let parse = |(index, count): (&str, &str)| {
        let (index, count) = (index.parse().ok()?, count.parse().ok()?);
        (index < count && count <= MAX_SHARDS).then_some(Shard { index, count })
    };
    let shard = text.split_once('/').and_then(parse);
    shard.ok_or("write K/N, such as 0/4, with K from 0 to N-1 and N at most 100,000")
}
