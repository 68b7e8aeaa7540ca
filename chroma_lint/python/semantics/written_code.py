"""Code that a run writes itself, to a temporary file or into a string. What it imports is left open."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable
from typing import TYPE_CHECKING

from chroma_lint.engine.spelling import spell
from chroma_lint.engine.strings import is_text
from chroma_lint.engine.values import MISSING, Const, Value, options, string
from chroma_lint.python.semantics.library import is_standard
from chroma_lint.python.syntax.scan import scan
from chroma_lint.system import temporary

if TYPE_CHECKING:
    from chroma_lint.python.semantics.language import Python

_REASON = "a module is loaded that the run wrote itself"


def targets_of(py: Python, text: Value) -> int:
    """What the project's modules that a text imports may get to. Any module's, if the text isn't known."""
    texts = [option for option in options(text) if option is not MISSING]
    if not all(map(is_text, texts)):
        return py.it.reach.within(py.process.codebase.sources("python"))
    names = {name for option in texts for name in scan(spell(option).encode(errors="replace")).imports}
    locations = (py.imports.locate_runnable(name, as_main=False) for name in sorted(names) if name[0] != ".")
    return py.it.reach.within(location.file for location in locations if location and location.file)


def load_file(py: Python, path: str) -> Value | None:
    """The module in a temporary file, or None if the run can't have written one there."""
    text = py.process.files.slots.get(path) or temporary.written_unseen(py.process, path)
    if text is None:
        return None
    module = py.it.give_up(_REASON, targets_of(py, text), "Commit it as a file of the tests.")
    return module.derived(truth=True)


def load_named(py: Python, name: str, search_path: Iterable[Value]) -> Value | None:
    """The top-level module of that name in a temporary directory or archive on the search path, if there may be one."""
    if is_standard(name) or name in py.library.packages or name.lower() in py.imports.finder.dependencies:
        return None
    entries = (
        string(option) or ""
        for entry in search_path
        for option in options(entry if type(entry) is Const else py.it.to_text(entry))
    )
    for entry in filter(temporary.root_of, entries):
        inside = [path for path in map(str, py.process.files.slots) if path.startswith(f"{entry}/{name}/")]
        files = [posixpath.join(entry, f"{name}.py"), *(path for path in inside if path.endswith(".py"))]
        if modules := [module for path in files if (module := load_file(py, path)) is not None]:
            return modules[0]
    return None
