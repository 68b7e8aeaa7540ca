"""Maps and sets. The weak kinds are the same objects."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum
from functools import partial

from chroma_lint.engine.containers import Seq, Table, is_vague
from chroma_lint.engine.flow import fork
from chroma_lint.engine.joins import join, may_be_missing, or_else, present
from chroma_lint.engine.narrowing import doubt_of, lift
from chroma_lint.engine.values import MISSING, Arguments, Const, Items, Value, boolean, options
from chroma_lint.javascript.semantics.builtins import arrays
from chroma_lint.javascript.semantics.builtins.support import on_this
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import (
    PAYLOAD,
    UNDEFINED,
    Model,
    Object,
    Proxy,
    argument,
    is_nullish,
    this_of,
)

_FEW = 16
_FEW_VAGUE_KEYS = 6
Action = Callable[["JavaScript", Table, Arguments], Value]


class _Boolean(Enum):
    """`true` and `false` among the keys of a table, which would take Python's for 1 and 0."""

    FALSE, TRUE = False, True


def _to_key(js: JavaScript, value: Value) -> Value:
    def convert(option: Value) -> Value:
        return Const(_Boolean(option.value)) if type(option) is Const and type(option.value) is bool else option

    return lift(js.it, convert, value) if any(convert(each) is not each for each in options(value)) else value


def _entries(table: Table) -> list[tuple[Value, Value]]:
    return [
        (boolean(key.value.value) if type(key) is Const and type(key.value) is _Boolean else key, value)
        for key, value in table.entries()
    ]


def _make(kind: str, js: JavaScript, arguments: Arguments) -> Value:
    it, table, made = js.it, Table(), Object(js.realm.prototype(kind))
    made.slots[PAYLOAD] = table

    def pair(item: Value) -> tuple[Value, Value]:
        key, value = (js.get(item, "0"), js.get(item, "1")) if kind == "Map" else (item, item)
        return _to_key(js, key), value

    def fill(source: Value) -> None:
        items = Items() if is_nullish(source) else js.iterate(source)
        for item in items.known:
            table.put(it, *pair(item))
        if items.rest is not None:
            key, value = pair(items.rest)
            fork(it, [partial(table.put, it, key, value), lambda: None], doubt_of(key))
            table.open_up(it, value, overwrites=False)

    it.for_each(argument(arguments, 0), fill)
    return made


def _method(action: Action) -> Model:
    def act(js: JavaScript, this: Value, arguments: Arguments) -> Value:
        holder = this.target if isinstance(this, Proxy) else this
        table = holder.slots.get(PAYLOAD) if isinstance(holder, Object) else None
        return action(js, table, arguments) if isinstance(table, Table) else js.data(this)

    return on_this(act)


def _has(js: JavaScript, table: Table, arguments: Arguments) -> Value:
    entries = _entries(table)
    is_fixed = table.others() is None and all(
        isinstance(key, Const) and not may_be_missing(value) for key, value in entries
    )
    if is_fixed and len(entries) <= _FEW:  # as a guard, it then narrows what it is asked about
        return arrays.includes(js, js.array(*(key for key, _ in entries)), arguments)
    return lift(js.it, lambda found: boolean(found is not MISSING), _find(js, table, arguments))


def _find(js: JavaScript, table: Table, arguments: Arguments) -> Value:
    return table.get(js.it, _to_key(js, argument(arguments, 0)))


def _is_crowded(js: JavaScript, table: Table, key: Value) -> bool:
    """Each key that isn't known may be any other, so an entry for each would make every change touch them all."""
    if not any(map(is_vague, options(key))):
        return False
    js.it.steps += len(table.slots) // 2
    return sum(is_vague(table.keys[slot]) for slot in table.slots if slot in table.keys) >= _FEW_VAGUE_KEYS


def _store(index: int, js: JavaScript, table: Table, arguments: Arguments) -> Value:
    key, value = _to_key(js, argument(arguments, 0)), argument(arguments, index)
    if _is_crowded(js, table, key):
        table.open_up(js.it, value)
    else:
        table.put(js.it, key, value)
    return this_of(arguments)


def _delete(js: JavaScript, table: Table, arguments: Arguments) -> Value:
    had = _has(js, table, arguments)
    if _is_crowded(js, table, key := _to_key(js, argument(arguments, 0))):
        for slot, old in list(table.slots.items()):
            js.it.heap.write(table, slot, join([old, MISSING], doubt_of(key)))
    else:
        table.put(js.it, key, MISSING)
    return had


def _clear(js: JavaScript, table: Table, arguments: Arguments) -> Value:
    table.clear(js.it)
    return UNDEFINED


def _listed(
    pick: Callable[[JavaScript, Value, Value], Value], js: JavaScript, table: Table, arguments: Arguments
) -> Value:
    known: list[Value] = []
    rest: list[Value] = []
    for key, value in _entries(table):
        if value is not MISSING:
            (rest if rest or may_be_missing(value) or is_vague(key) else known).append(pick(js, key, present(value)))
    if (more := table.others()) is not None:
        rest.append(pick(js, js.data(more), more))
    return Seq("iterator", Items(tuple(known), join(rest) if rest else None))


_KEYS = partial(_listed, lambda js, key, value: key)
_VALUES = partial(_listed, lambda js, key, value: value)
_ENTRIES = partial(_listed, lambda js, key, value: js.array(key, value))
_SHARED: dict[str, Action] = {
    "has": _has,
    "delete": _delete,
    "clear": _clear,
    "keys": _KEYS,
    "values": _VALUES,
    "entries": _ENTRIES,
}
_OWN: dict[str, dict[str, Action]] = {
    "Map": {
        "get": lambda js, table, arguments: or_else(_find(js, table, arguments), lambda: UNDEFINED),
        "set": partial(_store, 1),
        "@iterator": _ENTRIES,
    },
    "Set": {"add": partial(_store, 0), "@iterator": _VALUES},
}
FUNCTIONS: dict[str, Model] = {
    **{kind: partial(_make, kind) for kind in _OWN},
    **{
        f"{kind}.prototype.{name}": _method(action)
        for kind, own in _OWN.items()
        for name, action in (_SHARED | own).items()
    },
}
