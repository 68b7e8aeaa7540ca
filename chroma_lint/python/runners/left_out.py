"""Code that the tests import, although git ignores it or the settings exclude it. It isn't followed."""

from __future__ import annotations

import posixpath
import re
import sys
from collections.abc import Callable, Collection, Iterator

from chroma_lint.engine.codebase import Codebase
from chroma_lint.python.index.loads import PythonLoads
from chroma_lint.python.runners.doctests import Doctest
from chroma_lint.python.runners.unclaimed import Unclaimed
from chroma_lint.python.semantics.finder import Finder
from chroma_lint.python.syntax.scan import scan


def imported_but_left_out(codebase: Codebase, loaded: Callable[[], Collection[str]]) -> Iterator[Unclaimed]:
    """A client in excluded code is no site, but those that it leads to are."""
    project, loads = codebase.project, codebase.shared(PythonLoads)
    for entry, is_excluded in project.left_out.items():
        name = posixpath.basename(entry).removesuffix(".py")
        naming = (path for path in sorted(loaded()) if codebase.spells(path, name))
        importer = next((path for path in naming if _imports(codebase, path, entry.removesuffix(".py"))), None)
        for path, content in project.sources_left_out(entry) if importer else ():
            files = tuple(dict.fromkeys(file for name in scan(content).imports for file in loads.imported(name, path)))
            code = content.decode(errors="replace")
            why = f"{importer} imports {entry}, which {'the settings exclude' if is_excluded else 'git ignores'}"
            if files or not is_excluded:
                words, whole = frozenset(re.findall(r"\w+", code)), () if is_excluded else (Doctest("", 1, code),)
                yield Unclaimed(path, why, False, files, words, whole, is_left_out=True)


def _imports(codebase: Codebase, importer: str, entry: str) -> bool:
    """`entry` is a path without an ending. Any directory above it may be on the search path."""
    steps, loads = entry.split("/"), codebase.shared(PythonLoads)
    for name in codebase.scan(importer).imports:
        if (bare := name.lstrip(".")) != name:
            meant = posixpath.normpath(posixpath.join(importer, *[".."] * (len(name) - len(bare)), *bare.split(".")))
            if f"{meant}/".startswith(f"{entry}/"):
                return True
        elif (package := name.partition(".")[0]) in steps and package not in sys.stdlib_module_names:
            module = ".".join(steps[steps.index(package) :])
            is_other = loads.module(module, importer) or module.lower() in codebase.shared(Finder).dependencies
            if f"{name}.".startswith(f"{module}.") and not is_other:
                return True
    return False
