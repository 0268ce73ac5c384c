//! Reads folders of mutants: patches, and files that replace one of the program's.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use morphrank_matrix::Mutant;
use morphrank_mutate::Filter;

use super::config::Project;
use super::edit::Change;
use crate::backends::change::keep_sample;
use crate::error::IoContext;
use crate::files::diff::{Diff, is_diff, patch_files};
use crate::files::listing::files_in;
use crate::files::text::read_text;
use crate::{Error, Result};

/// MuJava keeps the unmutated class here, laid out as its mutants are.
const MUJAVA_ORIGINAL: &str = "original";
const MUJAVA_EXTRAS: [&str; 3] = ["mutation_log", "method_list", ".class"];

#[derive(Default)]
pub struct Mutants {
    /// They are in source order.
    pub(super) edits: Vec<Edit>,
    /// Holds the text of each [`Mutant::file`].
    pub sources: BTreeMap<String, String>,
    pub warnings: Vec<String>,
    /// These files have a mutant, whether or not it is selected. They are what counts as the program.
    pub(super) targets: BTreeSet<PathBuf>,
}

pub(super) struct Edit {
    pub mutant: Mutant,
    /// It replaces this file, whose path leads from the program's folder and through no link.
    pub target: String,
}

impl Mutants {
    pub fn of(project: &Project) -> Result<Self> {
        if project.mutant_folders.is_empty() && project.patches.is_empty() {
            return Err(Error::Input(format!(
                "{} names no mutants; add `mutants = \"FOLDER\"`",
                project.path.display()
            )));
        }
        let mut finder = Finder {
            project,
            namesakes: HashMap::new(),
            ids: HashSet::new(),
            found: Self::default(),
        };
        for file in names_in(&project.folder, |it| project.leaves_out(it))? {
            let name = file_name(&file).to_owned();
            finder.namesakes.entry(name).or_default().push(file);
        }
        for folder in &project.mutant_folders {
            finder.add_folder(folder)?;
        }
        for path in patch_files(&project.patches)? {
            let folder = path.parent().and_then(Path::parent).unwrap_or(&path);
            finder.add_patch(&path, folder, true)?;
        }
        let mut found = finder.found;
        let is_known =
            |name: &String| finder.ids.contains(name) || found.iter().any(|it| it.name == *name);
        let stale = project.decisions.iter().filter(|it| !is_known(&it.mutant));
        let stale = Vec::from_iter(stale.map(|it| it.stale()));
        found.warnings.extend(stale);
        found.edits.sort_by_cached_key(|Edit { mutant, .. }| {
            (mutant.file.clone(), mutant.span.start, mutant.id.clone())
        });
        found.targets = found.edits.iter().map(|it| (&it.target).into()).collect();
        Ok(found)
    }

    /// Gives the text that the mutant with this number makes of its file.
    pub(super) fn edited(&self, number: usize) -> String {
        let mutant = &self.edits[number].mutant;
        let mut text = self.sources[&mutant.file].clone();
        text.replace_range(mutant.span.clone(), &mutant.replacement);
        text
    }

    pub fn iter(&self) -> impl Iterator<Item = &Mutant> {
        self.edits.iter().map(|it| &it.mutant)
    }

    pub fn keep_only(&mut self, ids: &HashSet<&str>) {
        self.edits.retain(|it| ids.contains(&*it.mutant.id));
    }

    /// Keeps those that `filter` does, and then a sample of this size and seed.
    pub fn select(&mut self, filter: &Filter, sampling: Option<(usize, u64)>) {
        self.edits.retain(|Edit { mutant, target }| {
            filter.keeps(&Mutant {
                file: target.clone(),
                ..mutant.clone()
            })
        });
        sampling.and_then(|it| keep_sample(&mut self.edits, |it| &it.mutant.id, it, false));
        let files: HashSet<&String> = self.edits.iter().map(|it| &it.mutant.file).collect();
        self.sources.retain(|file, _| files.contains(file));
    }
}

struct Finder<'a> {
    project: &'a Project,
    /// Holds the program's files, by their last component.
    namesakes: HashMap<String, Vec<String>>,
    ids: HashSet<String>,
    found: Mutants,
}

