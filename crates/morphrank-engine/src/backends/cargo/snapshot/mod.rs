//! Hashes everything that a run's results rest on.
//!
//! Inputs become known in three steps. The copy's files and the settings are hashed before the
//! build. The build shows what cargo tracks. The builds and the cells show which files they open.
//!
//! Two kinds of file count for all cells only if they are read as data: Rust files, which are
//! otherwise divided among the cells, and [loose] files, which otherwise count for none.

mod freshness;
mod loose;
mod settings;
mod spelled;
mod tracked;
mod versions;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs};

use morphrank_mutate::{Globs, hash};

use self::loose::LooseFiles;
use self::spelled::Spelled;
use self::tracked::Tracked;
use super::compiler::messages::Products;
use super::configuration::cargo_home;
use super::library_package;
use super::program::Program;
use super::scratch::{Readers, Scratch};
use crate::Result;
use crate::backend::{Built, Dependencies, Input, InputKind, LateFiles};
use crate::files::listing::{Entry, files_in, hash_entries, hash_tree, relative, without_dots};

/// Holds something of each file, by its name, which is its path from the workspace's root.
pub(super) type Files<T> = BTreeMap<PathBuf, T>;

#[derive(Default)]
pub(crate) struct Snapshot {
    /// This is the user's workspace.
    original: PathBuf,
    /// This is its copy.
    root: PathBuf,
    /// Holds the Rust files as they were before the first build.
    pub rust_files: Files<String>,
    /// Holds a hash of each Rust file and loose file.
    watched: Files<u64>,
    /// Where opens cannot be seen, these files are taken to be read.
    suspects: BTreeSet<PathBuf>,
    logs: BTreeSet<PathBuf>,
    /// This is a hash of the inputs that are known before the build, and count for all cells.
    pub common: u64,
    /// These files are known to be read as data, once the program is built.
    data: BTreeSet<PathBuf>,
    /// These are the files that had been read when the relations had first run unmutated.
    read_unmutated: OnceLock<BTreeSet<PathBuf>>,
}

impl Snapshot {
    /// Also gives the inputs that are known before the build. The copy must be as the user wrote it.
    pub fn take(program: &Program, scratch: &Scratch) -> Result<(Self, Vec<Input>)> {
        let mut snapshot = Self {
            original: program.root.clone(),
            root: scratch.mirror(&program.root),
            ..Self::default()
        };
        let mut inputs = snapshot.read_copy(program, scratch)?;
        inputs.extend(settings::inputs(program));
        inputs.extend([
            Input::new(
                InputKind::Toolchain,
                "the compiler, or the code that morphrank links in",
                &scratch.stamp(),
            ),
            Input::new(InputKind::Settings, "--doctests", &program.doctests).itemised(),
        ]);
        if let Some(config) = program.config.as_ref().filter(|it| it.has_settings()) {
            let setting = |hash: u64| Input::new(InputKind::Settings, Input::CONFIG, &hash);
            inputs.push(setting(config.hash_of_common_parts()));
            inputs.push(setting(config.hash_of_all()).itemised());
            inputs.extend(Input::named_files(&config.reuse)?);
            let declared = &config.reuse.environment;
            inputs.extend(Input::variables(|name| {
                declared.iter().any(|it| it == name)
            }));
        }
        snapshot.common = Input::hash_common(&inputs);
        Ok((snapshot, inputs))
    }

