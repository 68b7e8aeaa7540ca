"""`describe`, `test` and the hooks, with the variants that any of the runners has."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from chroma_lint.engine import ir
from chroma_lint.engine.containers import Seq
from chroma_lint.engine.joins import is_number
from chroma_lint.engine.narrowing import negate
from chroma_lint.engine.spelling import spell
from chroma_lint.engine.values import (
    MISSING,
    Arguments,
    Cause,
    Const,
    Function,
    Native,
    Text,
    Unknown,
    Value,
    integer,
    options,
    string,
)
from chroma_lint.javascript.libraries.assertions import Expect
from chroma_lint.javascript.libraries.settings import Setting
from chroma_lint.javascript.runners.fixtures import Fixtures
from chroma_lint.javascript.runners.launches import SCRIPT
from chroma_lint.javascript.runners.retries import Reruns, count_in
from chroma_lint.javascript.runners.skips import Skips
from chroma_lint.javascript.semantics import implicit
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import UNDEFINED, Modelled, Object, argument, is_function
from chroma_lint.javascript.semantics.properties import ANONYMOUS
from chroma_lint.results import Place

HOOKS = {
    **{name: name for name in ("beforeAll", "afterAll", "beforeEach", "afterEach")},
    "before": "beforeAll",
    "after": "afterAll",
    "suiteSetup": "beforeAll",
    "suiteTeardown": "afterAll",
    "setup": "beforeEach",
    "teardown": "afterEach",
}
GROUPS, TESTS = ("describe", "suite", "context"), ("test", "it", "specify", "bench")
_SKIPS = ("skip", "fixme", "todo")
_UNKNOWN_ROW = 32
"""A row that isn't known fills this many parameters, which is more than a test has."""


@dataclass(frozen=True, eq=False)
class Callback:
    """A test or a hook."""

    function: Value
    place: Place
    fixtures: Fixtures
    title: str = ""
    row: tuple[Value, ...] = ()
    """The arguments from a table."""
    doubt: Cause | None = None
    is_conditional: bool = False
    """Only some of the paths through its group declare it."""
    is_meant_to_fail: bool = False
    is_concurrent: bool = False
    has_concurrent_subtests: bool = False
    reruns: Reruns = field(default_factory=Reruns)

    @property
    def is_placeholder(self) -> bool:
        """It does nothing, but its group's `beforeAll` and `afterAll` hooks run for its sake."""
        return self.function is UNDEFINED


@dataclass(eq=False)
class Group:
    title: str = ""
    parent: Group | None = None
    uncertainty: int = 0
    is_skipped: bool = False
    is_concurrent: bool = False
    reruns: Reruns = field(default_factory=Reruns)
    hooks: dict[str, list[Callback]] = field(default_factory=dict)
    members: list[Group | Callback] = field(default_factory=list)
    overrides: list[Value] = field(default_factory=list)
    """What `test.use` was handed."""

    @property
    def lineage(self) -> list[Group]:
        return [*self.parent.lineage, self] if self.parent else [self]

    def tests(self) -> Iterator[tuple[Group, Callback]]:
        for member in () if self.is_skipped else self.members:
            yield from member.tests() if isinstance(member, Group) else [(self, member)]


class Collector:
    def __init__(self, js: JavaScript, skips: Skips, context: Value, runner: str) -> None:
        self.js = js
        self.runner = runner
        self.skips = skips
        self.context = context
        """`this`, in a group's body."""
        self.group = Group()
        self.run_now: Callable[[Group], None] | None = None
        """While a test runs: runs what it declares."""
        self._deferred: list[Callable[[], None]] = []

    def finish(self) -> None:
        while self._deferred:
            self._deferred.pop(0)()

    def callback(self, function: Value, kind: str, fixtures: Fixtures, title: str = "") -> Callback:
        it = self.js.it
        if isinstance(function, Function) and function.node.name == ANONYMOUS:
            function.node.name = kind  # for traces
        is_conditional = it.uncertainty > self.group.uncertainty
        return Callback(function, it.place(), fixtures, title, doubt=it.doubt, is_conditional=is_conditional)

    def skip(self, condition: Value | None) -> None:
        """Skips the running test, or else the group that is being declared."""
        if self.run_now is not None:
            self.skips.skip_now(self.js.it, condition)
        elif self.skips.holds_now(self.js.it, condition):
            self.group.is_skipped = True

    def retry(self, given: Arguments, *, everywhere: bool = False) -> None:
        """For the group that is being declared. Where a test or a hook asks, it is taken for the whole file."""
        group = self.group.lineage[0] if everywhere or self.run_now else self.group
        group.reruns = group.reruns.with_(Reruns(count_in(Setting.given(self.js, given, 0))))

    def add_hook(self, kind: str, fixtures: Fixtures, arguments: Arguments) -> Value:
        if (function := _function_in(arguments)) is not None:
            self.group.hooks.setdefault(kind, []).append(self.callback(function, kind, fixtures))
            if self.runner in ("node", SCRIPT):  # Node runs a group's hooks even if it has no test.
                self.add_placeholder()
        return UNDEFINED

    def add_placeholder(self) -> None:
        members = (member for member in self.group.members if isinstance(member, Callback))
        if self.run_now is None and not any(test.is_placeholder for test in members):
            self.group.members.append(self.callback(UNDEFINED, "the test", Fixtures()))

    def add_test(self, test: Callback) -> None:
        if self.run_now is None:
            self.group.members.append(test)
        else:
            self.run_now(Group(members=[test]))

    def add_group(self, body: Callback, *, is_skipped: bool = False) -> None:
        js, group = self.js, Group(body.title, self.group, is_skipped=is_skipped, is_concurrent=body.is_concurrent)
        self.group.members.append(group)
        group.reruns = body.reruns

        def fill() -> None:
            group.uncertainty, doubt = js.it.uncertainty, js.it.doubt
            js.it.doubt = doubt or body.doubt
            with self.inside(group):
                js.wait(js.apply(body.function, *body.row or (self.context,), this=self.context))
            js.it.doubt = doubt

        if self.runner == "vitest":
            self._deferred.append(fill)
        else:
            fill()

    @contextmanager
    def inside(self, group: Group) -> Iterator[None]:
        outer, self.group = self.group, group
        try:
            yield
        finally:
            self.group = outer


