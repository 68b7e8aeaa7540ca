"""Remembers a result for as long as everything that it read from the project stays the same."""

from __future__ import annotations

import dataclasses
import hashlib
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cache
from types import UnionType
from typing import Any, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from chroma_lint.project.cache import Store
from chroma_lint.project.tree import Project
from chroma_lint.project.unreadable import Unreadable

T = TypeVar("T")


def remember(store: Store, project: Project, name: str, kind: type[T], compute: Callable[[], T]) -> T:
    """`kind` is built from dataclasses, named tuples, tuples, dicts and JSON's scalars."""
    key = repr((name, str(project.root), project.settings, sorted(project.overlay)))
    listing = hashlib.sha256(repr((project.files, project.links, project.unlisted)).encode()).hexdigest()
    entry = store.get(key)
    if isinstance(entry, dict) and entry["listing"] == listing and _answers_stand(project, entry):
        project.digests.update(entry["digests"])
        remembered: T = _decoder(cast(Hashable, kind))(entry["result"])
        return remembered
    result = compute()
    answers = {"digests": project.digests, "ignored": project.ignore_answers}
    store.put(key, {"listing": listing, **answers, "result": _encode(result)})
    return result


def _answers_stand(project: Project, entry: dict[str, Any]) -> bool:
    probe = dataclasses.replace(project)  # Its own record of reads starts empty.
    for path, digest in entry["digests"].items():
        with suppress(Unreadable):
            probe.read(path)
        if probe.digests[path] != digest:
            return False
    return all(probe.is_ignored(path) == answer for path, answer in entry["ignored"].items())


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
