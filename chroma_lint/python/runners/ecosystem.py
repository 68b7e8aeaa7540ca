"""Python, for the analysis."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from chroma_lint.engine.codebase import Codebase
from chroma_lint.proof.driver import Driver
from chroma_lint.proof.ecosystem import Program
from chroma_lint.proof.linker import Linker
from chroma_lint.proof.other_language import Starting
from chroma_lint.proof.records import Job
from chroma_lint.proof.run import Run
from chroma_lint.proof.sites import Site
from chroma_lint.proof.stub_events import StubEvent
from chroma_lint.python.index.linker import PythonLinker
from chroma_lint.python.index.loads import PythonLoads
from chroma_lint.python.index.naming_places import NamingPlaces
from chroma_lint.python.index.texts import Texts
from chroma_lint.python.plugin import PythonPlugin
from chroma_lint.python.runners.config import parents
from chroma_lint.python.runners.discovery import Discovery, Suite
from chroma_lint.python.runners.new_directories import NewDirectories
from chroma_lint.python.runners.program import PythonProgram
from chroma_lint.python.runners.schedule import run_job
from chroma_lint.python.runners.starting import PythonStarting
from chroma_lint.python.runners.unclaimed import Unclaimed, note_unclaimed
from chroma_lint.python.stubs.survey import stub_events
from chroma_lint.results import Place, World

_MAY_NAME_MODULES = (".py", ".json", ".yaml", ".yml", ".toml", ".cfg", ".ini")


class PythonEcosystem:
    language = "python"
    depends_on_launch = False
    can_replay = can_glance = opens_directories = True

    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase
        self._plugin = codebase.shared(PythonPlugin)
        self._discovery = Discovery(codebase)
        self.linker: Linker = PythonLinker(codebase, self.is_test_code)
        self.starting: Starting = PythonStarting(codebase)
        self.sets_up_by_calls = False

    @property
    def has_tests(self) -> bool:
        return bool(self.test_files())

    def loads(self, path: str) -> Iterable[str]:
        return self.codebase.shared(PythonLoads)(path)

    def may_be_loaded_by_name(self, path: str) -> bool:
        codebase, (directory, name) = self.codebase, posixpath.split(path)
        if not name.endswith(".py") or codebase.is_file(posixpath.join(directory, "__init__.py")):
            return True
        stem = name.partition(".")[0]
        spelling = (other for other in self._may_name_modules if other != path and codebase.spells(other, stem))
        return any(not other.endswith(".py") or self._mentions(other, stem) for other in spelling)

    @cached_property
    def _may_name_modules(self) -> list[str]:
        """Other text counts only if the tests name it."""
        codebase, files = self.codebase, self.codebase.project.files
        tests = filter(self.is_test_code, codebase.sources("python"))
        started = sorted({file for path in tests for _, file in codebase.shared(Texts).files_named_in(path)})
        return [*(each for each in files if each.endswith(_MAY_NAME_MODULES) or "akefile" in each), *started]

    def _mentions(self, path: str, stem: str) -> bool:
        """Outside its comments and docstrings."""
        unit, words = self.codebase.unit(path), set(re.findall(r"\w+", stem))
        return unit is None or any(words <= each.mentions for each in unit.outline)

    def census(self) -> Sequence[Site]:
        sites = self._plugin.census((path, example.code) for path, example in self._discovery.examples())
        return self.codebase.shared(NamingPlaces).added_to(sites)

    def may_hold_site(self, path: str) -> bool:
        return self._plugin.may_hold_site(path)

    def is_test_code(self, path: str) -> bool:
        return self._discovery.is_test_code(path)

    def test_files(self) -> Sequence[str]:
        return self._discovery.test_files

    def test_jobs(self, world: World) -> list[Job]:
        jobs = []
        for key, suite in self._suites.items():
            chains = {path: self._discovery.conftests_of(path, suite.config) for path in suite.modules}
            served = {conftest for chain in chains.values() for conftest in chain}
            lone = (conftest for conftest in suite.conftests if conftest not in served)
            chains.update((conftest, self._discovery.conftests_of(conftest, suite.config)) for conftest in lone)
            first_with = {tuple(chain): path for path, chain in reversed(chains.items())}
            for path, chain in chains.items():
                packages = (f"{directory}/__init__.py" for directory in parents(path))
                support = (*chain, *suite.support, *filter(self.codebase.is_file, packages))
                job = Job("tests", (path,), tuple(dict.fromkeys(support)), key, can_be_ordered=True)
                jobs.append(replace(job, ends_run=first_with[tuple(chain)] == path))
        return [
            *jobs,
            *(
                Job("tests", (each.path,), each.imports, key, takes_no_steps=True)
                for key, each in self._unclaimed.items()
            ),
        ]

    def run_tests(self, run: Run, job: Job) -> int:
        if job.suite in self._unclaimed:
            note_unclaimed(run, self._unclaimed[job.suite])
            return 0
        return run_job(run, job, self._suites[job.suite], self._discovery)

    def must_run(self, job: Job) -> bool:
        suite = self._suites.get(job.suite)
        return (
            suite is None
            or job.files[0] in suite.config.doctest_modules
            or not job.files[0].endswith(".py")
            or self.codebase.spells_any(job.files[0], (">>>", "pytest_plugins"))
        )

    def given_new_directories(self, places: Iterable[Place], leaves: Collection[str]) -> set[Place]:
        tests = {*self.test_files(), *filter(self.is_test_code, self.codebase.sources("python"))}
        directories = NewDirectories(self.codebase, sorted(tests.difference(leaves)), leaves)
        return {place for place in places if place.path in tests and directories.is_only_argument(place)}

    def count_tests(self, job: Job) -> int:
        unit = self.codebase.unit(job.files[0])
        return sum(
            each.kind in ("function", "method") and each.defines[0].startswith("test")
            for each in (unit.outline if unit else ())
        )

    @cached_property
    def _suites(self) -> dict[str, Suite]:
        """Each under a key that changes with its configuration."""
        suites = self._discovery.suites
        described = ((each.config, sorted(each.config.doctest_modules), each.startup, each.starts) for each in suites)
        keys = (repr((replace(config, doctest_modules=frozenset()), *more)) for config, *more in described)
        return {f"{position} {key}": suite for position, (key, suite) in enumerate(zip(keys, suites, strict=True))}

    @cached_property
    def _unclaimed(self) -> dict[str, Unclaimed]:
        return {repr((each.path, each.why, sorted(each.names or ()))): each for each in self._discovery.unclaimed}

    def stub_events(self, flag_word: str) -> Sequence[StubEvent]:
        return stub_events(self.codebase, self._discovery, flag_word)

    def program(self, driver: Driver) -> Program:
        return PythonProgram(driver)
