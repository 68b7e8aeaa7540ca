"""Matching arguments to parameters."""

from __future__ import annotations

from chroma_lint.engine.containers import OTHERS, Seq, Table
from chroma_lint.engine.joins import fresh, join, join_paths, may_be_missing, or_else, present
from chroma_lint.engine.keepers import ANYTHING, Keeper
from chroma_lint.engine.narrowing import doubt_of
from chroma_lint.engine.values import (
    MISSING,
    NONE,
    Arguments,
    Cause,
    Const,
    Function,
    Items,
    Scope,
    Unknown,
    Value,
    options,
    string,
)
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import KEEPER


def bind(py: Python, function: Function, arguments: Arguments, scope: Scope) -> None:
    positional, slots = arguments.positional, scope.slots
    keywords = dict(arguments.keywords) if arguments.keywords else {}
    used = 0
    for parameter in function.node.parameters:
        name, kind = parameter.name, parameter.kind
        if kind == "*":
            slots[name] = Seq("tuple", Items(tuple(positional[used:]), arguments.more_positional))
            used = len(positional)
        elif kind == "**":
            slots[name], keywords = keyword_table(keywords, arguments.more_keywords), {}
        elif kind != "keyword" and used < len(positional):
            slots[name] = positional[used]
            used += 1
        else:
            given = keywords.pop(name, MISSING) if kind != "positional" else MISSING
            slots[name] = _left_out(py, function, arguments, name, kind, given) if may_be_missing(given) else given
    if not function.closure.module.is_model and (
        used < len(positional) or not all(map(may_be_missing, keywords.values()))
    ):
        py.fail("TypeError", f"{function.node.name}() takes no such arguments")


def _left_out(py: Python, function: Function, arguments: Arguments, name: str, kind: str, given: Value) -> Value:
    spread = [
        fresh(value)
        for value, fits in ((arguments.more_positional, "positional"), (arguments.more_keywords, "keyword"))
        if value is not None and kind in (fits, "either")
    ]
    default = _default(py, function, name, kind) if function.slots else function.defaults.get(name, MISSING)
    if given is MISSING and default is not MISSING and not spread:
        return _unless_injected(py, function, name, default) if function.slots else default
    possible = spread if default is MISSING else [*spread, default]
    if not possible and given is MISSING:
        return py.fail("TypeError", f"no argument is passed for {name}", lost=True)
    return or_else(given, lambda: join(possible, doubt_of(*spread))) if possible else present(given)


def _unless_injected(py: Python, function: Function, name: str, default: Value) -> Value:
    keeper = dict.get(function.slots, KEEPER)
    if not isinstance(keeper, Keeper) or keeper.conduct is not ANYTHING:
        return default
    cause = Cause(f"a library's decorator may pass {name}", py.it.place())
    return join_paths([(default, None), (Unknown(cause, doubtful=True), cause)], None, cause.place)


def _default(py: Python, function: Function, name: str, kind: str) -> Value:
    """A parameter's default, which may have been replaced since the function was defined."""
    replaced = function.slots.get("__kwdefaults__" if kind == "keyword" else "__defaults__")
    if replaced is None:
        return function.defaults.get(name, MISSING)
    names = [each.name for each in function.node.parameters if each.kind in ("positional", "either")]
    return py.it.get_item(replaced, Const(name if kind == "keyword" else names.index(name) - len(names)))


def declared_defaults(py: Python, function: Function, *, by_keyword: bool) -> Value:
    """`__kwdefaults__` or `__defaults__`."""
    names = [each.name for each in function.node.parameters if (each.kind == "keyword") is by_keyword]
    defaults = {name: function.defaults[name] for name in names if name in function.defaults}
    if not defaults:
        return NONE
    if not by_keyword:
        return py.tuple(*defaults.values())
    # It is kept, because a change to it changes the defaults.
    py.it.heap.write(function, "__kwdefaults__", table := keyword_table(defaults))
    return table


def keyword_table(keywords: dict[str, Value], others: Value | None = None) -> Table:
    table = Table()
    for name, value in keywords.items():
        table.keys[name], table.slots[name] = Const(name), value
    if others is not None:
        table.slots[OTHERS] = others
    return table


def spread_keywords(py: Python, mapping: Value, arguments: Arguments) -> None:
    tables = [py.as_table(option) for option in options(mapping)]
    found = [{name: value for key, value in table.entries() if (name := string(key)) is not None} for table in tables]
    for name in dict.fromkeys(name for entries in found for name in entries):
        place = getattr(mapping, "place", None)
        arguments.keywords[name] = join([entries.get(name, MISSING) for entries in found], doubt_of(mapping), place)
    more = [value for table in tables for key, value in table.entries() if string(key) is None]
    more += [others for table in tables if (others := table.others()) is not None]
    if more:
        arguments.more_keywords = present(join([*more, *filter(None, [arguments.more_keywords])]))
