"""Mock functions and spies, under the names that Jest, Vitest, Sinon and Node give them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial

from chroma_lint.engine import libraries
from chroma_lint.engine.containers import Seq
from chroma_lint.engine.flow import Raised
from chroma_lint.engine.joins import join, or_else
from chroma_lint.engine.journal import journal
from chroma_lint.engine.keepers import callbacks_in
from chroma_lint.engine.narrowing import lift
from chroma_lint.engine.values import (
    MISSING,
    Arguments,
    Cause,
    Const,
    Function,
    Items,
    Marker,
    Native,
    Obj,
    Unknown,
    Value,
    current,
    integer,
    options,
)
from chroma_lint.javascript.semantics import keyed, properties
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import (
    SYMBOLS,
    UNDEFINED,
    Accessor,
    Key,
    Modelled,
    Object,
    Promise,
    argument,
    arguments_from,
    is_nullish,
    is_object,
    is_undefined,
    this_of,
)
from chroma_lint.javascript.syntax.invented import TARGET

_IMPLEMENTATION, _ONCE, _CALLS, _RESULTS = map(Marker, ("IMPLEMENTATION", "ONCE", "CALLS", "RESULTS"))
_SELECTED = Marker("SELECTED")
_MAX_RECORDED = 20
_BEHAVIOURS = {
    **dict.fromkeys(("mockImplementation", "callsFake"), "calls"),
    **dict.fromkeys(("mockReturnValue", "returns"), "returns"),
    **dict.fromkeys(("mockResolvedValue", "resolves"), "resolves"),
    **dict.fromkeys(("mockRejectedValue", "rejects"), "rejects"),
    **dict.fromkeys(("mockReturnThis", "returnsThis"), "returns this"),
    "throws": "throws",
    **dict.fromkeys(("returnsArg", "resolvesArg"), "returns an argument"),
}
_SINON_CALLS_BACK = re.compile(r"yields\w*|callsArg\w*")
_SINON_CALLED_BACK = re.compile(r"yield(To|On|ToOn)?|invokeCallback|callArg\w*")
_POSITIONS = {"first": 0, "second": 1, "third": 2, "last": -1}
_SINON_SELECTS = re.compile(r"withArgs|on(First|Second|Third|)Call")
_SINON_REPORTS = re.compile(r"(always|never|not)?[cC]all(ed\w*|Count)|getMockName")


def is_call_log(key: object) -> bool:
    return key is _CALLS or key is _RESULTS


@dataclass(frozen=True)
class _Cleared:
    """The journal's note of a mock whose log the running test has emptied."""

    mock: Mock


class Mocks:
    """The mocks and patches of one process."""

    def __init__(self, js: JavaScript) -> None:
        self.js = js
        self.resets_to_first = False
        """A reset puts the first implementation back, as Vitest's does, rather than none."""
        self.restoring_resets = False
        """To restore all mocks also resets them, as before Vitest 3."""
        self._used = Obj()
        self.patches = Obj()
        self.registries = self._used, self.patches

    def function(self, implementation: Value = UNDEFINED) -> Mock:
        mock = Mock(self, implementation)
        self.note(mock)
        return mock

    def note(self, mock: Mock) -> None:
        self.js.it.heap.write(self._used, mock, mock)

    def patch(self, holder: Value, key: Key, value: Value) -> Value:
        """Replaces a property. Gives the function that puts it back."""
        js, undo = self.js, []
        for each in options(holder):
            is_plain = isinstance(each, (Object, Function)) and not isinstance(each, Modelled)
            if isinstance(each, Obj) and is_plain:
                undo.append(partial(js.it.heap.write, each, key, each.slots.get(key, MISSING)))
            elif not is_nullish(each):
                old = lift(js.it, lambda one: MISSING if is_undefined(one) else one, js.get(each, key))
                undo.append(partial(properties.define, js, each, key, old))
        js.it.for_each(holder, lambda each: properties.change(js, each, key, value, "define"))
        return self.undo_with(*undo)

    def undo_with(self, *actions: Callable[[], object]) -> Value:
        """A function that undoes a patch, once."""
        heap = self.js.it.heap

        def restore(_: Arguments) -> Value:
            if restorer in self.patches.slots:
                heap.write(self.patches, restorer, MISSING)
                for action in actions:
                    action()
            return UNDEFINED

        restorer = Native("restore", restore)
        heap.write(self.patches, restorer, restorer)
        return restorer

    def spy(self, holder: Value, name: Value, access: str | None = None) -> Value:
        """A mock in a method's or an accessor's place, which calls it."""
        js = self.js

        def on(key: Key) -> Value:
            original = js.get(holder, key)
            if isinstance(original, Mock) and access is None:
                return original
            mock = self.function(original if access is None else Native("get", lambda _: original))
            replacement = mock if access is None else Accessor(mock, UNDEFINED)
            mock.restore = self.patch(holder, key, replacement) if access != "set" else None
            mock.replace = partial(js.put, holder, key)
            mock.slots[SYMBOLS["dispose"]] = mock.restore or UNDEFINED
            return mock

        return keyed.with_key(js, name, on, lambda _: self.function())

    def clear_all(self) -> None:
        for mock in self._all():
            mock.clear()

    def reset_all(self) -> None:
        for mock in self._all():
            mock.reset()

    def restore_all(self) -> None:
        if self.restoring_resets:
            self.reset_all()
        for restorer in reversed(list(self.patches.slots)):
            if isinstance(restorer, Native):
                restorer.run(Arguments())

    def _all(self) -> list[Mock]:
        return [mock for mock in self._used.slots if isinstance(mock, Mock)]


