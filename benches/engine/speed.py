"""Times morphrank against cargo-mutants: the same mutants, the same jobs, each from cold.

    python3 benches/engine/speed.py [NAME@VERSION | FOLDER ...]

Needs Linux and a quiet machine. Prints a Markdown table. Exits 1 if the tools disagree about a
mutant's name or verdict, or if morphrank misses its goal for speed or memory.
"""

import argparse
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from common import add_binary_flag, copy_crate, morphrank_binary, output_of, table_head, table_row
from timing import Cost, conditions, install_cargo_mutants, measure, run_cargo_mutants, run_morphrank

DEFAULT_CRATES = ["strsim@0.11.1", "semver@1.0.26"]
GOAL_MATRIX_SPEEDUP = 12
GOAL_FIRST_KILL_SPEEDUP = 25
GOAL_MEGABYTES = 200


class Comparison(NamedTuple):
    crate: str
    mutants: int
    cargo_mutants: Cost
    matrix: Cost
    first_kill: Cost
    floor: Cost
    disagreements: list[str]

    @property
    def matrix_speedup(self) -> float:
        return self.cargo_mutants.seconds / self.matrix.seconds

    @property
    def first_kill_speedup(self) -> float:
        return self.cargo_mutants.seconds / self.first_kill.seconds

    @property
    def megabytes(self) -> float:
        return max(self.matrix.megabytes, self.first_kill.megabytes)


def count_common_mutants(binary: str, program: Path, filters: list[str]) -> int:
    """Exits unless both tools list the same mutants, as their times could not be compared."""
    theirs, ours = (
        Counter(output_of([*command, *filters], program).splitlines())
        for command in (
            ["cargo-mutants", "mutants", "--list", "--colors", "never"],
            [binary, "list", "--operators", "cargo-mutants"],
        )
    )
    if theirs != ours:
        lines = [f"only cargo-mutants has {name}" for name in theirs - ours]
        sys.exit("\n".join(lines + [f"only morphrank has {name}" for name in ours - theirs]))
    if not ours:
        sys.exit("there is no mutant to time; check --file")
    return ours.total()


def compare(binary: str, crate: str, filters: list[str], jobs: int, folder: Path) -> Comparison:
    def cold_copy(step: str) -> Path:
        print(f"{crate}: {step}", file=sys.stderr)
        return copy_crate(crate, folder / step)

    flags = [f"--jobs={jobs}", *filters]
    mutants = count_common_mutants(binary, cold_copy("names"), filters)
    floor = measure(["cargo", "test", f"--jobs={jobs}", "--lib", "--tests"], cold_copy("cargo-test"))
    matrix, matrix_verdicts = run_morphrank(binary, cold_copy("matrix"), flags)
    first_kill, first_verdicts = run_morphrank(binary, cold_copy("first-kill"), [*flags, "--first-kill"])
    cargo_mutants, theirs = run_cargo_mutants(cold_copy("cargo-mutants"), flags)
    disagreements = [
        f"{crate}: {name} is {verdict} in {mode}, but not in cargo-mutants"
        for mode, ours in (("the complete matrix", matrix_verdicts), ("--first-kill", first_verdicts))
        for name, verdict in ours - theirs
    ]
    return Comparison(crate, mutants, cargo_mutants, matrix, first_kill, floor, disagreements)


def print_table(results: list[Comparison], matrix_speedup: float, first_kill_speedup: float) -> None:
    ours = ["Complete matrix", "Speed-up", "`--first-kill`", "Speed-up", "morphrank's memory"]
    print(table_head(["Crate", "Mutants", "cargo-mutants", *ours, "One `cargo test`"]))
    for it in results:
        cells = [it.crate, str(it.mutants), f"{it.cargo_mutants.seconds:.1f} s"]
        cells += [f"{it.matrix.seconds:.1f} s", f"{it.matrix_speedup:.1f}×"]
        cells += [f"{it.first_kill.seconds:.1f} s", f"{it.first_kill_speedup:.1f}×"]
        print(table_row([*cells, f"{it.megabytes:.0f} MB", f"{it.floor.seconds:.1f} s"]))
    means = ["", f"**{matrix_speedup:.1f}×**", "", f"**{first_kill_speedup:.1f}×**"]
    print(table_row(["Geometric mean", "", "", *means, "", ""]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    crates_help = f"NAME@VERSION or a folder (default: {' '.join(DEFAULT_CRATES)})"
    parser.add_argument("crates", nargs="*", default=DEFAULT_CRATES, metavar="CRATE", help=crates_help)
    parser.add_argument("--file", action="append", default=[], metavar="GLOB", help="mutate only these files")
    parser.add_argument("--jobs", type=int, default=2, metavar="N", help="for every tool (default: 2)")
    add_binary_flag(parser)
    args = parser.parse_args()

    binary = morphrank_binary(args.morphrank)
    install_cargo_mutants()
    filters = [f"--file={glob}" for glob in args.file]
    results = []
    for crate in args.crates:
        with tempfile.TemporaryDirectory() as folder:
            results.append(compare(binary, crate, filters, args.jobs, Path(folder)))

    matrix_speedup = statistics.geometric_mean(it.matrix_speedup for it in results)
    first_kill_speedup = statistics.geometric_mean(it.first_kill_speedup for it in results)
    print_table(results, matrix_speedup, first_kill_speedup)
    print(f"\n{conditions(args.jobs)}", flush=True)

    problems = [line for it in results for line in it.disagreements]
    # The goals for speed are set for these crates, whole: on a few mutants the first build dominates.
    if sorted(args.crates) == sorted(DEFAULT_CRATES) and not filters:
        if matrix_speedup < GOAL_MATRIX_SPEEDUP:
            problems.append(f"the goal for the complete matrix is {GOAL_MATRIX_SPEEDUP} times as fast")
        if first_kill_speedup < GOAL_FIRST_KILL_SPEEDUP:
            problems.append(f"the goal for --first-kill is {GOAL_FIRST_KILL_SPEEDUP} times as fast")
    else:
        print("the goals for speed apply only to the default crates, without --file", file=sys.stderr)
    if max(it.megabytes for it in results) >= GOAL_MEGABYTES:
        problems.append(f"the goal for memory is under {GOAL_MEGABYTES} MB")
    if problems:
        sys.exit("\n".join(problems))


if __name__ == "__main__":
    main()
