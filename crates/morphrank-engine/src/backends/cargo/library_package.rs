//! Recognises the harness library among a program's packages.

use std::path::PathBuf;

use cargo_metadata::{Metadata, Package};

pub(super) const PACKAGE: &str = "morphrank-harness";

/// Gives the name by which the package's code knows the library, if it depends on it.
pub(super) fn key_in(package: &Package) -> Option<String> {
    let found = package.dependencies.iter().find(|it| it.name == PACKAGE)?;
    Some(
        found
            .rename
            .as_ref()
            .unwrap_or(&found.name)
            .replace('-', "_"),
    )
}

/// A workspace takes the copy that `export` wrote for a member, but it is no part of the program.
pub(super) fn is_exported(package: &Package) -> bool {
    *package.name == PACKAGE && package.metadata["morphrank"]["exported"] == true
}

/// Gives the folders in which the members have the library.
pub(super) fn folders(metadata: &Metadata) -> impl Iterator<Item = PathBuf> {
    let dependencies = metadata.packages.iter().flat_map(|it| &it.dependencies);
    let paths = dependencies
        .filter(|it| it.name == PACKAGE)
        .filter_map(|it| it.path.clone());
    paths.map(PathBuf::from)
}
