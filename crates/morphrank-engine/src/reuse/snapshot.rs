//! Hashes everything that a run's results rest on, before anything is built.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use morphrank_mutate::{Globs, hash};

use crate::error::IoContext;
use crate::listing::project_files;
use crate::scratch::{Scratch, hash_file};
use crate::{Optimise, Program, Result, Settings};

/// How the variables that change a build, or the inputs of property tests, begin.
const VARIABLES: [&str; 11] = [
    "RUSTFLAGS",
    "RUSTDOCFLAGS",
    "RUST_MIN_STACK",
    "CARGO_ENCODED_RUSTFLAGS",
    "CARGO_ENCODED_RUSTDOCFLAGS",
    "CARGO_BUILD_RUSTFLAGS",
    "CARGO_BUILD_RUSTDOCFLAGS",
    "CARGO_BUILD_TARGET",
    "CARGO_PROFILE_",
    "PROPTEST_",
    "QUICKCHECK_",
];
/// The one part of a fingerprint that is known only after the build.
pub(crate) const DEPENDENCIES: &str = "dependencies";

pub(crate) struct Snapshot {
    /// The same wherever the program lies.
    pub fingerprint: BTreeMap<String, String>,
    /// Of all that every cell depends on, apart from the Rust files and the dependencies.
    pub(super) context: u64,
    /// Of what doctests depend on besides. A filter may change which of an item's comes first.
    pub(super) doctest_context: u64,
    /// The text of each, by its path from the workspace's root.
    pub(super) rust_files: BTreeMap<PathBuf, String>,
}

impl Snapshot {
    /// The copy must be as the user wrote it, with no harness yet.
    pub fn take(program: &Program, scratch: &Scratch, settings: &Settings) -> Result<Self> {
        let (rust_files, other_files) = read_copy(program, scratch)?;
        let study = program.study.as_ref();
        let declared = study.map_or(&[][..], |it| &it.reuse.environment);
        let is_relevant = |name: &String| {
            let is_known = VARIABLES.iter().any(|it| name.starts_with(it));
            (is_known && !name.ends_with("_DIR")) || declared.contains(name)
        };
        let variables = env::vars_os().map(|(name, value)| (name.display().to_string(), value));
        let variables: BTreeMap<_, _> = variables.filter(|it| is_relevant(&it.0)).collect();

        let data = hash(&(other_files, declared_files(program)?));
        let toolchain = hash(&(scratch.stamp(), cargo_settings()));
        let of_cells = hash(&(
            (
                settings.count_failures,
                settings.no_switch,
                settings.no_fork,
            ),
            settings.optimise == Optimise::Never,
            (
                settings.timeout,
                settings.build_timeout,
                settings.memory_mib,
            ),
            program.features.flags(),
            program
                .tested
                .iter()
                .map(|it| &*it.name)
                .collect::<Vec<_>>(),
            study.map(|it| it.hash_of_common_parts()),
        ));
        let of_run = (
            (settings.seed, settings.first_kill, &settings.test_args),
            settings
                .relations
                .iter()
                .map(|it| it.as_str())
                .collect::<Vec<_>>(),
            study.map(|it| it.hash_of_all()),
        );
        let mutants = program.sources.mutations.iter().map(|it| &it.mutant);
        let mutants: Vec<_> = mutants
            .map(|it| (&it.id, &it.name, &it.span, &it.replacement))
            .collect();
        let parts = [
            ("sources", hash(&(&rust_files, data))),
            ("toolchain", toolchain),
            ("environment", hash(&variables)),
            ("settings", hash(&(of_cells, of_run, program.doctests))),
            ("mutants", hash(&mutants)),
        ];
        Ok(Self {
            fingerprint: parts
                .map(|(name, it)| (name.to_owned(), format!("{it:016x}")))
                .into(),
            context: hash(&(data, toolchain, variables, of_cells)),
            doctest_context: hash(&settings.test_args),
            rust_files,
        })
    }

