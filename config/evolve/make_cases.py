"""Writes the labelled and the unseen cases of the three problems, next to this file.

Each problem has 200 labelled cases, which begin with its edge cases, and 1,000 unseen ones. No
input is in both files.
"""

import csv
import random
from collections.abc import Callable
from pathlib import Path

LABELLED, UNSEEN = 200, 1000
Input = tuple


def count_odds(numbers: tuple[int, ...]) -> int:
    return sum(number % 2 for number in numbers)


def random_numbers(draw: random.Random) -> Input:
    """The share of odd numbers varies, so that the length does not predict the count."""
    odd_share = draw.random()
    evens = (2 * draw.randint(-500, 499) for _ in range(draw.randint(0, 50)))
    return (tuple(even + (draw.random() < odd_share) for even in evens),)


def grade(a: int, b: int, c: int, d: int, score: int) -> str:
    reached = (letter for letter, least in zip("ABCD", (a, b, c, d)) if score >= least)
    return next(reached, "F")


def random_thresholds(draw: random.Random) -> Input:
    """One score in five is on a threshold or just below it."""
    thresholds = sorted(draw.sample(range(1, 101), 4), reverse=True)
    close = draw.choice(thresholds) - draw.randint(0, 1)
    return (*thresholds, close if draw.random() < 0.2 else draw.randint(0, 100))


def small_or_large(n: int) -> str:
    return "small" if n < 1000 else "large" if n >= 2000 else ""


def random_n(draw: random.Random) -> Input:
    """One number in five is within 200 of a boundary."""
    close = draw.choice([1000, 2000]) + draw.randint(-200, 200)
    return (close if draw.random() < 0.2 else draw.randint(-10_000, 10_000),)


def cell(value: object) -> object:
    return f"[{' '.join(map(str, value))}]" if isinstance(value, tuple) else value


def write(
    name: str,
    arguments: list[str],
    solution: Callable[..., object],
    edges: list[Input],
    random_input: Callable[[random.Random], Input],
) -> None:
    draw = random.Random(name)
    distinct = dict.fromkeys(edges)
    while len(distinct) < LABELLED + UNSEEN:
        distinct[random_input(draw)] = None
    inputs = list(distinct)
    for suffix, part in [("", inputs[:LABELLED]), ("-unseen", inputs[LABELLED:])]:
        with Path(__file__).with_name(f"{name}{suffix}.csv").open("w", newline="") as file:
            rows = csv.writer(file, lineterminator="\n")
            rows.writerow([*arguments, "result"])
            rows.writerows([*map(cell, given), solution(*given)] for given in part)


def main() -> None:
    lists = [(), *((n,) for n in range(-4, 5)), (-1000,), (1000,), (-999,), (999,)]
    lists += [(a, b) for a in (0, 1, 2) for b in (0, 1, 2)]
    write("count-odds", ["numbers"], count_odds, [(it,) for it in lists], random_numbers)

    scores = [(80, 70, 60, 50, at + by) for at in (80, 70, 60, 50) for by in (-1, 0, 1)]
    scores += [(4, 3, 2, 1, score) for score in range(6)]
    scores += [(100, 99, 98, 97, score) for score in range(96, 101)]
    write("grade", ["a", "b", "c", "d", "score"], grade, scores, random_thresholds)

    numbers = [-10_000, 0, 10_000, *range(995, 1005), *range(1995, 2005)]
    write("small-or-large", ["n"], small_or_large, [(n,) for n in numbers], random_n)


if __name__ == "__main__":
    main()
