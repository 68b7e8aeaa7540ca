"""Turns the extents of a file's definitions into its outline."""

from __future__ import annotations

import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from chroma_lint.engine.source import Definition, Facts

_WORD = re.compile(r"\w+")


@dataclass(frozen=True, slots=True)
class Extent:
    """Where a statement of a module or class lies. A class's members, and definitions in a block, are `inside`."""

    kind: Literal["function", "class", "import", "statement"]
    first_line: int
    last_line: int
    defines: tuple[str, ...]
    facts: Facts
    inside: tuple[Extent, ...] = ()
    header_end: int = 0


def outline(extents: Iterable[Extent], code: Sequence[str], owner: str | None = None) -> Iterator[Definition]:
    """`code` holds the lines of the file's `code_view`, with the docstrings emptied."""
    for extent in extents:
        is_class = extent.kind == "class"
        last_line = extent.header_end if is_class else extent.last_line
        text = _text(code, extent.first_line, last_line, () if is_class else extent.inside)
        yield Definition(
            kind="method" if extent.kind == "function" and owner else extent.kind,
            first_line=extent.first_line,
            last_line=last_line,
            defines=extent.defines,
            mentions=_words(text),
            owner=owner,
            facts=extent.facts,
        )
        if extent.inside:
            yield from outline(extent.inside, code, owner or (extent.defines[0] if is_class else None))


def _words(text: str) -> frozenset[str]:
    found = set(_WORD.findall(text))
    if not text.isascii():  # Python normalises names, but not strings
        found.update(_WORD.findall(unicodedata.normalize("NFKC", text)))
    return frozenset(map(sys.intern, found))


def _text(code: Sequence[str], first_line: int, last_line: int, holes: Iterable[Extent]) -> str:
    lines: list[str] = []
    start = first_line - 1
    for hole in holes:
        lines += code[start : hole.first_line - 1]
        start = hole.last_line
    lines += code[start:last_line]
    return "\n".join(lines)
