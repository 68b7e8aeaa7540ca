"""Tasks take turns at each `await`, and threads at any step, though here each runs to its end at once.

So until one is waited for, other code may find a cell as it was before it, or at the end of any of its turns.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from chroma_lint.engine.containers import ITEMS
from chroma_lint.engine.heap import Cell, Log
from chroma_lint.engine.interpreter import Interpreter
from chroma_lint.engine.joins import join, join_paths
from chroma_lint.engine.journal import BOOKKEEPING, Maker, journal
from chroma_lint.engine.later_uses import may_run
from chroma_lint.engine.leftovers import Leftover
from chroma_lint.engine.values import MISSING, TRUE, Cause, Clock, Module, Obj, Scope, Value, options
from chroma_lint.python.semantics.objects import Instance


class _Change(NamedTuple):
    settled: Value
    """What the cell holds once the task is over."""
    shown: Value
    """What it was last made to hold."""
    written: Value
    """What the task and its rivals put there."""


class _Unfinished(Value):
    __slots__ = ("cause", "changes", "is_task")

    def __init__(self, changes: dict[Cell, _Change], cause: Cause, *, is_task: bool) -> None:
        self.changes: Callable[[], dict[Cell, _Change]] = lambda: changes  # Out of an inspection's sight.
        self.cause, self.is_task = cause, is_task


class _Writer(NamedTuple):
    """A thread or a task in which, or behind which, a call was skipped."""

    leftover: Leftover
    handles: tuple[Value, ...]
    is_task: bool


class _Running(NamedTuple):
    position: int
    clock: int
    at_awaits: dict[Cell, dict[Value, None]]
    signals: dict[Value, int]
    """Each event or queue that it has set, with the length of the heap's log at the first time."""
    leftovers: list[Leftover]


