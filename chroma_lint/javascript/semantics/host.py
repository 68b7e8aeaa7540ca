"""Between abstract values and the analyzer's own: for data files, configuration and JSON."""

from __future__ import annotations

from chroma_lint.engine.containers import OTHERS, Seq
from chroma_lint.engine.joins import MAX_KNOWN_ITEMS, join
from chroma_lint.engine.values import Const, Items, Origin, Value, current
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import Object, is_undefined
from chroma_lint.javascript.syntax.literals import normal

MAX_DEPTH = 20


class NotConstant(Exception):
    pass


def to_host(value: Value, depth: int = 0) -> object:
    """Plain data. `undefined` is left out of an object, and is None elsewhere."""
    value = current(value)
    if isinstance(value, Const):
        return None if is_undefined(value) else value.value
    if depth < MAX_DEPTH and isinstance(value, Seq) and value.items.rest is None:
        return [to_host(element, depth + 1) for element in value.items.known]
    if depth < MAX_DEPTH and type(value) is Object and OTHERS not in value.slots:
        entries = [(key, held) for key, held in value.slots.items() if isinstance(key, str) and not is_undefined(held)]
        return {key: to_host(held, depth + 1) for key, held in entries}
    raise NotConstant


def from_host(js: JavaScript, value: object, origin: Origin | None = None, depth: int = 0) -> Value:
    if isinstance(value, (list, tuple, dict)) and depth >= MAX_DEPTH:
        return js.it.unknown("the data is nested too deeply", doubtful=True)
    if isinstance(value, (list, tuple)):
        elements = [from_host(js, element, origin, depth + 1) for element in value]
        rest = join(elements[MAX_KNOWN_ITEMS:]) if len(elements) > MAX_KNOWN_ITEMS else None
        return Seq("array", Items(tuple(elements[:MAX_KNOWN_ITEMS]), rest))
    if isinstance(value, dict):
        return js.object({str(key): from_host(js, entry, origin, depth + 1) for key, entry in value.items()})
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        return Const(normal(value), origin)
    return Const(value if value is None or isinstance(value, (str, bool)) else str(value), origin)
