"""Work that is run at once here, but really goes on later: a call that nobody waits for, a timer, a thread.

Other code may overtake it, and change what it has read. It is then run again from the new state, on a path that may not
exist, and that run is undone. Only work that may get to a wanted site is watched. Other work is idle,
and leaves a gap if it has been given a way to one by the time that it ends.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial, reduce
from operator import or_
from typing import Any, NamedTuple

from chroma_lint.engine.callbacks import leading_among
from chroma_lint.engine.containers import ITEMS
from chroma_lint.engine.effects import Write, cell_number, checksum
from chroma_lint.engine.flow import Raised
from chroma_lint.engine.footprint import Kind, Trait
from chroma_lint.engine.heap import Cell, Log
from chroma_lint.engine.holdings import reach_of
from chroma_lint.engine.inspection import Inspection, inspected, sites_behind
from chroma_lint.engine.interpreter import Interpreter
from chroma_lint.engine.joins import join
from chroma_lint.engine.journal import BOOKKEEPING, EVERY_KEY, LIBRARIES, Maker, SharedCell, SharedSlots, journal
from chroma_lint.engine.keepers import callbacks_in
from chroma_lint.engine.libraries import may_call
from chroma_lint.engine.searching import nodes_in
from chroma_lint.engine.values import (
    MISSING,
    NARROWED,
    TRUE,
    Cause,
    Choice,
    Clock,
    Function,
    Marker,
    Obj,
    Scope,
    Unknown,
    Value,
    options,
)
from chroma_lint.engine.walking import DATA
from chroma_lint.engine.watching import in_view

_MAX_RERUNS = 6
_MAX_FLEETING = 100
_WRITES_PER_STEP = 50
_SIZE = ("size",)
"""Stands for the key of a read of how many slots there are."""
_LEFT_RUNNING = checksum("what is left running")
_WORKED_ON = Marker("WORKED_ON")
"""Stands for a slot that idle work fills in each object that it can get at."""
_Slot = tuple[dict[Hashable, Any], Hashable]


class _Idle(NamedTuple):
    given: Sequence[Value]
    """What the work can get at."""
    first_targets: int
    later_writes: Callable[[], Log]


@dataclass(eq=False)
class Work:
    """It is no `Value`, so that no inspection looks inside."""

    action: Callable[[], object]
    targets: int
    cause: Cause
    promises: set[Value] = field(default_factory=set)
    """Whoever waits for one of these waits for it."""
    is_slow: bool = False
    """It may go on until it is waited for or its test is over, rather than only until the next `await`."""
    is_endless: bool = False
    idle: _Idle | None = None
    read: list[_Slot] = field(default_factory=list)
    written: dict[Cell, tuple[Value, Value]] = field(default_factory=dict)
    """What each cell held before it, and after."""
    earlier_reads: set[SharedCell] | None = None

    def start_reading(self) -> None:
        """What it has done so far can't be overtaken."""
        if self.earlier_reads is None:
            self.earlier_reads, journal.reads = journal.reads, set()


def _from_now_on(it: Interpreter) -> Callable[[], Log]:
    """Gives the part of the heap's log that is yet to come."""
    log, start = it.heap.log, len(it.heap.log or ())
    return lambda: (it.heap.log or [])[start if it.heap.log is log else 0 :]


class _Seen(Value):
    """What the slots that it read hold now."""

    __slots__ = ("later_writes", "reruns", "values")

    def __init__(self, it: Interpreter, work: Work) -> None:
        self.reruns, self.later_writes = 0, _from_now_on(it)
        found = [len(slots) if key is _SIZE else dict.get(slots, key, MISSING) for slots, key in work.read]
        likenesses = list(map(_likeness, found))
        self.values: Callable[[], list[object]] = lambda: likenesses  # Out of an inspection's sight.


def _likeness(held: object) -> object:
    """Each skipped call joins its unknown with what a cell holds, which is no news after the first time."""
    if type(held) is not Choice or not any(type(each) is Unknown and each.doubt for each in held.options):
        return held
    return {(each.lost, each.truth) if type(each) is Unknown else each.identity() for each in held.options}


