//! Writes a config's relations as tests of the user's package, and the library that they need.

mod clones;
mod manifest;
mod text;
mod usage;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use cargo_metadata::{Edition, Package};
use toml::{Table, Value};

use crate::backends::cargo::harness::write_library;
use crate::backends::cargo::library_package::{PACKAGE, key_in};
use crate::backends::cargo::program::Program;
use crate::backends::cargo::workspace::{is_library, package_folder};
use crate::error::IoContext;
use crate::files::listing::relative;
use crate::files::text::read_text;
use crate::{Error, Result};

const TESTS_FILE: &str = "tests/relations.rs";
/// It names no `rust-version`, which would hold the whole workspace's dependencies back.
const LIBRARY_MANIFEST: &str = concat!(
    "# `morphrank export` wrote this copy of the library. To update it, delete the folder and run that again.\n",
    "[package]\nname = \"morphrank-harness\"\nversion = \"",
    env!("CARGO_PKG_VERSION"),
    r#""
edition = "2021"
license = "MIT OR Apache-2.0"
publish = false

[package.metadata.morphrank]
exported = true

[lib]
test = false
doctest = false

[features]
default = ["linked"]
linked = []

[dependencies]
proptest = { version = "1", default-features = false, features = ["std"] }
"#
);

/// Holds all that an export would write. Making one writes nothing.
#[non_exhaustive]
pub struct Export {
    /// This is the package's `tests/relations.rs`.
    pub path: PathBuf,
    /// It is `None` if no config declares relations.
    pub tests: Option<String>,
    pub relation_count: usize,
    /// Each names a subject or a relation that no test can hold, and says why.
    pub left_out: Vec<String>,
    /// The library is to be written into this folder, unless the package has it already.
    pub library: Option<PathBuf>,
    pub manifest: PathBuf,
    /// These are the lines that the manifest's dev-dependencies lack.
    pub dependencies: Vec<String>,
}

impl Export {
    pub fn new(program: &Program) -> Result<Self> {
        let libraries = program
            .mutated
            .iter()
            .filter(|it| it.targets.iter().any(is_library));
        let host = libraries.chain(&program.mutated).next();
        let host = host.ok_or_else(|| Error::Input("the workspace has no package".to_owned()))?;
        let folder = package_folder(host);
        let mut export = Self {
            path: folder.join(TESTS_FILE),
            tests: None,
            relation_count: 0,
            left_out: Vec::new(),
            library: None,
            manifest: folder.join("Cargo.toml"),
            dependencies: Vec::new(),
        };
        // One copy serves the whole workspace, since a lock file cannot hold two.
        let (copy, mut needed) = (program.root.join(PACKAGE), Table::new());
        let own = host.dependencies.iter().find(|it| it.name == PACKAGE);
        if own.is_none_or(|it| it.path.as_ref().is_some_and(|it| *it == copy)) {
            export.library = Some(copy.clone()).filter(|it| !is_there(it));
            needed.insert(PACKAGE.to_owned(), at(&copy));
        }
        if let Some((config, harness)) = program.declared() {
            let library = key_in(host).unwrap_or(PACKAGE.replace('-', "_"));
            let written = text::write(program, config, host, &library)?;
            let guests = harness.guests.iter();
            let guests = guests.filter(|it| written.names_crate(&crate_name(it)));
            needed.extend(guests.map(|it| (it.name.to_string(), at(&package_folder(it)))));
            needed.extend(config.dependencies.clone());
            (export.relation_count, export.left_out) = (written.relation_count, written.left_out);
            export.tests = Some(formatted(written.text, &folder, host.edition));
        }
        let has = |name: &str| {
            let mut usable = host
                .dependencies
                .iter()
                .filter(|it| !it.optional && it.kind != cargo_metadata::DependencyKind::Build);
            usable.any(|it| it.rename.as_deref() == Some(name) || it.name == name)
        };
        let lacking = needed.into_iter().filter(|it| !has(&it.0));
        export.dependencies = Vec::from_iter(lacking.map(|(name, it)| line(&name, it, &folder)));
        Ok(export)
    }

