"""JavaScript and TypeScript, for the analysis."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from chroma_lint.engine.codebase import Codebase
from chroma_lint.javascript.index.left_out import with_ways_through_left_out
from chroma_lint.javascript.index.linker import JavaScriptLinker
from chroma_lint.javascript.plugin import JavaScriptPlugin
from chroma_lint.javascript.runners.confines import Confines
from chroma_lint.javascript.runners.launches import Launch
from chroma_lint.javascript.runners.program import JavaScriptProgram
from chroma_lint.javascript.runners.repeats import ways_to_run, without_repeats
from chroma_lint.javascript.runners.session import Session
from chroma_lint.javascript.runners.starting import JavaScriptStarting
from chroma_lint.javascript.runners.suites import Suites
from chroma_lint.javascript.runners.worker import reuses_process
from chroma_lint.proof.driver import Driver
from chroma_lint.proof.ecosystem import Program
from chroma_lint.proof.linker import Linker
from chroma_lint.proof.other_language import Starting
from chroma_lint.proof.records import SET_UP, Job
from chroma_lint.proof.run import Run
from chroma_lint.proof.sites import Site
from chroma_lint.proof.stub_events import StubEvent
from chroma_lint.results import Place, World

_GLOBAL_OBJECT = ("global", "globalThis", "this", "window", "self")


class JavaScriptEcosystem:
    language = "javascript"
    opens_directories = False
    can_replay = can_glance = False

    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase
        self._suites = codebase.shared(Suites)
        self._plugin = codebase.shared(JavaScriptPlugin)
        self.linker: Linker = JavaScriptLinker(codebase, self._suites.loads, self.is_test_code)
        self._confines = Confines(codebase, self._suites.loads, self._suites.graph)
        self.starting: Starting = JavaScriptStarting(codebase)
        self.sets_up_by_calls = True

    @property
    def has_tests(self) -> bool:
        return self._suites.exist

    def loads(self, path: str) -> Iterable[str]:
        return (*self._suites.graph.loaded_by(path), *self._loaded_for.get(path, ()))

    @cached_property
    def _loaded_for(self) -> dict[str, list[str]]:
        """What a runner loads on a file's behalf: a configuration's servers, and set-up files that make globals."""
        suites, found = self._suites, dict[str, list[str]]()
        for suite in suites.deliberate:
            support = suites.support_of(suite.launch)
            sharing = [path for path in support if self.codebase.scan(path).names.has_any(_GLOBAL_OBJECT)]
            for path in suite.files:
                found.setdefault(path, []).extend(sharing)
            found.setdefault(suite.launch.config or "", []).extend(suites.servers_of(suite.launch))
        return found

    def may_be_loaded_by_name(self, path: str) -> bool:
        return self._suites.loads.may_be_loaded_by_name(path)

    def census(self) -> Sequence[Site]:
        return self._sites

    @cached_property
    def _sites(self) -> Sequence[Site]:
        return with_ways_through_left_out(self.codebase, self._suites.loads, self._suites.graph, self._plugin.census())

    def may_hold_site(self, path: str) -> bool:
        return self._plugin.may_hold_site(path)

    def is_test_code(self, path: str) -> bool:
        return self._suites.is_test_code(path)

    def test_files(self) -> Sequence[str]:
        return self._test_files

    @cached_property
    def _test_files(self) -> Sequence[str]:
        suites = self._suites
        if not self._plugin.census() and not self._plugin.administration():
            return suites.evident  # Nothing will be run, so no configuration has to be read.
        launches = {suite.launch for suite in (*suites.deliberate, *suites.plain)}
        return sorted(set(suites.files).union(*map(suites.support_of, launches)))

    def test_jobs(self, world: World) -> list[Job]:
        suites, jobs = self._suites, []
        for suite in without_repeats(self.codebase, suites.plain if world == "bare" else suites.deliberate):
            launch = suite.launch
            support = (*suites.support_of(launch), *suites.servers_of(launch))
            is_shared = any("shared" in lane.switches for lane in suites.lanes(launch))
            batches = [tuple(sorted(suite.files))] if is_shared else [(path,) for path in sorted(suite.files)]
            for files in filter(None, batches):
                is_reused = any(reuses_process(launch, lane) for lane in suites.lanes(launch))
                process = "" if is_reused else files[0]
                jobs.append(Job("tests", files, support, f"{launch!r}\n{process}", can_be_ordered=True))
        return jobs

    def run_tests(self, run: Run, job: Job) -> int:
        support = run.reach.within(job.support)
        with run.recording(SET_UP, support | run.reach.within(job.files)) as set_up:
            run.keep(set_up)
            launch = self._launches[job.suite.partition("\n")[0]]
            return Session(run, launch, job.passed).go(job, support, self._confines)

    def must_run(self, job: Job) -> bool:
        return False

    def given_new_directories(self, places: Iterable[Place], leaves: Collection[str]) -> set[Place]:
        """Its clients open no directory."""
        return set()

    def count_tests(self, job: Job) -> int:
        units = filter(None, map(self.codebase.unit, job.files))
        return sum(definition.facts.tests for unit in units for definition in unit.outline)

    @cached_property
    def _launches(self) -> dict[str, Launch]:
        return {repr(suite.launch): suite.launch for suite in (*self._suites.deliberate, *self._suites.plain)}

    @cached_property
    def depends_on_launch(self) -> bool:
        """Whether a plain start runs some test in another way than the scripts and configurations do."""
        if not self._plugin.census():
            return False
        meant = {way for suite in self._suites.deliberate for way in ways_to_run(self.codebase, suite).values()}
        return not all(meant.issuperset(ways_to_run(self.codebase, suite).values()) for suite in self._suites.plain)

    def stub_events(self, flag_word: str) -> Sequence[StubEvent]:
        return ()

    def program(self, driver: Driver) -> Program:
        return JavaScriptProgram(driver)
