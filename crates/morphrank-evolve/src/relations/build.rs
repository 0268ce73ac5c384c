//! Compiles a problem's relation server, once: the binary stays in the user's cache folder.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use cargo_metadata::Message;
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use morphrank_engine::Progress;

use super::Source;
use crate::problem::Written;
use crate::random::fingerprint;
use crate::{Error, Result, cannot};

const MAIN: &str = "src/main.rs";
const MAX_ERRORS_SHOWN: usize = 5;

/// Only the snippets are on the hot path, so only they are optimised.
const MANIFEST: &str = r#"
package = { name = "server", version = "0.0.0", edition = "2024" }
dependencies.morphrank_harness.path = "harness"
workspace = {}

[profile.dev]
debug = false
incremental = false
strip = true
package.server = { opt-level = 2, debug-assertions = false, overflow-checks = true }
"#;

/// The version is fixed because the values that a seed gives depend on it.
const HARNESS_MANIFEST: &str = r#"
package = { name = "morphrank_harness", version = "0.0.0", edition = "2021" }
features = { default = ["linked"], linked = [] }
dependencies.proptest = { version = "=1.12.0", default-features = false, features = ["std"] }
"#;

pub(super) fn server(
    source: &Source,
    config: &Written,
    progress: &dyn Progress,
) -> Result<PathBuf> {
    let own = [
        ("Cargo.toml", MANIFEST),
        ("harness/Cargo.toml", HARNESS_MANIFEST),
        ("src/morphrank_requests.rs", include_str!("requests.rs")),
        ("src/morphrank_server.rs", include_str!("server.rs")),
        (MAIN, &source.text),
    ];
    let harness = morphrank_harness::SOURCES.iter();
    let files: Vec<(String, &str)> = (own.into_iter())
        .map(|(name, text)| (name.to_owned(), text))
        .chain(harness.map(|&(name, text)| (format!("harness/src/{name}"), text)))
        .collect();
    let folder = cache_folder()?;
    let binary = folder.join(format!("server-{}", fingerprint(&format!("{files:?}"))));
    if binary.is_file() {
        return Ok(binary);
    }

    progress.phase("compiling the relations", None);
    // All problems share one package, so that its dependencies are built once.
    let _lock = fs::create_dir_all(&folder)
        .and_then(|()| File::create(folder.join("lock")))
        .and_then(|lock| lock.lock().map(|()| lock))
        .map_err(cannot(
            "use the cache folder (set XDG_CACHE_HOME to move it)",
            &folder,
        ))?;
    for (name, text) in files {
        let path = folder.join(name);
        if fs::read_to_string(&path).ok().as_deref() != Some(text) {
            fs::create_dir_all(path.parent().unwrap_or(&folder))
                .and_then(|()| fs::write(&path, text))
                .map_err(cannot("write", &path))?;
        }
    }
    let built = executable(&cargo_build(&folder)?, source, config)?;
    let partial = binary.with_extension("partial");
    fs::copy(built, &partial)
        .and_then(|_| fs::rename(&partial, &binary))
        .map_err(cannot("write", &binary))?;
    Ok(binary)
}

fn cache_folder() -> Result<PathBuf> {
    let named = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let folder =
        (named.filter(|it| it.is_absolute())).or_else(|| Some(env::home_dir()?.join(".cache")));
    let problem = "there is no folder to compile the relations in; set XDG_CACHE_HOME";
    Ok(folder
        .ok_or_else(|| Error::Input(problem.to_owned()))?
        .join("morphrank/evolve"))
}

fn cargo_build(folder: &Path) -> Result<Output> {
    let cargo = PathBuf::from(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    Command::new(&cargo)
        .args(["build", "--message-format=json", "--target-dir=target"])
        .current_dir(folder)
        .output()
        .map_err(cannot("compile the relations, which needs", &cargo))
}

fn executable(output: &Output, source: &Source, config: &Written) -> Result<PathBuf> {
    let (mut executable, mut explained, mut others) = (None, Vec::new(), String::new());
    for message in Message::parse_stream(&output.stdout[..]).flatten() {
        match message {
            Message::CompilerArtifact(it) => executable = it.executable.or(executable),
            Message::CompilerMessage(it) if it.message.level == DiagnosticLevel::Error => {
                let text = explain(&it.message, source, config);
                explained.extend(text.filter(|it| !explained.contains(it)));
                others.extend(it.message.rendered);
            }
            _ => {}
        }
    }
    explained.truncate(MAX_ERRORS_SHOWN);
    match executable {
        Some(path) if output.status.success() => Ok(path.into()),
        _ if explained.is_empty() => Err(Error::Input(format!(
            "cargo cannot build the relations of {}:\n{others}{}",
            config.path.display(),
            String::from_utf8_lossy(&output.stderr).trim_end()
        ))),
        _ => Err(Error::Input(explained.join("\n"))),
    }
}

/// The error at the user's line; `None` if it is at none.
fn explain(error: &Diagnostic, source: &Source, config: &Written) -> Option<String> {
    let mut spans: Vec<_> = error.spans.iter().collect();
    // rustc would have the generated closure annotated; the user's line is where the type is used.
    let needs_type = error.code.as_ref().is_some_and(|it| it.code == "E0282");
    let hint = "; give the numbers in `param` a type, as in `0..9i32`";
    let message = error.message.clone() + if needs_type { hint } else { "" };
    spans.sort_by_key(|span| span.is_primary == needs_type);
    // Code that came from a macro also points at the macro's call.
    let with_calls = (spans.into_iter()).flat_map(|span| {
        std::iter::successors(Some(span), |it| Some(&it.expansion.as_ref()?.span))
    });
    with_calls
        .filter(|span| span.file_name == MAIN)
        .find_map(|span| {
            let quoted = source.quoted(config, span.line_start, &message)?;
            Some(
                span.label
                    .iter()
                    .fold(quoted, |text, label| text + "\n    " + label),
            )
        })
}
