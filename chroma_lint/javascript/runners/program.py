"""JavaScript code that runs without tests."""

from __future__ import annotations

from chroma_lint.engine.containers import OTHERS
from chroma_lint.engine.joins import join
from chroma_lint.engine.source import Definition
from chroma_lint.engine.values import MISSING, Arguments, Function, Link, Module, Unknown, Value, current, options
from chroma_lint.javascript.runners.lone_call import run_lone_call
from chroma_lint.javascript.runners.node import Node
from chroma_lint.javascript.semantics import properties
from chroma_lint.javascript.semantics.exports import Record
from chroma_lint.javascript.semantics.objects import UNDEFINED, Accessor, Class, Object, is_function
from chroma_lint.javascript.syntax.invented import DEFAULT_EXPORT, is_pattern_parameter
from chroma_lint.proof.driver import Driver
from chroma_lint.results import Place


class JavaScriptProgram:
    def __init__(self, driver: Driver) -> None:
        self.node = Node(driver)
        self.js = self.node.js

    def load(self, path: str, *, as_main: bool) -> Value:
        """Gives the module's own variables."""
        with self.js.branching.entry():
            if as_main:
                return self.node.run_script(path, (), self.js.it.unknown("it comes from the command line"))
            self.js.modules.load_file(path)
            self.js.settle()
        records = options(self.js.modules.registry.slots.get(path) or self.js.modules.latest[path])
        return join(each.scope for each in records if isinstance(each, Record) and each.scope)

    def call(self, module: Value, definition: Definition, argument: Value) -> None:
        assert isinstance(argument, Unknown)
        with self.js.branching.entry():
            self._call(module, definition, argument)

    def run_lone_call(self, site: Place, anything: Unknown) -> None:
        if unit := self.node.codebase.unit(site.path):
            with self.js.branching.entry():
                run_lone_call(self.js, unit, site, anything)

    def _call(self, module: Value, definition: Definition, argument: Unknown) -> None:
        for scope in options(module):
            found = (
                self._top_level(scope, definition.owner or definition.defines[0])
                if isinstance(scope, Module)
                else MISSING
            )
            for each in options(found):
                if definition.owner is None:
                    self._invoke(each, argument)
                elif isinstance(each, (Object, Function)):
                    self._call_method(each, definition.defines[0], argument)
        self.js.settle()

    def _top_level(self, module: Module, name: str) -> Value:
        found = current(module.slots.get(DEFAULT_EXPORT if name == "default" else name, MISSING))
        if name == "module" or found is MISSING:
            exports = self.js.get(module.slots["module"], "exports")
            return exports if name == "module" else self.js.get(exports, name)
        return found.read() if isinstance(found, Link) else found

    def _call_method(self, owner: Object | Function, name: str, argument: Unknown) -> None:
        js = self.js
        receiver: Value = owner
        if is_function(owner) and properties.own(js, owner, name) is MISSING:
            if argument.doubt is None or name == "constructor":
                receiver = self._invoke(owner, argument, construct=True)
            else:
                receiver = Object(js.get(owner, "prototype"))
                receiver.slots[OTHERS] = argument
        if name != "constructor":
            js.it.for_each(receiver, lambda each: self._invoke(self._member(each, name), argument, this=each))

    def _member(self, receiver: Value, name: str) -> Value:
        """Reading a getter runs it, and a setter is called like a method."""
        stored = properties.own(self.js, properties.prototype_of(self.js, receiver), name)
        found = self.js.get(receiver, name)
        return stored.setter if isinstance(stored, Accessor) else found

    def _invoke(self, callee: Value, argument: Unknown, *, this: Value = UNDEFINED, construct: bool = False) -> Value:
        if not is_function(callee):
            return UNDEFINED
        arguments = Arguments(receiver=this, construct=construct or isinstance(callee, Class))
        function: Value | None = callee
        while isinstance(function, Class):
            function = function.constructor or function.proto
        is_open = argument.doubt is not None
        if not isinstance(function, Function):
            arguments.more_positional = argument
        for parameter in function.node.parameters if isinstance(function, Function) else ():
            if parameter.kind == "positional":
                name = (
                    "a destructured parameter"
                    if is_pattern_parameter(parameter.name)
                    else f"the parameter {parameter.name}"
                )
                cause = (
                    argument.cause if is_open else argument.cause._replace(reason=f"no caller says what {name} holds")
                )
                is_given = is_open or parameter.default is None
                arguments.positional.append(Unknown(cause, doubtful=is_open) if is_given else UNDEFINED)
            elif parameter.kind == "*" and is_open:
                arguments.more_positional = argument
        result = self.js.it.call(callee, arguments)
        self.js.exhaust(result)
        return current(result)
