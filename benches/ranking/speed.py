"""Times `morphrank rank` against a SciPy greedy on a large random kill matrix.

    python3 benches/ranking/speed.py

Both are timed in CPU seconds (user and system, all threads).
Needs NumPy, SciPy and Linux. Exits 1 if morphrank misses its goal for speed or memory, or if the
two disagree about the APFD.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy import sparse

ROOT = Path(__file__).resolve().parents[2]
GOAL_SPEEDUP = 20
GOAL_MEGABYTES = 1000
# The two draw different splits, so their scores agree only this closely.
APFD_TOLERANCE = 0.01


def random_matrix(
    mutants: int, relations: int, density: float, rng: np.random.Generator
) -> sparse.csr_array:
    count = round(mutants * relations * density)
    cells = np.unique(rng.integers(mutants * relations, size=count))
    ones = np.ones(len(cells), dtype=np.float32)
    return sparse.csr_array((ones, divmod(cells, relations)), shape=(mutants, relations))


def write_pairs(kills: sparse.csr_array, path: Path) -> None:
    with open(path, "w") as file:
        file.write("mutant,relation\n")
        file.writelines(f"m{m},r{r}\n" for m, r in zip(*kills.nonzero()))


def greedy(kills: sparse.csr_array) -> np.ndarray:
    """Orders every relation, with one CSR matrix-vector product for each step."""
    by_relation = kills.T.tocsr()
    totals = np.diff(by_relation.indptr)
    tie_break = totals / (totals.max() + 1)
    alive = np.ones(kills.shape[0], dtype=np.float32)
    placed = np.zeros(kills.shape[1], dtype=bool)
    order = []
    while len(order) < len(placed):
        gains = np.where(placed, -1, by_relation @ alive + tie_break)
        best = gains.argmax()
        if gains[best] < 1 and not alive.all():
            alive[:] = 1
            continue
        order.append(best)
        placed[best] = True
        start, end = by_relation.indptr[best : best + 2]
        alive[by_relation.indices[start:end]] = 0
    return np.array(order)


def apfd(order: np.ndarray, kills: sparse.csr_array) -> float:
    positions = np.argsort(order) + 1
    first_kills = np.minimum.reduceat(positions[kills.indices], kills.indptr[:-1])
    return 1 - (first_kills.mean() - 0.5) / len(order)


def time_scipy(
    kills: sparse.csr_array, splits: int, rng: np.random.Generator
) -> tuple[float, np.ndarray]:
    """The orders that `morphrank rank` makes: ranked and ideal for each split, and the final one."""
    start = time.process_time()
    killed = kills[np.diff(kills.indptr) > 0]
    scores = []
    for _ in range(splits):
        rows = rng.permutation(killed.shape[0])
        training, evaluation = (killed[part] for part in np.split(rows, [len(rows) * 2 // 3]))
        scores.append([apfd(greedy(part), evaluation) for part in (training, evaluation)])
    greedy(killed)
    return time.process_time() - start, np.mean(scores, axis=0)


def time_morphrank(binary: str, path: Path, splits: int) -> tuple[float, np.ndarray, float]:
    """The whole command: reading the file, the orders, the analysis and the output."""
    command = [binary, "rank", path, "--json", "--repeats", str(splits)]
    process = subprocess.Popen(command, stdout=subprocess.PIPE)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = usage.ru_utime + usage.ru_stime
    if status != 0:
        sys.exit("morphrank rank failed")
    scores = json.loads(output)["apfd"]
    return seconds, np.array([scores["ranked"], scores["ideal"]]), usage.ru_maxrss * 1024 / 1e6


def build() -> str:
    command = ["cargo", "build", "--release", "--bin", "morphrank", "--message-format=json"]
    output = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
    return next(filter(None, (json.loads(line).get("executable") for line in output.splitlines())))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--mutants", type=int, default=100_000)
    parser.add_argument("--relations", type=int, default=10_000)
    parser.add_argument("--density", type=float, default=0.001)
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--morphrank", help="the binary to time (default: build it)")
    args = parser.parse_args()

    binary = args.morphrank or build()
    rng = np.random.default_rng(0)
    kills = random_matrix(args.mutants, args.relations, args.density, rng)
    print(f"{args.mutants} mutants, {args.relations} relations, {kills.nnz} kills, {args.splits} splits")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "kills.csv"
        write_pairs(kills, path)
        ours, our_scores, megabytes = time_morphrank(binary, path, args.splits)
    print(f"morphrank {ours:8.2f} s  APFD ranked, ideal {our_scores.round(4)}  peak {megabytes:.0f} MB", flush=True)
    theirs, their_scores = time_scipy(kills, args.splits, rng)
    print(f"SciPy     {theirs:8.2f} s  APFD ranked, ideal {their_scores.round(4)}")
    print(f"morphrank is {theirs / ours:.1f} times as fast")

    if np.abs(our_scores - their_scores).max() > APFD_TOLERANCE:
        sys.exit(f"the APFDs differ by more than {APFD_TOLERANCE}")
    if theirs / ours < GOAL_SPEEDUP or megabytes >= GOAL_MEGABYTES:
        sys.exit(f"the goal is {GOAL_SPEEDUP} times as fast, in under {GOAL_MEGABYTES} MB")


if __name__ == "__main__":
    main()
