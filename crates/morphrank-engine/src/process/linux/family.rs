//! Reads a process's threads and children from `/proc`, and how long they waited for a processor.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A limit grows to at most this many times itself, since a cell can keep the machine busy too.
const MOST_EXTENSION: u32 = 10;

/// Gives a limit on the wall clock that does not count the time which a busy machine took from
/// `process`, or from its descendants.
pub(crate) fn extended(limit: Duration, process: u32, is_server: bool) -> Duration {
    let top = Path::new("/proc").join(process.to_string());
    // A server has waited during its earlier cells too.
    let cells = if is_server {
        children(&top)
    } else {
        Some(vec![top])
    };
    let waited = cells
        .iter()
        .flatten()
        .map(|it| longest_wait(it))
        .max()
        .unwrap_or_default();
    (limit + waited).min(limit * MOST_EXTENSION)
}

fn longest_wait(process: &Path) -> Duration {
    let wait = |thread: PathBuf| {
        let numbers = fs::read_to_string(thread.join("schedstat")).ok()?;
        numbers
            .split(' ')
            .nth(1)?
            .parse()
            .ok()
            .map(Duration::from_nanos)
    };
    let own = threads(process).into_iter().flatten().filter_map(wait);
    let below = children(process)
        .into_iter()
        .flatten()
        .map(|it| longest_wait(&it));
    own.chain(below).max().unwrap_or_default()
}

pub(super) fn threads(process: &Path) -> Option<Vec<PathBuf>> {
    let entries = fs::read_dir(process.join("task")).ok()?;
    entries.map(|it| Some(it.ok()?.path())).collect()
}

pub(super) fn children(process: &Path) -> Option<Vec<PathBuf>> {
    let mut all = Vec::new();
    for thread in threads(process)? {
        let ids = fs::read_to_string(thread.join("children")).ok()?;
        all.extend(ids.split_whitespace().map(|id| Path::new("/proc").join(id)));
    }
    Some(all)
}

pub(super) fn first_child(process: u32) -> Option<u32> {
    let children = children(&Path::new("/proc").join(process.to_string()))?;
    children.first()?.file_name()?.to_str()?.parse().ok()
}
