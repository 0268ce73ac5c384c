//! Keeps one worker's copy of the program as each cell must find it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::program::PythonProgram;
use crate::Result;
use crate::error::IoContext;
use crate::files::sync::{Verbatim, sync};
use crate::files::text::write_if_changed;
use crate::process::{Opens, PRIVATE_FOLDERS, Watch, set_modified, watch, watch_opens};

/// This part holds the program's folder, which keeps its name since a package may need that.
const TREE: &str = "tree";
/// This part holds the home and the temporary folder.
const PRIVATE: &str = "private";
const COLLECTED: &str = "collected";

/// Says from which files a process starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Start {
    /// They are as the user has them.
    Original,
    /// They are as the last collection left them.
    Collected,
}

pub(super) struct ProgramCopy<'a> {
    program: &'a PythonProgram,
    /// This holds the two parts as the user has them.
    original: PathBuf,
    folder: PathBuf,
    pub root: PathBuf,
    /// There is one for the tree, and one for the private folders.
    watches: [Box<dyn Watch>; 2],
    opens: Option<Box<dyn Opens>>,
    start: Start,
    mutant: Option<usize>,
    /// It is set if the last collection wrote files, and holds the mutant that the copy had then.
    collected: Option<Option<usize>>,
}

/// Makes the folders in `original`, and gives the place for the program in it.
pub(super) fn prepare_original(original: &Path, program: &PythonProgram) -> Result<PathBuf> {
    let private = PRIVATE_FOLDERS
        .iter()
        .map(|it| original.join(PRIVATE).join(it.1));
    for folder in private.chain([original.join(TREE)]) {
        fs::create_dir_all(&folder).cannot_use("create", &folder)?;
    }
    Ok(original.join(TREE).join(program.name()))
}

impl<'a> ProgramCopy<'a> {
    pub fn new(
        program: &'a PythonProgram,
        original: &Path,
        folder: &Path,
        forks: bool,
    ) -> Result<Self> {
        sync(original, folder, &mut Verbatim)?;
        let watched = |part: &str, asks_system| {
            let started =
                watch(vec![folder.join(part)], asks_system).and_then(|it| it.reset().map(|()| it));
            started.cannot_use(
                "watch for writes (raise fs.inotify.max_user_instances, or give --no-fork) in",
                folder,
            )
        };
        let mut copy = Self {
            program,
            original: original.to_owned(),
            folder: folder.to_owned(),
            root: folder.join(TREE).join(program.name()),
            // The private folders are nearly empty, so a look at them costs less than a watch.
            watches: [watched(TREE, forks)?, watched(PRIVATE, false)?],
            opens: watch_opens(forks),
            start: Start::Original,
            mutant: None,
            collected: None,
        };
        copy.watch_modules();
        Ok(copy)
    }

    /// Gives the folders in which a cell may write.
    pub fn parts(&self) -> [PathBuf; 2] {
        [TREE, PRIVATE].map(|it| self.folder.join(it))
    }

    pub fn private(&self, name: &str) -> PathBuf {
        self.folder.join(PRIVATE).join(name)
    }

    /// Undoes what processes have written, and gives the mutant's file its text.
    ///
    /// The runner does not read that file, but a process that a test starts does.
    pub fn reset(&mut self, start: Start, mutant: Option<usize>) -> Result<()> {
        let (start, source, its_mutant) = match self.collected.filter(|_| start == Start::Collected)
        {
            Some(its_mutant) => (start, self.folder.join(COLLECTED), its_mutant),
            None => (Start::Original, self.original.clone(), None),
        };
        let has_moved = std::mem::replace(&mut self.start, start) != start;
        for (at, part) in [TREE, PRIVATE].into_iter().enumerate() {
            if has_moved || self.watches[at].saw_writes() {
                sync(&source.join(part), &self.folder.join(part), &mut Verbatim)?;
                self.watches[at].reset().cannot_use("watch", &self.folder)?;
                if part == TREE {
                    self.mutant = its_mutant;
                    self.watch_modules();
                }
            }
        }
        self.edit(mutant)
    }

    fn edit(&mut self, mutant: Option<usize>) -> Result<()> {
        let earlier = std::mem::replace(&mut self.mutant, mutant);
        if earlier == mutant {
            return Ok(());
        }
        let original = self.original.join(TREE).join(self.program.name());
        if let Some((module, _)) = earlier.map(|it| self.program.mutation(it)) {
            sync(
                &original.join(&module.path),
                &self.root.join(&module.path),
                &mut Verbatim,
            )?;
        }
        if let Some(number) = mutant {
            let (module, mutation) = self.program.mutation(number);
            let path = self.root.join(&module.path);
            write_if_changed(&path, &module.edited(&mutation.mutant))?;
            // Python's caches, and our copies, tell files apart by their size and their time in seconds.
            let written = original
                .join(&module.path)
                .metadata()
                .and_then(|it| it.modified());
            let own_time = written.map(|it| it + Duration::from_secs(2 + number as u64));
            own_time
                .and_then(|it| set_modified(&path, it))
                .cannot_use("write", &path)?;
        }
        self.watches[0]
            .overlook_writes()
            .cannot_use("watch", &self.folder)
    }

    /// Takes the files as they are now for [`Start::Collected`]. The copy was at its original before.
    pub fn remember_collection(&mut self) -> Result<()> {
        self.collected = self
            .watches
            .iter()
            .any(|it| it.saw_writes())
            .then_some(self.mutant);
        if self.collected.is_some() {
            for (part, watch) in [TREE, PRIVATE].iter().zip(&self.watches) {
                sync(
                    &self.folder.join(part),
                    &self.folder.join(COLLECTED).join(part),
                    &mut Verbatim,
                )?;
                watch.reset().cannot_use("watch", &self.folder)?;
            }
            self.start = Start::Collected;
        }
        Ok(())
    }

    pub fn sees_opens(&self) -> bool {
        self.opens.is_some()
    }

    fn watch_modules(&mut self) {
        let paths = self
            .program
            .modules
            .iter()
            .map(|it| self.root.join(&it.path).with_file_name(""));
        let folders = BTreeSet::from_iter(paths);
        self.opens
            .take_if(|opens| folders.iter().any(|it| opens.add(it).is_err()));
    }

    /// Gives the index of each module that was opened since the last call.
    pub fn take_opened(&mut self) -> Vec<usize> {
        let opened = self.opens.as_mut().map_or(Some(Vec::new()), |it| it.take());
        let opened = opened.map(BTreeSet::from_iter);
        let may_be_opened = |path: &String| {
            opened
                .as_ref()
                .is_none_or(|it| !it.is_empty() && it.contains(&self.root.join(path)))
        };
        let modules = self.program.modules.iter().enumerate();
        modules
            .filter(|it| may_be_opened(&it.1.path))
            .map(|it| it.0)
            .collect()
    }
}
