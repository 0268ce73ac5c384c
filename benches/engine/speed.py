"""Times morphrank against cargo-mutants and cargo-gamma: the same jobs, each from cold.

    python3 benches/engine/speed.py [CRATE[:FILE] ...]

Needs Linux and a quiet machine. Prints a Markdown table, and morphrank's time by phase. Exits 1 if
morphrank and cargo-mutants disagree about a mutant's name or verdict, or if a goal is missed.
"""

import argparse
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Iterable, NamedTuple

from common import add_binary_flag, copy_crate, morphrank_binary, output_of, run_info, table_head, table_row
from timing import conditions, install, measure, run_cargo_gamma, run_cargo_mutants, run_morphrank

DEFAULT_CRATES = [
    "strsim@0.11.1",
    "semver@1.0.26",
    "kurbo@0.11.1:src/quadbez.rs",
    "rustc-demangle@0.1.24",
    "humantime@2.2.0:src/duration.rs",
    "ryu@1.0.20:src/d2s.rs",
]
GOAL_MATRIX_SPEEDUP = 30
GOAL_FIRST_KILL_SPEEDUP = 50
GOAL_GAMMA_SPEEDUP = 10
GOAL_TIMES_THE_FLOOR = 5
GOAL_MEGABYTES = 200
QUICK_TESTS_SECONDS = 1
COLUMNS = [
    *["Crate", "Mutants", "cargo-mutants", "Complete matrix", "`--first-kill`"],
    *["cargo-gamma (its mutants)", "`--first-kill` against it", "Cold `cargo test` (the tests)", "Matrix over that"],
]


class Comparison(NamedTuple):
    """The times are in seconds."""

    crate: str
    mutants: int
    cargo_mutants: float
    matrix: float
    first_kill: float
    gamma: float
    gamma_finished: bool
    gamma_mutants: int
    floor: float
    tests: float
    megabytes: float
    profiles: list[str]
    disagreements: list[str]

    def ratios(self) -> list[float | None]:
        """One for each goal of speed, if it applies."""
        return [
            self.cargo_mutants / self.matrix,
            self.cargo_mutants / self.first_kill,
            self.gamma / self.first_kill,
            self.matrix / self.floor if self.tests < QUICK_TESTS_SECONDS else None,
        ]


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


def profile(program: Path) -> str:
    seconds: Counter[str] = Counter()
    for phase, length in run_info(program / "morphrank.out")["phases"]:
        seconds[phase] += length
    return ", ".join(f"{phase} {length:.1f} s" for phase, length in seconds.items())


def compare(binary: str, subject: str, args: argparse.Namespace, folder: Path) -> Comparison:
    def cold_copy(step: str) -> Path:
        print(f"{crate}: {step}", file=sys.stderr)
        return copy_crate(crate, folder / step)

    crate, *files = subject.split(":")
    filters = [f"--file={glob}" for glob in files + args.file]
    flags = [f"--jobs={args.jobs}", *filters]
    mutants = count_common_mutants(binary, cold_copy("names"), filters)
    testing, plain = ["cargo", "test", f"--jobs={args.jobs}", "--lib", "--tests"], cold_copy("cargo-test")
    floor, tests = measure(testing, plain), measure(testing, plain)
    matrix, matrix_verdicts = run_morphrank(binary, cold_copy("matrix"), flags)
    first_kill, first_verdicts = run_morphrank(binary, cold_copy("first-kill"), [*flags, "--first-kill"])
    cargo_mutants, theirs = run_cargo_mutants(cold_copy("cargo-mutants"), flags)
    gamma, gamma_mutants = run_cargo_gamma(cold_copy("cargo-gamma"), filters, args.jobs, args.gamma_limit)
    return Comparison(
        crate=" ".join([crate.replace("@", " "), *files]),
        mutants=mutants,
        cargo_mutants=cargo_mutants.seconds,
        matrix=matrix.seconds,
        first_kill=first_kill.seconds,
        gamma=gamma or args.gamma_limit,
        gamma_finished=gamma is not None,
        gamma_mutants=gamma_mutants,
        floor=floor.seconds,
        tests=tests.seconds,
        megabytes=max(matrix.megabytes, first_kill.megabytes),
        profiles=[f"{crate}, {mode}: {profile(folder / mode)}" for mode in ("matrix", "first-kill")],
        disagreements=[
            f"{crate}: {name} is {verdict} in {mode}, but not in cargo-mutants"
            for mode, ours in (("the complete matrix", matrix_verdicts), ("--first-kill", first_verdicts))
            for name, verdict in ours - theirs
        ],
    )


