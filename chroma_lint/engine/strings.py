"""Strings that are known only in part."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from chroma_lint.engine.joins import join
from chroma_lint.engine.narrowing import either, lift
from chroma_lint.engine.values import FALSE, TRUE, Const, Origin, Text, Unknown, Value, boolean, current, string

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter

MAX_LENGTH = 100_000
MAX_PARTS = 24
_FIRST_PLACEHOLDER = 0xF0000  # a private-use plane
_PLACEHOLDER = re.compile("([\U000f0000-\U000f00ff])")


def is_text(value: Value) -> bool:
    return type(value) is Text or string(value) is not None


def parts_of(value: Value) -> tuple[str | Unknown, ...]:
    if isinstance(value, Text):
        return value.parts
    if isinstance(value, Unknown):
        return (value,)
    return (str(value.value),) if isinstance(value, Const) else ("",)


def origin_of(values: Iterable[Value]) -> Origin | None:
    """The most telling origin among the values: the first with a note, else the first."""
    origins = [value.origin for value in values if isinstance(value, (Const, Text)) and value.origin is not None]
    found = next((origin for origin in origins if origin.note), origins[0] if origins else None)
    # A subclass says something about one value, which doesn't hold for those that are made from it.
    return found if found is None or type(found) is Origin else Origin(*found) if found.path else None


def from_parts(parts: Iterable[str | Unknown], origin: Origin | None = None) -> Value:
    merged: list[str | Unknown] = []
    for part in parts:
        if isinstance(part, str) and merged and isinstance(merged[-1], str):
            merged[-1] += part
        elif part != "":
            merged.append(part)
    if len(merged) > MAX_PARTS:
        hole = next(part for part in merged[MAX_PARTS // 2 :] if isinstance(part, Unknown))
        merged = [*merged[: MAX_PARTS // 2], hole.derived(), merged[-1]]
    if not merged:
        return Const("", origin)
    if len(merged) == 1:
        return Const(merged[0], origin) if isinstance(merged[0], str) else merged[0]
    return Text(tuple(merged), origin)


def concatenate(it: Interpreter, pieces: Sequence[Value]) -> Value:
    """Joins values that are already strings, or unknown."""

    def glue(*chosen: Value) -> Value:
        parts = [part for piece in chosen for part in parts_of(current(piece))]
        if sum(len(part) for part in parts if isinstance(part, str)) > MAX_LENGTH:
            return it.unknown("the string is too long to follow")
        return from_parts(parts, origin_of(chosen))

    joined = lift(it, glue, *pieces)
    if type(joined) is Unknown and len(pieces) > 1:
        # Too many combinations: keep at least the pieces that are certain.
        return glue(*(piece if is_text(piece) else joined for piece in pieces))
    return joined


def through(operation: Callable[..., str], *values: Value) -> Value:
    """Applies a string operation that leaves unknown parts alone, such as joining paths."""
    holes: list[Unknown] = []

    def spell(part: str | Unknown) -> str:
        if isinstance(part, str):
            return part
        holes.append(part)
        return chr(_FIRST_PLACEHOLDER + min(len(holes) - 1, 0xFF))

    result = operation(*("".join(map(spell, parts_of(value))) for value in values))
    if not holes:
        return Const(result, origin_of(values))
    pieces = enumerate(_PLACEHOLDER.split(result))
    parts = [holes[(ord(piece) - _FIRST_PLACEHOLDER) % len(holes)] if index % 2 else piece for index, piece in pieces]
    return from_parts(parts, origin_of(values))


def may_equal(text: Text, other: str) -> bool:
    if not other.startswith(text.prefix) or not other[len(text.prefix) :].endswith(text.suffix):
        return False
    position = 0
    for part in text.parts:
        if isinstance(part, str):
            position = other.find(part, position)
            if position < 0:
                return False
            position += len(part)
    return True


def equals(left: Value, right: Value) -> Value:
    """Equality where one side is a partly known string, or unknown."""
    if left.identity() == right.identity():
        return TRUE
    if isinstance(right, (Text, Unknown)) and not isinstance(left, Unknown) and not isinstance(left, Text):
        left, right = right, left
    if isinstance(left, Unknown):
        if isinstance(right, Const):
            if left.truth is not None and left.truth is not bool(right.value):
                return FALSE
            return either(left, if_true=((left, right),))
        return either(left, right)
    if isinstance(left, Text) and isinstance(right, Const):
        other = string(right)
        return either(left) if other is not None and may_equal(left, other) else FALSE
    if isinstance(left, Text) and isinstance(right, Text):
        compatible = left.prefix.startswith(right.prefix) or right.prefix.startswith(left.prefix)
        return either(left, right) if compatible else FALSE
    return either(left, right) if isinstance(right, Unknown) else FALSE


def starts_with(value: Value, prefixes: Sequence[str], *, at_end: bool = False) -> Value:
    def edge(text: str) -> str:
        return text[::-1] if at_end else text

    if (known := string(value)) is not None:
        return boolean(edge(known).startswith(tuple(map(edge, prefixes))))
    if isinstance(value, Text):
        start = edge(value.suffix if at_end else value.prefix)
        if start.startswith(tuple(map(edge, prefixes))):
            return TRUE
        return either(value) if any(edge(prefix).startswith(start) for prefix in prefixes) else FALSE
    if isinstance(value, Unknown) and prefixes:
        shapes = [(value.derived(), prefix) if at_end else (prefix, value.derived()) for prefix in prefixes]
        return either(value, if_true=((value, join(map(from_parts, shapes))),))
    return either(value)


def contains(value: Value, fragment: str) -> Value:
    if any(isinstance(part, str) and fragment in part for part in parts_of(value)):
        return TRUE
    if isinstance(value, Unknown) and not value.lost and not (value.keeper and value.keeper.slots):
        return either(value, if_true=((value, from_parts((value.derived(), fragment, value.derived()))),))
    return either(value) if isinstance(value, (Text, Unknown)) else FALSE


def as_a_container(value: Value) -> Value:
    """`"key" in value` takes an unknown value for a text. Code that then uses it otherwise shows that it is none."""
    if type(value) is Text and isinstance(value.parts[0], Unknown) and isinstance(value.parts[-1], Unknown):
        return value.hole.derived(True)
    return value


def matches(value: Value, pattern: str, *, anchored: bool) -> Value:
    """Whether a regular expression matches. It is never run, since it could take for ever."""
    literal = re.match(r"(\^?)([\w-]*)", pattern)
    assert literal is not None
    word, rest = literal[2], pattern[literal.end() :]
    if rest[:1] in ("?", "*", "{"):
        word = word[:-1]
    if not word or "|" in rest:
        return either(value)
    found = starts_with(value, [word]) if anchored or literal[1] else contains(value, word)
    return found if found is not TRUE or rest in ("", ".*", ".*$") else either(value)
