"""Compares the random forest with scikit-learn's: same data, splits, trees and threads.

    pip install scikit-learn
    python3 benches/forest/compare.py [COUNTS.csv ...]

Each file is a counts.csv that `morphrank classify` wrote. Exits with 1 if the accuracy is more
than 0.02 from scikit-learn's, or training is slower.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy
import sklearn
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "engine"))
from common import ROOT, output_of, table_head, table_row  # noqa: E402

TREES = 500
TOLERANCE = 0.02
Table = numpy.ndarray  # A row for each execution: its label, and then its counts.


def wide_counts() -> Table:
    """As many executions as the published study had, and 1,000 counters of which 3 matter."""
    random = numpy.random.default_rng(0)
    counts = random.poisson(random.gamma(1.0, 20.0, 1000) * random.gamma(2.0, 0.5, (707, 1)))
    telling = counts[:, :3] > numpy.median(counts[:, :3], axis=0)
    return numpy.column_stack([telling[:, 0] & (telling[:, 1] | telling[:, 2]), counts])


def tables(files: list[Path]) -> dict[str, Table]:
    cancer, digits = load_breast_cancer(), load_digits()
    found = {
        "breast cancer": numpy.column_stack([cancer.target, cancer.data]),
        "digits, odd or even": numpy.column_stack([digits.target % 2, digits.data]),
        "synthetic counts": wide_counts(),
    }
    for file in files:
        found[file.name] = numpy.loadtxt(file, str, delimiter=",", skiprows=1)[:, 1:].astype(float)
    return found


def ours(binary: str, parts: list[Table], seed: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        for name, part in zip(["training", "test"], parts):
            numpy.savetxt(Path(folder, name), part, fmt="%.17g", delimiter=",")
        seconds, accuracy = output_of([binary, "training", "test", str(TREES), str(seed)], Path(folder)).split()
    return float(seconds), float(accuracy)


def theirs(threads: int, parts: list[Table], seed: int) -> tuple[float, float]:
    """Without the out-of-bag score, which our time includes."""
    training, test = parts
    forest = RandomForestClassifier(TREES, n_jobs=threads, random_state=seed)
    started = time.perf_counter()
    forest.fit(training[:, 1:], training[:, 0])
    return time.perf_counter() - started, forest.score(test[:, 1:], test[:, 0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--binary", type=Path, help="the forest_speed example (default: build it)")
    arguments = parser.parse_args()
    if not arguments.binary:
        output_of(["cargo", "build", "--release", "-p", "morphrank-learn", "--example", "forest_speed"], ROOT)
    built = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release/examples/forest_speed"
    binary = str((arguments.binary or built).resolve())
    os.environ["RAYON_NUM_THREADS"] = str(arguments.threads)

    print(f"scikit-learn {sklearn.__version__}, {TREES} trees, {arguments.threads} threads, {arguments.splits} splits\n")
    print(table_head(["Data", "Rows × counters", "Accuracy", "scikit-learn", "Training", "scikit-learn", "Speed-up"]))
    is_met = True
    for name, data in tables(arguments.files).items():
        runs = []
        for seed in range(arguments.splits):
            parts = train_test_split(data, test_size=1 / 3, stratify=data[:, 0], random_state=seed)
            runs.append(ours(binary, parts, seed) + theirs(arguments.threads, parts, seed))
        seconds, accuracy, their_seconds, their_accuracy = zip(*runs)
        own, other = statistics.mean(accuracy), statistics.mean(their_accuracy)
        quick, slow = statistics.median(seconds), statistics.median(their_seconds)
        is_met &= abs(own - other) <= TOLERANCE and quick <= slow
        size = f"{len(data):,} × {data.shape[1] - 1:,}"
        print(table_row([name, size, f"{own:.3f}", f"{other:.3f}", f"{quick:.2f} s", f"{slow:.2f} s", f"{slow / quick:.1f}×"]))
    sys.exit(0 if is_met else 1)


if __name__ == "__main__":
    main()