def _function_in(arguments: Arguments) -> Value | None:
    """A body that isn't known is one that a library has wrapped."""
    known = [each for each in arguments.positional if any(map(is_function, options(each)))]
    wrapped = [each for each in arguments.positional[-2:] if isinstance(each, Unknown) and (each.keeper or each.lost)]
    return [None, *wrapped, *known][-1]


@dataclass(frozen=True)
class Variant:
    declares_group: bool
    fixtures: Fixtures = field(default_factory=Fixtures)
    skip_word: str | None = None
    is_skipped: bool = False
    is_meant_to_fail: bool = False
    is_concurrent: bool = False
    rows: tuple[tuple[Value, ...], ...] = ((),)


class Declarer(Modelled):
    """`test` or `describe`, with the words that have followed it."""

    __slots__ = ("collector", "variant")
    is_callable = True

    def __init__(self, collector: Collector, variant: Variant) -> None:
        Object.__init__(self)
        self.collector = collector
        self.variant = variant

    def held(self) -> list[Value]:
        return self.variant.fixtures.values

    def _but(self, variant: Variant) -> Declarer:
        return Declarer(self.collector, variant)

    def attribute(self, js: JavaScript, name: str) -> Value:
        collector, variant = self.collector, self.variant
        if name in self.slots or name in ("then", "default", "__esModule", "bind", "call", "apply"):
            return MISSING
        if name in HOOKS:
            return Native(name, partial(collector.add_hook, HOOKS[name], variant.fixtures))
        if name in (*GROUPS, *TESTS):
            return self._but(replace(variant, declares_group=name in GROUPS))
        if name == "todo" and collector.runner in ("node", SCRIPT):
            return self  # Node runs it, and only ignores its failure.
        if name in ("fails", "failing", "fail"):
            return self._but(replace(variant, is_meant_to_fail=True))
        if name == "concurrent":
            return self._but(replace(variant, is_concurrent=True))
        if name in _SKIPS:
            return self._but(replace(variant, skip_word=name))
        if name in ("each", "for", "skipIf", "todoIf", "runIf", "if", "extend", "use", "scoped", "step", "info"):
            return Native(name, partial(self._method, js, name))
        if name == "configure":
            return Native(name, partial(self._configure, js))
        return Expect() if name == "expect" else self

    def _configure(self, js: JavaScript, arguments: Arguments) -> Value:
        self.collector.retry(Arguments([Setting.given(js, arguments, 0)["retries"].value]))
        return UNDEFINED

    def _method(self, js: JavaScript, name: str, arguments: Arguments) -> Value:
        variant, first = self.variant, argument(arguments, 0)
        if name in ("each", "for"):
            return self._but(replace(variant, rows=tuple(_rows(js, arguments, spreads=name == "each"))))
        if name in ("skipIf", "todoIf", "runIf", "if"):
            holds = self.collector.skips.holds(js.it, negate(js.it, first) if name in ("runIf", "if") else first)
            return self._but(replace(variant, is_skipped=variant.is_skipped or holds))
        if name == "extend":
            return self._but(replace(variant, fixtures=variant.fixtures.extended(js, first)))
        if name == "step":
            return js.jobs.capture(lambda: js.apply(argument(arguments, 1), self.collector.context))
        if name != "info":
            self.collector.group.overrides.append(first)
        return self.collector.context

    def call(self, js: JavaScript, arguments: Arguments) -> Value:
        collector, variant = self.collector, self.variant
        function, title = _function_in(arguments), argument(arguments, 0)
        is_pending = function is None or variant.is_skipped or variant.skip_word
        if collector.runner == "mocha" and is_pending and not variant.declares_group:
            collector.add_placeholder()
        if function is None or (variant.skip_word and function is title):
            if variant.skip_word and function is None and string(title) is None:
                collector.skip(title if arguments.positional else None)
            return UNDEFINED
        _fill_in_title(js, title, variant.rows)
        is_skipped = variant.is_skipped or self._is_skipped(js, arguments)
        # Every runner but Node's calls the body of a skipped group, to learn what is in it.
        if is_skipped and (not variant.declares_group or collector.runner in ("node", SCRIPT)):
            return UNDEFINED
        name = spell(options(js.it.to_text(title))[0]) if function is not title else ""
        declared = collector.callback(
            function, "describe" if variant.declares_group else "the test", variant.fixtures, name
        )
        given = [Setting(js, each) for each in arguments.positional[1:] if type(each) is Object]
        reruns = Reruns(*(count_in(*(each[word] for each in given)) for word in ("retry", "repeats")))
        declared = replace(declared, reruns=reruns)
        overlaps = any(_is_set(each[word]) for each in given for word in ("concurrent", "concurrency"))
        is_concurrent = variant.is_concurrent or collector.group.is_concurrent
        if collector.runner in ("node", SCRIPT) and not variant.declares_group:
            declared = replace(declared, is_concurrent=is_concurrent, has_concurrent_subtests=overlaps)
        else:
            declared = replace(declared, is_concurrent=is_concurrent or overlaps)
        for row in variant.rows:
            if variant.declares_group:
                collector.add_group(replace(declared, row=row), is_skipped=is_skipped)
            else:
                collector.add_test(replace(declared, row=row, is_meant_to_fail=variant.is_meant_to_fail))
        # Mocha gives the test or the group, whose `retries` may be called.
        return collector.context if collector.runner == "mocha" else js.promise(UNDEFINED)

    def _is_skipped(self, js: JavaScript, arguments: Arguments) -> bool:
        word, skips, node = self.variant.skip_word, self.collector.skips, js.it.frame.node
        if word is not None:
            return _spells(node, word) or skips.holds_where_chosen(js.it)
        given = [Setting(js, each)["skip"] for each in arguments.positional[1:] if type(each) is Object]
        skips.note_passed(js.it, unless=any(each.is_on for each in given))
        return any(skips.holds(js.it, each.value) for each in given if not each.is_absent)


