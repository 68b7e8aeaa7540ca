"""What a module exports, and how an importer sees that."""

from __future__ import annotations

from functools import partial

from chroma_lint.engine.joins import join
from chroma_lint.engine.values import (
    MISSING,
    TRUE,
    Arguments,
    Cause,
    Link,
    Marker,
    Module,
    Obj,
    Unknown,
    Value,
    current,
    options,
)
from chroma_lint.javascript.semantics import properties
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import (
    BASE,
    UNDEFINED,
    External,
    Modelled,
    Namespace,
    Object,
    Variable,
    traits_of,
)

RECORD = Marker("RECORD")
"""The slot of a module's `Record`."""


class Record(Object):
    """`module`."""

    __slots__ = ("doubt", "scope")

    def __init__(self, exports: Value, doubt: Cause | None) -> None:
        Object.__init__(self)
        self.slots["exports"] = exports
        self.scope: Module | None = None
        self.doubt = doubt
        """Why the path that loaded it may not exist."""

    @property
    def exports(self) -> Value:
        return current(self.slots.get("exports", UNDEFINED))


class _Interop(Modelled):
    """A CommonJS module as a namespace: its exports, and those as a whole under `default`."""

    __slots__ = ("exports",)

    def __init__(self, exports: Value) -> None:
        Object.__init__(self)
        self.exports = exports

    def held(self) -> list[Value]:
        return [self.exports]

    def attribute(self, js: JavaScript, name: str) -> Value:
        return self.exports if name == "default" else js.get(self.exports, name)

    def set_attribute(self, js: JavaScript, name: str, value: Value) -> None:
        js.put(self.exports, name, value)

    def names(self, js: JavaScript) -> list[str]:
        return [*(name for name, _ in js.entries(self.exports)), "default"]

    def call(self, js: JavaScript, arguments: Arguments) -> Value:
        return js.it.call(self.exports, arguments)


def as_namespace(js: JavaScript, exports: Value, *, is_substitute: bool) -> Value:
    if isinstance(exports, (Namespace, External, Unknown)):
        return exports
    has_default = properties.own(js, exports, "default") is not MISSING
    is_compiled = is_substitute or properties.own(js, exports, "__esModule") is not MISSING
    return exports if has_default and is_compiled else _Interop(exports)


def running_record(js: JavaScript) -> Record:
    record = js.it.frame.module.slots[RECORD]
    assert isinstance(record, Record)
    return record


def open_namespace(js: JavaScript) -> Value:
    """Marks the running module as an ES module."""
    module, record = js.it.frame.module, running_record(js)
    if type(record.exports) is not Namespace:
        record.slots["exports"] = Namespace()
    namespace = record.exports
    assert isinstance(namespace, Namespace)
    namespace.slots["__esModule"], module.slots["this"] = TRUE, UNDEFINED
    traits_of(namespace).hidden.add("__esModule")
    return UNDEFINED


def export(js: JavaScript, exported: str, local: str) -> Value:
    js.it.for_each(
        running_record(js).exports,
        lambda into: properties.define(js, into, exported, Link(Variable(js.it.frame.module, local))),
    )
    return UNDEFINED


def export_all(js: JavaScript, source: Value) -> None:
    into = running_record(js).exports
    if not isinstance(into, Object):
        return
    for option in options(source):
        for name in properties.keys(js, option):
            if name != "default" and name not in into.slots:
                link = option.slots.get(name) if type(option) is Namespace else None
                js.it.heap.write(into, name, link if type(link) is Link else Link(partial(js.get, source, name)))
        rest = (
            option
            if isinstance(option, (External, Unknown))
            else option.slots.get(BASE)
            if isinstance(option, Obj)
            else None
        )
        if rest is not None:
            js.it.heap.write(into, BASE, join([into.slots.get(BASE, rest), rest]))