    /// Fails if the tests, or the library, would take the place of something of the user's.
    pub fn require_room(&self) -> Result<()> {
        let is_free = |path: &&PathBuf| path.symlink_metadata().is_err();
        match [&self.path]
            .into_iter()
            .chain(&self.library)
            .find(|it| !is_free(it))
        {
            Some(taken) => Err(Error::Input(format!(
                "{} exists already; move it away first",
                taken.display()
            ))),
            None => Ok(()),
        }
    }

    /// Writes the tests and the library, and with `adds_dependencies` changes the manifest.
    pub fn write(&self, adds_dependencies: bool) -> Result<()> {
        let adds = adds_dependencies && !self.dependencies.is_empty();
        let manifest = adds.then(|| {
            manifest::with_dev_dependencies(&read_text(&self.manifest)?, &self.dependencies).ok_or_else(|| {
                Error::Input(format!(
                    "cannot add to the dev-dependencies of {}; leave out --add-dependency, and add the lines that are printed",
                    self.manifest.display()
                ))
            })
        });
        let manifest = manifest.transpose()?;
        if let Some(tests) = &self.tests {
            self.require_room()?;
            fs::create_dir_all(self.path.with_file_name(""))
                .and_then(|()| File::create_new(&self.path)?.write_all(tests.as_bytes()))
                .cannot_use("create", &self.path)?;
        }
        if let Some(folder) = &self.library {
            fs::create_dir(folder).cannot_use("create", folder)?;
            write_library(folder, LIBRARY_MANIFEST)?;
            fs::write(
                folder.join("LICENSE-MIT"),
                include_str!("../../../../../LICENSE-MIT"),
            )
            .cannot_use("write in", folder)?;
        }
        match manifest {
            Some(text) => {
                manifest::replace(&self.manifest, &text).cannot_use("write", &self.manifest)
            }
            None => Ok(()),
        }
    }
}

fn is_there(library: &Path) -> bool {
    let manifest = fs::read_to_string(library.join("Cargo.toml")).unwrap_or_default();
    manifest.contains(&format!("name = \"{PACKAGE}\""))
}

fn crate_name(package: &Package) -> String {
    let library = package.targets.iter().find(|it| is_library(it));
    library
        .map_or(package.name.as_str(), |it| &it.name)
        .replace('-', "_")
}

fn at(path: &Path) -> Value {
    Table::from_iter([("path".to_owned(), path.display().to_string().into())]).into()
}

/// Gives a line for the manifest in `folder`.
fn line(name: &str, mut dependency: Value, folder: &Path) -> String {
    if let Some(Value::String(path)) = dependency.get_mut("path") {
        *path = portable(Path::new(path), folder);
    }
    format!("{name} = {dependency}")
}

/// Gives the way from `folder` to `path`, as every system reads it.
fn portable(path: &Path, folder: &Path) -> String {
    let real = path.canonicalize().unwrap_or(path.to_owned());
    let steps = relative(&real, folder);
    Vec::from_iter(steps.iter().map(|it| it.to_string_lossy())).join("/")
}

/// rustfmt follows the package's own style. Without it the text is valid, only less tidy.
fn formatted(text: String, folder: &Path, edition: Edition) -> String {
    let run = || {
        let mut input = tempfile::tempfile().ok()?;
        input.write_all(text.as_bytes()).ok()?;
        std::io::Seek::rewind(&mut input).ok()?;
        let mut rustfmt = std::process::Command::new("rustfmt");
        rustfmt
            .args(["--edition", edition.as_str()])
            .current_dir(folder);
        let output = rustfmt.stdin(input).output().ok()?;
        String::from_utf8(output.stdout)
            .ok()
            .filter(|it| output.status.success() && !it.is_empty())
    };
    run().unwrap_or(text)
}
