//! Hashes what the commands' results rest on, as far as that can be seen from outside.

use std::collections::BTreeSet;
use std::env;
use std::path::Path;

use super::config::Project;
use crate::Result;
use crate::backend::{Input, InputKind};
use crate::backends::tree::{self, SET_FOR_RELATIONS};

/// The variables that choose an interpreter, a compiler or their libraries begin with one of these.
const TOOL_VARIABLES: [&str; 14] = [
    "PATH",
    "LD_",
    "PYTHON",
    "PYENV_VERSION",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "JAVA_",
    "CLASSPATH",
    "NODE_",
    "R_LIBS",
    "CC",
    "CXX",
    "CFLAGS",
    "LDFLAGS",
];
/// `copy` is the program as the user wrote it.
pub(super) fn of(project: &Project, copy: &Path) -> Result<Vec<Input>> {
    let config = project.path.canonicalize().unwrap_or_default();
    let relative = |path: &Path| path.strip_prefix(copy).unwrap_or(path).to_owned();
    // The config is hashed in parts, and Python makes its cache anew from the sources.
    let is_no_input = |path: &Path| {
        let name = relative(path);
        project.folder.join(&name) == config
            || path.ends_with("__pycache__")
            || project.reuse.ignored.matches(&name)
    };
    let (mut inputs, in_files) = tree::inputs(copy, is_no_input)?;
    inputs.push(Input::new(
        InputKind::Settings,
        "`build` in the config",
        &project.build,
    ));
    inputs.push(Input::new(InputKind::Settings, "the commands", &project.commands).itemised());
    inputs.push(Input::new(
        InputKind::Machine,
        "[confine] in the config",
        &project.writable,
    ));
    inputs.extend(Input::named_files(&project.reuse)?);

    let lines = Vec::from_iter(
        project
            .build
            .iter()
            .chain(project.commands.iter().map(|it| &it.run)),
    );
    let is_declared = |name: &str| project.reuse.environment.iter().any(|it| it == name);
    let is_spelled = |name: &str| {
        let forms = [format!("${name}"), format!("${{{name}")];
        let is_in = |line: &&String| forms.iter().any(|it| line.contains(it));
        !SET_FOR_RELATIONS.contains(&name) && lines.iter().any(is_in)
    };
    let is_for_tools = |name: &str| TOOL_VARIABLES.iter().any(|it| name.starts_with(it));
    let is_shared = |name: &str| is_declared(name) || (is_spelled(name) && !is_for_tools(name));
    inputs.extend(Input::variables(is_shared));
    let of_machine = Input::variables(|name| {
        !is_shared(name) && (is_for_tools(name) || in_files.contains(name))
    });
    inputs.extend(of_machine.map(|it| Input {
        kind: InputKind::Machine,
        ..it
    }));

    let words = lines
        .iter()
        .flat_map(|it| it.split(|c: char| c.is_whitespace() || ";&|()<>'\"`=".contains(c)));
    inputs.extend(
        BTreeSet::from_iter(words)
            .into_iter()
            .filter_map(program_named),
    );
    Ok(inputs)
}

/// Gives the input for a word that names a program on the `PATH`, or a file by its absolute path.
fn program_named(word: &str) -> Option<Input> {
    let path = env::var_os("PATH").unwrap_or_default();
    let mut places = env::split_paths(&path).map(|it| it.join(word));
    let found = places.find(|it| it.is_absolute() && it.is_file())?;
    let file = found.metadata().ok()?;
    let identity = (found.canonicalize().ok(), file.len(), file.modified().ok());
    Some(Input::new(
        InputKind::Machine,
        format!("`{word}`"),
        &identity,
    ))
}
