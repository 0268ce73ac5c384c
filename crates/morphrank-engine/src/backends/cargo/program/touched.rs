//! Finds the packages that a change touches, and the changed code that gets no mutants.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::{Metadata, Package};
use morphrank_mutate::{Discovery, Filter};

use super::packages::crate_roots;
use crate::backends::cargo::workspace::package_folder;
use crate::backends::change::UNEXAMINED;
use crate::files::listing::relative;

/// Holds the changed files. Its paths are canonical.
pub(super) struct Touched<'a> {
    root: &'a Path,
    metadata: &'a Metadata,
    files: Vec<&'a Path>,
}

impl<'a> Touched<'a> {
    pub fn new(
        root: &'a Path,
        metadata: &'a Metadata,
        changed: impl Iterator<Item = &'a PathBuf>,
    ) -> Self {
        let mut files = Vec::from_iter(changed.map(PathBuf::as_path));
        files.sort();
        Self {
            root,
            metadata,
            files,
        }
    }

    /// Gives the members that compile a changed file into a library or a program.
    pub fn packages(&self, discover: impl Fn(&[Package]) -> Discovery) -> Vec<Package> {
        let owners = self.files.iter().filter_map(|it| self.owner(it));
        let owners = HashSet::<_>::from_iter(owners.map(|it| &it.id));
        let members = self.metadata.packages.iter().cloned();
        let (mut found, others): (Vec<_>, Vec<_>) = members.partition(|it| owners.contains(&it.id));
        if others.is_empty() {
            return found;
        }
        // `#[path]` and `include!` let a member compile a file that lies outside its folder.
        let known = self.known_files(&discover(&found));
        let strays = Vec::from_iter(
            self.files
                .iter()
                .filter(|it| is_rust(it) && !known.contains(**it) && !self.is_auxiliary(it)),
        );
        for other in others.into_iter().filter(|_| !strays.is_empty()) {
            let known = self.known_files(&discover(std::slice::from_ref(&other)));
            found.extend(
                strays
                    .iter()
                    .any(|it| known.contains(**it))
                    .then_some(other),
            );
        }
        found
    }

    /// Gives a warning for each changed file whose mutants are missing, unless `filter` leaves it out.
    pub fn warnings(&self, mutated: &[Package], found: &Discovery, filter: &Filter) -> Vec<String> {
        let known = self.known_files(found);
        let warn = |&file: &&Path| {
            let name = relative(file, self.root);
            let shown = filter.keeps_file(&name).then_some(name.display())?;
            let advice = "--exclude accepts that";
            if found.unread_files.contains(file) {
                return Some(format!(
                    "{UNEXAMINED}: morphrank cannot read {shown}; {advice}"
                ));
            }
            if file.is_dir() {
                let mut members = self.metadata.packages.iter();
                let is_submodule = file.join(".git").exists() && file != self.root;
                let problem = format!(
                    "{UNEXAMINED}: the diff does not show what changed in the submodule {shown}; make it with `git diff --submodule=diff`"
                );
                return (is_submodule && members.any(|it| package_folder(it).starts_with(file)))
                    .then_some(problem);
            } else if !is_rust(file) || known.contains(file) {
                return None;
            } else if file.starts_with(self.root) && self.member_around(file).is_none() {
                return Some(format!(
                    "{shown} has changed, but lies in no member of the workspace"
                ));
            }
            let owner = self.owner(file)?;
            fs::read_to_string(file)
                .ok()
                .filter(|it| it.contains("fn "))?;
            Some(match mutated.iter().any(|it| it.id == owner.id) {
                true => format!(
                    "{UNEXAMINED}: no declaration that morphrank can read leads to {shown}; {advice}"
                ),
                false => format!(
                    "{shown} has changed, but the package {} is not selected",
                    owner.name
                ),
            })
        };
        self.files.iter().filter_map(warn).collect()
    }

    fn known_files(&self, found: &Discovery) -> HashSet<PathBuf> {
        let read = found
            .sources
            .files
            .iter()
            .flat_map(|it| self.root.join(&it.path).canonicalize());
        let others = found.test_files.union(&found.unread_files);
        read.chain(others.cloned()).collect()
    }

    /// Gives the member whose library or program has its sources where `file` lies.
    fn owner(&self, file: &Path) -> Option<&'a Package> {
        let member = self
            .member_around(file)
            .filter(|_| !self.is_auxiliary(file))?;
        let roots = crate_roots(std::slice::from_ref(member));
        let mut folders = roots
            .iter()
            .flat_map(|it| it.with_file_name("").canonicalize());
        folders.any(|it| file.starts_with(it)).then_some(member)
    }

    fn member_around(&self, file: &Path) -> Option<&'a Package> {
        let nearest = file
            .ancestors()
            .find(|it| it.join("Cargo.toml").is_file())?;
        self.metadata
            .packages
            .iter()
            .find(|it| package_folder(it) == nearest)
    }

    /// Tells whether the file belongs to a member's tests, examples, benchmarks or build script.
    fn is_auxiliary(&self, file: &Path) -> bool {
        let Some(member) = self.member_around(file) else {
            return false;
        };
        let real = |path: &Path| path.canonicalize().unwrap_or_default();
        let roots = Vec::from_iter(
            crate_roots(std::slice::from_ref(member))
                .iter()
                .map(|it| real(it)),
        );
        let others = member.targets.iter().map(|it| real(it.src_path.as_ref()));
        let places = others.flat_map(|it| [it.with_file_name(""), it]);
        let usual = ["tests", "examples", "benches"].map(|it| package_folder(member).join(it));
        let holds_no_root = |place: &PathBuf| roots.iter().all(|it| !it.starts_with(place));
        places
            .chain(usual)
            .any(|it| file.starts_with(&it) && holds_no_root(&it))
    }
}

fn is_rust(file: &Path) -> bool {
    file.extension().is_some_and(|it| it == "rs")
}
