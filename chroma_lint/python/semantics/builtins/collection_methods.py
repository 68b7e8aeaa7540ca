"""The methods of `list`, `set`, `tuple` and `dict`. Each takes the collection first."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cmp_to_key, partial
from typing import Any, TypeVar

from chroma_lint.engine import ir
from chroma_lint.engine.containers import Seq, Table
from chroma_lint.engine.joins import concatenate, fresh, join, may_be_missing, or_else, present
from chroma_lint.engine.narrowing import negate
from chroma_lint.engine.values import (
    MISSING,
    NONE,
    Arguments,
    Bound,
    Const,
    Items,
    Native,
    Text,
    Value,
    integer,
    is_none,
    options,
    string,
)
from chroma_lint.python.semantics import comparisons, operators, sequences, subscripts
from chroma_lint.python.semantics.hashing import as_key, look_up
from chroma_lint.python.semantics.host import NotConstant, to_host
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Instance, Model, key_for, unwrap
from chroma_lint.system.environment import Environment

MAX_SHUFFLED = 4
Collection = TypeVar("Collection", Seq, Table)


def _on(kind: type[Collection], method: Callable[[Python, Collection, Arguments], object]) -> Model:
    """A method of a collection. It gives None unless it gives a value."""

    def run(py: Python, arguments: Arguments) -> Value:
        collection = unwrap(arguments.get(0))
        if not isinstance(collection, kind):
            return py.data(collection)
        result = method(py, collection, arguments.with_positional(arguments.positional[1:]))
        return result if isinstance(result, Value) else NONE

    return run


def shuffled(items: Items) -> Items:
    """The same elements, in an order that isn't known."""
    return (
        items
        if len(items.all()) < 2
        else Items(tuple(fresh(join(items.all())) for _ in items.known), items.rest and join(items.all()))
    )


def _add(py: Python, sequence: Seq, arguments: Arguments) -> None:
    sequences.extend(py, sequence, Items((arguments.get(0),)))


def _extend(py: Python, sequence: Seq, arguments: Arguments) -> None:
    for more in arguments.positional:
        sequences.extend(py, sequence, py.it.iterate(more))


def _insert(py: Python, sequence: Seq, arguments: Arguments) -> None:
    items, index, element = sequence.items, integer(arguments.get(0)), arguments.get(1)
    if index is not None and (items.rest is None or 0 <= index <= len(items.known)):
        sequence.replace(py.it, Items((*items.known[:index], element, *items.known[index:]), items.rest))
    else:
        sequence.replace(py.it, shuffled(Items((*items.known, element), items.rest)))


def _pop_element(py: Python, sequence: Seq, arguments: Arguments) -> Value:
    index, items = arguments.get(0, default=Const(-1)), sequence.items
    found = subscripts.get_item(py, sequence, index)
    if items.rest is not None and integer(index) == -1:
        sequence.replace(py.it, Items(items.known[:-1], join([*items.known[-1:], items.rest])))
    else:
        subscripts.set_item(py, sequence, index, MISSING)
    return found


def _position(py: Python, sequence: Seq, wanted: Value) -> tuple[int, bool | None]:
    """The first place where the element may be, and whether it is there."""
    for index, element in enumerate(sequence.items.known):
        if (same := py.it.truth(comparisons.equal(py, element, wanted))) is not False:
            return index, same
    return len(sequence.items.known), False if sequence.items.rest is None else None


def _discard(py: Python, sequence: Seq, arguments: Arguments) -> bool | None:
    items, (index, is_there) = sequence.items, _position(py, sequence, arguments.get(0))
    if is_there is not False:
        after = Items(items.known[index + 1 :], items.rest) if is_there else Items((), join(items.all()[index:]))
        sequence.replace(py.it, concatenate(Items(items.known[:index]), after))
    return is_there


def _remove(py: Python, sequence: Seq, arguments: Arguments) -> None:
    _require(py, _discard(py, sequence, arguments), "KeyError" if sequence.kind == "set" else "ValueError")


def _require(py: Python, is_there: bool | None, error: str) -> None:
    if is_there is None:
        py.may_fail(error)
    elif not is_there:
        py.fail(error, "there is no such element", certain=True)