class Mock(Modelled):
    __slots__ = ("first", "mocks", "replace", "restore")
    is_callable = True
    position = _CALLS

    def __init__(self, mocks: Mocks, implementation: Value = UNDEFINED) -> None:
        Object.__init__(self)
        self.mocks = mocks
        self.first = self.slots[_IMPLEMENTATION] = implementation
        self.slots.update(dict.fromkeys((_ONCE, _CALLS, _RESULTS, _SELECTED), Items()))
        self.restore: Value | None = None
        self.replace: Callable[[Value], None] | None = None
        """Puts a value in a spy's place."""

    def held(self) -> list[Value]:
        own = [value for value in self.slots.values() if not isinstance(value, Items)]
        return [*own, *self.recorded(_ONCE).all(), *self.recorded(_SELECTED).all()]

    def moved_on(self, by: Unknown) -> Iterator[tuple[Marker, Value]]:
        if (queued := self.recorded(_ONCE)).known:
            yield _ONCE, Items((), join(queued.all(), by.cause))
        for slot in (_CALLS, _RESULTS):
            logged = self.recorded(slot)
            yield slot, Items(logged.known, join(filter(None, (logged.rest, by.derived()))))

    def recorded(self, slot: Marker) -> Items:
        """To add to the log, or to assert on it, doesn't make a test depend on the earlier ones that called."""
        with journal.only_looking() if is_call_log(slot) else nullcontext():
            items = self.slots[slot]
        assert isinstance(items, Items)
        return items

    def consulted(self, slot: Marker) -> Items:
        """A log that the code goes by."""
        items = self.recorded(slot) if _Cleared(self) in journal.notes else self.slots[slot]
        assert isinstance(items, Items)
        return items

    def recorded_calls(self) -> list[Value]:
        return [*self.recorded(_CALLS).all(), *self.recorded(_RESULTS).all()]

    def _set(self, slot: Marker, value: Value) -> None:
        self.mocks.js.it.heap.write(self, slot, value)

    def _append(self, slot: Marker, value: Value) -> None:
        items = self.recorded(slot)
        is_full = items.rest is not None or len(items.known) >= _MAX_RECORDED
        self._set(
            slot,
            Items(items.known, join(filter(None, (items.rest, value)))) if is_full else Items((*items.known, value)),
        )

    def clear(self) -> None:
        self._set(_CALLS, Items())
        self._set(_RESULTS, Items())
        if not self.mocks.js.it.uncertainty and journal.maker is None:
            journal.notes.add(_Cleared(self))

    def reset(self) -> None:
        self.clear()
        self._set(_ONCE, Items())
        self._set(_SELECTED, Items())
        self._set(_IMPLEMENTATION, self.first if self.mocks.resets_to_first else UNDEFINED)

    def behave(self, implementation: Value, *, once: bool = False) -> Mock:
        self.mocks.note(self)
        if once:
            self._append(_ONCE, implementation)
        else:
            self._set(_IMPLEMENTATION, implementation)
        return self

    def attribute(self, js: JavaScript, name: str) -> Value:
        if name in self.slots:
            return MISSING
        if (kind := _BEHAVIOURS.get(name.removesuffix("Once"))) is not None:
            once = name.endswith("Once")
            return Native(name, lambda given: self.behave(_behaviour(js, kind, argument(given, 0)), once=once))
        if name == "mock":
            return _Record(self)
        if name in ("args", "calls"):
            return Seq("array", self.consulted(_CALLS))
        if name == "getMockImplementation":
            return Native(name, lambda _: self.slots[_IMPLEMENTATION])
        if (action := self._action(js, name)) is not None:
            return Native(name, lambda given: self._done(action, given))
        return self._of_sinon(js, name)

    def _of_sinon(self, js: JavaScript, name: str) -> Value:
        calls = (self.consulted if name.endswith(("Call", "Calls")) else self.recorded)(_CALLS)
        if name == "wrappedMethod":
            return self.first
        if _SINON_SELECTS.fullmatch(name):
            return Native(name, partial(self._select, name))
        if name.endswith("Call") and name[:-4] in _POSITIONS:
            return _as_sinons(js, Seq("array", calls).at(_POSITIONS[name[:-4]]))
        if name == "getCall":
            return Native(name, lambda given: _as_sinons(js, Seq("array", calls).at(integer(argument(given, 0)))))
        if name == "getCalls":
            made = Items(tuple(_as_sinons(js, each) for each in calls.known), calls.rest and _as_sinons(js, calls.rest))
            return Native(name, lambda _: Seq("array", made))
        return js.it.unknown("it is a mock's record") if _SINON_REPORTS.fullmatch(name) else MISSING

    def _select(self, name: str, arguments: Arguments) -> Value:
        position = _POSITIONS.get(name[2:-4].lower())
        given = arguments.positional if position is None else [Const(position)]
        self._append(_SELECTED, selection := _Selection(self, given, by_position=name != "withArgs"))
        return selection

    def _done(self, action: Callable[[Arguments], object], arguments: Arguments) -> Value:
        action(arguments)
        return self

    def _action(self, js: JavaScript, name: str) -> Callable[[Arguments], object] | None:
        if name in ("mockClear", "resetHistory", "resetCalls"):
            return lambda _: self.clear()
        if name in ("mockReset", "reset"):
            return lambda _: self.reset()
        if name in ("mockRestore", "restore") and self.restore is not None:
            return partial(lambda restore, _: js.apply(restore), self.restore)
        if name == "mockRestore":
            return lambda _: self.reset()
        if _SINON_CALLS_BACK.fullmatch(name):
            return lambda _: self.behave(Native(name, lambda given: _may_call_back(js, given.values())))
        if _SINON_CALLED_BACK.fullmatch(name):
            return lambda _: _may_call_back(js, self.recorded(_CALLS).all())
        if name in ("callThrough", "restore"):
            return lambda _: self.behave(self.first)
        if name == "value" and self.replace is not None:
            return partial(lambda replace, given: replace(argument(given, 0)), self.replace)
        return (lambda _: None) if name in ("named", "mockName") else None

    def call(self, js: JavaScript, arguments: Arguments) -> Value:
        queued, implementation = self.recorded(_ONCE), self.slots[_IMPLEMENTATION]
        if queued.known:
            implementation = queued.known[0]
            self._set(_ONCE, Items(queued.known[1:], queued.rest))
        elif queued.rest is not None:
            implementation = join([implementation, queued.rest])
        implementation = self._selected(js, arguments, implementation)
        given = Seq("array", arguments_from(arguments, 0))
        given.slots.update(arguments=given, this=this_of(arguments))
        self._append(_CALLS, given)
        result = js.it.each(implementation, lambda each: self._through(js, each, arguments))
        self._append(_RESULTS, result)
        js.it.heap.write(given, "result", result)
        return result

    def _selected(self, js: JavaScript, arguments: Arguments, otherwise: Value) -> Value:
        """A later selection beats an earlier one."""
        chosen, selections = otherwise, self.recorded(_SELECTED)
        for held in selections.all():
            for each in (each for each in options(held) if isinstance(each, _Selection) and each.has_behaviour):
                applies = each.applies(js, arguments, self.consulted(_CALLS))
                if applies and held is each and held is not selections.rest:
                    chosen = each
                elif applies is not False:
                    doubt = Cause("chroma-lint can't tell which of a stub's behaviours applies", js.it.place())
                    chosen = join([chosen, each], doubt)
        return chosen

    def _through(self, js: JavaScript, implementation: Value, arguments: Arguments) -> Value:
        is_arrow = isinstance(implementation, Native) or (
            isinstance(implementation, Function) and implementation.node.style == "arrow"
        )
        if not is_nullish(implementation) and not (arguments.construct and is_arrow):
            return js.it.call(implementation, arguments)
        plain = Arguments(arguments.positional, {}, arguments.more_positional)
        result = UNDEFINED if is_nullish(implementation) else current(js.it.call(implementation, plain))
        if not arguments.construct:
            return result
        instance = self.instance(js, arguments.keywords.get(TARGET, self))
        return lift(js.it, lambda each: each if is_object(each) or isinstance(each, Unknown) else instance, result)

    def instance(self, js: JavaScript, target: Value) -> Value:
        return Object(self.slots.get("prototype"))


