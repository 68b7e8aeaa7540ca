"""Python as a run for stubs needs it: most calls aren't followed, and no child process is."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial

from chroma_lint.engine import ir
from chroma_lint.engine.exceptions import RAISED_AT
from chroma_lint.engine.flow import Raised
from chroma_lint.engine.joins import or_default
from chroma_lint.engine.values import MISSING, NONE, Arguments, Bound, Const, Function, Module, Native, Value, string
from chroma_lint.proof.driver import Driver
from chroma_lint.python.libraries import registry
from chroma_lint.python.plugin import PythonPlugin
from chroma_lint.python.semantics import errors
from chroma_lint.python.semantics.dispatch import PythonSemantics
from chroma_lint.python.semantics.objects import Instance
from chroma_lint.python.stubs.facts import StubFacts
from chroma_lint.python.stubs.repeated_hooks import HOOK, RepeatedHooks
from chroma_lint.python.stubs.texts import run_text
from chroma_lint.results import Place


class AbridgedPython(PythonSemantics):
    def __init__(self, driver: Driver, facts: StubFacts) -> None:
        self.follows: Callable[[Function], bool] = lambda function: True
        self.may_stub: Callable[[Function], bool] = lambda function: False
        self.is_stub: Callable[[Module], bool] = lambda module: False
        self.looked_up: Callable[[str, Value], Value] = lambda name, answer: answer
        self.answered: Callable[[Function, Value], Value] = lambda function, result: result
        self.ask_importer: Callable[[Value, str, Callable[[], Value]], Value] = lambda importer, name, call: call()
        self.used: Callable[[Value], None] = lambda target: None
        self.expected_to_fail: Function | None = None
        """The running test, if it is."""
        self._importers: dict[Value, Callable[[Value, Arguments], Value]] = {}
        self._written_by: dict[Function, list[Hashable]] = {}
        plugin = driver.process.codebase.shared(PythonPlugin)
        super().__init__(driver.it, driver.process, plugin.models(registry.models()))
        plugin.install(self)
        self._hooks = RepeatedHooks(self, facts)
        for name in ("exec", "eval"):
            plain = partial(self.it.call, self.builtins.original(name))
            self.builtins.module.slots[name] = Native(name, partial(run_text, self, facts, plain))

    def call(self, callee: Value, arguments: Arguments) -> Value:
        if self.expected_to_fail is not None:
            return self._call_that_may_fail(callee, arguments)
        return self._importers.get(callee, self._call)(callee, arguments)

    def _call_that_may_fail(self, callee: Value, arguments: Arguments) -> Value:
        """Other tests pass. This one may end at any assertion, or in any call of the project's that isn't followed."""
        call = partial(self._importers.get(callee, self._call), callee, arguments)
        if callee is self.expected_to_fail:
            return or_default(self.unless_raised(call, "AssertionError"), NONE)
        node = self.it.frame.node
        spelt = node.callee if isinstance(node, ir.Call) else None
        asserts = isinstance(spelt, ir.Attribute) and spelt.name.startswith("assert")
        if asserts or (type(callee) is Function and not callee.closure.module.is_model and not self.follows(callee)):
            self.it.may_raise(self.assertion_error())
        return call()

    def _call_importer(self, importer: Value, callee: Value, arguments: Arguments) -> Value:
        name, call = string(arguments.get(int(callee is not importer), "name")), partial(self._call, callee, arguments)
        return self.ask_importer(importer, name, call) if name and name[0] != "." else call()

    def watch_importer(self, importer: Value) -> None:
        callee = importer.function if isinstance(importer, Bound) else importer
        self._importers[callee] = partial(self._call_importer, importer)

    def _call(self, callee: Value, arguments: Arguments) -> Value:
        if type(callee) is not Function or callee.closure.module.is_model:
            return super().call(callee, arguments)
        if not self.follows(callee):
            return self.it.unknown("nothing in this function bears on stubs", doubtful=True)
        try:
            if callee in self.it.entry.called_back and not self.it.entry.is_test:
                return self._call_back_on_import(callee, arguments)
            if callee.node.name == HOOK:
                return self._hooks.call(callee, arguments, partial(super().call, callee, arguments))
            return self.answered(callee, super().call(callee, arguments))
        except Raised as error:
            if self.is_to_be_believed(error.value, callee.closure.module.path):
                raise
            return self.it.unknown("it seems to fail, but what it needs wasn't followed", doubtful=True)

    def _call_back_on_import(self, callback: Function, arguments: Arguments) -> Value:
        """Each use of a library may call it. That adds nothing while the entries that it last wrote may be there."""
        heap, modules = self.it.heap, self.imports.modules
        if (names := self._written_by.get(callback)) is not None and all(name in modules.slots for name in names):
            return self.it.unknown("a library has called it before", doubtful=True)
        position = heap.mark()
        try:
            return super().call(callback, arguments)
        finally:
            self._written_by[callback] = [key for obj, key in heap.before(position) if obj is modules]

    def get_attribute(self, target: Value, name: str) -> Value:
        """All of a stub is known, so what it lacks fails for certain, also under a handler that catches everything."""
        if not name.startswith("_"):
            self.used(target)
        is_stub = bool(self.it.catchers) and type(target) is Module and not target.path and self.is_stub(target)
        if is_stub and self.lookup(target, name) is MISSING:
            return self.fail("AttributeError", f"the stub has no {name}", certain=True, lost=True)
        return super().get_attribute(target, name)

    def operate(self, operator: str, operands: Sequence[Value]) -> Value:
        answer = super().operate(operator, operands)
        is_look = operator in ("in", "not in") and operands[-1] is self.imports.modules
        return self.looked_up(name, answer) if is_look and (name := string(operands[0])) else answer

    def is_to_be_believed(self, error: Value, path: str) -> bool:
        """Most of the application doesn't run here, so it may raise for want of what that would have set up.

        So it may for want of a secret. `path` is the file that the error comes out of.
        """
        mark = error.slots.get(RAISED_AT) if isinstance(error, Instance) else None
        place = mark.value if isinstance(mark, Const) else None
        if not isinstance(error, Instance) or self.is_test_code(place.path if isinstance(place, Place) else path):
            return True
        is_about_imports = any(cls.name in ("ImportError", "SkipTest") for cls in error.cls.mro)
        return is_about_imports or errors.is_handled(self, error, by_name=False)

    def entry_points(self, value: Value) -> Sequence[Value]:
        """Of all that a library may call, only a function that it is handed by itself, and that may install a stub."""
        function = value.function if isinstance(value, Bound) else value
        is_own = isinstance(function, Function) and not function.closure.module.is_model and self.may_stub(function)
        return [value] if is_own else []
