"""The methods of `list`, `set`, `tuple` and `dict`. Each takes the collection first."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from chroma_lint.engine.containers import Seq, Table
from chroma_lint.engine.joins import concatenate, fresh, join, may_be_missing, or_else, present
from chroma_lint.engine.narrowing import lift
from chroma_lint.engine.values import MISSING, NONE, Arguments, Const, Items, Value, integer
from chroma_lint.languages.process import Environment
from chroma_lint.languages.python import comparisons, operators, subscripts
from chroma_lint.languages.python.objects import Model, unwrap

if TYPE_CHECKING:
    from chroma_lint.languages.python.semantics import Python

Collection = TypeVar("Collection", Seq, Table)


def _on(kind: type[Collection], method: Callable[[Python, Collection, Arguments], Value | None]) -> Model:
    def run(py: Python, arguments: Arguments) -> Value:
        collection = unwrap(arguments.get(0))
        if not isinstance(collection, kind):
            return py.data(collection)
        return method(py, collection, arguments.with_positional(arguments.positional[1:])) or NONE

    return run


def shuffled(items: Items) -> Items:
    """The same elements, in an order that isn't known."""
    return (
        items
        if len(items.all()) < 2
        else Items(tuple(fresh(join(items.all())) for _ in items.known), items.rest and join(items.all()))
    )


def _add(py: Python, members: Seq, arguments: Arguments) -> None:
    if not py.it.truth(comparisons.contains(py, arguments.get(0), members)):
        members.extend(py.it, Items((arguments.get(0),)))


def _extend(py: Python, sequence: Seq, arguments: Arguments) -> None:
    for more in arguments.positional:
        sequence.extend(py.it, py.it.iterate(more))


def _insert(py: Python, sequence: Seq, arguments: Arguments) -> None:
    items, index = sequence.items, integer(arguments.get(0))
    index = len(items.known) if index is None else index
    sequence.replace(py.it, Items((*items.known[:index], arguments.get(1), *items.known[index:]), items.rest))


def _pop_element(py: Python, sequence: Seq, arguments: Arguments) -> Value:
    index = arguments.get(0, default=Const(-1))
    found = subscripts.get_item(py, sequence, index)
    if sequence.items.rest is None or (integer(index) or 0) >= 0:
        subscripts.set_item(py, sequence, index, MISSING)
    return found


def _remove(py: Python, sequence: Seq, arguments: Arguments) -> None:
    items = sequence.items
    for index, element in enumerate(items.known):
        same = py.it.truth(comparisons.equal(py, element, arguments.get(0)))
        if same is not False:
            after = Items(items.known[index + 1 :], items.rest) if same else Items((), join(items.all()[index:]))
            sequence.replace(py.it, concatenate(Items(items.known[:index]), after))
            return


def _reverse(py: Python, sequence: Seq, arguments: Arguments) -> None:
    items = sequence.items
    sequence.replace(py.it, Items(items.known[::-1]) if items.rest is None else Items((), join(items.all())))


def sort(py: Python, items: Items, arguments: Arguments) -> Items:
    """Sorted where the keys are constants. Otherwise the order stays, since every element is still visited."""
    key = arguments.keywords.get("key", NONE)
    keys = [element if key is NONE or isinstance(key, Const) else py.it.apply(key, element) for element in items.all()]
    constants = [each.value for each in keys if isinstance(each, Const)]
    is_reversed = py.it.truth(arguments.keywords.get("reverse", NONE))
    if items.rest is None and len(constants) == len(keys) and is_reversed is not None:
        try:
            order = sorted(range(len(keys)), key=constants.__getitem__, reverse=is_reversed)  # type: ignore[arg-type]
            return Items(tuple(items.known[index] for index in order))
        except TypeError:
            pass
    return shuffled(items) if len(items.known) <= 4 else Items((), join(items.all()))


def _index(py: Python, sequence: Seq, arguments: Arguments) -> Value:
    for index, element in enumerate(sequence.items.known):
        same = py.it.truth(comparisons.equal(py, element, arguments.get(0)))
        if same is not False:
            return Const(index) if same else py.data()
    return py.data()


def _combine(operator: str) -> Model:
    return _on(Seq, lambda py, members, arguments: operators.operate(py, operator, [members, arguments.get(0)]))


def _next(py: Python, iterator: Seq, arguments: Arguments) -> Value:
    items = iterator.items
    if not items.known:
        return MISSING if items.rest is None else join([fresh(items.rest), MISSING])
    if iterator.kind == "iterator":
        iterator.replace(py.it, Items(items.known[1:], items.rest))
    return items.known[0]


def _get(py: Python, table: Table, arguments: Arguments) -> Value:
    key, default = arguments.get(0, "key"), arguments.get(1, "default", NONE)
    if isinstance(table, Environment):
        return py.it.each(key, lambda name: py.process.variable(unwrap(name), default, table))
    return or_else(table.get(py.it, lift(py.it, subscripts.unwrap_key, key)), lambda: default)


