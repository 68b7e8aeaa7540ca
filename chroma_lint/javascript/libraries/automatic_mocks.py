"""Mocks that mirror a module, an object or a class."""

from __future__ import annotations

from chroma_lint.engine.containers import Seq
from chroma_lint.engine.joins import present
from chroma_lint.engine.narrowing import lift
from chroma_lint.engine.values import (
    MISSING,
    Const,
    Items,
    Link,
    Obj,
    Unknown,
    Value,
    options,
)
from chroma_lint.javascript.libraries.mock_functions import Mock, Mocks
from chroma_lint.javascript.semantics import properties
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import (
    UNDEFINED,
    Accessor,
    BoundFunction,
    External,
    Intrinsic,
    Modelled,
    Object,
    is_function,
)


class Automatic(Mock):
    """Stands in for a module, an object or a class, and makes up a mock for each member when it is first read."""

    __slots__ = ("made", "original")

    def __init__(self, mocks: Mocks, original: Value) -> None:
        Mock.__init__(self, mocks)
        self.original = original
        self.made: dict[str, Value] = {}

    def attribute(self, js: JavaScript, name: str) -> Value:
        is_library = isinstance(self.original, (External, Unknown))
        is_control = name.startswith("mock") or (is_function(self.original) and name in ("restore", "returns"))
        if name in self.slots or is_control or (is_library and name in ("then", "__esModule", "bind", "call", "apply")):
            return Mock.attribute(self, js, name)
        if name not in self.made:
            with js.it.heap.timeless():
                found = self.original if is_library else _stored(js, self.original, name)
                self.made[name] = self if is_library and name == "default" else lift(js.it, self._mirror, found)
        return self.made[name]

    def _mirror(self, value: Value) -> Value:
        if value is MISSING or isinstance(value, (Const, Mock)):
            return value
        if isinstance(value, (Seq, Accessor)):
            return Seq("array", Items()) if isinstance(value, Seq) else UNDEFINED
        return Automatic(self.mocks, value.function if isinstance(value, BoundFunction) else value)

    def names(self, js: JavaScript) -> list[str]:
        return [str(key) for key in properties.keys(js, self.original)]

    def instance(self, js: JavaScript, target: Value) -> Value:
        prototype = present(self.slots.get("prototype") or self.attribute(js, "prototype"))
        if target is not self and isinstance(prototype, Modelled):
            return prototype
        return Object(None if prototype is MISSING else prototype)


def _stored(js: JavaScript, holder: Value, name: str) -> Value:
    """A property, own or inherited from the project's code, without running a getter."""
    while isinstance(holder, Obj) and not isinstance(holder, Intrinsic):
        if isinstance(holder, (External, Unknown)):
            return holder if name != "then" else MISSING
        if (found := properties.own(js, holder, name)) is not MISSING:
            return lift(js.it, lambda each: each.read() if isinstance(each, Link) else each, found)
        holder = options(properties.prototype_of(js, holder))[0]
    return MISSING
