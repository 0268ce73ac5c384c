//! File operations that differ between systems.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

pub(crate) use std::os::unix::fs::symlink;

/// Removes a file or a folder if it is there, even one that a test made read-only.
pub(crate) fn force_remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Ok(folder) if folder.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            fs::set_permissions(path, Permissions::from_mode(0o700))?;
            fs::read_dir(path)?.try_for_each(|entry| force_remove(&entry?.path()))?;
            fs::remove_dir(path)
        }),
        _ => fs::remove_file(path),
    }
}

/// Held until it is dropped, or its process ends in any way.
#[derive(Debug)]
pub struct Lock(#[expect(dead_code, reason = "the lock lasts while the file is open")] fs::File);

impl Lock {
    /// `None` if another holds it.
    pub fn take(path: &Path) -> io::Result<Option<Self>> {
        loop {
            let file = fs::File::options().create(true).append(true).open(path)?;
            match file.try_lock() {
                Err(fs::TryLockError::WouldBlock) => return Ok(None),
                other => other?,
            }
            // Its last holder may have removed the file after we opened it.
            let opened = file.metadata()?.ino();
            if fs::metadata(path).is_ok_and(|it| it.ino() == opened) {
                return Ok(Some(Self(file)));
            }
        }
    }
}

pub(crate) fn free_bytes(folder: &Path) -> io::Result<u64> {
    let disk = rustix::fs::statvfs(folder)?;
    // Some network and virtual file systems report no size at all.
    Ok(match disk.f_blocks {
        0 => u64::MAX,
        _ => disk.f_bavail.saturating_mul(disk.f_frsize),
    })
}
