//! The program's tests, as relations.

use std::collections::HashSet;
use std::fs;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use morphrank_matrix::TestOrigin;

use crate::cargo::TestBinary;
use crate::cells::Pool;
use crate::declared::is_subject_test;
use crate::listing::project_files;
use crate::oracle::Learned;
use crate::{Error, Program, Result, Settings, doctests};

pub(crate) struct Test {
    /// The name of its column.
    pub name: String,
    pub origin: TestOrigin,
    pub declared: Option<Declared>,
    /// It writes in the copy, or uses a port or a file outside it.
    pub needs_solitude: AtomicBool,
    /// The config or `#[serial]` says that it uses something outside the copy.
    pub is_shared: bool,
}

/// A declared relation on one subject, whose harness is the test.
#[derive(Default)]
pub(crate) struct Declared {
    pub subject: String,
    /// Among the subject's relations.
    pub relation: usize,
    pub cases: u32,
    /// The cases, and after them any spares.
    pub drawn: u32,
    pub fresh_inputs: u32,
    pub tolerate: f64,
    pub false_alarms: Option<f64>,
    pub learned: Option<Learned>,
    /// Where it is in the config.
    pub line: usize,
    /// Of its code and its subject's.
    pub hash: u64,
}

impl Test {
    /// Its name, and its subject's.
    pub fn label(&self) -> String {
        let subject = self
            .declared
            .as_ref()
            .map(|it| format!(" on {}", it.subject));
        format!("{}{}", self.name, subject.unwrap_or_default())
    }

    /// The parts of its libtest name.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let words = self.origin.name.iter().flat_map(|it| it.split("::"));
        words.filter(|_| self.declared.is_none() && !self.origin.is_doctest())
    }

    /// A mutant may leave something behind that changes this relation's next run.
    pub fn shares_state(&self) -> bool {
        self.is_shared || self.needs_solitude.load(Relaxed)
    }

    pub fn is_in(&self, binary: &TestBinary) -> bool {
        let (own, other) = (&self.origin, &binary.origin);
        (other.name.is_none() || other.name == own.name)
            && (&own.target, &own.kind, &own.package)
                == (&other.target, &other.kind, &other.package)
    }
}

/// The tests that the settings choose, sorted by name.
pub(crate) fn list(
    program: &Program,
    binaries: &[TestBinary],
    settings: &Settings,
    pool: &Pool<'_>,
) -> Result<Vec<Test>> {
    let in_workspace = program.metadata.packages.len() > 1;
    let listed = pool.map(binaries, |worker, binary| {
        let names = if binary.doctest.is_some() {
            binary.origin.name.iter().cloned().map(Some).collect()
        } else if !program.has_tests() {
            Vec::new()
        } else if binary.has_libtest {
            worker
                .list(binary)?
                .into_iter()
                .filter(|it| !is_subject_test(it))
                .map(Some)
                .collect()
        } else {
            vec![None]
        };
        let test = |name: Option<String>| {
            let origin = TestOrigin {
                name,
                ..binary.origin.clone()
            };
            Test {
                name: column_name(&origin, in_workspace),
                origin,
                declared: None,
                is_shared: false,
                needs_solitude: AtomicBool::new(false),
            }
        };
        Ok(names.into_iter().map(test).collect::<Vec<Test>>())
    })?;
    let mut tests: Vec<Test> = listed.into_iter().flatten().collect();
    let declared = declared(program);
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
        return Err(no_tests(program, settings));
    }
    mark_shared(&mut tests, program, pool)?;
    let example = tests[0].name.clone();
    let patterns = &settings.relations;
    tests.retain(|test| patterns.is_empty() || patterns.iter().any(|it| it.is_match(&test.name)));
    if tests.is_empty() {
        return Err(Error::Input(format!(
            "--relation matches no relation; their names look like `{example}`"
        )));
    }
    tests.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(tests)
}

fn no_tests(program: &Program, settings: &Settings) -> Error {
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
        settings.test_args.join(" ")
    ))
}

fn mark_shared(tests: &mut [Test], program: &Program, pool: &Pool<'_>) -> Result<()> {
    let by_attribute = serial_functions(program, pool)?;
    let shared = program.study.as_ref().map(|it| &it.shared);
    let (serial, per_worker) = shared.map_or((&[][..], &[][..]), |it| (&it.serial, &it.per_worker));
    let mut patterns = serial.iter().chain(per_worker);
    let unused = patterns.find(|it| !tests.iter().any(|test| it.is_match(&test.name)));
    // Test arguments may have left out the tests that it names.
    let is_whole_list = pool.shop.settings.test_args.is_empty();
    if let Some((pattern, study)) = unused.zip(program.study.as_ref()).filter(|_| is_whole_list) {
        return Err(Error::Input(format!(
            "{}: `{pattern}` under [shared] matches no relation; their names look like `{}`",
            study.path.display(),
            tests[0].name
        )));
    }
    for test in tests {
        let is_serial = serial.iter().any(|it| it.is_match(&test.name))
            || test.words().any(|it| by_attribute.contains(it));
        test.is_shared = is_serial || per_worker.iter().any(|it| it.is_match(&test.name));
        test.needs_solitude = AtomicBool::new(is_serial);
    }
    Ok(())
}

/// The names of the test functions that are marked `#[serial]`.
fn serial_functions(program: &Program, pool: &Pool<'_>) -> Result<HashSet<String>> {
    let mut paths = project_files(&pool.shop.scratch.mirror(&program.root))?;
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

pub(crate) fn declared(program: &Program) -> Vec<Test> {
    let Some((study, harness)) = program.study.as_ref().zip(program.harness.as_ref()) else {
        return Vec::new();
    };
    let subjects = study.subjects.iter().zip(&harness.tests);
    let subjects = subjects.zip(study.hashes_of_relations());
    let of_subject = subjects.flat_map(|((subject, origin), hashes)| {
        subject
            .relations
            .iter()
            .enumerate()
            .map(move |(number, relation)| Test {
                name: relation.name.clone(),
                origin: origin.clone(),
                declared: Some(Declared {
                    subject: subject.name.clone(),
                    relation: number,
                    cases: study.cases,
                    drawn: study.drawn_for(relation),
                    fresh_inputs: study.fresh_inputs,
                    tolerate: relation.tolerate,
                    false_alarms: relation.false_alarms,
                    learned: Learned::of(subject, relation),
                    line: relation.line(),
                    hash: hashes[number],
                }),
                is_shared: false,
                needs_solitude: AtomicBool::new(false),
            })
    });
    of_subject.collect()
}

/// A libtest name holds no `/`, so the prefixes keep names from different binaries apart.
fn column_name(origin: &TestOrigin, in_workspace: bool) -> String {
    let name = origin.name.as_deref();
    let (binary, name) = match origin.kind.as_str() {
        TestOrigin::DOCTEST => (name.map(|it| format!("doc/{it}")), None),
        "lib" | "proc-macro" if !in_workspace && name.is_some() => (None, name),
        "lib" | "proc-macro" => (Some("lib".to_owned()), name),
        "test" => (Some(format!("tests/{}", origin.target)), name),
        kind => (Some(format!("{kind}/{}", origin.target)), name),
    };
    let package = if in_workspace {
        format!("{}/", origin.package)
    } else {
        String::new()
    };
    let parts: Vec<&str> = binary.as_deref().into_iter().chain(name).collect();
    package + &parts.join("::")
}
