//! Reads the variables and files that cargo itself tracks for a build: those in the compiler's
//! dep-info files, and those that build scripts name.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::Artifact;
use morphrank_mutate::MARKER_PREFIX;

use crate::backends::cargo::compiler::messages::Products;
use crate::backends::cargo::compiler::placeholder;
use crate::backends::cargo::dep_info::DepInfo;
use crate::files::listing::without_dots;

/// cargo or morphrank sets the variables that begin with one of these, whatever the user's values.
const SET_FOR_BUILDS: [&str; 10] = [
    "CARGO_BIN_",
    "CARGO_CRATE_NAME",
    "CARGO_MANIFEST_",
    "CARGO_PKG_",
    "CARGO_TARGET_DIR",
    "CARGO_TARGET_TMPDIR",
    "OUT_DIR",
    "TMPDIR",
    MARKER_PREFIX,
    placeholder::VARIABLE,
];

/// All its paths are absolute.
#[derive(Default)]
pub(super) struct Tracked {
    /// Holds each variable, and whether one of the user's own packages reads it.
    pub variables: BTreeMap<String, bool>,
    /// The compiler read these files.
    pub compiled: BTreeSet<PathBuf>,
    /// Build scripts name these files and folders.
    pub named: BTreeSet<PathBuf>,
    /// These are the sources of the user's procedural macros, and of the user's build scripts that
    /// do not say which files they read.
    pub silent_readers: BTreeSet<PathBuf>,
}

impl Tracked {
    /// cargo ran in `root`.
    pub fn read(products: &Products, root: &Path) -> Self {
        let mut tracked = Self::default();
        for artifact in products.artifacts.values() {
            let DepInfo {
                mut files,
                variables,
            } = DepInfo::read(artifact, root);
            for name in variables {
                tracked.add_variable(&name, is_local(artifact));
            }
            files.retain(|it| may_change(artifact, it));
            let is_silent = match artifact.target.is_custom_build() {
                true => !tracked.add_build_script(artifact, products),
                false => artifact.target.is_proc_macro(),
            };
            if is_silent {
                tracked.silent_readers.extend(files.iter().cloned());
            }
            tracked.compiled.extend(files);
        }
        tracked
    }

    /// Tells whether the script named any file.
    fn add_build_script(&mut self, script: &Artifact, products: &Products) -> bool {
        let runs = products.script_folders.iter();
        let runs = runs.filter(|(package, _)| *package == script.package_id);
        let mut has_named = false;
        for output in runs.flat_map(|(_, folder)| fs::read(folder.with_file_name("output"))) {
            for line in String::from_utf8_lossy(&output).lines() {
                let order = line.trim().strip_prefix("cargo:");
                match order.and_then(|it| it.trim_start_matches(':').split_once('=')) {
                    Some(("rerun-if-env-changed", name)) => {
                        self.add_variable(name, is_local(script));
                    }
                    Some(("rerun-if-changed", path)) => {
                        let path = without_dots(&package_folder(script).join(path));
                        self.named.extend(may_change(script, &path).then_some(path));
                        has_named = true;
                    }
                    _ => {}
                }
            }
        }
        has_named
    }

    pub fn add_variable(&mut self, name: &str, is_local: bool) {
        if !name.is_empty() && !SET_FOR_BUILDS.iter().any(|it| name.starts_with(it)) {
            *self.variables.entry(name.to_owned()).or_default() |= is_local;
        }
    }
}

fn is_local(artifact: &Artifact) -> bool {
    artifact.package_id.repr.contains("path+file:")
}

fn package_folder(artifact: &Artifact) -> PathBuf {
    artifact.manifest_path.with_file_name("").into()
}

/// The lock file stands for the files of a package from a registry or from git.
fn may_change(artifact: &Artifact, file: &Path) -> bool {
    is_local(artifact) || !file.starts_with(package_folder(artifact))
}
