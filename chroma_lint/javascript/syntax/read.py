"""Reads a JavaScript or TypeScript file."""

from __future__ import annotations

import re

from chroma_lint.engine.source import Unit
from chroma_lint.javascript.syntax import components
from chroma_lint.javascript.syntax.context import Context, lazily
from chroma_lint.javascript.syntax.modules import lower_module
from chroma_lint.javascript.syntax.outline import outline
from chroma_lint.javascript.syntax.parsing import Source, parse
from chroma_lint.javascript.syntax.statements import LOWERINGS


def read(data: bytes, path: str) -> Unit:
    """A `Reader` for every suffix."""
    source = _component(data, path) if path.endswith(components.SUFFIXES) else parse(data, path)
    return Unit(outline(source), lazily(lambda: lower_module(Context(source, LOWERINGS), source.root)))


def _component(data: bytes, path: str) -> Source:
    """Its template may use any name of its script, so the default export holds them all."""
    script, name = components.script_of(data, path), "script.tsx" if re.search(rb"lang=.[jt]sx", data) else "script.ts"
    source = parse(script, name)
    names = {name for each in outline(source) if each.owner is None for name in each.defines}
    if "default" in names:
        return source
    return parse(
        b"%s\n;export default {%s};" % (script, ", ".join(sorted(filter(str.isidentifier, names))).encode()), name
    )
