"""The fixtures of `test.extend`, in Playwright and Vitest."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_

from chroma_lint.engine import ir
from chroma_lint.engine.containers import Seq
from chroma_lint.engine.joins import join
from chroma_lint.engine.source import names
from chroma_lint.engine.values import Arguments, Function, Native, Value, options
from chroma_lint.javascript.libraries.settings import Setting
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import UNDEFINED, argument, is_function
from chroma_lint.javascript.syntax.invented import is_pattern_parameter

_OPTIONS = tuple(
    sorted(
        names(
            "baseURL storageState extraHTTPHeaders httpCredentials contextOptions launchOptions connectOptions locale "
            "permissions proxy timezoneId userAgent viewport geolocation colorScheme"
        )
    )
)
_PLAYWRIGHT_ASKS_FOR = {"page": ("context",), "context": ("browser", *_OPTIONS), "request": _OPTIONS}
"""What its own fixtures need, which a project may override."""


@dataclass(frozen=True, eq=False)
class Fixture:
    name: str
    value: Value
    is_automatic: bool = False


@dataclass(frozen=True)
class Fixtures:
    all: tuple[Fixture, ...] = ()
    """A later one overrides an earlier one of its name."""

    @property
    def values(self) -> list[Value]:
        return [fixture.value for fixture in self.all]

    def extended(self, js: JavaScript, table: Value) -> Fixtures:
        added = []
        for name, given in Setting(js, table).entries:
            settings = given["1"]
            is_pair = isinstance(given.value, Seq) and any(
                not settings[key].is_absent
                for key in ("auto", "scope", "option", "injected", "timeout", "box", "title")
            )
            added.append(
                Fixture(name, given["0"].value, settings["auto"].is_on) if is_pair else Fixture(name, given.value)
            )
        return Fixtures((*self.all, *added))

    def as_configured(self, projects: Sequence[Sequence[Setting]]) -> Fixtures:
        """An option holds what any of the projects gives it."""
        added = []
        for fixture in {each.name: each for each in self.all}.values():
            given = [reduce(or_, (table[fixture.name] for table in tables)) for tables in projects]
            if not all(each.is_absent for each in given):
                value = join(fixture.value if each.is_absent else each.value for each in given)
                added.append(Fixture(fixture.name, value, fixture.is_automatic))
        return Fixtures((*self.all, *added))

    def needed_by(self, functions: Iterable[Value]) -> list[Fixture]:
        """In the order in which they are set up."""
        order: list[Fixture] = []

        def add(name: str, askers: Sequence[Fixture]) -> None:
            found = next((each for each in reversed(self.all) if each.name == name and each not in askers), None)
            for other in _PLAYWRIGHT_ASKS_FOR.get(name, ()) if found is None else ():
                add(other, askers)
            if found is not None and found not in order:
                for other in _requests(found.value):
                    add(other, [*askers, found])
                order.append(found)

        automatic = [fixture.name for fixture in self.all if fixture.is_automatic]
        for name in (*automatic, *(name for function in functions for name in _requests(function))) if self.all else ():
            add(name, ())
        return order


def _requests(callee: Value) -> list[str]:
    """The properties that a function takes from its first destructured parameter."""
    names: list[str] = []
    for made in (each for each in options(callee) if isinstance(each, Function)):
        made.note_text()
        function = made.node
        holders = {each.name for each in function.parameters if is_pattern_parameter(each.name)}
        for statement in function.body.statements() if holders else ():
            if not isinstance(statement, ir.Assign):
                break
            pending: list[ir.Node] = [statement.value]
            if getattr(statement.value, "name", None) in holders and isinstance(statement.target, ir.Name):
                holders.add(statement.target.name)
            while pending:
                node = pending.pop()
                if isinstance(node, ir.Attribute) and isinstance(node.target, ir.Name) and node.target.name in holders:
                    names.append(node.name)
                pending += ir.children(node)
    return names


def with_fixtures(js: JavaScript, fixtures: Sequence[Fixture], context: Value, body: Callable[[], None]) -> None:
    """Runs the body while every fixture waits in its `use`."""
    if not fixtures:
        body()
        return
    fixture, was_used = fixtures[0], False

    def use(arguments: Arguments) -> Value:
        nonlocal was_used
        was_used = True
        js.put(context, fixture.name, argument(arguments, 0))
        with_fixtures(js, fixtures[1:], context, body)
        return js.promise(UNDEFINED)

    def set_up(value: Value) -> None:
        if is_function(value):
            js.wait(js.apply(value, context, Native("use", use), context))
        else:
            use(Arguments([value]))

    js.it.for_each(fixture.value, set_up)
    if not was_used:
        use(Arguments([js.it.unknown(f"the fixture {fixture.name} can't be followed", doubtful=True, lost=True)]))
