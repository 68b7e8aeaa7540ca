"""The runs of each suite that the rules about stubs need, and what they show."""

from __future__ import annotations

import gc
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property

from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.deep_stack import age_everything
from chroma_lint.proof.reach import BlindGraph
from chroma_lint.proof.run import Run
from chroma_lint.proof.stub_events import (
    BrokenImport,
    Guard,
    GuardOutcome,
    StepsRanOut,
    Stub,
    StubEvent,
    StubLeftBehind,
    Unfinished,
    UnreadFile,
    in_doubt,
    of_a_startup_file,
)
from chroma_lint.python.runners.discovery import Discovery, Suite
from chroma_lint.python.runners.session import Session
from chroma_lint.python.semantics.finder import Finder
from chroma_lint.python.stubs.driver import StubDriver
from chroma_lint.python.stubs.facts import STUBBING, StubFacts
from chroma_lint.python.stubs.first_look import FirstLook
from chroma_lint.python.stubs.guard_watch import GuardWatch
from chroma_lint.python.stubs.installed_watch import InstalledWatch, Meeting
from chroma_lint.python.stubs.language import AbridgedPython
from chroma_lint.python.stubs.late_imports import HiddenImporters, ImporterIndex
from chroma_lint.python.stubs.memory import Memory
from chroma_lint.python.stubs.own_directories import OwnDirectories
from chroma_lint.python.stubs.parts import Effect, Part
from chroma_lint.python.stubs.startup_files import lies_in
from chroma_lint.python.stubs.whole_run import Reconnaissance, WholeRun, admits_none
from chroma_lint.results import Place
from chroma_lint.system.process import Circumstances

_STEPS_FOR_A_RUN, _STEPS_FOR_A_FILE = 1_000_000, 500
"""A run has the first, and the second for each test file of the suite."""
_RUNS_FOR_A_SUITE = 3
"""Its runs together have the steps of so many. Once those are spent, each further one gets a tenth of its own."""
_STEPS_WORTH_COLLECTING = 300_000
_PARTS_FOR_A_DOUBTFUL_STUB = 100
"""Following more would take the steps for calls from the stubs that are surely there."""
_STEPS_FOR_BLAME = 100_000
"""For finding out which of several stubs costs a test. After that the likeliest is named."""


def stub_events(codebase: Codebase, discovery: Discovery, flag_word: str) -> list[StubEvent]:
    project = FirstLook(codebase, discovery)
    if not project.has_stubs:
        return []
    age_everything()
    memory = codebase.store and Memory(codebase.store, project, flag_word)
    events: list[StubEvent] = []
    for position, suite in enumerate(discovery.suites):
        found = memory.recall(position) if memory else None
        if found is None:
            # With facts of its own, a suite's result doesn't depend on which others were run.
            facts, unreadable = StubFacts(project), set(codebase.unreadable)
            found = [*_SuiteSurvey(facts, suite, flag_word).events(), *_from_startup_files(facts, suite, flag_word)]
            if memory and facts.interpreted.issuperset(codebase.unreadable.keys() - unreadable):
                memory.keep(position, found, facts)
        events += found
    if memory:
        memory.save()
    return events


def _from_startup_files(facts: StubFacts, suite: Suite, flag_word: str) -> Iterator[StubEvent]:
    """Whether Python finds a `sitecustomize` hangs on the machine, so its stubs get runs of their own."""
    for path, is_on_the_path in facts.project.startup_files.items():
        may_be_found = is_on_the_path or lies_in(path, suite.config.directory)
        if may_be_found and any(facts.effects(part) & Effect.WRITES for part in facts.graph.parts(path)):
            first = replace(suite, modules=suite.modules[:1])
            names = _SuiteSurvey(facts, first, flag_word, path).names_stubbed_at_startup()
            modules = facts.modules_that_ask_for(suite, names) if names else []
            if modules or (names and "CHR104" in facts.codebase.settings.enable):
                survey = _SuiteSurvey(facts, replace(suite, modules=modules or first.modules), flag_word, path)
                yield from of_a_startup_file(survey.events())


