"""A run without sites, in which no work is passed over for the size of the suite."""

from __future__ import annotations

import sys
from collections.abc import Callable

from chroma_lint.engine.codebase import Codebase
from chroma_lint.proof.loads import LoadGraph
from chroma_lint.proof.reach import STUB, ReachGraph
from chroma_lint.proof.run import Run
from chroma_lint.system.process import Circumstances


class _TestCodeMatters(ReachGraph):
    def at(self, path: str, line: int = 0) -> int:
        return STUB if self._is_test_code(path) else 0

    def runs(self, path: str, line: int) -> int:
        return self.at(path, line)


class _Unlimited(Run):
    @property
    def spare_fuel(self) -> int:
        return sys.maxsize


def unlimited_run(codebase: Codebase, is_test_code: Callable[[str], bool], flag_word: str) -> Run:
    reach = _TestCodeMatters(codebase, LoadGraph((), lambda path: ()), (), (), is_test_code)
    return _Unlimited(codebase, reach, (), Circumstances("flagged", flag_word), is_test_code, limit=sys.maxsize)
