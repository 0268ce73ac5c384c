//! `morphrank suggest --survivors`: relations that kill what survived the last run.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use morphrank_engine::internal::{Config, Project, read_text};
use morphrank_engine::{CONFIG_FILE, Features, Selection};
use morphrank_matrix::{RunInfo, is_run_folder};
use morphrank_suggest::{LastRun, Suggester};

use super::SearchFlags;
use crate::commands::program::python::is_python;
use crate::progress::Console;
use crate::run_folder;

#[derive(clap::Args)]
pub struct SurvivorFlags {
    /// Find relations that kill the last run's survivors, and print them as text to append to the config
    #[arg(long, conflicts_with_all = ["toml", "operators", "sample", "seed"])]
    survivors: bool,
    /// With --survivors, the config file [default: morphrank.toml in DIR, if there is one]
    #[arg(long, value_name = "FILE", requires = "survivors")]
    config: Option<PathBuf>,
    /// With --survivors, the run folder [default: morphrank.out in the program]
    #[arg(long, value_name = "DIR", requires = "survivors")]
    out: Option<PathBuf>,
}

impl SurvivorFlags {
    pub fn are_wanted(&self) -> bool {
        self.survivors
    }

    pub fn suggest(&self, flags: &SearchFlags) -> Result<()> {
        let is_here = flags.dir == Path::new(".");
        let beside = if is_here { Path::new("") } else { &flags.dir }.join(CONFIG_FILE);
        let path = self.config.as_ref().unwrap_or(&beside);
        let (mut text, mut config) = (String::new(), None);
        if self.config.is_some() || path.exists() {
            if Project::load(path, None)?.is_some() || is_python(&flags.dir, Some(path))? {
                bail!(
                    "--survivors finds relations for Rust only, and {} is for another language; `morphrank survivors` lists what survived",
                    path.display()
                );
            }
            text = read_text(path)?;
            config = Some(Config::parse(path, text.clone())?);
        }
        let folder = match &mut config {
            Some(config) if self.config.is_some() && !is_here => {
                config.folder.clone_from(&flags.dir);
                flags.dir.clone()
            }
            Some(config) => config.folder.clone(),
            None => flags.dir.clone(),
        };
        let out = (self.out.clone()).unwrap_or_else(|| folder.join(run_folder::DEFAULT_NAME));
        if !is_run_folder(&out) {
            bail!(
                "{} holds no run; use `morphrank run` first, or name its folder with --out",
                out.display()
            );
        }
        let (run, details) = run_folder::load_with_details(&out)?;
        let mut options = flags.options(&folder, run.info.seed)?;
        options.run_folder = out;
        morphrank_engine::stop_on_signals()?;
        let search = Suggester {
            folder: &folder,
            selection: &selection(flags, &run.info, config)?,
            options: &options,
            progress: &Console::new(),
        };
        let last = LastRun::new(&run, &details, path, &text);
        let advice = search.for_survivors(&last, &flags.wanted())?;
        Ok(io::stdout().write_all(advice.as_bytes())?)
    }
}

/// Chooses the mutants as the run did, except where a flag says otherwise.
fn selection(flags: &SearchFlags, run: &RunInfo, config: Option<Config>) -> Result<Selection> {
    let setting = |flag: &str| run.settings.get(flag).map_or("", String::as_str);
    let either = |given: &[String], recorded: &str| match given {
        [] => Vec::from_iter(
            recorded
                .split([',', ' '])
                .filter(|it| !it.is_empty())
                .map(str::to_owned),
        ),
        given => given.to_vec(),
    };
    let given = flags.features.chosen();
    Ok(Selection {
        packages: either(&flags.package, &run.program),
        features: Features {
            named: either(&given.named, setting("features")),
            all: given.all || !setting("all-features").is_empty(),
            no_default: given.no_default || !setting("no-default-features").is_empty(),
        },
        operators: match setting("operators") {
            "" => Default::default(),
            list => list.parse()?,
        },
        study: config,
        ..Selection::default()
    })
}
