//! Each cell of a Python program is what pytest says of the plain edit.

use morphrank_matrix::{Cause, Outcome, Status};

use super::{project, stats};
use crate::support::assert_contains;

#[test]
#[ignore = "needs pytest"]
fn a_project_runs_with_no_config_and_each_way_gives_the_same_matrix() {
    let fixture = stats();
    let results = fixture.run(&["--operators", "binary,unary", "--verify", "3"]);
    assert_eq!(
        results.relations(),
        ["test_stats.py::test_permute", "test_stats.py::test_shift"]
    );
    results.assert_verdicts(
        "mean",
        &["replace / with * => killed: test_stats.py::test_shift violation"],
    );
    results.assert_verdicts(
        "largest",
        &[
            "replace > with == => killed: test_stats.py::test_permute violation",
            "replace > with < => survived",
        ],
    );
    results.assert_verdicts("unused", &["delete - => unreached"]);
    for flag in ["--no-fork", "--no-switch"] {
        let other = fixture.run(&["--operators", "binary,unary", flag]);
        assert_eq!(other.matrix_csv, results.matrix_csv, "{flag}");
    }
    let split = fixture.run(&["--function", "mean", "--split-cases", "--", "-k", "shift"]);
    assert_eq!(
        split.relations(),
        [
            "test_stats.py::test_shift[0]",
            "test_stats.py::test_shift[2]"
        ]
    );
}

#[test]
#[ignore = "needs pytest"]
fn a_mutant_gets_into_code_however_that_is_held() {
    let program = "\
from __future__ import annotations
import functools, types

def doubling(function):
    factor = int('2')
    @functools.wraps(function)
    def wrapper(a: Unknown):
        return function(a) * factor
    return wrapper

@doubling
def wrapped(a):
    return a

class Base:
    def value(self):
        return int('5')

if str:
    class Child(Base):
        __secret = int('3')
        def value(self):
            return super().value() - self.__secret

def numbers(a):
    yield a
    yield -a
WAITING = numbers(int('4'))
next(WAITING)

def copied(a):
    return -a
COPY = types.FunctionType(copied.__code__.replace(co_name='other'), globals())

def early(a):
    return a + a
TABLE = early(int('3'))

def padded(a, sign=-int('1')):
    return a, sign
";
    let tests = "\
import pathlib, subprocess, sys
import held
def test_wrapped(): assert held.wrapped(3) == 6
def test_child(): assert held.Child().value() == 2
def test_waiting(): assert next(held.WAITING) == -4
def test_copy(): assert held.COPY(1) == -1
def test_table(): assert held.TABLE == 6
def test_default(): assert held.padded(0) == (0, -1)
def test_late():
    import late
    assert late.VALUE == -1
def test_process(): assert subprocess.check_output([sys.executable, '-m', 'tool']).strip() == b'-1'
def test_read(): exec(pathlib.Path('script.py').read_text())
";
    let fixture = project(&[
        ("held.py", program),
        ("late.py", "VALUE = -1\n"),
        ("tool.py", "print(-1)\n"),
        ("script.py", "assert -1 < int()\n"),
        ("test_held.py", tests),
    ]);
    let results = fixture.run(&["--operators", "binary,unary,fn-value"]);
    let killed = [
        ("doubling.wrapper", "replace * with +", "wrapped"),
        (
            "doubling.wrapper",
            "replace doubling.wrapper with None",
            "wrapped",
        ),
        ("Child.value", "replace - with +", "child"),
        ("Child.value", "replace Child.value with None", "child"),
        ("numbers", "delete -", "waiting"),
        ("copied", "delete -", "copy"),
        ("early", "replace + with *", "table"),
        ("def padded", "delete -", "default"),
        ("VALUE", "delete -", "late"),
        ("print", "delete -", "process"),
        ("assert", "delete -", "read"),
    ];
    for (place, description, test) in killed {
        let killers = results.relations_with(
            results.row(place, description),
            Outcome::Killed(Cause::Violation),
        );
        assert_eq!(
            killers,
            [format!("test_held.py::test_{test}")],
            "{place}: {description}"
        );
    }
    let how = |name: &str| {
        fixture
            .morphrank(&["show", name, "--out", "../run"])
            .succeeded()
            .stdout
    };
    assert_contains(&how("replace * with + in doubling"), "switched");
    assert_contains(&how("replace + with * in early"), "new interpreter");
    assert_contains(&how("held.py:39:"), "new interpreter");
}

