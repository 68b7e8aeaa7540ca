"""How a file differs from an earlier state of itself: which definitions changed, and where the others now lie."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from chroma_lint.engine import ir
from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.source import Definition
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.proof.fingerprints import number_of
from chroma_lint.results import Place


class Changed(Exception):
    """Something that an earlier result rests on is no longer so."""


class Part(NamedTuple):
    """A definition."""

    first_line: int
    last_line: int
    name: str
    """It is the only one of that name in its file."""
    text: int


Statements = list[tuple[str | None, int]]
"""For each of a module's: the function that it only defines, and a checksum without lines and functions' bodies."""


def parts_of(codebase: Codebase, path: str) -> list[Part]:
    unit, lines, counts = codebase.unit(path), codebase.content(path).splitlines(), Counter[str]()
    parts = []
    for each in unit.outline if unit else ():
        counts[name := f"{each.kind} {each.owner} {''.join(each.defines[:1])}"] += 1
        text = number_of(b"\n".join(lines[each.first_line - 1 : each.last_line]))
        parts.append(Part(each.first_line, each.last_line, f"{name} {counts[name]}", text))
    return parts


def statements_of(codebase: Codebase, path: str) -> Statements | None:
    with suppress(Unreadable):
        if unit := codebase.unit(path):
            return [(ir.only_defines(each), number_of(_without_lines(each))) for each in unit.body.statements()]
    return None


def _without_lines(value: Any) -> object:
    if type(value) is tuple:
        return [_without_lines(each) for each in value]
    if not isinstance(value, ir.Node):
        return None if type(value) is ir.Body else value
    fields: Sequence[str] = value.__match_args__
    return type(value).__name__, [_without_lines(getattr(value, name)) for name in fields if name != "line"]


def part_at(parts: Sequence[Part], line: int) -> Part | None:
    """The innermost."""
    earlier = range(bisect_right(parts, line, key=lambda part: part.first_line) - 1, -1, -1)
    return next((parts[index] for index in earlier if parts[index].last_line >= line), None)


def new_functions(old: Statements | None, new: Statements | None) -> set[str]:
    """Raises `Changed` if the module does anything else anew as it loads."""
    if old is None or new is None:
        raise Changed
    added = {name for name, _ in new if name} - {name for name, _ in old}
    if [number for name, number in new if name not in added] != [number for _, number in old]:
        raise Changed
    return added


def may_shadow(outline: Sequence[Definition], name: str) -> bool:
    """Whether the module may have had a variable of a new function's name."""
    return any(
        name in each.facts.rebinds
        or each.facts.sees_own_module
        or each.facts.runs_text
        or any(spelt.bound == "*" for spelt in each.facts.imports)
        or (each.kind not in ("function", "method") and name in each.mentions)
        for each in outline
    )


class Edit:
    def __init__(self, old: Sequence[Part], new: Sequence[Part]) -> None:
        self._old, self._new = old, {part.name: part for part in new}

    def moved(self, line: int) -> int:
        """For a line whose definition is as it was. Line 0 and line 1 may also stand for the whole file."""
        old = part_at(self._old, line)
        if old is None and line <= 1:
            return line
        old, new = self._both(line)
        if line == new.first_line == 1:
            return line
        if line == 1 or old.text != new.text:
            raise Changed
        return line + new.first_line - old.first_line

    def sites_moved(self, old: Sequence[Place], new: Sequence[Place]) -> dict[int, int]:
        """Their lines, also in a definition that changed. A job that didn't run it can't tell its sites apart."""
        lines, new_parts = {}, list(self._new.values())
        for part in filter(None, {part_at(self._old, site.line) for site in old}):
            before = [site for site in old if part_at(self._old, site.line) == part]
            after = [site for site in new if part_at(new_parts, site.line) == self._new.get(part.name)]
            is_alike = [site.column for site in before] == [site.column for site in after]
            if is_alike and len({site.line for site in before}) == len(before):
                lines.update({one.line: other.line for one, other in zip(before, after, strict=True)})
        return {line: to for line, to in lines.items() if line > 1}

    def in_the_same_definition(self, line: int) -> int:
        """Its text may have changed."""
        if not line:
            return line
        old, new = self._both(line)
        return line + new.first_line - old.first_line if old.text == new.text else new.first_line

    def has_same_text(self, line: int) -> bool:
        old, new = self._both(line)
        return old.text == new.text

    def _both(self, line: int) -> tuple[Part, Part]:
        old = part_at(self._old, line)
        if old is None or old.name not in self._new:
            raise Changed
        return old, self._new[old.name]
