"""Between abstract values and the analyzer's own: for data files, and for pure functions of constants."""

from __future__ import annotations

from chroma_lint.engine.containers import MAX_KNOWN_ITEMS, Seq, Table
from chroma_lint.engine.joins import join
from chroma_lint.engine.values import Const, Items, Origin, Value, current
from chroma_lint.languages.python.objects import unwrap

MAX_DEPTH = 20


class NotConstant(Exception):
    pass


def to_host(value: Value, depth: int = 0) -> object:
    value = unwrap(current(value))
    if isinstance(value, Const):
        return value.value
    if depth < MAX_DEPTH and isinstance(value, Seq) and value.items.rest is None:
        elements = [to_host(element, depth + 1) for element in value.items.known]
        return tuple(elements) if value.kind == "tuple" else elements
    if depth < MAX_DEPTH and type(value) is Table and value.others() is None:
        return {str(to_host(key, depth + 1)): to_host(entry, depth + 1) for key, entry in value.entries()}
    raise NotConstant


def from_host(value: object, origin: Origin | None = None, depth: int = 0) -> Value:
    if isinstance(value, list | tuple) and depth < MAX_DEPTH:
        elements = [from_host(element, origin, depth + 1) for element in value]
        rest = join(elements[MAX_KNOWN_ITEMS:]) if len(elements) > MAX_KNOWN_ITEMS else None
        return Seq("list" if isinstance(value, list) else "tuple", Items(tuple(elements[:MAX_KNOWN_ITEMS]), rest))
    if isinstance(value, dict) and depth < MAX_DEPTH:
        table = Table()
        for key, entry in value.items():
            table.keys[key], table.slots[key] = Const(key), from_host(entry, origin, depth + 1)
        return table
    return Const(value if value is None or isinstance(value, str | int | float) else str(value), origin)
