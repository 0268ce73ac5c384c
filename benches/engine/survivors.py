"""Checks what morphrank says of survivors.

    python3 benches/engine/survivors.py replay [STUDY ...]
    python3 benches/engine/survivors.py proofs [STUDY or NAME@VERSION ...]
    python3 benches/engine/survivors.py found [STUDY ...]

`replay` makes each witness's mutant as a plain edit, and compares what that prints. `proofs` asks for
a proof of every mutant, killed or not. `found` compares the witnesses of a run and a search with those
of 100 times the cases. Each prints a table, and exits 1 if something is wrong.
"""

import argparse
import json
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from common import ROOT, add_binary_flag, copy_crate, morphrank_binary, output_of, run_info, table_head, table_row

CRATES = [
    "strsim@0.11.1",
    "semver@1.0.26",
    "humantime@2.2.0",
    "heck@0.5.0",
    "shlex@1.3.0",
    "shell-words@1.1.0",
    "rustc-demangle@0.1.24",
    "version_check@0.9.5",
    "glob@0.3.2",
    "httpdate@1.0.3",
]
# These make the `Debug` form of a study's inputs into Rust.
IMPORTS = {"knn": "use classifiers::Attribute::*;"}
LEAST_SHARE_FOUND = 0.8
REPLAY = """\
#![allow(warnings)]
{helpers}
use morphrank_harness::prelude::*;
{imports}
fn like<S: Strategy>(_: &S, x: S::Value) -> S::Value {{ x }}
fn main() {{
    match std::env::args().nth(1).unwrap().as_str() {{
{arms}        _ => unreachable!(),
    }}
}}
"""
ARM = """\
        "{id}" => {{
            let mut x = like(&{{ {input} }}, {code});
            print!("{{:?}}", {{ {call} }});
        }}
"""
Json = dict[str, Any]


class Study(NamedTuple):
    binary: str
    name: str
    program: Path
    config: Path | None

    def run(self, out: str, *flags: str) -> Path:
        folder = self.program.parent / out
        config = [f"--config={self.config}"] if self.config else []
        output_of([self.binary, "run", ".", *config, f"--out={folder}", *flags], self.program)
        return folder

    def survivors(self, folder: Path, *flags: str) -> list[Json]:
        return list(json.loads(output_of([self.binary, "survivors", str(folder), "--json", *flags], self.program)))


def open_study(binary: str, name: str, folder: Path) -> Study:
    if "@" in name:
        return Study(binary, name.replace("@", " "), copy_crate(name, folder / "program"), None)
    if name == "petgraph":
        config, source = Path(__file__).with_name("petgraph.toml").resolve(), "petgraph@0.8.1"
    else:
        config = ROOT / f"config/{name}.toml"
        source = str(config.parent / tomllib.loads(config.read_text())["program"]["path"])
    return Study(binary, name, copy_crate(source, folder / "program"), config)


def query(run: Path, statement: str, *values: str) -> list[Any]:
    with closing(sqlite3.connect(run / "results.db")) as results, results:
        return results.execute(statement, values).fetchall()


def replay(study: Study, search: str) -> tuple[list[str], list[str]]:
    run = study.run("run")
    witnessed = [it for it in study.survivors(run, f"--search={search}") if it["witness"]]
    assert study.config, "only declared relations have witnesses"
    config, player = tomllib.loads(study.config.read_text()), study.program.parent / "player"
    package = tomllib.loads((study.program / "Cargo.toml").read_text())["package"]["name"]
    (player / "src").mkdir(parents=True)
    (player / "Cargo.toml").write_text(
        f'package = {{ name = "player", edition = "2024" }}\nprofile.dev.debug = false\n[workspace]\n[dependencies]\n'
        f'{package}.path = "../program"\nproptest = {{ version = "1", default-features = false, features = ["std"] }}\n'
        f'morphrank-harness = {{ path = {json.dumps(str(ROOT / "crates/morphrank-harness"))}, features = ["linked"] }}\n'
    )

    def arm(survivor: Json) -> str:
        witness = survivor["witness"]
        subject = next(it for it in config["subject"] if it["name"] == witness["subject"])
        return ARM.format(
            id=survivor["id"], code=witness["input_code"] or witness["input"].replace("[", "vec!["), **subject
        )

    def prints(survivor: Json) -> str:
        command = [player / "target/debug/player", survivor["id"]]
        try:
            done = subprocess.run(command, capture_output=True, text=True, timeout=5, check=False)
        except subprocess.TimeoutExpired:
            return "a hang"
        panic = re.search(r"panicked at .*:\n((?s:.*?))\n(note: |stack backtrace)", done.stderr)
        return done.stdout if done.returncode == 0 else f"a panic: {panic[1]}" if panic else "a crash"

    helpers, imports = (study.config.parent / config["helpers"]).read_text(), IMPORTS.get(study.name, "")
    arms = "".join(map(arm, witnessed))
    (player / "src/main.rs").write_text(REPLAY.format(helpers=helpers, imports=imports, arms=arms))
    output_of(["cargo", "build", "--quiet"], player)
    problems = []
    for survivor, original in [(it, prints(it)) for it in witnessed]:
        statement = "SELECT file, span_start, span_end, replacement FROM mutants WHERE id = ?"
        ((file, start, end, replacement),) = query(run, statement, survivor["id"])
        text = (study.program / file).read_bytes()
        (study.program / file).write_bytes(text[:start] + replacement.encode() + text[end:])
        output_of(["cargo", "build", "--quiet"], player)
        witness, mutant = survivor["witness"], prints(survivor)
        (study.program / file).write_bytes(text)
        if (original, mutant) != (witness["original"], witness["mutant"]):
            problems.append(f"{survivor['name']}: {witness}, but the plain edit gives {original} and {mutant}")
    problems += [] if witnessed else ["there is no witness"]
    phases = dict(run_info(run)["phases"])
    share = phases.get("explaining survivors", 0) / sum(phases.values())
    return [str(len(witnessed)), str(len(problems)), f"{share:.1%}"], problems


