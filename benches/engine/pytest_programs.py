"""Runs morphrank on packages from PyPI, against real pytest, cosmic-ray and mutmut.

    python3 benches/engine/pytest_programs.py exact|speed [NAME ...]

`exact` runs each package unedited, and compares every cell of a seeded sample with pytest on the plain
edit. `speed` gives the time for each mutant, with one worker on every side. Each prints a Markdown table,
and exits 1 if a cell differs or a goal is missed. It needs Linux.
"""

import argparse
import csv
import json
import random
import re
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
import urllib.parse
import urllib.request
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from common import add_binary_flag, morphrank_binary, output_of, table_head, table_row


class Package(NamedTuple):
    version: str
    source: str
    needs: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    # mutmut stops at these tests, which fail in its copy.
    hidden_from_mutmut: tuple[str, ...] = ()


PACKAGES = {
    "semver": Package("3.0.4", "src/semver", ("pytest-cov",), hidden_from_mutmut=("tests/test_pysemver-cli.py",)),
    "cachetools": Package("5.5.2", "src/cachetools"),
    "inflection": Package("0.5.1", "inflection"),
    "iso8601": Package("2.1.0", "iso8601", ("hypothesis", "pytz")),
    "numpy-financial": Package("1.0.0", "numpy_financial", ("numpy<2",)),
    "toolz": Package("1.0.0", "toolz", flags=("--operators=all",)),
}
TIMED = ["semver", "inflection", "numpy-financial"]
PEERS = ["cosmic-ray", "mutmut"]
GOALS = {"cosmic-ray": 5.0, "mutmut": 1.5}
SAMPLE = 30
SECONDS_OF_A_HANG = 5
LIMITS = ["timeout", "--signal=KILL", "600", "prlimit", f"--data={2 << 30}"]
# It notes each test's outcome, and ends a test that hangs.
PLUGIN = f"""
import os, signal, pytest
def note(*words):
    with open(os.environ["OUTCOMES"], "a") as file: print(*words, file=file)
def pytest_runtest_setup():
    signal.signal(signal.SIGPROF, lambda *_: pytest.fail("it hangs"))
    signal.setitimer(signal.ITIMER_PROF, {SECONDS_OF_A_HANG})
def pytest_runtest_logreport(report):
    note(report.outcome, report.nodeid.split("[")[0])
"""


def install(name: str, work: Path, extra: list[str]) -> Path:
    """Unpacks the package's source distribution, with an environment in its `.venv` that has it as editable."""
    package, index = PACKAGES[name], f"https://pypi.org/simple/{name}/"
    with urllib.request.urlopen(index) as page:
        link = re.findall(rf'href="([^"]*-{re.escape(package.version)}\.tar\.gz)', page.read().decode())[0]
    with (
        urllib.request.urlopen(urllib.parse.urljoin(index, link)) as download,
        tarfile.open(fileobj=download, mode="r|gz") as archive,
    ):
        archive.extractall(work, filter="data")
    (program,) = work.iterdir()
    output_of([sys.executable, "-m", "venv", "--without-pip", ".venv"], program)
    output_of([sys.executable, "-m", "pip", "--python=.venv", "install", "pytest", *package.needs, *extra], program)
    (packages,) = program.glob(".venv/lib/*/site-packages")
    (packages / "editable.pth").write_text(f"{(program / package.source).parent}\n")
    return program


def query(run: Path, sql: str) -> list[tuple[str, ...]]:
    with closing(sqlite3.connect(run / "results.db")) as results:
        return results.execute(sql).fetchall()


def failing(program: Path, arguments: list[str], columns: set[str]) -> set[str]:
    """Gives those of the columns that fail under pytest, or that it does not get to."""
    outcomes = program.parent / "outcomes"
    outcomes.write_text("")
    (program.parent / "noting.py").write_text(PLUGIN)
    variables = ["env", f"OUTCOMES={outcomes}", f"PYTHONPATH={program.parent}", "PYTHONHASHSEED=1"]
    pytest = [".venv/bin/python", "-B", "-m", "pytest", "-pnoting", "--tb=no", "--continue-on-collection-errors"]
    subprocess.run([*LIMITS, *variables, *pytest, *arguments], cwd=program, capture_output=True, check=False)
    seen = [it.split(" ", 1) for it in outcomes.read_text().splitlines()]
    return columns - ({name for _, name in seen} - {name for outcome, name in seen if outcome == "failed"})


def exact(binary: str, name: str, work: Path) -> tuple[list[str], list[str]]:
    program, flags = install(name, work, []), PACKAGES[name].flags
    whole, sample = work / "whole", work / "sample"
    output_of([binary, "run", "--first-kill", f"--out={whole}", *flags], program)
    statuses = [it for (it,) in query(whole, "SELECT status FROM mutants")]
    problems = [f"{name}: a mutant has no verdict"] if "error" in statuses else []
    output_of([binary, "run", f"--sample={SAMPLE}", f"--out={sample}", *flags], program)
    columns = {it for (it,) in query(sample, "SELECT name FROM relations")}
    with (sample / "matrix.csv").open(newline="") as file:
        cells = {it.pop("mutant"): it for it in csv.DictReader(file)}
    mutants = query(sample, "SELECT id, name, file, span_start, span_end, replacement FROM mutants")
    for key, mutant, name_of_file, start, end, replacement in mutants:
        path = program / name_of_file
        original = path.read_bytes()
        path.write_bytes(original[: int(start)] + replacement.encode() + original[int(end) :])
        killers = {it for it, cell in cells[key].items() if cell == "1"}
        # One test can disturb another in a whole run, and a cell is a test alone.
        for column in failing(program, [], columns) ^ killers:
            if bool(failing(program, [column], {column})) != (column in killers):
                problems.append(f"{name}: pytest disagrees on {column} against {mutant}")
        path.write_bytes(original)
    killed = sum(it in ("killed", "timeout") for it in statuses)
    counts = [len(statuses), killed, len(columns), len(mutants) * len(columns), len(problems)]
    return [f"{it:,}" for it in counts], problems


