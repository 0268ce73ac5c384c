//! Random numbers repeat, and the libraries for writing relations work.

use super::project;
use crate::support::assert_contains;

#[test]
#[ignore = "needs pytest, Hypothesis and NumPy"]
fn every_cell_gets_the_same_random_inputs_and_hypothesis_does_not_shrink() {
    let tests = "\
import random, uuid, numpy.random, hypothesis, hypothesis.strategies as some
from limit import passes
def test_draws():
    assert passes(0), (random.random(), numpy.random.rand(), numpy.random.default_rng().random(), hash('a'), uuid.uuid4(), random.Random().random())
def test_luck():
    assert random.random() < 0.1
FAILED = []
@hypothesis.settings(max_examples=30, phases=list(hypothesis.Phase))
@hypothesis.given(some.integers(5000, 10**9))
def test_property(n):
    if not passes(n): FAILED.append(n)
    assert not FAILED or n not in FAILED, f'{len(set(FAILED))} failed'
";
    let fixture = project(&[
        (
            "limit.py",
            "def passes(n):\n    return not n is None and not n is Ellipsis\n",
        ),
        ("test_limit.py", tests),
    ]);
    let details = |flags: &[&str]| {
        let results = fixture.run(&[&["--operators", "unary", "--fresh"], flags].concat());
        let rows = results.run.rows.iter();
        let details = Vec::from_iter(
            rows.map(|row| Vec::from_iter(row.cells.iter().map(|it| it.detail.clone().unwrap()))),
        );
        assert_contains(
            results.exclusion("test_limit.py::test_luck"),
            "on the unmutated program",
        );
        details
    };
    let first = details(&[]);
    assert_eq!(first[0], first[1]);
    assert_eq!(first, details(&["--jobs", "1"]));
    assert_ne!(first[0][0], details(&["--seed", "5"])[0][0]);
    assert_contains(&first[0][1], "1 failed");
    assert!(!fixture.path(".hypothesis").exists());
}

#[test]
#[ignore = "needs pytest and GeMTest"]
fn each_relation_of_gemtest_is_one_column() {
    let tests = "\
import gemtest as gmt
from shapes import area

mirror = gmt.create_metamorphic_relation(name='mirror', data=range(1, 6))
scale = gmt.create_metamorphic_relation(name='scale', data=range(1, 6))

@gmt.transformation(mirror)
def negate(side):
    return -side

@gmt.relation(mirror)
def stays(source, follow_up):
    return source == follow_up

@gmt.transformation(scale)
def double(side):
    return 2 * side

@gmt.relation(scale)
def quadruples(source, follow_up):
    return follow_up == 4 * source

@gmt.system_under_test(mirror, scale)
def test_area(side):
    return area(side)
";
    let fixture = project(&[
        ("shapes.py", "def area(side):\n    return side * side / 1\n"),
        ("test_shapes.py", tests),
    ])
    .with_variable("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "");
    let results = fixture.run(&["--operators", "binary,literal"]);
    assert_eq!(
        results.relations(),
        ["test_shapes.py::mirror", "test_shapes.py::scale"]
    );
    results.assert_verdicts(
        "area",
        &[
            "replace * with + => killed: test_shapes.py::mirror violation, test_shapes.py::scale violation",
            "replace * with / => killed: test_shapes.py::scale violation",
            "replace 1 with 2 => survived",
            "replace 1 with 0 => killed: test_shapes.py::mirror panic, test_shapes.py::scale panic",
        ],
    );
}
