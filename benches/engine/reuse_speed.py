"""Times a run after no change, and after an edit to one function, against a fresh run.

    python3 benches/engine/reuse_speed.py [NAME@VERSION | FOLDER] [--sample N] [--edits N] [-- RUN_FLAGS]

Each edit puts a statement that does nothing into a leaf: a function, drawn by lot, that relations
reach and that calls none of the crate's own by name. Needs a quiet machine. Exits 1 if a goal is missed.
"""

import argparse
import random
import re
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from common import add_binary_flag, copy_crate, morphrank_binary, run_info, table_head, table_row
from timing import conditions, measure

SHORTEST_FRESH_SECONDS = 60
GOAL_UNCHANGED, GOAL_EDITED = 20, 5
BODIES = """SELECT file, function, span_start, span_end FROM mutants
            WHERE name LIKE '%replace ' || function || ' %with %' AND status IN ('killed', 'survived')
            GROUP BY file, span_start ORDER BY position"""


def leaves(program: Path) -> list[tuple[Path, str, int]]:
    """The file, the name and the first byte of the body."""
    own = {name for path in program.glob("src/**/*.rs") for name in re.findall(r"fn (\w+)", path.read_text())}
    with closing(sqlite3.connect(program / "morphrank.out" / "results.db")) as results:
        bodies = results.execute(BODIES).fetchall()
    found = []
    for file, function, start, end in bodies:
        text = (program / file).read_bytes()
        is_const = re.search(rb"const (unsafe )?fn [^{]*\{\s*$", text[:start])
        if not is_const and own.isdisjoint(re.findall(r"(\w+)\(", text[start:end].decode())):
            found.append((program / file, function, start))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("crate", nargs="?", default="bigdecimal@0.3.1", metavar="CRATE")
    parser.add_argument("flags", nargs="*", metavar="RUN_FLAGS")
    parser.add_argument("--sample", type=int, default=200, metavar="N", help="mutants (default: 200)")
    parser.add_argument("--edits", type=int, default=5, metavar="N")
    add_binary_flag(parser)
    args = parser.parse_args()
    command = [morphrank_binary(args.morphrank), "run", "--jobs=2", f"--sample={args.sample}", *args.flags]
    problems: list[str] = []
    with tempfile.TemporaryDirectory() as folder:
        program = copy_crate(args.crate, Path(folder) / "program")
        print(table_head([args.crate, "Rows run", "Time", "Of a fresh run"]))
        fresh = measure(command, program).seconds

        def report(step: str, seconds: float, goal: int) -> None:
            rows = str(run_info(program / "morphrank.out")["rows_run"])
            print(table_row([step, rows, f"{seconds:.1f} s", f"1/{fresh / seconds:.1f}"]), flush=True)
            if seconds * goal > fresh:
                problems.append(f"{step}: the goal is 1/{goal}")

        report("Fresh", fresh, 1)
        report("Nothing changed", measure(command, program).seconds, GOAL_UNCHANGED)
        lots, edited = random.Random(1), set()
        for _ in range(min(args.edits, len({function for _, function, _ in leaves(program)}))):
            path, function, start = lots.choice([it for it in leaves(program) if it[1] not in edited])
            edited.add(function)
            text = path.read_bytes()
            path.write_bytes(text[:start] + b"let () = (); " + text[start:])
            report(f"`{function}` edited", measure(command, program).seconds, GOAL_EDITED)
    print(f"\n{conditions(2)}")
    if not edited:
        problems.append("no leaf function is among the mutants; raise --sample")
    if fresh < SHORTEST_FRESH_SECONDS:
        problems.append(f"the goals are for a crate whose fresh run takes over {SHORTEST_FRESH_SECONDS} s")
    if problems:
        sys.exit("\n".join(problems))


if __name__ == "__main__":
    main()
