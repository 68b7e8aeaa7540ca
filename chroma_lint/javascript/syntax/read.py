"""Reads a JavaScript or TypeScript file."""

from __future__ import annotations

from chroma_lint.engine.source import Unit
from chroma_lint.javascript.syntax.context import Context, lazily
from chroma_lint.javascript.syntax.modules import lower_module
from chroma_lint.javascript.syntax.outline import outline
from chroma_lint.javascript.syntax.parsing import parse
from chroma_lint.javascript.syntax.statements import LOWERINGS


def read(data: bytes, path: str) -> Unit:
    """A `Reader` for every suffix."""
    source = parse(data, path)
    return Unit(outline(source), lazily(lambda: lower_module(Context(source, LOWERINGS), source.root)))
