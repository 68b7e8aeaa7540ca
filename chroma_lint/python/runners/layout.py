"""What a file's place, name and definitions say about whether it is test code."""

from __future__ import annotations

import re

from chroma_lint.engine.codebase import Codebase

_TEST_DIRECTORY = re.compile(r"(^|/)(tests?|__tests__|[\w.]+[-_]tests?|tests?[-_][\w.-]+)/")
_TEST_SUPPORT = re.compile(r"(^|/)(conftest|testing|test_?(utils|helpers|support))(\.py$|/)")
_EXAMPLES = re.compile(r"(^|/)(scripts?|examples?|tools?|docs?|samples?|demos?|archived?|templates?)/")


def is_in_test_directory(path: str) -> bool:
    return _TEST_DIRECTORY.search(path) is not None


def is_test_support(path: str) -> bool:
    return _TEST_SUPPORT.search(path) is not None


def is_among_examples(path: str) -> bool:
    """Scripts, tools and examples are run by hand, whatever they are called."""
    return _EXAMPLES.search(path) is not None


def has_test_definitions(codebase: Codebase, path: str) -> bool:
    unit = codebase.unit(path)
    functions = (each for each in unit.outline if each.kind in ("function", "method")) if unit else ()
    return any(each.defines[0].startswith(("test", "runTest")) for each in functions)
