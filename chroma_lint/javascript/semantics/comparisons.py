"""Equality, order and `instanceof`."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from chroma_lint.engine import strings
from chroma_lint.engine.joins import join
from chroma_lint.engine.narrowing import either, lift, to_boolean
from chroma_lint.engine.values import FALSE, TRUE, Choice, Const, Text, Unknown, Value, boolean, string
from chroma_lint.javascript.semantics import properties
from chroma_lint.javascript.semantics.conversions import number, to_primitive, type_of
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import (
    NULL,
    SYMBOLS,
    UNDEFINED,
    External,
    Modelled,
    Object,
    is_function,
    is_nullish,
    is_object,
    kind_of,
)

ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def identical(js: JavaScript, left: Value, right: Value) -> Value:
    """`===`. Takes Choices."""
    return lift(js.it, lambda one, other: _identical(js, one, other), left, right)


def _answer(js: JavaScript, left: Const, right: Const, same: bool) -> Value:
    if left.origin is None and right.origin is None:
        return boolean(same)
    js.process.note_comparison(left, [right], equal=same)
    js.process.note_comparison(right, [left], equal=same)
    return Const(same, js.it.influence_on(left) or js.it.influence_on(right))


def _identical(js: JavaScript, left: Value, right: Value) -> Value:
    if type(left) is Const and type(right) is Const:
        same_type = (type(left.value) is bool) == (type(right.value) is bool)
        return _answer(js, left, right, same_type and left.value == right.value)
    if left is right:
        return TRUE
    if isinstance(left, External) and not is_object(right):
        left = js.library.as_data(left)
    if isinstance(right, External) and not is_object(left):
        right = js.library.as_data(right)
    for one, other in ((left, right), (right, left)):
        if kind_of(one) and type(other) is Const and kind_of(one) != string(type_of(js, other)):
            return FALSE
        if isinstance(one, Unknown) and is_object(other):
            return FALSE if one.truth is False or kind_of(one) else either(one)
    return (
        strings.equals(left, right)
        if isinstance(left, (Text, Unknown)) or isinstance(right, (Text, Unknown))
        else FALSE
    )


def equal(js: JavaScript, left: Value, right: Value) -> Value:
    """`==`. Takes Choices."""
    return lift(js.it, lambda one, other: _equal(js, one, other), left, right)


def _equal(js: JavaScript, left: Value, right: Value) -> Value:
    if is_nullish(left) or is_nullish(right):
        return nullish(js, left if is_nullish(right) else right)
    if type(left) is Const and type(right) is Const and type(left.value) is not type(right.value):
        return _answer(js, left, right, number(left.value) == number(right.value))
    if is_object(left) != is_object(right) and not isinstance(left, External) and not isinstance(right, External):
        return equal(js, to_primitive(js, left), to_primitive(js, right))
    is_vague = isinstance(left, (Text, Unknown)) or isinstance(right, (Text, Unknown))
    # A string that could be read as a number equals other values too.
    words = [word for word in (string(left), string(right)) if word and number(word) != number(word)]
    return either(left, right) if is_vague and not words and left is not right else _identical(js, left, right)


def nullish(js: JavaScript, value: Value) -> Value:
    if isinstance(value, External):
        value = js.library.as_data(value)
    if isinstance(value, Unknown) and not value.truth and not kind_of(value):
        return either(value, if_true=((value, join([UNDEFINED, NULL])),))
    return Const(is_nullish(value), js.it.influence_on(value))


def order(js: JavaScript, sign: str, left: Value, right: Value) -> Value:
    """For primitives."""
    if type(left) is not Const or type(right) is not Const:
        return either(left, right)
    if type(left.value) is str and type(right.value) is str:
        return boolean(ORDERS[sign](left.value, right.value))
    return boolean(ORDERS[sign](number(left.value), number(right.value)))


def instance_of(js: JavaScript, value: Value, cls: Value) -> Value:
    """Takes Choices."""

    def ask(one: Value) -> Value:
        method = properties.get(js, one, SYMBOLS["hasInstance"]) if isinstance(one, Object) else UNDEFINED
        if is_function(method):
            return to_boolean(js.it, js.apply(method, value, this=one))
        return inherits(js, value, one)

    return js.it.each(cls, ask)


def inherits(js: JavaScript, value: Value, cls: Value) -> Value:
    """Whether the class's prototype lies above the value, which may be a Choice."""
    prototype = properties.get(js, cls, "prototype") if is_object(cls) else js.data(cls)
    return lift(js.it, lambda one, above: lies_under(js, one, above), value, prototype)


def lies_under(js: JavaScript, value: Value, prototype: Value) -> Value:
    if isinstance(value, Unknown):
        return FALSE if value.truth is False or kind_of(value) else either(value)
    seen = set()
    while is_object(value) and value not in seen:
        seen.add(value)
        if isinstance(value, Modelled) and value.proto is None and isinstance(prototype, External):
            return either()  # a model doesn't say which of its library's classes it stands for
        value = properties.prototype_of(js, value)
        if value is prototype:
            return TRUE
        if type(value) is Choice:
            return lift(js.it, lambda above: TRUE if above is prototype else lies_under(js, above, prototype), value)
        if isinstance(value, Unknown):
            return either(value)
    return either(prototype) if seen and isinstance(prototype, Unknown) and prototype.lost else FALSE
