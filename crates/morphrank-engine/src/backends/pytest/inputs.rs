//! Hashes what the cells of a Python program rest on, and says which cell rests on what.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::Path;
use std::time::SystemTime;

use morphrank_mutate::hash;
use morphrank_mutate::python::{Function, Module};

use super::layout::{is_test_module, leaves_out};
use super::setup::Setup;
use crate::Result;
use crate::backend::{Dependencies, Input, InputKind};
use crate::backends::tree;
use crate::files::listing::files_in;

/// The variables that Python, pytest or the usual libraries read begin with one of these.
const TOOL_VARIABLES: [&str; 9] = [
    "PYTHON",
    "PYTEST_",
    "HYPOTHESIS_",
    "NPY_",
    "LD_",
    "LC_",
    "LANG",
    "TZ",
    "OMP_",
];

pub(super) fn of(setup: &Setup<'_>) -> Result<Vec<Input>> {
    let (program, copy) = (setup.program, &setup.original_root);
    let config = &program.config;
    let config_path = config
        .path
        .as_ref()
        .and_then(|it| dunce::canonicalize(it).ok());
    let is_no_input = |path: &Path| {
        let name = path.strip_prefix(copy).unwrap_or(path);
        Some(program.root.join(name)) == config_path || config.reuse.ignored.matches(name)
    };
    let (files, in_files) = tree::inputs(copy, is_no_input)?;
    let tests = program.layout.tests.iter().filter(|it| is_test_module(it));
    let divided = HashSet::<_>::from_iter(program.modules.iter().map(|it| &it.path).chain(tests));
    let itemised = |it: Input| {
        if divided.contains(&it.name) {
            it.itemised()
        } else {
            it
        }
    };
    let mut inputs = Vec::from_iter(files.into_iter().map(itemised));

    let python = &setup.interpreter;
    let is_copied = |folder: &Path| {
        folder
            .strip_prefix(&program.root)
            .is_ok_and(|it| copy.join(it).exists())
    };
    let outside = python.import_path.iter().filter(|it| !is_copied(it));
    let installed = Vec::from_iter(outside.map(|it| looks_of(it, &program.root)));
    inputs.extend([
        Input::new(
            InputKind::Toolchain,
            "Python's version",
            &python.version.split(' ').next(),
        ),
        Input::new(
            InputKind::Machine,
            "the installed packages",
            &(&python.path, &python.version, installed),
        ),
        // They may also change what a test does, as `-W error` does.
        Input::new(
            InputKind::Settings,
            "pytest's arguments",
            &(&setup.options.test_args, config.splits_cases),
        ),
        Input::new(
            InputKind::Settings,
            "the seed of hashes",
            &setup.options.seed,
        ),
        Input::new(
            InputKind::Machine,
            "[confine] in the config",
            &config.writable,
        ),
        Input::new(
            InputKind::Settings,
            "[shared] in the config",
            &Vec::from_iter(config.serial.iter().map(|it| it.as_str())),
        ),
    ]);
    inputs.extend(Input::named_files(&config.reuse)?);
    let is_declared = |name: &str| config.reuse.environment.iter().any(|it| it == name);
    inputs.extend(Input::variables(is_declared));
    let may_be_read = |name: &str| {
        in_files.contains(name) || TOOL_VARIABLES.iter().any(|it| name.starts_with(it))
    };
    let of_machine = Input::variables(|name| !is_declared(name) && may_be_read(name));
    inputs.extend(of_machine.map(|it| Input {
        kind: InputKind::Machine,
        ..it
    }));
    Ok(inputs)
}

/// Hashes the names and times in a folder from which Python imports. An installation changes its top
/// level, and an editable one can change anywhere.
fn looks_of(folder: &Path, root: &Path) -> u64 {
    let is_editable = !folder.ends_with("site-packages")
        && !folder.ends_with("dist-packages")
        && !folder.join("os.py").exists();
    let is_importable = |it: &Path| {
        it.file_name()
            .is_some_and(|it| it.to_string_lossy().chars().all(is_in_name))
    };
    let is_searched =
        |it: &Path| is_editable && is_importable(it) && it != root && !leaves_out(folder, it);
    let mut looks: BTreeMap<_, Option<SystemTime>> = BTreeMap::new();
    for file in files_in(folder, |it| !is_searched(it)).unwrap_or_default() {
        looks.insert(
            file.clone(),
            file.metadata().and_then(|it| it.modified()).ok(),
        );
    }
    // A package's record is written when it is installed, and never by using it.
    let entries = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|it| it.path());
    for record in entries.filter(|it| {
        it.extension()
            .is_some_and(|it| it == "dist-info" || it == "egg-info")
    }) {
        looks.insert(
            record.clone(),
            record.metadata().and_then(|it| it.modified()).ok(),
        );
    }
    hash(&looks)
}