    /// Adds the versions that cargo chose.
    pub fn add_dependencies(&mut self, program: &Program, scratch: &Scratch) -> Result<()> {
        let path = scratch.mirror(&program.root).join("Cargo.lock");
        let lock = hash_file(&path).cannot_use("read", &path)?;
        self.context = hash(&(self.context, lock));
        self.fingerprint
            .insert(DEPENDENCIES.to_owned(), format!("{lock:016x}"));
        Ok(())
    }
}

type Files<T> = BTreeMap<PathBuf, T>;

/// The text of each Rust file, and the hash of each other file that may matter.
fn read_copy(program: &Program, scratch: &Scratch) -> Result<(Files<String>, Files<u64>)> {
    let root = scratch.mirror(&program.root);
    let study = program.study.as_ref();
    let nothing = Globs::default();
    let ignored = study.map_or(&nothing, |it| &it.reuse.ignored);
    let own = study.map(|it| it.own_files()).unwrap_or_default();
    let own: Vec<PathBuf> = own.iter().map(|it| scratch.mirror(it)).collect();
    let mut paths = project_files(&scratch.tree())?;
    paths.retain(|path| !own.iter().any(|it| path.starts_with(it)));

    let (mut rust_files, mut others) = (Files::new(), Vec::new());
    for path in paths {
        let is_rust = path.extension().is_some_and(|it| it == "rs");
        match is_rust.then(|| fs::read_to_string(&path)) {
            Some(Ok(text)) => drop(rust_files.insert(relative(&path, &root), text)),
            _ => others.push(path),
        }
    }
    // Documentation may include the README without spelling its name.
    let packages = program.tested.iter().filter(|_| program.doctests);
    let readmes = packages.filter_map(|it| it.readme()?.canonicalize().ok());
    let mut readmes: Vec<PathBuf> = readmes.map(|it| scratch.mirror(&it)).collect();
    readmes.retain(|_| {
        rust_files
            .values()
            .any(|it| it.contains("CARGO_PKG_README"))
    });
    let mut hashes = Files::new();
    for path in others {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        // Logs and notes collect beside a manifest.
        let is_stray = path.with_file_name("Cargo.toml").exists()
            && !["Cargo.", "rust-toolchain"]
                .iter()
                .any(|it| name.starts_with(it))
            && !rust_files.values().any(|text| text.contains(&*name))
            && !readmes.contains(&path);
        let shown = relative(&path, &root);
        if !is_stray && !ignored.matches(&shown) {
            hashes.insert(shown, hash_file(&path).cannot_use("read", &path)?);
        }
    }
    Ok((rust_files, hashes))
}

fn relative(path: &Path, root: &Path) -> PathBuf {
    let mut up = PathBuf::new();
    for ancestor in root.ancestors() {
        if let Ok(rest) = path.strip_prefix(ancestor) {
            return up.join(rest);
        }
        up.push("..");
    }
    path.to_owned()
}

fn declared_files(program: &Program) -> Result<Vec<(PathBuf, u64)>> {
    let mut hashes = Vec::new();
    for top in program.study.iter().flat_map(|it| &it.reuse.files) {
        top.metadata()
            .cannot_use("read what `files` under [reuse] names:", top)?;
        for path in project_files(top)? {
            hashes.push((
                relative(&path, top),
                hash_file(&path).cannot_use("read", &path)?,
            ));
        }
    }
    Ok(hashes)
}

/// The parts of the user's own cargo config that change a build.
fn cargo_settings() -> Vec<String> {
    let home = crate::cargo::home().unwrap_or_default();
    let text = fs::read_to_string(home.join("config.toml")).unwrap_or_default();
    let config: toml::Table = text.parse().unwrap_or_default();
    let flags = config.get("build").and_then(|it| it.get("rustflags"));
    let tables = ["target", "profile", "env", "patch"].map(|key| config.get(key));
    tables
        .into_iter()
        .chain([flags])
        .flatten()
        .map(ToString::to_string)
        .collect()
}