def _reverse(py: Python, sequence: Seq, arguments: Arguments) -> None:
    items = sequence.items
    sequence.replace(py.it, Items(items.known[::-1]) if items.rest is None else Items((), join(items.all())))


def sort(py: Python, items: Items, arguments: Arguments) -> Items:
    """Sorted where the keys are constants. Otherwise any element may be anywhere."""
    key = arguments.keywords.get("key", NONE)
    keys = [element if is_none(key) else py.it.apply(key, element) for element in items.all()]
    is_reversed = py.it.truth(arguments.keywords.get("reverse", NONE))
    if items.rest is None and is_reversed is not None:
        with suppress(NotConstant, TypeError):
            ranks = [_rank(py, each) for each in keys]
            order = sorted(range(len(keys)), key=ranks.__getitem__, reverse=is_reversed)
            return Items(tuple(items.known[index] for index in order))
    if any(isinstance(option, (Instance, Seq)) for each in keys for option in options(each)):
        order = _compared(py, keys * 2 if len(keys) == 1 and items.rest is not None else keys, bool(is_reversed))
        if items.rest is None and is_reversed is not None and len(order) == len(keys):
            return Items(tuple(items.known[index] for index in order))
    return shuffled(items) if len(items.known) <= MAX_SHUFFLED else Items((), join(items.all()))


def _sort_in_place(py: Python, sequence: Seq, arguments: Arguments) -> None:
    sequence.replace(py.it, sort(py, sequence.items, arguments))
    if sequences.UNORDERED in dict.keys(sequence.slots):
        py.it.heap.write(sequence, sequences.UNORDERED, MISSING)


def _compared(py: Python, keys: list[Value], is_reversed: bool) -> list[int]:
    """The order that the keys' own `<` gives. It is empty if a comparison can't be decided."""

    def compare(one: int, other: int) -> int:
        if (is_less := py.it.truth(py.operate("<", [keys[one], keys[other]]))) is None:
            raise NotConstant
        return -is_less

    try:
        return sorted(range(len(keys)), key=cmp_to_key(compare), reverse=is_reversed)
    except NotConstant:
        return []


def _rank(py: Python, key: Value) -> Any:
    """What a key is ordered by. The later elements of a tuple may be anything, since they only break ties."""
    inner = unwrap(key)
    if isinstance(inner, Seq) and inner.items.rest is None:
        return [each.value if isinstance(each, Const) else object() for each in inner.items.known]
    if py.special(key, "__lt__") is not None:
        raise NotConstant
    return to_host(py.to_text(key) if hasattr(key, "components") else key)


def _index(py: Python, sequence: Seq, arguments: Arguments) -> Value:
    index, is_there = _position(py, sequence, arguments.get(0))
    _require(py, is_there, "ValueError")
    return Const(index) if is_there else py.data()


def _count(py: Python, sequence: Seq, arguments: Arguments) -> Value:
    items = sequence.items
    answers = [comparisons.equal(py, element, arguments.get(0)) for element in items.all()]
    truths = list(map(py.it.truth, answers))
    return py.data(*answers) if None in truths or items.rest is not None else Const(truths.count(True))


def _combine(operator: str, *, in_place: bool = False) -> Model:
    def combine(py: Python, members: Seq, arguments: Arguments) -> Value | None:
        result: Value = Seq(members.kind, members.items)
        for other in arguments.positional:
            result = operators.operate(py, operator, [result, sequences.make(py, "set", py.it.iterate(other))])
        if in_place:
            members.replace(py.it, py.it.iterate(result))
        return None if in_place else result

    return _on(Seq, combine)


def _next(py: Python, iterator: Seq, arguments: Arguments) -> Value:
    items = iterator.items
    if not items.known:
        return MISSING if items.rest is None else join([fresh(items.rest), MISSING])
    # A generator expression is a list here, and so are `zip` and its like.
    first = sequences.picked(py, iterator, items.known[0])
    iterator.replace(py.it, Items(items.known[1:], items.rest))
    return first


