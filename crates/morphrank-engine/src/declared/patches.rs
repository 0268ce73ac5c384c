//! Turns the user's patches into rows.

use std::fs;
use std::path::{Path, PathBuf};

use morphrank_mutate::Sources;

use super::study::{Study, read_text};
use crate::error::IoContext;
use crate::{Error, Result};

/// `root` is the workspace's.
pub(crate) fn add_patches(study: &Study, root: &Path, sources: &mut Sources) -> Result<()> {
    for path in patch_files(&study.patches)? {
        let refuse = |problem: &str| Error::Input(format!("{}: {problem}", path.display()));
        let text = read_text(&path)?.replace("\r\n", "\n");
        if text.lines().filter(|line| line.starts_with("+++ ")).count() > 1 {
            return Err(refuse(
                "it changes several files, and a mutant lies in one; split it",
            ));
        }
        let patch = diffy::Patch::from_str(&text)
            .map_err(|error| refuse(&format!("not a unified diff: {error}")))?;
        let target = patch
            .modified()
            .ok_or_else(|| refuse("not a unified diff: it has no `+++ FILE` line"))?;
        let candidates = [Some(target), target.split_once('/').map(|(_, rest)| rest)]
            .into_iter()
            .flatten();
        let candidates = candidates.flat_map(|it| [study.folder.join(it), root.join(it)]);
        let file = candidates
            .filter_map(|it| it.canonicalize().ok())
            .find_map(|real| {
                sources
                    .files
                    .iter()
                    .position(|file| root.join(&file.path) == real)
            })
            .ok_or_else(|| {
                refuse(&format!(
                    "{target} is not a source file of the mutated packages"
                ))
            })?;

        let original = &sources.files[file].text;
        let patched = diffy::apply(&original.replace("\r\n", "\n"), &patch).map_err(|error| {
            refuse(&format!(
                "it does not apply to {target} ({error}); make it again from today's source"
            ))
        })?;
        let patched = if original.contains("\r\n") {
            patched.replace('\n', "\r\n")
        } else {
            patched
        };
        if patched == *original {
            return Err(refuse("it changes nothing"));
        }
        sources.add_patch(
            file,
            &path.file_stem().unwrap_or_default().to_string_lossy(),
            &patched,
        );
    }
    Ok(())
}

/// A folder stands for the `.patch` and `.diff` files in it.
fn patch_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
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
        let is_patch = |file: &PathBuf| {
            file.extension().is_some_and(|it| {
                it.eq_ignore_ascii_case("patch") || it.eq_ignore_ascii_case("diff")
            })
        };
        let found: Vec<PathBuf> = entries.filter(is_patch).collect();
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
