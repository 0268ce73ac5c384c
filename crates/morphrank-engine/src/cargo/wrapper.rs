//! Adds the runtime to each of the workspace's crates, and caps their lints.
//!
//! `RUSTFLAGS` could do the same, but would discard the user's own flags and reach dependencies.

use std::collections::HashSet;
use std::convert::Infallible;
use std::env::consts::EXE_EXTENSION;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use morphrank_mutate::{MARKER_PREFIX, RUNTIME_CRATE};

use crate::error::IoContext;
use crate::platform::{force_remove, replace_process};
use crate::{Error, Result};

/// Set for builds that will be repeated with small changes.
pub(super) const INCREMENTAL_VARIABLE: &str = "MORPHRANK_INCREMENTAL";
pub(super) const OPTIMISE_VARIABLE: &str = "MORPHRANK_OPTIMISE";

pub(crate) fn compile(scratch: &Path, rustc: &OsStr, arguments: &[OsString]) -> Result<Infallible> {
    let words: Vec<&str> = arguments.iter().filter_map(|it| it.to_str()).collect();
    let value = |flag: &str| {
        words
            .windows(2)
            .find(|pair| pair[0] == flag)
            .map(|pair| pair[1])
    };
    let mut command = Command::new(rustc);
    let (Some(name), Some(out_dir)) = (value("--crate-name"), value("--out-dir")) else {
        // cargo is asking about the compiler.
        return Err(replace_process(command.args(arguments))).cannot("start rustc");
    };

    let suffix = words
        .iter()
        .find_map(|it| it.strip_prefix("extra-filename="));
    let unit = format!("{name}{}", suffix.unwrap_or_default());
    record_unit(
        scratch,
        &unit,
        Path::new(out_dir),
        words.contains(&"--test"),
    )?;

    let is_incremental = std::env::var_os(INCREMENTAL_VARIABLE).is_some();
    // The first `--cap-lints` wins, and `-C lto` would leave two copies of the runtime.
    let is_unwanted = |setting: &OsString| {
        let setting = setting.to_string_lossy();
        setting.starts_with("lto") || (!is_incremental && setting.starts_with("incremental="))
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
    if std::env::var_os(OPTIMISE_VARIABLE).is_some() && !sets("opt-level") && !words.contains(&"-O")
    {
        command.arg("-Copt-level=1");
        // Their default follows the level, and that of overflow checks follows theirs.
        command.args((!sets("debug-assertions")).then_some("-Cdebug-assertions=on"));
    }

    let runtime = runtime(scratch, rustc, value("--target"))?;
    let is_linked = words.contains(&"--test") || value("--crate-type").is_none_or(|it| it == "bin");
    add_runtime(&mut command, &runtime, value("--target"), is_linked);
    Err(replace_process(&mut command)).cannot("start rustc")
}

/// For rustc or rustdoc. `is_linked` if it makes a program, which must hold the runtime.
pub(crate) fn add_runtime(
    command: &mut Command,
    runtime: &Path,
    target: Option<&str>,
    is_linked: bool,
) {
    let (library, folder) = (
        runtime.display(),
        runtime.parent().unwrap_or(runtime).display(),
    );
    command.args([
        "--cap-lints",
        "allow",
        "--extern",
        &format!("{RUNTIME_CRATE}={library}"),
    ]);
    command.arg(format!("-Ldependency={folder}"));
    if is_linked {
        let keep = keeping_flag(target);
        command.arg(format!("-Clink-arg={keep}{}", morphrank_runtime::ANCHOR));
        command.arg(format!("-Clink-arg={library}"));
    }
}

/// What makes the target's linker keep the symbol that follows.
fn keeping_flag(target: Option<&str>) -> &'static str {
    let is = |part: &str, by_default: bool| target.map_or(by_default, |it| it.contains(part));
    if is("-apple-", cfg!(target_vendor = "apple")) {
        "-Wl,-u,_"
    } else if is("-msvc", cfg!(target_env = "msvc")) {
        "/INCLUDE:"
    } else {
        "-Wl,--undefined="
    }
}

