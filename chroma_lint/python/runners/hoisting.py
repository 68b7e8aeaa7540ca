"""Modules that tests import inside their bodies, and that can stay imported for the tests after them.

In a real run they do stay. Undoing them after each test is exact for a test that runs alone, but too slow for a large
suite. A module stays only if nothing that the test had changed can have shaped it.
"""

from __future__ import annotations

import re

from chroma_lint.engine.heap import Cell
from chroma_lint.engine.values import MISSING, Module, Value, options
from chroma_lint.python.libraries.mock import Mock
from chroma_lint.python.libraries.primitives import underlying_function
from chroma_lint.python.runners.session import Session, Test
from chroma_lint.python.semantics.importing import is_on_disk
from chroma_lint.python.semantics.objects import External

_PATCHED = re.compile(r"""(?:patch|setattr)[\w.]*\(\s*(?:["'][\w.]*\.(\w+)["']|[\w.]+,\s*["'](\w+)["'])""")


def lasting_imports(session: Session, test: Test, changes: dict[Cell, Value]) -> list[str]:
    """`changes` holds what the test wrote. The state must still be that of its end."""
    process, table = session.py.process, session.py.imports.modules
    written = {str(key): table.slots.get(key, MISSING) for (obj, key), old in changes.items() if obj is table}
    modules = {
        name: each
        for name, value in written.items()
        for each in options(value)
        if isinstance(each, Module) and each.path
    }
    variables = {key for obj, key in changes if obj is process.environment}
    if not modules or (process, "directory") in changes:
        return []
    # A later test of the module may set a variable before it imports.
    variables.update(session.variables_set_in(test.item.module.path))
    assigned = (cell for cell, old in changes.items() if not _binds_submodule(cell, old, written))
    words = {str(key) for obj, key in assigned if isinstance(obj, (External, Module))} | _patched_words(session, test)
    stubs = {name.rpartition(".")[2] for name, value in written.items() if value is MISSING or not _is_real(value)}
    paths = {module.path for module in modules.values()}
    shaped = {path for path in paths if _reads_any(session, path, words | stubs)}
    shaped.update(path for name in variables for path in process.read_on_import.get(str(name), ()) if path in paths)
    shaped.update(each.path for each in modules.values() if any(type(held) is Mock for held in each.slots.values()))
    loads = session.reach.loads
    pending = list(shaped)
    while pending:
        news = paths.intersection(loads.loaders_of(pending.pop())) - shaped
        shaped |= news
        pending += news
    tainted = [name for name, module in modules.items() if module.path in shaped]
    return [
        name
        for name, module in modules.items()
        if module.name == name and not any(f"{name}.".startswith(f"{other}.") for other in tainted)
    ]


def _binds_submodule(cell: Cell, old: Value, imported: dict[str, Value]) -> bool:
    """An import's own write to a package is no patch."""
    package, name = cell
    return old is MISSING and isinstance(package, Module) and f"{package.name}.{name}" in imported


def _is_real(module: Value) -> bool:
    return all(each is MISSING or isinstance(each, External) or is_on_disk(each) for each in options(module))


def _patched_words(session: Session, test: Test) -> set[str]:
    """Patches of modules that the test itself imported leave no trail, so they are guessed from its text."""
    words: set[str] = set()
    for callee in (test.item.function, *(fixture.function for fixture in test.fixtures)):
        function = underlying_function(session.py, callee)[0]
        if function is not None and not (home := function.closure.module).is_model:
            text = session.driver.run.codebase.text_around(home.path, function.node.line)
            words.update(name for found in _PATCHED.findall(text) for name in found if name)
    return words


def _reads_any(session: Session, path: str, words: set[str]) -> bool:
    unit = session.driver.run.codebase.unit(path)
    on_import = (each for each in (unit.outline if unit else ()) if each.kind in ("import", "statement"))
    return any(
        not (words & each.mentions) <= set(each.defines[:1] if each.kind == "statement" else ()) for each in on_import
    )
