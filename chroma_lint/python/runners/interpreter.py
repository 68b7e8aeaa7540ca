"""A Python process: the language, its library models, and the watchers of the sites."""

from __future__ import annotations

import posixpath
from functools import partial

from chroma_lint.chroma import client
from chroma_lint.chroma.python import objects as chroma
from chroma_lint.engine import ir
from chroma_lint.engine.values import (
    MISSING,
    Arguments,
    Const,
    Function,
    Items,
    Module,
    Unknown,
    Value,
    options,
    string,
)
from chroma_lint.proof.driver import Driver
from chroma_lint.proof.sites import Site
from chroma_lint.python.index.census import library_constructors
from chroma_lint.python.index.symbols import last_name
from chroma_lint.python.libraries import registry
from chroma_lint.python.libraries.mock import Mock
from chroma_lint.python.libraries.primitives import underlying_function
from chroma_lint.python.runners import children
from chroma_lint.python.semantics.dispatch import PythonSemantics
from chroma_lint.python.semantics.finder import Location
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Class, External
from chroma_lint.system import machine


def start_python(driver: Driver) -> Python:
    py = PythonSemantics(driver.it, driver.process, registry.models())
    constructors = chroma.constructor_models(py)
    py.library.functions.update(constructors)
    own = {name for each in driver.process.codebase.settings.constructors for name in each.names}
    described = {name.partition(".")[0] for name in constructors}
    py.library.packages -= described
    py.library.packages |= {
        name.partition(".")[0] for name in driver.process.codebase.shared(library_constructors) if name not in own
    }
    py.library.functions.update(children.models(driver, start_python))
    for site in driver.run.sites:
        if site.place.column:
            driver.it.watched_lines.add(site.place.line)
            driver.it.watched[site.place] = partial(_at_site, driver, py, site)
        elif hasattr(py.library.external(site.constructor), "targets"):
            py.library.external(site.constructor).targets |= driver.run.reach.site_bits[site.place]
    return py


def add_to_path(py: Python, directory: str, *, first: bool = True) -> None:
    entry, items = Const(machine.absolute(directory)), py.imports.path.items
    if string(entry) not in map(string, items.known[:1] if first else items.known):
        py.imports.path.replace(py.it, Items((entry, *items.known) if first else (*items.known, entry), items.rest))


def import_file(py: Python, path: str) -> Value:
    """Imports a file under the name that its packages give it, even if another file had that name."""
    root, name = py.imports.finder.package_name(path)
    parts = name.split(".")
    module: Value = MISSING
    for count in range(1, len(parts) + 1):
        directory = posixpath.join(root, *parts[:count])
        is_package = count < len(parts) or path.endswith("__init__.py")
        location = (
            Location(f"{directory}/__init__.py", directory)
            if is_package and root != directory
            else Location(path, None)
        )
        if count == len(parts):
            location = Location(path, location.directory)
        dotted, parent = ".".join(parts[:count]), module
        loaded = (each for each in options(py.imports.modules.slots.get(dotted, MISSING)) if isinstance(each, Module))
        module = next((each for each in loaded if each.path == location.file), None) or py.imports.run(dotted, location)
        if parent is not MISSING:
            py.it.set_attribute(parent, parts[count - 1], module)
    return module


def _at_site(driver: Driver, py: Python, site: Site, callee: Value, arguments: Arguments) -> Value:
    node = py.it.frame.node
    if isinstance(node, ir.Call) and last_name(node.callee) != site.spelling:
        return py.it.call(callee, arguments)
    if not site.is_call:
        return _at_lookup(driver, py, site, callee, arguments)
    return py.it.each(callee, lambda option: _call_at_site(driver, py, site, option, arguments))


def _call_at_site(driver: Driver, py: Python, site: Site, callee: Value, arguments: Arguments) -> Value:
    described = py.process.codebase.shared(library_constructors).get(site.constructor)
    constructor = described or chroma.NAMED_CLIENT
    if isinstance(callee, Unknown):
        # The census knows what is called here, although the run lost track of it.
        return chroma.construct(site.constructor, constructor, py, arguments)
    function, bound = underlying_function(py, callee)
    is_own = described is None or described in py.process.codebase.settings.constructors
    if is_own and isinstance(callee, (Class, Function)) and not _is_fake(driver, callee, function):
        chroma.construct(site.constructor, constructor, py, _by_name(function, bound, arguments))
    elif isinstance(callee, Mock) or (not isinstance(callee, External) and _is_fake(driver, callee, function)):
        client.note_mock(py.process, site.constructor)
    return py.it.call(callee, arguments)


def _is_fake(driver: Driver, callee: Value, function: Function | None) -> bool:
    """Whether a test put it in the constructor's place."""
    if isinstance(callee, Class) and (callee.foreign or callee.name == "ChromaClient"):
        return False
    return function is None or driver.run.is_test_code(function.closure.module.path)


def _by_name(function: Function | None, bound: int, arguments: Arguments) -> Arguments:
    """The arguments under the names of the project's own parameters, with its defaults."""
    if function is None:
        return arguments
    names = [each.name for each in function.node.parameters[bound:] if each.kind in ("positional", "either")]
    keywords = {**function.defaults, **dict(zip(names, arguments.positional, strict=False)), **arguments.keywords}
    return Arguments([], keywords, None, arguments.more_keywords or arguments.more_positional)


def _at_lookup(driver: Driver, py: Python, site: Site, callee: Value, arguments: Arguments) -> Value:
    """`getattr(chromadb, name)`."""
    if any(string(option) is None for option in options(arguments.get(1))):
        reason = "a constructor is picked by a name that isn't known"
        py.it.give_up(reason, driver.run.reach.site_bits[site.place], "Spell the constructors out.")
    return py.it.call(callee, arguments)