    /// Gives the inputs of the copy's files, links and empty folders.
    fn read_copy(&mut self, program: &Program, scratch: &Scratch) -> Result<Vec<Input>> {
        let config = program.config.as_ref();
        let nothing = Globs::default();
        let ignored = config.map_or(&nothing, |it| &it.reuse.ignored);
        let own = config.map(|it| it.own_files()).unwrap_or_default();
        let own: Vec<PathBuf> = own.iter().map(|it| scratch.mirror(it)).collect();
        // Our own text is compiled in the library's place.
        let replaced =
            library_package::folders(&program.metadata).filter(|_| program.uses_library());
        let replaced = Vec::from_iter(replaced.map(|it| scratch.mirror(&it)));
        let is_no_input = |path: &Path| {
            path.ends_with(".git")
                || (is_rust(path) && replaced.iter().any(|it| path.starts_with(it)))
                || own.iter().any(|it| it == path)
                || (!is_rust(path) && ignored.matches(&self.name(path)) && !is_real_folder(path))
        };
        let entries = hash_entries(&scratch.tree(), &self.root, is_no_input)?;

        let (mut inputs, mut others) = (Vec::new(), Vec::<(PathBuf, Entry)>::new());
        for entry in entries {
            let name = self.name(&entry.path);
            let is_code = is_rust(&name) && entry.content.is_some();
            if let Some(Ok(text)) = is_code.then(|| fs::read_to_string(&entry.path)) {
                let shown = name.display().to_string();
                inputs.push(Input::new(InputKind::Sources, &shown, &text).itemised());
                inputs.push(Input::new(InputKind::Machine, shown, &entry.details));
                self.watched.insert(name.clone(), entry.whole());
                self.rust_files.insert(name, text);
            } else if !ignored.matches(&name) && !self.only_looks_empty(&name, &entry) {
                others.push((name, entry));
            }
        }
        let loose = LooseFiles::new(Spelled(&self.rust_files), &self.root, scratch)?;
        for (name, entry) in others {
            let shown = name.display().to_string();
            if !loose.holds(&entry) {
                inputs.push(Input::of_entry(shown, &entry));
                continue;
            }
            inputs.extend(loose.inputs(&shown, &entry));
            self.logs
                .extend(loose.is_log(&entry.path).then(|| name.clone()));
            self.watched.insert(name, entry.whole());
        }
        if loose.uses_files {
            let names = self.watched.keys().filter(|it| !self.logs.contains(*it));
            self.suspects = names.cloned().collect();
        }
        Ok(inputs)
    }

    /// Tells whether this is a folder that holds only what is no input, such as run folders, or one
    /// that only the copy has.
    fn only_looks_empty(&self, name: &Path, entry: &Entry) -> bool {
        let original = fs::read_dir(self.original.join(name));
        is_real_folder(&entry.path) && !original.is_ok_and(|mut it| it.next().is_none())
    }

    pub fn is_of_same_files(&self, other: &Self) -> bool {
        let watched = |of: &Self| {
            Vec::from_iter(
                of.watched
                    .iter()
                    .filter(|it| !self.logs.contains(it.0))
                    .map(|it| hash(&it)),
            )
        };
        self.common == other.common && watched(self) == watched(other)
    }

    /// Makes sure that the build is of these inputs, and starts to watch what it and the cells open.
    pub fn begin_build(&mut self, scratch: &Scratch) -> Result<()> {
        self.data = freshness::check(self, scratch)?;
        let readers = |name: &PathBuf| match self.rust_files.contains_key(name) {
            true => (self.in_copy(name), Readers::Cells),
            false => (self.in_copy(name), Readers::All),
        };
        let mut watched: HashMap<PathBuf, Readers> = self.watched.keys().map(readers).collect();
        let above = self.root.ancestors();
        for folder in above.take_while(|it| it.starts_with(scratch.tree())) {
            let of_git = files_in(&folder.join(".git"), |_| false)?;
            watched.extend(of_git.into_iter().map(|it| (it, Readers::Cells)));
        }
        scratch.reads.start(watched, scratch.forks);
        Ok(())
    }

