//! Tells a Python project's own modules from its tests, and from all else in its folder.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use morphrank_matrix::{RUN_LOCK_FILE, is_run_folder};

use crate::Result;
use crate::files::listing::{files_in, relative};

/// If one of these folders holds Python files, the program is all in there.
const SOURCE_FOLDERS: [&str; 3] = ["src", "python", "lib"];
/// At the top of a flat layout, these folders and files are no part of the program.
const AUXILIARY: [&str; 27] = [
    "bench",
    "benches",
    "benchmark",
    "benchmarks",
    "bin",
    "build",
    "ci",
    "demo",
    "demos",
    "dist",
    "doc",
    "docs",
    "example",
    "examples",
    "scripts",
    "testing",
    "tools",
    "mutants",
    "setup.py",
    "noxfile.py",
    "fabfile.py",
    "tasks.py",
    "manage.py",
    "versioneer.py",
    "hatch_build.py",
    "build.py",
    "dodo.py",
];
/// These hold what tools have made or fetched.
const NOT_COPIED: [&str; 11] = [
    ".git",
    ".hg",
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".hypothesis",
    ".tox",
    ".nox",
    ".pixi",
    "node_modules",
];

/// Each path leads from the project's folder, with `/` between folders. The lists are sorted.
#[derive(Debug, Default)]
pub(super) struct Layout {
    /// Python imports the program from this folder.
    pub import_root: String,
    pub program: Vec<String>,
    pub tests: Vec<String>,
    pub others: Vec<String>,
}

/// Tells whether a folder without a config holds a Python project, and no Rust one.
pub fn looks_like_python(folder: &Path) -> bool {
    let markers = ["pyproject.toml", "setup.cfg", "pytest.ini", "tox.ini"];
    let is_marked = markers.iter().any(|it| folder.join(it).is_file());
    let has_modules = ["", "src", "tests", "test"].iter().any(|it| {
        let mut entries = folder.join(it).read_dir().into_iter().flatten().flatten();
        entries.any(|it| is_python(&it.path()) || it.path().join("__init__.py").is_file())
    });
    !folder.join("Cargo.toml").exists() && (is_marked || has_modules)
}

/// Tells whether a folder inside the project is left out of its copies.
pub(super) fn leaves_out(root: &Path, folder: &Path) -> bool {
    // These files mark an environment, and a folder of caches or builds.
    let marks = ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", RUN_LOCK_FILE];
    folder != root
        && (NOT_COPIED.iter().any(|it| folder.ends_with(it))
            || marks.iter().any(|it| folder.join(it).exists())
            || is_run_folder(folder))
}

/// Gives the file above the project from which pytest would take its settings, and which the copy lacks.
pub(super) fn settings_above(root: &Path) -> Option<PathBuf> {
    let marks = [
        ("pytest.ini", ""),
        (".pytest.ini", ""),
        ("pytest.toml", ""),
        (".pytest.toml", ""),
        ("pyproject.toml", "[tool.pytest"),
        ("tox.ini", "[pytest]"),
        ("setup.cfg", "[tool:pytest]"),
    ];
    let mut files = root
        .ancestors()
        .flat_map(|folder| marks.map(|(name, mark)| (folder.join(name), mark)));
    let (file, _) =
        files.find(|(file, mark)| fs::read_to_string(file).is_ok_and(|it| it.contains(mark)))?;
    (!file.starts_with(root)).then_some(file)
}

fn is_python(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "py")
}

/// These are the files from which pytest collects by default.
pub(super) fn is_test_module(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.starts_with("test_") || name.ends_with("_test.py")
}

fn is_test(path: &str) -> bool {
    let is_for_tests = |it: &str| {
        ["test", "tests", "test.py", "tests.py", "conftest.py"].contains(&&*it.to_lowercase())
    };
    is_test_module(path) || path.split('/').any(is_for_tests)
}

