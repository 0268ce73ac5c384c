//! Runs the `morphrank` binary on a temporary copy of a fixture, as a user would.

mod results;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

pub use results::Results;

/// A fixture's manifests have this name, so that cargo ignores them where they are stored.
const STORED_MANIFEST: &str = "Cargo.fixture.toml";

/// A program in a temporary folder, beside its own `TMPDIR` and run folder.
pub struct Fixture {
    folder: TempDir,
    variables: Vec<(String, PathBuf)>,
}

/// How a command ended.
#[derive(Debug)]
pub struct Printed {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Fixture {
    pub fn empty() -> Self {
        let folder = TempDir::new_in(std::env::temp_dir().canonicalize().unwrap()).unwrap();
        for name in ["program", "tmp", "outside"] {
            fs::create_dir(folder.path().join(name)).unwrap();
        }
        Self {
            folder,
            variables: Vec::new(),
        }
    }

    /// Copies `tests/fixtures/NAME`.
    pub fn copy(name: &str) -> Self {
        let fixture = Self::empty();
        let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
        for (path, content) in contents(&stored.join(name)) {
            let Some(content) = content else { continue };
            fixture.write(&path.replace(STORED_MANIFEST, "Cargo.toml"), content);
        }
        fixture
    }

    /// A crate named `fixture`, with this text as `src/lib.rs`.
    pub fn library(source: &str) -> Self {
        let fixture = Self::empty();
        fixture.write("Cargo.toml", manifest("fixture", "2024"));
        fixture.write("src/lib.rs", source);
        fixture
    }

    /// Sets an environment variable for every later command.
    pub fn with_variable(mut self, name: &str, value: impl Into<PathBuf>) -> Self {
        self.variables.push((name.to_owned(), value.into()));
        self
    }

    /// A path in the program.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join("program").join(relative)
    }

    /// A folder that is not copied with the program. Its tests find it in `FIXTURE_OUTSIDE`.
    pub fn outside(&self) -> PathBuf {
        self.folder.path().join("outside")
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Offers version 0.1.0 of a library in the place of crates.io. `more` ends its manifest.
    pub fn vendor(&self, name: &str, more: &str, source: &str) {
        let config = "source.crates-io.replace-with = 'v'\nsource.v.directory = '../vendor'";
        self.write(".cargo/config.toml", config);
        for (file, text) in [
            ("Cargo.toml", &*(manifest(name, "2021") + more)),
            (".cargo-checksum.json", r#"{"files":{}}"#),
            ("src/lib.rs", source),
        ] {
            self.write(&format!("../vendor/{name}/{file}"), text);
        }
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    pub fn append(&self, relative: &str, text: &str) {
        self.write(relative, self.read(relative) + text);
    }

    #[track_caller]
    pub fn replace(&self, relative: &str, old: &str, new: &str) {
        let text = self.read(relative);
        assert_contains(&text, old);
        self.write(relative, text.replacen(old, new, 1));
    }

    /// `morphrank ARGUMENTS`, to be started in the program's folder.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_morphrank"));
        command
            .args(arguments)
            .current_dir(self.path(""))
            .env("TMPDIR", self.folder.path().join("tmp"))
            .env("MORPHRANK_CACHE", self.folder.path().join("cache"))
            .env("FIXTURE_OUTSIDE", self.outside())
            // Either would take the place of the flags in a fixture's own cargo config.
            .env_remove("RUSTFLAGS")
            .env_remove("CARGO_ENCODED_RUSTFLAGS")
            .envs(self.variables.iter().cloned());
        command
    }

    /// The same, with 1 GiB of memory.
    pub fn capped_command(&self, arguments: &[&str]) -> Command {
        let (plain, mut shell) = (self.command(arguments), Command::new("sh"));
        let variables = plain
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?)));
        shell
            .args(["-c", r#"ulimit -d 1048576 && exec "$@""#, "sh"])
            .arg(plain.get_program())
            .args(arguments)
            .current_dir(self.path(""))
            .envs(variables)
            // The stack of each thread counts.
            .env("RAYON_NUM_THREADS", "2");
        shell
    }

    pub fn capped(&self, arguments: &[&str]) -> Printed {
        Printed::by(&mut self.capped_command(arguments))
    }

    /// `line` is the arguments, separated by spaces.
    pub fn git(&self, folder: &str, line: &str) -> String {
        let mut git = Command::new("git");
        git.args([
            "-c",
            "user.name=Fixture",
            "-c",
            "user.email=fixture@example.com",
        ])
        .args(line.split(' '))
        .current_dir(self.path(folder))
        // Inside a git hook, the inherited variables would point at another repository.
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap());
        Printed::by(&mut git).succeeded().stdout
    }

