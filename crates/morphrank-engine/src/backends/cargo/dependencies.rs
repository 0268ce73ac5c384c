//! Divides the program's Rust files among the cells that depend on them.
//!
//! A function's body counts only for the cells that enter it, and a test's only for its own
//! column. Everything else counts for all.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::path::Path;

use morphrank_mutate::{Body, Mutation, digest, hash};

use super::program::Program;
use super::snapshot::Files;
use super::test::{Test, TestKind};
use crate::backend::Dependencies;

const DOC_MARKS: [&str; 5] = ["///", "//!", "/**", "/*!", "doc ="];

/// Holds the hashes of the Rust files.
pub(super) struct Code {
    /// This covers all code but the tracked bodies and the tests.
    pub common: u64,
    tests: BTreeMap<String, Vec<u64>>,
}

/// `listed` are all the program's relations, and `wanted` the ids of those that have a column.
pub(super) fn divide(
    program: &Program,
    Code { common, tests }: &Code,
    bodies: &[Body],
    test_args: &[String],
    listed: &[Test],
    wanted: &[usize],
) -> Dependencies {
    // A doc comment counts for all cells, unless it lies inside a body.
    let has_docs = |body: &&Body| {
        let text = &program.sources.files[body.file].text[body.span.clone()];
        DOC_MARKS.iter().any(|it| text.contains(it))
    };
    let documented: Vec<u64> = bodies.iter().filter(has_docs).map(|it| it.hash).collect();
    // A filter may change which of an item's doctests comes first.
    let of_doctests = hash(&(test_args, documented));
    let own_code = |test: &Test| Vec::from_iter(test.words().filter_map(|it| tests.get(it)));
    let relation = |test: &Test| match &test.kind {
        TestKind::Declared(declared) => hash(&(
            declared.hash,
            declared.parameter.get(),
            declared.may_keep_state,
            own_code(test),
        )),
        TestKind::Doctest(_) => of_doctests,
        TestKind::Libtest(_) | TestKind::OwnMain => hash(&own_code(test)),
    };
    let mutations = program.sources.mutations.iter();
    let functions = Vec::from_iter(bodies.iter().map(|it| it.hash));
    // A test or a declared relation is compiled whether or not it has a column.
    let running: HashSet<&str> = wanted.iter().flat_map(|&id| listed[id].words()).collect();
    let idle_tests = tests.iter().filter(|it| !running.contains(it.0.as_str()));
    let declared = |test: &Test| match &test.kind {
        TestKind::Declared(declared) => Some(declared.hash),
        _ => None,
    };
    let all_declared = BTreeSet::from_iter(listed.iter().filter_map(declared));
    let with_column = BTreeSet::from_iter(wanted.iter().filter_map(|&id| declared(&listed[id])));
    Dependencies {
        common: *common,
        all_code: hash(&(&functions, &tests, &all_declared)),
        idle_code: hash(&(Vec::from_iter(idle_tests), &all_declared - &with_column)),
        late_files: None,
        mutants: mutations.map(|it| hash_edit(program, bodies, it)).collect(),
        relations: wanted.iter().map(|&id| relation(&listed[id])).collect(),
        functions,
    }
}

pub(super) fn set_tests_apart(
    program: &Program,
    rust_files: &Files<String>,
    bodies: &[Body],
    listed: &[Test],
) -> Code {
    let mut tracked: HashMap<&Path, Vec<Range<usize>>> = HashMap::new();
    for body in bodies.iter().filter(|it| it.is_tracked) {
        let file = &program.sources.files[body.file];
        let path = Path::new(&file.path);
        // The user may have saved the file again since it was read.
        if rust_files.get(path) == Some(&file.text) {
            tracked.entry(path).or_default().push(body.span.clone());
        }
    }
    let (parsed, whole): (Vec<_>, Vec<_>) = (rust_files.iter())
        .partition(|(path, text)| tracked.contains_key(&***path) || text.contains("test]"));
    let spans = |path: &Path| tracked.get(path).cloned().unwrap_or_default();
    let with_spans = parsed
        .iter()
        .map(|(path, text)| (text.as_str(), spans(path)));
    let digests = digest(&with_spans.collect::<Vec<_>>());

    let words: HashSet<&str> = listed.iter().flat_map(Test::words).collect();
    let (mut tests, mut frames) = (BTreeMap::<String, Vec<u64>>::new(), Vec::new());
    for ((path, _), file) in parsed.iter().zip(digests) {
        frames.push(hash(&(path, file.frame)));
        for test in file.tests {
            match words.contains(&*test.name) {
                true => tests
                    .entry(test.name)
                    .or_default()
                    .push(hash(&(path, test.hash))),
                // A macro may have given it another name.
                false => frames.push(test.hash),
            }
        }
    }
    Code {
        common: hash(&(frames, whole)),
        tests,
    }
}

fn hash_edit(program: &Program, bodies: &[Body], mutation: &Mutation) -> u64 {
    let (mutant, span) = (&mutation.mutant, &mutation.mutant.span);
    let in_file = &bodies[bodies.partition_point(|it| it.file < mutation.file)..];
    let mut in_file = in_file.iter().take_while(|it| it.file == mutation.file);
    let body = in_file.find(|it| it.span.start <= span.end && span.start <= it.span.end);
    // The place counts from the start of its function, so that an edit above does not move it.
    let place = span.start.wrapping_sub(body.map_or(0, |it| it.span.start));
    let original = &program.sources.files[mutation.file].text[span.clone()];
    hash(&(body.map(|it| it.hash), place, original, &mutant.replacement))
}