def timed(command: list[str], folder: Path) -> float:
    started = time.monotonic()
    output_of(["prlimit", f"--data={2 << 30}", *command], folder)
    return time.monotonic() - started


def passing_tests(program: Path) -> list[str]:
    """Gives the arguments under which a peer's pytest passes. morphrank needs none."""
    listed = output_of(
        ["sh", "-c", ".venv/bin/python -B -m pytest -q -rf --tb=no -pno:cacheprovider -oaddopts= || true"], program
    )
    return [f"--deselect={it}" for it in sorted(set(re.findall(r"^FAILED ([^ \[]+)", listed, re.MULTILINE)))]


def cosmic_ray(program: Path, source: str, arguments: list[str]) -> tuple[int, float]:
    """Gives the number of its mutants, and the seconds for each, from a seeded sample."""
    command = " ".join([".venv/bin/python -m pytest -x -q -o addopts=", *arguments])
    settings = (
        f'module-path = "{source}"\ntimeout = 10.0\nexcluded-modules = ["**/tests/*"]\ntest-command = "{command}"\n'
    )
    (program / "cosmic.toml").write_text(f'[cosmic-ray]\n{settings}[cosmic-ray.distributor]\nname = "local"\n')
    session = program.parent / "session.sqlite"
    output_of([".venv/bin/cosmic-ray", "init", "cosmic.toml", str(session)], program)
    with closing(sqlite3.connect(session)) as jobs, jobs:
        ids = jobs.execute(
            "SELECT job_id FROM mutation_specs ORDER BY module_path, operator_name, occurrence"
        ).fetchall()
        for table in ("mutation_specs", "work_items"):
            jobs.executemany(
                f"DELETE FROM {table} WHERE job_id = ?", random.Random(1).sample(ids, len(ids) - 2 * SAMPLE)
            )
    return len(ids), timed([".venv/bin/cosmic-ray", "exec", "cosmic.toml", str(session)], program) / (2 * SAMPLE)


def mutmut(program: Path, source: str, arguments: list[str]) -> tuple[int, float]:
    selection = "".join(f"\n    {it}" for it in ["-o", "addopts=", *arguments])
    (program / "setup.cfg").write_text(
        f"[mutmut]\nsource_paths = {source}\nalso_copy = .pytest.ini\ndo_not_mutate = */tests/*\npytest_add_cli_args ={selection}\n"
    )
    seconds = timed([".venv/bin/mutmut", "run", "--max-children=1"], program)
    codes = [
        it
        for meta in program.glob("mutants/**/*.meta")
        for it in json.loads(meta.read_text())["exit_code_by_key"].values()
    ]
    if not codes or None in codes:
        sys.exit(f"mutmut did not run all its mutants in {program}")
    return len(codes), seconds / len(codes)


def speed(binary: str, name: str, work: Path) -> tuple[list[str], dict[str, float]]:
    program, package = install(name, work, PEERS), PACKAGES[name]
    count = len(output_of([binary, "list"], program).splitlines())
    ours = {}
    for peer, flags in zip(PEERS, ([], ["--first-kill"])):
        ours[peer] = (
            timed([binary, "run", "--jobs=1", f"--out={work / peer}", f"--cache={work / 'cache'}", *flags], program)
            / count
        )
        shutil.rmtree(work / "cache")
    arguments = passing_tests(program)
    theirs = {
        "cosmic-ray": cosmic_ray(program, package.source, arguments),
        "mutmut": mutmut(
            program, package.source, [*arguments, *(f"--ignore={it}" for it in package.hidden_from_mutmut)]
        ),
    }
    ratios = {it: theirs[it][1] / ours[it] for it in PEERS}
    row = [f"{count:,}"]
    for it in PEERS:
        row += [
            f"{theirs[it][1] * 1e3:.0f} ms ({theirs[it][0]:,} mutants)",
            f"{ours[it] * 1e3:.0f} ms, {ratios[it]:.1f}×",
        ]
    return row, ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("check", choices=["exact", "speed"])
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(PACKAGES)}")
    add_binary_flag(parser)
    args = parser.parse_args()
    if unknown := set(args.names) - set(PACKAGES):
        parser.error(f"{min(unknown)} is not one of {', '.join(PACKAGES)}")
    binary, is_exact = morphrank_binary(args.morphrank), args.check == "exact"
    exact_columns = ["Killed", "Columns", "Cells compared", "Wrong"]
    print(
        table_head(
            [
                "Package",
                "Mutants",
                *(exact_columns if is_exact else ["cosmic-ray", "Complete matrix", "mutmut", "`--first-kill`"]),
            ]
        )
    )
    problems, ratios = [], []
    for name in args.names or (PACKAGES if is_exact else TIMED):
        with tempfile.TemporaryDirectory() as work:
            if is_exact:
                row, found = exact(binary, name, Path(work))
                problems += found
            else:
                row, own = speed(binary, name, Path(work))
                ratios.append(own)
        print(table_row([f"{name} {PACKAGES[name].version}", *row]), flush=True)
    for peer in PEERS if ratios else []:
        mean = statistics.geometric_mean(it[peer] for it in ratios)
        print(f"Geometric mean against {peer}: {mean:.1f}×")
        problems += [f"the goal against {peer} is {GOALS[peer]}×"] if mean < GOALS[peer] else []
    if problems:
        sys.exit("\n".join(problems))


if __name__ == "__main__":
    main()
