"""The parts of the standard library that are modelled in code."""

from __future__ import annotations

from collections.abc import Callable

from chroma_lint.engine.values import Value
from chroma_lint.languages.python.objects import Model
from chroma_lint.languages.python.semantics import Python

FUNCTIONS: dict[str, Model] = {}
VALUES: dict[str, Callable[[Python], Value]] = {}
ALIASES: dict[str, str] = {}