def _get(py: Python, table: Table, arguments: Arguments) -> Value:
    key, default = arguments.get(0, "key"), arguments.get(1, "default", NONE)
    if isinstance(table, Environment):
        return py.it.each(key, lambda name: py.process.variable(unwrap(name), default, table))
    return or_else(look_up(py, table, key_for(table, as_key(py, key))), lambda: default)


def _pop_entry(py: Python, table: Table, arguments: Arguments) -> Value:
    key = arguments.get(0)
    found = _get(py, table, arguments) if len(arguments.positional) > 1 else subscripts.get_item(py, table, key)
    table.put(py.it, key_for(table, key), MISSING)
    return found


def _setdefault(py: Python, table: Table, arguments: Arguments) -> Value:
    default = arguments.get(1, default=NONE)

    def for_key(key: Value) -> Value:
        return py.it.each(look_up(py, table, key), lambda found: store(key) if found is MISSING else found)

    def store(key: Value) -> Value:
        table.put(py.it, key, default)
        return default

    return py.it.each(arguments.get(0), lambda key: for_key(key_for(table, as_key(py, key))))


def merge(py: Python, table: Table, source: Value) -> None:
    py.it.for_each(source, lambda option: table.update(py.it, py.as_table(option)))


def update(py: Python, table: Table, arguments: Arguments) -> None:
    for source in arguments.positional[:1]:
        merge(py, table, source)
    if arguments.more_keywords is not None:
        table.open_up(py.it, arguments.more_keywords)
    for name, value in arguments.keywords.items():
        table.put(py.it, Const(name), or_else(value, partial(table.get, py.it, Const(name))))


def table_items(py: Python, table: Table, pick: Callable[[Value, Value], Value]) -> Items:
    entries = table.entries()
    certain = [pick(key, value) for key, value in entries if not may_be_missing(value)]
    possible = [pick(key, present(value)) for key, value in entries if may_be_missing(value)]
    if (others := table.others()) is not None:
        possible.append(pick(py.data(others), others))
    return Items(tuple(certain), join(possible) if possible else None)


def _view(kind: str, pick: Callable[[Python, Value, Value], Value]) -> Model:
    def view(py: Python, table: Table, arguments: Arguments) -> Value:
        made = Seq(kind, table_items(py, table, partial(pick, py)))
        if type(py.it.frame.statement) is not ir.ForEach:
            again = Native("view", lambda _: Seq(kind, table_items(py, table, partial(pick, py))))
            made.slots[sequences.VIEW] = Bound(again, table)
        return made

    return _on(Table, view)


def _popitem(py: Python, table: Table, arguments: Arguments) -> Value:
    items = table_items(py, table, py.tuple)
    if items.rest is None and items.known:
        table.put(py.it, table.entries()[-1][0], MISSING)
        return items.known[-1]
    for key, value in table.entries():
        table.put(py.it, key, join([value, MISSING]))
    return fresh(join(items.all())) if items.all() else py.fail("KeyError", "the dict is empty", certain=True)


def _initialise_sequence(py: Python, sequence: Seq, arguments: Arguments) -> None:
    sequence.replace(py.it, Items())
    _extend(py, sequence, arguments)


def length(py: Python, value: Value) -> Value:
    """Of a built-in value that is no Choice."""
    if (text := string(value)) is not None:
        return Const(len(text))
    value = sequences.as_it_is_now(py, value) if isinstance(value, Seq) else value
    if isinstance(value, Table):
        value = Seq("keys", table_items(py, value, lambda key, _: key))
    if isinstance(value, Seq) and (known := sequences.length(value)) is not None:
        return Const(known)
    unknown = py.data(value)
    unknown.truth = py.it.truth(value) if isinstance(value, (Seq, Text)) else None
    return unknown


def _get_item(py: Python, arguments: Arguments) -> Value:
    receiver, key = arguments.get(0), arguments.get(1)
    inner = unwrap(receiver)
    return subscripts.entry(py, receiver, inner, key) if isinstance(inner, Table) else py.it.get_item(inner, key)


def _set_item(py: Python, arguments: Arguments) -> Value:
    py.it.set_item(unwrap(arguments.get(0)), arguments.get(1), arguments.get(2))
    return NONE


