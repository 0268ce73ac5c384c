"""Checks that ten times the mutants take at most twelve times the time and the memory.

    python3 benches/engine/scaling.py --morphrank target/release/morphrank [--functions N]

The program is generated, in one file, with a test for every ten functions. So the larger one also
has ten times the relations. Prints a Markdown table, and exits 1 if the goal is missed.
"""

import argparse
import json
import resource
import sys
import tempfile
from pathlib import Path

from common import morphrank_binary, table_head, table_row
from timing import conditions, measure

GOAL_GROWTH = 12
FUNCTIONS_PER_TEST = 10
MANIFEST = '[package]\nname = "scaled"\nversion = "0.0.0"\nedition = "2021"\n\n[workspace]\n'
# Its mutants are killed, survive, hang, go unreached and fail to compile.
FUNCTION = """
pub fn f{number}(limit: u64) -> Total {{
    let (mut total, mut turn) = ({number}, 0);
    while turn < limit {{
        total += turn * 3;
        turn += 1;
    }}
    if total > 1_000_000 {{
        total -= 1;
    }}
    Total(total)
}}
"""


def generate(folder: Path, functions: int) -> Path:
    text = "pub struct Total(pub u64);\n"
    for first in range(0, functions, FUNCTIONS_PER_TEST):
        numbers = range(first, first + FUNCTIONS_PER_TEST)
        checks = "".join(f"    assert_eq!(f{it}(4).0, {it + 18});\n" for it in numbers)
        text += "".join(FUNCTION.format(number=it) for it in numbers)
        text += f"\n#[test]\nfn from_{first}() {{\n{checks}}}\n"
    (folder / "src").mkdir(parents=True)
    (folder / "src" / "lib.rs").write_text(text)
    (folder / "Cargo.toml").write_text(MANIFEST)
    return folder


def run(binary: str, program: Path, jobs: int) -> list[float]:
    """The smaller program must run first, as the largest process is that of all runs so far."""
    cost = measure([binary, "run", "--operators=cargo-mutants", f"--jobs={jobs}"], program)
    mutants = len(json.loads((program / "morphrank.out" / "mutants.json").read_text()))
    largest = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6
    return [mutants, cost.seconds, cost.megabytes, largest]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--functions", type=int, default=200, metavar="N", help="of the smaller (default: 200)")
    parser.add_argument("--jobs", type=int, default=2, metavar="N", help="default: 2")
    # Building it here would make its compiler the largest process.
    parser.add_argument("--morphrank", type=Path, required=True, help="a release binary")
    args = parser.parse_args()

    binary = morphrank_binary(args.morphrank)
    with tempfile.TemporaryDirectory() as folder:
        sizes = (args.functions, 10 * args.functions)
        small, large = (run(binary, generate(Path(folder) / str(it), it), args.jobs) for it in sizes)
    growth = [after / before for before, after in zip(small, large)]
    print(table_head(["Mutants", "Time", "morphrank's memory", "The largest process, rustc"]))
    for mutants, seconds, own, largest in (small, large):
        print(table_row([f"{mutants:,}", f"{seconds:.1f} s", f"{own:.0f} MB", f"{largest:.0f} MB"]))
    print(table_row([f"**{it:.1f}×**" for it in growth]), f"\n\n{conditions(args.jobs)}", flush=True)
    if max(growth) > GOAL_GROWTH:
        sys.exit(f"the goal is at most {GOAL_GROWTH} times as much")


if __name__ == "__main__":
    main()
