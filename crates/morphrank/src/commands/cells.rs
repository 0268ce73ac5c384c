//! Holds the flags that choose relations and say how they run.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use morphrank_engine::DEFAULT_MEMORY_MIB;
use morphrank_engine::internal::Options;
use morphrank_mutate::Filter;

use super::{RUST_OR_PYTHON, switches};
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
    /// The time limit of one cell, such as 30s [default: a limit on fuel, and time from the unmutated run]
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
    /// Arguments that choose tests, as after `cargo test --` or `pytest`
    #[arg(last = true, value_name = "TEST_ARGS", help_heading = RUST_OR_PYTHON)]
    test_args: Vec<String>,
}

#[derive(clap::Args, Default)]
pub struct MachineFlags {
    /// How many cells or compilers to run at once [default: the number of cores]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Where builds are kept [default: as for `run`]
    #[arg(long, value_name = "DIR")]
    pub cache: Option<PathBuf>,
}

impl CellFlags {
    /// Gives the flags as if none were given.
    pub fn defaults() -> Result<Self> {
        let command = <Self as clap::Args>::augment_args(clap::Command::new(""));
        Ok(clap::FromArgMatches::from_arg_matches(
            &command.try_get_matches_from([""])?,
        )?)
    }

    /// Asks for one complete matrix of the program in this folder.
    pub fn options(&self, program: &Path, seed: u64) -> Result<Options> {
        let in_program = || program.join(run_folder::DEFAULT_NAME);
        let mut options = Options::new(self.out.clone().unwrap_or_else(in_program), seed);
        let jobs = self
            .jobs
            .or_else(|| std::thread::available_parallelism().ok());
        options.jobs = jobs.map_or(1, NonZeroUsize::get);
        options.relations = Filter::regexes("--relation", &self.relation)?;
        options.test_args.clone_from(&self.test_args);
        options.cache.clone_from(&self.cache);
        options.cells.timeout = self.timeout;
        options.cells.memory_mib = self.memory.get();
        options.cells.no_fork = self.no_fork;
        Ok(options)
    }

    /// Gives those that say what a cell is, as another command takes them. No flag may follow them.
    pub fn arguments(&self) -> Vec<String> {
        let mut all = Vec::from_iter(self.relation.iter().map(|it| format!("--relation={it}")));
        all.extend(
            self.timeout
                .map(|it| format!("--timeout={}s", it.as_secs_f64())),
        );
        all.push(format!("--memory={}", self.memory));
        all.extend(switches([("--no-fork", self.no_fork)]));
        all.extend((!self.test_args.is_empty()).then(|| "--".to_owned()));
        [all, self.test_args.clone()].concat()
    }

    pub fn out(&self) -> Option<&Path> {
        self.out.as_deref()
    }

    /// Gives those that say only where and how fast the work is done.
    pub fn machine(&self) -> MachineFlags {
        MachineFlags {
            jobs: self.jobs,
            cache: self.cache.clone(),
        }
    }

    /// Gives the flags that choose the columns, by name.
    pub fn record(&self) -> [(&'static str, String); 2] {
        [
            ("relation", self.relation.join(" ")),
            ("test-args", self.test_args.join(" ")),
        ]
    }
}
