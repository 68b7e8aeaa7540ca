"""What a run for stubs follows, and what it leaves out."""

from __future__ import annotations

from collections.abc import Collection

from chroma_lint.engine.interpreter import place_in
from chroma_lint.engine.spelling import spell
from chroma_lint.engine.values import (
    Function,
    Module,
    Value,
)
from chroma_lint.proof.stub_events import Guard
from chroma_lint.python.libraries.stubs import StubWatch
from chroma_lint.python.stubs.facts import StubFacts
from chroma_lint.python.stubs.imports import AbridgedImports
from chroma_lint.python.stubs.imports_only import ImportsOnly
from chroma_lint.python.stubs.language import AbridgedPython
from chroma_lint.python.stubs.late_imports import HiddenImporters
from chroma_lint.python.stubs.parts import Effect, Part


class GuardWatch(StubWatch):
    """For a run in which any package may be missing. Of a file that isn't followed, only the imports run."""

    _IMPORTS = AbridgedImports

    def __init__(self, py: AbridgedPython, facts: StubFacts, followed: Collection[str]) -> None:
        """Nothing has been imported yet."""
        py.imports = self._IMPORTS(py, self)
        super().__init__(py)
        self.facts, self.followed = facts, followed
        self.is_guard = facts.decides_skip
        self.hidden = HiddenImporters()
        self.late_importers: set[Part] = set()
        """Those that are followed at present."""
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
        py.follows, py.may_stub, py.is_stub = self._follows, self._may_stub, self.is_stub
        py.looked_up, py.answered = self._looked_up, self.note_answer
        self._is_to_be_believed = py.is_to_be_believed

    def drop_calls(self, path: str) -> None:
        self.calls_dropped_at, self.late_importers = path, set()

    def _looked_up(self, name: str, answer: Value) -> Value:
        if not self.has_ever_stubbed(name) or self.py.it.frame.module.is_model:
            return answer
        part = self.facts.graph.part_at(*self.py.it.place()[:2])
        asks_next = part is not None and any(use.endswith("find_spec") for use in part.uses)
        return self.note_found_in_table(name, answer) if asks_next and self.decides_skip() else answer

    def still_on_its_package(self, module: Module) -> None:
        pass

    def _may_stub(self, function: Function) -> bool:
        """Notes a function that a library was handed, if it may leave a stub behind."""
        path = function.closure.module.path
        part = self.facts.graph.part_at(path, function.node.line) if self.py.process.is_test_code(path) else None
        if part is not None and self.facts.effects_of_body(part) & Effect.WRITES:
            self.handed_over.add(function)
        return function in self.handed_over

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
        if part in self.under_its_patches:
            return True
        is_condition = self.facts.is_condition(part)
        if not is_condition and part not in self.hidden.early:
            return False
        is_early = not it.entry.is_test or any(frame.function is None for frame in it.frames())
        return is_early or (is_condition and self.decides_skip() and not self._is_in_an_idle_fixture())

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
        path = module.path
        is_followed = path in self.followed or self.facts.is_support(path)
        reduced = None if is_followed else self.facts.graph.imports_only(path)
        if reduced is None:
            self.facts.interpreted.add(path)
        return reduced

    def resumed(self, module: Module, error: Value) -> ImportsOnly | None:
        is_real = self.py.process.is_test_code(module.path) or self._is_to_be_believed(error, module.path)
        return None if is_real else self.facts.graph.imports_only(module.path)

    def lacks(self, name: str, member: str) -> None:
        self.withdraw(Guard("import", name, self.py.it.place()))
