//! Adds the runtime to each of the workspace's crates, and caps their lints.
//!
//! `RUSTFLAGS` could do the same, but would discard the user's own flags and reach dependencies.

use std::collections::HashSet;
use std::convert::Infallible;
use std::env::consts::EXE_EXTENSION;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use morphrank_mutate::MARKER_PREFIX;

use super::call::Call;
use super::{placeholder, runtime};
use crate::backends::cargo::roles;
use crate::error::IoContext;
use crate::process::{force_remove, replace_process};
use crate::{Error, Result};

/// This is set for builds that will be repeated with small changes.
pub(crate) const INCREMENTAL_VARIABLE: &str = "MORPHRANK_INCREMENTAL";
pub(crate) const OPTIMISE_VARIABLE: &str = "MORPHRANK_OPTIMISE";
pub(crate) const DEBUG_VARIABLE: &str = "MORPHRANK_DEBUG";
/// This lists the crates whose optimised LLVM code is wanted.
pub(crate) const PROVE_VARIABLE: &str = "MORPHRANK_PROVE";
/// This names the file that is compiled in the place of the program's own copy of the harness library.
pub(crate) const LIBRARY_VARIABLE: &str = "MORPHRANK_LIBRARY";
/// This is set while cargo only lists the units of a build.
pub(crate) const PLAN_VARIABLE: &str = "MORPHRANK_PLAN";

/// A file with one of these extensions records a fact about a crate.
const LIBTEST: &str = "libtest";
const STATIC: &str = "static";

/// Passes any call of the compiler on. A crate outside the workspace may use a mutated one, so it
/// must be able to find the runtime.
pub(crate) fn relay(scratch: &Path, program: &OsStr, arguments: &[OsString]) -> Result<Infallible> {
    let call = Call::new(arguments);
    let is_library = call.value("--crate-name") == Some("morphrank_harness");
    let library = std::env::var_os(LIBRARY_VARIABLE).filter(|_| is_library);
    let mut command = Command::new(program);
    // A macro may start a cargo of its own.
    command.env_remove(placeholder::VARIABLE);
    command.args(arguments.iter().map(|it| match &library {
        Some(ours) if Path::new(it).ends_with("src/lib.rs") => ours,
        _ => it,
    }));
    let compiles = call.words.contains(&"--out-dir");
    let is_in_a_file = (arguments.iter()).any(|it| it.as_encoded_bytes().starts_with(b"@"));
    if (compiles || is_in_a_file) && std::env::var_os(PLAN_VARIABLE).is_some() {
        return Err(Error::Input("this build is only planned".to_owned()));
    }
    let is_for_workspace = Path::new(program).file_stem() == Some(roles::WRAPPER.as_ref());
    if compiles && !is_for_workspace {
        if placeholder::answer(program, &call)? {
            std::process::exit(0);
        }
        let target = call.value("--target");
        let folder = runtime::folder(scratch, target);
        command.arg(format!("-Ldependency={}", folder.display()));
        if library.is_some() {
            let runtime = runtime::library(scratch, program, target)?;
            runtime::add(&mut command, &runtime, target, false);
        }
    }
    Err(replace_process(&mut command)).cannot_use("start", Path::new(program))
}

pub(crate) fn compile(scratch: &Path, rustc: &OsStr, arguments: &[OsString]) -> Result<Infallible> {
    // cargo puts a command that is too long for the system into a file, one argument on each line.
    let file = match arguments {
        [only] => only.to_str().and_then(|it| it.strip_prefix('@')),
        _ => None,
    };
    let mut command = match file.map(Path::new) {
        None => amended(scratch, rustc, arguments)?,
        Some(file) => {
            let text = fs::read_to_string(file).cannot_use("read", file)?;
            let whole = amended(
                scratch,
                rustc,
                &Vec::from_iter(text.lines().map(Into::into)),
            )?;
            let lines = Vec::from_iter(whole.get_args()).join(OsStr::new("\n"));
            fs::write(file, lines.as_encoded_bytes()).cannot_use("write", file)?;
            let mut short = Command::new(rustc);
            short.args(arguments);
            short
        }
    };
    Err(replace_process(&mut command)).cannot("start rustc")
}

