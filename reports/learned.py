#!/usr/bin/env python3
"""Runs a study of learned oracles, and writes its report beside this script."""

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "benches/engine"))
from common import add_binary_flag, morphrank_binary  # noqa: E402

RUNS = Path(os.environ.get("RUNS", "target/studies"))
# Patel, Hierons, Clark and Menendez: kills, kills by every test, and the worst false-alarm rate.
PUBLISHED_MUTANTS = 196
PUBLISHED = {"mr": (77, 52, "0%"), "rmo": (159, 137, "0.4%"), "mrmo": (119, 40, "0.4%")}
CLASSIFY = ["classify", "--config", "config/knn.toml", "--cases", "150", "--versions", "19"]

Json = dict[str, Any]


def output(*command: str | Path) -> str:
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True)
    if done.returncode != 0:
        sys.exit(done.returncode)
    return done.stdout


def table(head: list[str], rows: Iterable[list[object]]) -> str:
    """The first column is text, and the others are numbers."""
    rule = ["---"] + ["--:"] * (len(head) - 1)
    cells = ([str(cell).replace("|", r"\|") for cell in row] for row in [head, rule, *rows])
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def of(count: int, total: int) -> str:
    return f"{count} ({count / total:.1%})"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def alarms(counted: Json) -> str:
    return f"{counted['alarms'] / counted['inputs']:.2%}"


def uniformity(morphrank: str, folder: Path) -> list[str]:
    run = RUNS / "uniformity"
    output(morphrank, "run", "--config", "config/uniformity.toml", "--count-failures", "--out", run)
    output(morphrank, "report", run, "--format", "markdown", "--out", folder)
    every = json.loads(output(morphrank, "oracles", run, "--json"))
    three = json.loads(output(morphrank, "oracles", run, "--json", "--relation", "^(mr|rmo|mrmo)$"))
    mutants, oracles = every["mutants"], every["oracles"]

    def row(oracle: Json) -> list[object]:
        kills, by_all, worst = PUBLISHED.get(oracle["name"], (None, None, ""))
        published = [of(it, PUBLISHED_MUTANTS) if it else "" for it in (kills, by_all)]
        return [
            f"`{oracle['name']}`",
            *(of(oracle["killed"], mutants), published[0]),
            *(of(oracle["killed_by_every_input"], mutants), published[1]),
            *(alarms(oracle["false_alarms"][0]), worst),
            f"{oracle['detection_rate']:.1%}",
        ]

    def pair(it: Json) -> list[object]:
        tests = [p_value(it["score_p"]), p_value(it["detection_p"]), f"{it['superiority']:.2f}"]
        return [f"`{it['first']}`, `{it['second']}`", *tests]

    rates = [{it["subject"]: alarms(it) for it in oracle["false_alarms"]} for oracle in oracles]
    subjects = sorted({subject for rate in rates for subject in rate})
    inputs = [it["inputs"] for oracle in oracles for it in oracle["false_alarms"]]
    return [
        "# Oracles for 18 uniformity statistics",
        f"All oracles together kill {of(every['killed'], mutants)} of {mutants} mutants; `mr`, `rmo` "
        f"and `mrmo` kill {of(three['killed'], mutants)}. Left out are {every['equivalent']} "
        f"equivalent mutants (model-labelled, in the config) and {every['crashing']} that panic, "
        "crash or hang. Each oracle has 100 inputs for each statistic.",
        "The published figures are Patel, Hierons, Clark and Menendez's, on "
        f"{PUBLISHED_MUTANTS} mutants of their own code. **The mutants differ**, as do the inputs and "
        "the models, and their thresholds were tuned by hand. Compare the order of the oracles, not the shares.",
        table(
            ["Oracle", "Kills", "Published", "Killed by every input", "Published"]
            + ["Worst false alarms", "Published", "Detection rate"],
            map(row, oracles),
        ),
        "The detection rate is the share of inputs that expose a mutant, on the statistic that shows "
        "it most, as a mean over all mutants. `reorder` and `reflect` are exact relations.",
        "## Tests",
        "Scores by Fisher's exact test and detection rates by Mann-Whitney, corrected together by "
        "Benjamini-Hochberg. Superiority is the chance that a rate of the first is above one of the second.",
        table(["Oracles", "Score p", "Detection p", "Superiority"], map(pair, three["pairs"])),
        "## False alarms",
        f"On {max(inputs):,} fresh inputs of the unmutated program. A model passes over inputs beyond "
        f"the range that it was fitted on, which leaves at least {min(inputs):,}.",
        table(
            ["Statistic"] + [f"`{it['name']}`" for it in oracles],
            ([f"`{name}`"] + [rate.get(name, "excluded") for rate in rates] for name in subjects),
        ),
        "[The run's report](report.md) has the ranking, the survivors and the models' plots.",
    ]