    /// Adds to `built` the inputs that the build has shown.
    pub fn end_build(
        &mut self,
        program: &Program,
        scratch: &Scratch,
        products: &Products,
        built: &mut Built,
    ) -> Result<()> {
        let opened = Vec::from_iter(scratch.reads.opened().0.iter().map(|it| self.name(it)));
        self.data.extend(opened);
        versions::add_to(built, &self.root)?;

        let mut tracked = Tracked::read(products, &self.root);
        for name in Spelled(&self.rust_files).variables() {
            if program.doctests {
                tracked.add_variable(name, true);
            }
        }
        for (name, &is_local) in &tracked.variables {
            // What a dependency tracks, such as the C compiler, belongs to the machine.
            let kind = match is_local && !["PATH", "HOME", "PWD"].contains(&name.as_str()) {
                true => InputKind::Environment,
                false => InputKind::Machine,
            };
            built.inputs.push(self.input(kind, &format!("${name}")));
        }
        let (home, mut outside) = (cargo_home(), Vec::new());
        for path in tracked.compiled.union(&tracked.named) {
            let name = match path.starts_with(scratch.tree()) {
                true => Some(self.name(path)).filter(|it| is_of_git(it)),
                false if path.starts_with(scratch.path()) => None,
                false if home.as_ref().is_some_and(|it| path.starts_with(it)) => None,
                false => Some(path.clone()),
            };
            if let Some(name) = name {
                let input = self.input(InputKind::Machine, &name.to_string_lossy());
                built.inputs.push(input);
                outside.extend(name.is_absolute().then_some(name));
            }
        }
        freshness::record(self, scratch, self.data.clone(), outside)?;
        let data = self.data_of_build(program, scratch, &tracked);
        self.data.extend(data);
        Ok(())
    }

    /// Gives the watched files that the build may have read as data.
    fn data_of_build(
        &self,
        program: &Program,
        scratch: &Scratch,
        tracked: &Tracked,
    ) -> Vec<PathBuf> {
        let spelled = Spelled(&self.rust_files);
        let targets = program.metadata.packages.iter().flat_map(|it| &it.targets);
        let roots = targets.map(|it| self.name(&scratch.mirror(it.src_path.as_ref())));
        let mutated = program.sources.files.iter().map(|it| (&it.path).into());
        let modules: HashSet<PathBuf> = roots.chain(mutated).collect();
        let rust_data = HashSet::<&Path>::from_iter(spelled.rust_data(|it| modules.contains(it)));
        let readers = Vec::from_iter(tracked.silent_readers.iter().map(|it| self.name(it)));
        let reads_source = spelled.may_read_source(readers.iter().map(PathBuf::as_path));
        let is_data = |name: &&PathBuf| {
            let path = self.in_copy(name);
            let is_in_named_folder = path.ancestors().any(|it| tracked.named.contains(it));
            let is_compiled_as_data = match self.rust_files.contains_key(*name) {
                true => reads_source || rust_data.contains(name.as_path()),
                false => tracked.compiled.contains(&path),
            };
            is_compiled_as_data
                || tracked.named.contains(&path)
                || (is_in_named_folder && !self.logs.contains(*name))
        };
        self.watched.keys().filter(is_data).cloned().collect()
    }

    /// Adds the files that are read as data. It is called once the relations have run unmutated.
    pub fn add_reads(&self, scratch: &Scratch, dependencies: &mut Dependencies) {
        let read = self.read_unmutated.get_or_init(|| {
            let opened = scratch
                .reads
                .opened()
                .0
                .into_iter()
                .map(|it| self.name(&it));
            opened.chain(self.data.iter().cloned()).collect()
        });
        self.add_files(read, scratch, dependencies);
    }

    /// Adds the files that the build has read as data. It is called before any relation has run.
    pub fn add_early_reads(&self, scratch: &Scratch, dependencies: &mut Dependencies) {
        self.add_files(&self.data, scratch, dependencies);
        let Some(LateFiles { all, opened }) = dependencies.late_files.take() else {
            return;
        };
        // git's files have no hashes, so a read of one gives a hash that no later run can match.
        let (reads, root) = (scratch.reads.clone(), self.root.clone());
        let has_read_git = move || {
            reads
                .opened()
                .0
                .iter()
                .any(|it| is_of_git(&relative(it, &root)))
        };
        let opened = Box::new(move || {
            opened()
                .into_iter()
                .chain(has_read_git().then_some(0))
                .collect()
        });
        dependencies.late_files = Some(LateFiles { all, opened });
    }

