//! Copies and hashes a program that is one folder, for the backends that know no more of its parts.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use tempfile::TempDir;

use crate::Result;
use crate::backend::{Input, InputKind};
use crate::error::IoContext;
use crate::files::cache;
use crate::files::listing::{Entry, hash_entries, hash_tree};
use crate::files::sync::{Rules, sync};
use crate::process::{Lock, force_remove, launcher};

pub(super) const SEED_VARIABLE: &str = "MORPHRANK_SEED";
/// A larger file is taken for data, which reads no variable.
const LARGEST_SCRIPT_BYTES: u64 = 4 << 20;
/// A relation gets its own value for each of these.
pub(super) const SET_FOR_RELATIONS: [&str; 5] = ["HOME", "TMPDIR", "PWD", "OLDPWD", SEED_VARIABLE];

/// Holds a locked folder for the copies of one run, with the launcher in it. Dropping it removes them.
pub(super) struct Scratch {
    pub path: PathBuf,
    _lock: Lock,
    _stand_in: Option<TempDir>,
}

impl Scratch {
    pub fn claim(cache: Option<&Path>, program: &Path, name: &str, forks: bool) -> Result<Self> {
        let mut _stand_in = None;
        let (place, _lock) = match cache::claim(cache, program) {
            // No build is kept between runs, so any folder can stand in for a cache that nobody chose.
            Err(_) if cache.is_none() => {
                let made = TempDir::with_prefix("morphrank-");
                let folder = _stand_in.insert(made.cannot_use("write in", &env::temp_dir())?);
                cache::claim(Some(folder.path()), program)?
            }
            claimed => claimed?,
        };
        let path = place.join(name);
        log::info!("the copies are in {}", path.display());
        // A run that was killed has left its copies.
        force_remove(&path).cannot_use("empty", &path)?;
        launcher::install(&path, &[], forks)?;
        Ok(Self {
            path,
            _lock,
            _stand_in,
        })
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = force_remove(&self.path);
    }
}

/// Makes `to` equal to the user's folder `root`, but for the folders that are left out.
pub(super) fn copy(root: &Path, to: &Path, leaves_out: impl Fn(&Path) -> bool) -> Result<()> {
    sync(root, to, &mut Copying { root, leaves_out })
}

struct Copying<'a, F> {
    root: &'a Path,
    leaves_out: F,
}

impl<F: Fn(&Path) -> bool> Rules for Copying<'_, F> {
    fn leaves_out(&mut self, folder: &Path) -> bool {
        (self.leaves_out)(folder)
    }

    /// A link within the program leads to the copy, and any other to where it led before.
    fn link_target(&mut self, link: &Path) -> io::Result<PathBuf> {
        let real = link.canonicalize()?;
        let Ok(inside) = real.strip_prefix(self.root) else {
            return Ok(real);
        };
        let depth = link.components().count() - self.root.components().count() - 1;
        Ok(Path::new(&format!("./{}", "../".repeat(depth))).join(inside))
    }
}

/// Gives an input for each file of a copy, and the variables that those files may read.
pub(super) fn inputs(
    copy: &Path,
    is_no_input: impl Fn(&Path) -> bool,
) -> Result<(Vec<Input>, HashSet<String>)> {
    let entries = hash_entries(copy, copy, is_no_input)?;
    let mut inputs = Vec::new();
    for entry in &entries {
        let name = entry
            .path
            .strip_prefix(copy)
            .unwrap_or(&entry.path)
            .display()
            .to_string();
        if leads_to_outside_folder(&entry.path) {
            let (portable, details) = hash_tree(&entry.path)?;
            let linked = Input::new(InputKind::Sources, format!("{name}/"), &portable);
            inputs.push(linked.with_details(details));
        }
        inputs.push(Input::of_entry(name, entry));
    }
    Ok((inputs, variables_in(&entries, copy)?))
}

/// In the copy, a link is absolute only if it leaves the program.
fn leads_to_outside_folder(path: &Path) -> bool {
    path.is_dir() && path.read_link().is_ok_and(|it| it.is_absolute())
}

/// Gives the variables that are set, and whose name is a word in one of the program's files.
fn variables_in(entries: &[Entry], copy: &Path) -> Result<HashSet<String>> {
    let names = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let can_be_read = |name: &String| name.len() > 1 && !SET_FOR_RELATIONS.contains(&&**name);
    let (mut unseen, mut seen) = (
        HashSet::<_>::from_iter(names.filter(can_be_read)),
        HashSet::new(),
    );
    let is_script = |it: &&Entry| {
        let is_small = it
            .path
            .metadata()
            .is_ok_and(|it| it.len() <= LARGEST_SCRIPT_BYTES);
        it.content.is_some() && is_small && !it.path.starts_with(copy.join(".github"))
    };
    for Entry { path, .. } in entries.iter().filter(is_script) {
        let bytes = fs::read(path).cannot_use("read", path)?;
        let text = String::from_utf8_lossy(&bytes);
        let words = text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
        seen.extend(words.filter_map(|it| unseen.take(it)));
    }
    Ok(seen)
}
