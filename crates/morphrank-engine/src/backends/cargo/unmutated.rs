//! Compares the files that rustc compiled with those that got mutants.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use cargo_metadata::Artifact;
use morphrank_mutate::{Options, SourceFile, discover_in};
use regex::Regex;

use super::compiler::messages::Products;
use super::dep_info::DepInfo;
use super::program::Program;
use super::program::packages::crate_roots;
use super::scratch::Scratch;
use super::workspace::package_folder;
use crate::backend::{Built, Placement};
use crate::files::listing::{relative, without_dots};

/// A function with a body is written in this way.
static FUNCTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^[^/\n]*\bfn [^;{]*\{\s*[^}\s]").expect("the pattern is valid")
});

/// Adds to `built` what follows from the files that were compiled.
pub(super) fn account(
    program: &Program,
    scratch: &Scratch,
    products: &Products,
    built: &mut Built,
) {
    let copy = scratch.mirror(&program.root);
    let in_copy = |path: &Path| without_dots(&scratch.mirror(path));
    let (mut compiled, mut unbuilt_roots) = (BTreeSet::new(), Vec::new());
    let roots = crate_roots(&program.mutated);
    for target in program.mutated.iter().flat_map(|it| &it.targets) {
        let root = PathBuf::from(target.src_path.clone());
        let is_its = |it: &&Artifact| without_dots(it.target.src_path.as_ref()) == in_copy(&root);
        let artifacts = Vec::from_iter(products.artifacts.values().filter(is_its));
        if roots.contains(&root) {
            compiled.extend(
                artifacts
                    .iter()
                    .flat_map(|it| DepInfo::read(it, &copy).files),
            );
            // Features that are off remove a target as `cfg` removes an item.
            unbuilt_roots.extend(
                (artifacts.is_empty() && target.required_features.is_empty()).then_some(root),
            );
        }
    }
    let folders = Vec::from_iter(program.mutated.iter().map(package_folder));
    let unbuilt = discover_in(&program.root, &folders, &unbuilt_roots, &Options::default())
        .sources
        .files;
    let unbuilt = unbuilt
        .iter()
        .filter(|it| !compiled.contains(&without_dots(&copy.join(&it.path))));
    let unbuilt = HashSet::<&str>::from_iter(unbuilt.map(|it| &*it.path));
    for (mutation, placement) in program.sources.mutations.iter().zip(&mut built.placements) {
        if matches!(placement, Placement::NotBuilt) && unbuilt.contains(&*mutation.mutant.file) {
            *placement = Placement::Unneeded;
        }
    }
    built.warnings.extend(unfound(program, scratch, &compiled));
    built.warnings.extend(only_in_macros(program, |it| {
        compiled.contains(&without_dots(&copy.join(it)))
    }));
}

/// Names the files whose functions all lie in macros that get no mutants.
fn only_in_macros(program: &Program, is_compiled: impl Fn(&str) -> bool) -> Option<String> {
    let has_only_such = |file: &&SourceFile| {
        let code = file.text.split("test)]").next().unwrap_or_default();
        let code = code.split("test]").next().unwrap_or_default();
        let after_macro = code
            .split_once("! ")
            .or(code.split_once("!("))
            .map(|it| it.1);
        after_macro.is_some_and(|it| FUNCTION.is_match(it))
            && !(1..=file.text.lines().count()).any(|it| file.is_program_line(it))
    };
    let files = program
        .sources
        .files
        .iter()
        .filter(|it| is_compiled(&it.path));
    let names = Vec::from_iter(files.filter(has_only_such).map(|it| &*it.path)).join(", ");
    (!names.is_empty()).then(|| format!("functions that only macros define are not mutated, and these files have no others: {names}"))
}

/// Names each compiled file that holds functions, and that morphrank did not find.
fn unfound(program: &Program, scratch: &Scratch, compiled: &BTreeSet<PathBuf>) -> BTreeSet<String> {
    let copy = scratch.mirror(&program.root);
    let files = &program.sources.files;
    let read = files
        .iter()
        .flat_map(|it| program.root.join(&it.path).canonicalize());
    let known = HashSet::<PathBuf>::from_iter(read.chain(program.explained_files.iter().cloned()));
    let lines = files.iter().flat_map(|it| it.text.lines());
    let as_data = Vec::from_iter(
        lines.filter(|it| it.contains("include_str!") || it.contains("include_bytes!")),
    );
    let warn = |path: &Path| {
        let name = path
            .file_name()?
            .to_str()
            .filter(|it| it.ends_with(".rs"))?;
        fs::read_to_string(path)
            .ok()
            .filter(|it| it.contains("fn "))?;
        if as_data.iter().any(|it| it.contains(name)) {
            return None;
        } else if path.starts_with(scratch.target()) {
            return Some(format!("{name} is not mutated: a build script writes it"));
        } else if !path.starts_with(scratch.path()) {
            return Some(format!(
                "{} is not mutated: the program names it by its absolute path",
                path.display()
            ));
        }
        let name = path
            .starts_with(scratch.tree())
            .then(|| relative(path, &copy))?;
        let original = program.root.join(&name).canonicalize().ok()?;
        let cause = "rustc compiles it, but no declaration that morphrank can read leads there";
        (!known.contains(&original)).then(|| format!("{} is not mutated: {cause}", name.display()))
    };
    compiled.iter().filter_map(|it| warn(it)).collect()
}
