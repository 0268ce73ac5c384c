//! Turns the user's patches into rows.

use std::fs;
use std::path::{Path, PathBuf};

use morphrank_mutate::Sources;

use super::study::Study;
use crate::diff::{Diff, is_diff};
use crate::error::IoContext;
use crate::{Error, Result};

/// `root` is the workspace's.
pub(crate) fn add_patches(study: &Study, root: &Path, sources: &mut Sources) -> Result<()> {
    for path in patch_files(&study.patches)? {
        let diff = Diff::read(&path)?;
        let candidates = diff.targets();
        let candidates = candidates.flat_map(|it| [study.folder.join(it), root.join(it)]);
        let file = candidates
            .filter_map(|it| it.canonicalize().ok())
            .find_map(|real| {
                sources
                    .files
                    .iter()
                    .position(|file| root.join(&file.path) == real)
            })
            .ok_or_else(|| diff.misses("a source file of the mutated packages"))?;
        let patched = diff.apply(&sources.files[file].text)?;
        sources.add_patch(
            file,
            &path.file_stem().unwrap_or_default().to_string_lossy(),
            &patched,
        );
    }
    Ok(())
}

/// A folder stands for the `.patch` and `.diff` files in it.
pub(crate) fn patch_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let entries = fs::read_dir(path)
            .cannot_use("read", path)?
            .flatten()
            .map(|entry| entry.path());
        let found: Vec<PathBuf> = entries.filter(|it| is_diff(it)).collect();
        if found.is_empty() {
            return Err(Error::Input(format!(
                "{} holds no .patch or .diff file; correct `patches`",
                path.display()
            )));
        }
        files.extend(found);
    }
    files.sort();
    files.dedup();
    Ok(files)
}