def _is_disjoint(py: Python, members: Seq, arguments: Arguments) -> Value:
    return negate(py.it, operators.operate(py, "&", [members, Seq("set", py.it.iterate(arguments.get(0)))]))


def _in_place(model: Model) -> Model:
    """The special method of an operator such as `+=`."""

    def run(py: Python, arguments: Arguments) -> Value:
        model(py, arguments)
        return arguments.get(0)

    return run


_SHARED: dict[str, Model] = {
    "__len__": lambda py, arguments: length(py, unwrap(arguments.get(0))),
    "__contains__": lambda py, arguments: comparisons.contains(py, arguments.get(1), unwrap(arguments.get(0))),
    "__iter__": lambda py, arguments: Seq("iterator", py.it.iterate(unwrap(arguments.get(0)))),
}
_MUTABLE: dict[str, Model] = {
    "__init__": _on(Seq, _initialise_sequence),
    "pop": _on(Seq, _pop_element),
    "remove": _on(Seq, _remove),
    "clear": _on(Seq, lambda py, sequence, _: sequence.replace(py.it, Items())),
    "copy": _on(Seq, lambda py, sequence, _: Seq(sequence.kind, sequence.items)),
}
_SET_OPERATORS = {"difference": "-", "intersection": "&", "symmetric_difference": "^"}
TUPLE_METHODS: dict[str, Model] = {
    **_SHARED,
    "__getitem__": _get_item,
    "index": _on(Seq, _index),
    "count": _on(Seq, _count),
}
LIST_METHODS: dict[str, Model] = {
    **TUPLE_METHODS,
    **_MUTABLE,
    **dict.fromkeys(("__setitem__", "__delitem__"), _set_item),
    "append": _on(Seq, _add),
    "__iadd__": _in_place(_on(Seq, _extend)),
    "extend": _on(Seq, _extend),
    "insert": _on(Seq, _insert),
    "reverse": _on(Seq, _reverse),
    "sort": _on(Seq, _sort_in_place),
}
FROZEN_SET_METHODS: dict[str, Model] = {
    **_SHARED,
    **{name: _combine(operator) for name, operator in _SET_OPERATORS.items()},
    **dict.fromkeys(("union", "copy"), _combine("|")),
    "issubset": lambda py, arguments: comparisons.is_subset(py, arguments.get(0), arguments.get(1)),
    "issuperset": lambda py, arguments: comparisons.is_subset(py, arguments.get(1), arguments.get(0)),
    "isdisjoint": _on(Seq, _is_disjoint),
}
SET_METHODS: dict[str, Model] = {
    **FROZEN_SET_METHODS,
    **_MUTABLE,
    **{f"{name}_update": _combine(operator, in_place=True) for name, operator in _SET_OPERATORS.items()},
    "add": _on(Seq, _add),
    "update": _on(Seq, _extend),
    "__ior__": _in_place(_on(Seq, _extend)),
    "__iand__": _in_place(_combine("&", in_place=True)),
    "__isub__": _in_place(_combine("-", in_place=True)),
    "__ixor__": _in_place(_combine("^", in_place=True)),
    "discard": _on(Seq, _discard),
}
next_of = _on(Seq, _next)
TABLE_METHODS: dict[str, Model] = {
    **_SHARED,
    **dict.fromkeys(("__setitem__", "__delitem__"), _set_item),
    "__getitem__": _get_item,
    "__init__": _on(Table, update),
    "get": _on(Table, _get),
    "pop": _on(Table, _pop_entry),
    "popitem": _on(Table, _popitem),
    "setdefault": _on(Table, _setdefault),
    "update": _on(Table, update),
    "__ior__": _in_place(_on(Table, update)),
    "clear": _on(Table, lambda py, table, _: table.clear(py.it)),
    "copy": _on(Table, lambda py, table, _: table.copy()),
    "keys": _view("keys", lambda py, key, value: key),
    "values": _view("list", lambda py, key, value: value),
    "items": _view("list", lambda py, key, value: py.tuple(key, value)),
}
