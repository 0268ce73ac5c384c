//! Puts the generated code into the scratch copy, and its errors back at the user's lines.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel, DiagnosticSpan};
use cargo_metadata::{Edition, Package, Target};
use morphrank_matrix::TestOrigin;
use morphrank_mutate::Sources;
use toml::{Table, Value};

use super::config::suggestion;
use super::generate::{Generated, Origin, TEST_PREFIX, generate};
use super::reader::{quoted, read_text};
use super::study::{Snippet, Study};
use crate::cargo::messages::places;
use crate::error::IoContext;
use crate::program::is_library;
use crate::scratch::Scratch;
use crate::{Error, Result};

const TEST_TARGET: &str = "morphrank_relations";
const TYPE_HELP: &str = "help: give the numbers in `input` and `param` a type, as in `-50..50i32`, \
                         or name the type here, as in `collect::<Vec<_>>()`";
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

pub(crate) struct Harness {
    /// The package whose dependencies the snippets see.
    pub host: Package,
    /// The other mutated libraries.
    guests: Vec<Package>,
    /// By the source file whose child module it is; `None` for the test target.
    files: BTreeMap<Option<usize>, Generated>,
    /// The test of each subject.
    pub tests: Vec<TestOrigin>,
}

impl Harness {
    pub fn new(
        study: &Study,
        packages: &[Package],
        root: &Path,
        sources: &Sources,
    ) -> Result<Self> {
        crate::classify::require_counters(sources, &study.counters())?;
        let mut libraries = packages
            .iter()
            .filter(|it| it.targets.iter().any(is_library))
            .cloned();
        let no_package = || Error::Input("the workspace has no package to mutate".to_owned());
        let host = libraries
            .next()
            .or_else(|| packages.first().cloned())
            .ok_or_else(no_package)?;
        let target = host
            .targets
            .iter()
            .find(|it| is_library(it))
            .or(host.targets.iter().find(|it| it.is_bin()));
        let target = target.ok_or_else(no_package)?;

        let mut subjects: BTreeMap<Option<usize>, Vec<usize>> = BTreeMap::new();
        let mut tests = Vec::new();
        for (number, subject) in study.subjects.iter().enumerate() {
            // Nothing outside a binary can call into it.
            let in_binary = target.is_bin().then(|| Snippet {
                code: "crate".to_owned(),
                line: subject.call.line,
            });
            let module = subject.module.clone().or(in_binary);
            let found = module
                .map(|it| find_module(study, &it, target, root, sources))
                .transpose()?;
            subjects
                .entry(found.as_ref().map(|(file, _)| *file))
                .or_default()
                .push(number);
            let (kind, target, path) = match found {
                Some((_, path)) => (
                    if target.is_bin() { "bin" } else { "lib" },
                    &*target.name,
                    path + TEST_TARGET + "::",
                ),
                None => ("test", TEST_TARGET, String::new()),
            };
            tests.push(TestOrigin {
                package: host.name.to_string(),
                kind: kind.to_owned(),
                target: target.to_owned(),
                name: Some(format!("{path}{TEST_PREFIX}{number}")),
            });
        }
        let crate_name = target.name.replace('-', "_");
        let generated = |(file, numbers): (Option<usize>, Vec<usize>)| {
            Ok((
                file,
                generate(study, &numbers, file.map(|_| crate_name.as_str()))?,
            ))
        };
        let files = subjects.into_iter().map(generated).collect::<Result<_>>()?;
        Ok(Self {
            guests: libraries.collect(),
            host,
            files,
            tests,
        })
    }

    /// The flags with which `cargo test` builds the harness and nothing else.
    pub fn target_flags(&self) -> Vec<String> {
        let flag = |test: &TestOrigin| match test.kind.as_str() {
            "lib" => "--lib".to_owned(),
            kind => format!("--{kind}={}", test.target),
        };
        let flags: std::collections::BTreeSet<String> = self.tests.iter().map(flag).collect();
        flags.into_iter().collect()
    }

    /// What goes at the end of a source file. There it moves no line and no byte.
    pub fn appendix(&self, scratch: &Scratch, file: usize) -> String {
        let declaration = |_| {
            format!(
                "\n#[cfg(test)] #[path = {:?}] mod {TEST_TARGET};\n",
                generated_path(scratch, Some(file))
            )
        };
        self.files
            .get(&Some(file))
            .map(declaration)
            .unwrap_or_default()
    }

    pub fn install(&self, study: &Study, scratch: &Scratch) -> Result<()> {
        let support = scratch.path().join("harness");
        let sources = morphrank_harness::SOURCES
            .iter()
            .map(|&(name, text)| (support.join("src").join(name), text));
        let generated = self
            .files
            .iter()
            .map(|(file, it)| (generated_path(scratch, *file), it.text.as_str()));
        for (path, text) in sources
            .chain(generated)
            .chain([(support.join("Cargo.toml"), SUPPORT_MANIFEST)])
        {
            if fs::read_to_string(&path).ok().as_deref() != Some(text) {
                let folder = path.parent().unwrap_or(&support);
                fs::create_dir_all(folder)
                    .and_then(|()| fs::write(&path, text))
                    .cannot_use("write", &path)?;
            }
        }

        let original = self.host.manifest_path.as_std_path();
        let mut manifest: Table = read_text(original)?
            .parse()
            .map_err(|error| Error::Input(format!("{}: {error}", original.display())))?;
        self.add_dependencies(&mut manifest, study, scratch, &support);
        if self.files.contains_key(&None) {
            self.add_test_target(&mut manifest, scratch);
        }
        scratch.write(original, &manifest.to_string())
    }

