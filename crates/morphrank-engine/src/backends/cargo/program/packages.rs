//! Chooses among the members of a workspace.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cargo_metadata::{Metadata, Package, PackageId};

use crate::backends::cargo::workspace::{is_library, patched_paths};
use crate::{Error, Result};

/// Gives the members that `cargo test` takes when none is named.
pub(super) fn by_default(metadata: &Metadata) -> Vec<Package> {
    // Before 1.71, cargo does not tell its default members.
    if metadata.workspace_default_members.is_missing() {
        let root = metadata.root_package();
        return root.map_or_else(|| metadata.packages.clone(), |it| vec![it.clone()]);
    }
    let members = metadata.workspace_default_packages();
    members.into_iter().cloned().collect()
}

pub(super) fn names<'a>(packages: impl Iterator<Item = &'a Package>) -> String {
    packages
        .map(|it| it.name.as_str())
        .collect::<Vec<_>>()
        .join(", ")
}

pub(super) fn named(metadata: &Metadata, wanted: &[String], flag: &str) -> Result<Vec<Package>> {
    let members = &metadata.packages;
    if let Some(unknown) = wanted
        .iter()
        .find(|name| members.iter().all(|it| it.name != **name))
    {
        return Err(Error::Input(format!(
            "{flag}: the workspace has no package `{unknown}`; it has {}",
            names(members.iter())
        )));
    }
    Ok(members
        .iter()
        .filter(|it| wanted.contains(&it.name))
        .cloned()
        .collect())
}

pub(super) fn with_dependents(
    metadata: &Metadata,
    start: &Path,
    packages: &[Package],
) -> Vec<Package> {
    let mut found = packages.to_vec();
    let patches = patched_paths(metadata.workspace_root.as_std_path(), start);
    let patches = Vec::from_iter(patches.iter().filter_map(|it| it.canonicalize().ok()));
    let patching = metadata.packages.iter().filter(|package| {
        let folder = package.manifest_path.with_file_name("").canonicalize();
        folder.is_ok_and(|it| patches.contains(&it))
    });
    let patching: BTreeSet<&PackageId> = patching.map(|it| &it.id).collect();
    let uses = |user: &Package, used: &Package| {
        let (folder, is_patch) = (used.manifest_path.parent(), patching.contains(&used.id));
        user.dependencies.iter().any(|it| {
            it.path.as_deref() == folder
                || (is_patch && *used.name == it.name && it.req.matches(&used.version))
        })
    };
    while let Some(next) = metadata.packages.iter().find(|candidate| {
        found.iter().all(|it| it.id != candidate.id) && found.iter().any(|it| uses(candidate, it))
    }) {
        found.push(next.clone());
    }
    found
}

pub(crate) fn crate_roots(packages: &[Package]) -> Vec<PathBuf> {
    let targets = packages.iter().flat_map(|package| &package.targets);
    let mutable = targets.filter(|it| is_library(it) || it.is_bin());
    let roots: BTreeSet<PathBuf> = mutable.map(|it| it.src_path.clone().into()).collect();
    roots.into_iter().collect()
}
