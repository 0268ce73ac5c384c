//! Finds a stored run and a mutant in it, and opens the run's program again.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use morphrank_engine::CONFIG_FILE;
use morphrank_engine::internal::{Config, Options, Project, PythonConfig};
use morphrank_matrix::details::RunDetails;
use morphrank_matrix::{Mutant, STORE_FILE, is_run_folder};

use super::cells::MachineFlags;
use super::program::ProgramKind;
use super::program::python::is_python;
use super::run_flags::RunFlags;
use crate::run_folder::DEFAULT_NAME;

const MOST_LISTED: usize = 20;

#[derive(clap::Args)]
pub struct PlaceFlags {
    /// The folder of the program, or a run folder
    #[arg(default_value = ".")]
    pub dir: PathBuf,
    /// The config file, whose program holds the run folder
    #[arg(long, value_name = "FILE", conflicts_with = "dir")]
    pub config: Option<PathBuf>,
    /// The run folder [default: morphrank.out in the program]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
}

impl PlaceFlags {
    /// Gives the config that was named, or the one in the folder.
    pub fn config_path(&self) -> Option<PathBuf> {
        let beside = || Some(self.dir.join(CONFIG_FILE)).filter(|it| it.exists());
        self.config.clone().or_else(beside)
    }

    /// Gives the place of the run folder, which need not exist.
    pub fn folder(&self) -> Result<PathBuf> {
        if let Some(out) = &self.out {
            return Ok(out.clone());
        }
        let program = match self.config_path() {
            None => self.dir.clone(),
            Some(path) => match Project::load(&path, None)? {
                Some(project) => project.folder,
                None if is_python(&self.dir, Some(&path))? => PythonConfig::load(&path)?.folder,
                None => Config::load(&path)?.folder,
            },
        };
        Ok(if is_run_folder(&program) {
            program
        } else {
            program.join(DEFAULT_NAME)
        })
    }

    pub fn run_folder(&self) -> Result<PathBuf> {
        let folder = self.folder()?;
        if !is_run_folder(&folder) {
            bail!(
                "{} is not a run folder: it has no {STORE_FILE}; start with `morphrank run`",
                folder.display()
            );
        }
        Ok(folder)
    }

    /// Gives the folder of the run's program, and its config if it has one now.
    pub fn program(
        &self,
        run_folder: &Path,
        details: &RunDetails,
    ) -> Result<(PathBuf, Option<PathBuf>)> {
        let stored = details
            .origin
            .as_ref()
            .filter(|it| run_folder.join(&it.program).is_dir());
        let shortest = |way: &str| {
            let (place, here) = (
                run_folder.join(way),
                std::env::current_dir()
                    .and_then(|it| it.canonicalize())
                    .unwrap_or_default(),
            );
            let place = place.canonicalize().unwrap_or(place);
            place.strip_prefix(&here).map_or(place.clone(), |it| {
                Path::new(".").join(it).components().collect()
            })
        };
        let is_named = !is_run_folder(&self.dir) && self.dir != Path::new(".");
        let program = match stored {
            Some(origin) if !is_named => shortest(&origin.program),
            _ if is_run_folder(&self.dir) => bail!(
                "{} does not say where its program is; name the program's folder, and the run with --out",
                run_folder.display()
            ),
            _ => self.dir.clone(),
        };
        let of_run = stored
            .and_then(|it| it.config.as_deref())
            .map(Path::new)
            .and_then(|it| Some(shortest(it.parent()?.to_str()?).join(it.file_name()?)));
        let beside = || Some(program.join(CONFIG_FILE)).filter(|it| it.exists());
        let config = self
            .config
            .clone()
            .or(of_run.filter(|it| it.exists()))
            .or_else(beside);
        Ok((program, config))
    }

    /// Opens the program as its run did, with those of the mutants with these ids that it still has.
    pub fn reopen(
        &self,
        run_folder: &Path,
        details: &RunDetails,
        ids: &HashSet<&str>,
        machine: &MachineFlags,
    ) -> Result<(ProgramKind, Options)> {
        let origin = details.origin.as_ref().context("the run was merged, or made by an earlier release, and does not say how; repeat `morphrank run` first")?;
        let (program, config) = self.program(run_folder, details)?;
        let flags = RunFlags::again(origin, (&program, config.as_deref()), run_folder, machine)?;
        let mut opened = flags.program.open(true)?;
        opened.program.keep_only(ids);
        let options = flags.options(&opened)?;
        Ok((opened.program, options))
    }
}

/// Gives the place of the one mutant that has `wanted` as its id or name, or as a part of those.
pub fn find<'a>(mutants: impl Iterator<Item = &'a Mutant>, wanted: &str) -> Result<usize> {
    let wanted = wanted.trim();
    let mut found: Vec<(usize, &Mutant)> = mutants
        .enumerate()
        .filter(|(_, it)| it.id.starts_with(wanted) || it.name.contains(wanted))
        .collect();
    if let Some(&exact) = found
        .iter()
        .find(|(_, it)| it.id == wanted || it.name == wanted)
    {
        found = vec![exact];
    }
    match &found[..] {
        [] => bail!(
            "no mutant has the id or name `{wanted}`; mutants.json and `morphrank list` give them"
        ),
        [(index, _)] => Ok(*index),
        several => {
            let lines = several
                .iter()
                .take(MOST_LISTED)
                .map(|(_, it)| format!("\n  {}  {}", it.id, it.name));
            bail!(
                "`{wanted}` fits {} mutants; give one's id:{}",
                several.len(),
                lines.collect::<String>()
            )
        }
    }
}
