"""Which Python files are tests, and which suite each belongs to."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property

from chroma_lint.engine.codebase import Codebase
from chroma_lint.project.patterns import Patterns
from chroma_lint.python.index.loads import PythonLoads
from chroma_lint.python.runners.config import CONFIG_FILES, Config, read_config
from chroma_lint.python.runners.plugins import installed_plugins

_TEST_DIRECTORY = re.compile(r"(^|/)(tests?|__tests__|[\w.]+[-_]tests?|tests?[-_][\w.-]+)/")
_NOT_A_SUITE = re.compile(r"(^|/)(scripts?|examples?|tools?|docs?|samples?|demos?|archived?|templates?)/")
_RUN_BY_NAME = ("test.py", "tests.py")
_PLUGIN_LIST = re.compile(rb"pytest_plugins\b[^\n\[(]*(?:\[[^\]]*|\([^)]*)?")
_STAR_IMPORT = re.compile(rb"from ([\w.]+) import \*")
_FIXTURE = re.compile(rb"@(pytest\w*\.)?fixture\b")
_NAMED_FOR_PYTEST = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|conftest)\.py$")
_TEST_SUPPORT = re.compile(r"(^|/)(conftest|testing|test_?(utils|helpers|support))(\.py$|/)")


@dataclass
class Suite:
    config: Config
    modules: list[str] = field(default_factory=list)
    """In the order of collection."""
    conftests: list[str] = field(default_factory=list)
    """Those that a whole run loads."""
    startup: list[str] = field(default_factory=list)
    """The conftests that it loads before collection."""
    support: list[str] = field(default_factory=list)
    """The plugins, and the other files that a conftest may take fixtures from."""
    starts: list[str] = field(default_factory=list)
    """Where collection starts."""

    def position(self, path: str) -> tuple[int, list[str]]:
        """The key for the order of collection."""
        inside = (index for index, start in enumerate(self.starts) if f"{path}/".startswith(f"{start}/"))
        return next(inside, -1), collection_order(path)


class Discovery:
    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase
        self._configs: dict[str, Config | None] = {}
        self._extra_tests = Patterns(codebase.settings.tests)

    @cached_property
    def suites(self) -> list[Suite]:
        suites: dict[tuple[str, str], Suite] = {}
        sources = sorted(self.codebase.sources("python"), key=collection_order)
        for path in sources:
            config = self._config_for(path)
            if (group := self._group(config, path)) is not None:
                suites.setdefault((config.directory, group), Suite(config)).modules.append(path)
        conftests = [path for path in sources if posixpath.basename(path) == "conftest.py"]
        for (_, group), suite in suites.items():
            config = suite.config
            needed = {path for module in suite.modules for path in self.conftests_of(module, config)}
            if group:
                suite.startup = self.conftests_of(suite.modules[0], config)[:1]
            else:
                needed.update(p for p in conftests if self._config_for(p) == config and self._is_walked(config, p))
                suite.startup = list(dict.fromkeys(self._startup(config)))
            suite.conftests = [path for path in conftests if path in needed or path in suite.startup]
            suite.starts = [] if group else self._starts(config)
            suite.support = list(dict.fromkeys(self._support(suite)))
        return list(suites.values())

    @cached_property
    def test_files(self) -> list[str]:
        return list(dict.fromkeys(path for suite in self.suites for path in self.files_of(suite)))

    def files_of(self, suite: Suite) -> list[str]:
        return [*suite.conftests, *suite.modules, *suite.support]

    @cached_property
    def _test_file_set(self) -> frozenset[str]:
        return frozenset(self.test_files)

    def is_test_code(self, path: str) -> bool:
        return path in self._test_file_set or bool(_TEST_DIRECTORY.search(path) or _TEST_SUPPORT.search(path))

    def conftests_of(self, path: str, config: Config) -> list[str]:
        """Those that apply to a file, outermost first."""
        directories = [directory for directory in _parents(path) if len(directory) >= len(config.directory)]
        found = (posixpath.join(directory, "conftest.py") for directory in reversed(directories))
        return [conftest for conftest in found if conftest in self.codebase.files]

    def _support(self, suite: Suite) -> Iterator[str]:
        loads = self.codebase.shared(PythonLoads)
        for name in (*suite.config.arguments("-p"), *installed_plugins(self.codebase, suite.config)):
            yield from loads.module(name, "")
        for path in suite.conftests:
            content = self.codebase.content(path)
            if listed := _PLUGIN_LIST.search(content):
                names = re.findall(r"""["']([\w.]+)["']""", listed[0].decode(errors="replace"))
                yield from (found for name in names for found in loads.module(name, ""))
                if re.search(rb"\bfor\b|[+*]|glob", listed[0]):
                    yield from self._fixture_files
            for name in _STAR_IMPORT.findall(content):
                yield from (found for found in loads.module(name.decode(), path) if found in self._fixture_files)

    @cached_property
    def _fixture_files(self) -> list[str]:
        """Those that define fixtures, other than conftests and test modules."""
        others = (path for path in self.codebase.sources("python") if not _NAMED_FOR_PYTEST.search(path))
        return [path for path in others if _FIXTURE.search(self.codebase.content(path))]

    def _config_for(self, path: str) -> Config:
        for directory in _parents(path):
            if directory not in self._configs:
                has_file = any(name in CONFIG_FILES for name in self.codebase.listing.get(directory, ()))
                self._configs[directory] = read_config(self.codebase, directory) if has_file else None
            if (config := self._configs[directory]) is not None:
                return config
        packaged = (d for d in _parents(path) if {"pyproject.toml", "setup.py"}.intersection(self.codebase.listing[d]))
        return Config(next(packaged, ""))

    def _group(self, config: Config, path: str) -> str | None:
        """Empty for a file that a plain `pytest` collects; else what has to be named to run it; None if no test."""
        name = posixpath.basename(path)
        is_named_so = any(_matches(path, pattern) for pattern in config.words("python_files"))
        if is_named_so and name != "conftest.py" and self._is_walked(config, path):
            return ""
        relative = path[len(config.directory) :].lstrip("/")
        if self._extra_tests.covers(path) and name not in ("conftest.py", "__init__.py"):
            return posixpath.dirname(path) or "."
        if _NOT_A_SUITE.search(relative):
            return None
        if name in _RUN_BY_NAME:
            is_library = (
                self.codebase.is_file(posixpath.join(posixpath.dirname(path), "__init__.py")) and name == "test.py"
            )
            is_settings = posixpath.basename(posixpath.dirname(path)) in ("settings", "config")
            return None if (is_library or is_settings) and not self._uses_a_runner(path) else path
        # A list of test paths may be stale, and a suite may be left out of the default run only.
        if is_named_so and not self._is_never_entered(config, path):
            in_tests = _TEST_DIRECTORY.search(relative)
            if in_tests or self._uses_a_runner(path):
                return posixpath.dirname(path) or "."
        return None

    def _uses_a_runner(self, path: str) -> bool:
        imports = self.codebase.scan(path).imports
        return any(name in ("pytest", "unittest", "django.test") for name in imports)

    def _is_never_entered(self, config: Config, path: str) -> bool:
        return any(name.startswith(".") or name in ("build", "dist") for name in path.split("/")[:-1])

    def _is_walked(self, config: Config, path: str) -> bool:
        """Whether a plain `pytest` gets to the file."""
        ignored = [config.within(each) for each in config.arguments("--ignore")]
        globs = [config.within(each) for each in config.arguments("--ignore-glob")]
        if any(f"{path}/".startswith(f"{each}/") for each in ignored) or any(fnmatchcase(path, glob) for glob in globs):
            return False
        for start in self._starts(config):
            if not start or f"{path}/".startswith(f"{start}/"):
                entered = [directory for directory in _parents(path) if len(directory) > len(start)]
                if not any(_matches(d, pattern) for d in entered for pattern in config.words("norecursedirs")):
                    return True
        return False

    def _starts(self, config: Config) -> list[str]:
        found: list[str] = []
        for pattern in config.paths("testpaths"):
            if any(letter in pattern for letter in "*?["):
                found += [path for path in self.codebase.listing if fnmatchcase(path, pattern)]
            elif self.codebase.is_directory(pattern) or self.codebase.is_file(pattern):
                found.append(self.codebase.follow(pattern))
        return found or [config.directory]

    def _startup(self, config: Config) -> Iterator[str]:
        for start in self._starts(config):
            yield from self.conftests_of(posixpath.join(start, "conftest.py"), config)
            for name in self.codebase.listing.get(start, ()):
                path = posixpath.join(start, name, "conftest.py")
                if name.startswith("test") and path in self.codebase.files:
                    yield path


def collection_order(path: str) -> list[str]:
    """Files and directories are sorted together, and a conftest loads as its directory is entered."""
    return ["" if name == "conftest.py" else name for name in path.split("/")]


def _parents(path: str) -> Iterator[str]:
    while path:
        path = path.rpartition("/")[0]
        yield path


def _matches(path: str, pattern: str) -> bool:
    return fnmatchcase(f"/{path}", f"*/{pattern}") if "/" in pattern else fnmatchcase(path.rpartition("/")[2], pattern)


def packages_above(codebase: Codebase, directory: str, root: str) -> list[str]:
    """The `__init__.py` of each directory between pytest's root and this one, outermost first."""
    steps = directory.split("/")
    above = ("/".join(steps[:count]) for count in range(len(root.split("/")) + 1 if root else 1, len(steps)))
    return [path for each in above if codebase.is_file(path := f"{each}/__init__.py")]