def scores(*parts: Json) -> list[object]:
    total = {key: sum(part[key] for part in parts) for key in parts[0]}
    shares = [total["missed"] + total["false_alarms"], total["baseline_errors"]]
    recall = 1 - total["missed"] / total["failing"]
    return [f"{it / total['executions']:.1%}" for it in shares] + [f"{recall:.1%}"]


def classifying(morphrank: str, _folder: Path) -> list[str]:
    study = json.loads(output(morphrank, *CLASSIFY, "--json", "--out", RUNS / "classifying"))
    versions, several = study["versions"], study["several"]
    checks = [(f"{it['name'].capitalize()} ({it['counters']} counters)", [it["held_out"]]) for it in study["kinds"]]
    checks += [
        ("Function calls, out of bag", [it["out_of_bag"] for it in versions]),
        ("Only the few functions that matter", [it["few_held_out"] for it in versions]),
        ("A random tenth of the functions", [study["tenth"]["held_out"]]),
        ("Permuted counts", [study["permuted"]]),
        ("A random tenth, permuted", [study["permuted_tenth"]["held_out"]]),
        (f"Several faults at once ({len(several)} versions)", [it["held_out"] for it in several]),
        ("One forest, on held-out mutants and inputs", [study["held_out_mutants"]]),
    ]
    most_few = max(len(it["few"]) for it in versions)
    passed_over = ", ".join(f"{count} that {cause}" for cause, count in study["passed_over"].items())
    head = ["Error", "Majority baseline", "Recall on failures"]

    def version(it: Json) -> list[object]:
        return ["<br>".join(f"`{name}`" for name in it["faults"]), *scores(it["held_out"]), len(it["few"])]

    return [
        "# Classified executions of the nearest-neighbour classifier",
        f"`morphrank {' '.join(CLASSIFY)}` records {len(versions)} faulty versions, each with one "
        f"mutant. Each gets a forest of {study['trees']} trees on two thirds of its executions, and is "
        "tested on the rest. Mutants are tried in a seeded order, and kept if from 5% to 95% of their "
        f"executions fail. Passed over: {passed_over}.",
        table(["Check", *head], ([name, *scores(*parts)] for name, parts in checks if any(parts))),
        f"A random tenth of the functions halves the baseline's errors in {study['tenth']['good']} of "
        f"{study['tenth']['draws']} draws, and in {study['permuted_tenth']['good']} once the counts are "
        f"permuted. For a single fault, at most {most_few} of the functions do as well as all.",
        "The executions are those of five subjects, which set the classifier up in different ways. "
        "A function that only some subjects call, such as `Knn::weighted`, predicts failure by telling "
        "which subject ran. That is why a forest says little about another mutant.",
        "Haran, Karr, Orso, Porter and Sanil, on a 60,000-line program with 19 faults, found that "
        "function counts predict failure almost perfectly, and as well as finer counts; that 2 to 7 "
        "counts suffice; and that a random tenth gives an excellent model in 90 of 100 draws, and in "
        "none once permuted. This program is far smaller, with few functions to count.",
        "## Functions that matter",
        table(["Function", "Versions"], ([f"`{name}`", count] for name, count in study["predictors"])),
        "## Versions",
        table(["Faults", *head, "Functions that matter"], map(version, versions + several)),
    ]


def main() -> None:
    studies = {"uniformity": uniformity, "classifying": classifying}
    parser = argparse.ArgumentParser(description=__doc__, epilog="Example: reports/learned.py uniformity")
    parser.add_argument("study", choices=studies)
    add_binary_flag(parser)
    arguments = parser.parse_args()
    draft = ROOT / RUNS / f"{arguments.study}-report"
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    blocks = studies[arguments.study](morphrank_binary(arguments.morphrank), draft)
    blocks.append(f"Made by `reports/learned.py {arguments.study}`.")
    (draft / "README.md").write_text("\n\n".join(blocks) + "\n")
    shutil.copytree(draft, ROOT / "reports" / arguments.study, dirs_exist_ok=True)


if __name__ == "__main__":
    main()
