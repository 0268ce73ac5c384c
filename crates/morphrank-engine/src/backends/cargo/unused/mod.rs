//! Guesses which packages only benchmarks, examples and disabled features use. They get
//! [placeholders](super::compiler::placeholder), until a build or an unmutated relation fails.

mod tree;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::{DependencyKind, Target};
use morphrank_mutate::naming::unnamed;

use self::tree::Line;
use super::invocation;
use super::program::Program;
use super::scratch::Scratch;
use crate::Result;
use crate::files::listing::files_in;
use crate::process::{Exit, SharedSlot, run_once};

/// Gives each package as `NAME@VERSION`. The copy must have its final manifests.
pub(super) fn find(program: &Program, scratch: &Scratch) -> Result<BTreeSet<String>> {
    let mut declared = program.tested.iter().flat_map(|it| &it.dependencies);
    let has_candidates =
        declared.any(|it| it.kind == DependencyKind::Development && it.path.is_none());
    // A doctest that is meant not to compile would hide a wrong guess.
    if !has_candidates || program.doctests {
        return Ok(BTreeSet::new());
    }
    let mut command = invocation::tree_command(program, scratch);
    command.args(tree::FLAGS);
    let slot = SharedSlot::new(scratch.path(), scratch.forks)?;
    // The build will say why cargo fails.
    let (Exit::Code(0), text, _) = run_once(command, &slot, usize::MAX)? else {
        return Ok(BTreeSet::new());
    };
    let lines = tree::parse(&text);
    let locked = scratch.lock_file(&program.root).packages;
    let local = locked.iter().filter(|it| it.is_ours());
    let local = BTreeSet::from_iter(local.map(|it| (&*it.name, &*it.version)));
    let is_own = |it: &Line<'_>| local.contains(&(it.name, it.version));
    let (own, foreign): (Vec<_>, Vec<_>) = lines.iter().partition(|it| is_own(it));
    // A mutant might keep a foreign package that uses it from compiling.
    if (own.iter().flat_map(|it| it.parent)).any(|it| !is_own(&lines[it])) {
        return Ok(BTreeSet::new());
    }

    let features = BTreeSet::from_iter(own.iter().flat_map(|it| it.features.split(',')));
    let candidates = foreign.iter().filter(|it| it.is_for_development);
    let names = candidates
        .flat_map(|it| names_in_code(program, it))
        .collect();
    let files = compiled_files(program, scratch, &features)?;
    let unnamed = unnamed(names, files.iter().flat_map(fs::read_to_string), &features);
    let is_named = |it: &Line<'_>| {
        names_in_code(program, it)
            .iter()
            .any(|name| !unnamed.contains(name))
    };
    let unused = tree::out_of_reach(&lines, &own, |it| !it.is_for_development || is_named(it));
    if !unused.is_empty() {
        log::info!("no test seems to use these packages, so they are left out: {unused:?}");
    }
    Ok(unused)
}

fn names_in_code(program: &Program, line: &Line<'_>) -> Vec<String> {
    let declared = program.tested.iter().flat_map(|it| &it.dependencies);
    let renames = declared
        .filter(|it| it.name == line.name)
        .flat_map(|it| it.rename.as_deref());
    renames
        .chain([line.library])
        .map(|it| it.replace('-', "_"))
        .collect()
}

/// Gives the workspace's Rust files, without those of the targets that are never built.
fn compiled_files(
    program: &Program,
    scratch: &Scratch,
    features: &BTreeSet<&str>,
) -> Result<Vec<PathBuf>> {
    let builds_others = (program.arguments.targets.iter())
        .any(|it| matches!(&**it, "--examples" | "--benches" | "--all-targets"));
    let is_built = |target: &&Target| {
        let is_on = |it: &String| it.contains('/') || features.contains(&**it);
        (target.test || builds_others || !(target.is_bench() || target.is_example()))
            && target.required_features.iter().all(is_on)
    };
    let targets = program.tested.iter().flat_map(|it| &it.targets);
    let (built, idle): (Vec<_>, Vec<_>) = targets.partition(is_built);
    let roots = |all: Vec<&Target>| -> BTreeSet<PathBuf> {
        all.iter()
            .map(|it| scratch.mirror(it.src_path.as_ref()))
            .collect()
    };
    let (built, idle) = (roots(built), roots(idle));
    let is_idle = |path: &Path| {
        let holds = |roots: &BTreeSet<PathBuf>| roots.iter().any(|it| it.starts_with(path));
        path.ends_with(".git") || (holds(&idle) && !holds(&built))
    };
    let mut files = files_in(&scratch.mirror(&program.root), is_idle)?;
    files.retain(|it| it.extension().is_some_and(|it| it == "rs") && !is_idle(it));
    files.extend(
        program
            .harness
            .iter()
            .flat_map(|it| it.generated_paths(scratch)),
    );
    Ok(files)
}
