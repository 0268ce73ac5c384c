//! Writes the run folder.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use morphrank_engine::Lock;
use morphrank_matrix::{
    MATRIX_FILE, MUTANTS_FILE, RUN_LOCK_FILE, Run, STORE_FILE, Store, is_run_folder,
};
use morphrank_rank::Ranking;

pub const DEFAULT_NAME: &str = "morphrank.out";
const REPEATS_FOLDER: &str = "repeats";
const RANKING_FILE: &str = "ranking.json";

/// A run folder that no other run can write meanwhile.
pub struct RunFolder {
    path: PathBuf,
    is_new: bool,
    _lock: Lock,
}

impl RunFolder {
    /// Refuses, before any work is done, a folder that a run could not or should not write.
    pub fn claim(folder: &Path) -> Result<Self> {
        let (shown, is_new) = (folder.display(), !folder.exists());
        let lock = folder.join(RUN_LOCK_FILE);
        let is_empty = || fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none());
        if !(is_new || is_run_folder(folder) || lock.exists() || is_empty()) {
            bail!(
                "{shown} holds something other than a morphrank run; choose a new or empty folder with --out"
            );
        }
        if !lock.exists() {
            // A store that is refused must be left with nothing beside it.
            last_run(folder)?;
        }
        let lock = fs::create_dir_all(folder)
            .and_then(|()| Lock::take(&lock))
            .with_context(|| format!("cannot write in {shown}; choose another folder with --out"))?
            .with_context(|| {
                format!("another run is writing {shown}; wait for it, or choose another folder with --out")
            })?;
        Ok(Self {
            path: folder.to_owned(),
            is_new,
            _lock: lock,
        })
    }

    /// Writes `run` and its repeats, and gives its ranking if it is fit for one.
    pub fn save(&self, run: &Run, repeats: &[Run]) -> Result<Option<Ranking>> {
        let folder = &self.path;
        let rank_and_write = |folder: &Path, run: &Run| -> Result<Option<Ranking>> {
            let ranking = (!run.info.first_kill && !run.relations.is_empty())
                .then(|| morphrank_rank::rank_run(run))
                .transpose();
            // The matrix is the expensive part: it is saved whether or not it can be ranked.
            write(folder, run, ranking.as_ref().ok().and_then(Option::as_ref))?;
            Ok(ranking?)
        };
        let ranking = rank_and_write(folder, run)?;
        let repeat_folder = |number: usize| folder.join(REPEATS_FOLDER).join(number.to_string());
        for stale in (1..).map(repeat_folder).take_while(|it| is_run_folder(it)) {
            fs::remove_dir_all(&stale)
                .with_context(|| format!("cannot replace {}", stale.display()))?;
        }
        (1..)
            .zip(repeats)
            .try_for_each(|(number, run)| rank_and_write(&repeat_folder(number), run).map(drop))?;
        Ok(ranking)
    }
}

impl Drop for RunFolder {
    /// A run that failed before its first row leaves nothing behind.
    fn drop(&mut self) {
        let store = self.path.join(STORE_FILE);
        if !store.exists()
            || Store::open(&store)
                .and_then(|it| it.is_blank())
                .unwrap_or(false)
        {
            let _ = fs::remove_file(store);
            let _ = fs::remove_file(self.path.join(RUN_LOCK_FILE));
            let _ = self.is_new.then(|| fs::remove_dir(&self.path));
        }
    }
}

pub fn load(folder: &Path) -> Result<Run> {
    Ok(Store::open(folder.join(STORE_FILE))?.load()?)
}

/// `None` if no run has finished in `folder`.
pub fn last_run(folder: &Path) -> Result<Option<Run>> {
    if !is_run_folder(folder) {
        return Ok(None);
    }
    Ok(Store::open(folder.join(STORE_FILE))?.last_run()?)
}

fn write(folder: &Path, run: &Run, ranking: Option<&Ranking>) -> Result<()> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    Store::create(folder.join(STORE_FILE))?.save(run)?;
    write_file(folder, MATRIX_FILE, |out| {
        morphrank_matrix::write_matrix_csv(run, out)
    })?;
    write_file(folder, MUTANTS_FILE, |out| {
        morphrank_matrix::write_mutants_json(run, out)
    })?;
    let page = morphrank_report::html_page(&morphrank_report::Report::of_run(run, ranking)?);
    write_file(folder, morphrank_report::HTML_FILE, |out| {
        out.write_all(page.as_bytes())
    })?;
    match ranking {
        Some(ranking) => write_file(folder, RANKING_FILE, |out| {
            out.write_all(ranking.to_json().as_bytes())
        }),
        // That of an earlier run would pass for this one's.
        None if folder.join(RANKING_FILE).exists() => {
            Ok(fs::remove_file(folder.join(RANKING_FILE))?)
        }
        None => Ok(()),
    }
}

/// A reader sees the old file or the new one, never half of either.
pub fn write_file(
    folder: &Path,
    name: &str,
    content: impl FnOnce(&mut dyn Write) -> std::io::Result<()>,
) -> Result<()> {
    let (draft, path) = (folder.join(format!(".{name}.new")), folder.join(name));
    let written = File::create(&draft).and_then(|file| {
        let mut out = BufWriter::new(file);
        content(&mut out)?;
        out.flush()?;
        fs::rename(&draft, &path)
    });
    written.with_context(|| format!("cannot write {}", path.display()))
}
