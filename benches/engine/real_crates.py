"""Checks the engine against plain edits on real crates from the registry.

    python3 benches/engine/real_crates.py [NAME ...]

Runs `morphrank run --verify 10` on each crate, and prints a Markdown table. Exits 1 if a run fails,
a cell differs from its plain edit, or a mutant has the status `error`.
"""

import argparse
import json
import re
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from common import add_binary_flag, copy_crate, morphrank_binary, table_head, table_row


class Case(NamedTuple):
    # Several crates become the members of one workspace.
    crates: str
    chosen_for: str
    flags: str = ""

    @property
    def name(self) -> str:
        return "+".join(it.split("@")[0] for it in self.crates.split())


# A sample stands where each mutant needs a build of its own, or the tests are slow.
CASES = [
    Case("heck@0.5.0", "no_std", "--operators all"),
    Case("itoa@1.0.15", "no_std, unsafe"),
    Case("percent-encoding@2.3.1", "only doctests", "--doctests"),
    Case("either@1.13.0", "generics", "--operators all"),
    Case("approx@0.5.1", "macros, several test binaries"),
    Case("crc@2.1.0", "const functions"),
    Case("version_check@0.9.5", "edition 2015"),
    Case("rustc-demangle@0.1.24", "recursion"),
    Case("slab@0.4.9", "build script"),
    Case("anyhow@1.0.98", "build script, unsafe"),
    Case("indoc@2.0.6", "proc-macro", "--sample 20"),
    Case("rustversion@1.0.20", "proc-macro, build script", "--sample 20"),
    Case("async-channel@2.3.1", "async, tests that sleep", "--sample 20"),
    Case("pollster@0.4.0", "async, with tokio"),
    Case("log@0.4.27", "features, custom harness", "--features kv,std"),
    Case("uuid@1.16.0", "features", "--features v1,v3,v4,v5,v6,v7,v8,serde"),
    Case("hexyl@0.16.0", "binary"),
    Case("walkdir@2.5.0", "file system"),
    Case("glob@0.3.2", "file system"),
    Case("arrayvec@0.7.6", "unsafe, const generics"),
    Case("fixedbitset@0.5.7", "SIMD, code for other targets"),
    Case("once_cell@1.21.3", "threads, statics", "--sample 20"),
    Case("base64ct@1.6.0", "proptest", "--sample 200"),
    Case("semver@1.0.26 rustc_version@0.4.1 shlex@1.3.0", "workspace", "--workspace"),
    Case("euclid@0.22.11", "over 5,000 mutants"),
]
COLUMNS = ["Crate", "Chosen for", "Flags", "Mutants", "Relations", "Excluded", "Cells verified"]


def assemble(crates: list[str], folder: Path) -> Path:
    """The members use each other in place of the registry's copies."""
    if len(crates) == 1:
        return copy_crate(crates[0], folder)
    names = [copy_crate(it, folder / it.split("@")[0]).name for it in crates]
    patches = "".join(f'{name} = {{ path = "{name}" }}\n' for name in names)
    manifest = f'[workspace]\nresolver = "2"\nmembers = {json.dumps(names)}\n\n[patch.crates-io]\n{patches}'
    (folder / "Cargo.toml").write_text(manifest)
    return folder


def check(binary: str, case: Case, verify: int, folder: Path) -> tuple[list[str], list[str]]:
    """The case's row of the table, and what went wrong."""
    label = ", ".join(case.crates.split()).replace("@", " ")
    row = [label, case.chosen_for, f"`{case.flags}`" if case.flags else ""]
    program = assemble(case.crates.split(), folder / "program")
    command = [binary, "run", "--verify", str(verify), "--cache", str(folder / "cache"), *case.flags.split()]
    done = subprocess.run(command, cwd=program, capture_output=True, text=True)
    (folder / "log").write_text(done.stderr + done.stdout)
    verified = re.search(r"^Verified \d+ mutants \((\d+) cells\)", done.stdout, re.MULTILINE)
    if done.returncode != 0 or not verified:
        problem = f"{label} was not verified (exit code {done.returncode}):\n{done.stderr[-3000:]}"
        return [*row, "", "", "", "**failed**"], [problem]

    with closing(sqlite3.connect(program / "morphrank.out" / "results.db")) as results:
        errors = results.execute("SELECT name, note FROM mutants WHERE status = 'error'").fetchall()
        tables = ("mutants", "relations", "excluded")
        counts = [results.execute(f"SELECT count(*) FROM {it}").fetchone()[0] for it in tables]
    row += [f"{count:,}" for count in [*counts, int(verified[1])]]
    return row, [f"{label}: {name} has the status error: {note}" for name, note in errors]


def main() -> None:
    names = [case.name for case in CASES]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {' '.join(names)}")
    parser.add_argument("--verify", type=int, default=10, metavar="N", help="mutants for each crate")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep each run, and its log, in DIR")
    add_binary_flag(parser)
    args = parser.parse_args()
    if unknown := [name for name in args.names if name not in names]:
        parser.error(f"{unknown[0]} is not one of {', '.join(names)}")
    if args.verify < 1:
        parser.error("--verify must be at least 1")

    binary = morphrank_binary(args.morphrank)
    has_failed = False
    print(table_head(COLUMNS), flush=True)
    for case in (it for it in CASES if it.name in (args.names or names)):
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(args.keep or temporary).resolve() / case.name
            row, problems = check(binary, case, args.verify, folder)
        print(table_row(row), flush=True)
        print(*problems, sep="\n", end="\n" * bool(problems), file=sys.stderr)
        has_failed |= bool(problems)
    sys.exit(int(has_failed))


if __name__ == "__main__":
    main()
