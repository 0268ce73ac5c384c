//! Asks cargo and rustc about the user's workspace, without building it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use cargo_metadata::{Metadata, MetadataCommand, Package, Target, TargetKind};

use super::configuration::ConfigFile;
use crate::error::IoContext;
use crate::{Error, Result};

/// The path is canonical.
pub(crate) fn package_folder(package: &Package) -> PathBuf {
    let folder = PathBuf::from(package.manifest_path.with_file_name(""));
    folder.canonicalize().unwrap_or(folder)
}

pub(crate) fn read_metadata(folder: &Path) -> Result<Metadata> {
    let shown = folder.display();
    if !folder.join("Cargo.toml").is_file() {
        let whole = folder.canonicalize().unwrap_or_default();
        let above = whole.ancestors().find(|it| it.join("Cargo.toml").is_file());
        let problem = if folder.exists() {
            "has no Cargo.toml"
        } else {
            "does not exist"
        };
        let example = above
            .map(|it| format!(", such as {}", it.display()))
            .unwrap_or_default();
        return Err(Error::Input(format!(
            "{shown} {problem}; give the folder of a crate or workspace{example}"
        )));
    }
    MetadataCommand::new()
        .current_dir(folder)
        .no_deps()
        .exec()
        .map_err(|error| {
            Error::Input(match error {
                cargo_metadata::Error::CargoMetadata { stderr } => {
                    format!(
                        "cargo cannot read {shown}/Cargo.toml:\n{}",
                        stderr.trim_end()
                    )
                }
                other => format!("cannot run cargo; is Rust installed and on the PATH? {other}"),
            })
        })
}

pub(crate) fn is_library(target: &Target) -> bool {
    use TargetKind::{CDyLib, DyLib, Lib, ProcMacro, RLib, StaticLib};
    target
        .kind
        .iter()
        .any(|it| matches!(it, Lib | RLib | DyLib | CDyLib | StaticLib | ProcMacro))
}

/// Gives the folders that take the place of dependencies, which `cargo metadata` does not list.
/// cargo starts in `start`.
pub(super) fn patched_paths(root: &Path, start: &Path) -> Vec<PathBuf> {
    let text = fs::read_to_string(root.join("Cargo.toml")).unwrap_or_default();
    let mut paths = patches(&text.parse().unwrap_or_default(), root);
    for file in ConfigFile::all(start) {
        paths.extend(patches(&file.table, file.base()));
        paths.extend(file.overrides());
    }
    paths
}

/// Gives the folders under `[patch]` and `[replace]` in a manifest or a config.
fn patches(file: &toml::Table, base: &Path) -> Vec<PathBuf> {
    let registries = file.get("patch").and_then(toml::Value::as_table);
    let tables = registries.into_iter().flat_map(|it| it.values());
    let tables = tables.chain(file.get("replace"));
    let patches = tables.filter_map(toml::Value::as_table).flatten();
    patches
        .filter_map(|(_, patch)| Some(base.join(patch.get("path")?.as_str()?)))
        .collect()
}

/// Gives what the compiler prints, for the one that cargo would choose in `start`.
pub(super) fn ask_compiler(start: &Path, arguments: &[&str]) -> Result<String> {
    let chosen = env::var_os("RUSTC").or_else(|| env::var_os("CARGO_BUILD_RUSTC"));
    let configured = || ConfigFile::all(start).iter().find_map(ConfigFile::compiler);
    let rustc = chosen.map(PathBuf::from).or_else(configured);
    let rustc = rustc.unwrap_or_else(|| "rustc".into());
    let answer = Command::new(rustc)
        .args(arguments)
        .current_dir(start)
        .output();
    Ok(String::from_utf8_lossy(&answer.cannot("start rustc")?.stdout).into_owned())
}
