"""Runs a callback whenever one of some modules has been imported, without importing any."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, cast

Callbacks = Mapping[str, Callable[[ModuleType], None]]


def after_import(callbacks: Callbacks, undo: ExitStack) -> None:
    """Also for a second import: `patch.dict(sys.modules)` forgets what was imported inside it."""
    finder = _Finder(callbacks)
    sys.meta_path.insert(0, finder)
    undo.callback(_remove, finder)
    for name, callback in callbacks.items():
        if type(module := sys.modules.get(name)) is ModuleType:
            callback(module)


def _remove(finder: _Finder) -> None:
    with suppress(ValueError):
        sys.meta_path.remove(finder)


class _Finder:
    def __init__(self, callbacks: Callbacks) -> None:
        self.callbacks = callbacks

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self.callbacks:
            return None
        later: list[Any] = sys.meta_path[sys.meta_path.index(self) + 1 :]
        for finder in later:
            spec: Any = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                if spec.has_location:
                    spec.loader = _Loader(spec.loader, self.callbacks[name])
                return cast(ModuleSpec, spec)
        return None


class _Loader:
    def __init__(self, loader: Any, callback: Callable[[ModuleType], None]) -> None:
        self.loader = loader
        self.callback = callback

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self.loader.exec_module(module)
        self.callback(module)
