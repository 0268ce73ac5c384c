//! Starts programs under the limits in a slot.
//!
//! Only a process itself can set its limits, so morphrank's binary is started under the launcher's
//! name, sets them, and then becomes the program.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
#[cfg(unix)]
use std::{convert::Infallible, ffi::OsString};
use std::{env, fs};

#[cfg(unix)]
use super::system::replace_process;
use super::system::{limited, link_binary};
use crate::Result;
use crate::error::IoContext;

pub(crate) const ROLE: &str = "morphrank-launch";
/// Among the launcher's arguments, this stands for the test that the slot names.
pub(crate) const TEST_NAME: &str = "<test>";

/// As the launcher's first argument, this says that the program is a fork server itself.
const SERVES_ITSELF: &str = "<server>";

/// Gives the folder that holds morphrank's binary under the name of each of its roles.
pub(crate) fn roles_folder(scratch: &Path) -> PathBuf {
    scratch.join("bin")
}

pub(crate) fn role_path(scratch: &Path, role: &str) -> PathBuf {
    roles_folder(scratch).join(format!("{role}{}", env::consts::EXE_SUFFIX))
}

/// Links the running binary into `scratch`, as the launcher and as each of `other_roles`.
pub(crate) fn install(scratch: &Path, other_roles: &[&str], forks: bool) -> Result<()> {
    let folder = roles_folder(scratch);
    fs::create_dir_all(&folder).cannot_use("create", &folder)?;
    let binary = match forks {
        // This path outlives an upgrade of the installed binary.
        true => format!("/proc/{}/exe", std::process::id()).into(),
        false => env::current_exe().cannot("find morphrank's own binary")?,
    };
    let mut roles = other_roles.iter().chain(&[ROLE]);
    roles.try_for_each(|role| {
        link_binary(&binary, role_path(scratch, role)).cannot_use("write in", &folder)
    })
}

/// Gives a command whose program runs under the slot's limits.
pub(crate) fn command(scratch: &Path, program: impl AsRef<OsStr>) -> Command {
    limited(&role_path(scratch, ROLE), program.as_ref())
}

/// Gives a command whose program starts under the slot's limits, and then speaks as a fork server.
pub(crate) fn server_command(scratch: &Path, program: &Path) -> Command {
    let mut command = command(scratch, SERVES_ITSELF);
    command.arg(program);
    command
}

/// Plays the launcher. It starts the program in each child of a fork server, or once in itself.
#[cfg(unix)]
pub(crate) fn launch(program: &OsString, arguments: &[OsString]) -> Result<Infallible> {
    let slot = morphrank_runtime::Slot::attach()
        .ok_or_else(|| crate::Error::Bug("the launcher has no slot".to_owned()))?;
    if let Some((server, rest)) = arguments.split_first().filter(|_| program == SERVES_ITSELF) {
        // The orphans of a cell become the server's children, so that it can end them.
        #[cfg(target_os = "linux")]
        rustix::process::set_child_subreaper(Some(rustix::process::getpid()))
            .cannot("adopt orphans")?;
        morphrank_runtime::apply_limits(slot);
        return become_program(server, rest);
    }
    super::system::enter_cell(slot);
    let name: Vec<u8> = slot.test_name.bytes().collect();
    let name = OsString::from(String::from_utf8_lossy(&name).into_owned());
    let arguments = arguments
        .iter()
        .map(|it| if it == TEST_NAME { &name } else { it });
    become_program(program, arguments)
}

#[cfg(unix)]
fn become_program<'a>(
    program: &OsStr,
    arguments: impl IntoIterator<Item = &'a OsString>,
) -> Result<Infallible> {
    Err(replace_process(Command::new(program).args(arguments)))
        .cannot_use("start", Path::new(program))
}
