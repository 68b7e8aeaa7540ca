"""The stubs without which a module of the project's couldn't have been imported where a package is missing."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate

from chroma_lint.engine.values import Module, Value
from chroma_lint.python.libraries.stub_registry import StubRegistry
from chroma_lint.python.semantics.library import is_standard


class Needs:
    def __init__(self, stubs: StubRegistry) -> None:
        self._stubs, self._py = stubs, stubs.py
        self._needs: dict[Module, dict[str, Value]] = {}

    def note_run(self, module: Module) -> None:
        self._needs.pop(module, None)

    def imported(self, name: str, module: Value) -> None:
        needed = dict(self.of(name))
        stub = self._stubs.first_stub(name, module)
        if stub is not None and self._may_be_missing(name):
            needed[name] = module
        if needed and (importer := self._module_that_would_fail()):
            for each, held in needed.items():
                stub = self._stubs.first_stub(each, held)
                if stub is not None and stub.on_import_of != importer.path:
                    self._needs.setdefault(importer, {}).setdefault(each, held)

    def of(self, name: str) -> Iterator[tuple[str, Value]]:
        """Each stubbed name that a loaded module or its packages need, with what the import gave."""
        for package in accumulate(name.split("."), "{}.{}".format) if self._needs else ():
            module = self._py.imports.modules.slots.get(package)
            yield from self._needs.get(module, {}).items() if isinstance(module, Module) else ()

    def _may_be_missing(self, name: str) -> bool:
        package = name.partition(".")[0]
        location = self._py.imports.locate(package)
        return not is_standard(package) and (location is None or self._stubs.is_stand_in(package, location))

    def _module_that_would_fail(self) -> Module | None:
        """The one that is loading, unless it is prepared for the import to fail or may not get to it."""
        it = self._py.it
        for frame in it.frames() if it.doubt is None else ():
            if any(catcher.frame is frame and catcher.clauses for catcher in it.catchers):
                break
            if frame.function is None:
                return frame.module
        return None
