"""Python code that runs without tests."""

from __future__ import annotations

import posixpath

from chroma_lint.engine.containers import OTHERS, Seq
from chroma_lint.engine.source import Definition
from chroma_lint.engine.values import MISSING, Arguments, Cause, Const, Items, Unknown, Value, options
from chroma_lint.proof.driver import Driver
from chroma_lint.python.libraries.primitives import underlying_function
from chroma_lint.python.runners.children import run_as_main
from chroma_lint.python.runners.interpreter import add_to_path, import_file, start_python
from chroma_lint.python.runners.lone_call import run_lone_call
from chroma_lint.python.semantics import attributes
from chroma_lint.python.semantics.finder import Location
from chroma_lint.python.semantics.objects import Class, Instance
from chroma_lint.results import Place


class PythonProgram:
    def __init__(self, driver: Driver) -> None:
        self.py = py = start_python(driver)
        py.process.replays.is_on = True
        given = Unknown(Cause("it comes from the command line", Place("", 0)))
        py.it.set_attribute(py.library.external("sys"), "argv", Seq("list", Items((Const("program"),), given)))

    def load(self, path: str, *, as_main: bool) -> Value:
        py = self.py
        root, name = py.imports.finder.package_name(path)
        add_to_path(py, root)
        if not as_main:
            return import_file(py, path)
        add_to_path(py, posixpath.dirname(path), first=False)
        return run_as_main(py, Location(path, None), name.rpartition(".")[0])

    def call(self, module: Value, definition: Definition, argument: Value) -> None:
        assert isinstance(argument, Unknown)
        name = definition.defines[0]
        for holder in options(module):
            for found in options(attributes.lookup(self.py, holder, definition.owner or name)):
                if definition.owner is None:
                    self._invoke(found, argument)
                elif isinstance(found, Class):
                    self._call_method(found, name, argument)

    def run_lone_call(self, site: Place, anything: Unknown) -> None:
        if unit := self.py.process.codebase.unit(site.path):
            run_lone_call(self.py.it, unit, site, anything)

    def _call_method(self, cls: Class, name: str, argument: Unknown) -> None:
        receiver: Value
        if argument.doubt is not None:
            receiver = Instance(cls)
            receiver.slots[OTHERS] = argument
        elif getattr(cls.find(name), "kind", "property") != "property":
            receiver = cls
        else:
            receiver = self._invoke(cls, argument)
            if name in ("__init__", "__new__", "__post_init__"):
                return
        self.py.it.for_each(receiver, lambda each: self._invoke(attributes.lookup(self.py, each, name), argument))

    def _invoke(self, callee: Value, argument: Unknown) -> Value:
        function, bound = underlying_function(self.py, callee)
        if function is None and not isinstance(callee, Class):
            return MISSING
        arguments = Arguments()
        for parameter in function.node.parameters[bound:] if function else ():
            if function and (parameter.name not in function.defaults or argument.doubt is not None):
                reason = f"no caller says what the parameter {parameter.name} holds"
                cause = argument.cause._replace(reason=reason) if argument.doubt is None else argument.cause
                value = Unknown(cause, doubtful=argument.doubt is not None)
                if function.node.name.startswith("test") and self._is_pytests_directory(parameter.name):
                    fixture = self.py.it.get_attribute(self.py.library.value("pytest.tmp_path"), "__wrapped__")
                    arguments.keywords[parameter.name] = self.py.it.apply(fixture)
                elif parameter.kind == "positional":
                    arguments.positional.append(value)
                elif parameter.kind in ("either", "keyword"):
                    arguments.keywords[parameter.name] = value
                elif argument.doubt is not None:
                    setattr(arguments, "more_positional" if parameter.kind == "*" else "more_keywords", value)
        result = self.py.it.call(callee, arguments)
        self.py.exhaust(result)
        return result

    def _is_pytests_directory(self, name: str) -> bool:
        """A project may override the fixture."""
        codebase = self.py.process.codebase
        naming = (path for path in codebase.sources("python") if name in codebase.scan(path).names)
        units = filter(None, map(codebase.unit, naming))
        return name in ("tmp_path", "tmpdir") and not any(
            name in each.defines[:1] for unit in units for each in unit.outline
        )