    fn add_dependencies(
        &self,
        manifest: &mut Table,
        study: &Study,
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
        let added = guests
            .chain(study.dependencies.clone())
            .chain([("morphrank_harness".to_owned(), at(support))]);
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

    fn origin(&self, scratch: &Scratch, span: &DiagnosticSpan) -> Option<&Origin> {
        let is_here = |file: Option<usize>| {
            generated_path(scratch, file).file_name() == Path::new(&span.file_name).file_name()
        };
        let (_, generated) = self.files.iter().find(|(file, _)| is_here(**file))?;
        generated.origins.get(span.line_start - 1)
    }

    /// The first error at each line of the config that has any.
    pub fn errors_by_line(
        &self,
        scratch: &Scratch,
        errors: &[Diagnostic],
    ) -> BTreeMap<usize, String> {
        let located = |error: &Diagnostic| {
            let mut spans = places(error).into_iter();
            spans.find_map(|(span, _)| match self.origin(scratch, span)? {
                Origin::Config(line) => Some((*line, error.message.clone())),
                _ => None,
            })
        };
        errors.iter().rev().filter_map(located).collect()
    }

    /// The first few errors in the user's snippets and helpers; empty if they lie elsewhere.
    pub fn explain(&self, study: &Study, scratch: &Scratch, errors: &[Diagnostic]) -> String {
        let mut explained: Vec<String> = Vec::new();
        for error in errors {
            let located = places(error).into_iter().find_map(|(span, _)| {
                match (self.origin(scratch, span)?, &study.helpers) {
                    (Origin::Config(line), _) => {
                        Some((&study.path, &study.text, *line, &span.label))
                    }
                    (Origin::Helpers(line), Some((path, text))) => {
                        Some((path, text, *line, &span.label))
                    }
                    _ => None,
                }
            });
            let Some((path, text, line, label)) = located else {
                continue;
            };
            let helps = error
                .children
                .iter()
                .filter(|it| it.level == DiagnosticLevel::Help)
                .map(|help| {
                    let fix = help
                        .spans
                        .iter()
                        .find_map(|it| it.suggested_replacement.as_deref())
                        .filter(|it| !it.is_empty());
                    let first_line = help.message.lines().next().unwrap_or_default();
                    format!(
                        "help: {first_line}{}",
                        fix.map(|it| format!(": `{}`", it.trim()))
                            .unwrap_or_default()
                    )
                });
            // rustc would ask for a type on a variable that the user never wrote.
            let code = error.code.as_ref().map(|it| it.code.as_str());
            let lacks_type = matches!(code, Some("E0282" | "E0689")) && *path == study.path;
            let on_types = lacks_type.then(|| TYPE_HELP.to_owned());
            let notes: String = label
                .iter()
                .cloned()
                .chain(on_types.into_iter().chain(helps).take(1))
                .map(|it| format!("\n    {it}"))
                .collect();
            let message = quoted(path, text, line, &error.message) + &notes;
            if explained.len() < 5 && !explained.contains(&message) {
                explained.push(message);
            }
        }
        explained.join("\n")
    }
}

pub(crate) fn is_subject_test(name: &str) -> bool {
    name.rsplit("::")
        .next()
        .is_some_and(|it| it.starts_with(TEST_PREFIX))
}

fn generated_path(scratch: &Scratch, file: Option<usize>) -> PathBuf {
    let suffix = file.map(|it| format!("_{it}")).unwrap_or_default();
    scratch
        .path()
        .join(format!("generated/{TEST_TARGET}{suffix}.rs"))
}

/// The module's file, and its path as libtest puts it before a name.
fn find_module(
    study: &Study,
    module: &Snippet,
    target: &Target,
    root: &Path,
    sources: &Sources,
) -> Result<(usize, String)> {
    let root_file = target.src_path.canonicalize().unwrap_or_default();
    let folder = root_file.parent().unwrap_or(root);
    let module_of = |(number, file): (usize, &morphrank_mutate::SourceFile)| {
        let path = root.join(&file.path);
        let inner = path
            .strip_prefix(folder)
            .ok()?
            .to_str()?
            .strip_suffix(".rs")?;
        let name = if path == root_file {
            "crate".to_owned()
        } else {
            inner.trim_end_matches("/mod").replace('/', "::")
        };
        Some((number, name))
    };
    let modules: Vec<(usize, String)> = sources
        .files
        .iter()
        .enumerate()
        .filter_map(module_of)
        .collect();
    let crate_name = target.name.replace('-', "_");
    let written = module.code.trim();
    let inside = match written.split_once("::") {
        Some((first, rest)) if first == "crate" || first == crate_name => rest,
        None if written == crate_name => "crate",
        _ => written,
    };
    match modules
        .iter()
        .find(|(_, name)| name == written)
        .or(modules.iter().find(|(_, name)| name == inside))
    {
        Some((file, name)) => Ok((
            *file,
            if name == "crate" {
                String::new()
            } else {
                format!("{name}::")
            },
        )),
        None => {
            let nearest = suggestion(inside, modules.iter().map(|(_, name)| name.as_str()));
            Err(study.error_at(
                module.line,
                &format!("`{written}` is not a module with a file of its own{nearest}"),
            ))
        }
    }
}