def times(ratio: float | None) -> str:
    return f"{ratio:.1f}×" if ratio else ""


def row(it: Comparison) -> str:
    matrix, first_kill, against_gamma, over_floor = map(times, it.ratios())
    bound = "" if it.gamma_finished else "over "
    gamma, against_gamma = f"{bound}{it.gamma:.0f} s", bound + against_gamma
    cells = [it.crate, str(it.mutants), f"{it.cargo_mutants:.0f} s"]
    cells += [f"{it.matrix:.1f} s, {matrix}", f"{it.first_kill:.1f} s, {first_kill}"]
    cells += [f"{gamma} ({it.gamma_mutants})", against_gamma, f"{it.floor:.1f} s ({it.tests:.1f} s)", over_floor]
    return table_row(cells)


def mean(ratios: Iterable[float | None]) -> float | None:
    known = [it for it in ratios if it]
    return statistics.geometric_mean(known) if known else None


def missed_goals(means: list[float | None]) -> list[str]:
    matrix, first_kill, gamma, floor = means
    goals = [
        (matrix and matrix >= GOAL_MATRIX_SPEEDUP, f"the matrix {GOAL_MATRIX_SPEEDUP} times as fast"),
        (first_kill and first_kill >= GOAL_FIRST_KILL_SPEEDUP, f"--first-kill {GOAL_FIRST_KILL_SPEEDUP} times as fast"),
        (gamma and gamma >= GOAL_GAMMA_SPEEDUP, f"{GOAL_GAMMA_SPEEDUP} times as fast as cargo-gamma"),
        (floor and floor <= GOAL_TIMES_THE_FLOOR, f"within {GOAL_TIMES_THE_FLOOR} times one `cargo test`"),
    ]
    return [f"missed: {goal}" for is_met, goal in goals if not is_met]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    crates_help = f"NAME@VERSION or a folder, and the files to mutate (default: {' '.join(DEFAULT_CRATES)})"
    parser.add_argument("crates", nargs="*", default=DEFAULT_CRATES, metavar="CRATE[:FILE]", help=crates_help)
    parser.add_argument("--file", action="append", default=[], metavar="GLOB", help="mutate only these files")
    parser.add_argument("--jobs", type=int, default=2, metavar="N", help="for every tool (default: 2)")
    parser.add_argument("--gamma-limit", type=int, default=120, metavar="SECONDS", help="default: 120")
    add_binary_flag(parser)
    args = parser.parse_args()

    binary = morphrank_binary(args.morphrank)
    install("cargo-mutants")
    install("cargo-gamma")
    print(table_head(COLUMNS), flush=True)
    results = []
    for crate in args.crates:
        with tempfile.TemporaryDirectory() as folder:
            results.append(compare(binary, crate, args, Path(folder)))
        print(row(results[-1]), flush=True)
        print(*results[-1].profiles, *results[-1].disagreements, sep="\n", file=sys.stderr)

    means = [mean(ratios) for ratios in zip(*(it.ratios() for it in results))]
    matrix, first_kill, gamma, floor = (f"**{times(it)}**" if it else "" for it in means)
    gamma = gamma if all(it.gamma_finished for it in results) else f"over {gamma}"
    print(table_row(["Geometric mean", "", "", matrix, first_kill, "", gamma, "", floor]))
    megabytes = max(it.megabytes for it in results)
    print(f"\n{conditions(args.jobs)}; morphrank's own memory at most {megabytes:.0f} MB", flush=True)

    problems = [line for it in results for line in it.disagreements]
    # On a few mutants the first build dominates.
    if sorted(args.crates) == sorted(DEFAULT_CRATES) and not args.file:
        problems += missed_goals(means)
    else:
        print("the goals for speed apply only to the default crates, without --file", file=sys.stderr)
    if megabytes >= GOAL_MEGABYTES:
        problems.append(f"missed: under {GOAL_MEGABYTES} MB of memory")
    if problems:
        sys.exit("\n".join(problems))


if __name__ == "__main__":
    main()
