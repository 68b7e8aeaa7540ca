"""The one place where JavaScript's analysis is told what it is looking for."""

from __future__ import annotations

from collections.abc import Sequence

from chroma_lint.engine.codebase import Codebase
from chroma_lint.javascript.libraries.module_mocks import ModuleMocks
from chroma_lint.javascript.semantics.language import Semantics
from chroma_lint.proof.driver import Driver
from chroma_lint.proof.sites import Site
from chroma_lint.results import Place
from chroma_lint.system.process import Process


class JavaScriptPlugin:
    """This one looks for nothing. `codebase.shared(JavaScriptPlugin)` gives the one that the analysis provides."""

    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase

    def census(self) -> Sequence[Site]:
        return ()

    def may_hold_site(self, path: str) -> bool:
        return False

    def administration(self) -> Sequence[Place]:
        """The calls that may create or destroy what a site opens."""
        return ()

    def install(self, js: Semantics, mocks: ModuleMocks, driver: Driver) -> None:
        """Gives a new process its models, and has it report the sites that it gets to."""

    def note_expected_failure(self, process: Process) -> None:
        """The test expects the call that it has just made to fail, as in `expect(call()).rejects`."""
