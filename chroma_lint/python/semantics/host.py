"""Between abstract values and the analyzer's own: for data files, and for pure functions of constants."""

from __future__ import annotations

import datetime
import decimal
import fractions
import ipaddress
import operator as operators
import uuid
from collections.abc import Callable, Hashable
from functools import partial
from itertools import count
from typing import Any

from chroma_lint.engine import strings
from chroma_lint.engine.containers import Seq, Table
from chroma_lint.engine.joins import bounded
from chroma_lint.engine.libraries import may_call
from chroma_lint.engine.narrowing import lift
from chroma_lint.engine.values import (
    MISSING,
    Arguments,
    Bound,
    Cause,
    Const,
    Function,
    Items,
    Native,
    Obj,
    Origin,
    Unknown,
    Value,
    current,
    options,
    string,
)
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Model, Modelled, unwrap
from chroma_lint.results import Place

MAX_DEPTH = 20
MAX_VALUES = 20_000
_IMMUTABLE = (
    *(datetime.date, datetime.time, datetime.timedelta, datetime.tzinfo),
    *(decimal.Decimal, fractions.Fraction, uuid.UUID),
    *(ipaddress.IPv4Address, ipaddress.IPv6Address, ipaddress.IPv4Network, ipaddress.IPv6Network),
)
_OF_THE_MACHINE = ("now", "today", "utcnow", "fromtimestamp", "clear_cache", "no_cache", "from_file")
_OF_ITS_TIME_ZONE = ("astimezone", "timestamp")
_OPERATORS: dict[str, Callable[[Any, Any], object]] = {
    "==": operators.eq,
    "<": operators.lt,
    "<=": operators.le,
    ">": operators.gt,
    ">=": operators.ge,
    "+": operators.add,
    "-": operators.sub,
    "*": operators.mul,
    "/": operators.truediv,
    "//": operators.floordiv,
    "%": operators.mod,
}


class NotConstant(Exception):
    pass


class HostValue(Modelled):
    """An immutable object of the standard library, such as a date, which the analyzer's own Python works with."""

    __slots__ = ("type_names", "value")

    def __init__(self, value: Any) -> None:
        Obj.__init__(self)
        self.value = value
        self.type_names = tuple(f"{cls.__module__.strip('_')}.{cls.__name__}" for cls in type(value).__mro__)

    def identity(self) -> Hashable:
        return (HostValue, repr(self.value))

    def as_key(self) -> Value:
        return Const(self.value)

    def attribute(self, py: Python, name: str) -> Value:
        if name == "__class__":
            return py.library.external(self.type_names[0])
        if name.startswith("_") or not hasattr(self.value, name):
            return MISSING
        is_local = isinstance(self.value, datetime.datetime) and self.value.tzinfo is None
        if name in _OF_THE_MACHINE or (is_local and name in _OF_ITS_TIME_ZONE):
            return py.it.unknown(f"{name} depends on the machine")
        found = getattr(self.value, name)
        return Native(name, partial(pure(found), py)) if callable(found) else from_host(found, keeps_objects=True)

    def operate(self, py: Python, operator: str, other: Value, *, reflected: bool) -> Value:
        if operator not in _OPERATORS or not isinstance(other, (Const, HostValue)):
            return MISSING
        return compute(py, _OPERATORS[operator], Arguments(), *((other, self) if reflected else (self, other)))

    def text(self, py: Python) -> Value:
        return Const(str(self.value))

    def truth(self, py: Python) -> bool | None:
        return bool(self.value)

    def contains(self, py: Python, element: Value) -> Value:
        return pure(operators.contains)(py, Arguments([self, element]))


def to_host(value: Value) -> Any:
    """A set comes out as a list, so that nothing depends on the order of hashes."""
    visited, size = count(), 0

    def convert(value: Value, depth: int) -> object:
        nonlocal size
        value = unwrap(current(value))
        size += len(string(value) or "") if depth else 0
        if next(visited) > MAX_VALUES or depth > MAX_DEPTH or size > strings.MAX_LENGTH:
            raise NotConstant
        if isinstance(value, (Const, HostValue)):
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


def from_host(value: object, origin: Origin | None = None, *, keeps_objects: bool = False) -> Value:
    """Without `keeps_objects`, what is no plain data becomes its text."""
    visited, place = count(), Place(origin.path, origin.line) if origin else Place("", 0)

    def convert(value: object, depth: int) -> Value:
        if keeps_objects and isinstance(value, _IMMUTABLE):
            return HostValue(value)
        if keeps_objects and isinstance(value, bytes) and value.isascii():
            return Const(value.decode(), origin)
        if keeps_objects and not (value is None or isinstance(value, (str, int, float, list, tuple, dict))):
            return Unknown(Cause(f"a {type(value).__name__} object isn't modelled", place), doubtful=True)
        if not isinstance(value, (list, tuple, dict)):
            return Const(value if value is None or isinstance(value, (str, int, float)) else str(value), origin)
        if depth >= MAX_DEPTH or next(visited) > MAX_VALUES:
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
        every = arguments.with_positional(list(positional)).values()
        is_fixed = all(isinstance(value, (Const, HostValue)) for value in every)
        return py.it.unknown("it is too much work to compute", doubtful=True) if is_fixed else py.data(*every)
    except (ArithmeticError, AttributeError, LookupError, SyntaxError, TypeError, ValueError) as error:
        kind = next(cls.__name__ for cls in type(error).__mro__ if cls.__module__ == "builtins")
        return py.fail(kind, f"computing it raises {kind}", certain=kind not in ("AttributeError", "TypeError"))
    return from_host(result, strings.origin_of(given), keeps_objects=True)


def pure(function: Callable[..., object]) -> Model:
    """The model of a function that has no effects, and takes little time whatever it is handed."""

    def model(py: Python, arguments: Arguments) -> Value:
        functions = [each for value in arguments.values() for each in options(value) if type(each) in (Function, Bound)]
        if functions:
            may_call(py.it, functions, Cause("it is handed to a function that may call it", py.it.place()))
        return lift(py.it, partial(compute, py, function, arguments), *arguments.positional)

    return model
