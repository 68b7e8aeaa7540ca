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

_NAME = re.compile(r"(?!\d)[\w$]+")


def read(data: bytes, path: str) -> Unit:
    """A `Reader` for every suffix."""
    source = _component(data, path) if path.endswith(components.SUFFIXES) else parse(data, path)
    return Unit(outline(source), lazily(lambda: lower_module(Context(source, LOWERINGS), source.root)))


def _component(data: bytes, path: str) -> Source:
    """Its template may use any name of its script, so the default export holds them all."""
    script, name = components.script_of(data, path), components.name_of_script(data)
    source = parse(script, name)
    names = {name for each in outline(source) if each.owner is None for name in each.defines}
    # The options of a Vue component may stand beside a second script.
    script, has_options = re.subn(rb"(?m)^([ \t]*)export default(?=\s)", rb"\1const $option=", script, count=1)
    if "default" in names and not has_options:
        return source
    members = [*["...$option", "$option"] * has_options, *sorted(filter(_NAME.fullmatch, names - {"default"}))]
    return parse(b"%s\n;export default {%s};" % (script, ", ".join(members).encode()), name)
