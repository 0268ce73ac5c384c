//! Finds and copies what a program needs: its workspace, and what that refers to outside itself.
//!
//! Ignore files are not read: tests often need files that git does not track.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use cargo_metadata::Metadata;
use morphrank_matrix::RUN_LOCK_FILE;
use regex::Regex;

use super::Scratch;
use crate::Result;
use crate::backends::cargo::configuration::{ConfigFile, cargo_home};
use crate::backends::cargo::library_package;
use crate::backends::cargo::workspace::{patched_paths, read_metadata};
use crate::error::IoContext;
use crate::files::sync::{Rules, sync};
use crate::process::force_remove;

/// rustup and build scripts look for these files in every folder above the workspace.
const INHERITED: [&str; 3] = ["rust-toolchain.toml", "rust-toolchain", ".git"];

/// Gives the originals of the manifests that it copied.
pub(super) fn copy_program(
    scratch: &Scratch,
    [root, start]: [&Path; 2],
    metadata: &Metadata,
    run_folder: &Path,
) -> Result<BTreeSet<PathBuf>> {
    // Some systems for continuous integration can only cache what lies inside the project.
    let homes = [cargo_home(), env::var_os("RUSTUP_HOME").map(PathBuf::from)];
    let homes = homes.into_iter().flatten().flat_map(fs::canonicalize);
    let outputs = [
        run_folder,
        metadata.target_directory.as_std_path(),
        scratch.path(),
    ];
    let outputs = outputs.into_iter().flat_map(fs::canonicalize);
    let mut needs = Needs {
        scratch,
        workspace: root,
        start,
        manifests: BTreeSet::new(),
        left_out: outputs
            .chain(homes.filter(|it| !root.starts_with(it)))
            .collect(),
        pending: Vec::new(),
        object_stores: Vec::new(),
        outward_path: Regex::new(r#""/?(\.\./[^"\s\\]*[^"\s\\./])"#).expect("the pattern is valid"),
    };
    needs.add_path_dependencies(metadata, &mut Vec::new());
    needs.add_members(metadata);
    needs.add_inherited();
    needs.pending.push(root.to_owned());

    let mut copied: Vec<PathBuf> = Vec::new();
    while let Some(path) = needs.pending.pop() {
        if copied.iter().any(|done| path.starts_with(done)) {
            continue;
        }
        let copy = scratch.mirror(&path);
        if let Some(parent) = copy.parent() {
            fs::create_dir_all(parent).cannot_use("create", parent)?;
        }
        sync(&path, &copy, &mut needs)?;
        copied.push(path);
    }
    let copies: Vec<PathBuf> = copied.iter().map(|it| scratch.mirror(it)).collect();
    remove_unneeded(&scratch.tree(), &copies).cannot_use("tidy", scratch.path())?;
    // git reads its objects from the original, and writes new ones into the copy.
    for store in needs.object_stores {
        let info = scratch.mirror(&store).join("info");
        let line = store.as_os_str().as_encoded_bytes();
        fs::create_dir_all(&info)
            .and_then(|()| fs::write(info.join("alternates"), line))
            .cannot_use("write in", &info)?;
    }
    Ok(needs.manifests)
}

/// Removes from a folder of the copy what only an earlier run needed.
fn remove_unneeded(folder: &Path, needed: &[PathBuf]) -> io::Result<()> {
    if needed.iter().any(|it| it == folder) {
        return Ok(());
    }
    if !needed.iter().any(|it| it.starts_with(folder)) {
        return force_remove(folder);
    }
    fs::read_dir(folder)?.try_for_each(|entry| remove_unneeded(&entry?.path(), needed))
}

struct Needs<'a> {
    scratch: &'a Scratch,
    workspace: &'a Path,
    start: &'a Path,
    manifests: BTreeSet<PathBuf>,
    left_out: Vec<PathBuf>,
    pending: Vec<PathBuf>,
    object_stores: Vec<PathBuf>,
    outward_path: Regex,
}

