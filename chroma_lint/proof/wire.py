"""Reports as JSON values, for the cache and for the way back from a worker. Only the package's own records decode."""

from __future__ import annotations

import dataclasses
import json
import re
import sys
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import Any

from chroma_lint.engine.effects import Datum, Write
from chroma_lint.engine.values import Cause, Choice, Const, Influence, Origin, Text, Unknown, Value, current
from chroma_lint.results import Place

_SCALARS = (str, int, float, bool, type(None))
_COLLECTIONS: dict[str, Any] = {"t": tuple, "l": list, "s": frozenset}
_TAGS = {kind: tag for tag, kind in _COLLECTIONS.items()}
_ORIGIN = f"{Origin.__module__}:{Origin.__name__}"


def encode(value: object) -> Any:
    """Equal records are stored once: the last entry of the table is the value."""
    encoder = _Encoder()
    encoder.add(value)
    return list(encoder.table)


class _Encoder:
    def __init__(self) -> None:
        self.table: dict[tuple[Any, ...], int] = {}

    def add(self, value: Any) -> Any:
        """A string or None stands for itself. Anything else becomes a position in the table."""
        kind = type(value)
        if kind in (int, float, bool):
            return self._entry(("n", value, kind.__name__))
        if kind in _SCALARS:
            return value
        if kind is Place:
            return self._entry(("p", *value))
        if kind in _TAGS:
            if value and all(type(each) is int for each in value) and kind is tuple:
                return self._entry(("i", *value))
            if value and kind is tuple and type(value[0]) in (Write, Datum):
                return self._entry(("rows", *map(self._row, value)))
            return self._entry((_TAGS[kind], *map(self.add, sorted(value) if kind is frozenset else value)))
        if kind is dict:
            return self._entry(("d", *(self.add(each) for pair in value.items() for each in pair)))
        if isinstance(value, Value):
            return self._abstract(current(value))
        if isinstance(value, Influence):
            return None
        fields = (
            value if isinstance(value, tuple) else [getattr(value, each.name) for each in dataclasses.fields(value)]
        )
        return self._entry((f"{kind.__module__}:{kind.__name__}", *map(self.add, fields)))

    def _row(self, row: Write | Datum) -> str | int:
        """Most reports hold the same ones. As one string each, they are decoded once for all."""
        return self.add(row) if isinstance(row, Write) and row.leads_to else _row_text(row)

    def _abstract(self, value: Value) -> int:
        fields: tuple[Any, ...]
        if type(value) is Const:
            fields = ("const", value.value if type(value.value) in _SCALARS else repr(value), value.origin)
        elif type(value) is Text:
            fields = ("text", value.parts, value.origin)
        elif type(value) is Choice:
            fields = ("choice", value.options, value.doubt, value.place)
        elif type(value) is Unknown:
            fields = ("unknown", value.cause, value.doubt is not None, value.truth)
        else:
            fields = ("unknown", Cause("it is no string", Place("", 0)), False, None)
        return self._entry((fields[0], *map(self.add, fields[1:])))

    def _entry(self, entry: tuple[Any, ...]) -> int:
        return self.table.setdefault(entry, len(self.table))


def decode(table: Any, move: Callable[[str, int], int] | None = None) -> Any:
    """`move` gives each line of a file its new number."""
    values: list[Any] = []
    for tag, *fields in table:
        if tag == "p":
            values.append(Place(*fields) if move is None else Place(fields[0], move(*fields[:2]), fields[2]))
        elif tag == "rows":
            values.append(tuple([values[each] if type(each) is int else _row_from(each) for each in fields]))
        elif tag in ("n", "i"):
            values.append(fields[0] if tag == "n" else tuple(fields))
        else:
            parts = [values[each] if type(each) is int else each for each in fields]
            if move is not None and tag == _ORIGIN:
                parts[1] = move(*parts[:2])
            values.append(_COLLECTIONS[tag](parts) if tag in _COLLECTIONS else _builder(tag)(*parts))
    return values[-1]


@lru_cache(maxsize=2**16)
def _row_text(row: Write | Datum) -> str:
    return json.dumps(row, separators=(",", ":"))


@lru_cache(maxsize=2**16)
def _row_from(text: str) -> Write | Datum:
    fields = json.loads(text)
    return Datum(*fields) if len(fields) == len(Datum._fields) else Write(*fields)._replace(leads_to=())


@cache
def _builder(tag: str) -> Any:
    module, _, name = tag.partition(":")
    if name:
        kind = getattr(sys.modules[module], name)
        if not module.startswith("chroma_lint.") or not (dataclasses.is_dataclass(kind) or issubclass(kind, tuple)):
            raise LookupError(tag)
        return kind
    return {
        "d": lambda *flat: dict(zip(flat[::2], flat[1::2], strict=True)),
        "const": Const,
        "text": Text,
        "choice": Choice,
        "unknown": lambda cause, doubtful, truth: Unknown(cause, doubtful=doubtful, truth=truth),
    }[tag]


def paths_in(table: Any) -> set[str]:
    """The files of all the places in an encoded value."""
    return {fields[0] for tag, *fields in table if tag in ("p", _ORIGIN)}


def spells_lines_of(table: Any, paths: Iterable[str]) -> bool:
    """Whether a text in it may name a line of these files, which no decoding would move."""
    spelt = re.compile("|".join(f"{re.escape(path)}:\\d" for path in paths) or "$^.")
    return any(type(field) is str and spelt.search(field) for row in table for field in row)