    /// Counts the late files with these hashes as opened.
    pub fn note_opened(&self, scratch: &Scratch, files: &[u64]) {
        let files = HashSet::<&u64>::from_iter(files);
        let names = self
            .watched
            .keys()
            .filter(|it| files.contains(&self.identity(it)));
        scratch.reads.add(names.map(|it| self.in_copy(it)));
    }

    /// Hashes the files that the build has read as data.
    pub fn hash_of_data(&self) -> u64 {
        hash(&Vec::from_iter(
            self.data.iter().map(|it| self.identity(it)),
        ))
    }

    fn identity(&self, name: &PathBuf) -> u64 {
        hash(&(name, self.hash_of_file(name)))
    }

    /// Every cell depends on the files that were `read`. The others are late files.
    fn add_files(
        &self,
        read: &BTreeSet<PathBuf>,
        scratch: &Scratch,
        dependencies: &mut Dependencies,
    ) {
        let may_have_missed = scratch.reads.opened().1;
        let suspects = self.suspects.iter().filter(|_| may_have_missed);
        let common = BTreeSet::from_iter(read.iter().chain(suspects));
        let hashes = Vec::from_iter(common.iter().map(|it| self.identity(it)));
        dependencies.common = hash(&(dependencies.common, hashes));

        let others = self.watched.keys().filter(|it| !common.contains(it));
        let others: Files<u64> = others
            .map(|it| (self.in_copy(it), self.identity(it)))
            .collect();
        let reads = scratch.reads.clone();
        dependencies.late_files = Some(LateFiles {
            all: others.values().copied().collect(),
            opened: Box::new(move || match reads.opened() {
                (_, true) if !may_have_missed => others.values().copied().collect(),
                (opened, _) => {
                    Vec::from_iter(opened.iter().filter_map(|it| others.get(it).copied()))
                }
            }),
        });
    }

    /// Gives an input for each file that was read unmutated, and that is no full input already.
    pub fn inputs_read(&self) -> Vec<Input> {
        let read = self.read_unmutated.get().into_iter().flatten();
        let input = |name: &PathBuf| match self.watched.contains_key(name) {
            true => self.input(InputKind::Sources, &name.to_string_lossy()),
            false => self.input(InputKind::Machine, &name.to_string_lossy()),
        };
        let others = read.filter(|it| !self.rust_files.contains_key(*it));
        others.map(input).collect()
    }

    /// Hashes what `name` stands for now. It is a file, a folder, or `$` and a variable.
    pub fn input(&self, kind: InputKind, name: &str) -> Input {
        match name.strip_prefix('$') {
            Some(variable) => Input::new(kind, name, &env::var_os(variable)),
            None if kind == InputKind::Sources => {
                // Shards must agree in this, so the file's mode stays out of it.
                let content = fs::read(self.original.join(name)).ok();
                Input::new(kind, name, &content).with_details(self.hash_of_file(name.as_ref()))
            }
            None => Input::new(kind, name, &self.hash_of_file(name.as_ref())),
        }
    }

    fn hash_of_file(&self, name: &Path) -> u64 {
        let elsewhere = || hash(&hash_tree(&self.original.join(name)).ok());
        self.watched.get(name).copied().unwrap_or_else(elsewhere)
    }

    fn name(&self, in_copy: &Path) -> PathBuf {
        relative(in_copy, &self.root)
    }

    fn in_copy(&self, name: &Path) -> PathBuf {
        without_dots(&self.root.join(name))
    }
}

fn is_rust(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "rs")
}

fn is_real_folder(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|it| it.is_dir())
}

fn is_of_git(path: &Path) -> bool {
    path.iter().any(|it| it == ".git")
}
