"""Checks the engine against plain edits on real crates from the registry.

    python3 benches/engine/real_crates.py [NAME ...]

Runs `morphrank run --verify 20` on each crate, and prints a Markdown table. Exits 1 if a run fails,
a cell differs from its plain edit, or a mutant has the status `error`.
"""

import argparse
import re
import sqlite3
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from common import add_binary_flag, copy_crate, morphrank_binary, table_head, table_row


class Crate(NamedTuple):
    name: str
    version: str
    chosen_for: str
    flags: str = ""


CRATES = [
    Crate("heck", "0.5.0", "no_std", "--operators all"),
    Crate("approx", "0.5.1", "several test binaries"),
    # It has nearly a thousand mutants, and each one in a constant needs a build of its own.
    Crate("base64ct", "1.6.0", "proptest", "--sample 300"),
    Crate("rustc_version", "0.4.1", "dependencies", "--operators all"),
    Crate("crc", "2.1.0", "const functions"),
    Crate("either", "1.13.0", "generics", "--operators all"),
]
COLUMNS = ["Crate", "Chosen for", "Flags", "Mutants", "Relations", "Excluded", "Verified"]


def check(binary: str, crate: Crate, verify: int, folder: Path) -> tuple[list[str], list[str]]:
    """The crate's row of the table, and what went wrong."""
    label = f"{crate.name} {crate.version}"
    row = [label, crate.chosen_for, f"`{crate.flags}`" if crate.flags else "none"]
    program = copy_crate(f"{crate.name}@{crate.version}", folder / crate.name)
    command = [binary, "run", "--verify", str(verify), "--cache", str(folder / "cache"), *crate.flags.split()]
    done = subprocess.run(command, cwd=program, capture_output=True, text=True)
    verified = re.search(r"^Verified (.*) as plain edits", done.stdout, re.MULTILINE)
    if done.returncode != 0 or not verified:
        problem = f"{label} was not verified (exit code {done.returncode}):\n{done.stderr}"
        return [*row, "", "", "", "**failed**"], [problem]

    with closing(sqlite3.connect(program / "morphrank.out" / "results.db")) as results:
        mutants = results.execute("SELECT name, status, note FROM mutants").fetchall()
        (relations,) = results.execute("SELECT count(*) FROM relations").fetchone()
        excluded = [name for (name,) in results.execute("SELECT name FROM excluded")]
    statuses = Counter(status for _, status, _ in mutants).most_common()
    by_status = ", ".join(f"{count} {status}" for status, count in statuses)
    row += [f"{len(mutants)}: {by_status}", str(relations), ", ".join(excluded) or "none", verified[1]]
    return row, [f"{label}: {name}: {note}" for name, status, note in mutants if status == "error"]


def main() -> None:
    names = [crate.name for crate in CRATES]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {' '.join(names)}")
    parser.add_argument("--verify", type=int, default=20, metavar="N", help="mutants for each crate")
    add_binary_flag(parser)
    args = parser.parse_args()
    if unknown := [name for name in args.names if name not in names]:
        parser.error(f"{unknown[0]} is not one of {', '.join(names)}")
    if args.verify < 1:
        parser.error("--verify must be at least 1")

    binary = morphrank_binary(args.morphrank)
    problems: list[str] = []
    print(table_head(COLUMNS), flush=True)
    for crate in CRATES:
        if crate.name in (args.names or names):
            with tempfile.TemporaryDirectory() as folder:
                row, found = check(binary, crate, args.verify, Path(folder))
            print(table_row(row), flush=True)
            problems += found
    if problems:
        sys.exit("\n".join(problems))


if __name__ == "__main__":
    main()
