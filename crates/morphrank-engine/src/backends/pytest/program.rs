//! Opens a Python program, and chooses its mutants.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use morphrank_matrix::Mutant;
use morphrank_mutate::python::{Module, Mutation};
use morphrank_mutate::{Filter, OperatorSet};

use super::config::PythonConfig;
use super::layout::{Layout, settings_above};
use crate::backend::Description;
use crate::backends::change::{Change, Lines, UNEXAMINED, keep_sample};
use crate::config::options::Options;
use crate::error::IoContext;
use crate::files::listing::relative;
use crate::{Error, Result};

/// Says which mutants are wanted. Flags have taken the place of the config's keys already.
#[derive(Default)]
pub struct PythonSelection {
    pub config: PythonConfig,
    pub operators: OperatorSet,
    pub filter: Filter,
    /// The filter names files, which may then also be scripts and the like.
    pub names_files: bool,
    pub change: Option<Change>,
    pub sample: Option<(usize, u64)>,
}

pub struct PythonProgram {
    pub(super) root: PathBuf,
    pub(crate) config: PythonConfig,
    pub(super) layout: Layout,
    /// These are the files that the filter keeps, whether or not a mutant of theirs is chosen.
    pub(super) modules: Vec<Module>,
    /// Each mutant is given by the index of its module, and its index there.
    chosen: Vec<(usize, usize)>,
    is_narrowed: bool,
    pub warnings: Vec<String>,
}

impl PythonProgram {
    pub fn open(folder: &Path, selection: PythonSelection) -> Result<Self> {
        let root = dunce::canonicalize(folder).cannot_use("open", folder)?;
        let (layout, filter) = (Layout::of(&root)?, &selection.filter);
        let mut files = Vec::from_iter(
            layout
                .program
                .iter()
                .chain(layout.others.iter().filter(|_| selection.names_files)),
        );
        if files.is_empty() {
            return Err(Error::Input(format!(
                "{} has no Python module apart from tests and scripts; name the project's folder, or choose files with --file",
                folder.display()
            )));
        }
        files.retain(|it| filter.keeps_file(it.as_ref()));
        files.sort();
        let changed = selection
            .change
            .as_ref()
            .map(|it| it.lines(&root, ".py"))
            .transpose()?;
        let (mut modules, mut warnings) = (Vec::new(), Vec::new());
        for path in files {
            match Module::read(&root, path, Some(&selection.operators)) {
                Ok(module) => modules.push(module),
                Err(cause) => warnings.push(format!("{path} is not mutated: {cause}")),
            }
        }
        warnings.extend(
            changed
                .iter()
                .flat_map(|it| unexamined(it, &root, &layout, &modules, filter)),
        );

        warnings.extend(settings_above(&root).map(|file| {
            format!(
                "pytest would take its settings from {}, and the tests run without them; start morphrank in that folder, and choose this one with --file",
                relative(&file, &root).display()
            )
        }));

        let all = modules
            .iter()
            .flat_map(|it| &it.mutations)
            .map(|it| &it.mutant);
        let known: HashSet<&String> = all.flat_map(|it| [&it.id, &it.name]).collect();
        let config = &selection.config;
        let has_all = config.operators.clone().unwrap_or_default() == selection.operators
            && modules.len() >= layout.program.len();
        let stale = config
            .decisions
            .iter()
            .filter(|it| has_all && !known.contains(&it.mutant));
        warnings.extend(stale.map(|it| it.stale()));

        let mut chosen = Vec::new();
        for (number, module) in modules.iter().enumerate() {
            let is_changed = changed
                .as_ref()
                .map(|it| it.within(&root.join(&module.path), &module.text));
            let is_kept = |it: &Mutant| {
                filter.keeps(it) && is_changed.as_ref().is_none_or(|test| test(&it.span))
            };
            let kept = module
                .mutations
                .iter()
                .enumerate()
                .filter(|it| is_kept(&it.1.mutant));
            chosen.extend(kept.map(|(at, it)| ((number, at), &it.mutant.id)));
        }
        warnings.extend(
            selection
                .sample
                .and_then(|it| keep_sample(&mut chosen, |it| it.1, it, changed.is_some())),
        );
        Ok(Self {
            is_narrowed: chosen.len() < modules.iter().map(|it| it.mutations.len()).sum()
                || modules.len() < layout.program.len(),
            chosen: chosen.into_iter().map(|it| it.0).collect(),
            root,
            config: selection.config,
            layout,
            modules,
            warnings,
        })
    }

    pub(super) fn mutation(&self, mutant: usize) -> (&Module, &Mutation) {
        let (module, at) = self.chosen[mutant];
        (&self.modules[module], &self.modules[module].mutations[at])
    }

    /// Gives each chosen mutant with the index of its module.
    pub(super) fn mutations(&self) -> impl Iterator<Item = (usize, &Mutation)> {
        self.chosen
            .iter()
            .map(|&(module, at)| (module, &self.modules[module].mutations[at]))
    }

    pub fn mutants(&self) -> impl Iterator<Item = &Mutant> {
        self.mutations().map(|it| &it.1.mutant)
    }

    /// Gives the text of the file in which the mutant with this number lies.
    pub fn source(&self, mutant: usize) -> &str {
        &self.mutation(mutant).0.text
    }

    pub fn keep_only(&mut self, ids: &HashSet<&str>) {
        self.chosen
            .retain(|&(module, at)| ids.contains(&*self.modules[module].mutations[at].mutant.id));
        self.is_narrowed = true;
    }

    pub(super) fn name(&self) -> String {
        self.root
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    }

    pub(crate) fn describe(&self, options: &Options) -> Description {
        let mutated = self
            .chosen
            .chunk_by(|a, b| a.0 == b.0)
            .map(|it| &self.modules[it[0].0]);
        Description {
            name: self.name(),
            mutants: self.mutants().cloned().collect(),
            sources: mutated
                .map(|it| (it.path.clone(), it.text.clone()))
                .collect(),
            warnings: self.warnings.clone(),
            records_reach: !options.cells.no_switch,
            is_narrowed: self.is_narrowed,
            fixes_randomness: true,
            decisions: self.config.decisions.clone(),
            advice_on_flakiness: " (if it shares a file or a database, name it in `serial` under [shared])",
            ..Description::default()
        }
    }
}

/// Gives a warning for each changed file that may hold code, and has no mutants.
fn unexamined(
    changed: &Lines,
    root: &Path,
    layout: &Layout,
    modules: &[Module],
    filter: &Filter,
) -> Vec<String> {
    let warn = |file: &PathBuf| {
        let path = relative(file, &root.canonicalize().ok()?)
            .to_string_lossy()
            .replace('\\', "/");
        if !filter.keeps_file(path.as_ref())
            || path.starts_with("../")
            || modules.iter().any(|it| it.path == path)
        {
            None
        } else if layout.program.contains(&path) {
            Some(format!(
                "{UNEXAMINED}: morphrank cannot read {path}; --exclude accepts that"
            ))
        } else if file.is_dir()
            && layout
                .program
                .iter()
                .any(|it| Path::new(it).starts_with(&path))
        {
            Some(format!(
                "{UNEXAMINED}: the diff does not show what changed in the submodule {path}; make it with `git diff --submodule=diff`"
            ))
        } else {
            let is_left_out = layout.others.contains(&path);
            is_left_out.then(|| {
                format!("{path} has changed, but is no part of the program; --file chooses it")
            })
        }
    };
    let mut warnings = Vec::from_iter(changed.files().filter_map(warn));
    warnings.sort();
    warnings
}
