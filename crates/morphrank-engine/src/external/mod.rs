//! Programs in any language: mutants come as files, and each relation is a shell command.

mod check;
mod config;
mod crew;
mod edit;
mod folder;
mod matrix;
mod worker;

pub use check::check;
pub use config::Project;
pub use folder::Mutants;
pub use matrix::run;

use std::fs;
use std::path::Path;

use crate::Result;
use crate::error::IoContext;

/// The files under `folder`, sorted, as paths from there. Links to folders are not followed.
fn files_in(folder: &Path, leaves_out: impl Fn(&Path) -> bool) -> Result<Vec<String>> {
    let (mut files, mut pending) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(parent) = pending.pop() {
        for entry in fs::read_dir(&parent).cannot_use("read", &parent)? {
            let path = entry.cannot_use("read", &parent)?.path();
            if path.is_file() {
                let relative = path.strip_prefix(folder).unwrap_or(&path);
                files.push(relative.to_string_lossy().into_owned());
            } else if path.is_dir() && !path.is_symlink() && !leaves_out(&path) {
                pending.push(path);
            }
        }
    }
    files.sort();
    Ok(files)
}
