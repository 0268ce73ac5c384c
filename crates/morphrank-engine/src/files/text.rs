//! Reads and writes whole text files.

use std::path::Path;
use std::{fs, io};

use morphrank_matrix::limited;

use crate::error::IoContext;
use crate::process::force_remove;
use crate::{Error, Result};

const MAX_MIB: u64 = 16;

/// Reads a file that the user wrote.
pub fn read_text(path: &Path) -> Result<String> {
    let text = within_limit(limited::read_to_string(path, MAX_MIB), path, "split it")?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// Takes the result of a [`limited`] read. `fix` is the advice for a file that is too large.
pub(crate) fn within_limit<T>(read: io::Result<T>, path: &Path, fix: &str) -> Result<T> {
    match read {
        Err(error) if error.kind() == io::ErrorKind::FileTooLarge => {
            Err(Error::Input(format!("{}: {error}; {fix}", path.display())))
        }
        other => other.cannot_use("read (as UTF-8 text)", path),
    }
}

/// Gives a file this text. One that has it already is not touched, so that cargo does not rebuild it.
///
/// A link is replaced, since it may lead back to the user's own file. The mode stays as it was.
pub(crate) fn write_if_changed(path: &Path, text: &str) -> Result<()> {
    if fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    let mode = fs::metadata(path).ok().filter(fs::Metadata::is_file);
    fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| force_remove(path))
        .and_then(|()| fs::write(path, text))
        .and_then(|()| mode.map_or(Ok(()), |it| fs::set_permissions(path, it.permissions())))
        .cannot_use("write", path)
}