class _Selection(Mock):
    """What Sinon's `withArgs` and `onCall` give: the behaviour for some of a stub's calls."""

    __slots__ = ("by_position", "given", "stub")

    def __init__(self, stub: Mock, given: Sequence[Value], *, by_position: bool) -> None:
        Mock.__init__(self, stub.mocks)
        self.stub, self.given, self.by_position, self.first = stub, tuple(given), by_position, stub.first

    @property
    def has_behaviour(self) -> bool:
        return self.slots[_IMPLEMENTATION] is not UNDEFINED or bool(self.recorded(_SELECTED).all())

    def applies(self, js: JavaScript, arguments: Arguments, earlier: Items) -> bool | None:
        if self.by_position:
            position = integer(self.given[0]) if self.given else None
            return None if position is None or earlier.rest is not None else position == len(earlier.known)
        pairs = [(wanted, argument(arguments, index)) for index, wanted in enumerate(self.given)]
        if any(type(wanted) is type(given) is Const and wanted.value != given.value for wanted, given in pairs):
            return False
        return all(wanted.identity() == given.identity() for wanted, given in pairs) or None

    def _select(self, name: str, arguments: Arguments) -> Value:
        is_next_call = self.by_position or name == "withArgs"
        return self.stub._select(name, arguments) if is_next_call else Mock._select(self, name, arguments)


