"""Writes the shared tree as JSON values, and reads it back.

A node is a list of its class's number and its fields. A tuple is a list that starts with -1. A function's body is
not written, so that it stays lazy: it is a list of -2 and the body's position among those left out.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from chroma_lint.engine import ir

Encoded = list[Any]

_TUPLE = -1
_BODY = -2
_CLASSES = [value for _, value in sorted(vars(ir).items()) if isinstance(value, type) and issubclass(value, ir.Node)]
_NUMBERS: dict[type, int] = {cls: number for number, cls in enumerate(_CLASSES)}


def encode(statements: ir.Statements) -> tuple[Encoded, list[ir.Body]]:
    """The statements as JSON values, and the function bodies that were left out. None of those is lowered."""
    bodies: list[ir.Body] = []

    def write(value: Any) -> Any:
        kind = type(value)
        if kind in _NUMBERS:
            return [_NUMBERS[kind], *[write(getattr(value, name)) for name in value.__match_args__]]
        if kind is tuple:
            return [_TUPLE, *[write(each) for each in value]]
        if kind is ir.Body:
            bodies.append(value)
            return [_BODY, len(bodies) - 1]
        return value

    return write(statements), bodies


def decode(encoded: Encoded, body_at: Callable[[int], ir.Body]) -> ir.Statements:
    """`body_at` supplies the bodies that `encode` left out. Raises `ValueError` for a value of another shape."""

    def read(value: Encoded) -> Any:
        tag = value[0]
        if tag == _BODY:
            return body_at(value[1])
        fields = [read(each) if type(each) is list else each for each in value[1:]]
        return tuple(fields) if tag == _TUPLE else _CLASSES[tag](*fields)

    try:
        statements: ir.Statements = read(encoded)
        if all(isinstance(statement, ir.Statement) for statement in statements):
            return statements
    except (TypeError, LookupError) as error:
        raise ValueError("not an encoded tree") from error
    raise ValueError("not a sequence of statements")
