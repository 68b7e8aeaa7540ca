"""Runs a sample of a suite's tests, each first in its process, and prints the project's functions that each entered.

    python record_entered.py TREE [PYTEST_ARGUMENT...] > LABELS.json

This runs the project's code, in the project's own environment, and so imports nothing of chroma-lint.
"""

from __future__ import annotations

import json
import os
import random
import signal
import sys
import tempfile
import threading
from contextlib import redirect_stdout
from pathlib import Path
from types import CodeType, FrameType

import pytest
from _pytest.runner import runtestprotocol

TESTS, CASES_OF_A_TEST, SECONDS_FOR_A_CASE = int(os.environ.get("TESTS", "200")), 6, 5
Function = tuple[str, int, str]


class Recorder:
    def __init__(self, tree: Path) -> None:
        self._root = f"{tree}/"
        self.entered: dict[str, list[Function]] = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        cases: dict[str, list[pytest.Item]] = {}
        for item in session.items:
            name = str(item.path).removeprefix(self._root) + "::" + item.nodeid.partition("::")[2].partition("[")[0]
            cases.setdefault(name, []).append(item)
        names = [name for name in cases if len(cases[name]) <= CASES_OF_A_TEST]
        for name in sorted(random.Random(0).sample(names, min(TESTS, len(names)))):
            self.entered[name] = sorted({function for item in cases[name] for function in self._in_a_fork(item)})
        return True

    def _in_a_fork(self, item: pytest.Item) -> list[Function]:
        with tempfile.TemporaryFile("w+") as answer:
            if not (child := os.fork()):
                try:
                    signal.alarm(SECONDS_FOR_A_CASE)
                    json.dump(self._run(item), answer)
                    answer.flush()
                finally:
                    os._exit(0)
            os.waitpid(child, 0)
            answer.seek(0)
            return [tuple(each) for each in json.loads(answer.read() or "[]")]

    def _run(self, item: pytest.Item) -> list[Function]:
        """Nothing for a test that fails, since the analysis takes tests to pass."""
        seen: dict[int, CodeType] = {}

        def note(frame: FrameType, event: str, argument: object) -> None:
            seen[id(frame.f_code)] = frame.f_code

        threading.settrace(note)
        sys.settrace(note)
        reports = runtestprotocol(item, log=False)
        sys.settrace(None)
        own = (code for code in list(seen.values()) if code.co_filename.startswith(self._root))
        found = [(code.co_filename.removeprefix(self._root), code.co_firstlineno, code.co_name) for code in own]
        return found if all(report.passed for report in reports) else []


def main() -> None:
    recorder = Recorder(tree := Path(sys.argv[1]).resolve())
    os.chdir(tree)
    sys.path[0] = str(tree)
    with redirect_stdout(sys.stderr):
        pytest.main(["-q", "-p", "no:cacheprovider", "--continue-on-collection-errors", *sys.argv[2:]], [recorder])
    print(json.dumps(recorder.entered))


if __name__ == "__main__":
    main()
