//! Turns a config's subjects into a test each, and decides in which crate each is compiled.

mod errors;
pub(crate) mod generate;
mod install;
pub(super) mod relayed;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use cargo_metadata::Package;
use morphrank_harness::pinned::{regressions_file, remembered};
use morphrank_mutate::Sources;

use self::generate::{Generated, TEST_PREFIX, generate};
pub(super) use self::install::write_library;
use super::binary::{Target, TargetKind};
use super::scratch::Scratch;
use super::workspace::{is_library, package_folder};
use crate::config::file::Config;
use crate::config::reader::suggestion;
use crate::config::relation::Subject;
use crate::config::snippet::Snippet;
use crate::{Error, Result};

pub(super) const TEST_TARGET: &str = "morphrank_relations";

pub(crate) struct Harness {
    /// The snippets see this package's dependencies.
    pub host: Package,
    /// These are the other mutated libraries.
    pub guests: Vec<Package>,
    /// Each is a child module of the source file with that number, or with `None` the test target.
    files: BTreeMap<Option<usize>, Generated>,
    /// Holds the target and the libtest name of each subject's test.
    pub tests: Vec<(Target, String)>,
    /// Holds the seed and the case of each subject's counterexamples.
    pub remembered: Vec<Vec<(u64, u32)>>,
}

impl Harness {
    pub fn new(
        config: &Config,
        packages: &[Package],
        root: &Path,
        sources: &Sources,
    ) -> Result<Self> {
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
        for (number, subject) in config.subjects.iter().enumerate() {
            // Nothing outside a binary can call into it.
            let in_binary = target.is_bin().then(|| Snippet {
                code: "crate".to_owned(),
                line: subject.call.line,
            });
            let module = subject.module.clone().or(in_binary);
            let found = module
                .map(|it| find_module(config, &it, target, root, sources))
                .transpose()?;
            subjects
                .entry(found.as_ref().map(|(file, _)| *file))
                .or_default()
                .push(number);
            let (kind, target, path) = match found {
                Some((_, path)) => (
                    if target.is_bin() {
                        TargetKind::Bin
                    } else {
                        TargetKind::Lib
                    },
                    &*target.name,
                    path + TEST_TARGET + "::",
                ),
                None => (TargetKind::Test, TEST_TARGET, String::new()),
            };
            let target = Target {
                package: host.name.to_string(),
                kind,
                name: target.to_owned(),
            };
            tests.push((target, format!("{path}{TEST_PREFIX}{number}")));
        }
        let of_subject =
            |it: &Subject| remembered(&package_folder(&host).join(regressions_file(&it.name)));
        let remembered: Result<Vec<_>, String> = config.subjects.iter().map(of_subject).collect();
        let remembered = remembered.map_err(Error::Input)?;
        let crate_name = target.name.replace('-', "_");
        let generated = |(file, numbers): (Option<usize>, Vec<usize>)| {
            Ok((
                file,
                generate(
                    config,
                    &numbers,
                    &remembered,
                    file.map(|_| crate_name.as_str()),
                )?,
            ))
        };
        let files = subjects.into_iter().map(generated).collect::<Result<_>>()?;
        Ok(Self {
            guests: libraries.collect(),
            host,
            files,
            tests,
            remembered,
        })
    }

    /// Gives the flags with which `cargo test` builds the harness and nothing else.
    pub fn target_flags(&self) -> Vec<String> {
        let flag = |(target, _): &(Target, String)| match target.kind {
            TargetKind::Lib => "--lib".to_owned(),
            kind => format!("--{}={}", kind.word(), target.name),
        };
        let flags: BTreeSet<String> = self.tests.iter().map(flag).collect();
        flags.into_iter().collect()
    }

    /// Gives the size of the generated code.
    pub fn bytes(&self) -> u64 {
        self.files.values().map(|it| it.text.len() as u64).sum()
    }

    pub fn generated_paths(&self, scratch: &Scratch) -> impl Iterator<Item = PathBuf> {
        self.files.keys().map(|&it| generated_path(scratch, it))
    }

    /// Gives what goes at the end of a source file. There it moves no line and no byte.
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

/// Gives the module's file, and its path as libtest puts it before a name.
fn find_module(
    config: &Config,
    module: &Snippet,
    target: &cargo_metadata::Target,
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
            Err(config.error_at(
                module.line,
                &format!("`{written}` is not a module with a file of its own{nearest}"),
            ))
        }
    }
}
