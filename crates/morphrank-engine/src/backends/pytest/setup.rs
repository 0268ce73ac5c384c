//! Holds what all workers of a run share, and makes the command that starts the runner.

use std::collections::BTreeSet;
use std::env;
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::sync::{OnceLock, RwLock};
use std::time::Duration;

use super::copy::{ProgramCopy, prepare_original};
use super::interpreter::Interpreter;
use super::job::{self, RUNNER};
use super::layout::leaves_out;
use super::program::PythonProgram;
use super::sites::Sites;
use crate::backends::tree::{self, SEED_VARIABLE, Scratch};
use crate::backends::variables::keep_checks_on;
use crate::config::options::Options;
use crate::error::IoContext;
use crate::files::text::write_if_changed;
use crate::process::{PRIVATE_FOLDERS, can_confine, force_remove, forks, launcher};
use crate::{Error, Result};

/// Importing NumPy would otherwise start threads, after which no fork is safe.
const THREAD_VARIABLES: [&str; 6] = [
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMEXPR_NUM_THREADS",
];
const RUNNER_FILE: &str = "morphrank_runner.py";
const JOB_FILE: &str = "job.json";

pub(super) struct Setup<'a> {
    pub program: &'a PythonProgram,
    pub options: &'a Options,
    pub interpreter: Interpreter,
    pub sites: Sites,
    pub forks: bool,
    /// This is the program as the user has it. No process runs there.
    pub original_root: PathBuf,
    /// This folder of compiled modules outlasts the run.
    pub caches: PathBuf,
    /// The first collection burnt this much fuel, and took this long.
    pub usual_collection: OnceLock<(u64, Duration)>,
    /// A cell that runs alone locks this for writing, and every other for reading.
    pub turns: RwLock<()>,
    pub scratch: Scratch,
}

impl<'a> Setup<'a> {
    pub fn new(program: &'a PythonProgram, options: &'a Options) -> Result<Self> {
        let interpreter = Interpreter::find(program.config.python.as_deref(), &program.root)?;
        log::info!(
            "{} is Python {}",
            interpreter.path.display(),
            interpreter.version
        );
        let (forks, sites) = (forks(options.cells.no_fork), Sites::of(program));
        if sites.count > morphrank_runtime::MAX_SITES {
            return Err(Error::Input(
                "the program has over 16 million functions and statements; choose some with --file"
                    .to_owned(),
            ));
        }
        let scratch = Scratch::claim(options.cache.as_deref(), &program.root, "pytest", forks)?;
        let original_root = prepare_original(&scratch.path.join("original"), program)?;
        tree::copy(&program.root, &original_root, |it| {
            leaves_out(&program.root, it)
        })?;
        remove_compiled_twins(program, &original_root)?;

        // Only what was compiled of installed packages is kept, since that of the copies may be stale.
        let caches = scratch.path.with_file_name("python-caches");
        let names = scratch
            .path
            .components()
            .filter(|it| matches!(it, Component::Normal(_)));
        let of_copies = caches.join(PathBuf::from_iter(names));
        force_remove(&of_copies)
            .and_then(|()| std::fs::create_dir_all(&caches))
            .cannot_use("empty", &caches)?;
        write_if_changed(&scratch.path.join(RUNNER_FILE), RUNNER)?;
        write_if_changed(
            &scratch.path.join(JOB_FILE),
            &job::job(program, &sites, options, &caches).to_string(),
        )?;
        // pytest looks no further up than this for a project's settings.
        write_if_changed(&scratch.path.join("pytest.ini"), "")?;
        Ok(Self {
            program,
            options,
            interpreter,
            sites,
            forks,
            original_root,
            caches,
            usual_collection: OnceLock::new(),
            turns: RwLock::default(),
            scratch,
        })
    }

    /// Tells whether cells are confined, unless they need not be.
    pub fn is_confined(&self) -> bool {
        !self.options.cells.no_confine && can_confine()
    }

    pub fn new_copy(&self, folder: &Path) -> Result<ProgramCopy<'a>> {
        ProgramCopy::new(
            self.program,
            &self.scratch.path.join("original"),
            folder,
            self.forks,
        )
    }

    pub fn command(&self, copy: &ProgramCopy<'_>, request: &Path, serves: bool) -> Result<Command> {
        let (scratch, python) = (&self.scratch.path, &self.interpreter.path);
        let mut command = match serves {
            true => launcher::server_command(scratch, python),
            false => launcher::command(scratch, python),
        };
        command
            .args([scratch.join(RUNNER_FILE), scratch.join(JOB_FILE)])
            .arg(request)
            .args(serves.then_some("--serve"));
        command.current_dir(&copy.root).env("PWD", &copy.root);
        command.envs(PRIVATE_FOLDERS.map(|(variable, name)| (variable, copy.private(name))));
        for (name, _) in env::vars_os().filter(|it| it.0.to_string_lossy().starts_with("XDG_")) {
            command.env_remove(name);
        }
        // The processes that a test starts must find the copy too, and the environment's programs.
        let in_copy = |path: PathBuf| {
            let whole = self.program.root.join(path);
            let inside = whole
                .strip_prefix(&self.program.root)
                .map(|it| copy.root.join(it));
            inside.ok().filter(|it| it.exists()).unwrap_or(whole)
        };
        let own = copy.root.join(&self.program.layout.import_root);
        let own = dunce::canonicalize(&own).unwrap_or(own);
        let list =
            |name: &str| env::var_os(name).map_or(Vec::new(), |it| env::split_paths(&it).collect());
        let paths = [
            (
                "PYTHONPATH",
                [
                    vec![own],
                    list("PYTHONPATH").into_iter().map(in_copy).collect(),
                ]
                .concat(),
            ),
            (
                "PATH",
                [vec![python.with_file_name("")], list("PATH")].concat(),
            ),
        ];
        for (name, folders) in paths {
            let unfit = |_| {
                Error::Input(format!(
                    "{} cannot be put into ${name}; rename it, or choose another --cache",
                    folders[0].display()
                ))
            };
            command.env(name, env::join_paths(&folders).map_err(unfit)?);
        }
        let unset = THREAD_VARIABLES
            .iter()
            .filter(|it| env::var_os(it).is_none());
        command.envs(unset.map(|it| (it, "1")));
        let given = env::var("PYTHONHASHSEED")
            .ok()
            .and_then(|it| it.parse().ok());
        command
            .env(
                "PYTHONHASHSEED",
                given.unwrap_or(self.options.seed as u32).to_string(),
            )
            .env(SEED_VARIABLE, self.options.seed.to_string())
            .env("PYTHONDONTWRITEBYTECODE", "1")
            .env("PYTHONUSERBASE", &self.interpreter.user_base)
            .env(
                "HYPOTHESIS_STORAGE_DIRECTORY",
                self.caches.join("hypothesis"),
            );
        keep_checks_on(&mut command);
        Ok(command)
    }
}

/// Python prefers an extension that Cython or mypyc made of a module, and would never run its mutants.
fn remove_compiled_twins(program: &PythonProgram, root: &Path) -> Result<()> {
    let folders = program
        .modules
        .iter()
        .map(|it| root.join(&it.path).with_file_name(""));
    for folder in BTreeSet::from_iter(folders) {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let (path, name) = (
                entry.path(),
                entry.file_name().to_string_lossy().into_owned(),
            );
            let source = folder.join(format!("{}.py", name.split('.').next().unwrap_or_default()));
            if (name.ends_with(".so") || name.ends_with(".pyd")) && source.is_file() {
                force_remove(&path).cannot_use("remove", &path)?;
            }
        }
    }
    Ok(())
}
