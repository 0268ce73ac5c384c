//! A mutant that runs on import gets a collection of its own, in a fork of one started pytest.

use super::project;

const PROGRAM: &str = "\
import random
FIRST = -1
SECOND = -2
THIRD = -3
DRAWN = random.random()

def first():
    return FIRST

def second():
    return SECOND

def third():
    return THIRD
";
const TESTS: &str = "\
import numbers_of, random, os
def test_drawn():
    random.seed(random.Random(int(os.environ['MORPHRANK_SEED'])).getrandbits(128))
    assert numbers_of.DRAWN == random.random()
def test_first(): assert numbers_of.first() == -1
def test_second(): assert numbers_of.second() == -2
def test_third(): assert numbers_of.third() == -3
";
const FLAGS: [&str; 4] = ["--operators", "unary", "--jobs", "1"];

#[test]
#[ignore = "needs pytest"]
fn each_collection_has_only_its_own_mutant_even_if_a_plugin_imports_the_program() {
    let fixture = project(&[
        ("numbers_of.py", PROGRAM),
        ("test_numbers.py", TESTS),
        ("early.py", "import numbers_of\n"),
    ]);
    for arguments in [&[][..], &["--", "-p", "early"]] {
        let results = fixture.run(&[&FLAGS, arguments].concat());
        assert_eq!(results.relations().len(), 4);
        for name in ["first", "second", "third"] {
            let verdict = format!("delete - => killed: test_numbers.py::test_{name} violation");
            results.assert_verdicts(&format!("{} =", name.to_uppercase()), &[&verdict]);
        }
    }
}

#[test]
#[ignore = "needs pytest"]
fn what_an_installed_plugin_reads_or_writes_as_pytest_starts_is_made_anew_for_each_mutant() {
    let program = "\
import sys, types
class Own(types.ModuleType): pass
sys.modules[__name__].__class__ = Own
FIRST = -1
SECOND = -2
UNUSED = -3
";
    let plugins = [
        "import runpy\nVALUES = runpy.run_path('held.py')\n",
        "import held\nVALUES = vars(held)\n",
        "import tempfile\nFOLDER = tempfile.mkdtemp()\n",
    ];
    let tests = "\
import os, held, outer
def test():
    os.listdir(getattr(outer, 'FOLDER', '.'))
    values = getattr(outer, 'VALUES', vars(held))
    assert (values['FIRST'], values['SECOND']) == (-1, -2)
";
    for plugin in plugins {
        let fixture = project(&[
            ("held.py", program),
            ("test_held.py", tests),
            ("../installed/outer.py", plugin),
        ]);
        let installed = fixture.path("../installed").display().to_string();
        let fixture = fixture.with_variable("PYTHONPATH", &installed);
        let results = fixture.run(&[&FLAGS[..], &["--", "-p", "outer"]].concat());
        for name in ["FIRST", "SECOND"] {
            results.assert_verdicts(name, &["delete - => killed: test_held.py::test violation"]);
        }
        results.assert_verdicts("UNUSED", &["delete - => survived"]);
    }
}

#[test]
#[ignore = "needs pytest"]
fn the_tests_of_functions_that_name_a_mutated_variable_run_first() {
    let twice = format!("{TESTS}def test_all(): assert numbers_of.THIRD == -3\n");
    let fixture = project(&[("numbers_of.py", PROGRAM), ("test_numbers.py", &twice)]);
    let results = fixture.run(&[&FLAGS[..], &["--first-kill"]].concat());
    let verdict = "delete - => killed: test_numbers.py::test_third violation";
    results.assert_verdicts("THIRD =", &[verdict]);
}

#[test]
#[ignore = "needs pytest"]
fn a_collection_that_dies_or_leaves_a_process_harms_no_later_one() {
    let program = "\
import os, subprocess
if False: os.abort()
if False: os._exit(int('3'))
if False: subprocess.Popen(['sleep', '1000'])
while False: pass
LAST = False
";
    let fixture = project(&[
        ("odd.py", program),
        ("test_odd.py", "import odd\ndef test(): assert True\n"),
    ]);
    let results = fixture.run(&["--operators", "literal", "--jobs", "1"]);
    for (place, verdict) in [
        ("os.abort", "killed: test_odd.py::test crash"),
        ("os._exit", "killed: test_odd.py::test crash"),
        ("Popen", "survived"),
        ("while", "timeout: test_odd.py::test hang"),
        ("LAST", "survived"),
    ] {
        results.assert_verdicts(place, &[&format!("replace False with True => {verdict}")]);
    }
}