def _as_sinons(js: JavaScript, call: Value) -> Value:
    """A recorded call."""

    def one(given: Value) -> Value:
        made = js.it.unknown("it is a mock's record", truth=True)
        if isinstance(given, Seq):
            first, last = (or_else(given.at(index), lambda: UNDEFINED) for index in (0, -1))
            made.attributes().slots.update(args=given, firstArg=first, lastArg=last, callback=last)
            made.attributes().slots.update(thisValue=js.get(given, "this"), returnValue=js.get(given, "result"))
        return made

    return js.it.each(call, one)


def _may_call_back(js: JavaScript, given: Sequence[Value]) -> Value:
    libraries.may_call(js.it, callbacks_in(js.it, given), Cause("a stub may call it back", js.it.place()))
    return UNDEFINED


class _Record(Modelled):
    """A mock's `mock`. Node keeps the controls there too."""

    __slots__ = ("mock",)

    def __init__(self, mock: Mock) -> None:
        Object.__init__(self)
        self.mock = mock

    def attribute(self, js: JavaScript, name: str) -> Value:
        calls, results = self.mock.consulted(_CALLS), self.mock.consulted(_RESULTS)
        if name == "contexts":
            receivers = [js.get(each, "this") for each in calls.all()]
            return Seq("array", Items(tuple(receivers[: len(calls.known)]), calls.rest and receivers[-1]))
        if name in ("results", "settledResults"):
            values = results.all() if name == "results" else map(_settled, results.all())
            wrapped = [js.object({"value": each}) for each in values]
            return Seq("array", Items(tuple(wrapped[: len(results.known)]), results.rest and wrapped[-1]))
        if name == "instances":
            return Seq("array", results)
        if name == "lastCall":
            return or_else(Seq("array", calls).at(-1), lambda: UNDEFINED)
        return self.mock.attribute(js, name)


def _settled(result: Value) -> Value:
    return join(inner for each in options(result) for inner in (isinstance(each, Promise) and each.held()) or [each])


def _behaviour(js: JavaScript, kind: str, value: Value) -> Value:
    def run(arguments: Arguments) -> Value:
        if kind == "throws":
            raise Raised(value)
        if kind == "returns an argument":
            return argument(arguments, integer(value) or 0)
        if kind == "returns this":
            return this_of(arguments)
        return js.promise(value) if kind == "resolves" else js.rejected(value) if kind == "rejects" else value

    return value if kind == "calls" else Native("mock", run)


def answering(js: JavaScript, mocks: Mocks, kind: str) -> Value:
    """Sinon's `fake.returns` and the like."""
    return Native(kind, lambda given: mocks.function(_behaviour(js, kind, argument(given, 0))))
