//! Python programs. The ignored tests use `$MORPHRANK_TEST_PYTHON`, or else `python3`.

mod cells;
mod collections;
mod commands;
mod libraries;
mod setups;

use crate::support::Fixture;

const STATS: &str = "\
def mean(xs):
    return sum(xs) / len(xs)


def largest(xs):
    best = xs[0]
    for x in xs:
        if x > best:
            best = x
    return best


def unused(a):
    return -a
";
const STATS_TESTS: &str = "\
import pytest
from stats import largest, mean


@pytest.mark.parametrize('step', [0, 2])
def test_shift(step):
    assert mean([1 + step, 3 + step]) == mean([1, 3]) + step


def test_permute():
    assert largest([1, 3, 2]) == largest([2, 1, 3])
";

fn python() -> String {
    std::env::var("MORPHRANK_TEST_PYTHON").unwrap_or("python3".to_owned())
}

/// A project with these files, and the tests' interpreter first on its `PATH`.
fn project(files: &[(&str, &str)]) -> Fixture {
    let own = std::path::Path::new(&python()).with_file_name("");
    let path = format!("{}:{}", own.display(), std::env::var("PATH").unwrap());
    let fixture = Fixture::empty().with_variable("PATH", path.trim_start_matches(':'));
    files
        .iter()
        .for_each(|(name, text)| fixture.write(name, text));
    fixture
        .with_variable("VIRTUAL_ENV", "")
        .with_variable("CONDA_PREFIX", "")
        // Each fixture has a new cache, in which pytest would compile every installed plugin again.
        .with_variable("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
}

fn stats() -> Fixture {
    project(&[("stats.py", STATS), ("test_stats.py", STATS_TESTS)])
}
