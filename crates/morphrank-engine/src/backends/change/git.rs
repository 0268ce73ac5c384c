//! Asks git what has changed in a repository and its submodules.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::error::IoContext;
use crate::{Error, Result};

/// These flags keep the user's settings and attributes from changing the diff.
const PLAIN_DIFF: &str = "diff --no-color --no-ext-diff --no-textconv --text --no-prefix --unified=0 --ignore-submodules";
const SUBMODULE_MODE: &str = "160000 ";

/// Holds the changes to the files of one repository.
pub(super) struct Changes {
    /// The paths start from this folder.
    pub folder: PathBuf,
    pub diff: String,
    /// These count as changed throughout.
    pub whole_files: Vec<String>,
}

/// Gives all that was edited since the tree around `root` parted from `revision`.
pub(super) fn changes_since(revision: &str, root: &Path, suffix: &str) -> Result<Vec<Changes>> {
    let fail = |cause: String| {
        Error::Input(format!(
            "--since {revision}: git finds no commit that it shares with HEAD; check the name, and fetch its history in a shallow clone\n{cause}"
        ))
    };
    let base = git(root, &["merge-base", "--end-of-options", revision, "HEAD"])?.map_err(fail)?;
    let up = git(root, &["rev-parse", "--show-cdup"])?.map_err(fail)?;
    let top = root
        .join(up.trim())
        .canonicalize()
        .cannot_use("open", root)?;
    let mut all = Vec::new();
    collect(top, Some(base.trim()), &format!("*{suffix}"), &mut all)?;
    Ok(all)
}

/// Without a `base`, the repository is new. `sources` is a pattern for the files that get a diff.
fn collect(
    folder: PathBuf,
    base: Option<&str>,
    sources: &str,
    all: &mut Vec<Changes>,
) -> Result<()> {
    let ask = |command: &str, rest: &[&str]| {
        let arguments = Vec::from_iter(command.split(' ').chain(rest.iter().copied()));
        git(&folder, &arguments)?.map_err(|cause| {
            Error::Input(format!(
                "--since: git cannot compare {}; in a shallow clone, fetch its history\n{cause}",
                folder.display()
            ))
        })
    };
    for entry in ask("ls-files --stage -z", &[])?.split_terminator('\0') {
        if let Some((_, name)) = entry
            .strip_prefix(SUBMODULE_MODE)
            .and_then(|it| it.split_once('\t'))
            && folder.join(name).join(".git").exists()
        {
            let earlier = base
                .map(|it| ask("--literal-pathspecs ls-tree", &[it, "--", name]))
                .transpose()?;
            let commit = earlier
                .as_ref()
                .and_then(|it| it.strip_prefix(SUBMODULE_MODE)?.split([' ', '\t']).nth(1));
            collect(folder.join(name), commit, sources, all)?;
        }
    }
    let (diff, new) = match base {
        Some(base) => (
            ask(PLAIN_DIFF, &[base, "--", sources])?,
            "ls-files --others",
        ),
        None => (String::new(), "ls-files --others --cached"),
    };
    let mut whole_files = ask(new, &["--exclude-standard", "-z"])?;
    if let Some(base) = base {
        // `include!` can make source of any file, but most are not worth a diff.
        whole_files += &ask(
            "diff --name-only --ignore-submodules -z",
            &[base, "--", &format!(":(exclude){sources}")],
        )?;
    }
    let whole_files = whole_files
        .split_terminator('\0')
        .map(str::to_owned)
        .collect();
    all.push(Changes {
        folder,
        diff,
        whole_files,
    });
    Ok(())
}

/// The inner result holds what git printed.
fn git(folder: &Path, arguments: &[&str]) -> Result<Result<String, String>> {
    let output = Command::new("git")
        // Nothing may be written, not even git's index.
        .args(["--no-optional-locks", "-c", "diff.autoRefreshIndex=false"])
        .args(arguments)
        .current_dir(folder)
        .output()
        .cannot("start git, which --since needs")?;
    Ok(match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(String::from_utf8_lossy(&output.stderr)
            .trim_end()
            .to_owned()),
    })
}