class Turns:
    def __init__(self, it: Interpreter, *, runs_tests: bool) -> None:
        self._it, self._runs_tests = it, runs_tests
        self._running: list[_Running] = []
        with journal.making(Maker(BOOKKEEPING)):
            self._unfinished = Obj()
            """By the handles through which each task can be waited for."""
            self._writing = Obj()
        self._looked_at: tuple[Log | None, int] = None, 0

    def run(self, action: Callable[[], object], handles: Sequence[Value], *, is_task: bool) -> None:
        it = self._it
        if not (it.entry.targets & it.wanted if it.entry.is_test else self._runs_tests and not is_task):
            action()
            return
        log = [] if is_task or it.heap.log is None else it.heap.log
        self._running.append(task := _Running(it.heap.mark(), Clock.now, {}, {}, []))
        start = len(log)
        try:
            action()
        finally:
            self._running.pop()
        last_writes: dict[Cell, int] = {}
        for position, (obj, key, value) in enumerate(log[start:], start):
            task.at_awaits.setdefault((obj, key), {})[value] = None
            last_writes[obj, key] = position
        what = "task" if is_task else "thread"
        cause = Cause(f"a {what} may not have finished by then", it.place(), "Wait for it first.")
        by_handles: dict[tuple[Value, ...], dict[Cell, _Change]] = {}
        for cell, before, after in self._changed_by(task):
            written = tuple({**task.at_awaits.get(cell, {}), after: None})
            if any(each is not before for each in written):
                signals = (each for each, sent in task.signals.items() if last_writes.get(cell, sent) < sent)
                change = _Change(after, self._blur(cell, after, (before, *written), cause), join(written))
                by_handles.setdefault((*handles, *signals), {})[cell] = change
        for leftover in task.leftovers:
            it.heap.write(self._writing, _Writer(leftover, tuple(handles), is_task), TRUE)
        for waited_for, changes in by_handles.items():
            it.heap.write(self._unfinished, waited_for, _Unfinished(changes, cause, is_task=is_task))

    def signal(self, handle: Value) -> None:
        """Whoever waits for it finds what the running thread has done so far."""
        for task in self._running[-1:]:
            task.signals.setdefault(handle, len(self._it.heap.log or ()))

    def _changed_by(self, task: _Running) -> Iterator[tuple[Cell, Value, Value]]:
        for (obj, key), before in self._it.heap.before(task.position).items():
            now = dict.get(obj.slots, key, MISSING)
            is_import = before is MISSING and any(each.is_module for each in options(now))
            if obj.born < task.clock and (type(key) is str or key is ITEMS) and not is_import and _is_the_programs(obj):
                yield (obj, key), before, now

    def _blur(self, cell: Cell, sure: Value, others: Sequence[Value], cause: Cause) -> Value:
        possible = join_paths(
            [(sure, None), *((each, cause) for each in others if each is not sure)], None, cause.place
        )
        self._it.heap.write(*cell, possible)
        self._it.steps += 1 + len(others) // 8
        return possible

    def pause(self) -> None:
        """At an `await`, where each unfinished task may write again."""
        for task in self._running:
            for cell, _, now in self._changed_by(task):
                task.at_awaits.setdefault(cell, {})[now] = None
        for handles, unfinished in self._listed():
            self._write_again(handles, unfinished, unfinished.changes())
        may_run(writer.leftover.unknown for writer in self._writers() if writer.is_task)

    def leave_writing(self, leftover: Leftover) -> None:
        heap = self._it.heap
        if self._runs_tests and leftover.may_go_on:
            heap.write(self._writing, _Writer(leftover, (), is_task=False), TRUE)
            heap.log = [] if heap.log is None else heap.log
        elif self._running:
            self._running[-1].leftovers.append(leftover)

    def _writers(self) -> list[_Writer]:
        return [each for each in dict.keys(self._writing.slots) if isinstance(each, _Writer)]

    def after_statement(self) -> None:
        """A thread may write again at once."""
        log, (earlier, length) = self._it.heap.log or [], self._looked_at
        written = {(obj, key): None for obj, key, _ in log[length if log is earlier else 0 :]}
        for handles, unfinished in self._listed() if written else ():
            if not unfinished.is_task:
                self._write_again(handles, unfinished, [cell for cell in written if cell in unfinished.changes()])
        may_run(writer.leftover.unknown for writer in (self._writers() if written else ()) if not writer.is_task)
        self._looked_at = log, len(log)

    def _write_again(self, handles: tuple[Value, ...], unfinished: _Unfinished, cells: Iterable[Cell]) -> None:
        news, changes = {}, unfinished.changes()
        for cell in cells:
            if (now := dict.get(cell[0].slots, cell[1], MISSING)) is not changes[cell].shown:
                shown = self._blur(cell, now, [changes[cell].written], unfinished.cause)
                news[cell] = _Change(shown, shown, shown if unfinished.is_task else changes[cell].written)
        if news:
            renewed = _Unfinished(changes | news, unfinished.cause, is_task=unfinished.is_task)
            self._it.heap.write(self._unfinished, handles, renewed)

    def finish(self, handle: Value) -> None:
        """The latest task first, since it began from what the others had left in doubt."""
        for writer in self._writers():
            if handle in writer.handles:
                self._it.heap.write(self._writing, writer, MISSING)
        for handles, unfinished in self._listed()[::-1]:
            if handle in handles:
                self._it.heap.write(self._unfinished, handles, MISSING)
                for cell, change in unfinished.changes().items():
                    if dict.get(cell[0].slots, cell[1], MISSING) is change.shown:
                        self._it.heap.write(*cell, change.settled)

    def _listed(self) -> list[tuple[tuple[Value, ...], _Unfinished]]:
        slots = dict.items(self._unfinished.slots)
        found = ((key, each) for key, held in slots if isinstance(key, tuple) for each in options(held))
        return [(key, each) for key, each in found if isinstance(each, _Unfinished)]


def _is_the_programs(obj: Obj) -> bool:
    """Unlike a model's own state, which stands for that of all tasks or of one."""
    if isinstance(obj, (Scope, Module)):
        return not obj.module.is_model
    return obj.is_visible and not (isinstance(obj, Instance) and obj.cls.born < 0 and not obj.is_a_record())
