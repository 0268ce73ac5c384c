//! Holds the flags that say what a run's cells are, and stores them so that later commands can ask for the same.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Parser;
use morphrank_engine::Optimise;
use morphrank_engine::internal::{Options, relative};
use morphrank_matrix::details::{Origin, RunDetails};

use super::cells::{CellFlags, MachineFlags};
use super::program::{Opened, ProgramFlags, ProgramKind};
use super::{RUST_ONLY, RUST_OR_PYTHON, switches};
use crate::time;

#[derive(Parser)]
#[command(about = None, long_about = None)]
pub struct RunFlags {
    #[command(flatten)]
    pub program: ProgramFlags,
    #[command(flatten)]
    pub cells: CellFlags,
    /// Stop each mutant at its first kill: verdicts and a score, but no ranking
    #[arg(long)]
    first_kill: bool,
    /// Log on how many of its inputs each declared relation fails, not only the first
    #[arg(long, help_heading = RUST_ONLY)]
    count_failures: bool,
    /// The time limit for building one mutant alone [default: 20s + 5 times an unmutated build]
    #[arg(long, value_name = "TIME", value_parser = time::duration)]
    build_timeout: Option<Duration>,
    /// Build every mutant alone: far slower, for tests that the switches disturb
    #[arg(long, help_heading = RUST_OR_PYTHON)]
    no_switch: bool,
    /// When to optimise the build that holds the mutants: auto (if the run repays it), always or never
    #[arg(long, value_name = "WHEN", default_value = "auto", value_parser = optimise, alias = "optimize", help_heading = RUST_ONLY)]
    optimise: Optimise,
    /// Let cells write wherever you can, and not only in the copy of the program
    #[arg(long)]
    no_confine: bool,
}

impl RunFlags {
    pub fn options(&self, opened: &Opened<ProgramKind>) -> Result<Options> {
        let mut options = self.cells.options(&opened.folder, opened.seed)?;
        options.first_kill = self.first_kill;
        options.cells.count_failures = self.count_failures;
        options.cells.no_switch = self.no_switch;
        options.cells.no_confine = self.no_confine;
        options.cells.build_timeout = self.build_timeout;
        options.cells.optimise = self.optimise;
        Ok(options)
    }

    /// The run folder must exist.
    pub fn origin(&self, opened: &Opened<ProgramKind>, run_folder: &Path) -> Option<Origin> {
        let from_run = |path: &Path| {
            let way = relative(&path.canonicalize().ok()?, &run_folder.canonicalize().ok()?);
            way.into_os_string().into_string().ok()
        };
        let mut origin = Origin::default();
        origin.program = from_run(&opened.folder)?;
        if let Some(path) = self.program.config_path() {
            // The config's paths start from the folder that holds its name, even if that is a link.
            let folder = from_run(&Path::new(".").join(&path).with_file_name("."))?;
            origin.config = Some(
                Path::new(&folder)
                    .join(path.file_name()?)
                    .to_str()?
                    .to_owned(),
            );
        }
        origin.flags = self.arguments(Some(opened));
        Some(origin)
    }

    /// Gives a flag that is set here, and that the run with these details did not have.
    pub fn first_that_differs(&self, details: &RunDetails) -> Option<String> {
        let (stored, usual) = (
            &details.origin.as_ref()?.flags,
            Self::parse_from(["morphrank"]).arguments(None),
        );
        self.arguments(None)
            .into_iter()
            .find(|it| !stored.contains(it) && !usual.contains(it))
    }

    fn arguments(&self, opened: Option<&Opened<ProgramKind>>) -> Vec<String> {
        let mut flags = self.program.arguments(opened);
        flags.extend(switches([
            ("--first-kill", self.first_kill),
            ("--count-failures", self.count_failures),
            ("--no-switch", self.no_switch),
            ("--no-confine", self.no_confine),
            ("--optimise=never", self.optimise == Optimise::Never),
        ]));
        let build_timeout = self
            .build_timeout
            .map(|it| format!("--build-timeout={}s", it.as_secs_f64()));
        flags.extend(build_timeout.into_iter().chain(self.cells.arguments()));
        flags
    }

    /// Gives the flags of the run in `run_folder`, whose program and config are now at these places.
    pub fn again(
        origin: &Origin,
        (program, config): (&Path, Option<&Path>),
        run_folder: &Path,
        machine: &MachineFlags,
    ) -> Result<Self> {
        let flag =
            |name: &str, value: &Path| OsString::from_iter([name.as_ref(), value.as_os_str()]);
        let mut words = vec![
            "morphrank".into(),
            Path::new(".").join(program).into(),
            flag("--out=", run_folder),
        ];
        words.extend(config.map(|it| flag("--config=", it)));
        words.extend(machine.cache.as_ref().map(|it| flag("--cache=", it)));
        words.extend(machine.jobs.map(|it| format!("--jobs={it}").into()));
        words.extend(origin.flags.iter().map(Into::into));
        Self::try_parse_from(words)
            .context("the run's flags cannot be read; repeat `morphrank run`")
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
