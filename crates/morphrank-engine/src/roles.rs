//! The parts that morphrank's own binary plays for the engine, each under a name of its own.

use std::convert::Infallible;
use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, exit};

use morphrank_runtime::Slot;

use crate::cargo::{recorder, wrapper};
use crate::doctests::rustdoc;
use crate::error::IoContext;
use crate::platform::{replace_process, symlink};
use crate::scratch::Scratch;
use crate::{Error, Result};

/// Stands between cargo and rustc for the workspace's own crates.
pub(crate) const WRAPPER: &str = "morphrank-rustc";
/// Stands between cargo and each test binary.
pub(crate) const RECORDER: &str = "morphrank-record";
/// Stands between cargo and rustdoc.
pub(crate) const RUSTDOC: &str = "morphrank-rustdoc";
/// Stands between rustdoc and each doctest.
pub(crate) const DOCTEST_KEEPER: &str = "morphrank-keep";
/// A fork server whose children start a program afresh.
pub(crate) const LAUNCHER: &str = "morphrank-launch";
/// Among the launcher's arguments, stands for the test named in the slot.
pub(crate) const TEST_NAME: &str = "<test>";

pub(crate) fn folder(scratch: &Scratch) -> PathBuf {
    scratch.path().join("bin")
}

pub(crate) fn install(scratch: &Scratch) -> Result<()> {
    let folder = folder(scratch);
    fs::create_dir_all(&folder).cannot_use("create", &folder)?;
    // Through this path the roles outlive an upgrade of the installed binary.
    let binary = format!("/proc/{}/exe", std::process::id());
    let link = |role: &str| symlink(&binary, folder.join(role)).cannot_use("write in", &folder);
    [WRAPPER, RECORDER, RUSTDOC, DOCTEST_KEEPER, LAUNCHER]
        .into_iter()
        .try_for_each(link)
}

/// Never returns if the engine started this process in one of its roles.
pub fn play_role() {
    let mut arguments = env::args_os();
    let own_path = PathBuf::from(arguments.next().unwrap_or_default());
    let arguments: Vec<OsString> = arguments.collect();
    let scratch = own_path.ancestors().nth(2).unwrap_or(Path::new(""));
    let Err(error) = match (
        own_path.file_name().and_then(|it| it.to_str()),
        arguments.split_first(),
    ) {
        (Some(WRAPPER), Some((rustc, rest))) => wrapper::compile(scratch, rustc, rest),
        (Some(RECORDER), Some((binary, _))) => recorder::record(binary),
        (Some(RUSTDOC), _) => rustdoc::compile(scratch, &arguments),
        (Some(DOCTEST_KEEPER), Some((log, rest))) => rustdoc::keep(log, rest),
        (Some(LAUNCHER), Some((program, rest))) => launch(program, rest),
        _ => return,
    };
    eprintln!("error: {error}");
    exit(70);
}

fn launch(program: &OsString, arguments: &[OsString]) -> Result<Infallible> {
    let slot = Slot::attach().ok_or_else(|| Error::Bug("the launcher has no slot".to_owned()))?;
    morphrank_runtime::serve(slot);
    let name: Vec<u8> = slot.test_name.bytes().collect();
    let name = OsString::from(String::from_utf8_lossy(&name).into_owned());
    let arguments = arguments
        .iter()
        .map(|it| if it == TEST_NAME { &name } else { it });
    Err(replace_process(Command::new(program).args(arguments)))
        .cannot_use("start", Path::new(program))
}

/// A command whose program runs under the launcher.
pub(crate) fn launched(scratch: &Scratch, program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(folder(scratch).join(LAUNCHER));
    command.arg(program);
    command
}