#[test]
#[ignore = "needs pytest"]
fn each_way_to_fail_has_its_cause() {
    let program = "\
import os, time
def raises():
    return 1 / int(True)
def spins():
    while False:
        pass
def grows():
    return bytearray(int(False) << 40)
def leaves():
    if False:
        os._exit(int())
def sleeps():
    time.sleep(1000 * False)
def writes():
    if False:
        open(os.environ['FIXTURE_OUTSIDE'] + '/file', 'w')
def skips():
    return False
STARTS = 1 / int(True)
";
    let tests = "\
import pytest, ends
@pytest.mark.parametrize('name', 'raises spins grows leaves sleeps writes'.split())
def test(name): getattr(ends, name)()
def test_skipping():
    if ends.skips(): pytest.skip()
def test_failing(): assert ends.skips()
@pytest.mark.skip
def test_skipped(): pass
";
    let fixture = project(&[
        ("ends.py", program),
        ("test_ends.py", tests),
        ("test_other.py", "def test_other(): pass\n"),
    ]);
    let results = fixture.run(&[
        "--operators",
        "literal",
        "--relation",
        "::test$|other|skip|failing",
        "--sample",
        "99",
    ]);
    let expected = [
        (
            "raises",
            "replace True with False => killed: test_ends.py::test panic",
        ),
        (
            "spins",
            "replace False with True => timeout: test_ends.py::test hang",
        ),
        (
            "grows",
            "replace False with True => killed: test_ends.py::test memory",
        ),
        (
            "leaves",
            "replace False with True => killed: test_ends.py::test crash",
        ),
        ("skips", "replace False with True => survived"),
        (
            "STARTS",
            "replace True with False => killed: test_ends.py::test panic, test_ends.py::test_skipping panic",
        ),
    ];
    expected
        .iter()
        .for_each(|(place, verdict)| results.assert_verdicts(place, &[verdict]));
    let detail = |place| {
        results.row(place, "replace False with True").cells[0]
            .detail
            .clone()
            .unwrap()
    };
    assert_contains(&detail("spins"), "ran out of fuel");
    assert_contains(&detail("sleeps"), "ran out of time");
    assert_contains(&detail("writes"), "ends.py:16: PermissionError");
    assert!(!fixture.outside().join("file").exists());
    assert_contains(
        results.exclusion("test_ends.py::test_failing"),
        "fails on the unmutated program: test_ends.py:6: ",
    );
    assert_eq!(results.relations().len(), 3);
}

#[test]
#[ignore = "needs pytest"]
fn no_cell_sees_what_another_left() {
    let program = "import functools\nCALLS = []\n@functools.cache\ndef twice(a):\n    CALLS.append(a)\n    return a * 2\n";
    let tests = "\
import os, pathlib, subprocess, tempfile, pytest, state
pathlib.Path('collected').write_text('ab')
READER = open('collected', 'rb', buffering=0)

@pytest.fixture(scope='session')
def seen(): return []

def check(seen, capfd):
    assert seen == state.CALLS == [] and READER.read(1) == b'a'
    seen.append(1)
    for folder in ['.', os.path.expanduser('~'), tempfile.gettempdir()]:
        open(folder + '/left', 'x').close()
    assert pathlib.Path('collected').read_text() == 'ab'
    os.remove('collected')
    subprocess.Popen(['sleep', '1000'], start_new_session=True)
    assert state.twice(2) == 4

def test_a(seen, capfd): check(seen, capfd)
def test_b(seen, capfd): check(seen, capfd)
";
    let results =
        project(&[("state.py", program), ("test_state.py", tests)]).run(&["--operators", "binary"]);
    results.assert_verdicts(
        "twice",
        &["replace * with + => survived", "replace * with / => killed: test_state.py::test_a violation, test_state.py::test_b violation"],
    );
}

