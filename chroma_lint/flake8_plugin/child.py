"""Runs the check in a child process, and turns any failure of it into a report."""

from __future__ import annotations

import gc
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import IO

Reports = dict[str, list[tuple[str, int, int, str, str]]]
"""For every file that flake8 checks, each report's code, line, column from 0, text and line of source."""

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
    disable_noqa: bool
    jobs: int | None


@dataclass(frozen=True)
class Answer:
    reports: Reports
    unplaced: list[str]
    """Whole lines of output for the findings that no file can carry."""


@contextmanager
def in_child(request: Request) -> Iterator[Callable[[], Answer]]:
    """Starts the check, and gives a function that waits for its answer."""
    if not request.files or not request.codes:
        yield lambda: Answer({}, [])
        return
    # Without the working directory, where a project's own yaml.py would be run in place of the library.
    search_path = [entry for entry in sys.path if os.path.abspath(entry) != os.getcwd()]
    search_path.append(str(Path(__file__).parents[2]))
    with ExitStack() as stack:
        try:
            # Files, because flake8's forked workers would hold a pipe open.
            given, out, err = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(3))
            given.write(json.dumps(asdict(request)).encode())
            given.seek(0)
            child = subprocess.Popen([sys.executable, "-c", _START, *search_path], stdin=given, stdout=out, stderr=err)
        except OSError as error:
            wait = partial(_failed, request, f"it couldn't be started: {error}")
        else:
            stack.enter_context(child)
            stack.callback(child.terminate)
            wait = partial(_answer, request, child, out, err)
        yield wait


def _answer(request: Request, child: subprocess.Popen[bytes], out: IO[bytes], err: IO[bytes]) -> Answer:
    status = child.wait()
    out.seek(0)
    if status == 0 and (lines := out.readlines()):
        return Answer(**json.loads(lines[-1]))
    err.seek(0)
    last_words = err.read().decode(errors="replace").strip().rpartition("\n")[2]
    return _failed(request, last_words or f"it ended with status {status}")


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
