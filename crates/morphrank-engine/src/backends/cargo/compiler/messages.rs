//! Reads what cargo printed under `--message-format=json`.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel, DiagnosticSpan};
use cargo_metadata::{Artifact, Message, PackageId};
use serde_json::Value;

use super::recorder::Launch;
use crate::backends::outage;
use crate::progress::COMPILER_LOG;

/// Linkers use these words for what the source lacks, repeats or makes too large.
const SYMBOL_ERRORS: [&str; 9] = [
    "undefined reference",
    "undefined symbol",
    "undefined hidden symbol",
    "unresolved external",
    "duplicate symbol",
    "multiple definition",
    "relocation",
    "will not fit",
    "overflowed by",
];
/// Rust's runtime says the first of these, and rustc the second.
const STACK_OVERFLOW: [&str; 2] = ["has overflowed its stack", "cycle encountered after"];

#[derive(Default)]
pub(crate) struct Messages {
    pub errors: Vec<Diagnostic>,
    /// These lines were not JSON. They are cargo's own errors, and a build script's.
    pub text: Vec<String>,
    pub(crate) executables: HashMap<PathBuf, Artifact>,
    pub(crate) launches: Vec<Launch>,
    pub(crate) products: Products,
}

/// Holds what builds have made, or found ready.
#[derive(Default)]
pub(crate) struct Products {
    /// Holds each artifact by its first file.
    pub artifacts: HashMap<PathBuf, Artifact>,
    /// Holds each build script's package and `OUT_DIR`.
    pub script_folders: BTreeSet<(PackageId, PathBuf)>,
}

impl Products {
    /// Moves all of `other` into this.
    pub fn append(&mut self, other: &mut Self) {
        self.artifacts.extend(other.artifacts.drain());
        self.script_folders.append(&mut other.script_folders);
    }
}

impl Messages {
    pub(crate) fn parse(output: &str) -> Self {
        let mut messages = Self::default();
        for line in output.lines() {
            match serde_json::from_str(line) {
                Ok(Message::CompilerMessage(it)) => {
                    let is_error = matches!(
                        it.message.level,
                        DiagnosticLevel::Error | DiagnosticLevel::Ice
                    );
                    messages.errors.extend(is_error.then_some(it.message));
                }
                Ok(Message::CompilerArtifact(artifact)) => {
                    let made = artifact
                        .filenames
                        .first()
                        .map(|it| (it.into(), artifact.clone()));
                    messages.products.artifacts.extend(made);
                    let executable = artifact.executable.clone().map(PathBuf::from);
                    messages
                        .executables
                        .extend(executable.map(|path| (path, artifact)));
                }
                Ok(Message::BuildScriptExecuted(it)) => {
                    let folders = &mut messages.products.script_folders;
                    folders.insert((it.package_id, it.out_dir.into()));
                }
                Ok(_) => {}
                Err(_) => match Launch::parse(line) {
                    Some(launch) => messages.launches.push(launch),
                    None => messages.text.push(line.to_owned()),
                },
            }
        }
        messages
    }

    pub(crate) fn log(&self) {
        let errors = self.errors.iter().filter_map(|it| it.rendered.as_ref());
        for text in errors.chain(&self.text) {
            log::info!(target: COMPILER_LOG, "{}", text.trim_end());
        }
    }

    /// Gives the first few errors, as the user would see them from cargo.
    pub fn rendered(&self) -> String {
        let mut errors: Vec<&str> = Vec::new();
        for error in self.errors.iter().filter_map(|it| it.rendered.as_deref()) {
            if errors.len() < 3 && !errors.contains(&error) {
                errors.push(error);
            }
        }
        if errors.is_empty() {
            return self.text[self.text.len().saturating_sub(40)..].join("\n");
        }
        errors.concat().trim_end().to_owned()
    }

    /// Gives the line that reports an [outage], if there is one.
    pub(crate) fn outage(&self) -> Option<&str> {
        if self.overflowed_a_stack() {
            return None;
        }
        // An error that points at the source may only quote such words, unless the system's code follows.
        let is_from_system = |it: &&str| it.contains("(os error ") || it.contains("Os { code: ");
        let (unplaced, placed): (Vec<_>, Vec<_>) =
            self.errors.iter().partition(|it| it.spans.is_empty());
        let placed = placed.into_iter().flat_map(lines).filter(is_from_system);
        let text = self.text.iter().map(String::as_str);
        let mut all = unplaced
            .into_iter()
            .flat_map(lines)
            .chain(placed)
            .chain(text);
        all.find(|it| outage::is_reported_by(it))
    }

    /// Endless recursion in a build script or a macro ends with a signal that the source has caused.
    fn overflowed_a_stack(&self) -> bool {
        let says_so = |it: &String| STACK_OVERFLOW.iter().any(|words| it.contains(words));
        self.text.iter().any(says_so)
    }