/// `columns` are the names of all that were collected, and `early` the sites that the collection reached.
pub(super) fn dependencies(
    setup: &Setup<'_>,
    columns: &[&str],
    relations: &[usize],
    early: &[u32],
) -> Dependencies {
    let program = setup.program;
    let bodies = |module: &Module| {
        let body =
            |(at, it): (usize, &Function)| hash(&(&module.path, at, &module.text[it.body.clone()]));
        Vec::from_iter(module.functions.iter().enumerate().map(body))
    };
    let functions = Vec::from_iter(program.modules.iter().flat_map(bodies));
    let outlines = Vec::from_iter(program.modules.iter().map(Module::hash_outside_bodies));
    let run_early = Vec::from_iter(early.iter().filter_map(|&it| functions.get(it as usize)));
    let (shared, by_name) =
        divide_tests(setup, &columns.iter().map(|it| function_of(it)).collect());
    let edit = |(module, it): (usize, &morphrank_mutate::python::Mutation)| {
        let body = it
            .function
            .map(|at| functions[setup.sites.files[module].functions.start as usize + at]);
        hash(&(&it.mutant.id, body))
    };
    Dependencies {
        common: hash(&(&outlines, run_early, shared)),
        mutants: program.mutations().map(edit).collect(),
        relations: relations
            .iter()
            .map(|&it| hash(&by_name.get(function_of(columns[it]))))
            .collect(),
        all_code: hash(&(outlines, &functions)),
        functions,
        ..Dependencies::default()
    }
}

fn function_of(column: &str) -> &str {
    let without_case = column
        .split_once("::")
        .map_or(column, |it| it.1)
        .split('[')
        .next();
    without_case
        .and_then(|it| it.rsplit("::").next())
        .unwrap_or(column)
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// Gives the decorators and the parameters if they call anything, which may change what another test gets.
fn head_with_calls<'a>(module: &'a Module, function: &Function) -> Option<&'a str> {
    let head = &module.text[function.span.start..function.body.start];
    let is_call =
        |(at, _): &(usize, &str)| head[..*at].ends_with(|it| is_in_name(it) || ")]".contains(it));
    let decorators = head
        .lines()
        .filter(|it| it.trim_start().starts_with('@') && it.contains('('));
    (head.match_indices('(').filter(is_call).count() > 1 + decorators.count()).then_some(head)
}

fn last_name(function: &Function) -> &str {
    function.name.rsplit('.').next().unwrap_or_default()
}

/// Hashes the tests' modules without the functions that only pytest calls, and those apart by their names.
fn divide_tests(setup: &Setup<'_>, collected: &HashSet<&str>) -> (u64, HashMap<String, Vec<u64>>) {
    let (layout, root) = (&setup.program.layout, &setup.original_root);
    let mut mentions: HashMap<&str, usize> = collected.iter().map(|it| (*it, 0)).collect();
    let (mut modules, mut shared) = (Vec::new(), Vec::new());
    for path in &layout.tests {
        let bytes = fs::read(root.join(path)).unwrap_or_default();
        for word in String::from_utf8_lossy(&bytes).split(|it| !is_in_name(it)) {
            mentions.get_mut(word).into_iter().for_each(|it| *it += 1);
        }
        match is_test_module(path).then(|| Module::read(root, path, None)) {
            Some(Ok(module)) => modules.push(module),
            _ => shared.push(hash(&(path, bytes))),
        }
    }
    for function in modules.iter().flat_map(|it| &it.functions) {
        mentions
            .get_mut(last_name(function))
            .into_iter()
            .for_each(|it| *it = it.saturating_sub(1));
    }
    let mut by_name: HashMap<String, Vec<u64>> = HashMap::new();
    for module in &modules {
        let own = module
            .functions
            .iter()
            .filter(|it| mentions.get(last_name(it)) == Some(&0));
        for function in own.clone() {
            shared.extend(head_with_calls(module, function).map(hash));
            let text = hash(&(
                &module.path,
                &function.name,
                &module.text[function.span.clone()],
            ));
            by_name
                .entry(last_name(function).to_owned())
                .or_default()
                .push(text);
        }
        // A new test brings empty lines with it.
        let pieces = module
            .pieces_between(own.map(|it| it.span.clone()))
            .into_iter();
        let pieces = pieces
            .map(|it| it.trim_end().trim_start_matches(['\r', '\n']))
            .filter(|it| !it.is_empty());
        shared.push(hash(&(&module.path, Vec::from_iter(pieces))));
    }
    (hash(&shared), by_name)
}