/// The runtime as a library for this compiler and target, built on first use.
pub(crate) fn runtime(scratch: &Path, rustc: &OsStr, target: Option<&str>) -> Result<PathBuf> {
    let folder = scratch
        .join("runtime")
        .join(target.unwrap_or("host").replace('/', "_"));
    let library = folder.join(format!("lib{RUNTIME_CRATE}.rlib"));
    fs::create_dir_all(&folder).cannot_use("create", &folder)?;
    let lock = File::create(folder.join("lock")).cannot_use("write in", &folder)?;
    lock.lock().cannot_use("lock", &folder)?;
    if library.exists() {
        return Ok(library);
    }
    for (name, text) in morphrank_runtime::SOURCES {
        fs::write(folder.join(name), text).cannot_use("write in", &folder)?;
    }
    let output = Command::new(rustc)
        .arg(folder.join("lib.rs"))
        .args([
            "--crate-name",
            RUNTIME_CRATE,
            "--crate-type=rlib",
            "--edition=2021",
            "--cap-lints=allow",
        ])
        .args([
            "--cfg",
            "feature=\"linked\"",
            "-Copt-level=1",
            "-Ccodegen-units=1",
            "-Cembed-bitcode=no",
        ])
        .args(["-Cdebug-assertions=no", "--out-dir"])
        .arg(&folder)
        .args(target.map(|it| format!("--target={it}")))
        .output()
        .cannot("start rustc")?;
    if !output.status.success() {
        let errors = String::from_utf8_lossy(&output.stderr);
        return Err(Error::Input(format!(
            "the program's toolchain cannot build morphrank's runtime, which needs Rust 1.70 or later:\n{errors}"
        )));
    }
    Ok(library)
}

fn record_unit(scratch: &Path, unit: &str, out_dir: &Path, has_libtest: bool) -> Result<()> {
    let folder = scratch.join("units");
    let dep_info = out_dir.join(format!("{unit}.d"));
    let marker = folder.join(format!("{unit}.libtest"));
    fs::create_dir_all(&folder)
        .and_then(|()| fs::write(folder.join(unit), dep_info.as_os_str().as_encoded_bytes()))
        .and_then(|()| match has_libtest {
            true => fs::write(&marker, ""),
            false => force_remove(&marker),
        })
        .cannot_use("write in", &folder)
}

/// The records of the crates that were compiled, each with the path of its dep-info file.
fn units(scratch: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(scratch.join("units")).into_iter().flatten();
    let paths = entries.flatten().map(|entry| entry.path());
    paths.filter(|path| path.extension().is_none())
}

/// An earlier run may have built with other features, and so with other markers.
pub(super) fn forget_units(scratch: &Path) -> Result<()> {
    units(scratch).try_for_each(|unit| fs::remove_file(&unit).cannot_use("remove", &unit))
}

pub(super) fn compile_times(scratch: &Path) -> Vec<Duration> {
    let written = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
    let time = |unit: PathBuf| {
        let binary = PathBuf::from(fs::read_to_string(&unit).ok()?).with_extension(EXE_EXTENSION);
        let library = binary.with_file_name(format!("lib{}.rlib", unit.file_name()?.display()));
        let end = written(&binary).or_else(|| written(&library))?;
        end.duration_since(written(&unit)?).ok()
    };
    units(scratch).filter_map(time).collect()
}

/// False for a test binary with `harness = false`.
pub(super) fn has_libtest(scratch: &Path, binary: &Path) -> bool {
    let unit = binary.file_stem().unwrap_or_default().display();
    scratch.join(format!("units/{unit}.libtest")).exists()
}

/// The markers that rustc looked up, in any crate, according to its dep-info files.
pub(super) fn markers(scratch: &Path) -> Result<HashSet<String>> {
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
