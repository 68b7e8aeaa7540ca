"""Runs the check in a child process, and turns any failure of it into a report."""

from __future__ import annotations

import gc
import json
import os
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

Reports = dict[str, list[tuple[int, int, str]]]
"""For every file that flake8 checks, the line, column and text of each report."""

_START = "import sys; sys.path[:] = sys.argv[1:]; from chroma_lint.flake8_plugin.child import serve; serve()"


@dataclass(frozen=True)
class Request:
    """All paths are absolute."""

    paths: list[str]
    files: list[str]
    """What flake8 makes of the paths, in the order in which it reports."""
    hosts: list[str]
    """The first files, which may carry a report about a file that flake8 hides."""
    codes: list[str]
    buffers: dict[str, str]


@dataclass(frozen=True)
class Answer:
    reports: Reports
    unplaced: list[str]
    """Whole lines of output for the findings that no file can carry."""


def run_in_child(request: Request) -> Answer:
    if not request.files:
        return Answer({}, [])
    # Without the working directory, where a project's own yaml.py would be run in place of the library.
    search_path = [entry for entry in sys.path if os.path.abspath(entry) != os.getcwd()]
    search_path.append(str(Path(__file__).parents[2]))
    try:
        done = subprocess.run(
            [sys.executable, "-c", _START, *search_path],
            input=json.dumps(asdict(request)).encode(),
            capture_output=True,
            check=False,
        )
    except OSError as error:
        return _failed(request, f"it couldn't be started: {error}")
    if done.returncode == 0 and done.stdout:
        return Answer(**json.loads(done.stdout.splitlines()[-1]))
    last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    return _failed(request, last_words or f"it ended with status {done.returncode}")


def serve() -> None:
    from chroma_lint.flake8_plugin.placement import answer

    reply = answer(Request(**json.loads(sys.stdin.buffer.read())))
    print(json.dumps({"reports": reply.reports, "unplaced": reply.unplaced}))
    gc.freeze()  # Freeing a large analysis on the way out takes seconds.


def _failed(request: Request, reason: str) -> Answer:
    from chroma_lint.flake8_plugin.placement import Placer

    placer = Placer(request)
    placer.fail(f"the analysis failed, so nothing was checked: {reason}. `chroma-lint check` may say more.")
    return placer.answer