#[test]
#[ignore = "needs pytest"]
fn where_forks_would_share_or_lack_something_each_cell_starts_a_process() {
    let holders = [
        (
            "HELD = futures.ThreadPoolExecutor(1); HELD.submit(int).result()",
            "HELD.submit(int).result()",
            "threads running",
        ),
        (
            "HELD = sqlite3.connect('app.db')",
            "HELD.execute('create table t (a)')",
            "a file open for writing",
        ),
        (
            "HELD = multiprocessing.Lock()",
            "assert HELD.acquire(False)",
            "shared memory",
        ),
    ];
    for (holder, usage, obstacle) in holders {
        let program = format!(
            "import multiprocessing, sqlite3\nfrom concurrent import futures\n{holder}\ndef negated(a):\n    return -a\n"
        );
        let tests =
            format!("from held import *\ndef test():\n    {usage}\n    assert negated(1) == -1\n");
        let results = project(&[("held.py", &program), ("test_held.py", &tests)])
            .run(&["--operators", "unary"]);
        results.assert_verdicts(
            "negated",
            &["delete - => killed: test_held.py::test violation"],
        );
        assert_contains(&results.run.info.warnings[0], obstacle);
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_test_inside_a_module_gets_no_verdict_and_a_fixed_port_is_used_in_turn() {
    let port = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    let text = format!(
        "import socket, time\ndef negated(a):\n    return -a\ndef test_port():\n    with socket.socket() as own:\n        \
         own.bind(('127.0.0.1', {port}))\n        time.sleep(0.05)\n    assert negated(1) == -1\n"
    );
    let fixture = project(&[("single.py", &text)]);
    let results = fixture.run(&["--operators", "unary", "--jobs", "2", "--", "single.py"]);
    results.assert_verdicts(
        "negated",
        &["delete - => killed: single.py::test_port violation"],
    );
    assert_eq!(
        results.row("test_port", "delete -").status,
        Status::NotBuilt
    );
    assert_contains(&fixture.read("../run/run.log"), "runs serially");
}

#[test]
#[ignore = "needs pytest"]
fn python_compiles_every_mutant_of_some_of_its_own_modules() {
    let fixture = project(&[]);
    let ask = |code: &str| {
        crate::support::Printed::by(
            std::process::Command::new(super::python())
                .args(["-B", "-c", code])
                .current_dir(fixture.path("")),
        )
        .succeeded()
    };
    ask(
        "import shutil, importlib\nfor it in 'bisect colorsys contextlib fnmatch shlex string'.split(): shutil.copy(importlib.import_module(it).__file__, f'own_{it}.py')",
    );
    let mut edits = String::new();
    for name in crate::support::contents(&fixture.path("")).keys() {
        let module = morphrank_mutate::python::Module::read(
            &fixture.path(""),
            name,
            Some(&"all".parse().unwrap()),
        )
        .unwrap();
        for mutation in &module.mutations {
            let text = module
                .edited_function(mutation)
                .unwrap_or_else(|| module.edited(&mutation.mutant));
            edits += &format!("{}\n", serde_json::json!([text, mutation.mutant.name]));
        }
    }
    assert!(edits.lines().count() > 2000);
    fixture.write("edits", edits);
    ask("import json\nfor line in open('edits'): compile(*json.loads(line), 'exec')");
}

#[test]
#[ignore = "needs pytest"]
fn the_programs_own_fork_handler_keeps_its_process_id_right() {
    let program = "import os
owner = [os.getpid()]
os.register_at_fork(after_in_child=lambda: owner.append(os.getpid()))  # pragma: no mutate
def is_owner():
    return owner[-1] == os.getpid()
";
    let tests = "from owned import is_owner\ndef test_owner():\n    assert is_owner()\n";
    let fixture = project(&[("owned.py", program), ("test_owned.py", tests)]);
    let results = fixture.run(&["--operators=binary", "--function=is_owner"]);
    results.assert_verdicts(
        "is_owner",
        &["replace == with != => killed: test_owned.py::test_owner violation"],
    );
}
