"""Python as a run for stubs needs it: most calls aren't followed, and no child process is."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from chroma_lint.engine.values import Arguments, Function, Value
from chroma_lint.proof.driver import Driver
from chroma_lint.python.libraries import registry
from chroma_lint.python.plugin import PythonPlugin
from chroma_lint.python.semantics.dispatch import PythonSemantics


class AbridgedPython(PythonSemantics):
    def __init__(self, driver: Driver) -> None:
        self.follows: Callable[[Function], bool] = lambda function: True
        plugin = driver.process.codebase.shared(PythonPlugin)
        super().__init__(driver.it, driver.process, plugin.models(registry.models()))
        plugin.install(self)

    def call(self, callee: Value, arguments: Arguments) -> Value:
        if type(callee) is Function and not callee.closure.module.is_model and not self.follows(callee):
            return self.it.unknown("nothing in this function bears on stubs", doubtful=True)
        return super().call(callee, arguments)

    def entry_points(self, value: Value) -> Sequence[Value]:
        """None: a finding about a stub never rests on a call that a library merely may make."""
        return ()
