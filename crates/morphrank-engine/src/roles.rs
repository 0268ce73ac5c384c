//! The parts that morphrank's own binary plays for the engine, each under a name of its own.

use std::convert::Infallible;
use std::env;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, exit};

use crate::Result;
use crate::cargo::{recorder, wrapper};
use crate::doctests::rustdoc;
use crate::error::IoContext;
use crate::platform::{limited, link_binary, own_binary, replace_process};

/// Stands between cargo and rustc for the workspace's own crates.
pub(crate) const WRAPPER: &str = "morphrank-rustc";
/// Takes the place of a caching wrapper, which would answer instead of ours. No wrapper at all
/// would do too, but given an empty name, cargo asks rustc about itself anew in every build.
pub(crate) const RELAY: &str = "morphrank-relay";
/// Stands between cargo and each test binary.
pub(crate) const RECORDER: &str = "morphrank-record";
/// Stands between cargo and rustdoc.
pub(crate) const RUSTDOC: &str = "morphrank-rustdoc";
/// Stands between rustdoc and each doctest.
pub(crate) const DOCTEST_KEEPER: &str = "morphrank-keep";
/// Starts a program afresh under the limits: in each child of a fork server, or once in itself.
pub(crate) const LAUNCHER: &str = "morphrank-launch";
/// Among the launcher's arguments, stands for the test named in the slot.
pub(crate) const TEST_NAME: &str = "<test>";

pub(crate) fn folder(scratch: &Path) -> PathBuf {
    scratch.join("bin")
}

pub(crate) fn path(scratch: &Path, role: &str) -> PathBuf {
    folder(scratch).join(format!("{role}{}", env::consts::EXE_SUFFIX))
}

pub(crate) fn install(scratch: &Path, forks: bool) -> Result<()> {
    let folder = folder(scratch);
    fs::create_dir_all(&folder).cannot_use("create", &folder)?;
    let binary = own_binary(forks).cannot("find morphrank's own binary")?;
    let link = |role| link_binary(&binary, path(scratch, role)).cannot_use("write in", &folder);
    [WRAPPER, RELAY, RECORDER, RUSTDOC, DOCTEST_KEEPER, LAUNCHER]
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
        own_path.file_stem().and_then(|it| it.to_str()),
        arguments.split_first(),
    ) {
        (Some(WRAPPER), Some((rustc, rest))) => wrapper::compile(scratch, rustc, rest),
        (Some(RELAY), Some((program, rest))) => start(program, rest),
        (Some(RECORDER), Some((binary, _))) => recorder::record(binary),
        (Some(RUSTDOC), _) => rustdoc::compile(scratch, &arguments),
        (Some(DOCTEST_KEEPER), Some((log, rest))) => rustdoc::keep(log, rest),
        #[cfg(unix)]
        (Some(LAUNCHER), Some((program, rest))) => launch(program, rest),
        _ => return,
    };
    eprintln!("error: {error}");
    exit(70);
}

#[cfg(unix)]
fn launch(program: &OsString, arguments: &[OsString]) -> Result<Infallible> {
    use crate::Error;
    use crate::platform::enter_cell;

    let slot = morphrank_runtime::Slot::attach()
        .ok_or_else(|| Error::Bug("the launcher has no slot".to_owned()))?;
    enter_cell(slot);
    let name: Vec<u8> = slot.test_name.bytes().collect();
    let name = OsString::from(String::from_utf8_lossy(&name).into_owned());
    let arguments = arguments
        .iter()
        .map(|it| if it == TEST_NAME { &name } else { it });
    start(program, arguments)
}

fn start<'a>(
    program: &OsStr,
    arguments: impl IntoIterator<Item = &'a OsString>,
) -> Result<Infallible> {
    Err(replace_process(Command::new(program).args(arguments)))
        .cannot_use("start", Path::new(program))
}

/// A command whose program runs under the slot's limits.
pub(crate) fn launched(scratch: &Path, program: impl AsRef<OsStr>) -> Command {
    limited(&path(scratch, LAUNCHER), program.as_ref())
}
