//! Copies the dependencies that the user's own cargo has built, so that a first run need not build them.
//!
//! cargo names each unit of a build by a hash of its package, features, profile and compiler. The
//! copies keep their fingerprints and their times, so cargo itself still decides which are fresh.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::program::Program;
use super::scratch::Scratch;
use crate::Result;
use crate::error::IoContext;
use crate::files::sync::{Verbatim, sync};
use crate::process::force_remove;

const FINGERPRINTS: &str = ".fingerprint";
/// Other build systems keep absolute paths in these files.
const BUILD_SYSTEM_FILES: [&str; 4] =
    ["CMakeCache.txt", "config.status", "Makefile", "build.ninja"];
/// While this file is in our target folder, dependencies keep the debug info of the user's profile.
const MARKER_FILE: &str = "from-the-user";

pub(super) fn keeps_debug_info(scratch: &Scratch) -> bool {
    scratch.target().join(MARKER_FILE).exists()
}

/// Does nothing if our target folder exists. `plan` has cargo list the units of a build, and compile none.
pub(super) fn take_dependencies(
    program: &Program,
    scratch: &Scratch,
    plan: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let metadata = &program.metadata;
    let theirs = metadata
        .build_directory
        .as_ref()
        .unwrap_or(&metadata.target_directory);
    let of_outer = scratch.outer.as_ref().map(|it| it.join("target"));
    let (theirs, ours) = (
        of_outer.as_deref().unwrap_or(theirs.as_std_path()),
        &scratch.target(),
    );
    if ours.exists() || profiles(theirs).is_empty() {
        return Ok(());
    }
    fs::create_dir_all(ours).cannot_use("create", ours)?;
    // A lane takes the profile of the run's first copy.
    if of_outer.is_none() || theirs.join(MARKER_FILE).exists() {
        fs::write(ours.join(MARKER_FILE), "").cannot_use("write in", ours)?;
    }
    match plan().and_then(|()| copy_units(program, scratch, theirs)) {
        Ok(true) => Ok(()),
        // Half a copy must not pass for a whole one.
        other => force_remove(ours)
            .cannot_use("remove", ours)
            .and(other.map(drop)),
    }
}

/// Gives false if too few units are there to repay the debug info of the others.
fn copy_units(program: &Program, scratch: &Scratch, theirs: &Path) -> Result<bool> {
    let packages = scratch.lock_file(&program.root).packages;
    let local = HashSet::<&str>::from_iter(
        packages
            .iter()
            .filter(|it| it.is_ours())
            .map(|it| &*it.name),
    );
    let is_foreign = |unit: &str| {
        unit.rsplit_once('-')
            .is_some_and(|it| !local.contains(it.0))
    };
    let (ours, mut wanted, mut found) = (scratch.target(), 0, Vec::new());
    for profile in profiles(&ours) {
        let mut units = Vec::from_iter(
            names(&ours.join(&profile).join(FINGERPRINTS)).flat_map(OsString::into_string),
        );
        units.retain(|it| is_foreign(it));
        wanted += units.len();
        units.retain(|it| {
            names(&theirs.join(&profile).join(FINGERPRINTS).join(it))
                .next()
                .is_some()
        });
        found.push((profile, units));
    }
    let count: usize = found.iter().map(|it| it.1.len()).sum();
    log::info!(
        "{} holds {count} of the {wanted} units that the dependencies need",
        theirs.display()
    );
    if count == 0 || count * 2 < wanted {
        return Ok(false);
    }
    for (profile, units) in found.iter().filter(|it| !it.1.is_empty()) {
        let lock = File::open(theirs.join(profile).join(".cargo-lock"));
        // Our own first copy builds only the workspace's crates by now.
        if scratch.outer.is_none() && lock.as_ref().is_ok_and(|it| it.try_lock_shared().is_err()) {
            log::info!("a build is running there, so nothing is taken from it");
            return Ok(false);
        }
        copy_profile(&theirs.join(profile), &ours.join(profile), units)?;
    }
    Ok(true)
}

fn copy_profile(from: &Path, to: &Path, units: &[String]) -> Result<()> {
    let hash = |name: &str| Some(name.split('.').next()?.rsplit_once('-')?.1.to_owned());
    let mut outputs: HashMap<Option<String>, Vec<PathBuf>> = HashMap::new();
    for name in names(&from.join("deps")) {
        let path = Path::new("deps").join(&name);
        outputs
            .entry(hash(&name.to_string_lossy()))
            .or_default()
            .push(path);
    }
    for unit in units {
        let script = Path::new("build").join(unit);
        if is_tied_to_its_place(&from.join(&script)) {
            continue;
        }
        let files = outputs.remove(&hash(unit)).unwrap_or_default();
        // The fingerprint comes last, so that a unit which is cut off is built again.
        for path in files
            .iter()
            .chain([&script, &Path::new(FINGERPRINTS).join(unit)])
        {
            sync(&from.join(path), &to.join(path), &mut Verbatim)?;
        }
        let of_script = names(&to.join(&script)).map(|it| script.join(it));
        for path in files.into_iter().chain(of_script).map(|it| to.join(it)) {
            // A dep-info file names what a build script wrote, which would tie the run to the user's folder.
            if path.extension().is_some_and(|it| it == "d")
                && let Ok(text) = fs::read_to_string(&path)
            {
                let [old, new] = [from, to].map(|it| it.display().to_string().replace(' ', "\\ "));
                fs::write(&path, text.replace(&old, &new)).cannot_use("write", &path)?;
            }
        }
    }
    Ok(())
}

/// Tells whether a build script that ran again on a copy of this folder might go back to the original.
fn is_tied_to_its_place(folder: &Path) -> bool {
    names(folder).any(|name| match fs::read_link(folder.join(&name)) {
        Ok(target) => target.is_absolute(),
        Err(_) => {
            BUILD_SYSTEM_FILES.iter().any(|it| name == *it)
                || is_tied_to_its_place(&folder.join(name))
        }
    })
}

/// Gives the folders of a target folder that hold units, such as `debug` and `PLATFORM/release`.
fn profiles(target: &Path) -> Vec<PathBuf> {
    let with_inner = |outer: OsString| {
        let outer = PathBuf::from(outer);
        let inner = Vec::from_iter(names(&target.join(&outer)).map(|it| outer.join(it)));
        inner.into_iter().chain([outer])
    };
    let folders = names(target).flat_map(with_inner);
    folders
        .filter(|it| target.join(it).join(FINGERPRINTS).is_dir())
        .collect()
}

fn names(folder: &Path) -> impl Iterator<Item = OsString> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|it| it.file_name())
}
