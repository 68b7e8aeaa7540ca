"""A run without sites, in which every call is followed."""

from __future__ import annotations

from collections.abc import Callable

from chroma_lint.engine.codebase import Codebase
from chroma_lint.proof.reach import BlindGraph
from chroma_lint.proof.run import Run
from chroma_lint.system.process import Circumstances


def unlimited_run(codebase: Codebase, is_test_code: Callable[[str], bool], flag_word: str) -> Run:
    return Run(codebase, BlindGraph(is_test_code), (), Circumstances("flagged", flag_word), is_test_code)
