"""Turning values into strings, numbers and primitives. No value here is a `Choice`, though a result may be."""

from __future__ import annotations

import math
from decimal import Decimal

from chroma_lint.engine.values import Const, Text, Unknown, Value, options
from chroma_lint.javascript.semantics import properties
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import (
    SYMBOLS,
    External,
    Symbol,
    is_function,
    is_nullish,
    is_object,
    kind_of,
    of_kind,
)
from chroma_lint.javascript.syntax.literals import parse_number

_TYPES = {str: "string", bool: "boolean", int: "number", float: "number", type(None): "object"}


def spell(value: object) -> str:
    """A primitive as `String` gives it."""
    if value is None or isinstance(value, bool):
        return "null" if value is None else "true" if value else "false"
    if not isinstance(value, float):
        return str(value)
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    exact = Decimal(repr(value)).normalize()
    return f"{exact:f}" if 1e-6 <= abs(value) < 1e21 else f"{exact:e}"


def number(value: object) -> int | float:
    """A primitive as `Number` gives it."""
    if isinstance(value, str):
        return parse_number(value)
    return value + 0 if isinstance(value, (int, float)) else 0 if value is None else math.nan


def to_primitive(js: JavaScript, value: Value, hint: str = "default") -> Value:
    if isinstance(value, External):
        return js.library.as_data(value)
    if not is_object(value):
        return value
    for name in (SYMBOLS["toPrimitive"], *(("toString", "valueOf") if hint == "string" else ("valueOf", "toString"))):
        method = properties.get(js, value, name)
        if not is_nullish(method):
            result = js.apply(method, *([Const(hint)] if isinstance(name, Symbol) else []), this=value)
            if not any(map(is_object, options(result))):
                return result
    return js.data(value)


def to_text(js: JavaScript, value: Value) -> Value:
    if type(value) is Const:
        return value if type(value.value) is str else Const(spell(value.value), value.origin)
    if isinstance(value, (Text, Unknown)):
        return of_kind(js.data(value, truth=True, plain=True), "string") if kind_of(value) == "number" else value
    if is_object(value):
        return js.it.to_text(to_primitive(js, value, "string"))
    return Const(repr(value)) if type(value) is Symbol else js.data(value)


def to_number(js: JavaScript, value: Value) -> Value:
    if type(value) is Const:
        return Const(number(value.value), value.origin)
    if is_object(value):
        return js.it.each(to_primitive(js, value, "number"), lambda option: to_number(js, option))
    return of_kind(js.data(value, plain=True), "number")


def type_of(js: JavaScript, value: Value) -> Value:
    if type(value) is Const:
        return Const(_TYPES.get(type(value.value), "undefined"), js.it.influence_on(value))
    if isinstance(value, External):
        return js.library.type_of(value)
    if isinstance(value, Unknown):
        return Const(kind) if (kind := kind_of(value)) else of_kind(js.data(value, truth=True, plain=True), "string")
    if isinstance(value, (Text, Symbol)):
        return Const("string" if type(value) is Text else "symbol")
    return Const("function" if is_function(value) else "object")