    /// Tells whether an error points at a place in the source. Such a build fails every time.
    pub(crate) fn has_placed_error(&self) -> bool {
        self.errors.iter().any(|it| !it.spans.is_empty())
    }

    pub(crate) fn has_code(&self, codes: &[&str]) -> bool {
        let mut found = self.errors.iter().flat_map(|it| &it.code);
        found.any(|it| codes.contains(&&*it.code))
    }

    /// Tells whether the failure says anything about the source. A linker's does if it is about a symbol.
    pub(crate) fn blame_the_source(&self) -> bool {
        let names_symbol = |line: &str| {
            SYMBOL_ERRORS
                .iter()
                .any(|it| line.to_lowercase().contains(it))
        };
        let is_about_source = |error: &Diagnostic| match &error.message {
            text if text.starts_with("link") || text.contains("the linker") => {
                lines(error).any(names_symbol)
            }
            text => !text.contains("(os error ") && !text.starts_with("aborting due to"),
        };
        let is_from_build_script = |it: &String| it.contains("failed to run custom build command");
        self.has_placed_error()
            || self.errors.iter().any(is_about_source)
            || self.text.iter().any(is_from_build_script)
            || self.overflowed_a_stack()
    }

    /// Says in one line why the build failed.
    pub fn reason(&self) -> String {
        let from_rustc = self.errors.first().map(|it| &it.message);
        let from_cargo = || self.text.iter().find(|line| line.starts_with("error"));
        from_rustc.or_else(from_cargo).cloned().unwrap_or_default()
    }
}

/// Takes the quoted source out of a long message. A line of the switched source can hold a megabyte
/// of copies, and each of thousands of errors would repeat it.
pub(crate) fn shortened(line: &[u8]) -> Option<Vec<u8>> {
    const LONGEST: usize = 4096;
    fn shorten(value: &mut Value) {
        match value {
            Value::String(text) => text.truncate(text.floor_char_boundary(LONGEST)),
            Value::Array(all) => all.iter_mut().for_each(shorten),
            Value::Object(fields) => {
                if let Some(Value::Array(lines)) = fields.get_mut("text") {
                    lines.clear();
                }
                // A message and its notes say why the build failed, at any place in them.
                let others = fields
                    .iter_mut()
                    .filter(|it| it.0 != "message" || it.1.is_object());
                others.for_each(|it| shorten(it.1));
            }
            _ => {}
        }
    }
    if line.len() <= LONGEST || !line.starts_with(br#"{"reason":"compiler-message""#) {
        return None;
    }
    let mut message: Value = serde_json::from_slice(line).ok()?;
    if message["message"]["spans"]
        .as_array()
        .is_none_or(Vec::is_empty)
    {
        return None;
    }
    shorten(&mut message);
    Some(format!("{message}\n").into_bytes())
}

/// Gives what an error and its notes say, without the source that they quote.
fn lines(error: &Diagnostic) -> impl Iterator<Item = &str> {
    let all = std::iter::once(error).chain(&error.children);
    all.flat_map(|it| it.message.lines())
}

/// Gives every place that `error` points at, and whether it is the primary one. Code that came
/// from a macro also points at the macro's calls.
pub fn places(error: &Diagnostic) -> Vec<(&DiagnosticSpan, bool)> {
    let own = error.spans.iter().map(|span| (span, span.is_primary));
    let in_notes = error
        .children
        .iter()
        .flat_map(|note| &note.spans)
        .map(|span| (span, false));
    let with_calls = |(span, is_primary)| {
        std::iter::successors(Some(span), |it: &&DiagnosticSpan| {
            Some(&it.expansion.as_ref()?.span)
        })
        .map(move |it| (it, is_primary))
    };
    own.chain(in_notes).flat_map(with_calls).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_long_error_loses_its_source_and_keeps_its_place_and_its_words() {
        let (source, words) = ("é".repeat(100_000), "word ".repeat(2_000));
        let span = json!({
            "file_name": "lib.rs", "byte_start": 7, "byte_end": 9, "line_start": 1, "line_end": 1,
            "column_start": 8, "column_end": 10, "is_primary": true,
            "text": [{ "text": source, "highlight_start": 8, "highlight_end": 10 }],
        });
        let error = json!({ "message": words, "level": "error", "spans": [span], "children": [], "rendered": source });
        let target =
            json!({ "name": "a", "kind": ["lib"], "crate_types": ["lib"], "src_path": "lib.rs" });
        let line = format!(
            r#"{{"reason":"compiler-message","package_id":"a","target":{target},"message":{error}}}"#
        );
        let short = String::from_utf8(shortened(line.as_bytes()).unwrap()).unwrap();
        assert!(short.len() < 20_000, "{}", short.len());
        let messages = Messages::parse(&short);
        assert_eq!(messages.reason(), words);
        assert_eq!(places(&messages.errors[0])[0].0.byte_start, 7);
    }
}
