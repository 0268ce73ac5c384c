//! Notices writes in trees of folders.

use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use morphrank_mutate::hash;

pub(crate) trait Watch: Send + Sync {
    /// Takes the folders as they are now for unwritten.
    fn reset(&self) -> io::Result<()>;
    /// Tells whether anything was written since the last reset.
    fn saw_writes(&self) -> bool;
    /// Acts as [`reset`](Self::reset) after writes that made no folder.
    fn overlook_writes(&self) -> io::Result<()> {
        self.reset()
    }
}

pub(crate) fn watch(folders: Vec<PathBuf>, forks: bool) -> io::Result<Box<dyn Watch>> {
    #[cfg(target_os = "linux")]
    if forks {
        return Ok(Box::new(super::linux::Inotify::new(folders)?));
    }
    debug_assert!(!forks);
    let unwritten = AtomicU64::default();
    Ok(Box::new(Scan { folders, unwritten }))
}

/// Compares every name, size and time. A file that came and went has changed its folder's time.
struct Scan {
    folders: Vec<PathBuf>,
    unwritten: AtomicU64,
}

impl Scan {
    fn look(&self) -> u64 {
        let all = self.folders.iter().map(|it| hash_metadata(it));
        all.fold(0, u64::wrapping_add)
    }
}

impl Watch for Scan {
    fn reset(&self) -> io::Result<()> {
        self.unwritten.store(self.look(), Relaxed);
        Ok(())
    }

    fn saw_writes(&self) -> bool {
        self.look() != self.unwritten.load(Relaxed)
    }
}

/// Hashes the metadata of a tree. It is a sum, so that the order of the entries does not matter.
fn hash_metadata(path: &Path) -> u64 {
    let found = fs::symlink_metadata(path).ok();
    let facts = |it: &Metadata| (it.len(), it.modified().ok(), super::system::mode(it));
    let own = hash(&(path.as_os_str(), found.as_ref().map(facts)));
    let entries = found.filter(Metadata::is_dir).map(|_| fs::read_dir(path));
    let entries = entries.into_iter().flatten().flatten().flatten();
    entries
        .map(|it| hash_metadata(&it.path()))
        .fold(own, u64::wrapping_add)
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;
    use crate::process::set_modified;

    #[test]
    fn a_scan_notices_each_kind_of_write_and_no_read() {
        let writes: [fn(&Path) -> io::Result<()>; 6] = [
            |file| fs::write(file, "new"),
            |file| fs::remove_file(file),
            |file| fs::rename(file, file.with_extension("moved")),
            |file| fs::remove_dir_all(file.ancestors().nth(2).unwrap()),
            |file| {
                let passing = file.with_extension("passing");
                fs::write(&passing, "").and_then(|()| fs::remove_file(&passing))
            },
            |file| {
                let mut permissions = fs::metadata(file)?.permissions();
                permissions.set_readonly(true);
                fs::set_permissions(file, permissions)
            },
        ];
        for (number, write) in writes.iter().enumerate() {
            let root = tempfile::tempdir().unwrap();
            let (folder, file) = (root.path().join("in"), root.path().join("in/file"));
            fs::create_dir(&folder).unwrap();
            fs::write(&file, "old").unwrap();
            for path in [&folder, &file] {
                set_modified(path, SystemTime::UNIX_EPOCH).unwrap();
            }
            let scan = watch(vec![root.path().to_owned()], false).unwrap();
            scan.reset().unwrap();
            fs::read(&file).unwrap();
            assert!(!scan.saw_writes());
            write(&file).unwrap();
            assert!(scan.saw_writes(), "write {number}");
            scan.reset().unwrap();
            assert!(!scan.saw_writes());
        }
    }
}
