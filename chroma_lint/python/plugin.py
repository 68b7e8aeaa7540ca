"""The one place where Python's analysis is told what it is looking for."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from chroma_lint.engine.codebase import Codebase
from chroma_lint.proof.driver import Driver
from chroma_lint.proof.sites import Site
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.library import Models
from chroma_lint.system.process import Process


class PythonPlugin:
    """This one looks for nothing. `codebase.shared(PythonPlugin)` gives the one that the analysis provides."""

    packages: frozenset[str] = frozenset()
    """Those that count as dependencies, even where the project doesn't declare them."""
    own_variables: frozenset[str] = frozenset()
    """In lower case. These environment variables count as unset unless the project sets them."""

    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase

    def census(self, examples: Iterable[tuple[str, str]]) -> Sequence[Site]:
        """`examples` are the doctests and cells that may run: each one's file, and its code on its own lines."""
        return ()

    def may_hold_site(self, path: str) -> bool:
        return False

    def models(self, general: Models) -> Models:
        return general

    def install(self, py: Python) -> None:
        """Adds the models that depend on the project to a new process."""

    def watch_sites(self, py: Python, driver: Driver) -> None:
        """Has a new process report the sites that it gets to."""

    def note_import(self, py: Python, name: str) -> None:
        """A library has been imported, and may have looked at the process."""

    def note_isolation(self, process: Process) -> None:
        """The suite runs with our own pytest plugin switched on."""
