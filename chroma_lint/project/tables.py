"""Turns TOML tables into dataclasses, with errors that name the file, the key and the nearest valid one."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cache
from types import UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

T = TypeVar("T")

Shorthands = Mapping[type, Callable[[object], object]]
"""For a dataclass, what rewrites its short forms as a full table."""

_SCALARS: dict[object, str] = {str: "a string", bool: "true or false", int: "a whole number"}


class CannotCheck(Exception):
    """The check can't be done: a bad option, bad settings, a missing path. The message is for the user."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that names the nearest choice, or all of them when none is near."""
    from difflib import get_close_matches

    by_spelling = {choice.lower(): choice for choice in choices}
    nearest = get_close_matches(word.lower().replace("_", "-"), by_spelling, n=1)
    if nearest:
        return f"Did you mean `{by_spelling[nearest[0]]}`?"
    return f"Choose from {', '.join(by_spelling.values())}."


def from_table(kind: type[T], table: object, source: str, key: str, shorthands: Shorthands) -> T:
    """Builds `kind` from a table whose keys are its fields in kebab case. `key` is the table's own, or empty."""
    if kind in shorthands:
        table = shorthands[kind](table)
    if not isinstance(table, dict):
        raise _wrong(source, key, "a table", table)
    fields = _fields(cast(Hashable, kind))
    prefix = f"{key}." if key else ""
    for name in table:
        if name not in fields:
            raise CannotCheck(f"{source}: unknown key `{prefix}{name}`. {suggestion(name, fields)}")
    values = {}
    for name, (field, annotation) in fields.items():
        if name in table:
            values[field.name] = convert(annotation, table[name], source, prefix + name, shorthands)
        elif field.default is dataclasses.MISSING and field.default_factory is dataclasses.MISSING:
            raise CannotCheck(f"{source}: `{key}` needs the key `{name}`.")
    return kind(**values)


def convert(annotation: Any, value: object, source: str, key: str, shorthands: Shorthands) -> Any:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):  # `X | None`: TOML has no null.
        return convert(arguments[0], value, source, key, shorthands)
    if origin is Literal:
        if value not in arguments:
            hint = suggestion(str(value), map(str, arguments))
            raise CannotCheck(f"{source}: `{key}` can't be {_shown(value)}. {hint}")
        return value
    if origin is tuple:
        if not isinstance(value, list):
            example = f", as in [{_shown(value)}]" if isinstance(value, str) else ""
            raise _wrong(source, key, f"a list{example}", value)
        kinds = [arguments[0]] * len(value) if arguments[-1] is Ellipsis else arguments
        if len(kinds) != len(value):
            raise _wrong(source, key, f"a list of {len(kinds)}", value)
        return tuple(convert(kinds[i], item, source, f"{key}[{i}]", shorthands) for i, item in enumerate(value))
    if origin in (dict, Mapping):
        if not isinstance(value, dict):
            raise _wrong(source, key, "a table", value)
        return {name: convert(arguments[1], item, source, f"{key}.{name}", shorthands) for name, item in value.items()}
    if annotation not in _SCALARS:
        return from_table(annotation, value, source, key, shorthands)
    if type(value) is not annotation:
        raise _wrong(source, key, _SCALARS[annotation], value)
    return value


@cache
def _fields(kind: Any) -> dict[str, tuple[dataclasses.Field[Any], Any]]:
    annotations = get_type_hints(kind)
    return {field.name.replace("_", "-"): (field, annotations[field.name]) for field in dataclasses.fields(kind)}


def _wrong(source: str, key: str, wanted: str, value: object) -> CannotCheck:
    return CannotCheck(f"{source}: `{key}` must be {wanted}, not {_shown(value)}.")


def _shown(value: object) -> str:
    return "a table" if isinstance(value, dict) else json.dumps(value, default=str, ensure_ascii=False)
