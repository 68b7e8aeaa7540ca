"""Between abstract values and the analyzer's own: for data files, and for pure functions of constants."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any

from chroma_lint.engine import strings
from chroma_lint.engine.containers import Seq, Table
from chroma_lint.engine.joins import bounded
from chroma_lint.engine.narrowing import lift
from chroma_lint.engine.values import Arguments, Cause, Const, Items, Origin, Unknown, Value, current, string
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Model, unwrap
from chroma_lint.results import Place

MAX_DEPTH = 20
MAX_VALUES = 20_000


class NotConstant(Exception):
    pass


def to_host(value: Value) -> Any:
    """A set comes out as a list, so that nothing depends on the order of hashes."""
    visited, size = count(), 0

    def convert(value: Value, depth: int) -> object:
        nonlocal size
        value = unwrap(current(value))
        size += len(string(value) or "") if depth else 0
        if next(visited) > MAX_VALUES or depth > MAX_DEPTH or size > strings.MAX_LENGTH:
            raise NotConstant
        if isinstance(value, Const):
            return value.value
        try:
            if isinstance(value, Seq) and value.items.rest is None:
                elements = [convert(each, depth + 1) for each in value.items.known]
                return tuple(elements) if value.kind == "tuple" else elements
            if type(value) is Table and value.others() is None:
                return {convert(key, depth + 1): convert(entry, depth + 1) for key, entry in value.entries()}
        except TypeError as unhashable:
            raise NotConstant from unhashable
        raise NotConstant

    return convert(value, 0)


def from_host(value: object, origin: Origin | None = None) -> Value:
    visited = count()

    def convert(value: object, depth: int) -> Value:
        if not isinstance(value, (list, tuple, dict)):
            return Const(value if value is None or isinstance(value, (str, int, float)) else str(value), origin)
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


def compute(py: Python, function: Callable[..., object], arguments: Arguments, *positional: Value) -> Value:
    """Runs a function that has no effects, if the arguments are constants. `positional` holds no Choice."""
    given = [*positional, *arguments.keywords.values()]
    try:
        if arguments.more_positional is not None or arguments.more_keywords is not None:
            raise NotConstant
        result = function(*map(to_host, positional), **{name: to_host(v) for name, v in arguments.keywords.items()})
        if isinstance(result, str) and len(result) > strings.MAX_LENGTH:
            raise NotConstant
    except NotConstant:
        return py.data(*arguments.with_positional(list(positional)).values())
    except (ArithmeticError, AttributeError, LookupError, SyntaxError, TypeError, ValueError) as error:
        kind = next(cls.__name__ for cls in type(error).__mro__ if cls.__module__ == "builtins")
        return py.fail(kind, f"computing it raises {kind}", certain=kind not in ("AttributeError", "TypeError"))
    return from_host(result, strings.origin_of(given))


def pure(function: Callable[..., object]) -> Model:
    """The model of a function that has no effects, and takes little time whatever it is handed."""
    return lambda py, arguments: lift(py.it, partial(compute, py, function, arguments), *arguments.positional)
