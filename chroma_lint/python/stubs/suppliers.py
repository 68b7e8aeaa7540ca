"""Stubs that wait for an import: in a finder, in a replaced import function, or in a directory on `sys.path`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from chroma_lint.engine.flow import Raised
from chroma_lint.engine.values import MISSING, NONE, Const, Value, options, string
from chroma_lint.proof.stub_events import Stub
from chroma_lint.python.libraries.stub_registry import StubRegistry
from chroma_lint.python.semantics.locating import INSTALLED
from chroma_lint.python.semantics.objects import Instance
from chroma_lint.python.stubs.facts import StubFacts
from chroma_lint.python.stubs.graph import closure
from chroma_lint.system import machine

_NO_MODULE = "a_name_that_no_module_has"


class Suppliers:
    def __init__(self, stubs: StubRegistry, facts: StubFacts) -> None:
        self._stubs, self._facts, self._py = stubs, facts, stubs.py
        self._real_imports = 0
        self._is_rehearsal = False
        """A supplier is only asked what it would do, so the real import functions load nothing."""
        self.stand_ins: set[Stub] = set()
        self._offers: dict[Value, list[Stub]] = {}

    def ask(self, supplier: Value, name: str, call: Callable[[], Value]) -> Value:
        """What a finder or an import function gives. MISSING if it bars the module, and that isn't admitted."""
        stubs, before = self._stubs, self._real_imports
        try:
            with stubs.acting_for(supplier):
                return call()
        except Raised as error:
            stub = stubs.barred_by(name, supplier) if self._real_imports == before and _is_refusal(error) else None
            if stub is not None and (not stubs.admits(stub) or self._comes_too_late(supplier, name)):
                return MISSING
            if stub is not None and not self._is_rehearsal:
                stubs.refused(stub)
            raise

    def ask_importer(self, importer: Value, name: str, call: Callable[[], Value]) -> Value:
        stubs, imports = self._stubs, self._py.imports
        module = self.ask(importer, name, call)
        loaded = (imports.modules.slots.get(each, MISSING) for each in (name, name.partition(".")[0]))
        for option in set(options(module)).difference(*map(options, loaded)):
            stubs.served(name, option, importer)
        if module is MISSING or not stubs.is_admitted(name, module):
            return imports.load_computed(Const(name))
        if stubs.first_stub(name, module) and not self._is_rehearsal:
            stubs.imported(name, module)
        return module

    def pass_on(self, load: Callable[[], Value]) -> Value:
        """A real import function is called. What comes of that is no supplier's doing."""
        self._real_imports += 1
        with self._stubs.acting_for(MISSING):
            return self._py.data() if self._is_rehearsal else load()

    def _comes_too_late(self, supplier: Value, name: str) -> bool:
        """Python's own finders are asked first, and have the module."""
        imports = self._py.imports
        finders = imports.in_force("meta_path", imports.meta_path).items.all()
        is_later = supplier in finders and INSTALLED in finders[: finders.index(supplier)]
        return is_later and (imports.is_always_installed(name) or imports.locate(name.partition(".")[0]) is not None)

    def importer(self, name: str) -> Value | None:
        """What has replaced `__import__` or `import_module`."""
        return self._py.library.external("builtins" if name == "__import__" else "importlib").slots.get(name)

    def _in_force(self) -> dict[Value, Callable[[str], Value] | None]:
        """Each with the way to ask it for a module. An entry of `sys.path` has none."""
        imports, apply = self._py.imports, self._py.it.apply
        found: dict[Value, Callable[[str], Value] | None] = {}
        if self._facts.project.has_stand_ins:
            found.update(dict.fromkeys(imports.in_force("path", imports.path).items.all()))
        for finder in imports.in_force("meta_path", imports.meta_path).items.all():
            found[finder] = lambda name: imports.from_finders(name) or NONE
        found.pop(INSTALLED, None)
        if dunder := self.importer("__import__"):
            found[dunder] = lambda name: apply(dunder, Const(name), NONE, NONE, self._py.tuple(Const("*")), Const(0))
        if by_name := self.importer("import_module"):
            found[by_name] = lambda name: apply(by_name, Const(name))
        return found

    def look_ahead(self, rehearse: Callable[[Callable[[], object]], None]) -> None:
        """Asks each new supplier for the names that its code spells. `rehearse` runs an action and undoes it."""
        for supplier, ask in self._in_force().items():
            if supplier not in self._offers:
                offers = self._offers[supplier] = []
                if ask is None:
                    offers += self._stand_ins_in(supplier)
                    self.stand_ins.update(offers)
                elif self._stubs.is_the_tests(supplier):
                    rehearse(partial(self._note_offers, supplier, ask))

    def _stand_ins_in(self, entry: Value) -> Iterator[Stub]:
        directory = machine.in_project(string(entry) or "")
        for name, path in self._facts.project.stand_ins_in(directory) if directory is not None else ():
            yield from filter(None, [self._stubs.offered_by(name, entry, path)])

    def _note_offers(self, supplier: Value, ask: Callable[[str], Value]) -> None:
        def stub_for(name: str) -> Stub | None:
            self._py.imports.modules.store(self._py.it, Const(name), MISSING)
            module = self._py.unless_raised(partial(ask, name), "BaseException")
            given = self._stubs.first_stub(name, supplier if module is MISSING else module)
            return given or self._stubs.certain_stub(name)

        self._is_rehearsal = True
        try:
            # One that has every name shows at the next import.
            if stub_for(_NO_MODULE) is None:
                self._offers[supplier] += filter(None, map(stub_for, self.names_spelt_by(supplier)))
        finally:
            self._is_rehearsal = False

    def names_spelt_by(self, supplier: Value) -> list[str]:
        graph, places = self._facts.graph, (step.place for step in self._stubs.trace_of(supplier) or ())
        adding = filter(None, (graph.part_at(place.path, place.line) for place in places))
        parts = closure(
            adding, lambda part: (each for each in graph.named(part) if self._facts.project.may_help(each.path))
        )
        words = {word.strip(".*") for part in parts for word in self._facts.words_used_by(part)}
        return sorted(word for word in words if all(map(str.isidentifier, word.split("."))))

    def waiting(self) -> Iterator[Stub]:
        """Those that the next import of their names would get."""
        loaded = self._py.imports.modules.slots
        for supplier in self._in_force() if any(self._offers.values()) else ():
            is_always_asked = supplier in self._stubs.importers
            yield from (stub for stub in self._offers.get(supplier, ()) if is_always_asked or stub.name not in loaded)


def _is_refusal(error: Raised) -> bool:
    raised = options(error.value)
    return all(isinstance(each, Instance) and "ImportError" in (cls.name for cls in each.cls.mro) for each in raised)
