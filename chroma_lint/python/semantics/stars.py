"""`from module import *`, and the names that may have come from one that can't be listed."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from chroma_lint.engine.containers import OTHERS
from chroma_lint.engine.ir import is_spelt
from chroma_lint.engine.joins import fresh
from chroma_lint.engine.values import MISSING, NONE, Items, Marker, Module, Unknown, Value, options, string
from chroma_lint.python.semantics.objects import AttributeTable, External

if TYPE_CHECKING:
    from chroma_lint.python.semantics.language import Python

_SOURCES = Marker("SOURCES")


def import_all(py: Python, spelt: str) -> None:
    py.it.for_each(py.imports.statement(spelt, None), partial(_copy_names, py))


def _copy_names(py: Python, source: Value) -> None:
    it, module = py.it, py.it.frame.module
    unlisted = [source]
    if isinstance(source, Module):
        listed = it.iterate(source.slots["__all__"]) if "__all__" in source.slots else Items((), NONE)
        names = [name for item in listed.known if (name := string(item))]
        if listed.rest is not None:
            names += [name for name in source.slots if is_spelt(name) and name[:1] != "_"]
        for name in names:
            it.heap.write(module, name, py.imports.member(source, source.name, name))
        unlisted = _sources(py, source)
    for unknown in unlisted:
        if isinstance(unknown, Unknown):
            AttributeTable(module).open_up(it, unknown.derived())
    if unlisted:
        add_sources(py, module, unlisted)


def _sources(py: Python, module: Module) -> list[Value]:
    return list(py.it.iterate(module.slots[_SOURCES]).all()) if _SOURCES in module.slots else []


def add_sources(py: Python, module: Module, sources: list[Value]) -> None:
    """Any name that the module lacks may be an attribute of one of these."""
    py.it.heap.write(module, _SOURCES, py.list(*dict.fromkeys([*_sources(py, module), *sources])))


def find(py: Python, module: Module, name: str) -> Value:
    """A global that may have come from such a source, or through `globals()`. MISSING if it can't have."""
    if name.startswith("__"):
        return MISSING
    found = [py.lookup(option, name) for source in _sources(py, module) for option in options(source)]
    modelled = [value for value in found if not isinstance(value, External) or value.name in py.library.functions]
    found = [value for value in modelled or found if value is not MISSING]
    return found[-1] if found else fresh(module.slots.get(OTHERS, MISSING))
