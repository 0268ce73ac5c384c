//! What the flags mean for a program in another language.

use std::time::Duration;

use anyhow::{Result, bail};
use clap::Subcommand;
use clap::parser::ValueSource;
use morphrank_engine::external::{self, Mutants, Project};
use morphrank_engine::{CONFIG_FILE, Settings};
use morphrank_mutate::{Filter, Globs};

use super::ProgramFlags;
use crate::commands::Command;
use crate::commands::cells::CellFlags;
use crate::commands::gates::GateFlags;
use crate::progress::Console;
use crate::run_folder::RunFolder;

/// Any other flag is refused, so that none is ignored in silence.
const FLAGS: [&str; 21] = [
    "dir",
    "config",
    "file",
    "exclude",
    "function",
    "sample",
    "seed",
    "out",
    "jobs",
    "relation",
    "timeout",
    "memory",
    "no_fork",
    "first_kill",
    "repeats",
    "build_timeout",
    "budget",
    "json",
    "fail_under",
    "baseline",
    "fail_on_new_survivors",
];

pub struct External<'a> {
    flags: &'a ProgramFlags,
    pub project: Project,
}

impl ProgramFlags {
    /// `None` for a Rust program.
    pub fn external(&self) -> Result<Option<External<'_>>> {
        let beside = || {
            Some(self.dir.clone().unwrap_or_default().join(CONFIG_FILE)).filter(|it| it.exists())
        };
        let Some(path) = self.config.clone().or_else(beside) else {
            return Ok(None);
        };
        let own_folder = self.dir.as_deref().filter(|_| self.config.is_some());
        let Some(project) = Project::load(&path, own_folder)? else {
            return Ok(None);
        };
        if let Some(flag) = unsupported_flag() {
            bail!(
                "{flag} is for Rust programs, and {} gives mutants as files and relations as commands; leave it out",
                path.display()
            );
        }
        Ok(Some(External {
            flags: self,
            project,
        }))
    }
}

impl External<'_> {
    pub fn seed(&self) -> u64 {
        let given = self.flags.seed.or(self.project.seed);
        given.unwrap_or(morphrank_rank::DEFAULT_SEED)
    }

    /// Those that the filters and `--sample` leave.
    pub fn mutants(&self) -> Result<Mutants> {
        let flags = self.flags;
        let filter = Filter {
            files: Globs::new("--file", &flags.file)?,
            excluded_files: Globs::new("--exclude", &flags.exclude)?,
            functions: Filter::regexes("--function", &flags.function)?,
            ..Filter::default()
        };
        let mut mutants = Mutants::of(&self.project)?;
        mutants.select(&filter, flags.sample.map(|count| (count, self.seed())));
        Ok(mutants)
    }

    /// `morphrank run`.
    pub fn run(
        &self,
        cells: &CellFlags,
        gates: &GateFlags,
        first_kill: bool,
        repeats: u64,
        build_timeout: Option<Duration>,
    ) -> Result<()> {
        let mutants = self.mutants()?;
        if mutants.iter().next().is_none() {
            bail!(
                "no mutant matches the filters; `morphrank list --json` shows files and functions"
            );
        }
        let settings = Settings {
            first_kill,
            repeats,
            build_timeout,
            ..cells.settings_in(&self.project.folder, self.seed())?
        };
        let folder = &settings.run_folder;
        let claimed = RunFolder::claim(folder)?;
        let gates = gates.open(folder)?;
        morphrank_engine::stop_on_signals()?;
        let mut runs = external::run(&self.project, &mutants, &settings, &Console::new())?;
        for run in &mut runs {
            let given = cells.record().into_iter().chain(self.record());
            let given = given.filter(|(_, value)| !value.is_empty());
            run.info.settings = given
                .map(|(flag, value)| (flag.to_owned(), value))
                .collect();
        }
        let ranking = claimed.save(&runs[0], &runs[1..])?;
        let closing = format!("Results are in {}", folder.display());
        gates.conclude(&runs[0], ranking.as_ref(), &closing)
    }

    fn record(&self) -> [(&'static str, String); 5] {
        let flags = self.flags;
        [
            ("config", self.project.path.display().to_string()),
            ("file", flags.file.join(" ")),
            ("exclude", flags.exclude.join(" ")),
            ("function", flags.function.join(" ")),
            (
                "sample",
                flags.sample.map(|it| it.to_string()).unwrap_or_default(),
            ),
        ]
    }
}

/// The first argument of this process that is not among [`FLAGS`].
fn unsupported_flag() -> Option<String> {
    let definition = Command::augment_subcommands(clap::Command::new("morphrank"));
    let matches = definition.clone().try_get_matches().ok()?;
    let (name, given) = matches.subcommand()?;
    let is_unsupported =
        |id: &str| !FLAGS.contains(&id) && given.value_source(id) == Some(ValueSource::CommandLine);
    let mut arguments = definition.find_subcommand(name)?.get_arguments();
    let argument = arguments.find(|it| is_unsupported(it.get_id().as_str()))?;
    Some(
        argument
            .get_long()
            .map_or("`-- TEST_ARGS`".to_owned(), |long| format!("--{long}")),
    )
}
