"""One run of a suite in pytest's order, in which only the tests that bear on stubs are followed."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial, reduce
from itertools import groupby
from operator import or_
from posixpath import basename

from chroma_lint.engine.interpreter import TooMuchToLoad
from chroma_lint.engine.joins import or_else
from chroma_lint.engine.journal import journal
from chroma_lint.engine.values import MISSING, Const, Module, Obj, Value, string
from chroma_lint.proof.stub_events import Stub
from chroma_lint.python.libraries.primitives import underlying_function
from chroma_lint.python.runners.collecting import Test
from chroma_lint.python.runners.execution import run_test
from chroma_lint.python.runners.interpreter import add_to_path, import_file
from chroma_lint.python.runners.items import Fixture, members
from chroma_lint.python.runners.session import Session
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Modelled
from chroma_lint.python.stubs.driver import StubDriver
from chroma_lint.python.stubs.guard_watch import GuardWatch
from chroma_lint.python.stubs.installed_watch import InstalledWatch
from chroma_lint.python.stubs.language import AbridgedPython
from chroma_lint.python.stubs.own_directories import OwnDirectories
from chroma_lint.python.stubs.parts import CHANGES, Effect, Part
from chroma_lint.results import Place, Step
from chroma_lint.system import machine, temporary

STEPS_FOR_CALLS = 400_000
"""For the tests that run only for what their calls may import. Beyond, the rest of the run does without those."""
_LASTING = Effect.WRITES | Effect.REMOVES | Effect.EXTENDS_PATH | Effect.SKIPS
_COLLECTION_HOOKS = frozenset({"pytest_collectstart", "pytest_make_collect_report", "pytest_collectreport"})


def admits_none(stub: Stub) -> bool:
    return False


def _is_expected_to_fail(test: Test, part: Part | None) -> bool:
    is_marked = any(mark.name == "xfail" for mark in test.item.marks)
    return is_marked or (part is not None and any(use.endswith("expectedFailure") for use in part.uses))


class _NoStepsLeft(Exception):
    pass


class _Collector(Modelled):
    """pytest's node for a test module, and its report."""

    __slots__ = ()
    type_names = (
        *("pytest.Module", "pytest.File", "pytest.Collector"),
        *("_pytest.python.Module", "_pytest.nodes.File", "_pytest.nodes.Collector"),
    )
    maybe_types = ("_pytest.", "pytest.CollectReport")

    def attribute(self, py: Python, name: str) -> Value:
        return or_else(super().attribute(py, name), lambda: py.it.unknown("it belongs to pytest"))


