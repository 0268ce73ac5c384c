//! Lists a program's tests, doctests and declared relations.

use std::collections::HashSet;
use std::fs;
use std::sync::atomic::AtomicBool;

use regex::Regex;

use super::binary::{BinaryKind, Target};
use super::context::RunContext;
use super::harness::is_subject_test;
use super::program::Program;
use super::test::{Declared, Test, TestKind};
use super::{doctests, library, purity};
use crate::config::options::Options;
use crate::files::listing::project_files;
use crate::process::share_out;
use crate::{Error, Result};

/// Gives the relations of the current build, sorted by name.
pub(super) fn list(context: &mut RunContext<'_>) -> Result<Vec<Test>> {
    list_with(context, Vec::new())
}

/// Adds the tests of the binaries that the build has left out.
pub(super) fn list_with(
    context: &mut RunContext<'_>,
    unbuilt: Vec<(Target, TestKind)>,
) -> Result<Vec<Test>> {
    let (program, options) = (context.program, context.options);
    let in_workspace = program.metadata.packages.len() > 1;
    let mut workers = context.workers()?;
    let binaries = workers[0].binaries;
    let listed = share_out(&mut workers, &binaries.all, |worker, binary| {
        let kinds = match &binary.kind {
            BinaryKind::Doctest(name, _) => vec![TestKind::Doctest(name.clone())],
            BinaryKind::OwnMain if program.has_tests() => vec![TestKind::OwnMain],
            BinaryKind::Libtest if program.has_tests() => {
                let names = worker.list(binary)?.into_iter();
                names
                    .filter(|it| !is_subject_test(it))
                    .map(TestKind::Libtest)
                    .collect()
            }
            _ => Vec::new(),
        };
        Ok(Vec::from_iter(
            kinds.into_iter().map(|it| (binary.target.clone(), it)),
        ))
    })?;
    let test = |(target, kind)| Test::new(column_name(&target, &kind, in_workspace), target, kind);
    let mut tests = Vec::from_iter(listed.into_iter().flatten().chain(unbuilt).map(test));
    let mut declared = declared(program);
    if program.uses_library() {
        mark_shared(&mut tests, context)?;
        library::find_subjects(context, &mut tests, &mut declared)?;
    }
    if let Some(clash) = declared
        .iter()
        .find(|it| tests.iter().any(|test| test.name == it.name))
    {
        return Err(Error::Input(format!(
            "a test and a declared relation are both named `{}`; rename one",
            clash.name
        )));
    }
    tests.extend(declared);
    if tests.is_empty() {
        return Err(no_tests(program, options));
    }
    refuse_unused_patterns(&tests, context)?;
    mark_shared(&mut tests, context)?;
    tests.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(tests)
}

fn no_tests(program: &Program, options: &Options) -> Error {
    let targets = if program.doctests {
        ""
    } else {
        " --lib --tests"
    };
    let first_advice = match doctests::left_out(program) {
        0 => "Write",
        _ => "It has doctests: add --doctests to use them. Or write",
    };
    Error::NoUsableRelation(format!(
        "{} has no tests to use as relations: `cargo test{targets} -- {}` runs none. \
         {first_advice} each relation as a #[test], declare relations in morphrank.toml, \
         or turn on the --features that the tests need",
        program.name(),
        options.test_args.join(" ")
    ))
}

/// Gives the patterns of the serial relations, and of those that have a resource for each worker.
fn shared_patterns(program: &Program) -> (&[Regex], &[Regex]) {
    let shared = program.config.as_ref().map(|it| &it.shared);
    shared.map_or((&[], &[]), |it| (&it.serial, &it.per_worker))
}

