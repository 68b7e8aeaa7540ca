"""An async call that isn't awaited at once.

It is run to its end like any other, but what it wrote after its first `await` is held back until the caller's next
`await`, or the next job. So a caller that forgets to wait sees the state that it really would. Where that first
`await` lies in an undecided branch, nothing is held back.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial, reduce
from operator import or_

from chroma_lint.engine import ir
from chroma_lint.engine.heap import Cell, Snapshot
from chroma_lint.engine.holdings import reach_of
from chroma_lint.engine.interpreter import Interpreter
from chroma_lint.engine.joins import join
from chroma_lint.engine.later_uses import may_run
from chroma_lint.engine.leftovers import Leftover
from chroma_lint.engine.overtaking import Overtaking
from chroma_lint.engine.searching import nodes_in
from chroma_lint.engine.values import MISSING, NARROWED, TRUE, Clock, Function, Obj, Value
from chroma_lint.javascript.semantics.interleaving import Interleaving


@dataclass(slots=True)
class _Call:
    position: int
    uncertainty: int
    on_pause: Callable[[], None] | None
    has_paused: bool = False
    at_pause: Snapshot | None = None


class _Writes(Value):
    __slots__ = ("cells",)

    def __init__(self, cells: dict[Cell, tuple[Value, Value]]) -> None:
        self.cells = cells
        """What each held at the first `await`, and at the end."""


class Suspensions:
    def __init__(self, it: Interpreter, events: Callable[[], list[object]], environment: Obj) -> None:
        self.it, self._events = it, events
        self.overtaking = Overtaking(it, environment)
        self.interleaving = Interleaving(it, environment)
        self.open_work: list[set[Value]] = []
        """For the running job and each call within it that isn't awaited: the promises that stand for its end."""
        self._calls: list[_Call] = []
        self._held_back = Obj()
        self._writing = Obj()
        """Its keys are what skipped calls may write at any `await`."""

    def run(self, function: Function, action: Callable[[], Value], given: Sequence[Value]) -> Value:
        it, heap, overtaking = self.it, self.it.heap, self.overtaking
        if function.closure.module.is_model or self._is_awaited():
            return action()
        targets = reduce(or_, (each.targets for each in given if isinstance(each, Function)), reach_of(function))
        work = overtaking.work(partial(self._run_again, action), targets, f"{function.node.name}()")
        known = work or (overtaking.leave_idle([function, *given]) if _loops(function.node) else None)
        call, clock = _Call(heap.mark(), it.uncertainty, work.start_reading if work else None), Clock.now
        slow_waits, promises = overtaking.slow_waits, known.promises if known else set[Value]()
        self.open_work.append(promises)
        try:
            with (
                overtaking.watching(work, [function, *given]),
                self._running(call),
                self.interleaving.recording() as history,
            ):
                promises.add(result := action())
        finally:
            self.open_work.pop()
        if call.has_paused:
            is_slow = overtaking.slow_waits > slow_waits
            self.interleaving.add(history, promises, f"{function.node.name}()", is_slow=is_slow)
        if call.at_pause is not None:
            cells = {}
            for (obj, key), old in heap.before(call.position).items():
                early, late = call.at_pause.cells.get((obj, key), old), obj.slots.get(key, MISSING)
                if obj.born < clock and early is not late:
                    cells[obj, key] = early, late
                    heap.write(obj, key, early)
            if cells:
                heap.write(self._held_back, writes := _Writes(cells), writes)
        return result

    def _run_again(self, action: Callable[[], Value]) -> None:
        """What it does before its first `await` has happened as it did the first time."""
        count = len(self._events())

        def forget() -> None:
            del self._events()[count:]

        with self._running(call := _Call(self.it.heap.mark(), -1, forget)):
            action()
        if not call.has_paused:
            forget()

    @contextmanager
    def _running(self, call: _Call) -> Iterator[None]:
        self._calls.append(call)
        try:
            yield
        finally:
            self._calls.pop()

    def _is_awaited(self) -> bool:
        frame = self.it.frame
        return frame.node in _awaited_calls(frame.statement)

    def leave_writing(self, leftover: Leftover) -> None:
        if leftover.may_go_on or self._calls:
            self.it.heap.write(self._writing, leftover, TRUE)

    def pause(self) -> None:
        """At an `await`, and between jobs."""
        self.interleaving.withdraw()
        for history in self.interleaving.histories:
            history.note()
        for call in (each for each in self._calls if not each.has_paused):
            call.has_paused = True
            if call.on_pause is not None:
                call.on_pause()
            if call.uncertainty == self.it.uncertainty:
                call.at_pause = self.it.heap.capture(call.position)
        while self._held_back.slots:
            writes, presence = next(iter(self._held_back.slots.items()))
            self.it.heap.write(self._held_back, writes, MISSING)
            self.it.for_each(presence, self._apply)
        self.interleaving.let_others_run()
        may_run(each.unknown for each in dict.keys(self._writing.slots) if isinstance(each, Leftover))
        self.overtaking.check()

    def _apply(self, writes: Value) -> None:
        for (obj, key), (early, late) in writes.cells.items() if isinstance(writes, _Writes) else ():
            now = obj.slots.get(key, MISSING)
            if now is early or key is not NARROWED:
                self.it.heap.write(obj, key, late if now is early else join([now, late]))


@lru_cache(maxsize=1024)
def _loops(function: ir.Function) -> bool:
    return any(isinstance(node, ir.While) for node in nodes_in(function))


@lru_cache(maxsize=1024)
def _awaited_calls(statement: ir.Node) -> list[ir.Node]:
    pending = [statement]
    for node in pending:
        pending += (child for child in ir.children(node) if not isinstance(child, ir.Statement))
    return [node.operands[0] for node in pending if type(node) is ir.Operation and node.operator == "await"]


@lru_cache(maxsize=1024)
def swallowed_calls(statement: ir.Node) -> list[ir.Node]:
    """The calls in a statement whose promises are given a `.catch` after which the code goes on."""
    found: list[ir.Node] = []
    pending = [statement]
    for node in pending:
        pending += (child for child in ir.children(node) if not isinstance(child, ir.Statement))
        call = _receiver_of(node, "catch")
        if call is not None and not any(_is_fatal(each) for each in ir.children(node)):
            while call is not None:
                found.append(call)
                call = _receiver_of(call, "then")
    return found


def _receiver_of(node: ir.Node, method: str) -> ir.Node | None:
    callee = node.callee if isinstance(node, ir.Call) else None
    return callee.target if isinstance(callee, ir.Attribute) and callee.name == method else None


def _is_fatal(handler: ir.Node) -> bool:
    """Whether it ends by throwing, or with `process.exit`."""
    if not isinstance(handler, ir.Argument) or not isinstance(handler.value, ir.Function):
        return False
    endings = handler.value.body.statements()[-1:]
    return any(
        isinstance(last, ir.Raise) or any(_receiver_of(each, "exit") for each in ir.children(last)) for last in endings
    )
