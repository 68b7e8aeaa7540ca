"""How soon diagnostics follow an edit, and whether the server's memory grows. Linux only.

python -m benchmarks.editor PROJECT tests/test_store.py --edits 500
"""

from __future__ import annotations

import argparse
import ast
import os
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from benchmarks.editor_client import editor_on
from benchmarks.measuring import print_table


def edited(text: str, number: int) -> str:
    """With a new first statement in one of its tests, which moves all the lines below."""
    functions = (
        node for node in ast.walk(ast.parse(text)) if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))
    )
    bodies = [function.body[0] for function in functions if function.name.startswith("test")]
    first, lines = bodies[number % len(bodies)], text.split("\n")
    lines.insert(first.lineno - 1, f"{' ' * first.col_offset}edit = {number}")
    return "\n".join(lines)


def family(process: int) -> Iterator[int]:
    yield process
    with suppress(OSError):
        for children in Path(f"/proc/{process}/task").glob("*/children"):
            for child in children.read_text().split():
                yield from family(int(child))


def megabytes(server: int) -> float:
    """Resident, in the server and in the processes that it keeps. A page that they share counts once."""
    lines = (line for each in family(server) for line in _about(each, "smaps_rollup").splitlines())
    return sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) / 2**10


def _about(process: int, name: str) -> str:
    """Empty if it has just ended."""
    try:
        return Path(f"/proc/{process}/{name}").read_text()
    except OSError:
        return ""


def cpu_seconds(server: int) -> float:
    """Of the server and of all that it has started."""
    fields = (_about(each, "stat").rpartition(")")[2].split() for each in family(server))
    return sum(int(ticks) for each in fields for ticks in each[11:15]) / os.sysconf("SC_CLK_TCK")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("project", type=Path, help="it isn't changed")
    parser.add_argument("test", help="a Python test file, relative to the project")
    parser.add_argument("--edits", type=int, default=500)
    arguments = parser.parse_args()
    root = arguments.project.resolve()
    text = (root / arguments.test).read_text(encoding="utf-8")
    waits, memory = [], []
    with (
        tempfile.TemporaryDirectory() as cache,
        editor_on(root, environment={**os.environ, "CHROMA_LINT_CACHE_DIR": cache}) as editor,
    ):
        for number in range(arguments.edits + 1):
            changed = edited(text, number) if number else text
            start = time.monotonic()
            diagnostics = editor.edit(arguments.test, changed)
            waits.append(time.monotonic() - start)
            if failures := [each["message"] for each in diagnostics if "code" not in each]:
                raise SystemExit(failures[0])  # A check that gives up early would look fast.
            memory.append(megabytes(editor.process.pid))
            if not number:
                cpu_at_first = cpu_seconds(editor.process.pid)
        cpu = (cpu_seconds(editor.process.pid) - cpu_at_first) / arguments.edits
    tenth = max(arguments.edits // 10, 1)
    rows = [
        ("First diagnostics, empty cache", f"{waits[0]:.2f} s"),
        ("After an edit, median", f"{statistics.median(waits[1:]):.2f} s"),
        ("After an edit, slowest", f"{max(waits[1:]):.2f} s"),
        ("CPU time for an edit", f"{cpu:.2f} s"),
        ("Memory over the first tenth of the edits, median", f"{statistics.median(memory[1 : tenth + 1]):.0f} MB"),
        ("Memory over the last tenth, median", f"{statistics.median(memory[-tenth:]):.0f} MB"),
    ]
    print_table(("Measure", "Result"), rows)


if __name__ == "__main__":
    main()
