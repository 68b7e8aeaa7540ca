"""Runs the checker and its peers on a copy of one project, and prints each cost beside its target."""

from __future__ import annotations

import argparse
import json
import shutil
import sys
import tempfile
from collections.abc import Callable
from itertools import count
from pathlib import Path

from benchmarks.measuring import CHECK, Cost, least_of, measure, print_table

_TOOL = CHECK[:-1]
_FLAKE8 = (sys.executable, "-I", "-m", "flake8", "--isolated", "--jobs=1")
_NEW_TEST = {
    ".py": "\n\ndef test_added_{0}():\n    assert {0} + 1\n",
    "": "\ntest('added {0}', () => {{}});\n",
}
_NEW_FUNCTION = {".py": "\n\ndef added_{0}():\n    return {0}\n", "": "\nfunction added{0}() {{ return {0}; }}\n"}
# The run, what it is held against, and the highest ratio that meets the target.
_TARGETS = (
    ("cold", "flake8", 1.0),
    ("cold", "semgrep", 1.0),
    ("test file edited", "cold", 0.1),
    ("application file edited: a new function", "cold", 0.25),
    ("application file edited: the client's own function", "cold", 0.25),
    ("warm", "cold", None),
    ("file added that nothing reads", "warm", 1.0),
    ("back on a branch that was checked", "warm", 1.0),
    ("sites, after a check", "cold", None),
    ("explain, after that", "cold", None),
    ("--diff, cold", "cold", None),
    ("flake8 with the plugin, cold", "flake8", 1.1),
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("--test-file", help="the test file to edit; default: the first that gets to a client")
    parser.add_argument("--semgrep-rules", type=Path, metavar="FILE", help="also run Semgrep, with these rules")
    parser.add_argument("--semgrep", default="semgrep", metavar="PROGRAM", help="default: the one on PATH")
    parser.add_argument("--skip", action="append", default=[], metavar="WORD", help="leave out the runs so named")
    parser.add_argument("--rounds", type=int, default=3, help="default: 3")
    arguments = parser.parse_args()
    if not arguments.project.is_dir():
        parser.error(f"{arguments.project} is no directory")
    if arguments.semgrep_rules and not (arguments.semgrep_rules.is_file() and shutil.which(arguments.semgrep)):
        parser.error(f"needs the file {arguments.semgrep_rules} and the program {arguments.semgrep}")
    with tempfile.TemporaryDirectory() as scratch:
        compare(arguments, Path(scratch))


class Checkout:
    """A copy of the project, and the cache that goes with it."""

    def __init__(self, source: Path, scratch: Path) -> None:
        self.directory, self._scratch = shutil.copytree(source, scratch / "project", symlinks=True), scratch
        self._edits = count(1)
        self.forget()

    def forget(self) -> None:
        self._cache = Path(tempfile.mkdtemp(dir=self._scratch))

    def run(self, *command: str | Path) -> Cost:
        return measure(command, self.directory, self._cache)

    def check(self) -> Cost:
        return self.run(*CHECK, "--jobs=1", "--format=json")

    def cold(self) -> Cost:
        self.forget()
        return self.check()

    def afresh(self, *command: str | Path) -> Cost:
        """With an empty cache of its own."""
        return measure(command, self.directory, Path(tempfile.mkdtemp(dir=self._scratch)))

    def after_adding(self, path: str, texts: dict[str, str]) -> Cost:
        text = texts.get(Path(path).suffix, texts[""]).format(next(self._edits))
        return self._after(path, lambda content: content + text.encode())

    def after_changing(self, site: dict[str, str]) -> Cost:
        """Every test that gets to the site has to run again."""
        comment = f"{'#' if site['path'].endswith('.py') else '//'} {next(self._edits)}\n".encode()

        def edit(content: bytes) -> bytes:
            lines, position = content.splitlines(keepends=True), int(site["line"]) - 1
            return b"".join([*lines[:position], comment, *lines[position:]])

        return self._after(site["path"], edit)

    def _after(self, path: str, edit: Callable[[bytes], bytes]) -> Cost:
        """The file is put back afterwards."""
        file = self.directory / path
        before = file.read_bytes() if file.exists() else None
        file.write_bytes(edit(before or b""))
        cost = self.check()
        file.unlink() if before is None else file.write_bytes(before)
        return cost


def compare(arguments: argparse.Namespace, scratch: Path) -> None:
    checkout = Checkout(arguments.project, scratch)
    if arguments.semgrep_rules:
        (checkout.directory / ".semgrepignore").touch()  # Otherwise it leaves out the tests.
    runs = {name: run for name, run in _runs(checkout, arguments).items() if not any(w in name for w in arguments.skip)}
    costs = least_of(arguments.rounds, runs)
    same = ("cold", "cold, on two cores", "warm", "back on a branch that was checked", "file added that nothing reads")
    if len({costs[name].output for name in same if name in costs}) > 1:
        raise SystemExit("The cache or the number of jobs changed the report.")
    rows = [
        (name, f"{ours.seconds:.2f}", f"{ours.megabytes:.0f}", *_ratio(ours.seconds, peer, theirs.seconds, target))
        for name, peer, target in _TARGETS
        if (ours := costs.get(name)) and (theirs := costs.get(peer))
    ]
    if (both := costs.get("cold, on two cores")) and (one := costs.get("cold")):
        against = _ratio(both.elapsed, "one core", one.elapsed, 0.65)
        rows.append(("cold, on two cores, wall time", f"{both.elapsed:.2f}", f"{both.megabytes:.0f}", *against))
    print_table(("Run", "Seconds", "Peak MB", "Against", "Ratio", "Target"), rows)


def _runs(checkout: Checkout, arguments: argparse.Namespace) -> dict[str, Callable[[], Cost]]:
    """In the order in which they follow each other in a round. The first fills the cache for the next ones."""

    def site() -> dict[str, str]:
        sites: list[dict[str, str]] = json.loads(checkout.check().output)["sites"]
        reached = [each for each in sites if each["verdict"] != "unreached"] or sites
        if not reached:
            raise SystemExit("The project builds no client.")
        return min(reached, key=lambda each: "test" in each["path"])

    def test_file() -> str:
        steps = (step for each in json.loads(checkout.check().output)["findings"] for step in each["trace"])
        found = arguments.test_file or next((step["path"] for step in steps if "test" in step["path"]), None)
        if found is None:
            raise SystemExit("No finding names a test, so give --test-file.")
        return str(found)

    runs: dict[str, Callable[[], Cost]] = {
        "cold": checkout.cold,
        "warm": checkout.check,
        "test file edited": lambda: checkout.after_adding(test_file(), _NEW_TEST),
        "application file edited: a new function": lambda: checkout.after_adding(site()["path"], _NEW_FUNCTION),
        "application file edited: the client's own function": lambda: checkout.after_changing(site()),
        "back on a branch that was checked": checkout.check,
        "file added that nothing reads": lambda: checkout.after_adding("NOTES-TO-SELF.md", {"": "Note {0}\n"}),
        "sites, after a check": lambda: checkout.run(*_TOOL, "sites", "--jobs=1"),
        "explain, after that": lambda: checkout.run(*_TOOL, "explain", "{path}:{line}".format(**site()), "--jobs=1"),
        "cold, on two cores": lambda: checkout.afresh(*CHECK, "--jobs=2", "--format=json"),
        "--diff, cold": lambda: checkout.afresh(*CHECK, "--diff", "--jobs=1"),
        # flake8 runs all its own checks whatever is selected, and the plugin does nothing unless it is.
        "flake8": lambda: checkout.run(*_FLAKE8, "--select=NONE"),
        "flake8 with the plugin, cold": lambda: checkout.afresh(*_FLAKE8, "--select=CHR"),
    }
    if arguments.semgrep_rules:
        rules, semgrep = arguments.semgrep_rules.resolve(), Path(shutil.which(arguments.semgrep) or "").absolute()
        offline = ("--metrics=off", "--disable-version-check")
        runs["semgrep"] = lambda: checkout.run(semgrep, "scan", *offline, "--config", rules, ".")
    return runs


def _ratio(ours: float, peer: str, theirs: float, target: float | None) -> tuple[str, str, str]:
    return f"{peer}, {theirs:.2f}", f"{ours / theirs:.2f}", "" if target is None else f"{target:.2f}"


if __name__ == "__main__":
    main()
