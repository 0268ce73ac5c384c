//! Opens a Python program, whose relations are pytest's tests.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use morphrank_engine::internal::{
    Config, PythonConfig, PythonProgram, PythonSelection, looks_like_python,
};
use morphrank_matrix::Run;

use super::headings::given_under;
use super::{Opened, ProgramFlags, ProgramKind};
use crate::commands::{PYTHON_ONLY, RUST_ONLY, RUST_OR_PYTHON, switches};

#[derive(clap::Args)]
pub struct PythonFlags {
    /// The language of a folder that has both [default: rust where there is a Cargo.toml]
    #[arg(long, value_name = "NAME", value_parser = ["rust", "python"], ignore_case = true, help_heading = RUST_OR_PYTHON)]
    language: Option<String>,
    /// The interpreter, or its environment's folder [default: the active environment, .venv, or python3]
    #[arg(long, value_name = "PATH", help_heading = PYTHON_ONLY)]
    python: Option<PathBuf>,
    /// Give each case of a parametrized test a column of its own
    #[arg(long, help_heading = PYTHON_ONLY)]
    split_cases: bool,
}

impl PythonFlags {
    /// Gives them as a command in another folder takes them.
    pub(super) fn arguments(&self) -> Vec<String> {
        let whole = |path: &PathBuf| {
            std::path::absolute(path)
                .ok()
                .filter(|it| it.exists())
                .unwrap_or(path.clone())
        };
        let python = self
            .python
            .iter()
            .map(|it| format!("--python={}", whole(it).display()));
        let language = self.language.iter().map(|it| format!("--language={it}"));
        python
            .chain(language)
            .chain(switches([("--split-cases", self.split_cases)]))
            .collect()
    }
}

/// Tells whether a program is in Python, where no flag says so. Without a config, `folder` holds it.
pub fn is_python(folder: &Path, config: Option<&Path>) -> Result<bool> {
    let Some(config) = config else {
        return Ok(looks_like_python(folder));
    };
    // The config of a crate may lie in a folder with Python files.
    let leads_to_crate = || Config::load(config).is_ok_and(|it| !looks_like_python(&it.folder));
    let beside = Path::new(".").join(config).with_file_name("");
    Ok(PythonConfig::is_declared_in(config)? || (looks_like_python(&beside) && !leads_to_crate()))
}

pub fn is_python_run(run: &Run) -> bool {
    run.info
        .settings
        .get("language")
        .is_some_and(|it| it == "python")
}

impl ProgramFlags {
    pub(super) fn is_python(&self) -> Result<bool> {
        match &self.python.language {
            Some(language) => Ok(language.eq_ignore_ascii_case("python")),
            None => Ok(self.python.python.is_some()
                || is_python(&self.dir(), self.config_path().as_deref())?),
        }
    }

    /// A flag takes the place of the config's key.
    pub(super) fn open_python(&self) -> Result<Opened<ProgramKind>> {
        if let Some(flag) = given_under(RUST_ONLY) {
            bail!("{flag} is for Rust programs, and this one is in Python; leave it out");
        }
        let loaded = self
            .config_path()
            .map(|it| PythonConfig::load(&it))
            .transpose()?;
        let in_own_folder = self.dir.clone().filter(|_| self.config.is_some());
        let folder = in_own_folder
            .or(loaded.as_ref().map(|it| it.folder.clone()))
            .unwrap_or_else(|| self.dir());
        let mut config = loaded.unwrap_or_default();
        config.python = self.python.python.clone().or(config.python);
        config.splits_cases |= self.python.split_cases;
        let seed = self
            .seed
            .or(config.seed)
            .unwrap_or(morphrank_rank::DEFAULT_SEED);
        let files = if self.file.is_empty() {
            config.files.clone()
        } else {
            self.file.clone()
        };
        let operators = self
            .operators
            .clone()
            .or(config.operators.clone())
            .unwrap_or_default();
        let record = [
            ("title", config.title.clone().unwrap_or_default()),
            (
                "config",
                config
                    .path
                    .iter()
                    .map(|it| it.display().to_string())
                    .collect(),
            ),
            ("operators", operators.to_string()),
            ("language", "python".to_owned()),
        ];
        let selection = PythonSelection {
            config,
            operators,
            filter: self.filter(&files)?,
            names_files: !files.is_empty(),
            change: self.change(),
            sample: self.sample.map(|count| (count, seed)),
        };
        let program = ProgramKind::Python(Box::new(PythonProgram::open(&folder, selection)?));
        let mut opened = self.opened(program, folder, seed, &files);
        opened.record.extend(record);
        Ok(opened)
    }
}
