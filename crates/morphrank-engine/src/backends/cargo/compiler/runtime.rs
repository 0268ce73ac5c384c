//! Provides the runtime as a library for the program's compiler, and links it in.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use morphrank_mutate::RUNTIME_CRATE;
use morphrank_runtime::{COMPILER_FLAGS, SOURCES};

use crate::error::IoContext;
use crate::{Error, Result};

/// These describe the compiler that built morphrank, as `rustc -vV` does, and hold its runtime.
/// Where the program has the same compiler, that spares the first build half a second.
const OWN_COMPILER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/compiler"));
const OWN_LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libmorphrank_runtime.rlib"));

pub(super) fn folder(scratch: &Path, target: Option<&str>) -> PathBuf {
    let name = target.unwrap_or("host").replace('/', "_");
    scratch.join("runtime").join(name)
}

/// Gives the library for this compiler and target, and makes it on first use.
pub(crate) fn library(scratch: &Path, rustc: &OsStr, target: Option<&str>) -> Result<PathBuf> {
    let folder = &folder(scratch, target);
    let library = folder.join(format!("lib{RUNTIME_CRATE}.rlib"));
    fs::create_dir_all(folder).cannot_use("create", folder)?;
    let lock = File::create(folder.join("lock")).cannot_use("write in", folder)?;
    lock.lock().cannot_use("lock", folder)?;
    if library.exists() {
        return Ok(library);
    }
    let version = Command::new(rustc).arg("-vV").output();
    if target.is_none() && version.cannot("start rustc")?.stdout == OWN_COMPILER {
        let unfinished = library.with_extension("part");
        fs::write(&unfinished, OWN_LIBRARY)
            .and_then(|()| fs::rename(&unfinished, &library))
            .cannot_use("write in", folder)?;
    } else {
        compile(folder, rustc, target)?;
    }
    Ok(library)
}

fn compile(folder: &Path, rustc: &OsStr, target: Option<&str>) -> Result<()> {
    for (name, text) in SOURCES {
        fs::write(folder.join(name), text).cannot_use("write in", folder)?;
    }
    let output = Command::new(rustc)
        .arg(folder.join("lib.rs"))
        .args(COMPILER_FLAGS)
        .arg("--out-dir")
        .arg(folder)
        .args(target.map(|it| format!("--target={it}")))
        .output()
        .cannot("start rustc")?;
    if !output.status.success() {
        let errors = String::from_utf8_lossy(&output.stderr);
        return Err(Error::Input(format!(
            "the program's toolchain cannot build morphrank's runtime, which needs Rust 1.70 or later:\n{errors}"
        )));
    }
    Ok(())
}

/// `command` is rustc or rustdoc. With `is_linked` it makes a program, which must hold the runtime.
pub(crate) fn add(command: &mut Command, runtime: &Path, target: Option<&str>, is_linked: bool) {
    let (library, folder) = (
        runtime.display(),
        runtime.parent().unwrap_or(runtime).display(),
    );
    command.args([
        "--cap-lints",
        "allow",
        "--cfg",
        RUNTIME_CRATE,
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

/// Gives the flag that makes the target's linker keep the symbol that follows.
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
