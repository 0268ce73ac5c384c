//! Answers cargo with empty files for a package that the build is not expected to use.
//!
//! rustc opens a crate only when a name leads to it, and refuses an empty one. So a build that passes
//! has the code that it would have had with the real package.

use std::env::{self, consts};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use super::call::Call;
use crate::error::IoContext;
use crate::process::force_remove;
use crate::{Error, Result};

/// This lists the packages, each as `NAME@VERSION`, with commas between them.
pub(crate) const VARIABLE: &str = "MORPHRANK_UNUSED";
/// rustc refuses an empty crate with one of these errors.
pub(crate) const ERROR_CODES: [&str; 2] = ["E0786", "E0463"];

pub(crate) fn is_one(output: &Path) -> bool {
    let is_library = output
        .extension()
        .is_some_and(|it| it == "rlib" || it == consts::DLL_EXTENSION);
    is_library && output.metadata().is_ok_and(|it| it.len() == 0)
}

/// Does the work of this call of `rustc` if its package is listed, and tells whether it did.
pub(super) fn answer(rustc: &OsStr, call: &Call<'_>) -> Result<bool> {
    // cargo gives these to a build script, which may try the compiler out or start a cargo of its own.
    let is_from_script = ["OPT_LEVEL", "NUM_JOBS"]
        .iter()
        .all(|it| env::var_os(it).is_some());
    let variables = [VARIABLE, "CARGO_PKG_NAME", "CARGO_PKG_VERSION"].map(env::var);
    let ([Ok(listed), Ok(name), Ok(version)], Some((unit, folder))) = (variables, call.outputs())
    else {
        return Ok(false);
    };
    if is_from_script
        || !listed
            .split(',')
            .any(|it| it == format!("{name}@{version}"))
    {
        return Ok(false);
    }
    let write = |file: String, text: &str| {
        let path = Path::new(folder).join(file);
        let written = force_remove(&path).and_then(|()| fs::write(&path, text));
        written.cannot_use("write", &path)
    };
    for kind in call.values("--crate-type") {
        match kind {
            "bin" => compile_idle_script(rustc, call.arguments)?,
            "lib" | "rlib" => {
                write(format!("lib{unit}.rlib"), "")?;
                write(format!("lib{unit}.rmeta"), "")?;
            }
            _ => write([consts::DLL_PREFIX, &unit, consts::DLL_SUFFIX].concat(), "")?,
        }
    }
    // With this line, cargo comes back for the package as soon as the list has changed.
    write(
        format!("{unit}.d"),
        &format!("# env-dep:{VARIABLE}={listed}\n"),
    )?;
    Ok(true)
}

fn compile_idle_script(rustc: &OsStr, arguments: &[OsString]) -> Result<()> {
    let is_source = |it: &OsString| Path::new(it).extension().is_some_and(|it| it == "rs");
    let mut compiler = Command::new(rustc)
        .args(arguments.iter().filter(|it| !is_source(it)))
        .arg("-")
        .stdin(Stdio::piped())
        .spawn()
        .cannot("start rustc")?;
    let given = compiler
        .stdin
        .take()
        .map(|mut it| it.write_all(b"fn main() {}"));
    match (compiler.wait().cannot("wait for rustc")?.success(), given) {
        (true, Some(Ok(()))) => Ok(()),
        _ => Err(Error::Input(
            "rustc cannot compile an empty build script".to_owned(),
        )),
    }
}
