"""Shapes that many built-in functions share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from chroma_lint.engine.narrowing import lift
from chroma_lint.engine.strings import MAX_LENGTH, origin_of
from chroma_lint.engine.values import Arguments, Const, Unknown, Value, options
from chroma_lint.javascript.semantics import implicit
from chroma_lint.javascript.semantics.conversions import number
from chroma_lint.javascript.semantics.host import from_host
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import UNDEFINED, Model, argument, of_kind, this_of

undefined = UNDEFINED.value


def pure(function: Callable[..., object], *, method: bool = False) -> Model:
    """A function of primitives, whose result is unknown unless all are known. A `method` gets `this` first."""

    def model(js: JavaScript, arguments: Arguments) -> Value:
        given = [
            *([this_of(arguments)] if method else []),
            *(argument(arguments, index) for index in range(len(arguments.positional))),
        ]

        if any(type(value) is not Const for value in given):
            implicit.may_use(js, given, implicit.CONVERTED)

        def compute(*values: Value) -> Value:
            known = [value.value for value in values if isinstance(value, Const)]
            if len(known) == len(values) and arguments.more_positional is None:
                try:
                    result = function(*known)
                except (ArithmeticError, LookupError, TypeError, ValueError, AttributeError):
                    return js.data(plain=True)
                if not isinstance(result, (str, list)) or len(result) <= MAX_LENGTH:
                    return UNDEFINED if result is undefined else from_host(js, result, origin_of(values))
            return js.data(*values, plain=True)

        return lift(js.it, compute, *given)

    return model


def giving(kind: str, model: Model) -> Model:
    """For a model whose unknown results are all of one kind."""

    def noting(js: JavaScript, arguments: Arguments) -> Value:
        result = model(js, arguments)
        for option in options(result):
            if isinstance(option, Unknown) and not option.lost:
                of_kind(option, kind)
        return result

    return noting


def on_first(action: Callable[[JavaScript, Value, Arguments], Value]) -> Model:
    """Acts on each option of the first argument."""
    return lambda js, arguments: js.it.each(argument(arguments, 0), lambda first: action(js, first, arguments))


def on_this(action: Callable[[JavaScript, Any, Arguments], Value], kind: type | tuple[type, ...] = Value) -> Model:
    """Acts on each option of `this`. For one of another kind, the result is unknown."""

    def model(js: JavaScript, arguments: Arguments) -> Value:
        def act(this: Value) -> Value:
            return action(js, this, arguments) if isinstance(this, kind) else js.data(this)

        return js.it.each(this_of(arguments), act)

    return model


def whole(value: object, default: int = 0) -> int:
    """An argument that is read as an integer. Infinities become large."""
    if value is undefined:
        return default
    read = number(value)
    return 0 if read != read else int(max(-(2**53), min(2**53, read)))
