"""What all of a project's suites have in common, mostly from a search of its files for a few words."""

from __future__ import annotations

from dataclasses import replace
from functools import cache, cached_property

from chroma_lint.engine.codebase import Codebase
from chroma_lint.python.libraries.stub_registry import is_named_for_stubs
from chroma_lint.python.plugin import PythonPlugin
from chroma_lint.python.runners.discovery import Discovery
from chroma_lint.python.semantics.finder import Finder
from chroma_lint.python.stubs.graph import ParsedFiles
from chroma_lint.python.stubs.parts import Effect

_TABLES = (b"modules", b"meta_path")
"""A file can't name the import system's tables without one of these, so only such files are parsed at first."""
_WAYS_TO_SKIP = (b"importorskip", b"pytest.skip", b"mark.skipif", b"SkipTest", b"skipUnless", b"skipIf")
"""A library may ship its own helpers for tests."""


class FirstLook:
    def __init__(self, codebase: Codebase, discovery: Discovery) -> None:
        self.codebase, self.discovery = codebase, discovery
        self.files = ParsedFiles(codebase)
        self.is_test_code = cache(discovery.is_test_code)
        self.test_modules = {path for suite in discovery.suites for path in suite.modules}

    @cached_property
    def has_stubs(self) -> bool:
        """Whether test code may install one."""
        if self.has_stand_ins:
            return True
        suspects = sorted(self.may_write, key=lambda path: not self.is_test_code(path))
        for path in suspects if self.test_modules else ():
            writers = [part for part in self.files.parts(path) if part.effects & (Effect.WRITES | Effect.PATCHES)]
            if self.is_test_code(path) and (writers or self.files.imports_only(path) is None):
                return True
            names = {name for part in writers if part.kind == "function" for name in part.binds}
            if any(name.encode() in self.codebase.content(test) for name in names for test in self.test_code):
                return True
        return False

    @cached_property
    def test_code(self) -> list[str]:
        return list(filter(self.is_test_code, self.codebase.sources("python")))

    @cached_property
    def may_write(self) -> set[str]:
        contents = ((path, self.codebase.content(path)) for path in self.codebase.sources("python"))
        return {path for path, content in contents if b"sys" in content and any(word in content for word in _TABLES)}

    @cached_property
    def has_stand_ins(self) -> bool:
        dependencies = self.codebase.shared(Finder).dependencies | self.codebase.shared(PythonPlugin).packages
        for path in self.codebase.sources("python"):
            steps = path.removesuffix(".py").split("/")
            for depth in range(1, len(steps)):
                has_its_name = steps[depth].lower() in dependencies
                if is_named_for_stubs(steps[depth - 1]) or (
                    has_its_name and self.is_test_code("/".join(steps[:depth]) + "/")
                ):
                    return True
        return False

    def may_help(self, path: str) -> bool:
        if self.is_test_code(path) or path in self.may_write:
            return True
        return any(self.codebase.spells(path, word) for word in _WAYS_TO_SKIP)

    def overview(self) -> object:
        """What the runs know of the files that they never open."""
        helpers = list(filter(self.may_help, self.codebase.sources("python")))
        dependencies = sorted(self.codebase.shared(Finder).dependencies)
        suites = [
            (
                replace(each, config=replace(each.config, doctest_modules=frozenset())),
                sorted(each.config.doctest_modules),
            )
            for each in self.discovery.suites
        ]
        return self.test_code, helpers, sorted(self.may_write), self.has_stand_ins, dependencies, suites
