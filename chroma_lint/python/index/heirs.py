"""The classes whose subclasses can be found without being named: by `__subclasses__()`, or in a registry."""

from __future__ import annotations

from collections.abc import Iterator

from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.source import Definition

ANY_CLASS = ""
_SIGNS = ("_init_subclass__", "__set_name__", "__subclasses__", "metaclass")
_SEE_A_NEW_CLASS = ("__init_subclass__", "__pydantic_init_subclass__", "__set_name__")
_METACLASSES = frozenset({"type", "ABCMeta"})


def known_to_their_bases(codebase: Codebase) -> set[str]:
    """The names of those classes, of such metaclasses, and of all their heirs. It may hold ANY_CLASS."""
    sources = codebase.sources("python")
    found: set[str] = set()
    for path in sources:
        if codebase.spells_any(path, _SIGNS) or codebase.scan(path).bases.has_any(_METACLASSES):
            found.update(_bases_in(_outline(codebase, path)))
    news = set(found) - {ANY_CLASS}
    while news:
        holders = (path for path in sources if codebase.spells_any(path, news))
        parts = [each for path in holders for each in _outline(codebase, path) if not news.isdisjoint(each.mentions)]
        aliases = {each.bound for part in parts for each in part.facts.imports if each.member in news}
        news = {*aliases, *filter(None, map(_class_made_with, parts))} - found
        found |= news
    return found


def _class_made_with(part: Definition) -> str | None:
    """That of a header, or of a statement that may put a descriptor into its class."""
    if part.kind == "class":
        return part.defines[0]
    return part.owner if part.kind == "statement" and part.facts.calls else None


def _outline(codebase: Codebase, path: str) -> tuple[Definition, ...]:
    unit = codebase.unit(path)
    return unit.outline if unit else ()


def _bases_in(outline: tuple[Definition, ...]) -> Iterator[str]:
    headers = (each for each in outline if each.kind == "class" and "metaclass" not in each.mentions)
    metaclasses = {each.defines[0] for each in headers if each.mentions & _METACLASSES}
    for each in outline:
        hooks = (*_SEE_A_NEW_CLASS, *(("__init__", "__new__") if each.owner in metaclasses else ()))
        if each.kind == "method" and each.owner and each.defines[0] in hooks:
            yield each.owner
        if "__subclasses__" in each.facts.attributes:
            spelt = [name.split(".")[-2] for name in each.facts.dotted if name.endswith(".__subclasses__")]
            is_own = each.facts.own_attributes is not None and "__subclasses__" in each.facts.own_attributes
            yield from spelt or [each.owner if is_own and each.owner else ANY_CLASS]
