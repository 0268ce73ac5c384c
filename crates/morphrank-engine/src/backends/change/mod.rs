//! Finds the changed lines, and the mutants that lie in them.

mod git;

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use morphrank_matrix::limited;
use morphrank_mutate::{FileChange, Sources, parse_diff, path_in_diff};

use crate::error::IoContext;
use crate::files::text::within_limit;
use crate::{Error, Result};

/// A warning that starts with this fails every gate.
pub const UNEXAMINED: &str = "changed code was not examined";
const MAX_DIFF_MIB: u64 = 256;
/// A larger file has no mutants, so it need not match the diff.
const MAX_COMPARED_MIB: u64 = 32;

#[derive(Clone, Debug)]
pub enum Change {
    /// This file holds a unified diff that leads to today's tree. `-` stands for standard input.
    Diff(PathBuf),
    /// The change is all that was edited since the tree parted from this git revision.
    Since(String),
}

/// Holds the changed lines by canonical path, with `None` for all of a file's lines.
#[derive(Default)]
pub(crate) struct Lines(HashMap<PathBuf, Option<BTreeSet<usize>>>);

impl Change {
    /// `suffix` ends the names of source files, such as `.rs`.
    pub(crate) fn lines(&self, root: &Path, suffix: &str) -> Result<Lines> {
        match self {
            Self::Diff(path) => {
                let (name, text) = read_diff(path)?;
                from_diff(&name, &text, root, suffix)
            }
            Self::Since(revision) => from_git(revision, root, suffix),
        }
    }
}

impl Lines {
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.keys()
    }

    /// A link brings new code into a crate only if it lies among the sources.
    fn add_whole(&mut self, file: &Path) {
        let holds_sources =
            |it: &Path| it.ends_with("src") && it.with_file_name("Cargo.toml").is_file();
        if !file.is_symlink() || file.ancestors().any(holds_sources) {
            self.0.extend(file.canonicalize().map(|it| (it, None)));
        }
    }

    /// Keeps only the mutants that lie in these lines.
    pub fn narrow(&self, root: &Path, sources: &mut Sources) {
        let of_file =
            |it: &morphrank_mutate::SourceFile| self.within(&root.join(&it.path), &it.text);
        let by_file = Vec::from_iter(sources.files.iter().map(of_file));
        sources
            .mutations
            .retain(|it| by_file[it.file](&it.mutant.span));
    }

    /// Gives a test of whether some bytes of this file, which holds `text`, touch a changed line.
    pub fn within<'a>(
        &'a self,
        file: &Path,
        text: &str,
    ) -> impl Fn(&Range<usize>) -> bool + use<'a> {
        let changed = file.canonicalize().ok().and_then(|it| self.0.get(&it));
        let starts = Vec::from_iter(text.match_indices('\n').map(|it| it.0 + 1));
        move |span| {
            let line = |byte: usize| starts.partition_point(|&it| it <= byte) + 1;
            let lines = line(span.start)..=line(span.end.saturating_sub(1).max(span.start));
            changed.is_some_and(|it| {
                it.as_ref()
                    .is_none_or(|it| it.range(lines).next().is_some())
            })
        }
    }
}

/// Keeps a seeded sample of the mutants. With `follows_a_change`, it gives a warning if any is left out.
pub(crate) fn keep_sample<T>(
    mutants: &mut Vec<T>,
    id: impl Fn(&T) -> &str,
    (count, seed): (usize, u64),
    follows_a_change: bool,
) -> Option<String> {
    let chosen = morphrank_mutate::sample(mutants.iter().map(id), count, seed);
    let left = mutants.len() - chosen.len();
    let mut are_chosen = (0..).map(|at| chosen.binary_search(&at).is_ok());
    mutants.retain(|_| are_chosen.next() == Some(true));
    (follows_a_change && left > 0)
        .then(|| format!("{UNEXAMINED}: --sample leaves out {left} of its mutants"))
}

/// Gives the name by which messages call a diff, and its text. `-` stands for standard input.
pub fn read_diff(path: &Path) -> Result<(String, String)> {
    match path == Path::new("-") {
        true => Ok(("standard input".to_owned(), read_input()?)),
        false => Ok((path.display().to_string(), read(path)?)),
    }
}

