"""Checks that a run with reuse equals a fresh run, over seeded edits to crates from the registry.

    python3 benches/engine/reuse_edits.py [--edits N] [--seed N]

Each edit builds on those before it. Prints a Markdown table, and exits 1 at any difference.
"""

import argparse
import itertools
import json
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from common import add_binary_flag, copy_crate, morphrank_binary, output_of, run_info, table_head, table_row

SAMPLE = 100
DOES_NOT_BUILD = 4
# What an edit of each kind changes: the first group, to a number that is one larger.
NUMBERS = {
    "const": r"const \w+: \w+ = (\d+)",
    "macro": r"macro_rules!(?:(?!\n}).)*?\b(\d+)\b",
    "test": r"#\[test\](?:(?!#\[test\]).)*?\b(\d+)\b",
}


class Crate(NamedTuple):
    name: str
    kinds: list[str]
    feature_flag: str = ""
    # A dependency, and two versions to go between.
    dependency: tuple[str, str, str] = ("", "", "")


CRATES = [
    Crate("strsim@0.11.1", ["body", "test", "body", "macro", "body"]),
    Crate("semver@1.0.26", ["body", "const", "body", "test", "feature"], "--no-default-features"),
    Crate("shlex@1.3.0", ["body", "test", "body", "feature", "body"], "--no-default-features"),
    Crate("rustc_version@0.4.1", ["body", "dependency", "test"], dependency=("semver", "1.0.22", "1.0.26")),
]


def edits_of_text(kind: str, binary: str, program: Path) -> Iterator[tuple[Path, int, int, str]]:
    """The file, and the characters to replace."""
    if kind == "body":
        mutants = json.loads(output_of([binary, "list", "--operators=binary", "--json"], program))
        for mutant in (it for it in mutants if it["function"]):
            path, old = program / mutant["file"], re.search(r"replace (\S+) with", mutant["name"])
            lines = path.read_text().splitlines(keepends=True)
            start = sum(map(len, lines[: mutant["line"] - 1])) + mutant["column"] - 1
            if old:
                yield path, start, start + len(old[1]), mutant["replacement"]
        return
    for path in sorted([*program.glob("src/**/*.rs"), *program.glob("tests/**/*.rs")]):
        for found in re.finditer(NUMBERS[kind], path.read_text(), re.DOTALL):
            yield path, *found.span(1), str(int(found[1]) + 1)


def check(binary: str, crate: Crate, count: int, lots: random.Random, program: Path) -> Iterator[list[str]]:
    flags = {"--operators=cargo-mutants", f"--sample={SAMPLE}", f"--cache={program}-cache"}

    def run(out: str, *more: str) -> int:
        command = [binary, "run", f"--out=../{out}", *sorted(flags), *more]
        done = subprocess.run(command, cwd=program, capture_output=True, text=True)
        if done.returncode not in (0, DOES_NOT_BUILD):
            sys.exit(f"`{' '.join(command)}` failed:\n{done.stderr}")
        return done.returncode

    def edit_and_run(kind: str, versions: Iterator[str]) -> str:
        if kind in ("feature", "dependency"):
            if kind == "feature":
                flags.symmetric_difference_update({crate.feature_flag})
            else:
                output_of(["cargo", "update", crate.dependency[0], "--precise", next(versions)], program)
            if run("reused") != 0:
                sys.exit(f"{crate.name} does not build with another {kind}")
            return kind
        candidates = list(edits_of_text(kind, binary, program))
        lots.shuffle(candidates)
        for path, start, end, replacement in candidates:
            text = path.read_text()
            path.write_text(text[:start] + replacement + text[end:])
            if run("reused") == 0:
                return f"{kind}, {path.name}:{text.count(chr(10), 0, start) + 1}"
            path.write_text(text)
        sys.exit(f"{crate.name} has no {kind} edit that builds")

    run("reused")
    versions = itertools.cycle(crate.dependency[1:])
    for kind in itertools.islice(itertools.cycle(crate.kinds), count):
        edit = edit_and_run(kind, versions)
        run("fresh", "--fresh")
        reused, fresh = program.parent / "reused", program.parent / "fresh"
        is_equal = all((reused / it).read_bytes() == (fresh / it).read_bytes() for it in ("matrix.csv", "mutants.json"))
        info = run_info(reused)
        yield [crate.name, edit, str(info["rows_reused"]), str(info["rows_run"]), "yes" if is_equal else "**no**"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--edits", type=int, default=8, metavar="N", help="for each crate (default: 8)")
    parser.add_argument("--seed", type=int, default=1, metavar="N")
    add_binary_flag(parser)
    args = parser.parse_args()
    binary, lots, differences = morphrank_binary(args.morphrank), random.Random(args.seed), 0
    print(table_head(["Crate", "Edit", "Rows reused", "Rows run", "Equals a fresh run"]), flush=True)
    for crate in CRATES:
        with tempfile.TemporaryDirectory() as folder:
            for row in check(binary, crate, args.edits, lots, copy_crate(crate.name, Path(folder) / "program")):
                print(table_row(row), flush=True)
                differences += row[-1] != "yes"
    if differences:
        sys.exit(f"{differences} runs differ from a fresh one")


if __name__ == "__main__":
    main()
