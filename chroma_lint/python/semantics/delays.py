"""How long a thread or a task pauses, which decides whether a wait for it may time out."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from chroma_lint.engine.interpreter import Interpreter
from chroma_lint.engine.journal import BOOKKEEPING, Maker, journal
from chroma_lint.engine.values import MISSING, NONE, Const, Obj, Unknown, Value, is_none, options

AMPLE_SECONDS = 1
"""What work that never pauses is taken to need."""


class _Pause(NamedTuple):
    length: Value
    """In seconds. None or an unknown stands for any length."""
    until: Value
    """An event or a queue that ends it once it is set."""


class _Pauses(Value):
    __slots__ = ("listed",)

    def __init__(self, pauses: Iterable[_Pause]) -> None:
        kept = tuple(pauses)
        self.listed: Callable[[], tuple[_Pause, ...]] = lambda: kept  # Out of an inspection's sight.


class Delays:
    def __init__(self, it: Interpreter) -> None:
        self._it = it
        self._running: list[list[_Pause]] = []
        with journal.making(Maker(BOOKKEEPING)):
            self._before = Obj()
            """For work that has run, and an event or a queue that has been set: the pauses up to then."""

    @contextmanager
    def of_work(self, handles: Iterable[Value]) -> Iterator[None]:
        self._running.append([])
        try:
            yield
        finally:
            pauses = self._running.pop()
        for handle in handles:
            self._it.heap.write(self._before, handle, _Pauses(pauses))

    def signal(self, handle: Value) -> None:
        self._it.heap.write(self._before, handle, _Pauses(self._running[-1] if self._running else ()))

    def pause(self, length: Value, until: Value = NONE) -> None:
        for pauses in self._running[-1:]:
            pauses += (_Pause(length, each) for each in options(until))

    def wait_for(self, handle: Value, timeout: Value) -> bool:
        """Whether it surely ends in time. If that hangs on a skipped call, the test may start over with it followed."""
        limit = min(math.inf if is_none(each) else _seconds(each, 0) for each in options(timeout))
        lengths = list(self._lengths(handle, frozenset()))
        for length in lengths:
            self.pause(length)
        if limit < AMPLE_SECONDS or limit == math.inf:
            return limit == math.inf
        it = self._it
        for length in lengths if it.entry.targets & it.wanted else ():
            if isinstance(length, Unknown) and length.cause in it.skipped:
                it.skipped[length.cause].follow_next_time(it)
        return sum(max(_seconds(each, math.inf) for each in options(length)) for length in lengths) < limit

    def _lengths(self, handle: Value, asking: frozenset[Value]) -> Iterator[Value]:
        for held in options(dict.get(self._before.slots, handle, MISSING)):
            for length, until in held.listed() if isinstance(held, _Pauses) else ():
                is_set = until not in asking and MISSING not in options(dict.get(self._before.slots, until, MISSING))
                yield from self._lengths(until, asking | {handle}) if is_set else [length]


def _seconds(value: Value, otherwise: float) -> float:
    return value.value if isinstance(value, Const) and isinstance(value.value, (int, float)) else otherwise
