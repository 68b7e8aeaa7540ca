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
        self._broken: set[Module] = set()
        """They need a file that the project lacks. The run goes on past that, but no stub would make them load."""

    def note_run(self, module: Module) -> None:
        self._needs.pop(module, None)
        self._broken.discard(module)

    def note_failure(self) -> None:
        if importer := self._module_that_would_fail():
            self._broken.add(importer)

    def imported(self, name: str, module: Value) -> None:
        if self._broken and not self._broken.isdisjoint(self._with_its_packages(name)):
            self.note_failure()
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
        modules = self._with_its_packages(name) if self._needs else []
        for module in modules if self._broken.isdisjoint(modules) else ():
            yield from self._needs.get(module, {}).items()

    def _with_its_packages(self, name: str) -> list[Module]:
        loaded = map(self._py.imports.modules.slots.get, accumulate(name.split("."), "{}.{}".format))
        return [module for module in loaded if isinstance(module, Module)]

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
