"""One file's definitions, arranged for the reach graph."""

from __future__ import annotations

import posixpath
import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache, cached_property

from chroma_lint.engine.source import Definition

_FEW_LOOKUPS = 60
"""Past this many, an index of every word pays."""
_BARRELS = ("__init__", "index")
_LOADERS = frozenset({"import_module", "importorskip", "__import__", "module_from_spec", "reload", "require"})


@cache
def load_name(path: str) -> str:
    """A word that any import of the file spells."""
    stem = posixpath.basename(path).partition(".")[0]
    name = posixpath.basename(posixpath.dirname(path)) if stem in _BARRELS else stem
    return max(re.findall(r"\w+", name), key=len, default="")


def is_barrel(path: str) -> bool:
    return posixpath.basename(path).partition(".")[0] in _BARRELS


class Outline:
    def __init__(self, path: str, definitions: Sequence[Definition]) -> None:
        self.path = path
        self.definitions = definitions
        self._starts = [definition.first_line for definition in definitions]
        self._mentioning: dict[str, list[int]] = {}
        self._qualifiers: dict[str, frozenset[str]] = {}
        self._users: dict[str, list[int]] = {}

    def around(self, line: int) -> int | None:
        for index in range(bisect_right(self._starts, line) - 1, -1, -1):
            if self.definitions[index].last_line >= line:
                return index
        return None

    def mentioning(self, name: str) -> list[int]:
        if len(self._mentioning) > _FEW_LOOKUPS:
            return self._by_word.get(name, [])
        if name not in self._mentioning:
            found = enumerate(self.definitions) if name in self.words else ()
            self._mentioning[name] = [index for index, each in found if name in each.mentions]
        return self._mentioning[name]

    @cached_property
    def _by_word(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for index, definition in enumerate(self.definitions):
            for word in definition.mentions:
                found.setdefault(word, []).append(index)
        return found

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset().union(*(each.mentions for each in self.definitions))

    @cached_property
    def computing(self) -> list[int]:
        return [index for index, each in enumerate(self.definitions) if each.computes_names]

    @cached_property
    def has_star(self) -> bool:
        return any("*" in each.defines for each in self.definitions)

    @cached_property
    def variables(self) -> frozenset[str]:
        """The names that its own top-level statements bind or store into."""
        statements = (each for each in self.definitions if each.kind == "statement" and each.owner is None)
        return (
            frozenset(name for each in statements if not is_main_block(each) for name in each.defines) - self.imported
        )

    @cached_property
    def imported(self) -> frozenset[str]:
        return frozenset(name for each in self.definitions if each.kind == "import" for name in each.defines)

    def qualifiers(self, module: str) -> frozenset[str]:
        """The words through which code gets at a module's names: its own, and any alias."""
        if module not in self._qualifiers:
            binders = (self.definitions[index] for index in self.mentioning(module))
            aliases = (name for each in binders if _may_bind_module(each, self.path) for name in each.defines)
            self._qualifiers[module] = frozenset({module, *aliases})
        return self._qualifiers[module]

    def may_use(self, module: str) -> list[int]:
        """The definitions that name the module, or compute a name."""
        if module not in self._users:
            named = (index for word in self.qualifiers(module) for index in self.mentioning(word))
            self._users[module] = sorted({*named, *self.computing})
        return self._users[module]


def _may_bind_module(definition: Definition, path: str) -> bool:
    if not _LOADERS.isdisjoint(definition.mentions):
        return True
    renames = "as" in definition.mentions or not path.endswith(".py")
    return renames and "import" in definition.mentions and definition.kind in ("import", "statement")


def is_main_block(definition: Definition) -> bool:
    return definition.kind == "statement" and {"__name__", "__main__"} <= definition.mentions
