"""What all of a project's suites have in common, mostly from the scans of its files."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Set
from dataclasses import replace
from functools import cache, cached_property
from itertools import filterfalse
from posixpath import basename

from chroma_lint.engine.codebase import Codebase
from chroma_lint.python.index.loads import PythonLoads
from chroma_lint.python.libraries.stub_registry import is_named_for_stubs
from chroma_lint.python.plugin import PythonPlugin
from chroma_lint.python.runners.discovery import Discovery
from chroma_lint.python.semantics.finder import Finder
from chroma_lint.python.stubs.graph import ParsedFiles, closure
from chroma_lint.python.stubs.parts import Effect, Import, Part
from chroma_lint.python.stubs.startup_files import STARTUP_FILES, is_put_on_the_path
from chroma_lint.python.stubs.words import may_change_imports, may_run_text

_WAYS_TO_SKIP = ("importorskip", "pytest.skip", "skipif", "SkipTest", "skipUnless", "skipIf")
"""A library may ship its own helpers for tests."""
_FOR_TESTS = ("Mock", "pytest")
_MAKES_UP_A_MODULE = ("Mock", "ModuleType", "SimpleNamespace")
_WRITING = Effect.WRITES | Effect.PATCHES


class FirstLook:
    def __init__(self, codebase: Codebase, discovery: Discovery) -> None:
        self.codebase, self.discovery = codebase, discovery
        self.files = ParsedFiles(codebase)
        self.is_test_code = cache(self._is_test_code)
        self.test_modules = {path for suite in discovery.suites for path in suite.modules}

    def _is_test_code(self, path: str) -> bool:
        return self.discovery.is_test_code(path) or (path in self.may_write and self._only_stubs_for_tests(path))

    def _only_stubs_for_tests(self, path: str) -> bool:
        """Whether a module outside the tests installs stubs as it loads, and only they load it."""
        on_load = (part for part in self.files.parts(path) if part.kind != "function")
        writers = self._writers_in(path)
        if not any(part.effects & _WRITING or not writers.isdisjoint(part.uses) for part in on_load):
            return False
        importers = self._importers_of(path)
        is_for_tests = self.codebase.spells_any(path, _FOR_TESTS) or any(
            each.endswith("conftest.py") for each in importers
        )
        return bool(importers) and is_for_tests and all(map(self.discovery.is_test_code, importers))

    def _importers_of(self, path: str) -> list[str]:
        stem = path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]
        naming = (each for each in self.codebase.sources("python") if self.codebase.spells(each, stem))
        return [each for each in naming if each != path and path in self.codebase.shared(PythonLoads)(each)]

    @cached_property
    def _indirect_writers(self) -> dict[str, set[str]]:
        """The application's files with functions that make up a module or call one that does, and their names."""
        makers = (path for path in sorted(self.may_write) if not self.is_test_code(path))
        found = {path: self._writers_in(path) for path in makers if self.codebase.spells_any(path, _MAKES_UP_A_MODULE)}
        pending = [path for path, names in found.items() if names]
        for path in pending:
            for user in (path, *filterfalse(self.is_test_code, self._importers_of(path))):
                callers = (
                    part
                    for part in self.files.parts(user)
                    if any(use.rpartition(".")[2] in found[path] for use in part.uses) and part.kind == "function"
                )
                names = {name for part in callers if not part.owner for name in part.binds}
                if user != path and any(each.member in found[path] for each in self._imports_in(user)):
                    names |= found[path]  # It may pass them on.
                if names - found.get(user, set()):
                    found.setdefault(user, set()).update(names)
                    pending.append(user)
        return found

    def _imports_in(self, path: str) -> Iterator[Import]:
        return (each for part in self.files.parts(path) if part.kind == "import" for each in part.imports)

    def _writers_in(self, path: str) -> set[str]:
        writers = (part for part in self.files.parts(path) if _may_write(part) and part.kind == "function")
        return {name for part in writers for name in (*part.binds, part.owner) if name and not name.startswith("__")}

    @cached_property
    def has_stubs(self) -> bool:
        """Whether test code may install one."""
        if self.has_stand_ins or (self.test_modules and self.startup_files):
            return True
        suspects = sorted(self.may_write, key=lambda path: not self.is_test_code(path))
        for path in suspects if self.test_modules else ():
            writes = any(part.effects & _WRITING for part in self.files.parts(path))
            if self.is_test_code(path) and (writes or self.files.imports_only(path) is None):
                return True
            if self._do_tests_spell(self._writers_in(path)):
                return True
        if not self.test_modules:
            return False
        return any(map(self._do_tests_spell, self._indirect_writers.values())) or any(
            map(self._runs_text, self.test_code)
        )

    def _runs_text(self, path: str) -> bool:
        parts = self.files.parts(path) if may_run_text(self.codebase.scan(path)) else ()
        return any(part.effects & Effect.RUNS_TEXT for part in parts)

    @cached_property
    def file_names(self) -> set[str]:
        return set(map(basename, self.codebase.sources("python")))

    @cached_property
    def stubbing_files(self) -> list[str]:
        """Those whose text may install a stub."""
        return [
            path
            for path in sorted(self.may_write)
            if self.is_test_code(path) or self.codebase.spells_any(path, _MAKES_UP_A_MODULE)
        ]

    @cached_property
    def startup_files(self) -> dict[str, bool]:
        """Those that may install a stub, each with whether the project puts it on the path, where Python runs it."""
        found = (path for path in self.codebase.sources("python") if f"/{path}".endswith(STARTUP_FILES))
        loads = self.codebase.shared(PythonLoads)
        writers = (path for path in found if not self.may_write.isdisjoint(closure([path], loads)))
        return {path: is_put_on_the_path(self.codebase, path) for path in writers}

    def stand_ins_in(self, directory: str) -> Iterator[tuple[str, str]]:
        """The name and file of each module there that imitates a package, if the directory is on `sys.path`."""
        finder = self.codebase.shared(Finder)
        is_for_stubs = is_named_for_stubs(basename(directory))
        for entry in self.codebase.listing.get(directory, ()):
            name = entry.removesuffix(".py")
            location = finder.in_directory(directory, name) if is_for_stubs or name.lower() in self._packages else None
            if location and location.file and (is_for_stubs or self.is_test_code(location.file)):
                yield name, location.file

    @cached_property
    def _packages(self) -> frozenset[str]:
        return self.codebase.shared(Finder).dependencies | self.codebase.shared(PythonPlugin).packages

    def _do_tests_spell(self, names: Iterable[str]) -> bool:
        return any(self.codebase.spells(test, name) for name in names for test in self.test_code)

    @cached_property
    def test_code(self) -> list[str]:
        return list(filter(self.is_test_code, self.codebase.sources("python")))

    @cached_property
    def may_write(self) -> set[str]:
        return {path for path in self.codebase.sources("python") if may_change_imports(self.codebase.scan(path))}

    @cached_property
    def has_stand_ins(self) -> bool:
        dependencies = self._packages
        for path in self.codebase.sources("python"):
            steps = path.removesuffix(".py").split("/")
            for depth in range(1, len(steps)):
                has_its_name = steps[depth].lower() in dependencies
                if is_named_for_stubs(steps[depth - 1]) or (
                    has_its_name and self.is_test_code("/".join(steps[:depth]) + "/")
                ):
                    return True
        return any(self._may_write_a_stand_in(path, dependencies) for path in self.test_code)

    def _may_write_a_stand_in(self, path: str, dependencies: Set[str]) -> bool:
        if not (
            self.codebase.spells_any(path, ("sys.path", "syspath_prepend"))
            and self.codebase.scan(path).names.holds("write")
        ):
            return False
        for part in self.files.parts(path):
            modules = {word.removesuffix("/__init__.py").removesuffix(".py") for word in part.words if ".py" in word}
            if not dependencies.isdisjoint(part.words if "__init__" in modules else modules):
                return True
        return False

    def may_help(self, path: str) -> bool:
        if self.is_test_code(path) or path in self.may_write or path in self._indirect_writers:
            return True
        return self.codebase.spells_any(path, _WAYS_TO_SKIP)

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
        return (
            self.test_code,
            helpers,
            sorted(self.may_write),
            self.has_stand_ins,
            list(self.startup_files.items()),
            self.stubbing_files,
            dependencies,
            suites,
        )


def _may_write(part: Part) -> bool:
    return bool(part.effects & _WRITING or (part.effects & Effect.RUNS_TEXT and part.holds_text_about_imports))
