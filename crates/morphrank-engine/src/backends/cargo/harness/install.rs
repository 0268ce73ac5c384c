//! Puts the generated code and the harness library into the scratch copy.

use std::path::Path;

use cargo_metadata::{Dependency, DependencyKind, Edition};
use toml::{Table, Value};

use morphrank_mutate::words;

use super::{Harness, TEST_TARGET, generated_path};
use crate::backends::cargo::library_package;
use crate::backends::cargo::scratch::Scratch;
use crate::config::file::Config;
use crate::files::text::{read_text, write_if_changed};
use crate::{Error, Result};

const SUPPORT_MANIFEST: &str = r#"
[package]
name = "morphrank_harness"
version = "0.0.0"
edition = "2021"

[features]
default = ["linked"]
linked = []

[dependencies]
proptest = { version = "1", default-features = false, features = ["std"] }

[workspace]
"#;

/// Writes the harness library into `folder`, as a package with this manifest.
pub(crate) fn write_library(folder: &Path, manifest: &str) -> Result<()> {
    for (name, text) in morphrank_harness::SOURCES.iter() {
        write_if_changed(&folder.join("src").join(name), text)?;
    }
    write_if_changed(&folder.join("Cargo.toml"), manifest)
}

/// Keeps those that `is_needed` names, and those in a folder, which may turn features on.
fn drop_dev_dependencies(table: &mut Table, is_needed: &dyn Fn(&str) -> bool) {
    for (key, value) in table.iter_mut() {
        match (key.as_str(), value) {
            ("dev-dependencies" | "dev_dependencies", Value::Table(all)) => {
                all.retain(|name, it| is_needed(name) || it.get("path").is_some());
            }
            ("target", Value::Table(platforms)) => {
                let tables = platforms.iter_mut().filter_map(|it| it.1.as_table_mut());
                tables.for_each(|it| drop_dev_dependencies(it, is_needed));
            }
            _ => {}
        }
    }
}

impl Harness {
    /// With `is_trial`, no result needs to be that of `cargo test`, so unused dev-dependencies are left out.
    pub fn install(&self, config: &Config, scratch: &Scratch, is_trial: bool) -> Result<()> {
        let support = scratch.path().join("harness");
        write_library(&support, SUPPORT_MANIFEST)?;
        for (file, generated) in &self.files {
            write_if_changed(&generated_path(scratch, *file), &generated.text)?;
        }

        let original = self.host.manifest_path.as_std_path();
        let mut manifest: Table = read_text(&scratch.mirror(original))?
            .parse()
            .map_err(|error| Error::Input(format!("{}: {error}", original.display())))?;
        // A subject inside a module is compiled with that crate's own tests.
        if is_trial && let (1, Some(generated)) = (self.files.len(), self.files.get(&None)) {
            let features = manifest
                .get("features")
                .map(Value::to_string)
                .unwrap_or_default();
            // Cargo refuses a feature that names no dependency of any kind.
            let is_needed = |name: &str| {
                let is_regular = |it: &Dependency| {
                    it.kind == DependencyKind::Normal
                        && it.rename.as_ref().unwrap_or(&it.name) == name
                };
                let word = name.replace('-', "_");
                words(&generated.text).any(|it| it == word)
                    || features.contains(name) && !self.host.dependencies.iter().any(is_regular)
            };
            drop_dev_dependencies(&mut manifest, &is_needed);
        }
        self.add_dependencies(&mut manifest, config, scratch, &support);
        if self.files.contains_key(&None) {
            self.add_test_target(&mut manifest, scratch);
        }
        scratch.write(original, &manifest.to_string())
    }

    fn add_dependencies(
        &self,
        manifest: &mut Table,
        config: &Config,
        scratch: &Scratch,
        support: &Path,
    ) {
        let at = |path: &Path| {
            Value::Table(Table::from_iter([(
                "path".to_owned(),
                path.display().to_string().into(),
            )]))
        };
        let is_new = |name: &str| {
            self.host
                .dependencies
                .iter()
                .all(|it| it.name != name || it.optional)
        };
        let guests = self.guests.iter().filter(|it| is_new(&it.name));
        let guests = guests.filter_map(|it| {
            Some((
                it.name.to_string(),
                at(&scratch.mirror(it.manifest_path.parent()?.as_ref())),
            ))
        });
        let lacks_library =
            library_package::key_in(&self.host).is_none_or(|it| it != "morphrank_harness");
        let added = guests
            .chain(config.dependencies.clone())
            .chain(lacks_library.then(|| ("morphrank_harness".to_owned(), at(support))));
        let key = if manifest.contains_key("dev_dependencies") {
            "dev_dependencies"
        } else {
            "dev-dependencies"
        };
        if let Some(dependencies) = manifest
            .entry(key)
            .or_insert(Table::new().into())
            .as_table_mut()
        {
            dependencies.extend(added);
        }
    }

    fn add_test_target(&self, manifest: &mut Table, scratch: &Scratch) {
        let mut target = Table::new();
        target.insert("name".to_owned(), TEST_TARGET.into());
        target.insert(
            "path".to_owned(),
            generated_path(scratch, None).display().to_string().into(),
        );
        if self.host.edition < Edition::E2021 {
            target.insert("edition".to_owned(), "2021".into());
        }
        // In the 2015 edition, naming one test would stop cargo from finding the others.
        let finds_tests = !manifest.contains_key("test");
        if let Some(package) = manifest
            .get_mut("package")
            .and_then(Value::as_table_mut)
            .filter(|_| finds_tests)
        {
            package.entry("autotests").or_insert(true.into());
        }
        if let Some(tests) = manifest
            .entry("test")
            .or_insert(Value::Array(Vec::new()))
            .as_array_mut()
        {
            tests.push(target.into());
        }
    }
}
