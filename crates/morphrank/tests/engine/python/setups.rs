//! Python projects as people have them, and what is said when one cannot run.

use std::os::unix::fs::PermissionsExt;

use super::{STATS, project, stats};
use crate::support::{Fixture, assert_contains};

/// Writes a program that answers morphrank's question as a Python would.
fn interpreter(fixture: &Fixture, path: &str, answer: &str) {
    fixture.write(path, format!("#!/bin/sh\nprintf '{answer}'\n"));
    std::fs::set_permissions(fixture.path(path), PermissionsExt::from_mode(0o755)).unwrap();
}

#[test]
fn a_folder_with_both_languages_is_rust_unless_the_user_says_otherwise() {
    let fixture = Fixture::library("pub fn negated(a: i8) -> i8 { -a }");
    fixture.write("stats.py", STATS);
    let first = |flags: &[&str]| {
        fixture
            .morphrank(&[&["list"], flags].concat())
            .succeeded()
            .stdout
    };
    assert!(first(&[]).starts_with("src/lib.rs:"));
    for flags in [["--language", "Python"], ["--python", "python3"]] {
        assert!(first(&flags).starts_with("stats.py:2:5: replace mean with None\n"));
    }
    fixture
        .morphrank(&["list", "--split-cases"])
        .assert_fails(1, &["--split-cases is for Python programs"]);
    fixture.write(
        "morphrank.toml",
        "language = 'python'\noperators = 'unary'\n",
    );
    assert_eq!(first(&[]), "stats.py:14:12: delete - in unused\n");
    fixture
        .morphrank(&["list", "--workspace"])
        .assert_fails(1, &["--workspace is for Rust programs"]);
    fixture.write("morphrank.toml", "language = 'java'\n");
    fixture
        .morphrank(&["list"])
        .assert_fails(1, &["morphrank.toml:1", "can only be \"python\""]);
}

#[test]
fn a_config_needs_no_language_and_a_file_that_cannot_be_read_is_named() {
    let fixture = stats();
    fixture.write("morphrank.toml", "operators = ['unary']\n");
    fixture.write("broken.py", "x = 1\ndef f(:\n");
    let listed = fixture.morphrank(&["list"]).succeeded();
    assert_eq!(listed.stdout, "stats.py:14:12: delete - in unused\n");
    assert_contains(&listed.stderr, "broken.py is not mutated: line 2");
    assert_contains(
        &fixture
            .morphrank(&["show", "delete - in unused"])
            .succeeded()
            .stdout,
        "+    return a\n",
    );
    fixture.write("morphrank.toml", "split_case = true\n");
    fixture
        .morphrank(&["list"])
        .assert_fails(1, &["did you mean `split_cases`"]);
}

#[test]
fn an_unfit_interpreter_is_named_with_the_fix() {
    let fixture = stats();
    fixture
        .try_run(&["--python", "nowhere/python"])
        .assert_fails(1, &["nowhere/python cannot be started", "--python"]);
    interpreter(&fixture, ".venv/bin/python", "3.8.18 (default)\\n");
    fixture
        .try_run(&[])
        .assert_fails(1, &[".venv/bin/python is Python 3.8.18", "3.9 or later"]);
    interpreter(
        &fixture,
        "other/bin/python",
        "3.12.1\\nFalse\\n/other/python\\n",
    );
    fixture
        .try_run(&["--python", "other"])
        .assert_fails(1, &["`/other/python -m pip install pytest`"]);
    let active = fixture.path("other");
    let fixture = fixture.with_variable("VIRTUAL_ENV", active);
    fixture.try_run(&[]).assert_fails(1, &["has no pytest"]);
}

#[test]
#[ignore = "needs pytest"]
fn missing_tests_and_errors_in_collecting_them_are_named_with_the_fix() {
    let fixture = project(&[("stats.py", STATS)]);
    fixture
        .try_run(&[])
        .assert_fails(4, &["pytest finds no test", "test_program.py"]);
    fixture.write("test_stats.py", "import missing\n");
    let parts = [
        "test_stats.py:1: ModuleNotFoundError: No module named 'missing'",
        "--ignore=FILE",
    ];
    fixture.try_run(&[]).assert_fails(4, &parts);
    fixture
        .try_run(&["--", "--no-such-flag"])
        .assert_fails(4, &["unrecognized arguments: --no-such-flag"]);
    fixture.write("conftest.py", "raise ValueError('early')\n");
    fixture.try_run(&[]).assert_fails(4, &["ValueError: early"]);
}

