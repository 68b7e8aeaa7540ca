"""The orders in which a suite is run: each test first and alone, all in pytest's order, and one after another."""

from __future__ import annotations

from collections.abc import Sequence

from chroma_lint.chroma.events import Connection
from chroma_lint.engine.heap import Cell
from chroma_lint.engine.values import MISSING, Value
from chroma_lint.proof.driver import Driver, Ending
from chroma_lint.proof.reach import DESTRUCTION, SITES
from chroma_lint.proof.run import SITE_FUEL, Run
from chroma_lint.python.runners.discovery import Discovery, Suite
from chroma_lint.python.runners.execution import run_test
from chroma_lint.python.runners.hoisting import lasting_imports
from chroma_lint.python.runners.interference import Interference, changed
from chroma_lint.python.runners.planted import note_planted
from chroma_lint.python.runners.selection import ALONE, Selection
from chroma_lint.python.runners.session import Session, Test
from chroma_lint.python.semantics.objects import External

_HARMLESS = {"sys", "pytest", "logging", "warnings", "unittest", "asyncio"}
ORDER_FUEL = 150_000
"""After this many steps, a whole run goes on only with the tests that move or follow a move."""
PAIR_FUEL = 40_000
MAX_SECONDS = 20
SMALL_SUITE = 40
"""A whole run of up to this many modules leaves none out."""


