//! Lists the files under a folder.

use std::fs;
use std::path::{Path, PathBuf};

use crate::Result;
use crate::error::IoContext;

/// Sorted. `top` may itself be a file. Links to folders below it are not followed.
pub(crate) fn files_in(top: &Path, leaves_out: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    let (mut files, mut pending) = (Vec::new(), vec![top.to_owned()]);
    while let Some(path) = pending.pop() {
        if path.is_file() {
            files.push(path);
        } else if path.is_dir() && (path == top || !(path.is_symlink() || leaves_out(&path))) {
            for entry in fs::read_dir(&path).cannot_use("read", &path)? {
                pending.push(entry.cannot_use("read", &path)?.path());
            }
        }
    }
    files.sort();
    Ok(files)
}

/// Without what only git and GitHub read. In a worktree, `.git` is a file.
pub(crate) fn project_files(top: &Path) -> Result<Vec<PathBuf>> {
    let is_for_git = |path: &Path| path.ends_with(".git") || path.ends_with(".github");
    let mut files = files_in(top, is_for_git)?;
    files.retain(|it| !is_for_git(it));
    Ok(files)
}
