"""`importlib`, `runpy` and the other ways to run code that is named or held in a string."""

from __future__ import annotations

import posixpath

from chroma_lint.engine.containers import Seq
from chroma_lint.engine.inspection import sites_behind
from chroma_lint.engine.joins import join
from chroma_lint.engine.values import MISSING, NONE, Arguments, Const, Items, Module, Value, options, string
from chroma_lint.python.libraries.paths import fspath
from chroma_lint.python.semantics import written_code
from chroma_lint.python.semantics.builtins.functions import run_text
from chroma_lint.python.semantics.finder import Location
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import AttributeTable, External, Model
from chroma_lint.system import files, machine

_RUN_TEXT = (
    *("timeit.timeit", "timeit.repeat", "timeit.Timer"),
    *("cProfile.run", "cProfile.runctx", "profile.run", "profile.runctx", "pdb.run", "pdb.runeval"),
)
_RUN_TEXT_LATER = ("code.InteractiveConsole", "code.InteractiveInterpreter", "code.interact")


def _run_text(py: Python, arguments: Arguments) -> Value:
    statement = arguments.get(0, "stmt")
    if string(statement) is None:
        return MISSING
    set_up = arguments.keywords.get("setup", NONE)
    return run_text(py, Arguments([Const(f"{string(set_up) or ''}\n{string(statement)}")]))


def _run_examples(py: Python, arguments: Arguments) -> Value:
    module = arguments.get(0, "m", py.it.frame.module)
    paths = [each.path for each in options(module) if isinstance(each, Module)]
    return py.it.give_up("doctest runs the examples in docstrings", py.it.reach.within(paths))


def _run_document(py: Python, arguments: Arguments) -> Value:
    paths = (string(fspath(py, each)) for each in arguments.positional or [arguments.get(0, "filename")])
    behind = written_code.behind_files(py, [posixpath.basename(path or "*") for path in paths])
    return py.it.give_up("doctest runs the examples in a file", behind | sites_behind(py.it, *arguments.values()))


def locate_file(py: Python, path: Value) -> Location | None:
    inside = machine.in_project(string(py.process.resolve(path)) or "")
    if inside is None or not py.process.codebase.is_file(inside):
        return None
    is_package = posixpath.basename(inside) == "__init__.py"
    return Location(py.process.codebase.follow(inside), posixpath.dirname(inside) if is_package else None)


def _module_for_file(py: Python, arguments: Arguments) -> Value:
    """`module_for_file(name, path)`: a module that hasn't run yet."""

    def create(path: Value) -> Value:
        location = locate_file(py, path)
        if location is not None:
            return py.imports.create(string(arguments.get(0)) or "?", location)
        if (written := written_code.load_file(py, string(py.process.resolve(path)) or "")) is not None:
            return written
        if string(path) is not None or machine.is_temporary(path):
            return py.it.unknown("the module is loaded from outside the project", truth=True)
        return py.imports.load_any_file(path)

    return py.it.each(fspath(py, arguments.get(1)), create)


def _execute(py: Python, arguments: Arguments) -> Value:
    module = arguments.get(0, "module")

    def execute(option: Value) -> None:
        if isinstance(option, Module):
            py.imports.execute(option)
        elif isinstance(option, External):
            py.library.load_again(option)

    py.it.for_each(module, execute)
    return module


def _run_module(py: Python, arguments: Arguments) -> Value:
    name = string(arguments.get(0, "mod_name"))
    location = None if name is None else py.imports.locate_runnable(name)
    if name is None or location is None:
        return py.imports.load_computed(arguments.get(0, "mod_name")) if name is None else py.data()
    module = py.imports.create(
        name if location.file != f"{location.directory}/__main__.py" else f"{name}.__main__",
        Location(location.file, None),
    )
    module.slots["__name__"] = arguments.get(2, "run_name", Const(name))
    py.imports.execute(module)
    return AttributeTable(module)


def _run_path(py: Python, arguments: Arguments) -> Value:
    name = arguments.get(2, "run_name", Const("<run_path>"))
    module = _execute(py, Arguments([_module_for_file(py, Arguments([name, arguments.get(0, "path_name")]))]))
    return py.it.get_attribute(module, "__dict__")


def find_spec(py: Python, name: Value) -> Value:
    """For a module that isn't in `sys.modules`: a spec if it is the project's, and perhaps one otherwise."""
    known = string(name)
    location = None if known is None else py.imports.locate_runnable(known, as_main=False)
    package = (known or "").rpartition(".")[0]
    if package and py.imports.locate_runnable(package, as_main=False) is not None:
        py.imports.load(package)
    if location is not None and location.file is not None:
        path = Const(machine.absolute(location.file))
        return py.it.apply(py.library.value("importlib.util.spec_from_file_location"), name, path)
    spec = py.it.unknown("it is the spec of an installed package", truth=True)
    return spec if py.imports.is_always_installed(known or "?") else join([spec, NONE])


def _module_names(py: Python, arguments: Arguments) -> Value:
    """The names of the modules in some directories, each with whether it is a package."""
    found: list[Value] = []
    directories = py.it.iterate(arguments.get(0))
    for directory in directories.known:
        inside = machine.in_project(string(py.process.resolve(fspath(py, directory))) or "")
        names = files.listing(py.process, fspath(py, directory))
        if inside is None or names.rest is not None:
            return Seq("list", Items((), py.tuple(py.data(directory), py.data())))
        for name in filter(None, map(string, names.known)):
            location = py.imports.finder.in_directory(inside, name.removesuffix(".py"))
            if location is not None and location.file is not None and name != "__init__.py":
                found.append(py.tuple(Const(name.removesuffix(".py")), Const(location.directory is not None)))
    return Seq("list", Items(tuple(found), directories.rest and py.tuple(py.data(directories.rest), py.data())))


FUNCTIONS: dict[str, Model] = {
    "importlib.import_module": lambda py, a: py.imports.load_computed(a.get(0, "name"), a.get(1, "package", NONE)),
    "importlib.__import__": lambda py, arguments: py.imports.dunder_import(arguments),
    "importlib.reload": _execute,
    "importlib.invalidate_caches": lambda py, arguments: NONE,
    **dict.fromkeys(_RUN_TEXT, _run_text),
    **dict.fromkeys(_RUN_TEXT_LATER, lambda py, arguments: run_text(py, Arguments([py.data()]))),
    "runpy.run_module": _run_module,
    "doctest.testmod": _run_examples,
    **dict.fromkeys(("doctest.testfile", "doctest.DocFileSuite"), _run_document),
    "runpy.run_path": _run_path,
    "_model.module_for_file": _module_for_file,
    "_model.execute_module": _execute,
    "_model.module_names": _module_names,
}
