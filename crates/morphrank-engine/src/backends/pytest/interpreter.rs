//! Finds the project's Python, and asks it about itself.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::{Error, Result};

const OLDEST: (u32, u32) = (3, 9);
/// Every Python can run this, so that an old one gets a message and not a traceback.
const QUESTION: &str = "import sys
del sys.path[0]
print(sys.version.replace('\\n', ' '))
import importlib.util, site
print('\\n'.join([str(bool(importlib.util.find_spec('pytest'))), sys.executable, site.getuserbase()] + sys.path))";

pub(super) struct Interpreter {
    /// This is the real program, and no shim, since a shim may need the user's home.
    pub path: PathBuf,
    pub version: String,
    /// `pip install --user` puts packages below this folder.
    pub user_base: String,
    pub import_path: Vec<PathBuf>,
}

impl Interpreter {
    /// `chosen` is a program, a name on the `PATH`, or the folder of an environment.
    pub fn find(chosen: Option<&Path>, root: &Path) -> Result<Self> {
        let variable = |name: &str| {
            env::var_os(name)
                .filter(|it| !it.is_empty())
                .map(PathBuf::from)
        };
        // conda turns its base environment on in every shell, so that says nothing about the project.
        let conda = variable("CONDA_PREFIX")
            .filter(|_| variable("CONDA_DEFAULT_ENV") != Some("base".into()));
        let own = [".venv", "venv"]
            .map(|it| root.join(it))
            .into_iter()
            .find(|it| it.is_dir());
        let found = chosen
            .map(Path::to_owned)
            .or(variable("VIRTUAL_ENV"))
            .or(conda)
            .or(own);
        let mut program = found.unwrap_or(if cfg!(windows) { "python" } else { "python3" }.into());
        if program.is_dir() {
            let inside = ["Scripts/python.exe", "python.exe"].map(|it| program.join(it));
            program = inside
                .into_iter()
                .find(|it| it.is_file())
                .unwrap_or(program.join("bin/python"));
        }
        Self::ask(&program, root)
    }

    fn ask(program: &Path, root: &Path) -> Result<Self> {
        let fail = |problem: String| Error::Input(format!("{} {problem}", program.display()));
        let other = "choose the project's interpreter with --python";
        let whole = std::path::absolute(program)
            .ok()
            .filter(|_| program.components().count() > 1);
        let mut command = Command::new(whole.as_deref().unwrap_or(program));
        // pyenv chooses the version by the folder.
        command
            .args(["-B", "-c", QUESTION])
            .current_dir(root)
            .stdin(Stdio::null());
        let output = command.env("PYTHONIOENCODING", "utf-8").output();
        let output = output.map_err(|it| fail(format!("cannot be started ({it}); {other}")))?;
        let answer = String::from_utf8_lossy(&output.stdout);
        // A start-up file may have printed something first.
        let lines = Vec::from_iter(answer.lines().skip_while(|it| number_of(it).is_none()));
        match lines[..] {
            [version, ..] if number_of(version) < Some(OLDEST) => Err(fail(format!(
                "is Python {}, and morphrank needs {}.{} or later; {other}",
                version.split(' ').next().unwrap_or_default(),
                OLDEST.0,
                OLDEST.1
            ))),
            [_, "False", path, ..] => Err(Error::Input(format!(
                "{path} has no pytest; install it with `{path} -m pip install pytest`, or {other}"
            ))),
            [version, "True", path, user_base, ref import_path @ ..] => Ok(Self {
                path: path.into(),
                version: version.to_owned(),
                user_base: user_base.to_owned(),
                import_path: import_path.iter().map(PathBuf::from).collect(),
            }),
            _ => {
                let said = String::from_utf8_lossy(&output.stderr);
                Err(fail(format!(
                    "does not answer as Python does; {other}\n{:.500}",
                    said.trim_end()
                )))
            }
        }
    }
}

fn number_of(version: &str) -> Option<(u32, u32)> {
    let mut parts = version.split('.').map(|it| it.parse().ok());
    parts.next()?.zip(parts.next()?)
}
