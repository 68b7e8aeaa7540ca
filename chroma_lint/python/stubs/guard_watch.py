"""What a run for stubs follows, and what it leaves out."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache

from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.interpreter import place_in
from chroma_lint.engine.spelling import spell
from chroma_lint.engine.values import (
    MISSING,
    Const,
    Function,
    Module,
    Value,
)
from chroma_lint.project.dependencies import allowed_versions
from chroma_lint.proof.stub_events import Guard, Stub
from chroma_lint.python.libraries.stubs import Encounter, StubWatch
from chroma_lint.python.semantics.importing import is_on_disk
from chroma_lint.python.stubs.facts import StubFacts
from chroma_lint.python.stubs.imports import AbridgedImports
from chroma_lint.python.stubs.imports_only import ImportsOnly
from chroma_lint.python.stubs.language import AbridgedPython
from chroma_lint.python.stubs.late_imports import HiddenImporters
from chroma_lint.python.stubs.needs import Needs
from chroma_lint.python.stubs.parts import Effect, Part
from chroma_lint.python.stubs.suppliers import Suppliers


class GuardWatch(StubWatch):
    """For a run in which any package may be missing. Of a file that isn't followed, only the imports run."""

    _IMPORTS = AbridgedImports

    def __init__(self, py: AbridgedPython, facts: StubFacts, followed: Collection[str]) -> None:
        """Nothing has been imported yet."""
        py.imports = self._IMPORTS(py, self)
        super().__init__(py)
        self.facts, self.followed = facts, followed
        self.suppliers, self._needs = Suppliers(self, facts), Needs(self)
        self.is_guard = facts.decides_skip
        self.hidden = HiddenImporters()
        self.late_importers: set[Part] = set()
        """Those that are followed at present."""
        self.guards_own_modules = False
        """Whether a guard has asked for one of the project's."""
        self.calls_dropped_at = ""
        """The test file from which on there were no steps left for them."""
        self.under_its_patches: set[Part] = set()
        """What is followed in the running test, for what it may import while that has its stubs in place."""
        self.running: Collection[Part] = ()
        """The running test, with its fixtures and set-up."""
        self.left_out: Part | None = None
        """The test of which only the set-up is followed."""
        self.asked_if_it_skips: Part | None = None
        """The running test, if nothing else about it matters."""
        self.idle_fixtures: Collection[Part] = ()
        """Those that last only for the running test, if it can't skip. They may decide another's skip, but not now."""
        self._passed_over: set[Part] = set()
        self._abridged: set[str] = set()
        self._writes_stubs = cache(self._find_writes_stubs)
        py.follows, py.may_stub, py.is_stub = self._follows, self._may_stub, self.is_stub
        py.looked_up, py.answered = self._asked_if_loaded, self.note_answer
        self._watch_importer, py.ask_importer = py.watch_importer, self.suppliers.ask_importer
        self._is_to_be_believed = py.is_to_be_believed

    def drop_calls(self, path: str) -> None:
        self.calls_dropped_at, self.late_importers = path, set()

    def _asked_if_loaded(self, name: str, answer: Value) -> Value:
        if not self.has_ever_stubbed(name) or self.py.it.frame.module.is_model:
            return answer
        part = self.facts.graph.part_at(*self.py.it.place()[:2])
        asks_next = part is not None and any(use.endswith("find_spec") for use in part.uses)
        return self.note_found_in_table(name, answer) if asks_next and self.decides_skip() else answer

    def still_on_its_package(self, module: Module) -> None:
        pass

    def _may_stub(self, function: Function) -> bool:
        """Notes a function that a library was handed, if it may leave a stub behind."""
        if self._writes_stubs(function.closure.module.path, function.node.line):
            self.handed_over.add(function)
        return function in self.handed_over

    def _find_writes_stubs(self, path: str, line: int) -> bool:
        part = self.facts.graph.part_at(path, line) if self.py.process.is_test_code(path) else None
        return part is not None and bool(self.facts.effects_of_body(part) & Effect.WRITES)

    def _follows(self, function: Function) -> bool:
        it, path = self.py.it, function.closure.module.path
        if (
            self.left_out
            and self.left_out.path == path
            and self.facts.graph.part_at(path, function.node.line) is self.left_out
        ):
            return False
        part = self.facts.graph.part_at(path, function.node.line) if not it.decorating else None
        if it.decorating or (it.doubt is None and self.py.process.is_test_code(path)):
            if part is not None and part.effects & Effect.SKIPS and it.entry.is_test:
                self.judge_branches(function)
            return True
        if part is not None and self._comes_after_the_last_skip(part):
            return False
        # A method that is followed needs its object's attributes.
        if part is None or "__init__" in part.binds or part in self.late_importers or self.facts.is_needed(part):
            return True
        if part in self.under_its_patches or self.is_the_tests(self._supplier):
            return True
        is_condition = self.facts.is_condition(part)
        if not is_condition and part not in self.hidden.early:
            self._passed_over.add(part)
            return False
        is_early = not it.entry.is_test or any(frame.function is None for frame in it.frames())
        return is_early or (is_condition and self.decides_skip() and not self._is_in_an_idle_fixture())

    def has_left_out(self, part: Part) -> bool:
        """Whether the run came to it, or to its file, and didn't follow that."""
        return part in self._passed_over or part.path in self._abridged

    def _is_in_an_idle_fixture(self) -> bool:
        *_, outermost = map(place_in, self.py.it.frames())
        return self.facts.graph.part_at(outermost.path, outermost.line) in self.idle_fixtures

    def written(self, name: Value, module: Value) -> bool:
        is_admitted = super().written(name, module)
        if stub := self.first_stub(spell(name), module):
            self.facts.note_stub(stub.name)
        return is_admitted

    def served(self, name: str, module: Value, entry: Value) -> None:
        super().served(name, module, entry)
        self.facts.note_stub(name)

    def note_importer(self, importer: Value, name: str) -> None:
        super().note_importer(importer, name)
        if importer in self.importers:
            self._watch_importer(importer)

    def barred_by(self, name: str, supplier: Value) -> Stub | None:
        self.facts.note_stub(name)
        return super().barred_by(name, supplier)

    def imported(self, name: str, module: Value) -> None:
        self._needs.imported(name, module)
        super().imported(name, module)

    def passed_over_a_missing_file(self) -> None:
        self._needs.note_failure()

    def _meet_through(self, guard: Guard) -> Encounter | None:
        """A file that has the stub in mind means the guarded module to get it."""
        if is_on_disk(self.py.imports.modules.slots.get(guard.name, MISSING)):
            self.guards_own_modules |= guard.kind == "importorskip" or self.decides_skip()
        allowed = self.facts.codebase.settings.allowed_stubs
        for name, module in self._needs.of(guard.name):
            stub = self.first_stub(name, module)
            files = filter(None, (guard.place.path, self.test_module))
            is_meant = any(self.facts.asks_for(path, name, self.running) for path in files)
            is_meant |= any(fnmatchcase(name, each) or fnmatchcase(name, f"{each}.*") for each in allowed)
            if stub is not None and not is_meant and not self.optional.is_vouched_for(name, module):
                return Encounter(self, replace(guard, name=name, through=guard.name), stub, module, self.owner)
        return None

    def _load_for_importorskip(self, name: str) -> Value:
        """Whatever a replaced import function gives, pytest takes the module from `sys.modules`."""
        if self.importers and (importer := self.suppliers.importer(self.facts.codebase.shared(_importer_of_pytest))):
            self.py.it.apply(importer, Const(name))
        return super()._load_for_importorskip(name)

    def _has_skips(self, test: Function) -> bool:
        part = self.facts.graph.part_at(test.closure.module.path, test.node.line)
        return part is None or bool(part.effects & Effect.SKIPS)

    def heeds_hook(self) -> bool:
        place = self.py.it.place()
        part = self.facts.graph.part_at(place.path, place.line)
        return part is not None and place.line in part.marks_by_test_alone

    def _comes_after_the_last_skip(self, callee: Part) -> bool:
        """Whether it is only asked if a test skips, and this call of the application's can't bear on that."""
        test, caller = self.asked_if_it_skips, next(self.py.it.frames(), None)
        if (
            test is None
            or caller is None
            or caller.module.path != test.path
            or self.facts.effects(callee) & Effect.SKIPS
        ):
            return False
        is_later = max(test.skip_lines, default=test.first_line) < caller.node.line <= test.last_line
        return is_later and not self.py.process.is_test_code(callee.path)

    def abridged(self, module: Module) -> ImportsOnly | None:
        self._needs.note_run(module)
        path = module.path
        is_followed = path in self.followed or self.facts.is_support(path)
        reduced = None if is_followed else self.facts.graph.imports_only(path)
        if reduced is None:
            self.facts.interpreted.add(path)
        else:
            self._abridged.add(path)
        return reduced

    def resumed(self, module: Module, error: Value) -> ImportsOnly | None:
        is_real = self.py.process.is_test_code(module.path) or self._is_to_be_believed(error, module.path)
        return None if is_real else self.facts.graph.imports_only(module.path)

    def lacks(self, name: str, member: str) -> None:
        self.withdraw(Guard("import", name, self.py.it.place()))


def _importer_of_pytest(codebase: Codebase) -> str:
    """The function that `importorskip` calls. It was `__import__` up to pytest 9.0."""
    limits = (limit for versions in allowed_versions(codebase.project, "pytest") for limit in versions)
    ceilings = (limit for limit in limits if limit.operator in ("==", "~=", "<", "<="))
    is_older = any(re.match(r"([3-8]|9$|9\.0)", limit.version) and "9.1" not in limit for limit in ceilings)
    return "__import__" if is_older else "import_module"
