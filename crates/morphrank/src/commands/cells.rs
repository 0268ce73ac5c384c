//! The flags that choose relations and say how they run.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use morphrank_engine::{DEFAULT_MEMORY_MIB, Optimise, Reuse, Settings};
use morphrank_mutate::Filter;

use super::program::Opened;
use crate::{run_folder, time};

#[derive(clap::Args)]
pub struct CellFlags {
    /// The run folder [default: morphrank.out in the program]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// How many cells or compilers to run at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Use only relations whose name matches; may be repeated
    #[arg(long, value_name = "REGEX")]
    relation: Vec<String>,
    /// The time limit of one cell, such as 30s [default: from the relation's unmutated run]
    #[arg(long, value_name = "TIME", value_parser = time::duration)]
    timeout: Option<Duration>,
    /// The memory limit of one cell, in MiB
    #[arg(long, value_name = "MIB", default_value_t = NonZeroU64::new(DEFAULT_MEMORY_MIB).unwrap())]
    memory: NonZeroU64,
    /// Start a new process for each cell, as on macOS and Windows
    #[arg(long)]
    no_fork: bool,
    /// Where builds are kept between runs [default: $MORPHRANK_CACHE, or ~/.cache/morphrank]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Arguments that choose tests, as after `cargo test --`
    #[arg(last = true, value_name = "TEST_ARGS")]
    test_args: Vec<String>,
}

impl CellFlags {
    /// As if none were given.
    pub fn defaults() -> Result<Self> {
        let command = <Self as clap::Args>::augment_args(clap::Command::new(""));
        Ok(clap::FromArgMatches::from_arg_matches(
            &command.try_get_matches_from([""])?,
        )?)
    }

    /// For one complete matrix.
    pub fn settings(&self, opened: &Opened) -> Result<Settings> {
        self.settings_in(&opened.folder, opened.seed)
    }

    pub fn settings_in(&self, program: &Path, seed: u64) -> Result<Settings> {
        let jobs = self
            .jobs
            .or_else(|| std::thread::available_parallelism().ok());
        let in_program = || program.join(run_folder::DEFAULT_NAME);
        Ok(Settings {
            jobs: jobs.map_or(1, NonZeroUsize::get),
            seed,
            first_kill: false,
            repeats: 1,
            count_failures: false,
            verify: 0,
            no_switch: false,
            no_fork: self.no_fork,
            switched_only: false,
            relations: Filter::regexes("--relation", &self.relation)?,
            test_args: self.test_args.clone(),
            timeout: self.timeout,
            build_timeout: None,
            memory_mib: self.memory.get(),
            run_folder: self.out.clone().unwrap_or_else(in_program),
            cache: self.cache.clone(),
            reuse: Reuse::Off,
            optimise: Optimise::Auto,
            shard: None,
            time_limit: None,
        })
    }

    /// Those that decide the results, by flag name.
    pub fn record(&self) -> [(&'static str, String); 4] {
        [
            ("relation", self.relation.join(" ")),
            ("test-args", self.test_args.join(" ")),
            (
                "timeout",
                self.timeout.map(|it| format!("{it:?}")).unwrap_or_default(),
            ),
            ("memory", self.memory.to_string()),
        ]
    }
}
