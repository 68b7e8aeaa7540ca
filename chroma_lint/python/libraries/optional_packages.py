"""Packages that a run goes on without, because the code that imports them skips where they are missing."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from chroma_lint.engine.joins import join
from chroma_lint.engine.values import MISSING, Choice, Module, Value, current, options
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import External


class OptionalPackages:
    """Only the path that doesn't skip outlives a test or a module. On the other, `sys.modules` is left with room
    for a later stub, and this puts that room back."""

    def __init__(self, py: Python) -> None:
        self.py = py
        self.are_installed = False
        """No path skips for want of a package that the run has loaded."""
        self._guarded: list[str] = []
        self._needed_by: dict[str, set[str]] = {}

    def note_guard(self, name: str) -> None:
        if not self.are_installed:
            self._guarded.append(_package(name))

    def is_vouched_for(self, name: str, module: Value) -> bool:
        """Whether the running test's module has skipped wherever the real package isn't loaded."""
        needed = self._needed_by.get(self.py.it.entry.name.partition("::")[0], ())
        return _package(name) in needed and any(isinstance(each, External) for each in options(module))

    @contextmanager
    def collecting(self, path: str) -> Iterator[None]:
        """A module's import that fails without a guard of its own stops the whole run."""
        before, count = self._loaded(), len(self._guarded)
        yield
        self._needed_by[path] = self._make_room(before, set(self._guarded[count:]))

    @contextmanager
    def testing(self) -> Iterator[None]:
        before = self._loaded()
        yield
        self._make_room(before, set(self._guarded))

    def _loaded(self) -> dict[object, Value]:
        """Only those that may be a third party's, and be missing."""
        modules = () if self.are_installed else self.py.imports.modules.slots.items()
        return {name: current(module) for name, module in modules if type(module) is not Module}

    def _make_room(self, before: dict[object, Value], packages: set[str]) -> set[str]:
        opened = set()
        for name, module in self._loaded().items() if packages else ():
            old = before.get(name, MISSING)
            if isinstance(module, External) and old is not module and _package(str(name)) in packages:
                # An entry that was the real package only where it is installed is what it was before.
                held = old.options if isinstance(old, Choice) and module in old.options else (module, MISSING)
                self.py.it.heap.write(self.py.imports.modules, name, join(held))
                opened.add(_package(str(name)))
        return opened


def _package(name: str) -> str:
    return name.partition(".")[0]