impl Layout {
    pub fn of(root: &Path) -> Result<Self> {
        let files = files_in(root, |it| leaves_out(root, it))?;
        // A link is the file that it leads to, which is found under its own name or is not the project's.
        let modules = files.iter().filter(|it| is_python(it) && !it.is_symlink());
        let names = modules.map(|it| relative(it, root).to_string_lossy().replace('\\', "/"));
        let names = BTreeSet::from_iter(names).into_iter();
        let (tests, rest): (Vec<String>, Vec<String>) = names.partition(|it| is_test(it));
        let is_package = |folder: &str| root.join(folder).join("__init__.py").is_file();
        let holds_modules =
            |folder: &&str| !is_package(folder) && rest.iter().any(|it| top_of(it) == *folder);
        let has_packages = rest
            .iter()
            .any(|it| is_package(top_of(it)) && !AUXILIARY.contains(&top_of(it)));
        // Only `src` says more than a package beside it does.
        let folders = SOURCE_FOLDERS.into_iter().take(if has_packages {
            1
        } else {
            SOURCE_FOLDERS.len()
        });
        let source_folder = folders.filter(|_| !is_package("")).find(holds_modules);
        let is_program = |path: &String| match source_folder {
            Some(folder) => top_of(path) == folder,
            None => !AUXILIARY.contains(&top_of(path)) && !path.starts_with('.'),
        };
        let (program, others): (Vec<String>, _) = rest.into_iter().partition(is_program);
        // Some projects import `src.stats`, though `src` is no package.
        let is_imported = |folder: &&str| {
            let forms = [" ", "."].map(|after| {
                [
                    format!("from {folder}{after}"),
                    format!("import {folder}{after}"),
                ]
            });
            let texts = tests
                .iter()
                .chain(&program)
                .filter_map(|it| fs::read_to_string(root.join(it)).ok());
            texts.into_iter().any(|text| {
                text.lines().any(|line| {
                    forms
                        .iter()
                        .flatten()
                        .any(|it| line.trim_start().starts_with(it))
                })
            })
        };
        let usual = if is_package("") { ".." } else { "." };
        Ok(Self {
            import_root: source_folder
                .filter(|it| !is_imported(it))
                .unwrap_or(usual)
                .to_owned(),
            program,
            tests,
            others,
        })
    }

    /// Gives the folder from which each of the program's top-level names is imported.
    pub fn packages<'a>(&'a self, folder_name: &'a str) -> BTreeMap<&'a str, &'a str> {
        let top = |path: &'a String| match &*self.import_root {
            ".." => folder_name,
            "." => top_of(path),
            folder => top_of(&path[folder.len() + 1..]),
        };
        let names = self
            .program
            .iter()
            .map(|it| top(it).trim_end_matches(".py"));
        // A package may also lie deeper, in a folder that is none.
        let folders = self
            .program
            .iter()
            .filter_map(|it| it.strip_suffix("/__init__.py")?.rsplit_once('/'));
        let is_top = |(folder, _): &(&str, &str)| {
            self.program
                .binary_search(&format!("{folder}/__init__.py"))
                .is_err()
        };
        let deeper = folders.filter(is_top).map(|(folder, name)| (name, folder));
        deeper
            .chain(names.map(|it| (it, &*self.import_root)))
            .collect()
    }
}

fn top_of(path: &str) -> &str {
    path.split('/').next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives the import root, and then the program's files.
    fn found(files: &str) -> String {
        let root = tempfile::tempdir().unwrap();
        for file in files.split(' ').map(|it| root.path().join(it)) {
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, "").unwrap();
        }
        let layout = Layout::of(root.path()).unwrap();
        format!("{}: {}", layout.import_root, layout.program.join(" "))
    }

    #[test]
    fn the_program_is_found_in_each_layout() {
        let layouts = [
            ("stats.py test_stats.py conftest.py setup.py", ".: stats.py"),
            (
                "p/__init__.py p/tests/util.py p/testing.py docs/conf.py lib/x.py",
                ".: lib/x.py p/__init__.py p/testing.py",
            ),
            (
                "src/p/a.py src/p/a_test.py other/__init__.py Tests/b.py",
                "src: src/p/a.py",
            ),
            ("src/__init__.py src/a.py", ".: src/__init__.py src/a.py"),
            (
                "src/lib.rs python/p/__init__.py",
                "python: python/p/__init__.py",
            ),
            ("__init__.py a.py", "..: __init__.py a.py"),
            (
                "a.py env/pyvenv.cfg env/lib/b.py .tox/c.py .github/d.py build/lib/a.py",
                ".: a.py",
            ),
        ];
        for (files, expected) in layouts {
            assert_eq!(found(files), expected);
        }
    }
}
