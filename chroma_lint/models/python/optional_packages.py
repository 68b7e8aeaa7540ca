"""Packages that a run goes on without, because the code that imports them skips where they are missing."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from chroma_lint.engine.joins import join
from chroma_lint.engine.values import MISSING, Value, options
from chroma_lint.languages.python.objects import External
from chroma_lint.languages.python.semantics import Python


class OptionalPackages:
    """Only the path that doesn't skip outlives a test or a module. On the other, `sys.modules` is left with room
    for a later stub, and this puts that room back."""

    def __init__(self, py: Python) -> None:
        self.py = py
        self._guarded: list[str] = []
        self._needed_by: dict[str, set[str]] = {}

    def note_guard(self, name: str) -> None:
        self._guarded.append(_package(name))

    def is_vouched_for(self, name: str, module: Value) -> bool:
        """Whether the running test's module has skipped wherever the real package isn't loaded."""
        needed = self._needed_by.get(self.py.it.entry.partition("::")[0], ())
        return _package(name) in needed and any(isinstance(each, External) for each in options(module))

    @contextmanager
    def collecting(self, path: str) -> Iterator[None]:
        """A module's import that fails without a guard of its own stops the whole run."""
        before, count = dict(self.py.imports.modules.slots), len(self._guarded)
        yield
        self._needed_by[path] = self._make_room(before, set(self._guarded[count:]))

    @contextmanager
    def testing(self) -> Iterator[None]:
        before = dict(self.py.imports.modules.slots)
        yield
        self._make_room(before, set(self._guarded))

    def _make_room(self, before: dict[object, Value], packages: set[str]) -> set[str]:
        modules = self.py.imports.modules
        new = [
            (name, module)
            for name, module in modules.slots.items()
            if isinstance(module, External) and isinstance(name, str) and _package(name) in packages
            if before.get(name) is not module
        ]
        for name, module in new:
            self.py.it.heap.write(modules, name, join([module, MISSING]))
        return {_package(name) for name, _ in new}


def _package(name: str) -> str:
    return name.partition(".")[0]
