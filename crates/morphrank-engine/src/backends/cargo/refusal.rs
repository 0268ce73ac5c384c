//! Explains why the unmutated program does not build, and whose fault that is.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::compiler::messages::Messages;
use super::configuration::cargo_home;
use super::harness::TEST_TARGET;
use super::invocation::users_command;
use super::program::Program;
use super::program::batches::Batch;
use super::scratch::Scratch;
use crate::Error;
use crate::process::{Exit, SharedSlot, can_confine, run_once};

const LONGEST_TRY: Duration = Duration::from_secs(60 * 60);
/// cargo and rustc say that a file is missing in these words.
const MISSING: [&str; 3] = ["No such file", "file not found", "cannot find the"];

/// `batch` is the call that failed. `messages` are missing if it did not end.
pub(super) fn explain(
    program: &Program,
    scratch: &Scratch,
    batch: &Batch,
    messages: Option<&Messages>,
) -> Error {
    let output = messages.map_or("the build did not end".to_owned(), Messages::rendered);
    if let (Some(messages), Some((config, harness))) = (messages, program.declared()) {
        let in_snippets = harness.explain(config, scratch, &messages.errors);
        if !in_snippets.is_empty() {
            return Error::Input(in_snippets);
        } else if output.contains("morphrank_harness") && !messages.has_placed_error() {
            return Error::NoUsableRelation(format!(
                "declared relations need proptest, and cargo cannot get it:\n\n{output}\n\n\
                 Where cargo reaches its registry, run `cargo add --dev proptest --no-default-features --features std`, \
                 and then `cargo vendor` for vendored sources, or `cargo fetch` to work offline."
            ));
        }
    }
    let flags = batch.shown_flags();
    let flags = Vec::from_iter(flags.split(' ').filter(|it| is_users(it))).join(" ");
    let command = match batch.is_of_doctests() {
        true => format!("cargo test {flags} -- --list"),
        false => format!("cargo test --no-run {flags}").trim_end().to_owned(),
    };
    let is_generated = output.contains(&*scratch.target().to_string_lossy());
    let may_be_the_copy = messages.is_some_and(|it| {
        is_generated || !it.has_placed_error() || MISSING.iter().any(|it| output.contains(it))
    });
    let advice = "The copy holds the workspace, and what its manifests and sources name outside it. \
                  A symbolic link in the workspace brings any other file or folder along.";
    if may_be_the_copy && passes_for_user(program, scratch, batch) {
        return Error::NoUsableRelation(format!(
            "`{command}` passes in your folder, but not in morphrank's copy of it:\n\n{output}\n\n{advice}"
        ));
    }
    let mut hint = String::new();
    if program.tested.len() > program.mutated.len() {
        hint += "--test-package chooses whose tests are built. ";
    }
    if may_be_the_copy {
        hint += &format!("If it does pass, the cause lies in morphrank's copy. {advice}");
    }
    Error::DoesNotBuild {
        command,
        output: output.replace(&*scratch.tree().to_string_lossy(), ""),
        hint: hint.trim_end().to_owned(),
    }
}

/// Only the copy has the target of the declared relations.
fn is_users(flag: &str) -> bool {
    flag.strip_prefix("--test=") != Some(TEST_TARGET)
}

/// Tries the user's own command, but only where it can be kept from writing to their files.
fn passes_for_user(program: &Program, scratch: &Scratch, batch: &Batch) -> bool {
    let try_it = || {
        let folder = tempfile::tempdir_in(scratch.path()).ok()?;
        let (own, slot) = (
            folder.path().to_owned(),
            SharedSlot::new(folder.path(), scratch.forks).ok()?,
        );
        let home = cargo_home().filter(|it| !program.root.starts_with(it));
        slot.set_writable([&own].into_iter().chain(&home)).ok()?;
        slot.controls().confines.store(1, Relaxed);
        slot.wall_millis_limit
            .store(LONGEST_TRY.as_millis() as u64, Relaxed);
        let mut command = users_command(program, scratch, &own.join("target"));
        command
            .args(["--no-run", "--locked"])
            .args(batch.flags().into_iter().filter(|it| is_users(it)))
            .env("TMPDIR", &own);
        log::info!("the copy does not build, so the user's own command is tried");
        Some(run_once(command, &slot, 0).ok()?.0)
    };
    can_confine() && program.root.join("Cargo.lock").is_file() && try_it() == Some(Exit::Code(0))
}
