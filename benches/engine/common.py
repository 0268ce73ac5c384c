"""What the engine's benchmarks share: a morphrank binary, fresh copies of crates, and tables."""

import argparse
import json
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
FETCHING_MANIFEST = """\
[package]
name = "fetch"
version = "0.0.0"
edition = "2021"

[lib]
path = "lib.rs"

[dependencies]
{name} = "={version}"

[workspace]
"""


def output_of(command: list[str], folder: Path) -> str:
    """Exits, showing the command's own complaint, if it fails."""
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"`{' '.join(command)}` failed in {folder}:\n{done.stderr}")
    return done.stdout


def add_binary_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--morphrank", type=Path, help="the binary to run (default: build it)")


def morphrank_binary(given: Path | None) -> str:
    if given:
        if not given.is_file():
            sys.exit(f"--morphrank: there is no file {given}")
        return str(given.resolve())
    print("building morphrank", file=sys.stderr)
    command = ["cargo", "build", "--release", "--bin", "morphrank", "--message-format=json"]
    messages = map(json.loads, output_of(command, ROOT).splitlines())
    return next(filter(None, (message.get("executable") for message in messages)))


def registry_source(name: str, version: str) -> Path:
    """Where cargo unpacks the crate, from whichever registry it is set up to use."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "Cargo.toml").write_text(FETCHING_MANIFEST.format(name=name, version=version))
        (folder / "lib.rs").touch()
        metadata = json.loads(output_of(["cargo", "metadata", "--format-version=1"], folder))
    resolved = metadata["resolve"]
    (wanted,) = next(it for it in resolved["nodes"] if it["id"] == resolved["root"])["dependencies"]
    return Path(next(it for it in metadata["packages"] if it["id"] == wanted)["manifest_path"]).parent


def copy_crate(crate: str, destination: Path) -> Path:
    """Copies a folder or NAME@VERSION with nothing built, and downloads its dependencies."""
    if Path(crate).is_dir():
        source = Path(crate)
    elif "@" in crate:
        source = registry_source(*crate.split("@", 1))
    else:
        sys.exit(f"{crate} is neither a folder nor NAME@VERSION")

    def leftovers(folder: str, _names: list[str]) -> list[str]:
        return ["target", "mutants.out", "morphrank.out"] if Path(folder) == source else []

    shutil.copytree(source, destination, symlinks=True, ignore=leftovers)
    output_of(["cargo", "fetch"], destination)
    return destination


def run_info(run_folder: Path) -> dict[str, Any]:
    with closing(sqlite3.connect(run_folder / "results.db")) as results:
        return json.loads(results.execute("SELECT json FROM info").fetchone()[0])


def table_row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def table_head(columns: list[str]) -> str:
    return f"{table_row(columns)}\n|{'---|' * len(columns)}"