class Schedule:
    def __init__(self, run: Run, suite: Suite, discovery: Discovery) -> None:
        self.run, self.suite, self.discovery = run, suite, discovery
        self.session = Session(Driver(run, suite.config.directory), suite, discovery)
        self.driver = self.session.driver
        self._reachable = 0
        self._racing: set[str] = set()
        self.seen = Interference(self.session)

    def go(self) -> None:
        if not self.session.start():
            return
        self._reachable = self._targets([*self.suite.conftests, *self.suite.modules])
        if self.run.sites or self._reachable & DESTRUCTION:
            self._each_alone()
            if not self._seeks_sites or self.run.steps > SITE_FUEL // 2:
                self.seen = Interference(self.session)
            self._racing = self.seen.racing_imports(self.suite.modules)
        if self.seen.moves or self._racing or self.run.has_spare_fuel:
            with self.driver.apart(), self.run.fresh_allowance(-1):
                self._whole_run()

    @property
    def _seeks_sites(self) -> bool:
        return self.run.has_spare_fuel or bool(self._reachable & self.run.wanted & (SITES | DESTRUCTION))

    def _each_alone(self) -> None:
        groups: dict[tuple[str, ...], list[str]] = {}
        for path in self.suite.modules:
            groups.setdefault(tuple(self.discovery.conftests_of(path, self.suite.config)), []).append(path)
        for conftest in self.suite.conftests:
            chain = tuple(self.discovery.conftests_of(conftest, self.suite.config))
            if not any(conftest in other for other in groups):
                groups[chain] = []
        distance = self.run.reach.distance
        for conftests, modules in sorted(groups.items(), key=lambda group: min(map(distance, [*group[0], *group[1]]))):
            if self._seeks_sites and self.run.is_worth_running(self._targets([*conftests, *modules]) & ALONE):
                with self.driver.apart():
                    self._group_alone(conftests, modules)

    def _targets(self, paths: Sequence[str]) -> int:
        return self.run.reach.within((*paths, *self.suite.support, *(plugin.path for plugin in self.session.plugins)))

    def _group_alone(self, conftests: Sequence[str], modules: Sequence[str]) -> None:
        session, heap = self.session, self.driver.it.heap
        position = heap.mark()
        if not session.begin(conftests):
            return
        for path in (path for path in conftests if path not in self.suite.startup):
            self.seen.note([path], heap.before(position))
        if self._targets(conftests) & self.run.wanted & SITES:
            note_planted(session.py, self.run.reach)
        start, loaded = heap.mark(), self._loaded()
        selection = Selection(session, conftests, modules)
        for path in selection.ranked_modules():
            if self._seeks_sites and not session.is_ignored(path):
                if self.seen.is_spoilt_for(path, self._loaded() - loaded):
                    heap.rewind(start)
                self._module_alone(path, selection)
        session.finish()

    def _loaded(self) -> set[str]:
        return {module.path for module in self.session.py.imports.from_files()}

    def _module_alone(self, path: str, selection: Selection) -> None:
        heap, events = self.driver.it.heap, self.driver.process.events
        self.run.progress(path)
        position, count = heap.mark(), len(events)
        tests = self.session.collect(path)
        changes = heap.before(position)
        self.seen.note([path], changes, events[count:])
        alters_others = self._alters_others(path, changes)
        for test in selection.tests_among(tests) if self.session.end_collection() else ():
            if not self.session.is_skip(self._test_alone(test)):
                selection.note_run(test)
        # Loading the application again for every module is exact, but too slow for a large suite.
        if self.run.has_spare_fuel or alters_others:
            heap.rewind(position)

    def _test_alone(self, test: Test) -> Ending:
        events = self.driver.process.events
        with self.driver.apart() as position:
            count = len(events)
            ending = run_test(self.session, test)
            changes = self.driver.it.heap.before(position)
            self.seen.note_test(test, changes, events[count:])
            steps = (step for event in events[count:] for step in getattr(event, "trace", ()))
            is_wanted = self.run.wanted & self._sites_in(events[count:])
            built_on_import = is_wanted and any(" imports " in step.note for step in steps)
            lasting = [] if self.run.has_spare_fuel or built_on_import else lasting_imports(self.session, test, changes)
        if lasting:
            self.session.import_for_good(test, lasting)
        return ending

    def _sites_in(self, events: Sequence[object]) -> int:
        return sum({self.run.reach.site_bits.get(e.site, 0) for e in events if isinstance(e, Connection)})

    def _alters_others(self, path: str, changes: dict[Cell, Value]) -> bool:
        """Whether loading a test module may have changed what the next one finds."""
        py, unit = self.session.py, self.run.codebase.unit(path)
        if any(isinstance(obj, External) and not str(key).startswith("%") for obj, key in changed(changes)):
            return True
        outline = unit.outline if unit else ()
        imported = {name for each in outline if each.kind == "import" for name in each.defines} - _HARMLESS
        statements = [each for each in outline if each.kind == "statement" and each.owner is None]
        stubs = self.session.stubs.installed()
        return (
            any(not imported.isdisjoint(each.defines) for each in statements)
            or any(step.place.path == path for stub in stubs for step in stub.trace)
            or any(obj is py.imports.modules and old is not MISSING for (obj, _), old in changes.items())
        )

    def _whole_run(self) -> None:
        session, suite = self.session, self.suite
        is_small = len(suite.modules) <= SMALL_SUITE and self.run.has_spare_fuel
        moves, connects = self.seen.moves, self.seen.connects
        has_moved = not moves.isdisjoint([*suite.modules, *suite.conftests])
        matter = self._racing | (moves | connects if has_moved and connects else set())
        chosen = [path for path in suite.modules if is_small or path in matter]
        if not chosen or not session.begin(suite.startup):
            return
        tests: list[Test] = []
        failed: list[str] = []
        for path in sorted([*suite.conftests, *chosen], key=suite.position):
            if path.startswith(tuple(failed)) or session.is_ignored(path):
                continue
            self.run.progress(path)
            if path not in suite.conftests:
                tests += session.collect(path)
            elif not session.load_conftest(path):
                failed.append(path.removesuffix("conftest.py"))
        if not session.end_collection():
            return
        with self.driver.apart():
            self._in_order(tests, is_small=is_small)
            session.finish()
        self._in_pairs(tests)

    def _in_order(self, tests: Sequence[Test], *, is_small: bool) -> None:
        last_of = {test.item.module: test for test in tests}
        until = self.run.steps + ORDER_FUEL
        moves = self.seen.moves
        has_moved = not moves.isdisjoint([*self.suite.modules, *self.suite.conftests])
        for test in tests:
            item = test.item
            has_fuel = self.run.steps < until
            follows_move = (has_moved or item.module.path in self._racing) and item.name in self.seen.connects
            has_moved = has_moved or item.name in self.seen.moves
            matters = follows_move or item.name in moves
            matters = matters or (has_fuel and self._imports_early(test))
            if matters or (is_small and self.run.has_spare_fuel):
                is_last = test is last_of[item.module]
                last_in = "session" if test is tests[-1] else "module" if is_last else "function"
                run_test(self.session, test, last_in)

    def _imports_early(self, test: Test) -> bool:
        place = test.item.place
        return place.path in self._racing and "import " in self.run.codebase.text_around(place.path, place.line)

    def _in_pairs(self, tests: Sequence[Test]) -> None:
        """Each test that leaves something behind, followed by each that may then reach a site."""
        firsts = [test for test in tests if test.item.name in self.seen.leaves_state]
        seconds = [test for test in tests if test.all_targets & SITES]
        firsts.sort(key=lambda test: test.item.name not in self.seen.moves)
        seconds.sort(key=lambda test: test.item.name not in self.seen.connects)
        is_small, until = self.run.has_spare_fuel, self.run.steps + PAIR_FUEL
        for first in (
            test for test in firsts if (is_small or test.item.name in self.seen.moves) and self.run.steps < until
        ):
            with self.driver.apart():
                run_test(self.session, first, "module")
                for second in (test for test in seconds[:MAX_SECONDS] if test is not first and self.run.steps < until):
                    with self.driver.apart():
                        run_test(self.session, second)
