"""The `copy` module."""

from __future__ import annotations

import copy
from collections.abc import Callable
from functools import partial
from typing import Literal

from chroma_lint.engine.containers import Seq, Table
from chroma_lint.engine.narrowing import lift
from chroma_lint.engine.values import Arguments, Items, Native, Obj, Value, current
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.laziness import wake_if_lazy
from chroma_lint.python.semantics.objects import PAYLOAD, Instance, Model, Modelled

MAX_COPIES = 2000
_PROTOCOL = ("__reduce__", "__reduce_ex__", "__getstate__", "__setstate__")


def _clone(value: Value) -> Value:
    """A new object that holds the same values. What has no state is its own copy."""
    if isinstance(value, Table):
        return value.copy()
    if not isinstance(value, (Seq, Instance, Modelled)) or not value.slots:
        return Instance(value.cls) if isinstance(value, Instance) else value
    clone = Seq(value.kind, value.items) if isinstance(value, Seq) else copy.copy(value)
    Obj.__init__(clone)
    clone.slots.update(value.slots.items())
    return clone


def _says_how(py: Python, value: Value) -> bool:
    return type(value) is Instance and any(py.special(value, name) is not None for name in _PROTOCOL)


def _rebuild(py: Python, value: Value, copy_part: Callable[[Value], Value]) -> Value:
    copier = Native("copy", lambda arguments: copy_part(arguments.get(0)))
    return py.it.apply(py.library.value("pickle._rebuild"), value, copier)


def _shallow(py: Python, value: Value) -> Value:
    wake_if_lazy(py, value, "__setstate__")
    if (method := py.special(value, "__copy__")) is not None:
        return py.it.apply(method)
    if _says_how(py, value):
        return _rebuild(py, value, lambda part: part)
    clone = _clone(value)
    if isinstance(clone, Instance) and PAYLOAD in clone.slots:
        clone.slots[PAYLOAD] = _clone(clone.slots[PAYLOAD])
    return clone


def deep_copy(py: Python, root: Value, *, through: Literal["copy", "dump", "load"] = "copy") -> Value:
    """A dump asks each object for its state, and only a load rebuilds it."""
    copies: dict[Value, Value] = {}
    unfilled: list[Obj] = []

    def copy_of(value: Value) -> Value:
        value = current(value)
        if isinstance(value, Items):
            return Items(tuple(map(copy_of, value.known)), value.rest and copy_of(value.rest))
        return lift(py.it, start, value)

    def start(value: Value) -> Value:
        wake_if_lazy(py, value, "__deepcopy__")
        if not isinstance(value, (Seq, Table, Instance, Modelled)):
            return value
        if value not in copies and len(copies) >= MAX_COPIES:
            return py.it.unknown("it is too large to copy", doubtful=True, lost=True)
        if value not in copies and through == "copy" and (method := py.special(value, "__deepcopy__")) is not None:
            copies[value] = py.it.apply(method, Table())
        elif value not in copies and through != "dump" and _says_how(py, value):
            copies[value] = value  # For a part that leads back to it.
            copies[value] = _rebuild(py, value, complete)
        elif value not in copies:
            if _says_how(py, value):
                py.it.apply(py.library.value("pickle._reduce"), value)
            clone = copies[value] = _clone(value)
            unfilled.extend([clone] if clone is not value and isinstance(clone, Obj) else [])
        return copies[value]

    def complete(value: Value) -> Value:
        waiting, result = len(unfilled), copy_of(value)
        while len(unfilled) > waiting:
            clone = unfilled.pop()
            for slot, held in list(clone.slots.items()):
                py.it.heap.write(clone, slot, copy_of(held))
        return result

    return complete(root)


def _copy(py: Python, arguments: Arguments) -> Value:
    return py.it.each(arguments.get(0, "x"), partial(_shallow, py))


FUNCTIONS: dict[str, Model] = {
    "copy.copy": _copy,
    "copy.deepcopy": lambda py, arguments: deep_copy(py, arguments.get(0, "x")),
}
