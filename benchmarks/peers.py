"""Runs the checker and its peers on a copy of one project, and prints ratios of CPU time."""

from __future__ import annotations

import argparse
import json
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.measuring import CHECK, Cost, least_of, measure, print_table

_RUFF = (Path(sys.executable).with_name("ruff"), "check", "--no-cache", "--isolated")
_FLAKE8 = (sys.executable, "-I", "-m", "flake8", "--isolated")
# The run, what it is held against, and the highest ratio that meets the target.
_WITH_SITES = (
    ("cold", "semgrep", 1.0),
    ("warm", "ruff", 0.5),
    ("warm, one file edited", "cold", 0.25),
    ("flake8 with the plugin, cold", "flake8", 1.1),
)
_WITHOUT_SITES = (("cold", "ruff", 1.0), ("warm", "ruff", 0.5), _WITH_SITES[-1])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("--semgrep-rules", type=Path, metavar="FILE", help="also run Semgrep, with these rules")
    parser.add_argument("--semgrep", default="semgrep", metavar="PROGRAM", help="default: the one on PATH")
    parser.add_argument("--flake8", action="store_true", help="also run flake8, which is slow")
    parser.add_argument("--rounds", type=int, default=3, help="default: 3")
    arguments = parser.parse_args()
    if not arguments.project.is_dir():
        parser.error(f"{arguments.project} is no directory")
    if arguments.semgrep_rules and not (arguments.semgrep_rules.is_file() and shutil.which(arguments.semgrep)):
        parser.error(f"needs the file {arguments.semgrep_rules} and the program {arguments.semgrep}")
    with tempfile.TemporaryDirectory() as scratch:
        compare(arguments, Path(scratch))


def compare(arguments: argparse.Namespace, scratch: Path) -> None:
    project = shutil.copytree(arguments.project, scratch / "project", symlinks=True)
    cache = scratch / "cache"

    def run(*command: str | Path) -> Cost:
        return measure(command, project, cache)

    def afresh(*command: str | Path) -> Cost:
        return measure(command, project, Path(tempfile.mkdtemp(dir=scratch)))

    def edited() -> Cost:
        with open(project / reached[0], "ab") as file:
            file.write(b"\n")
        return run(*CHECK)

    run(*CHECK)
    sites = json.loads(run(*CHECK, "--format=json").output)["sites"]
    reached = [site["path"] for site in sites if site["verdict"] != "unreached"]
    runs: dict[str, Callable[[], Cost]] = {
        "cold": lambda: run(*CHECK, "--no-cache"),
        "warm": lambda: run(*CHECK),
        "ruff": lambda: run(*_RUFF),
    }
    if reached:
        runs["warm, one file edited"] = edited
    if arguments.semgrep_rules:
        (project / ".semgrepignore").touch()  # Otherwise it leaves out the tests.
        run(*CHECK)
        offline = ("--metrics=off", "--disable-version-check")
        rules, semgrep = arguments.semgrep_rules.resolve(), Path(shutil.which(arguments.semgrep) or "").absolute()
        runs["semgrep"] = lambda: run(semgrep, "scan", *offline, "--config", rules, ".")
    if arguments.flake8:
        # flake8 runs all its own checks whatever is selected, and the plugin does nothing unless it is.
        runs["flake8"] = lambda: run(*_FLAKE8, "--select=NONE")
        runs["flake8 with the plugin, cold"] = lambda: afresh(*_FLAKE8, "--select=CHR")

    costs = least_of(arguments.rounds, runs)
    if len({costs[name].output for name in ("cold", "warm", "warm, one file edited") if name in costs}) > 1:
        raise SystemExit("The cache changed the findings.")
    rows = []
    for name, peer, target in _WITH_SITES if sites else _WITHOUT_SITES:
        if name in costs:
            ours, theirs = costs[name], costs.get(peer)
            against = (f"{peer}, {theirs.seconds:.2f}", f"{ours.seconds / theirs.seconds:.2f}") if theirs else ("", "")
            rows.append((name, f"{ours.seconds:.2f}", f"{ours.megabytes:.0f}", *against, f"{target:.2f}"))
    print_table(("Run", "CPU s", "Peak MB", "Against, CPU s", "Ratio", "Target"), rows)


if __name__ == "__main__":
    main()
