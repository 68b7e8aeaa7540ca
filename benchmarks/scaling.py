"""Grows a project tenfold in one direction at a time, and prints what that costs."""

from __future__ import annotations

import argparse
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.measuring import CHECK, least_of, measure, print_table

_TESTS_A_FILE = 50
_STORE = 'import chromadb\n\n\ndef connect(name):\n    return chromadb.HttpClient(host="db", database=name)\n'
_SAFE = 'def test_{0}():\n    assert connect("test_{0}")\n'
_LEAK = 'def test_leak():\n    assert connect("default_database")\n'


def many_tests(count: int) -> dict[str, str]:
    """Every test reaches the client, each with a database of its own. The last one leaks."""
    files = {"store.py": _STORE, "test_z.py": f"from store import connect\n\n\n{_LEAK}"}
    for start in range(0, count, _TESTS_A_FILE):
        tests = map(_SAFE.format, range(start, min(count, start + _TESTS_A_FILE)))
        files[f"test_{start}.py"] = "\n\n".join(["from store import connect\n", *tests])
    return files


def many_modules(count: int) -> dict[str, str]:
    """A binary tree of imports, in which every module leads to the client. The leak goes through the last."""
    files = {"store.py": _STORE, "app/__init__.py": ""}
    for number in range(count):
        children = "".join(f"import app.m{child}\n" for child in (2 * number + 1, 2 * number + 2) if child < count)
        function = "def connect(name):\n    return store.connect(name)\n"
        files[f"app/m{number}.py"] = f"{children}import store\n\n\n{function}"
    return {**files, "test_z.py": f"import app.m0\nfrom app.m{count - 1} import connect\n\n\n{_LEAK}"}


def deep_calls(count: int) -> dict[str, str]:
    """The database's name passes down one chain of calls."""
    links = [f"def f{number}(name):\n    return f{number + 1}(name)\n" for number in range(count)]
    chain = "\n\n".join([f"from store import connect as f{count}\n", *links])
    return {"store.py": _STORE, "chain.py": chain, "test_z.py": f"from chain import f0 as connect\n\n\n{_LEAK}"}


DIRECTIONS = {"tests": (many_tests, 1000), "modules": (many_modules, 300), "call depth": (deep_calls, 90)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scaling", description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="default: 3")
    parser.add_argument("--only", choices=DIRECTIONS)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        rows = [grow(name, arguments.rounds, Path(scratch)) for name in DIRECTIONS if arguments.only in (None, name)]
    print_table(("Ten times the", "Sizes", "CPU s", "Ratio", "Peak MB", "Ratio", "Leak found"), rows)


def grow(direction: str, rounds: int, scratch: Path) -> tuple[str, ...]:
    generate, size = DIRECTIONS[direction]
    runs = {}
    for count in (size, size * 10):
        project = scratch / f"{generate.__name__}_{count}"
        for path, text in {"chroma-lint.toml": "", **generate(count)}.items():
            (project / path).parent.mkdir(parents=True, exist_ok=True)
            (project / path).write_text(text)
        runs[f"{direction}, {count}"] = partial(measure, (*CHECK, "--no-cache"), project, scratch / "cache")
    small, large = least_of(rounds, runs).values()
    return (
        direction,
        f"{size:,} to {size * 10:,}",
        f"{small.seconds:.2f} to {large.seconds:.2f}",
        f"{large.seconds / small.seconds:.1f}",
        f"{small.megabytes:.0f} to {large.megabytes:.0f}",
        f"{large.megabytes / small.megabytes:.1f}",
        # An analysis that gives up is quick too.
        ", ".join("yes" if " CHR001 " in cost.output else "no" for cost in (small, large)),
    )


if __name__ == "__main__":
    main()
