//! `morphrank run`: the main job.

use std::io::{self, Write};
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use morphrank_engine::{DEFAULT_MEMORY_MIB, Finished, Settings, Verification};
use morphrank_matrix::Run;
use morphrank_mutate::Filter;
use morphrank_report::terminal;

use super::program::ProgramFlags;
use crate::exit::{self, Failure};
use crate::progress::Console;
use crate::{run_folder, time};

const EXAMPLES: &str = "\
Examples:
  morphrank run
  morphrank run my-crate --file 'src/parse*.rs' --verify 20
  morphrank run --operators cargo-mutants --first-kill -- --include-ignored";

/// Run every relation against every mutant, and rank the relations
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    program: ProgramFlags,
    /// The run folder [default: morphrank.out in the program]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// How many cells or compilers to run at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Use only relations whose name matches; may be repeated
    #[arg(long, value_name = "REGEX")]
    relation: Vec<String>,
    /// Stop each mutant at its first kill: verdicts and a score, but no ranking
    #[arg(long)]
    first_kill: bool,
    /// Check this many random mutants against a plain edit and an ordinary build
    #[arg(long, value_name = "N", default_value_t = 0)]
    verify: usize,
    /// The time limit of one cell, such as 30s [default: from the relation's unmutated run]
    #[arg(long, value_name = "TIME", value_parser = time::duration)]
    timeout: Option<Duration>,
    /// The time limit for building one mutant alone [default: from the first build]
    #[arg(long, value_name = "TIME", value_parser = time::duration)]
    build_timeout: Option<Duration>,
    /// The memory limit of one cell, in MiB
    #[arg(long, value_name = "MIB", default_value_t = NonZeroU64::new(DEFAULT_MEMORY_MIB).unwrap())]
    memory: NonZeroU64,
    /// Build every mutant alone: far slower, for tests that the switches disturb
    #[arg(long)]
    no_switch: bool,
    /// Arguments that choose tests, as after `cargo test --`
    #[arg(last = true, value_name = "TEST_ARGS")]
    test_args: Vec<String>,
}

pub fn run(args: Args) -> Result<()> {
    let program = args.program.open()?;
    if program.sources.mutations.is_empty() && args.program.has_filters() {
        bail!("no mutant matches the filters; `morphrank list` shows files and functions");
    }
    let settings = args.settings()?;
    run_folder::check(&settings.run_folder)?;

    morphrank_engine::stop_on_signals()?;
    let Finished {
        mut run,
        verification,
    } = morphrank_engine::run(&program, &settings, &Console::new())?;
    args.record_settings(&mut run);
    let ranking = (!args.first_kill)
        .then(|| morphrank_rank::rank_run(&run))
        .transpose();
    // The matrix is the expensive part: it is saved whether or not it can be ranked.
    run_folder::write(
        &settings.run_folder,
        &run,
        ranking.as_ref().ok().and_then(Option::as_ref),
    )?;

    let summary = terminal::summary(&run, ranking?.as_ref());
    let verified = verification_line(&verification)?;
    Ok(writeln!(
        io::stdout(),
        "{summary}{verified}Results are in {}",
        settings.run_folder.display()
    )?)
}

impl Args {
    fn settings(&self) -> Result<Settings> {
        let jobs = self
            .jobs
            .or_else(|| std::thread::available_parallelism().ok());
        let in_program = || self.program.folder().join(run_folder::DEFAULT_NAME);
        Ok(Settings {
            jobs: jobs.map_or(1, NonZeroUsize::get),
            seed: self.program.seed(),
            first_kill: self.first_kill,
            verify: self.verify,
            no_switch: self.no_switch,
            relations: Filter::regexes("--relation", &self.relation)?,
            test_args: self.test_args.clone(),
            timeout: self.timeout,
            build_timeout: self.build_timeout,
            memory_mib: self.memory.get(),
            run_folder: self.out.clone().unwrap_or_else(in_program),
        })
    }

    fn record_settings(&self, run: &mut Run) {
        let own = [
            ("relation", self.relation.join(" ")),
            ("test-args", self.test_args.join(" ")),
            (
                "timeout",
                self.timeout.map(|it| format!("{it:?}")).unwrap_or_default(),
            ),
            ("memory", self.memory.to_string()),
        ];
        let given = own
            .into_iter()
            .chain(self.program.settings())
            .filter(|(_, value)| !value.is_empty());
        run.info
            .settings
            .extend(given.map(|(flag, value)| (flag.to_owned(), value)));
    }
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
