//! `morphrank evolve`, run as a user runs it.

mod bad_input;
mod searching;
mod study;

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

const MANUAL: &str = include_str!("../../../../docs/evolving.md");

/// The manual's first block of code in this language.
fn example(language: &str) -> &'static str {
    let (_, rest) = MANUAL.split_once(&format!("```{language}\n")).unwrap();
    rest.split_once("```").unwrap().0
}

/// A scratch folder with the manual's example, `distance.toml`, and the shipped problems.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        let shipped = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../config/evolve");
        for entry in fs::read_dir(shipped).unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), folder.0.path().join(entry.file_name())).unwrap();
        }
        folder.write("distance.toml", example("toml"));
        folder.write("distance.csv", example("csv"));
        folder
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    #[track_caller]
    fn edit(self, name: &str, old: &str, new: &str) -> Self {
        let text = self.read(name);
        assert!(text.contains(old), "`{old}` is not in {name}");
        self.write(name, &text.replacen(old, new, 1));
        self
    }

    /// `line` is the arguments, separated by spaces.
    fn morphrank(&self, line: &str) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_morphrank"));
        command.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
        command
            .args(line.split(' '))
            .current_dir(&self.0)
            .output()
            .unwrap()
    }

    #[track_caller]
    fn text(&self, line: &str) -> String {
        let Output {
            status,
            stdout,
            stderr,
        } = self.morphrank(line);
        assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    #[track_caller]
    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{line} --json"))).unwrap()
    }

    /// It ends before any search, with a message that holds each of `parts`.
    #[track_caller]
    fn refuses(&self, line: &str, parts: &[&str]) -> String {
        let output = self.morphrank(line);
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(1), "{message}");
        assert!(output.stdout.is_empty());
        for part in parts {
            assert!(message.contains(part), "`{part}` is not in:\n{message}");
        }
        message
    }
}
