"""Compares the case evaluations per second of `morphrank evolve` and DEAP, on one core each.

    pip install deap
    python3 benches/evolve/speed.py

Both search from the same labelled cases, with the same grammar and settings, until a program
passes them all or the generations end. A case evaluation is one program run on one case; a program
that is skipped does not count. Time is CPU seconds, and for morphrank that of the whole command.
Exits 1 if morphrank misses its goal under lexicase selection, which is its default.
"""

import argparse
import csv
import json
import operator
import random
import resource
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from deap import algorithms, base, gp, tools

ROOT = Path(__file__).resolve().parents[2]
PROBLEMS = ROOT / "config/evolve"
GOAL_SPEEDUP = 100
TOURNAMENT_SIZE = 7
SEARCH = {
    "population": 500,
    "generations": 30,
    "crossover": 0.4,
    "subtree_mutation": 0.3,
    "node_mutation": 0.3,
    "max_depth": 17,
    "max_nodes": 80,
}


class Truth:
    """Stands for `bool`, which DEAP would accept wherever an `int` is wanted."""


# Python's own arithmetic, which spares DEAP the cost of wrapping at 32 bits.
OPERATIONS: dict[str, list[tuple[Callable, list[type], type]]] = {
    **{
        name: [(function, [int, int], int)]
        for name, function in [
            ("+", operator.add),
            ("-", operator.sub),
            ("*", operator.mul),
            ("/", lambda a, b: a // b if b else 0),
            ("%", lambda a, b: a % b if b else 0),
            ("min", min),
            ("max", max),
        ]
    },
    **{
        symbol: [(getattr(operator, name), [int, int], Truth)]
        for symbol, name in zip("< <= > >= == !=".split(), "lt le gt ge eq ne".split())
    },
    "abs": [(abs, [int], int)],
    "&&": [(operator.and_, [Truth, Truth], Truth)],
    "||": [(operator.or_, [Truth, Truth], Truth)],
    "!": [(operator.not_, [Truth], Truth)],
    "if": [(lambda c, a, b: a if c else b, [Truth, it, it], it) for it in (int, Truth, str)],
}


@dataclass
class Tally:
    evaluations: int = 0
    seconds: float = 0.0
    evaluating_seconds: float = 0.0


def load(name: str) -> dict:
    problem = tomllib.loads((PROBLEMS / f"{name}.toml").read_text())
    # DEAP needs a leaf of every type.
    problem["grammar"]["constants"] += [False, True]
    problem["cases"] = str(PROBLEMS / problem["cases"])
    return problem


def primitives(problem: dict) -> gp.PrimitiveSetTyped:
    grammar = problem["grammar"]
    language = gp.PrimitiveSetTyped(problem["name"], [int] * len(problem["arguments"]), str)
    operations = (it for name in grammar["operations"] for it in OPERATIONS[name])
    for number, operation in enumerate(operations):
        language.addPrimitive(*operation, name=f"f{number}")
    for constant in grammar["constants"]:
        language.addTerminal(constant, {bool: Truth}.get(type(constant), type(constant)))
    language.addEphemeralConstant("n", partial(random.randint, *grammar["random_integers"]), int)
    return language


def variation(language: gp.PrimitiveSetTyped) -> base.Toolbox:
    def mutate(tree: gp.PrimitiveTree) -> tuple[gp.PrimitiveTree]:
        subtree, node = SEARCH["subtree_mutation"], SEARCH["node_mutation"]
        if random.uniform(0, subtree + node) < subtree:
            return gp.mutUniform(tree, partial(gp.genGrow, min_=0, max_=3), language)
        return gp.mutNodeReplacement(tree, language)

    def clone(tree: gp.PrimitiveTree) -> gp.PrimitiveTree:
        """Several times as fast as DEAP's default, a deep copy."""
        return type(tree)(tree)

    def limited(change: Callable) -> Callable:
        def is_allowed(tree: gp.PrimitiveTree) -> bool:
            return len(tree) <= SEARCH["max_nodes"] and tree.height < SEARCH["max_depth"]

        def apply(*parents: gp.PrimitiveTree) -> list[gp.PrimitiveTree]:
            children = change(*map(clone, parents))
            return [new if is_allowed(new) else old for new, old in zip(children, parents)]

        return apply

    toolbox = base.Toolbox()
    toolbox.register("clone", clone)
    toolbox.register("mate", limited(gp.cxOnePoint))
    toolbox.register("mutate", limited(mutate))
    return toolbox


def time_deap(problem: dict, selection: str, runs: int) -> Tally:
    with open(problem["cases"], newline="") as file:
        cases = [([*map(int, row[:-1])], row[-1]) for row in list(csv.reader(file))[1:]]
    is_lexicase = selection == "lexicase"
    select = tools.selLexicase if is_lexicase else partial(tools.selTournament, tournsize=TOURNAMENT_SIZE)
    language, tally, size = primitives(problem), Tally(), SEARCH["population"]
    toolbox = variation(language)

    class Errors(base.Fitness):
        weights = (-1,) * (len(cases) if is_lexicase else 1)
        # DEAP's property divides every error by its weight, each time that lexicase reads one.
        values: tuple[int, ...] = ()

    class Individual(gp.PrimitiveTree):
        def __init__(self, nodes: list) -> None:
            super().__init__(nodes)
            self.fitness = Errors()
            self.fitness.values = ()

    def failures(individual: Individual) -> int:
        start = time.process_time()
        function = gp.compile(individual, language)
        errors = [function(*given) != result for given, result in cases]
        tally.evaluating_seconds += time.process_time() - start
        tally.evaluations += len(cases)
        failed = sum(errors)
        individual.fitness.values, individual.fitness.wvalues = errors, (-failed,)
        return failed

    for seed in range(runs):
        random.seed(seed)
        start = time.process_time()
        population = [Individual(gp.genHalfAndHalf(language, 1, 4)) for _ in range(size)]
        for _ in range(SEARCH["generations"] - 1):
            if min(map(failures, population)) == 0:
                break
            shares = SEARCH["crossover"], 1 - SEARCH["crossover"]
            population = algorithms.varOr(select(population, size), toolbox, size, *shares)
        else:
            min(map(failures, population))
        tally.seconds += time.process_time() - start
    return tally


def time_morphrank(binary: str, problem: dict, selection: str, runs: int) -> Tally:
    def lines(table: dict) -> str:
        return "".join(f"{key} = {json.dumps(value)}\n" for key, value in table.items())

    def children_seconds() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    head = lines({key: problem[key] for key in ("name", "arguments", "result", "cases")})
    search = lines({**SEARCH, "selection": selection})
    with tempfile.NamedTemporaryFile("w", suffix=".toml") as config:
        config.write(f"{head}[grammar]\n{lines(problem['grammar'])}[search]\n{search}")
        config.flush()
        command = [binary, "evolve", "--config", config.name, f"--runs={runs}", "--jobs=1", "--json"]
        start = children_seconds()
        done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return Tally(json.loads(done.stdout)["case_evaluations"], children_seconds() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=2, help="of DEAP; morphrank makes ten times as many")
    parser.add_argument("--morphrank", help="the binary to time (default: build it)")
    args = parser.parse_args()
    if not args.morphrank:
        subprocess.run(["cargo", "build", "--release", "--bin", "morphrank"], cwd=ROOT, check=True)
    binary = args.morphrank or str(ROOT / "target/release/morphrank")

    print("Millions of case evaluations per CPU second")
    print("| Problem | Selection | morphrank | DEAP | Ratio | DEAP, evaluation alone | Ratio |")
    print("|---|---|---|---|---|---|---|")
    is_met = True
    for name in ("grade", "small-or-large"):
        for selection in ("lexicase", "tournament"):
            ours = time_morphrank(binary, load(name), selection, 10 * args.runs)
            theirs = time_deap(load(name), selection, args.runs)
            speed = ours.evaluations / ours.seconds / 1e6
            whole, alone = (theirs.evaluations / it / 1e6 for it in (theirs.seconds, theirs.evaluating_seconds))
            against = " | ".join(f"{it:.2f} | {speed / it:.0f}" for it in (whole, alone))
            print(f"| {name} | {selection} | {speed:.1f} | {against} |", flush=True)
            is_met &= selection != "lexicase" or speed / whole >= GOAL_SPEEDUP
    if not is_met:
        sys.exit(f"the goal is {GOAL_SPEEDUP} times DEAP's speed under lexicase selection")


if __name__ == "__main__":
    main()