class _SuiteSurvey:
    def __init__(self, facts: StubFacts, suite: Suite, flag_word: str, startup_file: str = "") -> None:
        self.facts, self.suite, self.flag_word, self._startup_file = facts, suite, flag_word, startup_file
        self.settings = facts.codebase.settings
        self.followed = facts.files_to_follow(suite) | (facts.files_needed_by(startup_file) if startup_file else set())
        self.hidden = HiddenImporters()
        self._unread: dict[str, UnreadFile] = {}
        self._unfinished: dict[Place, Unfinished] = {}
        self._allowance = _STEPS_FOR_A_RUN + _STEPS_FOR_A_FILE * len(suite.modules)
        self._steps_left = _RUNS_FOR_A_SUITE * self._allowance
        self._has_sought_under_patches = False
        self._stops: set[str] = set()
        """The files in which a run's steps ran out."""

    def events(self) -> Iterator[StubEvent]:
        effects = {path: self.facts.effects_in(path) for path in self.facts.files_around(self.suite)}
        has_others = self.facts.project.has_stand_ins or self._startup_file
        if not has_others and not any(found & STUBBING for found in effects.values()):
            return
        has_guards = any(found & Effect.SKIPS for found in effects.values())
        may_leak = any(effects[path] & STUBBING for path in self.suite.modules) or "CHR104" in self.settings.enable
        if has_guards or may_leak or OwnDirectories(self.facts.project, self.suite).hold_a_stand_in():
            yield from self._judge(has_guards=has_guards)
        if self._stops:
            yield StepsRanOut(min(self._stops, key=self.suite.position))
        yield from self._unread.values()
        yield from self._unfinished.values()

    def names_stubbed_at_startup(self) -> set[str]:
        session, py = self._session()
        run = WholeRun(session, GuardWatch(py, self.facts, self.followed))
        run.start_python(self._startup_file)
        run.watch.suppliers.look_ahead(run.rehearse)
        self.facts.interpreted.update(self.followed)
        return {stub.name for stub in run.watch.ever_installed}

    def _judge(self, *, has_guards: bool) -> list[StubEvent]:
        if has_guards:
            self._scout()
        self._drop_garbage()
        run, watch = self._settled()
        events: list[StubEvent] = []
        outcomes: list[GuardOutcome] = []
        if has_guards:
            left_behind, outcomes = self._with_any_missing()
            events += left_behind
        lost = list(self._lost_tests(run, watch))
        events += (*self._unless_refuted(_unless_lost(outcomes, lost, run), watch), *self._left_behind(run), *lost)
        events += (
            *watch.receptions.received.values(),
            *watch.receptions.perhaps_received.values(),
            *_broken_imports(run, watch),
        )
        events += self._unfollowed(run, watch)
        rivals = self._perhaps_forestalled(watch, run.left_behind)
        return [in_doubt(event, rivals) for event in events]

    def _scout(self) -> None:
        """A quick run finds what has to be followed, so that the costly one seldom repeats."""

        run = self._reconnaissance()
        run.is_outdated = self._seek_early_importers
        self._finish(run, self.suite.modules, self._allowance // 3)
        if self._seek_early_importers(run) or run.has_left_out_its_tests:
            run = self._reconnaissance()
            self._drop_garbage()
            self._seek_early_importers(self._finish(run, self.suite.modules, self._allowance // 3))
        self._seek_late_importers(run)

    def _drop_garbage(self) -> None:
        """A finished run is full of cycles, and the collector seldom comes by itself."""
        if self._steps_left < _RUNS_FOR_A_SUITE * self._allowance - _STEPS_WORTH_COLLECTING:
            gc.collect(1)

    def _settled(self) -> tuple[WholeRun, InstalledWatch]:
        """A run with every package installed, repeated until it has followed all that may import its stubs."""
        while True:
            run, watch = self._installed(self.suite.modules)
            if run.stopped_at or not (self._seek_early_importers(run) or self._seek_late_importers(run)):
                break
            if self._steps_left < self._allowance:
                self._stops.add(self.suite.modules[0])
                break
        self._note_failures(run)
        return run, watch

    def _with_any_missing(self) -> tuple[list[StubLeftBehind], list[GuardOutcome]]:
        session, py = self._session()
        run = self._finish(WholeRun(session, GuardWatch(py, self.facts, self.followed)), self.suite.modules)
        self._note_failures(run)
        return [StubLeftBehind(stub, "none") for stub in run.left_behind], run.watch.events

    def _unfollowed(self, run: WholeRun, watch: InstalledWatch) -> list[StepsRanOut]:
        received = {key for key, _ in watch.receptions.received}
        exposed = {stub for stub, holder in run.unfollowed if self.hidden.of_stubs.get(holder or stub.name)}
        stubs = (stub for stub in dict.fromkeys(watch.ever_installed) if stub in exposed and stub.key not in received)
        patched = (StepsRanOut(stub.test_module, stub) for stub in watch.patches_not_followed)
        passed = {stub for stub, holder in run.passed_by if not holder and stub.name in self.hidden.too_many}
        doubtful = (StepsRanOut(stub.test_module, stub) for stub in watch.ever_installed if stub in passed)
        return [*(StepsRanOut(watch.calls_dropped_at, stub) for stub in stubs), *patched, *doubtful]

    def _note_failures(self, run: WholeRun) -> None:
        """One that a stub is known to cause has a finding of its own."""
        received = run.watch.receptions.received.values() if isinstance(run.watch, InstalledWatch) else ()
        for path in sorted(set(run.failed) - {each.receiver for each in received if each.failure}):
            reason = "it seems to fail, and no test below it would then run"
            remedy = "If it doesn't fail, please report this as a bug."
            self._unfinished.setdefault(Place(path, 1), Unfinished(path, Place(path, 1), reason, remedy))

    def _session(self) -> tuple[Session, AbridgedPython]:
        codebase, discovery = self.facts.codebase, self.facts.discovery
        circumstances = Circumstances("flagged", self.flag_word)
        is_test_code = self.facts.project.is_test_code
        run = Run(codebase, BlindGraph(is_test_code), (), circumstances, is_test_code)
        driver = StubDriver(run, self.suite.config.directory, self._unfinished)
        py = AbridgedPython(driver, self.facts)
        return Session(driver, self.suite, discovery, py), py

    def _finish(self, run: WholeRun, modules: Sequence[str], allowance: int | None = None) -> WholeRun:
        """A run with an allowance of its own decides nothing, so it may stop short."""
        run.watch.hidden = self.hidden
        self.facts.interpreted.update(run.watch.followed)
        if self._startup_file:
            run.start_python(self._startup_file)
        run.go(modules, allowance or min(self._allowance, max(self._steps_left, self._allowance // 10)))
        self._steps_left -= run.steps
        if run.stopped_at and allowance is None:
            self._stops.add(run.stopped_at)
        for path, (error, trace) in run.driver.run.unreadable.items():
            if trace or path in self.followed:
                self._unread.setdefault(path, UnreadFile(path, error.reason, error.line, trace))
        return run

    def _installed(
        self,
        modules: Sequence[str],
        admits: Callable[[Stub], bool] = lambda stub: True,
        missing: str = "",
        only: Collection[str] | None = None,
    ) -> tuple[WholeRun, InstalledWatch]:
        session, py = self._session()
        watch = InstalledWatch(py, self.facts, self.followed, missing)
        watch.admits, watch.follows_patches = admits, only is None and not missing
        return self._finish(WholeRun(session, watch, only), modules), watch

    def _unless_refuted(self, outcomes: Sequence[GuardOutcome], installed: InstalledWatch) -> Iterator[GuardOutcome]:
        """The first run blurs the machines that have a package with those that don't, so each kind is run apart."""
        doubtful: dict[str, list[tuple[Stub, GuardOutcome]]] = {}
        defeated = _defeats(installed)
        for each in outcomes:
            if each.stub is not None and each.only_if_missing and (each.guard, each.stub.key) not in defeated:
                doubtful.setdefault(each.stub.name.partition(".")[0], []).append((each.stub, each))
            elif each.stub is not None and each.only_if_missing and installed.has_fallback(each.stub.name):
                # The application's own may have taken the stub's place, whatever is installed.
                yield replace(each, outcome="unsure")
            else:
                yield each
        for package, pairs in doubtful.items():
            modules = self._in_order([name for stub, each in pairs for name in (stub.test_module, each.entry)])
            run, watch = self._installed(modules, missing=package)
            if run.stopped_at:
                yield from (replace(each, outcome="unsure") for _, each in pairs)
                continue
            written, defeated = {stub.key for stub in watch.ever_installed}, _defeats(watch)
            yield from (each for stub, each in pairs if stub.key not in written or (each.guard, stub.key) in defeated)

    def _reconnaissance(self) -> WholeRun:
        session, py = self._session()
        return Reconnaissance(session, InstalledWatch(py, self.facts, self.followed))

    @cached_property
    def _index(self) -> ImporterIndex:
        files = self.facts.files_around(self.suite)
        return ImporterIndex(self.facts, (part for path in files for part in self.facts.graph.parts(path)))

    def _seek_importers_under_patches(self, run: WholeRun) -> set[Part]:
        """It asks only about the files that have such stubs, so that most edits to the others change nothing."""
        self._has_sought_under_patches = True
        names: set[str] = set()
        tests: list[Part] = []
        for path in (path for path in self.suite.modules if path in self.followed):
            functions = [part for part in self.facts.graph.parts(path) if part.kind == "function"]
            if stubbed := set[str]().union(*map(self.facts.names_stubbed_for_a_while, functions)):
                names |= stubbed
                tests += functions
        if not tests or len(self.suite.modules) < 2:
            return set()
        loading = self.facts.graph.top_level_of(sorted({part.path for part in tests}))
        index = ImporterIndex(self.facts, (*tests, *loading))
        keepers = ((name, index.keepers_of(name, run.always_loaded)) for name in sorted(names))
        self.hidden.under_patches = {name: each for name, each in keepers if each.ways}
        return set[Part]().union(*(each.ways for each in self.hidden.under_patches.values()))

    def _yielding(self, run: WholeRun) -> list[Stub]:
        # A run may have failed on a stub that really never goes in.
        lasting = run.watch.ever_installed if run.failed else run.left_behind
        return [stub for stub in lasting if self.facts.may_yield(stub)]

    def _seek_early_importers(self, run: WholeRun) -> bool:
        """Has later runs follow what may import this one's stubs before any test. Says whether this one lacked any."""
        assert isinstance(run.watch, InstalledWatch)
        shared = (*(stub for stub, _ in run.passed_by), *(each.stub for each in run.watch.receptions.received.values()))
        needed = (*run.left_behind, *run.watch.suppliers.stand_ins) if run.watch.guards_own_modules else ()
        names = {stub.name for stub in (*self._yielding(run), *shared, *needed)}
        early = self._index.leading_early_to(names) - self.hidden.early if names else set()
        self.hidden.early |= early
        self.followed |= self.hidden.paths
        return any(map(run.watch.has_left_out, early))

    def _seek_late_importers(self, run: WholeRun) -> bool:
        """Likewise for what may import them in a test."""
        assert isinstance(run.watch, InstalledWatch)
        hidden, received = self.hidden, {key for key, _ in run.watch.receptions.received}
        targets = {holder or stub.name for stub, holder in run.passed_by if stub.key not in received}
        rivals = {stub.name for stub in self._yielding(run) if not stub.on_import_of}
        found = set() if self._has_sought_under_patches else self._seek_importers_under_patches(run)
        doubtful = sorted(targets - run.surely_there - hidden.too_many - set(hidden.of_stubs))
        counts = {name: len(self._index.leading_to(name, run.always_loaded)) for name in doubtful}
        hidden.too_many.update(name for name in doubtful if counts[name] > _PARTS_FOR_A_DOUBTFUL_STUB)
        hidden.too_many -= run.surely_there
        targets -= hidden.too_many
        for known, wanted in ((hidden.of_stubs, targets), (hidden.of_rivals, rivals)):
            for target in sorted(wanted - set(known)):
                known[target] = self._index.leading_to(target, run.always_loaded)
                found |= known[target]
        # An earlier test's call may have loaded the module that seems to get a stub.
        for name, path in (
            each for key in received for each in run.watch.receptions.loaded_in_tests.get(key, {}).items()
        ):
            if name not in hidden.of_rivals:
                hidden.of_rivals[name] = self._index.leading_to(path, run.always_loaded)
                found |= hidden.of_rivals[name]
        self.followed |= hidden.paths
        self.followed.update(path for part in found if "autouse" in part.words for path in self._served_by(part.path))
        return bool(found)

    def _served_by(self, path: str) -> list[str]:
        """Some of the modules that get a shared file's automatic fixtures: enough for one not to be a stub's own."""
        if path not in (*self.suite.conftests, *self.suite.support):
            return []
        directory = "" if path in self.suite.support else path.removesuffix("conftest.py")
        modules = [each for each in self.suite.modules if each.startswith(directory)]
        return modules[:1] + modules[-2:]

    def _perhaps_forestalled(self, watch: InstalledWatch, left: Collection[Stub]) -> dict[object, str]:
        """The stubs that don't go in or stay if a library has loaded the real module, each with that library."""
        stubs = [stub for stub in watch.ever_installed if watch.rivals.get(stub.key)]
        if not stubs:
            return {}
        writers = {path for stub in stubs for path in (watch.first_written_for[stub.key], stub.trace[0].place.path)}
        run = self._reconnaissance()
        run.preloaded = sorted({stub.name for stub in stubs})
        self._finish(run, self._in_order(writers))
        written = {stub.key for stub in run.watch.ever_installed}
        written -= {stub.key for stub in left if stub.test_module} - {stub.key for stub in run.left_behind}
        return {stub.key: watch.rivals[stub.key] for stub in stubs if stub.key not in written}

    def _left_behind(self, run: WholeRun) -> Iterator[StubLeftBehind]:
        dependencies = self.facts.codebase.shared(Finder).dependencies
        for stub, is_certain in run.left_behind.items():
            if not stub.may_be_alias and (stub.test_module or stub.name.partition(".")[0].lower() in dependencies):
                yield StubLeftBehind(stub, "stays" if stub.test_module else "hides", is_certain)

    # Tests that never run.

    def _lost_tests(self, run: WholeRun, watch: InstalledWatch) -> Iterator[GuardOutcome]:
        """A test that skips with the stubs and runs without them is blamed on one that makes it skip by itself."""
        # A flag may have been set by a file that was loaded earlier.
        conditions = self.facts.files_with_conditions
        far = [each for each in watch.meetings if each.is_tried and each.guard.place.path in conditions]
        suspects = {name: self._suspects(name, stubs, watch.meetings, far) for name, stubs in run.skipped.items()}
        suspects = {name: meetings for name, meetings in suspects.items() if meetings}
        self.followed.update(self._in_order(suspects))
        went_on = self._without_stubs(suspects)
        went_on -= self._unharmed({name: set(suspects[name]) for name in suspects if name in went_on})
        steps = 0

        def is_enough(stub: Stub, name: str) -> bool:
            nonlocal steps
            if steps > _STEPS_FOR_BLAME:
                return False
            only = [name, stub.test_module]
            run = self._installed(self._in_order(only), lambda each: each.key == stub.key, only=only)[0]
            steps += run.steps
            return name in run.skipped

        blamed_in: dict[object, Meeting] = {}
        for name in (name for name in suspects if name in went_on):
            first, *others = meetings = list(suspects[name].values())
            is_plain = not others or (
                first.fails and first.guard.kind == "importorskip" and name.startswith(first.entry)
            )
            # Tests of one file with the same suspects share their culprit.
            like = name.partition("::")[0], tuple(suspects[name])
            if not is_plain and like not in blamed_in:
                own = (each for each in meetings if each.entry == name.partition("[")[0])
                likeliest = next((each for each in own if each.guard.place.path == like[0]), first)
                blamed_in[like] = next((each for each in meetings if is_enough(each.stub, name)), likeliest)
            blamed = first if is_plain else suspects[name][blamed_in[like].stub.key]
            yield GuardOutcome(blamed.guard, "skips", blamed.stub, name)

    def _without_stubs(self, names: Collection[str]) -> set[str]:
        """Those of the tests and files that then go on."""
        return self._installed(self._in_order(names), admits_none, only=names)[0].went_on if names else set()

    def _unharmed(self, stubs_met: Mapping[str, set[object]]) -> set[str]:
        """The tests that, run apart, go on although those stubs are there. Something else made them skip."""
        if not stubs_met:
            return set()
        run, watch = self._installed(self._in_order(stubs_met), only=stubs_met)
        if run.stopped_at:
            return set(stubs_met)
        present = {stub.key for stub in watch.ever_installed if not stub.test_module}
        return {name for name, stubs in stubs_met.items() if name in run.went_on and stubs <= present}

    def _in_order(self, names: Collection[str]) -> list[str]:
        paths = {name.partition("::")[0] for name in names}
        return [path for path in self.suite.modules if path in paths]

    def _suspects(
        self, name: str, installed: Sequence[Stub], meetings: Sequence[Meeting], far: Sequence[Meeting]
    ) -> dict[object, Meeting]:
        """The stubs that may have made a test or a file skip, the likeliest first."""
        path = name.partition("::")[0]
        entries = (name.partition("[")[0], path)
        near = [each for each in reversed(meetings) if each.entry in entries]
        near.sort(key=lambda each: (entries.index(each.entry), not each.fails))
        by_name = (
            Meeting(stub, Guard("import", stub.name, Place(part.path, min(part.skip_lines))), path, False, False)
            for stub in installed
            for part in self.facts.graph.parts(path)
            if part.skip_lines
            and part.effects & Effect.PROBES
            and any(fnmatchcase(word, stub.name) for word in part.words)
            if "sys.modules" in part.skip_inputs
        )
        found: dict[object, Meeting] = {}
        for meeting in (*near, *far, *by_name):
            found.setdefault(meeting.stub.key, meeting)
        return found


def _unless_lost(outcomes: Sequence[GuardOutcome], lost: Sequence[GuardOutcome], run: WholeRun) -> list[GuardOutcome]:
    """A test that a hook skips because of a stub doesn't go on past its guard. Another behind that guard may."""
    going_on = {name.partition("[")[0] for name in run.went_on}
    skipped = {each.entry.partition("[")[0] for each in lost} - going_on
    refuted = [each for each in outcomes if each.entry in skipped and each.outcome == "fooled"]
    guards = {each.guard for each in refuted if not each.only_if_missing}
    others = (each for each in run.watch.events if each.guard in guards and each.outcome == "fooled")
    return [*(each for each in outcomes if each.only_if_missing or each not in refuted), *others]


def _broken_imports(run: WholeRun, watch: InstalledWatch) -> Iterator[BrokenImport]:
    failed = run.driver.raised_in - {name.partition("[")[0] for name in run.skipped}
    return map(BrokenImport, sorted(failed.intersection(each.entry for each in watch.meetings if each.fails)))


def _defeats(watch: GuardWatch) -> set[tuple[Guard, object]]:
    return {(each.guard, each.stub.key) for each in watch.events if each.stub is not None}
