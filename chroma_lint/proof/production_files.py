"""Which files are production's. A file that looks like a test is too, if production loads or starts it."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable
from functools import cached_property

from chroma_lint.engine.codebase import Codebase
from chroma_lint.project.deployment import Started, may_name, started_by_launchers
from chroma_lint.proof.loads import LoadGraph

_RUNNERS = frozenset({"pytest", "unittest", "node:test", "vitest", "jest", "mocha"})
_DECLARING_CALLS = frozenset({"describe", "it", "test", "beforeAll", "beforeEach", "afterAll", "afterEach"})
_IN_A_SUITE = re.compile(r"(?:^|/)(?:tests?|specs?|e2e|__tests__|__mocks__)/")
_PACKAGE_FILES = ("__init__", "index")


class ProductionFiles:
    def __init__(self, codebase: Codebase, loads: LoadGraph, language: str, is_test_code: Callable[[str], bool]):
        self._codebase, self._loads, self._is_test_code = codebase, loads, is_test_code
        self._sources = codebase.sources(language)

    def is_entry_point(self, path: str) -> bool:
        """Whether production may call anything in it. A helper borrowed from the tests is only followed."""
        return not self._is_test_code(path) or self._adopted.get(path, False)

    def belongs_to_tests(self, path: str) -> bool:
        """Whether only tests run it. A name such as `ab_test.py` or `testing/` doesn't show that."""
        if not self._is_test_code(path) or path not in self._loads or path in self._adopted:
            return False
        unit = self._codebase.unit(path)
        is_script = unit is None or any(
            "__name__" in each.mentions for each in unit.outline if each.kind == "statement"
        )
        return self._declares_tests(path) or (_IN_A_SUITE.search(path) is not None and not is_script)

    @cached_property
    def _adopted(self) -> dict[str, bool]:
        """The files that look like tests and that production runs, each with whether it is an entry point."""
        started = self._codebase.shared(_started)
        test_like = set(filter(self._is_test_code, self._sources))
        adopted = {path: True for path in sorted(test_like) if self._is_started(path, started)}
        pending = [*(path for path in self._sources if path not in test_like), *adopted]
        while pending:
            loader = pending.pop()
            for path in self._loads.loaded_by(loader):
                if path in test_like and not adopted.get(path) and self._really_loads(loader, path):
                    is_entry_point = adopted.get(loader, True) and self._makes_its_own(loader, path)
                    if adopted.get(path) != is_entry_point:
                        adopted[path] = is_entry_point
                        pending.append(path)
        return adopted

    def _is_started(self, path: str, started: dict[str, list[Started]]) -> bool:
        naming = [each for each in started.get(_module_name(path), ()) if may_name(each.name, path)]
        return any(_spells(each.name, path) and (each.is_exported or not self._declares_tests(path)) for each in naming)

    def _really_loads(self, loader: str, path: str) -> bool:
        """The load graph also has edges for whatever a computed name may mean, and for scripts that run the tests."""
        scan = self._codebase.scan(loader)
        imports = (name for name in scan.imports if _words(name)[0] not in _RUNNERS)
        if any(_spells(name, path, loader) for name in imports) or _is_around(path, loader):
            return not (self._uses_a_runner(loader) and self._declares_tests(path))
        is_plugin = scan.loads_by_computed_name and not _IN_A_SUITE.search(path)
        is_meant = any(_spells(text, path, loader) for text in scan.strings) or is_plugin
        return is_meant and not self._uses_a_runner(path) and not self._declares_tests(path)

    def _makes_its_own(self, loader: str, path: str) -> bool:
        if _is_around(loader, path):  # a package that hands it on
            return True
        is_borrowed = _IN_A_SUITE.search(path) and not _IN_A_SUITE.search(loader)
        return not is_borrowed and not self._declares_tests(path)

    def _uses_a_runner(self, path: str) -> bool:
        return any(name.partition("/")[0] in _RUNNERS for name in self._codebase.scan(path).imports)

    def _declares_tests(self, path: str) -> bool:
        unit = self._codebase.unit(path)
        return posixpath.basename(path) == "conftest.py" or any(
            each.defines[0].startswith("test")
            if each.kind in ("function", "method")
            else each.kind == "statement" and not _DECLARING_CALLS.isdisjoint(each.defines)
            for each in (unit.outline if unit else ())
        )


def _started(codebase: Codebase) -> dict[str, list[Started]]:
    """Under each word of their names."""
    found: dict[str, list[Started]] = {}
    for started in started_by_launchers(codebase.project):
        for word in _words(started.name):
            found.setdefault(word, []).append(started)
    return found


def _spells(name: str, path: str, loader: str = "") -> bool:
    """From outside a suite, `api` doesn't mean `tests/api`."""
    words = _words(name)
    is_outside = _IN_A_SUITE.search(path) and not _IN_A_SUITE.search(loader)
    return _module_name(path) in words and not (is_outside and not _IN_A_SUITE.search("/".join([*words, ""])))


def _words(name: str) -> list[str]:
    return re.split(r"[./:]", name)


def _module_name(path: str) -> str:
    """The word by which an import or a command names the file."""
    directory, name = posixpath.split(path)
    stem = name.partition(".")[0]
    return posixpath.basename(directory) if directory and stem in (*_PACKAGE_FILES, "__main__") else stem


def _is_around(package: str, path: str) -> bool:
    directory, name = posixpath.split(package)
    return name.partition(".")[0] in _PACKAGE_FILES and path.startswith(f"{directory}/" if directory else "")
