"""The properties and descriptors that `isinstance` may read for a protocol, before Python 3.12."""

from __future__ import annotations

import builtins
from collections.abc import Iterator, Sequence
from functools import cached_property

from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.source import Definition, Facts, Import
from chroma_lint.python.index.loads import PythonLoads

_MAX_REEXPORTS = 8


class Protocols:
    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase

    @cached_property
    def properties(self) -> list[tuple[str, int]]:
        """Each as its file, and its position in the outline."""
        if not any(self._codebase.spells(path, "runtime_checkable") for path in self._codebase.sources("python")):
            return []
        members, found = set[str](), list[tuple[str, int]]()
        for _, outline in self._outlines_that_spell("Protocol"):
            protocols = {each.defines[0] for each in outline if _is_protocol(each)}
            members.update(name for each in outline if each.owner in protocols for name in each.defines[:1])
        for path, outline in self._outlines_that_spell("property"):
            found += ((path, position) for position, each in enumerate(outline) if _is_property_among(each, members))
        for path, outline in self._outlines_that_spell("__get__"):
            found += ((path, position) for position, each in enumerate(outline) if each.defines[:1] == ("__get__",))
        return found

    def may_be_asked(self, path: str, facts: Facts) -> bool:
        """Whether a definition may give one of the project's protocols to `isinstance`."""
        asked = facts.classes_asked if self.properties else ()
        return any(self._may_be_one(path, each, facts.imports) for each in asked)

    def _may_be_one(self, path: str, dotted: str, local_imports: Sequence[Import] = (), depth: int = 0) -> bool:
        name, outline, loads = dotted.partition(".")[0], self._outline(path), self._codebase.shared(PythonLoads)
        classes = [each for each in outline if each.kind == "class" and each.defines[0] == name]
        spelt = (*local_imports, *(each for definition in outline for each in definition.facts.imports))
        imports = [each for each in dict.fromkeys(spelt) if each.bound in (name, "*")]
        is_declared = bool(classes or imports) or hasattr(builtins, name)
        if not is_declared or depth > _MAX_REEXPORTS or any(_may_assign(each, name) for each in outline):
            return True
        for each in imports:
            member = name if each.bound == "*" else each.member
            homes = (*loads.module(each.module, path), *loads.module(f"{each.module}.{member}", path))
            if any(not member or name != dotted or self._may_be_one(home, member, (), depth + 1) for home in homes):
                return True
        return any(name != dotted or _is_protocol(each) for each in classes)

    def _outlines_that_spell(self, word: str) -> Iterator[tuple[str, tuple[Definition, ...]]]:
        paths = self._codebase.sources("python")
        return ((path, self._outline(path)) for path in paths if self._codebase.spells(path, word))

    def _outline(self, path: str) -> tuple[Definition, ...]:
        return unit.outline if (unit := self._codebase.unit(path)) else ()


def _may_assign(definition: Definition, name: str) -> bool:
    facts = definition.facts
    is_only_used = name in facts.calls or any(each.bound == name for each in facts.imports)
    return name in facts.rebinds or (definition.kind == "statement" and name in definition.defines and not is_only_used)


def _is_property_among(definition: Definition, members: set[str]) -> bool:
    is_member = definition.owner is not None and not members.isdisjoint(definition.defines[:1])
    return is_member and any(name.endswith("property") for name in definition.mentions)


def _is_protocol(definition: Definition) -> bool:
    return definition.kind == "class" and "Protocol" in definition.mentions
