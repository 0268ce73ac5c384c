"""Measures what the counters of `morphrank classify --emit` cost, in release builds of programs/classifiers.

    python3 benches/forest/overhead.py
"""

import argparse
import resource
import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "engine"))
from common import ROOT, add_binary_flag, morphrank_binary, output_of, table_head, table_row  # noqa: E402

PROGRAM = ROOT / "programs/classifiers"
QUERIES = {"knn": 30_000, "kstar": 1_500, "bayes": 15_000}


def built(folder: Path) -> str:
    (folder / "examples").mkdir(exist_ok=True)
    shutil.copy(Path(__file__).with_name("workload.rs"), folder / "examples")
    output_of(["cargo", "build", "--release", "--example=workload", "--target-dir=target"], folder)
    return str(folder / "target/release/examples/workload")


def timed(command: list[str], folder: Path) -> tuple[float, str]:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    printed = output_of(command, folder)
    return used() - before, printed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=15)
    add_binary_flag(parser)
    arguments = parser.parse_args()
    morphrank = morphrank_binary(arguments.morphrank)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        shutil.copytree(PROGRAM, folder / "plain", ignore=shutil.ignore_patterns("target"))
        output_of([morphrank, "classify", "plain", "--emit", "counting"], folder)
        binaries = [built(folder / name) for name in ["plain", "counting"]]
        print(table_head(["Classifier", "Plain", "Counting", "Overhead"]))
        for name, queries in QUERIES.items():
            rounds = [[timed([it, name, str(queries)], folder) for it in binaries] for _ in range(arguments.rounds)]
            if len({printed for pair in rounds for _, printed in pair}) != 1:
                sys.exit(f"the counters change what {name} predicts")
            plain, counting = (min(seconds for seconds, _ in runs) for runs in zip(*rounds))
            print(table_row([name, f"{plain:.3f} s", f"{counting:.3f} s", f"{counting / plain - 1:+.1%}"]))
        rows = len((folder / "morphrank-counts.csv").read_text().splitlines()) - 1
        if rows != arguments.rounds * len(QUERIES):
            sys.exit(f"the counting build wrote {rows} rows, not one for each execution")


if __name__ == "__main__":
    main()