def proofs(study: Study, search: str) -> tuple[list[str], list[str]]:
    run = study.run("run", "--first-kill")
    survivors = study.survivors(run, *([f"--search={search}"] if study.config else []))
    killed = {it for (it,) in query(run, "SELECT id FROM mutants WHERE status IN ('killed', 'timeout')")}
    differing = killed | {it["id"] for it in survivors if it["witness"]}
    # With its verdicts and diagnoses gone, nothing keeps a mutant from being called equivalent.
    blind = shutil.copytree(run, run.with_name("blind"))
    query(blind, "UPDATE mutants SET status = 'survived' WHERE status IN ('killed', 'timeout')")
    query(blind, "UPDATE info SET json = json_remove(json, '$.details.diagnoses')")
    examined = study.survivors(blind, "--prove")
    proved = [it for it in examined if it["diagnosis"] == "equivalent"]
    twins = [it for it in examined if it["same_as"]]
    problems = [f"{it['name']} differs, yet is proved" for it in proved if it["id"] in differing]
    apart = (it for it in twins if (it["id"] in killed) != (it["same_as"] in killed))
    problems += [f"{it['name']} is said to be {it['same_as']}, yet only one is killed" for it in apart]
    share = f"{len(proved)} ({len(proved) / max(len(survivors), 1):.1%})"
    counts = [len(killed), len(survivors), share, sum(it["id"] not in killed for it in twins), len(problems)]
    return [str(it) for it in counts], problems


def found(study: Study, search: str) -> tuple[list[str], list[str]]:
    run = study.run("run")
    at_once = {it["id"] for it in study.survivors(run) if it["witness"]}
    survivors = study.survivors(run, f"--search={search}")
    searched, rest = {it["id"] for it in survivors if it["witness"]}, [it for it in survivors if not it["witness"]]
    functions = sorted({f"--function=^{re.escape(it['function'])}$" for it in rest})
    cases = 100 * int(run_info(run)["settings"]["cases"])
    wide = study.run("wide", "--first-kill", f"--cases={cases}", *functions)
    same = {it["id"] for it in study.survivors(wide) if not it["witness"]}
    differing = searched | {it["id"] for it in rest} - same
    is_met = len(searched) >= LEAST_SHARE_FOUND * len(differing) > 0
    counts = [len(survivors), len(differing), len(at_once), len(searched)]
    return [str(it) for it in counts], [] if is_met else ["too few witnesses were found"]


class Check(NamedTuple):
    work: Callable[[Study, str], tuple[list[str], list[str]]]
    studies: list[str]
    search: str
    columns: list[str]


CHECKS = {
    "replay": Check(replay, ["arrays", "knn", "petgraph"], "10s", ["Witnesses", "Wrong", "Diagnosis, of the run"]),
    "proofs": Check(
        proofs,
        ["arrays", "knn", "kstar", "bayes", "uniformity", *CRATES],
        "10s",
        ["Killed", "Survivors", "Proved", "Same as another", "Wrong"],
    ),
    "found": Check(found, ["arrays"], "1m", ["Survivors", "Differ", "Found by the run", "And by the search"]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("check", choices=CHECKS)
    parser.add_argument("studies", nargs="*", metavar="STUDY")
    add_binary_flag(parser)
    args = parser.parse_args()
    check, binary, has_failed = CHECKS[args.check], morphrank_binary(args.morphrank), False
    print(table_head(["Program", *check.columns]), flush=True)
    for name in args.studies or check.studies:
        with tempfile.TemporaryDirectory() as folder:
            study = open_study(binary, name, Path(folder))
            row, problems = check.work(study, check.search)
        print(table_row([study.name, *row]), flush=True)
        print(*problems, sep="\n", end="\n" * bool(problems), file=sys.stderr)
        has_failed |= bool(problems)
    sys.exit(int(has_failed))


if __name__ == "__main__":
    main()