fn refuse_unused_patterns(tests: &[Test], context: &RunContext<'_>) -> Result<()> {
    let program = context.program;
    let (serial, per_worker) = shared_patterns(program);
    let mut patterns = serial.iter().chain(per_worker);
    let unused = patterns.find(|it| !tests.iter().any(|test| it.is_match(&test.name)));
    // Test arguments or `--relation` may have left out the tests that it names.
    let is_whole_list =
        context.options.test_args.is_empty() && !context.cargo.leaves_out_binaries();
    if let Some((pattern, config)) = unused
        .zip(program.config.as_ref())
        .filter(|_| is_whole_list)
    {
        return Err(Error::Input(format!(
            "{}: `{pattern}` under [shared] matches no relation; their names look like `{}`",
            config.path.display(),
            tests[0].name
        )));
    }
    Ok(())
}

fn mark_shared(tests: &mut [Test], context: &RunContext<'_>) -> Result<()> {
    let by_attribute = serial_functions(context)?;
    let (serial, per_worker) = shared_patterns(context.program);
    for test in tests {
        let is_serial = serial.iter().any(|it| it.is_match(&test.name))
            || test.words().any(|it| by_attribute.contains(it));
        test.is_shared = is_serial || per_worker.iter().any(|it| it.is_match(&test.name));
        test.runs_serially = AtomicBool::new(is_serial);
    }
    Ok(())
}

/// Gives the names of the test functions that are marked `#[serial]`.
fn serial_functions(context: &RunContext<'_>) -> Result<HashSet<String>> {
    let mut paths = project_files(&context.scratch().mirror(&context.program.root))?;
    paths.retain(|path| path.extension().is_some_and(|it| it == "rs"));
    let texts = paths.iter().filter_map(|it| fs::read_to_string(it).ok());
    let texts: Vec<String> = texts
        .filter(|it| it.contains("serial]") || it.contains("serial("))
        .collect();
    let files: Vec<_> = texts.iter().map(|it| (it.as_str(), Vec::new())).collect();
    let tests = morphrank_mutate::digest(&files)
        .into_iter()
        .flat_map(|it| it.tests);
    Ok(tests.filter(|it| it.is_serial).map(|it| it.name).collect())
}

/// Gives each subject's relations, in the order of the config.
pub(crate) fn declared(program: &Program) -> Vec<Test> {
    let Some((config, harness)) = program.declared() else {
        return Vec::new();
    };
    let (mut tests, may_keep_state) = (Vec::new(), purity::may_keep_state(program, config));
    let subjects = config.subjects.iter().zip(&harness.tests);
    let hashes = config
        .hashes_of_relations()
        .into_iter()
        .zip(&harness.remembered);
    for ((subject, (target, harness_name)), (hashes, remembered)) in subjects.zip(hashes) {
        let files = subject.files.as_ref().map_or(0, |it| it.count);
        let pinned = (subject.examples.len() + files + remembered.len()) as u32;
        for (number, relation) in subject.relations.iter().enumerate() {
            let declared = Declared {
                subject: subject.name.clone(),
                harness_name: harness_name.clone(),
                relation: number,
                pinned,
                cases: config.cases_for(subject) + pinned,
                drawn: config.drawn_for(subject, relation) + pinned,
                fresh_inputs: config.fresh_inputs,
                tolerate: relation.tolerate,
                false_alarms: relation.false_alarms,
                custom: relation.custom.clone(),
                line: relation.line(),
                hash: hashes[number],
                may_keep_state,
                ..Declared::default()
            };
            let kind = TestKind::Declared(Box::new(declared));
            tests.push(Test::new(relation.name.clone(), target.clone(), kind));
        }
    }
    tests
}

fn column_name(target: &Target, kind: &TestKind, in_workspace: bool) -> String {
    match kind {
        TestKind::Doctest(name) if in_workspace => format!("{}/doc/{name}", target.package),
        TestKind::Doctest(name) => format!("doc/{name}"),
        TestKind::Libtest(name) => target.start_of_columns(in_workspace) + name,
        TestKind::OwnMain | TestKind::Declared(_) => target.column(in_workspace),
    }
}
