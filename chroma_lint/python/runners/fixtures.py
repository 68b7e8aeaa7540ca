"""Setting fixtures up and tearing them down."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial

from chroma_lint.engine.containers import Seq
from chroma_lint.engine.flow import Raised, fork_values
from chroma_lint.engine.generators import Generator
from chroma_lint.engine.holdings import reach_of
from chroma_lint.engine.joins import or_else
from chroma_lint.engine.journal import OF_A_FIXTURE, Maker, journal
from chroma_lint.engine.keepers import Conduct, Keeper
from chroma_lint.engine.values import MISSING, NONE, Arguments, Bound, Const, Items, Native, Obj, Value, string
from chroma_lint.python.libraries.primitives import underlying_function
from chroma_lint.python.runners.items import SCOPES, Fixture, Item
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Instance
from chroma_lint.results import Step

_PREFIX = "%prefix"


def argument_names(py: Python, callee: Value, *, is_method: bool) -> list[str]:
    """The parameters that pytest fills."""
    function, bound = underlying_function(py, callee)
    if function is None:
        return []
    patchings = callee.slots.get("patchings") if isinstance(callee, Obj) else None
    for patcher in patchings.items.known if isinstance(patchings, Seq) else ():
        bound += bool(py.it.truth(py.it.get_attribute(patcher, "passes_argument")))
    parameters = function.node.parameters[bound + is_method :]
    return [each.name for each in parameters if each.default is None and each.kind not in ("*", "**")]


def made_for(scope: str, name: str) -> AbstractContextManager[None]:
    """What a set-up of a wider scope makes is shared with later tests."""
    return nullcontext() if scope == "function" else journal.making(Maker(OF_A_FIXTURE + name))


class Visible:
    """The fixtures that a test can ask for. A later one overrides an earlier one of the same name."""

    def __init__(self, py: Python, fixtures: Iterable[Fixture]) -> None:
        self.py = py
        self.by_name: dict[str, list[Fixture]] = {}
        self.autouse: list[str] = []
        for fixture in fixtures:
            self.by_name.setdefault(fixture.name, []).append(fixture)
            if fixture.autouse:
                self.autouse.append(fixture.name)

    def closure(self, names: Iterable[str], given: Iterable[str] = ()) -> list[Fixture]:
        """All that the names need, widest scope first."""
        found: list[Fixture] = []
        pending, seen = list(dict.fromkeys(names)), set(given)
        for name in pending:
            if name not in seen:
                seen.add(name)
                for fixture in reversed(self.by_name.get(name, ())):
                    found.append(fixture)
                    needs = argument_names(self.py, fixture.function, is_method=fixture.is_method)
                    pending += needs
                    if name not in needs and fixture.doubt is None:
                        break
        return sorted(found, key=lambda fixture: SCOPES.index(fixture.scope))


class Lifetimes:
    """What is set up, by scope. It lies in the heap, so that it is undone with everything else."""

    def __init__(self, py: Python) -> None:
        self.py = py
        self.values = {scope: Obj() for scope in SCOPES}
        self._finalizers = {scope: Seq("list", Items()) for scope in SCOPES}

    def owns(self, obj: Obj) -> bool:
        return obj in self.values.values() or obj in self._finalizers.values()

    def held(self) -> list[Value]:
        """What the fixtures that are set up have given."""
        return [value for scope in self.values.values() for value in scope.slots.values()]

    def add_finalizer(self, scope: str, action: Callable[[], object]) -> None:
        def finalize(_: Arguments) -> Value:
            action()
            return NONE

        self._finalizers[scope].extend(self.py.it, Items((Native("finalizer", finalize),)))

    def keep_within(self, scope: str, prefix: str) -> None:
        """The scope lasts for as long as the ids of the tests start so."""
        self.py.it.heap.write(self.values[scope], _PREFIX, Const(prefix))

    def move_to(self, item: Item) -> None:
        """Ends the scopes that the test before it was in, and that it is not."""
        for scope in SCOPES:
            if not item.name.startswith(string(self.values[scope].slots.get(_PREFIX, MISSING)) or ""):
                self.end(scope)
        self.keep_within("module", f"{item.module.path}::")
        self.keep_within(
            "class", "::".join([item.module.path, item.classes[0].name, ""]) if item.classes else item.name
        )

    def end(self, widest: str) -> None:
        it = self.py.it
        for scope in reversed(SCOPES[SCOPES.index(widest) :]):
            finalizers = self._finalizers[scope].items.all()
            if finalizers:
                self._finalizers[scope].replace(it, Items())
            for finalizer in reversed(finalizers):
                with suppress(Raised):
                    it.apply(finalizer)
            for key in list(self.values[scope].slots):
                it.heap.write(self.values[scope], key, MISSING)


class Requests:
    """The fixtures of one running test."""

    def __init__(self, item: Item, visible: Visible, lifetimes: Lifetimes, shared: dict[str, Value]) -> None:
        """`shared` holds the attributes that every `request` of the test has."""
        self.py = visible.py
        self.item = item
        self.visible = visible
        self.lifetimes = lifetimes
        self.shared = shared
        self._running: list[Fixture] = []

    def arguments(self, names: Sequence[str], asker: Fixture | None = None) -> Arguments:
        return Arguments([], {name: self.value(name, asker) for name in names})

    def value(self, name: str, asker: Fixture | None = None) -> Value:
        if name == "request":
            return self._request(asker)
        if name in self.item.parameters:
            return self._unless_lazy(self.item.parameters[name])
        return self._innermost(name, [each for each in self.visible.by_name.get(name, ()) if each not in self._running])

    def _innermost(self, name: str, definitions: Sequence[Fixture]) -> Value:
        if not definitions:
            value = self.py.it.unknown(f"{name} comes from a plugin or a decorator that isn't modelled", doubtful=True)
            value.keeper = Keeper(Conduct(only_reads=True, computes=False, loads_by_name=True))
            return value
        *outer, fixture = definitions
        if fixture.doubt is None or not (outer or fixture.autouse):
            return self._cached(fixture)
        branches = [partial(self._cached, fixture), partial(self._innermost, name, outer)]
        return fork_values(self.py.it, branches, fixture.doubt)

    def _cached(self, fixture: Fixture) -> Value:
        cache = self.lifetimes.values[fixture.scope]
        parameter = self.item.fixture_parameters.get(fixture.name)
        key = (fixture.function, parameter and parameter.identity())
        value = or_else(cache.slots.get(key, MISSING), lambda: self._set_up(fixture))
        self.py.it.heap.write(cache, key, value)
        return value

    def _unless_lazy(self, parameter: Value) -> Value:
        is_lazy = isinstance(parameter, Instance) and parameter.cls is self.py.library.value("pytest.lazy_fixture")
        return self.py.it.each(self.py.it.get_attribute(parameter, "name"), self._by_name) if is_lazy else parameter

    def _set_up(self, fixture: Fixture) -> Value:
        it = self.py.it
        self._running.append(fixture)
        try:
            arguments = self.arguments(argument_names(self.py, fixture.function, is_method=fixture.is_method), fixture)
        finally:
            self._running.pop()
        callee, instance = fixture.function, self.shared["instance"]
        if fixture.is_method:
            # A wider fixture isn't called on the instance that runs the test.
            is_apart = fixture.scope != "function" and isinstance(instance, Instance)
            callee = Bound(callee, Instance(self.item.classes[-1]) if is_apart else instance)
        if fixture.scope == "package" and (function := underlying_function(self.py, callee)[0]) is not None:
            self.lifetimes.keep_within("package", "".join(function.closure.module.path.rpartition("/")[:2]))
        trace = it.entry.trace
        it.entry.trace = (Step(self.item.place, f"{self.item.attribute} uses the fixture {fixture.name}"),)
        try:
            with made_for(fixture.scope, fixture.name):
                return it.each(it.call(callee, arguments), partial(self._first_value, fixture))
        finally:
            it.entry.trace = trace

    def _first_value(self, fixture: Fixture, result: Value) -> Value:
        if not isinstance(result, Generator):
            return result
        value = or_else(result.step(self.py.it), lambda: NONE)
        self.lifetimes.add_finalizer(fixture.scope, partial(result.step, self.py.it))
        return value

    def _request(self, asker: Fixture | None) -> Value:
        it, scope = self.py.it, asker.scope if asker else "function"

        def add_finalizer(arguments: Arguments) -> Value:
            self.lifetimes.add_finalizer(scope, partial(it.apply, arguments.get(0, "finalizer")))
            return NONE

        attributes = {
            **self.shared,
            "scope": Const(scope),
            "fixturename": Const(asker and asker.name),
            "addfinalizer": Native("addfinalizer", add_finalizer),
            "getfixturevalue": Native("getfixturevalue", lambda a: it.each(a.get(0, "argname"), self._by_name)),
        }
        if asker is not None and asker.name in self.item.fixture_parameters:
            attributes["param"] = self._unless_lazy(self.item.fixture_parameters[asker.name])
        return it.call(self.py.library.value("pytest.FixtureRequest"), Arguments([], attributes))

    def _by_name(self, name: Value) -> Value:
        if (known := string(name)) is not None:
            return self.value(known)
        targets = reach_of(*(each.function for group in self.visible.by_name.values() for each in group))
        return self.py.it.give_up("a fixture is asked for by a name that isn't known", targets, "Spell the name out.")