def declare_exported(collector: Collector, exports: Value) -> None:
    """Mocha's `exports` interface: an object is a group, and a function a test or a hook."""
    js = collector.js
    for name, value in js.entries(exports):
        if name in HOOKS:
            collector.add_hook(HOOKS[name], Fixtures(), Arguments([value]))
        elif type(value) is Object:
            collector.group.members.append(group := Group(name, collector.group))
            with collector.inside(group):
                declare_exported(collector, value)
        elif isinstance(value, Function):
            place = Place(value.closure.module.path, value.node.line)
            collector.add_test(replace(collector.callback(value, "the test", Fixtures(), name), place=place))


def _spells(node: ir.Node, word: str) -> bool:
    """Whether the call itself names the skip, rather than a variable or a condition choosing it."""
    while isinstance(node, (ir.Call, ir.Attribute)) and getattr(node, "name", "") != word:
        node = node.callee if isinstance(node, ir.Call) else node.target
    return getattr(node, "name", "") == word


def _is_set(option: Setting) -> bool:
    return not (option.is_absent or option.is_off or (is_number(option.value) and integer(option.value) == 1))


def _fill_in_title(js: JavaScript, title: Value, rows: Iterable[tuple[Value, ...]]) -> None:
    """`%s` and its like show a row's values, and `$name` a property."""
    text, cells = string(title), [cell for row in rows for cell in row]
    if cells and (text is None or "%" in text or "$" in text):
        named = re.findall(r"\w+", " ".join(re.findall(r"\$[\w.]+", text or "")))
        implicit.may_use(js, cells, implicit.SERIALISED._replace(verb="shown in a test's title", named=named))


def _rows(js: JavaScript, arguments: Arguments, *, spreads: bool) -> Iterator[tuple[Value, ...]]:
    table = argument(arguments, 0)
    if isinstance(table, Seq) and "raw" in table.slots:
        names = [name.strip() for name in (string(table.at(0)) or "").split("|")]
        cells = arguments.positional[1:]
        for start in range(0, len(cells), len(names)):
            yield (js.object(dict(zip(names, cells[start:], strict=False))),)
        return
    rows = js.it.iterate(table).all()
    spreads = spreads and not any(isinstance(each, (Const, Text, Object, Function)) for each in rows)
    for row in (option for each in rows for option in options(each)):
        if isinstance(row, Unknown) and spreads:
            yield tuple(row.derived() for _ in range(_UNKNOWN_ROW))
        else:
            yield row.items.all() if isinstance(row, Seq) and spreads else (row,)


def declarers(collector: Collector) -> dict[str, Value]:
    """The names that a runner exports, or makes global."""
    found: dict[str, Value] = {
        name: Native(name, partial(collector.add_hook, kind, Fixtures())) for name, kind in HOOKS.items()
    }
    for name in (*GROUPS, *TESTS):
        variant = Variant(declares_group=name in GROUPS)
        found[name] = found[f"f{name}"] = Declarer(collector, variant)
        found[f"x{name}"] = Declarer(collector, replace(variant, is_skipped=True))
    return found
