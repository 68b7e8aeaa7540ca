"""Which Python files are tests, and which suite each belongs to."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

from chroma_lint.engine.codebase import Codebase
from chroma_lint.project.patterns import Patterns
from chroma_lint.proof.loads import LoadGraph
from chroma_lint.python.index.loads import PythonLoads
from chroma_lint.python.runners import unclaimed
from chroma_lint.python.runners.config import MANAGE, Config, parents
from chroma_lint.python.runners.doctests import Doctest, blocks_in, doctests_in
from chroma_lint.python.runners.layout import (
    has_test_definitions,
    is_among_examples,
    is_in_test_directory,
    is_test_support,
)
from chroma_lint.python.runners.left_out import imported_but_left_out
from chroma_lint.python.runners.plugins import installed_plugins, listed_plugins, star_imports
from chroma_lint.python.runners.unclaimed import Unclaimed
from chroma_lint.python.runners.walk import Walk, matches
from chroma_lint.python.semantics.finder import Finder

_RUN_BY_NAME = ("test.py", "tests.py")
_UNITTEST_FILES = "test*.py"
_DOCTESTS = "--doctest-modules"
_RUN_BLOCKS = ("--markdown-docs", "--codeblocks", "--phmdoctest", "--phmdoctest-docmod")


@dataclass
class Suite:
    config: Config
    modules: list[str] = field(default_factory=list)
    """In the order of collection."""
    conftests: list[str] = field(default_factory=list)
    """Those that a whole run loads."""
    startup: list[str] = field(default_factory=list)
    """The conftests that it loads before collection."""
    plugins: list[str] = field(default_factory=list)
    """With the other files that a conftest may take fixtures from."""
    also_loaded: list[str] = field(default_factory=list)
    """What the runner loads although no test imports it, such as the packages around the tests."""
    starts: list[str] = field(default_factory=list)
    """Where collection starts."""

    @property
    def support(self) -> list[str]:
        return [*self.plugins, *self.also_loaded]

    def position(self, path: str) -> tuple[int, list[str]]:
        """The key for the order of collection."""
        inside = (index for index, start in enumerate(self.starts) if f"{path}/".startswith(f"{start}/"))
        return next(inside, -1), collection_order(path)


class Discovery:
    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase
        self._walk = Walk(codebase)
        self._extra_tests = Patterns(codebase.settings.tests)

    @cached_property
    def suites(self) -> list[Suite]:
        suites: dict[tuple[str, str, str], Suite] = {}
        for path, group in self._groups.items():
            config = self._runner_for(path, group)
            key = config.directory, config.runner, group if config.runner == "pytest" else ""
            suites.setdefault(key, Suite(config)).modules.append(path)
        for (_, runner, group), suite in suites.items():
            self._complete(suite, is_default_run=runner == "pytest" and not group)
        return list(suites.values())

    @cached_property
    def _sources(self) -> list[str]:
        inner = tuple(f"{directory}/" for directory in self.codebase.project.subprojects)
        return sorted((p for p in self.codebase.sources("python") if not p.startswith(inner)), key=collection_order)

    @cached_property
    def _groups(self) -> dict[str, str]:
        """Every file that a runner collects, with what has to be named to run it: nothing, for a plain `pytest`."""
        groups = {path: self._group(self._walk.config_for(path), path) for path in self._sources}
        left = [path for path, group in groups.items() if group is None and self._is_for_unittest(path)]
        if left:
            # A module of shared cases runs with the tests that import it.
            imported = self._loaded_by([path for path, group in groups.items() if group is not None])
            groups.update({path: path for path in left if path not in imported})
        return {
            path: group or "" for path, group in groups.items() if group is not None or self._is_doctest_module(path)
        }

    def _complete(self, suite: Suite, *, is_default_run: bool) -> None:
        config = suite.config
        conftests = [path for path in self._sources if posixpath.basename(path) == "conftest.py"]
        needed = {path for module in suite.modules for path in self.conftests_of(module, config)}
        if is_default_run:
            walked = (p for p in conftests if self._walk.config_for(p) == config and self._walk.is_walked(config, p))
            needed.update(path for conftest in walked for path in self.conftests_of(conftest, config))
            suite.starts = self._walk.starts(config)
            suite.startup = list(dict.fromkeys(self._startup(config)))
        else:
            suite.startup = self.conftests_of(suite.modules[0], config)[:1]
        suite.conftests = [path for path in conftests if path in needed or path in suite.startup]
        suite.plugins = list(dict.fromkeys(self._plugins(suite)))
        suite.also_loaded = list(dict.fromkeys(self._also_loaded(suite)))
        if is_default_run and config.has_option(_DOCTESTS):
            others = (path for path in suite.modules if self._group(config, path) != "")
            suite.config = replace(config, doctest_modules=frozenset(others))

    @cached_property
    def unclaimed(self) -> list[Unclaimed]:
        codebase = self.codebase
        claimed = {path for suite in self.suites for path in self.files_of(suite)}
        found = list(unclaimed.of_other_runners(codebase))
        configs = [suite.config for suite in self.suites] or [self._walk.config_for("conftest.py")]
        found += (code for config in configs for code in self._text_doctests(config))
        # Without any tests, all code is checked by itself, which says more than that it may run.
        if self.suites or found:
            others = [path for path in self._sources if path not in claimed and not self._is_ruled_out(path)]
            if suspects := list(unclaimed.looking_like_tests(codebase, others)):
                imported = self._loaded_by(sorted(claimed))
                found += (code for code in suspects if code.path not in imported)
            found += unclaimed.named_by_configuration(codebase)
            loaded = cache(lambda: self._loaded_by(sorted(claimed)))
            found += (*unclaimed.imported_without_source(codebase, loaded), *imported_but_left_out(codebase, loaded))
            if runner := unclaimed.doctest_runner(codebase, [*sorted(claimed), *(code.path for code in found)]):
                followed = {p for suite in self.suites for p in suite.modules if suite.config.has_option(_DOCTESTS)}
                paths = [path for path in unclaimed.documents(codebase) if path not in followed]
                found += unclaimed.with_examples(codebase, paths, f"it has examples, and {runner} runs doctests")
        return [code for code in found if code.names is not None or code.path not in self._groups]

    def _is_ruled_out(self, path: str) -> bool:
        """Whether it has the name of one of pytest's tests, which the configuration leaves out."""
        config = self._walk.config_for(path)
        return self._walk.is_named_as_test(config, path) or self._is_never_entered(path)

    def _text_doctests(self, config: Config) -> Iterator[Unclaimed]:
        globs, starts = config.arguments("--doctest-glob") or ["test*.txt"], self._walk.starts(config)
        if any(option.startswith(("--nbmake", "--nbval")) for option in config.given_options):
            globs = [*globs, "*.ipynb"]
        if config.runner == "pytest" and config.allows_plugin("doctest"):
            texts = (path for path in self.codebase.project.files if not path.endswith(".py"))
            named = (path for path in texts if path in starts or any(matches(path, glob) for glob in globs))
            walked = [path for path in named if self._walk.is_walked(config, path)]
            yield from unclaimed.with_examples(self.codebase, walked, "pytest runs the code in it")
        if config.runner == "pytest" and any(map(config.has_option, _RUN_BLOCKS)):
            pages = (path for path in self.codebase.project.files if path.endswith((".md", ".mdx")))
            walked = [path for path in pages if self._walk.is_walked(config, path)]
            yield from unclaimed.with_examples(self.codebase, walked, "a plugin of pytest runs its code", blocks_in)

    def examples(self) -> Iterator[tuple[str, Doctest]]:
        """All that may run, each with its file."""
        yield from ((code.path, example) for code in self.unclaimed for example in code.examples)
        for suite in (each for each in self.suites if each.config.has_option(_DOCTESTS)):
            yield from ((path, example) for path in suite.modules for example in doctests_in(self.codebase, path))

    def _loaded_by(self, paths: list[str]) -> set[str]:
        return LoadGraph(self._sources, self.codebase.shared(PythonLoads)).below(paths)

    @cached_property
    def test_files(self) -> list[str]:
        """All that a runner may load by itself."""
        paths, sources = (
            [path for suite in self.suites for path in self.files_of(suite)],
            set(self.codebase.sources("python")),
        )
        paths += (path for code in self.unclaimed for path in (code.path, *code.imports) if path in sources)
        return [path for path in dict.fromkeys(paths) if not self.codebase.settings.all_code or self.is_test_code(path)]

    def files_of(self, suite: Suite) -> list[str]:
        return [*suite.conftests, *suite.modules, *suite.support]

    @cached_property
    def _test_code(self) -> frozenset[str]:
        paths = {code.path for code in self.unclaimed if code.is_test_code}
        for suite in self.suites:
            paths.update({*suite.conftests, *suite.modules, *suite.plugins} - suite.config.doctest_modules)
        return frozenset(paths)

    def is_test_code(self, path: str) -> bool:
        return path in self._test_code or is_in_test_directory(path) or is_test_support(path)

    def conftests_of(self, path: str, config: Config) -> list[str]:
        """Those that apply to a file, outermost first."""
        if config.runner != "pytest" or config.has_option("--noconftest"):
            return []
        top = config.within(next(iter(config.arguments("--confcutdir")), ""))
        directories = [directory for directory in parents(path) if len(directory) >= len(top) or top.startswith("..")]
        found = (posixpath.join(directory, "conftest.py") for directory in reversed(directories))
        return [conftest for conftest in found if conftest in self.codebase.files]

    def _plugins(self, suite: Suite) -> Iterator[str]:
        loads = self.codebase.shared(PythonLoads)
        for name in (*suite.config.arguments("-p"), *installed_plugins(self.codebase, suite.config)):
            yield from loads.module(name, "")
        for path in suite.conftests:
            names, computes_others = listed_plugins(self.codebase, path)
            yield from (found for name in names for found in loads.module(name, ""))
            if computes_others:
                yield from filter(self._defines_fixtures, self._sources)
            for name in star_imports(self.codebase, path):
                yield from filter(self._defines_fixtures, loads.module(name, path))

    def _defines_fixtures(self, path: str) -> bool:
        """Conftests and test modules don't count."""
        if path in self._groups or posixpath.basename(path) == "conftest.py":
            return False
        unit = self.codebase.unit(path) if self.codebase.spells(path, "fixture") else None
        return unit is not None and any(each.kind == "function" and "fixture" in each.mentions for each in unit.outline)

    def _also_loaded(self, suite: Suite) -> Iterator[str]:
        config, loads = suite.config, self.codebase.shared(PythonLoads)
        for directory in dict.fromkeys(directory for path in suite.modules for directory in parents(path)):
            package = posixpath.join(directory, "__init__.py")
            if len(directory) >= len(config.directory) and package in self.codebase.files:
                yield from [package] if self.codebase.content(package) else []
        if config.runner == "django":
            yield config.within(MANAGE)
        for name in (*config.arguments("--ds"), *config.words("DJANGO_SETTINGS_MODULE"), *config.modules_of_warnings):
            yield from loads.imported(name, config.path)
        for path in suite.modules if config.has_option(_DOCTESTS) else ():
            names = (name for doctest in doctests_in(self.codebase, path) for name in doctest.imports)
            yield from (file for name in names for file in loads.imported(name, path))

    def _runner_for(self, path: str, group: str) -> Config:
        """pytest, unless nothing says that the file is pytest's and another runner finds it."""
        config = self._walk.config_for(path)
        is_configured = bool(config.path) or "pytest" in self.codebase.shared(Finder).dependencies
        is_pytests = self._walk.is_named_as_test(config, path) or path in self._walk.starts(config)
        if (is_configured and (is_pytests or not group)) or not matches(path, _UNITTEST_FILES):
            return config
        if self.conftests_of(path, config) or "pytest" in self.codebase.scan(path).imports:
            return config
        for directory in parents(path):
            manage = posixpath.join(directory, MANAGE)
            if manage in self.codebase.files and self.codebase.spells(manage, "DJANGO_SETTINGS_MODULE"):
                return Config(directory, runner="django")
        if is_pytests or posixpath.basename(path) in _RUN_BY_NAME or self._extra_tests.covers(path):
            return config
        return Config(config.directory, options={"pythonpath": config.words("pythonpath")}, runner="unittest")

    def _group(self, config: Config, path: str) -> str | None:
        """Empty for a file that a plain `pytest` collects; else what has to be named to run it; None if no test."""
        name = posixpath.basename(path)
        is_named_so = self._walk.is_named_as_test(config, path)
        if (
            (is_named_so or path in self._walk.starts(config))
            and name != "conftest.py"
            and self._walk.is_walked(config, path)
        ):
            return ""
        relative = path[len(config.directory) :].lstrip("/")
        if self._extra_tests.covers(path) and name not in ("conftest.py", "__init__.py"):
            return posixpath.dirname(path) or "."
        if is_among_examples(relative):
            return None
        if name in _RUN_BY_NAME:
            is_library = (
                self.codebase.is_file(posixpath.join(posixpath.dirname(path), "__init__.py")) and name == "test.py"
            )
            is_settings = posixpath.basename(posixpath.dirname(path)) in ("settings", "config")
            return None if (is_library or is_settings) and not self._uses_a_runner(path) else path
        # A list of test paths may be stale, and a suite may be left out of the default run only.
        if is_named_so and not self._is_never_entered(path):
            is_test = is_in_test_directory(relative) or self._uses_a_runner(path)
            return (posixpath.dirname(path) or ".") if is_test else None
        return None

    def _is_for_unittest(self, path: str) -> bool:
        """Whether `unittest discover` or Django finds tests in it."""
        if not matches(path, _UNITTEST_FILES) or is_among_examples(path) or self._is_never_entered(path):
            return False
        unit = self.codebase.unit(path)
        derives = unit is not None and any(each.kind == "class" and len(each.mentions) > 1 for each in unit.outline)
        return derives and has_test_definitions(self.codebase, path) and not self._is_ruled_out(path)

    def _is_doctest_module(self, path: str) -> bool:
        config, name = self._walk.config_for(path), posixpath.basename(path)
        if not config.has_option(_DOCTESTS) or name in ("__main__.py", "conftest.py"):
            return False
        is_installer = name == "setup.py" and self.codebase.spells_any(path, ("setuptools", "distutils"))
        return not is_installer and self._walk.is_walked(config, path)

    def _uses_a_runner(self, path: str) -> bool:
        imports = self.codebase.scan(path).imports
        return any(name in ("pytest", "unittest", "django.test") for name in imports)

    def _is_never_entered(self, path: str) -> bool:
        return any(name.startswith(".") or name in ("build", "dist") for name in path.split("/")[:-1])

    def _startup(self, config: Config) -> Iterator[str]:
        for start in self._walk.starts(config):
            yield from self.conftests_of(posixpath.join(start, "conftest.py"), config)
            for name in self.codebase.listing.get(start, ()):
                path = posixpath.join(start, name, "conftest.py")
                if name.startswith("test") and path in self.conftests_of(path, config):
                    yield path


def collection_order(path: str) -> list[str]:
    """Files and directories are sorted together, and a conftest loads as its directory is entered."""
    return ["" if name == "conftest.py" else name for name in path.split("/")]


def packages_above(codebase: Codebase, directory: str, root: str) -> list[str]:
    """The `__init__.py` of each directory between pytest's root and this one, outermost first."""
    steps = directory.split("/")
    above = ("/".join(steps[:count]) for count in range(len(root.split("/")) + 1 if root else 1, len(steps)))
    return [path for each in above if codebase.is_file(path := f"{each}/__init__.py")]
