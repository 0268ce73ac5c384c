"""Checks one metamorphic relation on random samples: `python3 relations.py NAME`."""

import math
import os
import random
import sys

from stats import mean, median, variance

# Each makes a follow-up input, and says what becomes of the mean or median, and of the variance.
RELATIONS = {
    "permute": (lambda x: random.sample(x, len(x)), lambda y: y, lambda y: y),
    "shift": (lambda x: [v + 7 for v in x], lambda y: y + 7, lambda y: y),
    "scale": (lambda x: [v * 3 for v in x], lambda y: y * 3, lambda y: y * 9),
    "negate": (lambda x: [-v for v in x], lambda y: -y, lambda y: y),
    "duplicate": (lambda x: x + x, lambda y: y, lambda y: y),
}


def check(name: str) -> None:
    follow_up, of_centre, of_spread = RELATIONS[name]
    for _ in range(100):
        x = [random.randint(1, 99) for _ in range(random.randint(2, 6))]
        for subject, expect in [(mean, of_centre), (median, of_centre), (variance, of_spread)]:
            found, expected = subject(follow_up(x)), expect(subject(x))
            if not math.isclose(found, expected, abs_tol=1e-9):
                sys.exit(f"{subject.__name__} of {x}: expected {expected}, found {found}")


if __name__ == "__main__":
    random.seed(os.environ.get("MORPHRANK_SEED", "0"))
    check(sys.argv[1])
