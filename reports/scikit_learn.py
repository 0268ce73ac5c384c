#!/usr/bin/env python3
"""Ranks the classifier relations on scikit-learn from PyPI, and writes the reports beside this script."""

import argparse
import os
import shlex
import shutil
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "benches/engine"))
from common import add_binary_flag, morphrank_binary, output_of

VERSION = "1.9.1"
RUNS = ROOT / os.environ.get("RUNS", "target/studies") / "scikit-learn"
CONFIGS, REPORTS = ROOT / "config/scikit-learn", ROOT / "reports/scikit-learn"
# These functions classify. The rest of their files checks settings, or belongs to other estimators.
FUNCTIONS = {
    "knn": r"^(_get_weights|KNeighborsClassifier\.(fit|predict|predict_proba)|KNeighborsMixin\.kneighbors)$",
    "bayes": r"^(_BaseNB\.predict(_log_proba|_proba)?|GaussianNB\.(fit|_partial_fit|_update_mean_variance|_joint_log_likelihood))$",
}
# A test's column then has the name of the relation in the Rust study.
GROUP = r"--group=::test_(\w+)$"
TITLES = {"knn": "Nearest neighbours", "bayes": "Naive Bayes"}
QUESTION = "Does the order transfer to another program?"
INTRODUCTION = f"""# The classifier relations on scikit-learn

`reports/scikit_learn.py` installs scikit-learn {VERSION}, and runs [the relations](../../config/scikit-learn/test_relations.py)
as pytest tests against the mutants of its Python code. Only the functions that classify are mutated, with the default operators;
the search for neighbours itself is compiled, and is not. Each relation gets 12 inputs for each classifier, in one draw.

Each section then scores the order that the Rust study learnt, on these mutants."""


def install() -> tuple[Path, Path]:
    """Gives an environment with scikit-learn, and a folder with its Python code and the relations."""
    environment, program = RUNS / "environment", RUNS / "scikit-learn"
    if not environment.exists():
        output_of([sys.executable, "-m", "venv", str(environment)], ROOT)
    output_of([str(environment / "bin/pip"), "install", f"scikit-learn=={VERSION}", "pytest"], ROOT)
    (installed,) = environment.glob("lib/*/site-packages/sklearn")
    # morphrank takes the compiled extensions from the environment.
    left_out = shutil.ignore_patterns("*.so", "*.pyx", "tests", "__pycache__")
    shutil.copytree(installed, program / "sklearn", ignore=left_out, dirs_exist_ok=True)
    shutil.copy(CONFIGS / "test_relations.py", program)
    return environment, program


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_binary_flag(parser)
    morphrank = morphrank_binary(parser.parse_args().morphrank)
    environment, program = install()
    sections = [INTRODUCTION]
    for study, functions in FUNCTIONS.items():
        run, flags = str(RUNS / study), [f"--config={CONFIGS / study}.toml", f"--function={functions}"]
        output_of([morphrank, "run", str(program), *flags, f"--python={environment}", f"--out={run}"], ROOT)
        output_of([morphrank, "report", run, "--format=markdown,matrices", f"--out={REPORTS / study}"], ROOT)
        transfer = ["experiment", f"reports/{study}", f"--transfer=reports/scikit-learn/{study}", GROUP]
        answer = output_of([morphrank, *transfer], ROOT).split(QUESTION)[1].split("\n\n")[0].lstrip("-\n")
        command = shlex.join(["morphrank", *transfer])
        sections += [f"## {TITLES[study]}", f"[The report]({study}/report.md) has the order that is learnt here."]
        sections += [f"{QUESTION} {answer}", f"```sh\n{command}\n```"]
    (REPORTS / "README.md").write_text("\n\n".join(sections) + "\n")


if __name__ == "__main__":
    main()
