//! The program's tests, as relations.

use std::sync::atomic::AtomicBool;

use morphrank_matrix::TestOrigin;

use crate::cargo::TestBinary;
use crate::cells::Pool;
use crate::{Error, Program, Result, Settings};

pub(crate) struct Test {
    /// The name of its column.
    pub name: String,
    pub origin: TestOrigin,
    /// It writes in the copy, or uses a port or a file outside it.
    pub needs_solitude: AtomicBool,
}

impl Test {
    pub fn is_in(&self, binary: &TestBinary) -> bool {
        let (own, other) = (&self.origin, &binary.origin);
        (&own.target, &own.kind, &own.package) == (&other.target, &other.kind, &other.package)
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
        let names = if binary.has_libtest {
            worker.list(binary)?.into_iter().map(Some).collect()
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
                needs_solitude: AtomicBool::new(false),
            }
        };
        Ok(names.into_iter().map(test).collect::<Vec<Test>>())
    })?;
    let mut tests: Vec<Test> = listed.into_iter().flatten().collect();
    if tests.is_empty() {
        return Err(Error::NoUsableRelation(format!(
            "{} has no tests to use as relations: `cargo test --lib --tests -- {}` runs none. \
             Write each relation as a #[test], or turn on the --features that the tests need",
            program.name(),
            settings.test_args.join(" ")
        )));
    }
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

/// A libtest name holds no `/`, so the prefixes keep names from different binaries apart.
fn column_name(origin: &TestOrigin, in_workspace: bool) -> String {
    let binary = match origin.kind.as_str() {
        "lib" | "proc-macro" if !in_workspace && origin.name.is_some() => None,
        "lib" | "proc-macro" => Some("lib".to_owned()),
        "test" => Some(format!("tests/{}", origin.target)),
        kind => Some(format!("{kind}/{}", origin.target)),
    };
    let package = if in_workspace {
        format!("{}/", origin.package)
    } else {
        String::new()
    };
    let parts: Vec<&str> = binary
        .iter()
        .chain(&origin.name)
        .map(String::as_str)
        .collect();
    package + &parts.join("::")
}