fn read(path: &Path) -> Result<String> {
    let read = limited::read(path, MAX_DIFF_MIB);
    let bytes = within_limit(read, path, "give a diff of the source files only")?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn read_input() -> Result<String> {
    let (mut bytes, most) = (Vec::new(), MAX_DIFF_MIB << 20);
    let read = io::stdin().take(most + 1).read_to_end(&mut bytes);
    if read.cannot("read the diff from standard input")? as u64 > most {
        return Err(Error::Input(format!(
            "standard input has over {MAX_DIFF_MIB} MiB; give a diff of the source files only"
        )));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn from_diff(name: &str, text: &str, root: &Path, suffix: &str) -> Result<Lines> {
    let files = parse_diff(text).map_err(|error| Error::Input(format!("{name}: {error}")))?;
    let mut lines = Lines::default();
    for file in files {
        let path = find(&file, root).map_err(|problem| {
            Error::Input(format!(
                "{name} does not match the program: {problem}; the diff must lead to the files as they are now"
            ))
        })?;
        if path.is_symlink() {
            lines.add_whole(&path);
            continue;
        }
        // Patches that were joined can name one file twice.
        if let Some(known) = lines.0.entry(path).or_insert(Some(BTreeSet::new())) {
            known.extend(file.changed);
        }
    }
    for name in binary_files(text)
        .into_iter()
        .filter(|it| it.ends_with(suffix))
    {
        if let Some(path) = candidates(&name, root).find(|it| it.is_file()) {
            lines.add_whole(&path);
        }
    }
    Ok(lines)
}

/// A diff's paths may start at a repository above the workspace, and have a prefix such as `b/`.
fn candidates(name: &str, root: &Path) -> impl Iterator<Item = PathBuf> {
    let bare = name.split_once('/').map(|(_, rest)| rest);
    let names = move || [Some(name), bare].into_iter().flatten();
    root.ancestors()
        .flat_map(move |folder| names().map(|it| folder.join(it)))
}

/// The path is canonical, unless the diff is of a link itself.
fn find(file: &FileChange, root: &Path) -> Result<PathBuf, String> {
    let mut problem = None;
    for path in candidates(&file.path, root) {
        // git shows a link as a file that holds its target.
        if path
            .read_link()
            .is_ok_and(|it| file.first_mismatch(&it.to_string_lossy()).is_none())
        {
            return Ok(path);
        }
        let Ok(path) = path.canonicalize() else {
            continue;
        };
        // git shows a submodule as a file of one line.
        let read = path
            .is_file()
            .then(|| limited::read(&path, MAX_COMPARED_MIB));
        let Some(Ok(bytes)) = read else {
            return Ok(path);
        };
        match file.first_mismatch(&String::from_utf8_lossy(&bytes)) {
            None => return Ok(path),
            Some(line) => {
                problem.get_or_insert(format!("{}:{line} differs from it", path.display()))
            }
        };
    }
    Err(problem.unwrap_or(format!("there is no file {}", file.path)))
}

fn from_git(revision: &str, root: &Path, suffix: &str) -> Result<Lines> {
    let mut lines = Lines::default();
    for part in git::changes_since(revision, root, suffix)? {
        lines
            .0
            .extend(from_diff("git's diff", &part.diff, &part.folder, suffix)?.0);
        for file in part.whole_files {
            lines.add_whole(&part.folder.join(file));
        }
    }
    Ok(lines)
}

/// Gives the files of which the diff only says that they differ, as git does under `-diff`.
fn binary_files(text: &str) -> Vec<String> {
    let (mut header, mut names) = ("", Vec::new());
    for line in text.lines() {
        header = line.strip_prefix("diff --git ").unwrap_or(header);
        let name = match line.strip_prefix("Binary files ") {
            Some(rest) => rest.trim_end_matches(" differ").rsplit(" and ").next(),
            // Both names are equally long, unless the file was renamed.
            None if line == "GIT binary patch" => header.get(header.len() / 2..),
            None => None,
        };
        names.extend(name.map(|it| path_in_diff(it.trim_start())));
    }
    names
}
