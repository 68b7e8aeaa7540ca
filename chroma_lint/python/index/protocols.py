"""The properties and descriptors that `isinstance` may read for a protocol, before Python 3.12."""

from __future__ import annotations

from collections.abc import Iterator

from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.source import Definition


def properties_of_protocols(codebase: Codebase) -> Iterator[tuple[str, int]]:
    """Each as its file, and its position in the outline."""
    if not any(codebase.spells(path, b"runtime_checkable") for path in codebase.sources("python")):
        return
    members = set[str]()
    for _, outline in _outlines_that_spell(codebase, b"Protocol"):
        protocols = {each.defines[0] for each in outline if each.kind == "class" and "Protocol" in each.mentions}
        members.update(name for each in outline if each.owner in protocols for name in each.defines[:1])
    for path, outline in _outlines_that_spell(codebase, b"property"):
        for position, each in enumerate(outline):
            is_member = each.owner is not None and not members.isdisjoint(each.defines[:1])
            if is_member and any(name.endswith("property") for name in each.facts.variables | each.facts.attributes):
                yield path, position
    for path, outline in _outlines_that_spell(codebase, b"__get__"):
        yield from ((path, position) for position, each in enumerate(outline) if each.defines[:1] == ("__get__",))


def _outlines_that_spell(codebase: Codebase, word: bytes) -> Iterator[tuple[str, tuple[Definition, ...]]]:
    for path in codebase.sources("python"):
        if codebase.spells(path, word) and (unit := codebase.unit(path)) is not None:
            yield path, unit.outline
