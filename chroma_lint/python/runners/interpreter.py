"""A Python process: the language, its library models, and the plugin that watches the sites."""

from __future__ import annotations

import posixpath
from contextlib import nullcontext

from chroma_lint.engine.heap import OF_LIBRARIES
from chroma_lint.engine.journal import journal
from chroma_lint.engine.values import (
    MISSING,
    Const,
    Items,
    Module,
    Value,
    options,
    string,
)
from chroma_lint.proof.driver import Driver
from chroma_lint.python.libraries import registry
from chroma_lint.python.plugin import PythonPlugin
from chroma_lint.python.runners import children
from chroma_lint.python.semantics.dispatch import PythonSemantics
from chroma_lint.python.semantics.finder import Location
from chroma_lint.python.semantics.language import Python
from chroma_lint.system import machine


def start_python(driver: Driver) -> Python:
    with nullcontext() if driver.generation else journal.making(OF_LIBRARIES):
        return _start_python(driver)


def _start_python(driver: Driver) -> Python:
    plugin = driver.process.codebase.shared(PythonPlugin)
    py = PythonSemantics(driver.it, driver.process, plugin.models(registry.models()))
    py.library.functions.update(children.models(driver, start_python))
    plugin.install(py)
    plugin.watch_sites(py, driver)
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