impl Needs<'_> {
    /// `path` may lead through links, and each of them is needed as well.
    fn add(&mut self, path: &Path) {
        let real = |step: &Path| Some(step.parent()?.canonicalize().ok()?.join(step.file_name()?));
        self.pending.extend(
            path.ancestors()
                .filter(|it| it.is_symlink())
                .filter_map(real),
        );
        self.pending.extend(path.canonicalize());
    }

    fn add_path_dependencies(&mut self, metadata: &Metadata, seen: &mut Vec<PathBuf>) {
        let root = metadata.workspace_root.as_std_path();
        self.add(&root.join("Cargo.toml"));
        self.manifests.insert(root.join("Cargo.toml"));
        for package in &metadata.packages {
            self.manifests.insert(package.manifest_path.clone().into());
        }
        let dependencies = metadata
            .packages
            .iter()
            .flat_map(|package| &package.dependencies);
        let folders = dependencies
            .filter_map(|it| it.path.clone())
            .map(PathBuf::from);
        for folder in folders.chain(patched_paths(root, self.start)) {
            let is_member = metadata
                .packages
                .iter()
                .any(|it| it.manifest_path == folder.join("Cargo.toml"));
            if !seen.contains(&folder) {
                seen.push(folder.clone());
                self.add(&folder);
                if let Some(Ok(mut other)) = (!is_member).then(|| read_metadata(&folder)) {
                    // The harness library needs nothing else of morphrank's own workspace.
                    if library_package::folders(metadata).any(|it| it == folder) {
                        other
                            .packages
                            .retain(|it| *it.name == library_package::PACKAGE);
                    }
                    self.add_path_dependencies(&other, seen);
                }
            }
        }
    }

    /// A member, or the root of one of its targets, may lie outside the workspace's folder.
    fn add_members(&mut self, metadata: &Metadata) {
        for package in &metadata.packages {
            let roots = package.targets.iter().map(|it| &it.src_path);
            for file in roots
                .chain([&package.manifest_path])
                .map(|it| it.as_std_path())
            {
                let folder = file.with_file_name("");
                match folder.canonicalize() {
                    Ok(real)
                        if real.starts_with(self.workspace)
                            && !file.starts_with(self.workspace) =>
                    {
                        self.add(file)
                    }
                    Ok(real) if real.starts_with(self.workspace) => {}
                    Ok(real) if self.workspace.starts_with(&real) => self.add(file),
                    _ => self.add(&folder),
                }
            }
        }
    }

    fn add_inherited(&mut self) {
        for folder in self.workspace.ancestors() {
            INHERITED.iter().for_each(|it| self.add(&folder.join(it)));
        }
        let home = cargo_home().and_then(|it| it.canonicalize().ok());
        for file in ConfigFile::all(self.start) {
            let folder = file.path.parent().and_then(|it| it.canonicalize().ok());
            // A cargo that a test starts reads its home's config anyway, and would apply a copy's flags twice.
            if folder != home {
                self.add(&file.path);
            }
        }
    }

    /// Adds paths such as `"../data/a.csv"` in Rust files, read from the file's folder or its package's.
    fn add_mentioned(&mut self, folder: &Path) {
        let package = folder
            .ancestors()
            .find(|it| it.join("Cargo.toml").is_file());
        let files = fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        for file in files.filter(|it| it.extension().is_some_and(|it| it == "rs") && it.is_file()) {
            let text = fs::read_to_string(file).unwrap_or_default();
            let mentioned = self
                .outward_path
                .captures_iter(&text)
                .map(|it| it[1].to_owned());
            for relative in mentioned.collect::<Vec<String>>() {
                for path in [Some(folder), package]
                    .into_iter()
                    .flatten()
                    .map(|base| base.join(&relative))
                {
                    // A path that climbs to the root is a test's bad input, not its data.
                    if path.canonicalize().is_ok_and(|it| self.is_nearby(&it)) {
                        self.add(&path);
                    }
                }
            }
        }
    }

    fn is_nearby(&self, path: &Path) -> bool {
        let shared = path
            .components()
            .zip(self.workspace.components())
            .take_while(|(a, b)| a == b);
        shared.count() > 1 && !self.workspace.starts_with(path)
    }
}

impl Rules for Needs<'_> {
    fn is_rebuilt(&self) -> bool {
        true
    }

    fn leaves_out(&mut self, folder: &Path) -> bool {
        let in_git = folder.with_file_name("HEAD").is_file();
        if in_git && folder.ends_with("objects") {
            self.object_stores.push(folder.to_owned());
            return true;
        }
        let is_output = self.left_out.iter().any(|it| it == folder)
            || folder.join("CACHEDIR.TAG").is_file()
            || folder.join(RUN_LOCK_FILE).is_file()
            || ["morphrank.out", "mutants.out", "mutants.out.old"]
                .iter()
                .any(|it| folder.ends_with(it))
            || (in_git && folder.ends_with("lfs"));
        if !is_output {
            self.add_mentioned(folder);
            let pointer = fs::read_to_string(folder.join(".git")).unwrap_or_default();
            if let Some(elsewhere) = pointer.trim().strip_prefix("gitdir: ") {
                self.add(&folder.join(elsewhere));
            }
        }
        is_output
    }

    /// A link leads to a copy of its target, so that no write gets through to the original.
    fn link_target(&mut self, link: &Path) -> io::Result<PathBuf> {
        let written = fs::read_link(link)?;
        let Ok(target) = link.canonicalize() else {
            return Ok(if written.is_absolute() {
                self.scratch.mirror(&written)
            } else {
                written
            });
        };
        if !target.is_file() && !target.is_dir() {
            return Ok(target);
        }
        if !self.workspace.starts_with(&target) {
            self.pending.push(target.clone());
        }
        let is_direct = written.is_relative() && target.starts_with(self.workspace);
        Ok(if is_direct {
            written
        } else {
            self.scratch.mirror(&target)
        })
    }
}