#[test]
#[ignore = "needs pytest"]
fn the_copy_is_imported_under_an_editable_install_and_finds_what_only_the_install_has() {
    let fixture = project(&[
        (
            "src/shapes/__init__.py",
            "from ._built import ONE\ndef negated(a):\n    return -a\n",
        ),
        // Python would prefer this to the module of the same name.
        ("src/shapes/__init__.abi3.so", "no library"),
        (
            "tests/test_shapes.py",
            "import shapes\ndef test(): assert shapes.negated(shapes.ONE) == -1\n",
        ),
        (
            "pyproject.toml",
            "[tool.pytest.ini_options]\naddopts = '-x --strict-markers'\n",
        ),
        ("../site/shapes/_built.py", "ONE = 1\n"),
        (
            "../site/shapes/__init__.py",
            "raise ImportError('this is the installed package')\n",
        ),
    ]);
    // Some build tools put a finder before all others, which leads to the user's own files.
    let finder = format!(
        "import sys, importlib.util as util\nclass Finder:\n    def find_spec(name, path, target=None):\n        \
         return util.spec_from_file_location(name, {:?}) if name == 'shapes' else None\nsys.meta_path.insert(0, Finder)\n",
        fixture.path("src/shapes/__init__.py")
    );
    fixture.write("../site/sitecustomize.py", finder);
    let site = fixture.path("../site").canonicalize().unwrap();
    let fixture = fixture.with_variable("PYTHONPATH", &site);
    let before = crate::support::contents(&site);
    let results = fixture.run(&["--operators", "unary", "--verify", "1"]);
    results.assert_verdicts(
        "negated",
        &["delete - => killed: tests/test_shapes.py::test violation"],
    );
    assert!(
        crate::support::contents(&site) == before,
        "the run wrote beside the installed packages"
    );
}

#[test]
#[ignore = "needs pytest"]
fn names_lead_where_they_do_under_pytest_and_never_to_the_users_files() {
    let tests = "\
import subprocess, sys
from src.types import negated
from utils import ONE
import deep
def test_name(): assert negated(ONE) == -1
def test_deep(): assert deep.negated(ONE) == -1
def test_child():
    code = 'import src.types as it; print(it.negated(1))'
    assert subprocess.check_output([sys.executable, '-c', code], env={'LANG': 'C'}, cwd='/') == b'-1\\n'
";
    let negated = "def negated(a):\n    return -a\n";
    let fixture = project(&[
        ("src/types.py", negated),
        ("src/backend/deep/__init__.py", negated),
        ("../site/deep/__init__.py", negated),
        ("utils.py", ""),
        ("tests/utils.py", "ONE = 1\n"),
        ("tests/test_a.py", tests),
        ("../pytest.ini", ""),
    ]);
    let site = fixture.path("../site").canonicalize().unwrap();
    let results = fixture
        .with_variable("PYTHONPATH", site)
        .run(&["--operators", "unary"]);
    results.assert_verdicts(
        "negated",
        &[
            "delete - => killed: tests/test_a.py::test_child violation, tests/test_a.py::test_name violation",
            "delete - => killed: tests/test_a.py::test_deep violation",
        ],
    );
    assert_contains(&results.run.info.warnings[0], "settings from ../pytest.ini");
}

#[test]
#[ignore = "needs pytest"]
fn a_module_that_an_import_hook_rewrites_is_rewritten_with_the_mutant() {
    let conftest = "\
import importlib.machinery as machinery, importlib.util as util, sys, pytest
pytest.register_assert_rewrite('late')
class Loader(machinery.SourceFileLoader):
    def source_to_code(self, data, path): return compile(data.replace(b'return', b'return 10 +'), path, 'exec')
spec = util.spec_from_file_location('hooked', loader=Loader('hooked', __file__.replace('conftest', 'hooked')))
spec.loader.exec_module(sys.modules.setdefault('hooked', util.module_from_spec(spec)))
";
    let tests = "\
import hooked
def test_hooked(): assert hooked.negated(1) == 9
def test_one(): assert __import__('late').negated(1) == -1
def test_two(): assert __import__('late').negated(2) == -2
";
    let negated = "def negated(a):\n    return -a\n";
    let files = [
        ("hooked.py", negated),
        ("late.py", negated),
        ("conftest.py", conftest),
        ("test_a.py", tests),
    ];
    project(&files)
        .run(&["--operators", "unary"])
        .assert_verdicts(
            "negated",
            &[
                "delete - => killed: test_a.py::test_hooked violation",
                "delete - => killed: test_a.py::test_one violation, test_a.py::test_two violation",
            ],
        );
}