class Overtaking:
    def __init__(self, it: Interpreter, environment: Obj, *, has_threads: bool = False) -> None:
        """All work counts as reading the `environment`, since the journal leaves out what a test has set itself.

        In a language that `has_threads`, work may also see what is there only for a moment.
        """
        self.it, self._environment, self._has_threads = it, environment, has_threads
        self.is_rerunning = False
        self.slow_waits = 0
        """How often code has waited for a library or a timer."""
        self._inspected: tuple[Log | None, object, Inspection] | None = None
        with journal.making(Maker(BOOKKEEPING)):
            self._pending, self._idle = Obj(), Obj()

    def work(self, action: Callable[[], object], targets: int, what: str) -> Work | None:
        """None if it needn't be watched."""
        it = self.it
        if self.is_rerunning or not targets & it.wanted & it.reach.sites:
            return None
        if self._has_threads and it.heap.log is None:
            it.heap.log = []
        remedy = "Wait for it before the state is changed."
        cause = Cause(f"{what} may still be running when other code changes what it reads", it.place(), remedy)
        return Work(action, targets, cause)

    def start_afresh(self) -> None:
        """For the next test."""
        self._inspected = None
        self.it.heap.log = [] if self.has_work or len(self._idle.slots) > 0 else None

    def run_slow(self, work: Work | None, action: Callable[[], object], given: Iterable[Value]) -> None:
        """For work that may be overtaken at any step. What a wide fixture starts goes on from test to test."""
        if work is not None:
            work.is_slow, work.is_endless = True, work.is_endless or journal.maker is not None
        with self.watching(work, given):
            if work is not None:
                work.start_reading()
            action()

    def leave_idle(self, given: list[Value], open_already: int | None = None) -> Work | None:
        """For a worker that names no site. It can get at the `given` values, where a job may be left for it."""
        it = self.it
        if (work := self.work(lambda: None, it.wanted, "a thread or a task")) is not None:
            work.is_endless = journal.maker is not None
            first_targets = inspected(it, given).targets if open_already is None else open_already
            work.idle = _Idle(given, first_targets, _from_now_on(it))
            it.heap.write(self._idle, work, TRUE)
        return work

    def leave_unfinished(self, given: list[Value], cause: Cause) -> None:
        """For a worker whose further rounds aren't followed. They may take any job that it has, or is given later."""
        it = self.it
        targets = reach_of(*given) | inspected(it, given).targets & it.wanted & it.reach.sites
        it.note_gap(cause, targets)
        self.leave_idle(given, targets)

    def check_idle(self, promise: Value | None = None) -> list[Work]:
        """Looks at the idle work behind a promise, or else at all of it, and gives that work."""
        listed = () if self.is_rerunning else self._idle_work()
        found = [work for work in listed if promise is None or promise in work.promises]
        # Most often none has a new site, and one inspection shows that for all.
        for work in found if len(found) == 1 or self._new_sites(found) else ():
            self.it.note_gap(work.cause, self._new_sites([work]))
        return found

    def _idle_work(self) -> list[Work]:
        return [work for work in dict.keys(self._idle.slots) if isinstance(work, Work)]

    def _new_sites(self, works: Sequence[Work]) -> int:
        """Those that some of them had no way to when they started, and that no gap leaves open."""
        it, idle = self.it, [work.idle for work in works if work.idle is not None]
        unknown_to_some = reduce(or_, (~each.first_targets for each in idle), 0) & it.wanted & it.reach.sites
        if not unknown_to_some or not (unknown_to_some := unknown_to_some & ~it.behind_gaps()):
            return 0
        now, writes = self._in_reach_of(idle), max((each.later_writes() for each in idle), key=len)
        taken_back = [value for obj, _, value in writes if obj in now.objects and type(value) not in DATA]
        return (now.with_roots(taken_back) if taken_back else now).targets & unknown_to_some

    def _in_reach_of(self, idle: Sequence[_Idle]) -> Inspection:
        """The last answer holds while nothing has been written or undone."""
        heap, given = self.it.heap, list(dict.fromkeys(value for each in idle for value in each.given))
        state = (len(heap.log or ()), len(heap.trail), Clock.now, self.it.wanted, given)
        last = self._inspected
        if last is None or heap.log is None or last[0] is not heap.log or last[1] != state:
            last = self._inspected = heap.log, state, inspected(self.it, given)
        return last[2]

    def install(
        self, values: Iterable[Value], cause: Cause, keeper: Obj | None = None, *, is_endless: bool = False
    ) -> None:
        """For handlers. Each may be called now, and again whenever the test has changed what it reads."""
        it = self.it
        callbacks = [
            each for each in callbacks_in(it, values) if leading_among(it, list(it.language.entry_points(each)))
        ]
        action = partial(may_call, it, callbacks, cause)
        if (work := self.work(action, sites_behind(it, *callbacks), "a handler")) is not None:
            work.is_endless, work.promises = is_endless, set() if keeper is None else {keeper}
        self.run_slow(work, action, callbacks)

    @contextmanager
    def watching(self, work: Work | None, given: Iterable[Value] = ()) -> Iterator[None]:
        """Around its first run. The journal knows only shared objects, so those that it is `given` count whole."""
        if work is None:
            yield
            return
        heap, slow_waits = self.it.heap, self.slow_waits
        position, clock = heap.mark(), Clock.now
        try:
            yield
        finally:
            reads = journal.reads
            if work.earlier_reads is not None:
                journal.reads = work.earlier_reads
                journal.reads |= reads
        if work.earlier_reads is not None:
            shared = (each for each in reads if each[0].maker.home != BOOKKEEPING and isinstance(each[1], str))
            work.read = [*shared, *self._slots_of([*given, self._environment]), *_of_containers(reads)]
            changed = (each for each in heap.before(position).items() if each[0][0].born < clock)
            work.written = {cell: (old, dict.get(cell[0].slots, cell[1], MISSING)) for cell, old in changed}
            work.is_slow = work.is_slow or self.slow_waits > slow_waits
            heap.write(self._pending, work, _Seen(self.it, work))

    def _slots_of(self, given: Iterable[Value]) -> Iterator[_Slot]:
        for value in (option for each in given for option in options(each)):
            if isinstance(value, Function) and not value.closure.module.is_model:
                footprint = self.it.reach.footprint(value.closure.module.path, value.node.line)
                # A footprint doesn't name the locals of the function around it.
                spelt = {getattr(node, "name", None) for node in nodes_in(value.node)}
                scope: Scope | None = value.closure
                while scope is not None and scope.parent is not None:
                    for name, held in dict.items(scope.slots):
                        if footprint.has(Kind.VARIABLE, str(name)) or name in spelt:
                            yield scope.slots, name
                            yield from _own_slots(held)
                    scope = scope.parent
            elif isinstance(value, Obj):
                yield from _own_slots(value)

    @property
    def has_work(self) -> bool:
        return len(self._pending.slots) > 0

    @property
    def is_at_rest(self) -> bool:
        return not self._listed() and not self._idle_work()

    def _listed(self) -> list[Work]:
        return [] if self.is_rerunning else [work for work in dict.keys(self._pending.slots) if isinstance(work, Work)]

    def unfinished(self) -> list[Work]:
        return [work for work in self._listed() if work.is_slow]

    def left_running(self) -> Iterator[Write]:
        """Work is there for any later test to overtake, and idle work for those that may leave it a job."""
        journal.reads.update((slots, _WORKED_ON) for slots, _ in journal.writes if slots.maker.home != LIBRARIES)
        idle = [work.idle for work in self._idle_work() if work.idle is not None]
        for slots in in_view(self._in_reach_of(idle)) if idle else ():
            yield Write(cell_number(slots, _WORKED_ON), _LEFT_RUNNING, "object")
        for work in self._listed():
            cells = sorted(cell_number(slots, key) for slots, key in work.read if type(slots) is SharedSlots)
            sites = tuple(self.it.reach.places(work.targets & self.it.reach.sites))
            yield Write(_LEFT_RUNNING, checksum(str(cells)), "addition", sites)

    def sites_at_stake(self, inspection: Inspection) -> int:
        """Those of the work whose reads the inspected code may change."""
        footprint = inspection.footprint
        changed = {id(obj.slots) for obj in (*inspection.changed, *inspection.altered, *inspection.used_by_models)}

        def may_change(slots: dict[Hashable, Any], key: Hashable) -> bool:
            is_assigned = type(key) is str and (footprint.has(Kind.REBINDS, key) or footprint.has(Kind.ALTERS, key))
            return is_assigned or id(slots) in changed

        changes_all = footprint.traits & (Trait.ALTERS_PROCESS | Trait.LASTS)
        at_stake = (work for work in self._listed() if changes_all or any(may_change(*each) for each in work.read))
        return reduce(or_, (work.targets for work in at_stake), 0) & self.it.reach.sites

    def check(self) -> None:
        """Where other work gets its turn."""
        for work in self._listed():
            seen = [each for each in options(self._pending.slots[work]) if isinstance(each, _Seen)]
            now, writes = _Seen(self.it, work), max((each.later_writes() for each in seen), key=len, default=[])
            fleeting = _fleeting_values(work, writes)
            is_overtaken = bool(fleeting) or now.values() not in [each.values() for each in seen]
            now.reruns = is_overtaken + max((each.reruns for each in seen), default=0)
            self.it.steps += len(writes) // _WRITES_PER_STEP
            if is_overtaken or len(writes) > _WRITES_PER_STEP or not work.is_slow:
                self.it.heap.write(self._pending, work, now if work.is_slow else MISSING)
            if is_overtaken and (now.reruns > _MAX_RERUNS or sum(map(len, fleeting.values())) > _MAX_FLEETING):
                self.it.note_gap(work.cause, work.targets & self.it.reach.sites)
            elif is_overtaken:
                self._rerun(work, fleeting)

    def _rerun(self, work: Work, fleeting: dict[Cell, list[Value]]) -> None:
        it, heap = self.it, self.it.heap
        position, self.is_rerunning, log, heap.log = heap.mark(), True, heap.log, None
        for (obj, key), (before, after) in work.written.items():
            if key is not NARROWED and dict.get(obj.slots, key, MISSING) is after:
                heap.write(obj, key, before)
        for (obj, key), values in fleeting.items():
            heap.write(obj, key, join([dict.get(obj.slots, key, MISSING), *values], work.cause))
        try:
            with it.detached(), journal.page(carried_over=False), suppress(Raised):
                it.doubt = work.cause
                work.action()
        finally:
            self.is_rerunning, heap.log = False, log
        heap.rewind(position)

    def hand_on(self, promise: Value, to: Value) -> None:
        for work in self._listed():
            work.promises.update([to] if promise in work.promises else ())

    def let_go_on(self, promise: Value | None = None) -> None:
        """The work behind a promise, or else all of it, may outlast the test."""
        for work in (*self._listed(), *self._idle_work()):
            if promise is None or promise in work.promises:
                work.is_endless = True

    def end(self, promise: Value | None = None) -> None:
        """For the work behind a promise or timer. Without one, for all that can't outlast a test."""
        for work in self.check_idle(promise):
            if promise is not None or not work.is_endless:
                self.it.heap.write(self._idle, work, MISSING)
        for work in self._listed():
            if promise in work.promises or (promise is None and not work.is_endless):
                self.it.heap.write(self._pending, work, MISSING)