def _pop_entry(py: Python, table: Table, arguments: Arguments) -> Value:
    key = arguments.get(0)
    found = _get(py, table, arguments) if len(arguments.positional) > 1 else subscripts.get_item(py, table, key)
    subscripts.set_item(py, table, key, MISSING)
    return found


def _setdefault(py: Python, table: Table, arguments: Arguments) -> Value:
    default = arguments.get(1, default=NONE)

    def for_key(key: Value) -> Value:
        return py.it.each(table.get(py.it, key), lambda found: store(key) if found is MISSING else found)

    def store(key: Value) -> Value:
        table.put(py.it, key, default)
        return default

    return py.it.each(arguments.get(0), lambda key: for_key(subscripts.unwrap_key(key)))


def merge(py: Python, table: Table, source: Value) -> None:
    py.it.for_each(source, lambda option: table.update(py.it, py.as_table(option)))


def update(py: Python, table: Table, arguments: Arguments) -> None:
    for source in arguments.positional[:1]:
        merge(py, table, source)
    if arguments.more_keywords is not None:
        table.open_up(py.it, arguments.more_keywords)
    for name, value in arguments.keywords.items():
        table.put(py.it, Const(name), or_else(value, lambda name=name: table.get(py.it, Const(name))))  # type: ignore[misc]


def table_items(py: Python, table: Table, pick: Callable[[Value, Value], Value]) -> Items:
    certain = [pick(key, value) for key, value in table.entries() if not may_be_missing(value)]
    possible = [pick(key, present(value)) for key, value in table.entries() if may_be_missing(value)]
    if (others := table.others()) is not None:
        possible.append(pick(py.data(others), others))
    return Items(tuple(certain), join(possible) if possible else None)


def _view(pick: Callable[[Python, Value, Value], Value]) -> Model:
    return _on(Table, lambda py, table, _: Seq("list", table_items(py, table, lambda key, value: pick(py, key, value))))


def _popitem(py: Python, table: Table, arguments: Arguments) -> Value:
    found = table_items(py, table, py.tuple).all()
    for key, value in table.entries():
        table.put(py.it, key, join([value, MISSING]))
    return fresh(join(found)) if found else py.data()


def _initialise_sequence(py: Python, sequence: Seq, arguments: Arguments) -> None:
    sequence.replace(py.it, py.it.iterate(arguments.get(0)) if arguments.positional else Items())


_SHARED: dict[str, Model] = {
    "__getitem__": lambda py, arguments: subscripts.get_item(py, unwrap(arguments.get(0)), arguments.get(1)),
    "__setitem__": lambda py, a: subscripts.set_item(py, unwrap(a.get(0)), a.get(1), a.get(2)) or NONE,  # type: ignore[func-returns-value]
    "__delitem__": lambda py, a: subscripts.set_item(py, unwrap(a.get(0)), a.get(1), MISSING) or NONE,  # type: ignore[func-returns-value]
    "__contains__": lambda py, arguments: comparisons.contains(py, arguments.get(1), unwrap(arguments.get(0))),
    "__iter__": lambda py, arguments: Seq("iterator", py.it.iterate(unwrap(arguments.get(0)))),
}
SEQUENCE_METHODS: dict[str, Model] = {
    **_SHARED,
    "__init__": _on(Seq, _initialise_sequence),
    "append": _on(Seq, lambda py, sequence, arguments: sequence.extend(py.it, Items((arguments.get(0),)))),
    "add": _on(Seq, _add),
    "extend": _on(Seq, _extend),
    "update": _on(Seq, _extend),
    "insert": _on(Seq, _insert),
    "pop": _on(Seq, _pop_element),
    "remove": _on(Seq, _remove),
    "discard": _on(Seq, _remove),
    "clear": _on(Seq, lambda py, sequence, _: sequence.replace(py.it, Items())),
    "copy": _on(Seq, lambda py, sequence, _: Seq(sequence.kind, sequence.items)),
    "reverse": _on(Seq, _reverse),
    "sort": _on(Seq, lambda py, sequence, arguments: sequence.replace(py.it, sort(py, sequence.items, arguments))),
    "index": _on(Seq, _index),
    "union": _combine("|"),
    "difference": _combine("-"),
    "intersection": _combine("&"),
    "symmetric_difference": _combine("^"),
    **dict.fromkeys(("count", "issubset", "issuperset", "isdisjoint"), lambda py, arguments: py.data()),
}
next_of = _on(Seq, _next)
TABLE_METHODS: dict[str, Model] = {
    **_SHARED,
    "__init__": _on(Table, update),
    "get": _on(Table, _get),
    "pop": _on(Table, _pop_entry),
    "popitem": _on(Table, _popitem),
    "setdefault": _on(Table, _setdefault),
    "update": _on(Table, update),
    "clear": _on(Table, lambda py, table, _: table.clear(py.it)),
    "copy": _on(Table, lambda py, table, _: table.copy()),
    "keys": _view(lambda py, key, value: key),
    "values": _view(lambda py, key, value: value),
    "items": _view(lambda py, key, value: py.tuple(key, value)),
}