impl Finder<'_> {
    fn add_folder(&mut self, folder: &Path) -> Result<()> {
        let (before, parent) = (self.ids.len(), folder.parent().unwrap_or(folder));
        let mut strays = Vec::new();
        for file in names_in(folder, |it| it.ends_with(MUJAVA_ORIGINAL))? {
            let path = folder.join(&file);
            if is_diff(&path) {
                self.add_patch(&path, parent, false)?;
            } else if file.contains('/') && !MUJAVA_EXTRAS.iter().any(|it| file.ends_with(it)) {
                match self.replaced_by(&path, &file)? {
                    Some((target, shared)) => {
                        self.add_replacement(&path, parent, &target, shared)?
                    }
                    None => strays.push(path),
                }
            }
        }
        if self.ids.len() == before {
            return Err(Error::Input(format!(
                "{} holds no mutant: no .patch or .diff file, and no folder with a file named as one of the program's; correct `mutants`",
                folder.display()
            )));
        }
        self.found.warnings.extend(strays.first().map(|first| {
            format!(
                "files that replace none of the program's are not mutants: {} and {} more",
                relative(first, parent),
                strays.len() - 1
            )
        }));
        Ok(())
    }

    /// Gives the program's file whose path ends most like `file`, and how many components they share.
    fn replaced_by(&self, path: &Path, file: &str) -> Result<Option<(String, usize)>> {
        let parts: Vec<&str> = file.split('/').collect();
        let likeness = |candidate: &String| {
            let pairs = candidate.rsplit('/').zip(parts[1..].iter().rev());
            let shared = pairs.take_while(|(own, theirs)| own == *theirs).count();
            // MuJava names a class's folder with its package, as in `org.example.Stats`.
            let class = Path::new(candidate).with_extension("");
            let is_package =
                |part: &&str| part.contains('.') && class.ends_with(part.replace('.', "/"));
            let is_whole = shared == candidate.split('/').count();
            (parts.iter().any(is_package), shared, is_whole)
        };
        let candidates = self.namesakes.get(file_name(file)).into_iter().flatten();
        let mut scored: Vec<_> = candidates.map(|it| (likeness(it), it)).collect();
        scored.sort();
        match scored[..] {
            [] => Ok(None),
            [.., (second, other), (best, target)] if second == best => Err(Error::Input(format!(
                "{} could replace {other} or {target}; put it at the file's whole path within its folder",
                path.display()
            ))),
            [.., ((_, shared, _), target)] => Ok(Some((target.clone(), shared))),
        }
    }

    fn add_replacement(
        &mut self,
        path: &Path,
        root: &Path,
        target: &str,
        shared: usize,
    ) -> Result<()> {
        let target = self.real(target).ok_or_else(|| {
            Error::Input(format!(
                "{}: {target} is a link that leaves the program",
                path.display()
            ))
        })?;
        let own_folder = path.ancestors().nth(shared).unwrap_or(path);
        // MuJava reformats the class, so only its own copy shows what a mutant changed.
        let reformatted = (path.ancestors().take_while(|it| *it != root))
            .map(|it| it.join(MUJAVA_ORIGINAL).join(file_name(&target)))
            .find(|it| it.is_file());
        let file = match reformatted {
            Some(original) => self.load(&original, root)?,
            None => self.load(&self.project.folder.join(&target), &self.project.folder)?,
        };
        let id = relative(own_folder, root);
        self.add(id, &file, target, &read_text(path)?, false)
    }

    fn add_patch(&mut self, path: &Path, root: &Path, is_real_fault: bool) -> Result<()> {
        let diff = Diff::read(path)?;
        let target = diff.targets().find_map(|it| self.real(it));
        let target = target.ok_or_else(|| diff.misses("a file of the program"))?;
        let file = self.load(&self.project.folder.join(&target), &self.project.folder)?;
        let edited = diff.apply(&self.found.sources[&file])?;
        let id = relative(&path.with_extension(""), root);
        self.add(id, &file, target, &edited, is_real_fault)
    }

    /// Gives `None` unless the copy of the program has this file: a mutant is written nowhere else.
    fn real(&self, file: &str) -> Option<String> {
        let real: PathBuf = self.project.folder.join(file).canonicalize().ok()?;
        let real = real.strip_prefix(&self.project.folder).ok()?.to_str()?;
        let namesakes = self.namesakes.get(file_name(real))?;
        namesakes.iter().find(|it| *it == real).cloned()
    }

    /// Adds a file to the sources, and gives its name there.
    fn load(&mut self, path: &Path, root: &Path) -> Result<String> {
        let file = relative(path, root);
        if !self.found.sources.contains_key(&file) {
            self.found.sources.insert(file.clone(), read_text(path)?);
        }
        Ok(file)
    }

    fn add(
        &mut self,
        id: String,
        file: &str,
        target: String,
        edited: &str,
        is_real_fault: bool,
    ) -> Result<()> {
        let change = Change {
            id: &id,
            file,
            original: &self.found.sources[file],
            edited,
            is_real_fault,
        };
        let mutant = change.mutant();
        if !self.ids.insert(id) {
            return Err(Error::Input(format!(
                "two files give the mutant {}, and a mutant lies in one; give each a name or folder of its own",
                mutant.id
            )));
        }
        self.found.edits.push(Edit { mutant, target });
        Ok(())
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn relative(path: &Path, root: &Path) -> String {
    let relative = path.strip_prefix(root).unwrap_or(path);
    relative.to_string_lossy().into_owned()
}

/// Lists the files under `folder`, as sorted paths from there.
fn names_in(folder: &Path, leaves_out: impl Fn(&Path) -> bool) -> Result<Vec<String>> {
    // A folder that is missing must not pass for an empty one.
    std::fs::read_dir(folder).cannot_use("read", folder)?;
    let files = files_in(folder, leaves_out)?;
    let name = |path: &PathBuf| {
        path.strip_prefix(folder)
            .unwrap_or(path)
            .to_string_lossy()
            .into_owned()
    };
    let mut names: Vec<String> = files.iter().map(name).collect();
    names.sort();
    Ok(names)
}
