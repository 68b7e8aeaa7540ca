"""The tests of a loaded module, each with its fixtures and with all that the runner calls for it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_

from chroma_lint.engine.containers import Seq
from chroma_lint.engine.footprint import Trait
from chroma_lint.engine.holdings import reach_of
from chroma_lint.engine.values import (
    MISSING,
    Cause,
    Const,
    Items,
    Module,
    Obj,
    Value,
    string,
)
from chroma_lint.proof.reach import SITES, ReachGraph
from chroma_lint.python.libraries.primitives import underlying_function
from chroma_lint.python.runners.config import Config, parents
from chroma_lint.python.runners.fixtures import Visible, argument_names
from chroma_lint.python.runners.hooks import Hooks
from chroma_lint.python.runners.items import Fixture, Item, Mark, fixtures_in, items_in, marks_in, members
from chroma_lint.python.runners.parameters import cases_of
from chroma_lint.python.semantics.host import from_host
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import KEEPER, Class, Instance
from chroma_lint.results import Place

HOOKS_OF_A_TEST = (
    *(f"pytest_runtest_{phase}" for phase in ("protocol", "setup", "call", "teardown")),
    *("pytest_pyfunc_call", "pytest_collection_modifyitems"),
)


@dataclass(frozen=True)
class Test:
    item: Item
    visible: Visible
    hooks: Sequence[Module]
    fixtures: Sequence[Fixture]
    targets: int
    """What it may reach without its automatic fixtures."""
    all_targets: int


class Collector:
    """It lasts for one job, since in another the same modules may hold other things."""

    def __init__(self, py: Python, reach: ReachGraph, config: Config, hooks: Hooks) -> None:
        self.py, self.it, self.reach, self.config, self.hooks = py, py.it, reach, config, hooks
        self._fixtures: dict[Obj, list[Fixture]] = {}

    def give_up_steps(self, module: Module, hooks: Sequence[Module]) -> None:
        """Feature files aren't read, so any step of pytest-bdd may run."""
        holders = [module, *hooks]
        steps = [value for holder in holders for _, value in members(holder) if KEEPER in getattr(value, "slots", ())]
        cause = Cause("a scenario of pytest-bdd may run a step that gets there", Place(module.path, 1))
        self.it.note_gap(cause, reduce(or_, map(self.targets_of_call, steps), 0) & SITES)

    def _shared_fixtures(self, plugins: Sequence[Module]) -> list[Fixture]:
        library = self.py.library
        modelled = [library.source(name) for name in sorted(library.models.sources) if name.startswith("pytest")]
        holders = [*filter(None, modelled), *plugins]
        for holder in holders:
            if holder not in self._fixtures:
                self._fixtures[holder] = fixtures_in(self.py, holder)
        return [fixture for holder in holders for fixture in self._fixtures[holder]]

    def tests_in(self, module: Module, hooks: Sequence[Module], packages: Sequence[str]) -> Iterator[Test]:
        """`hooks` are its plugins and conftests. pytest imports the `packages` around it only when a test runs."""
        py = self.py
        outer = [*self._shared_fixtures(hooks), *fixtures_in(py, module)]
        automatic = self.reach.with_loads(self.reach.on_loads(packages)).targets
        views: dict[tuple[Class, ...], tuple[Visible, int]] = {}
        for item in list(items_in(py, self.config, module)):
            if item.classes not in views:
                visible = Visible(py, [*outer, *(fixture for cls in item.classes for fixture in fixtures_in(py, cls))])
                views[item.classes] = visible, reduce(or_, map(self.targets_of_call, self._support_of(item)), 0)
            visible, targets = views[item.classes]
            names = self.requested(item)
            targets |= SITES if item.is_opaque else 0
            targets |= self.targets_of_call(item.function) | self.targets_of_fixtures(visible.closure(names))
            fixtures = visible.closure([*visible.autouse, *names])
            if any(map(self._asks_by_name, (item.function, *(f.function for f in visible.closure(names))))):
                targets |= self.targets_of_fixtures(visible.closure(visible.by_name))
            marks = [*item.marks, *self._generated_marks(item, [*hooks, module], [*names, *(f.name for f in fixtures)])]
            for case in cases_of(py, item, marks, fixtures):
                needed = visible.closure([*visible.autouse, *names], case.parameters) if case.parameters else fixtures
                yield Test(
                    case, visible, hooks, needed, targets, targets | automatic | self.targets_of_fixtures(fixtures)
                )

    def _asks_by_name(self, callee: Value) -> bool:
        """Whether it may call `getfixturevalue`, as the model of pytest-flask's `client` does."""
        function = underlying_function(self.py, callee)[0]
        if function is None or function.closure.module.is_model:
            return function is not None and function.node.name == "client"
        footprint = self.reach.footprint(function.closure.module.path, function.node.line)
        return bool(footprint.traits & Trait.ASKS_BY_NAME)

    def sites_of_set_up(self, test: Test) -> int:
        """Those that lie in its fixtures' own bodies, where a run has been by the time that the test is called."""
        functions = (underlying_function(self.py, fixture.function)[0] for fixture in test.fixtures)
        own = (each for each in functions if each is not None and not each.closure.module.is_model)
        lying = reduce(or_, (self.reach.before_any_pause(each.closure.module.path, each.node) for each in own), 0)
        return lying & ~self.targets_of_call(test.item.function)

    def targets_after_set_up(self, callee: Value) -> int:
        """Of a fixture or a tear-down, without the sites that lie before a fixture's `yield`."""
        function = underlying_function(self.py, callee)[0]
        if function is None or function.closure.module.is_model:
            return 0
        is_fixture = function.node.is_generator
        lying = self.reach.before_any_pause(function.closure.module.path, function.node) if is_fixture else 0
        return self.targets_of_call(callee) & ~lying

    def code_of(self, test: Test) -> list[Value]:
        """All that the runner calls for a test, or hands to it."""
        item, objects = test.item, [*test.hooks, *self.hooks.objects]
        given = [*item.parameters.values(), *item.fixture_parameters.values(), *(each.instance for each in item.marks)]
        callees = [item.function, *(fixture.function for fixture in test.fixtures)]
        if any(map(self._asks_by_name, callees)) or any(
            isinstance(each, Instance) for each in given[: len(item.parameters)]
        ):
            callees += [fixture.function for fixture in test.visible.closure(test.visible.by_name)]
        hooks = [hook for name in HOOKS_OF_A_TEST for hook in self.hooks.implementations(objects, name)]
        return [*callees, *given, *hooks, *self._support_of(item)]

    def requested(self, item: Item) -> list[str]:
        used = [string(name) for mark in item.marks if mark.name == "usefixtures" for name in mark.arguments]
        return [*self.config.words("usefixtures"), *filter(None, used), *self.parameters_of(item)]

    def parameters_of(self, item: Item) -> list[str]:
        is_static = bool(item.classes) and getattr(item.classes[-1].find(item.attribute), "kind", "") == "staticmethod"
        return argument_names(self.py, item.function, is_method=bool(item.classes) and not is_static)

    def _generated_marks(self, item: Item, hooks: Sequence[Module], names: Sequence[str]) -> tuple[Mark, ...]:
        holders: list[Obj] = [*hooks, *self.hooks.objects]
        holders += [Instance(cls) for cls in item.classes[-1:] if cls.find("pytest_generate_tests") is not MISSING]
        if not any("pytest_generate_tests" in self.hooks.names_in(holder) for holder in holders):
            return ()
        marks = Seq("list", Items())
        metafunc = self.it.apply(
            self.py.library.value("pytest.Metafunc"),
            marks=marks,
            fixturenames=from_host(list(names)),
            config=self.hooks.config,
            function=item.function,
            module=item.module,
            cls=item.classes[-1] if item.classes else Const(None),
        )
        self.hooks.call(holders, "pytest_generate_tests", metafunc=metafunc)
        return marks_in(marks)

    def _support_of(self, item: Item) -> Iterator[Value]:
        """The set-up functions of a test's packages and module, and the members of its class that are no tests."""
        packages = (self.it.modules.slots.get(f"{each}/__init__.py") for each in parents(item.module.path))
        for holder in (*(each for each in packages if isinstance(each, Module)), item.module, *item.classes):
            for name, value in members(holder):
                is_member = holder in item.classes and not name.startswith("test")
                if is_member or name.lower().startswith(("setup", "teardown")):
                    yield value.slots.get("__func__", value) if isinstance(value, Obj) else value

    def targets_of_call(self, callee: Value) -> int:
        function = underlying_function(self.py, callee)[0]
        if function is None or function.closure.module.is_model:
            return 0
        # A decorator that hides the function it wraps still holds it in its closure.
        is_wrapper = function.closure.parent is not None
        return reach_of(function) if is_wrapper else self.reach.at(function.closure.module.path, function.node.line)

    def targets_of_fixtures(self, fixtures: Sequence[Fixture]) -> int:
        return reduce(or_, (self.targets_of_call(fixture.function) for fixture in fixtures), 0)