    pub fn morphrank(&self, arguments: &[&str]) -> Printed {
        Printed::by(&mut self.command(arguments))
    }

    /// The entries of `morphrank survivors --json ARGUMENTS`.
    #[track_caller]
    pub fn survivors(&self, arguments: &[&str]) -> Vec<serde_json::Value> {
        let printed = self.morphrank(&[&["survivors", "--json"], arguments].concat());
        serde_json::from_str(&printed.succeeded().stdout).unwrap()
    }

    /// `morphrank run FLAGS`, which must leave the program as it was, and nothing behind.
    #[track_caller]
    pub fn try_run(&self, flags: &[&str]) -> Printed {
        let before = contents(&self.path(""));
        let printed = self.morphrank(&[&["run", "--out", "../run"], flags].concat());
        assert!(
            contents(&self.path("")) == before,
            "the run changed the program"
        );
        self.assert_nothing_is_left();
        printed
    }

    /// The same, for a run that must succeed.
    #[track_caller]
    pub fn run(&self, flags: &[&str]) -> Results {
        let printed = self.try_run(flags).succeeded();
        Results::read(&self.path("../run"), printed)
    }

    /// Waits until the processes of a run that was killed have ended too.
    pub fn wait_for_workers(&self) {
        let started = std::time::Instant::now();
        while !self.processes().is_empty() && started.elapsed().as_secs() < 20 {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        self.assert_nothing_is_left();
    }

    /// A run with another run folder.
    #[track_caller]
    pub fn run_in(&self, folder: &str, flags: &[&str]) -> Results {
        let printed = self.morphrank(&[&["run", "--out", folder], flags].concat());
        Results::read(&self.path(folder), printed.succeeded())
    }

    #[track_caller]
    pub fn assert_nothing_is_left(&self) {
        assert_eq!(self.processes(), [""; 0], "processes are left");
        let left: Vec<_> = fs::read_dir(self.folder.path().join("tmp"))
            .unwrap()
            .collect();
        assert!(left.is_empty(), "temporary files are left: {left:?}");
    }

    /// The command lines of the processes that work in this fixture's folders.
    pub fn processes(&self) -> Vec<String> {
        let all = fs::read_dir("/proc").unwrap().flatten().map(|it| it.path());
        all.filter(|it| fs::read_link(it.join("cwd")).is_ok_and(|it| it.starts_with(&self.folder)))
            .filter_map(|it| fs::read_to_string(it.join("cmdline")).ok())
            .collect()
    }
}

impl Printed {
    pub fn by(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.code, Some(0), "{}{}", self.stdout, self.stderr);
        self
    }

    /// It exited with `code`, and its message holds each of `parts`.
    #[track_caller]
    pub fn assert_fails(&self, code: i32, parts: &[&str]) {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        parts
            .iter()
            .for_each(|part| assert_contains(&self.stderr, part));
    }
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}

/// The manifest of a package with no dependencies.
pub fn manifest(name: &str, edition: &str) -> String {
    format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"{edition}\"\n")
}

/// Everything under `root`: a file's bytes, a link's target, and `None` for a folder.
pub fn contents(root: &Path) -> BTreeMap<String, Option<Vec<u8>>> {
    let mut found = BTreeMap::new();
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            let name = path.strip_prefix(root).unwrap().display().to_string();
            let content = if let Ok(target) = fs::read_link(&path) {
                Some(target.into_os_string().into_encoded_bytes())
            } else if path.is_dir() {
                folders.push(path);
                None
            } else {
                Some(fs::read(path).unwrap())
            };
            found.insert(name, content);
        }
    }
    found
}