def _fleeting_values(work: Work, writes: Iterable[tuple[Obj, Hashable, Value]]) -> dict[Cell, list[Value]]:
    """What the slots that it read have held in the meantime, and hold no more."""
    read, found = {(id(slots), key) for slots, key in work.read}, dict[Cell, list[Value]]()
    for obj, key, value in writes:
        is_read = (id(obj.slots), key) in read or ((id(obj.slots), _SIZE) in read and key is not NARROWED)
        if is_read and value not in options(now := dict.get(obj.slots, key, MISSING)) and value is not now:
            found.setdefault((obj, key), []).append(value)
    return found


def _of_containers(reads: Iterable[SharedCell]) -> Iterator[_Slot]:
    for slots, key in (each for each in reads if each[0].maker.home not in (BOOKKEEPING, LIBRARIES)):
        if key is ITEMS or (key is EVERY_KEY and slots.kind == "Table"):
            yield slots, ITEMS if key is ITEMS else _SIZE


def _own_slots(value: Value) -> Iterator[_Slot]:
    if isinstance(value, Obj) and not isinstance(value, (Scope, Function)) and not value.is_open:
        yield from ((value.slots, key) for key in dict.keys(value.slots) if type(key) is str or key is ITEMS)
        yield from [(value.slots, _SIZE)] if value.is_container else ()