fn amended(scratch: &Path, rustc: &OsStr, arguments: &[OsString]) -> Result<Command> {
    let call = Call::new(arguments);
    let (words, value) = (&call.words, |flag| call.value(flag));
    let mut command = Command::new(rustc);
    let (Some(name), Some((unit, out_dir))) = (value("--crate-name"), call.outputs()) else {
        // cargo is asking about the compiler.
        command.args(arguments);
        return Ok(command);
    };

    record_unit(
        scratch,
        &unit,
        Path::new(out_dir),
        [
            (LIBTEST, words.contains(&"--test")),
            (STATIC, links_statically(words)),
        ],
    )?;

    let code = Path::new(out_dir).join(format!("{unit}.ll"));
    force_remove(&code).cannot_use("remove", &code)?;

    let is_incremental = std::env::var_os(INCREMENTAL_VARIABLE).is_some();
    // The first `--cap-lints` wins, and `-C lto` would leave two copies of the runtime.
    let is_unwanted = |setting: &OsString| {
        let setting = setting.to_string_lossy();
        setting.starts_with("lto")
            || setting.starts_with("debuginfo=")
            || (!is_incremental && setting.starts_with("incremental="))
    };
    let mut rest = arguments.iter().peekable();
    while let Some(argument) = rest.next() {
        let is_dropped = (argument == "-C" && rest.next_if(|it| is_unwanted(it)).is_some())
            || (argument == "--cap-lints" && rest.next().is_some())
            || argument.to_string_lossy().starts_with("--cap-lints=");
        command.args((!is_dropped).then_some(argument));
    }

    let sets = |option: &str| {
        words
            .iter()
            .any(|it| it.trim_start_matches("-C").starts_with(option))
    };
    if std::env::var_os(DEBUG_VARIABLE).is_some() {
        command.args(["-Cdebuginfo=2", "-Cstrip=none"]);
    } else if sets("debuginfo=") && !sets("strip") {
        // The dependencies may have debug info, which would slow every link down.
        command.arg("-Cstrip=debuginfo");
    }
    let is_proving =
        std::env::var(PROVE_VARIABLE).is_ok_and(|it| it.split(',').any(|it| it == name));
    let has_level = sets("opt-level") || words.contains(&"-O");
    if is_proving {
        command.args(["-Copt-level=3", "-Ccodegen-units=1", "--emit=llvm-ir"]);
    } else if std::env::var_os(OPTIMISE_VARIABLE).is_some() && !has_level {
        // At level 1, generic code would be taken from the unoptimised dependencies.
        command.arg("-Copt-level=2");
    }
    if (is_proving || std::env::var_os(OPTIMISE_VARIABLE).is_some()) && !has_level {
        // Their default follows the level, and that of overflow checks follows theirs.
        command.args((!sets("debug-assertions")).then_some("-Cdebug-assertions=on"));
    }

    let runtime = runtime::library(scratch, rustc, value("--target"))?;
    let is_linked = words.contains(&"--test") || value("--crate-type").is_none_or(|it| it == "bin");
    runtime::add(&mut command, &runtime, value("--target"), is_linked);
    Ok(command)
}

/// Only on Linux does the runtime look up functions of the C library.
fn links_statically(words: &[&str]) -> bool {
    let last_choice = words.iter().rev().find(|it| it.contains("crt-static"));
    let is_musl = words.iter().any(|it| it.ends_with("-linux-musl"));
    cfg!(target_os = "linux") && last_choice.map_or(is_musl, |it| it.contains("+crt-static"))
}

fn record_unit(scratch: &Path, unit: &str, out_dir: &Path, facts: [(&str, bool); 2]) -> Result<()> {
    let folder = scratch.join("units");
    let dep_info = out_dir.join(format!("{unit}.d"));
    let record = |(name, holds): (&str, bool)| match (folder.join(format!("{unit}.{name}")), holds)
    {
        (marker, true) => fs::write(marker, ""),
        (marker, false) => force_remove(&marker),
    };
    fs::create_dir_all(&folder)
        .and_then(|()| fs::write(folder.join(unit), dep_info.as_os_str().as_encoded_bytes()))
        .and_then(|()| facts.into_iter().try_for_each(record))
        .cannot_use("write in", &folder)
}

/// Lists the records of the crates that were compiled, each with the path of its dep-info file.
fn units(scratch: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(scratch.join("units")).into_iter().flatten();
    let paths = entries.flatten().map(|entry| entry.path());
    paths.filter(|path| path.extension().is_none())
}

/// An earlier run may have built with other features, and so with other markers.
pub(crate) fn forget_units(scratch: &Path) -> Result<()> {
    units(scratch).try_for_each(|unit| fs::remove_file(&unit).cannot_use("remove", &unit))
}

pub(crate) fn compile_time(scratch: &Path) -> Duration {
    let written = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
    let time = |unit: PathBuf| {
        let binary = PathBuf::from(fs::read_to_string(&unit).ok()?).with_extension(EXE_EXTENSION);
        let library = binary.with_file_name(format!("lib{}.rlib", unit.file_name()?.display()));
        let end = written(&binary).or_else(|| written(&library))?;
        end.duration_since(written(&unit)?).ok()
    };
    units(scratch).filter_map(time).sum()
}

/// Lists the files of LLVM code that the crates of this run have left.
pub(crate) fn optimised_code(scratch: &Path) -> impl Iterator<Item = PathBuf> {
    let beside =
        |unit: PathBuf| Some(PathBuf::from(fs::read_to_string(unit).ok()?).with_extension("ll"));
    units(scratch).filter_map(beside).filter(|it| it.exists())
}

/// It is false for a test binary with `harness = false`.
pub(crate) fn has_libtest(scratch: &Path, binary: &Path) -> bool {
    let unit = binary.file_stem().unwrap_or_default().display();
    scratch.join(format!("units/{unit}.{LIBTEST}")).exists()
}

/// Tells whether any crate of this run was compiled for static linking.
pub(crate) fn is_static(scratch: &Path) -> bool {
    units(scratch).any(|it| it.with_extension(STATIC).exists())
}

/// Gives the markers that rustc looked up, in any crate, according to its dep-info files.
pub(crate) fn markers(scratch: &Path) -> Result<HashSet<String>> {
    let mut markers = HashSet::new();
    for unit in units(scratch) {
        let dep_info = fs::read_to_string(&unit).cannot_use("read", &unit)?;
        let lines = fs::read_to_string(dep_info).unwrap_or_default();
        let variables = lines
            .lines()
            .filter_map(|line| line.strip_prefix("# env-dep:"));
        markers.extend(
            variables
                .filter(|it| it.starts_with(MARKER_PREFIX))
                .map(str::to_owned),
        );
    }
    Ok(markers)
}
