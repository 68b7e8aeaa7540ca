"""Remembers a result for as long as everything that it read from the project stays the same."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Hashable
from functools import cache
from types import UnionType
from typing import Any, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from chroma_lint.project.cache import DiskCache, MemoryCache
from chroma_lint.project.inputs import Inputs
from chroma_lint.project.tree import Project

T = TypeVar("T")
KEPT_STATES = 4
"""So that going back to a branch finds its result."""


def remember(store: DiskCache | MemoryCache, project: Project, name: str, kind: type[T], compute: Callable[[], T]) -> T:
    """`kind` is built from dataclasses, named tuples, tuples, dicts and JSON's scalars."""
    inputs, probe = Inputs(project), dataclasses.replace(project)
    key = repr((name, inputs.surroundings(), sorted(project.overlay)))
    entries = store.get(key)
    entries = entries if isinstance(entries, list) else []
    for entry in entries:
        # A probe, since what an outdated entry asks for is nothing that the next result depends on.
        if Inputs(probe).still_hold(entry["answers"]):
            inputs.adopt(entry["answers"])
            remembered: T = _decoder(cast(Hashable, kind))(entry["result"])
            return remembered
    result = compute()
    store.put(key, [{"answers": inputs.answers(), "result": _encode(result)}, *entries[: KEPT_STATES - 1]])
    return result


def _encode(value: Any) -> Any:
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, dict):
        return {key: _encode(item) for key, item in value.items()}
    if dataclasses.is_dataclass(value):
        value = [getattr(value, field.name) for field in dataclasses.fields(value)]
    return [_encode(item) for item in value]


@cache
def _decoder(kind: Any) -> Callable[[Any], Any]:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        present = _decoder(arguments[0])
        return lambda data: None if data is None else present(data)
    if origin is dict:
        value = _decoder(arguments[1])
        return lambda data: {key: value(item) for key, item in data.items()}
    if origin is frozenset or (origin is tuple and arguments[-1] is Ellipsis):
        element = _decoder(arguments[0])
        return lambda data: origin(map(element, data))
    if origin is tuple:
        members = [_decoder(argument) for argument in arguments]
        return lambda data: tuple(decode(item) for decode, item in zip(members, data, strict=True))
    if dataclasses.is_dataclass(kind) or hasattr(kind, "_fields"):
        build: Any = kind
        fields = [_decoder(annotation) for annotation in get_type_hints(kind).values()]
        return lambda data: build(*[decode(item) for decode, item in zip(fields, data, strict=True)])
    return lambda data: data
