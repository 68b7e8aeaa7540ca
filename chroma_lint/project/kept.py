"""What a process has worked out from content alone, for the checks that are forked from it later."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Kept = TypeVar("Kept")
_values: dict[Hashable, Any] | None = None


def start_keeping() -> None:
    """For a process that makes one check and then only forks. Nothing is ever dropped."""
    global _values
    _values = {}


def kept(key: Hashable, make: Callable[[], Kept]) -> Kept:
    """The key has to stand for all that the value depends on."""
    if _values is None:
        return make()
    if _values.get(key) is None:
        _values[key] = make()
    value: Kept = _values[key]
    return value
