"""Between abstract values and the analyzer's own: for data files, and for pure functions of constants."""

from __future__ import annotations

from itertools import count

from chroma_lint.engine.containers import Seq, Table
from chroma_lint.engine.joins import bounded
from chroma_lint.engine.values import Cause, Const, Items, Origin, Unknown, Value, current
from chroma_lint.languages.python.objects import unwrap
from chroma_lint.results import Place

MAX_DEPTH = 20
MAX_VALUES = 20_000
_SEQUENCES = {"tuple": tuple, "set": set, "frozenset": frozenset}


class NotConstant(Exception):
    pass


def to_host(value: Value) -> object:
    visited = count()

    def convert(value: Value, depth: int) -> object:
        value = unwrap(current(value))
        if isinstance(value, Const):
            return value.value
        if depth >= MAX_DEPTH or next(visited) > MAX_VALUES:
            raise NotConstant
        try:
            if isinstance(value, Seq) and value.items.rest is None:
                return _SEQUENCES.get(value.kind, list)([convert(each, depth + 1) for each in value.items.known])
            if type(value) is Table and value.others() is None:
                return {convert(key, depth + 1): convert(entry, depth + 1) for key, entry in value.entries()}
        except TypeError as unhashable:
            raise NotConstant from unhashable
        raise NotConstant

    return convert(value, 0)


def from_host(value: object, origin: Origin | None = None) -> Value:
    visited = count()

    def convert(value: object, depth: int) -> Value:
        if not isinstance(value, list | tuple | dict):
            return Const(value if value is None or isinstance(value, str | int | float) else str(value), origin)
        if depth >= MAX_DEPTH or next(visited) > MAX_VALUES:
            place = Place(origin.path, origin.line) if origin else Place("", 0)
            return Unknown(Cause("the data is too large to follow", place), doubtful=True)
        if not isinstance(value, dict):
            items = bounded(Items(tuple([convert(element, depth + 1) for element in value])))
            return Seq("list" if isinstance(value, list) else "tuple", items)
        table = Table()
        for key, entry in value.items():
            table.keys[key], table.slots[key] = Const(key), convert(entry, depth + 1)
        return table

    return convert(value, 0)
