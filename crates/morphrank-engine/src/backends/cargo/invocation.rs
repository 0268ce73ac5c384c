//! Makes the command that builds the copy as the user's own `cargo test` would.
//!
//! cargo starts in the user's folder, and so finds the same config and toolchain, and resolves their
//! paths in the same way. Only the manifest that it is given lies in the copy.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use toml::Value;

use super::compiler::wrapper;
use super::configuration::{ConfigFile, cargo_home};
use super::harness::relayed;
use super::program::Program;
use super::scratch::Scratch;
use super::{roles, warm_start};
use crate::Result;
use crate::backends::variables::keep_checks_on;
use crate::error::IoContext;
use crate::files::listing::without_dots;
use crate::process::launcher;

pub(super) fn cargo_program() -> OsString {
    env::var_os("CARGO").unwrap_or_else(|| OsString::from("cargo"))
}

/// Gives `cargo test` in the user's folder, with all that it builds going to `target`.
pub(super) fn users_command(program: &Program, scratch: &Scratch, target: &Path) -> Command {
    let mut command = cargo(program, scratch, "test");
    // Flags, unlike variables, do not reach a cargo that a build script starts.
    command
        .arg("--target-dir")
        .arg(target)
        .arg(format!("--config=build.build-dir={}", quoted(target)));
    command
}

/// Gives `cargo tree` for the packages and features of the copy's builds.
pub(super) fn tree_command(program: &Program, scratch: &Scratch) -> Command {
    let mut command = cargo(program, scratch, "tree");
    lead_to_copy(&mut command, program, scratch);
    command
        .args(program.tree_flags())
        // This command takes no `--target-dir`, but would keep there what rustc says of itself.
        .env("CARGO_CACHE_RUSTC_INFO", "0")
        .envs([("RUSTC_WRAPPER", ""), ("RUSTC_WORKSPACE_WRAPPER", "")]);
    command
}

fn cargo(program: &Program, scratch: &Scratch, subcommand: &str) -> Command {
    let mut command = launcher::command(scratch.path(), cargo_program());
    command
        .current_dir(&program.start)
        .args([subcommand, "--quiet", "--color=never"])
        // A relative home would differ from folder to folder.
        .envs(
            env::var_os("CARGO_HOME")
                .and(cargo_home())
                .map(|it| ("CARGO_HOME", it)),
        );
    command
}

/// Gives the command that builds the copy, and prints how each test binary would be started.
pub(super) fn command(program: &Program, scratch: &Scratch) -> Result<Command> {
    let (folder, roles) = (scratch.path(), launcher::roles_folder(scratch.path()));
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(env::split_paths(&path).chain([roles.clone()]));
    let path = path
        .map_err(std::io::Error::other)
        .cannot_use("put on the PATH", &roles)?;
    let profile = Value::from(program.arguments.profile.as_deref().unwrap_or("test"));
    let debug = (!warm_start::keeps_debug_info(scratch)).then_some("debug");
    // Link-time optimisation would leave two copies of the runtime.
    let lean = debug
        .into_iter()
        .chain(["lto"])
        .map(|key| format!("--config=profile.{profile}.{key}=false"));
    let mut command = users_command(program, scratch, &scratch.target());
    lead_to_copy(&mut command, program, scratch);
    command
        .arg("--message-format=json")
        .args(lean)
        .env(scratch.platform.runner_variable(), roles::RECORDER)
        .env("PATH", path)
        .env("CARGO_INCREMENTAL", "1")
        .env("RUSTC_WRAPPER", launcher::role_path(folder, roles::RELAY))
        .env(
            "RUSTC_WORKSPACE_WRAPPER",
            launcher::role_path(folder, roles::WRAPPER),
        );
    keep_checks_on(&mut command);
    if program.uses_library() {
        command.env(wrapper::LIBRARY_VARIABLE, relayed::root_file(scratch));
    }
    Ok(command)
}

/// Gives cargo the copy's manifest. It also leads the config's patches, and its variables that name a
/// place in the workspace, to the copy.
fn lead_to_copy(command: &mut Command, program: &Program, scratch: &Scratch) {
    let mut settings = BTreeMap::new();
    let entries =
        |table: Option<&Value>| table.and_then(Value::as_table).cloned().unwrap_or_default();
    for file in ConfigFile::all(&program.start) {
        let mut redirect = |key: String, written: &str| {
            let in_copy = scratch.mirror(&file.base().join(written));
            // Build scripts may rely on the slash that cargo puts after an empty path.
            let in_copy = if written.is_empty() {
                in_copy.join("")
            } else {
                in_copy
            };
            settings.entry(key).or_insert(quoted(&in_copy));
        };
        for (registry, patches) in entries(file.table.get("patch")) {
            for (name, patch) in entries(Some(&patches)) {
                let key = format!(
                    "patch.{}.{}.path",
                    Value::from(&*registry),
                    Value::from(name)
                );
                patch
                    .get("path")
                    .and_then(Value::as_str)
                    .inspect(|it| redirect(key, it));
            }
        }
        for (name, variable) in entries(file.table.get("env")) {
            let is_relative = variable.get("relative") == Some(&Value::Boolean(true));
            let (value, key) = variable
                .get("value")
                .map_or((&variable, ""), |it| (it, ".value"));
            if let Some(written) = value.as_str()
                && (is_relative || Path::new(written).is_absolute())
                && without_dots(&file.base().join(written)).starts_with(&program.root)
            {
                redirect(format!("env.{}{key}", Value::from(name)), written);
            }
        }
    }
    command
        .arg("--manifest-path")
        .arg(scratch.mirror(&program.start).join("Cargo.toml"))
        .args(
            settings
                .iter()
                .map(|(key, value)| format!("--config={key}={value}")),
        );
}

fn quoted(path: &Path) -> String {
    Value::from(path.display().to_string()).to_string()
}