class WholeRun:
    def __init__(self, session: Session, watch: GuardWatch, only: Collection[str] | None = None) -> None:
        """The session is fresh. `only` names the tests and files of which it is asked whether they skip."""
        self._only = only
        assert isinstance(session.driver, StubDriver)
        self.session, self.driver, self.watch, self.facts = session, session.driver, watch, watch.facts
        watch.skips_stubs = session.stubs.skips_stubs and not isinstance(watch, InstalledWatch)
        watch.test_modules = frozenset(session.suite.modules)
        directories = OwnDirectories(self.facts.project, session.suite)
        watch.owner_of = directories.owner_of
        if isinstance(watch, InstalledWatch):
            watch.receptions.directories_of = directories.of
        session.stubs = watch
        self.skipped: dict[str, list[Stub]] = {}
        """The tests and files that skip for certain, each with the stubs that were there."""
        self.went_on: set[str] = set()
        """The tests that didn't, and their files."""
        self.passed_by: set[tuple[Stub, str]] = set()
        """The stubs that were within reach of another module's tests, each with its holder's file."""
        self.surely_there: set[str] = set()
        """The names and files among those that were there on every path."""
        self._kinds_run: dict[Hashable, bool] = {}
        """Each with whether the test that stood for it went on."""
        self._telling_marks = self.facts.words_in_set_up(session.suite) | {"skip", "xfail"}
        self._set_up_once: set[Fixture] = set()
        self.preloaded: Sequence[str] = ()
        """The real modules that are there from the start."""
        self.is_outdated: Callable[[WholeRun], bool] | None = None
        """Asked once the tests are collected. They are left out if the run has to be repeated anyway."""
        self.has_left_out_its_tests = False
        self.always_loaded: set[str] = set()
        """The files that were loaded before the tests, and after them."""
        self.stopped_at = ""
        """The file in which the steps ran out."""
        self.unfollowed: set[tuple[Stub, str]] = set()
        """Those of `passed_by` that a call may have imported once there were no steps left for calls."""
        self._allowance = self._steps_in_calls = 0
        self._current_file = session.suite.modules[0]
        self.failed: list[str] = []
        """The configuration and conftests whose failure kept tests from being collected."""
        self.left_behind: dict[Stub, bool] = {}
        """The stubs that outlast a file's loading or its tests, each with whether it does so on every path."""

    @property
    def steps(self) -> int:
        return self.session.it.steps + self.session.it.spent.loading

    def go(self, modules: Sequence[str], allowance: int) -> None:
        run = self.driver.run
        self._allowance, run.effort = allowance, replace(run.effort, loading=allowance)
        try:
            with journal.page(carried_over=False):  # Or its notes would keep the whole run alive.
                self._go(modules)
        except (_NoStepsLeft, TooMuchToLoad):
            self.stopped_at = self._current_file

    def _go(self, modules: Sequence[str]) -> None:
        session = self.session
        if not (session.start() and self._preload() and session.begin(session.suite.startup)):
            self._note_failure()
            return
        self._note_left_behind()
        collected = self._collect(modules)
        if not session.end_collection():
            self._note_failure()
            return
        self.always_loaded = self._loaded_files()
        if self.is_outdated is not None:
            self.passed_by.update(self._within_reach(""))
            self.has_left_out_its_tests = self.is_outdated(self)
            self.passed_by.clear()
        if self.has_left_out_its_tests:
            return
        to_come = {path for path in collected if path in self.watch.followed}
        for path, tests in collected.items():
            if isinstance(self.watch, InstalledWatch):
                self.watch.receptions.receive_reloaded(path)
            within_reach = set(self._within_reach(path))
            if to_come or within_reach:
                with self._temporary_files():
                    self._run_module(path, tests)
                within_reach.update(self._within_reach(path))
                self.passed_by |= within_reach
                if self.watch.calls_dropped_at:
                    self.unfollowed |= within_reach
            to_come.discard(path)
        self.always_loaded &= self._loaded_files()
        session.finish()

    def start_python(self, path: str) -> None:
        """With this `sitecustomize`."""

        def load() -> None:
            add_to_path(py, py.imports.finder.package_name(path)[0])
            import_file(py, path)

        py, self.watch.startup_file = self.session.py, path
        self.driver.step(path, (), 0, load)
        self.watch.startup_file = ""

    def _preload(self) -> bool:
        for name in self.preloaded:
            self._import(name, Place(self.session.suite.modules[0], 1))
        return True

    def _loaded_files(self) -> set[str]:
        return {each.path for each in self.session.py.imports.modules.slots.values() if isinstance(each, Module)}

    @contextmanager
    def _temporary_files(self) -> Iterator[None]:
        """Forgets those that are made inside. Over a whole suite they would make every look at the disk slow."""
        files = self.session.py.process.files
        before = set(files.slots)
        yield
        for key in [key for key in files.slots if key not in before]:
            if temporary.root_of(str(key[1] if isinstance(key, tuple) else key)):
                self.session.it.heap.write(files, key, MISSING)

    def _note_failure(self) -> None:
        if not self.watch.has_skipped:
            self.failed.append(self.session.it.entry.name)

    def _within_reach(self, path: str) -> Iterator[tuple[Stub, str]]:
        pairs = self.watch.receptions.within_reach() if isinstance(self.watch, InstalledWatch) else ()
        for stub, holder in pairs:
            if stub.test_module != path:
                if holder or not stub.is_entry or self.watch.certain_stub(stub.name):
                    self.surely_there.add(holder or stub.name)
                yield stub, holder

    @contextmanager
    def _working_for(self, path: str, *, counts: bool = True) -> Iterator[None]:
        self._current_file = path
        if self.steps > self._allowance:
            raise _NoStepsLeft
        self.watch.test_module = path if path in self.watch.test_modules else ""
        if isinstance(self.watch, InstalledWatch):
            self.watch.receptions.receiver = path if counts else ""
            self.watch.expect(path)
        yield
        self.watch.test_module = ""
        if isinstance(self.watch, InstalledWatch):
            self.watch.receptions.receiver = ""
            self.watch.suppliers.look_ahead(self.rehearse)

    def _note_left_behind(self, test_module: str = "") -> None:
        for stub in self.watch.installed():
            if stub.test_module == test_module or stub.directory is not None:
                self.left_behind[stub] = self.left_behind.get(stub) or self.watch.certain_stub(stub.name) is not None
        for stub in self.watch.suppliers.waiting():
            if stub.test_module == test_module and stub not in self.watch.suppliers.stand_ins:
                self.left_behind[stub] = True

    def rehearse(self, action: Callable[[], object]) -> None:
        with self.driver.apart():
            self.driver.step(self._current_file, (), 0, action, is_whole=False)

    def _collect(self, modules: Sequence[str]) -> dict[str, list[Test]]:
        session, suite = self.session, self.session.suite
        collected: dict[str, list[Test]] = {}
        lost: dict[str, bool] = {}
        for path in sorted([*suite.conftests, *modules], key=suite.position):
            reasons = [skips for directory, skips in lost.items() if path.startswith(directory)]
            if reasons or session.is_ignored(path):
                if all(reasons) and path not in suite.conftests:
                    self.skipped[path] = self.watch.installed()
                continue
            self.watch.has_skipped = False
            if path in suite.conftests:
                with self._working_for(path):
                    if not session.load_conftest(path):
                        lost[path.removesuffix("conftest.py")] = self.watch.has_skipped
                        self._note_failure()
                self._note_left_behind()
                continue
            with self._working_for(path), self.watch.optional.collecting(path):
                tests = self._collect_with_hooks(path)
            if self.watch.has_skipped:
                self.skipped[path] = self.watch.installed()
            elif tests or path not in self.watch.followed:
                collected[path] = tests if path in self.watch.followed else []
            if path in self.watch.followed:
                self._note_left_behind(path)
        return collected

    def _collect_with_hooks(self, path: str) -> list[Test]:
        """Some suites take each module's stubs away again in a hook."""
        session, it = self.session, self.session.it
        holders = [*session.hooks_for(path), *session.hooks.objects]
        if all(_COLLECTION_HOOKS.isdisjoint(session.hooks.names_in(holder)) for holder in holders):
            return session.collect(path)
        node, wrappers = _Collector(), list[Value]()
        trace = (Step(Place(path, 1), "pytest collects it"),)

        def start() -> None:
            file = it.apply(session.py.library.value("pathlib.Path"), Const(machine.absolute(path)))
            known = {"nodeid": Const(path), "name": Const(basename(path)), "path": file, "fspath": file}
            for name, value in known.items():
                it.set_attribute(node, name, value)
            session.hooks.call(holders, "pytest_collectstart", collector=node)
            wrappers.extend(session.hooks.start(holders, "pytest_make_collect_report", collector=node))

        def end() -> None:
            session.hooks.resume(wrappers)
            session.hooks.call(holders, "pytest_collectreport", report=node)

        self.driver.step(path, trace, 0, start, is_whole=False)
        tests = session.collect(path)
        self.driver.step(path, trace, 0, end, is_whole=False)
        return tests

    def _run_module(self, path: str, tests: Sequence[Test]) -> None:
        session, kinds = self.session, self._kinds_run
        if not tests:
            self._only_import(path, (part for part in self.facts.graph.parts(path) if part.kind == "function"))
            return
        for _, grouped in groupby(tests, key=lambda test: test.item.classes):
            neighbours = list(grouped)
            support = self._support_of(neighbours[0])
            for test in filter(self._is_asked_about, neighbours):
                own = self._part_of(test.item.function)
                around = [*support, *filter(None, (self._part_of(fixture.function) for fixture in test.fixtures))]
                kind = self._kind(test, around)
                if self._matters(path, own, around):
                    self._run(test, [own, *around])
                elif kind not in kinds or self.watch.has_open_guards(path):
                    kinds[kind] = self._run_set_up(test, own, around)
                elif kinds[kind]:
                    self.went_on.update((test.item.name + test.item.suffix, path))
                    self._only_import(path, filter(None, [own]))
        with self._working_for(path):
            end = partial(session.lifetimes.end, "module")
            self.driver.step(path, (Step(Place(path, 1), "its last test ends"),), 0, end, is_whole=False)
        self._note_left_behind(path)

    def _is_asked_about(self, test: Test) -> bool:
        item, path = test.item, test.item.module.path
        return self._only is None or path in self._only or item.name + item.suffix in self._only

    def _run_set_up(self, test: Test, own: Part | None, around: Sequence[Part]) -> bool:
        """Of a test whose body does nothing to the import system. That counts only if it may skip."""
        self.watch.left_out = own if own is not None and not own.effects & Effect.SKIPS else None
        goes_on = self._run(test, [own, *around])
        if goes_on:
            self._only_import(test.item.module.path, filter(None, [self.watch.left_out]))
        self.watch.left_out = None
        return goes_on

    def _run(self, test: Test, parts: Sequence[Part | None]) -> bool:
        """Whether it goes on."""
        name, path = test.item.name + test.item.suffix, test.item.module.path
        lighter = replace(test, fixtures=list(self._fixtures_that_matter(test, parts)))
        effects = self.facts.effects_of_body(parts[0]) if parts[0] else ~Effect.NONE
        is_only_asked = self._only is not None and not effects & Effect.WRITES
        is_only_asked |= bool(effects & Effect.SKIPS and not effects & CHANGES) and not self._is_late(parts)
        self.watch.asked_if_it_skips = parts[0] if is_only_asked or self.watch.admits is admits_none else None
        may_skip = any(part is None or self.facts.effects(part) & Effect.SKIPS for part in parts)
        brief = (self._part_of(each.function) for each in lighter.fixtures if each.scope == "function")
        self.watch.idle_fixtures = () if may_skip else set(filter(None, brief))
        self.watch.running = list(filter(None, parts))
        self.watch.own_functions = self._own_functions(lighter)
        py, before = self.session.py, self.steps
        assert isinstance(py, AbridgedPython)
        if effects & Effect.WRITES and _is_expected_to_fail(test, parts[0]):
            py.expected_to_fail = underlying_function(py, test.item.function)[0]
        with self._working_for(path), self.watch.optional.testing():
            is_skipped = self.session.is_skip(run_test(self.session, lighter, "function"))
        if isinstance(self.watch, InstalledWatch):
            self.watch.steps_under_patches += self.steps - before if self.watch.under_its_patches else 0
            self.watch.under_its_patches = set()
            self.watch.receptions.note_variables()
        self.watch.running, py.expected_to_fail = (), None
        # One that is broken off has a finding of its own, and is no reason to give up on the others.
        if self._is_late(parts) and test.item.name not in self.driver.broken_off:
            self._steps_in_calls += self.steps - before
            if self._steps_in_calls > STEPS_FOR_CALLS:
                self.watch.drop_calls(path)
        if is_skipped:
            self.skipped.setdefault(name, self.watch.installed())
        else:
            self.went_on.update((name, path))
        return not is_skipped

    def _own_functions(self, test: Test) -> set[Value]:
        """Its module's set-up, and the fixtures that not every test gets and that end with the module at the latest."""
        fixtures = test.fixtures
        automatic = filter(None, (self._part_of(each.function) for each in fixtures if each.autouse))
        for_all = {word for part in automatic for word in self.facts.words_used_by(part)}
        brief = [each for each in fixtures if each.scope not in ("session", "package") and not each.autouse]
        bound = dict(members(test.item.module))
        own = [each.function for each in brief if each.name not in for_all]
        own += (each.function for each in fixtures if each.autouse and each.name in bound)
        own += (value for name, value in bound.items() if name.lower().startswith(("setup", "teardown")))
        functions = (underlying_function(self.session.py, each) for each in (test.item.function, *own))
        return {test.item.function, *own, *(function for function, _ in functions if function is not None)}

    def _fixtures_that_matter(self, test: Test, parts: Sequence[Part | None]) -> Iterator[Fixture]:
        """An automatic fixture that doesn't bear on stubs is set up only once, for what it imports."""
        facts = self.facts
        active = [part for part in parts if part and facts.effects(part) & (CHANGES | Effect.SKIPS)]
        for fixture in test.fixtures:
            part = self._part_of(fixture.function)
            is_needed = not fixture.autouse or fixture.is_method or fixture not in self._set_up_once
            is_active = part in active or part in self.watch.late_importers
            is_active |= bool(part and facts.effects(part) & Effect.RELOADS and any(map(self._reloads, active)))
            if is_needed or is_active or part is None or facts.shares_a_variable(part, active):
                self._set_up_once.add(fixture)
                yield fixture

    def _reloads(self, part: Part) -> bool:
        return bool(self.facts.effects(part) & Effect.RELOADS)

    def _only_import(self, path: str, tests: Iterable[Part]) -> None:
        """What a test imports stays loaded, and so keeps a later `setdefault` from installing its stub."""
        py = self.session.py
        names = {
            each.module: part
            for part in tests
            if not self.facts.effects(part) & (Effect.PROBES | Effect.PATCHES)
            for each in part.imports
            if not each.module.startswith(".") and each.module not in py.imports.modules.slots
        }
        for name, part in names.items():
            with self._working_for(path, counts=False):
                self._import(name, Place(path, part.first_line))

    def _import(self, name: str, place: Place) -> None:
        py = self.session.py
        load = partial(py.unless_raised, partial(py.imports.load, name), "BaseException")
        self.driver.step(place.path, (Step(place, f"a test imports {name}"),), 0, load, is_whole=False)

    def _matters(self, path: str, own: Part | None, around: Sequence[Part]) -> bool:
        if own is None:
            return True
        effects = self.facts.effects_of_body(own)
        if self._only is not None and self.watch.admits is admits_none:
            return bool(effects & Effect.SKIPS)
        if effects & _LASTING or not isinstance(self.watch, InstalledWatch):
            return bool(effects & _LASTING)
        self.watch.expect(path)
        if effects & Effect.RELOADS and self.watch.receptions.has_reloaded_holders:
            return True
        parts = (own, *around)
        return self._is_late(parts) or self._calls_under_a_patch(parts) or self._may_load_under_a_stub(own, around)

    def _may_load_under_a_stub(self, own: Part, around: Sequence[Part]) -> bool:
        """A module that is first imported under a stub keeps it."""
        effects = self.facts.effects_of_body(own)
        nearby = reduce(or_, map(self.facts.effects, around), effects)
        if not (nearby & Effect.PATCHES and (effects & Effect.IMPORTS or own.patched)):
            return False
        is_own = effects & Effect.IMPORTS and effects & (Effect.RELOADS | Effect.PATCHES)
        if is_own or any(self._unloads(part) for part in around):
            return True
        loaded = self._loaded_files()
        return any(not loaded.issuperset(self.facts.graph.files_of(*each)) for each in self.facts.imports_of(own))

    def _calls_under_a_patch(self, parts: Sequence[Part | None]) -> bool:
        watch = self.watch
        if not (isinstance(watch, InstalledWatch) and watch.follows_patches and watch.hidden.under_patches):
            return False
        own = (part for part in parts if part and (part.path in watch.test_modules or part is parts[0]))
        return any(
            watch.ways_to_keep(name, parts) for part in own for name in self.facts.names_stubbed_for_a_while(part)
        )

    def _unloads(self, part: Part) -> bool:
        effects = self.facts.effects(part)
        return bool(effects & Effect.REMOVES or (effects & Effect.RELOADS and effects & Effect.PATCHES))

    def _is_late(self, parts: Iterable[Part | None]) -> bool:
        return not self.watch.late_importers.isdisjoint(parts)

    def _kind(self, test: Test, around: Sequence[Part]) -> Hashable:
        """Equal for tests that do nothing to the import system themselves, and have like set-up, marks and stubs."""
        marks = [mark.instance for mark in test.item.marks if mark.name == "skipif"]
        telling = (mark for mark in test.item.marks if mark.name in self._telling_marks)
        names = ((mark.name, *map(string, mark.arguments)) for mark in telling)
        places = self._telling_marks.intersection(test.item.module.path.removesuffix(".py").split("/"))
        stubs = (stub.key for stub in self.watch.installed())
        relevant = (part for part in around if self.facts.effects(part) & (CHANGES | Effect.SKIPS))
        given = (value.identity() for value in test.item.fixture_parameters.values())
        return frozenset((*marks, *names, *places, *test.hooks, *relevant, *given, *stubs))

    def _support_of(self, test: Test) -> list[Part]:
        """The set-up functions of a test's module, and the other members of its classes."""
        item, found = test.item, []
        for holder in (item.module, *item.classes):
            for name, value in members(holder):
                is_helper = holder is not item.module and not name.startswith("test")
                if is_helper or name.lower().startswith(("setup", "teardown")):
                    found.append(self._part_of(value.slots.get("__func__", value) if isinstance(value, Obj) else value))
        names = {cls.name for cls in item.classes}
        found += [
            part for part in self.facts.graph.parts(item.module.path) if part.kind == "class" and part.binds & names
        ]
        return list(filter(None, found))

    def _part_of(self, callee: Value) -> Part | None:
        function = underlying_function(self.session.py, callee)[0]
        if function is None or function.closure.module.is_model:
            return None
        return self.facts.graph.part_at(function.closure.module.path, function.node.line)


class Reconnaissance(WholeRun):
    """A quick run that only shows which stubs go in and who holds them. It asks about no skip."""

    def _matters(self, path: str, own: Part | None, around: Sequence[Part]) -> bool:
        if own is None or self.facts.effects_of_body(own) & CHANGES & _LASTING:
            return True
        return self._may_load_under_a_stub(own, around)

    def _kind(self, test: Test, around: Sequence[Part]) -> Hashable:
        return frozenset(part for part in around if self.facts.effects(part) & CHANGES)
