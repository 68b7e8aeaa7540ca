"""Promises and timers.

An async function runs to its end when it is called: `await` runs the queued jobs rather than suspending it. So code
after an `await` may read an earlier state than it really does; `suspension` holds back what it writes. A path on
which the function throws, while another doesn't, goes on only in a `try` around the call or a `.catch` right after it.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

from chroma_lint.engine import ir
from chroma_lint.engine.exceptions import LIBRARY_ERROR, Catcher, Clause, Raising, guarded
from chroma_lint.engine.flow import Frame, Raised
from chroma_lint.engine.footprint import Trait
from chroma_lint.engine.holdings import reach_of
from chroma_lint.engine.interpreter import Interpreter, place_in
from chroma_lint.engine.joins import join
from chroma_lint.engine.later_uses import behind, may_run
from chroma_lint.engine.libraries import may_call, note_wait
from chroma_lint.engine.narrowing import doubt_of
from chroma_lint.engine.overtaking import Work
from chroma_lint.engine.values import MISSING, Arguments, Cause, Function, Marker, Native, Obj, Unknown, Value, options
from chroma_lint.javascript.semantics import properties
from chroma_lint.javascript.semantics.implicit import may_change_state
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import (
    PAYLOAD,
    UNDEFINED,
    Builtin,
    Namespace,
    Object,
    Outcome,
    Promise,
    argument,
    is_function,
)
from chroma_lint.javascript.semantics.suspension import Suspensions, swallowed_calls
from chroma_lint.results import Place

_MAX_RESCHEDULES = 2
_PERHAPS_SETTLED = Marker("PERHAPS_SETTLED")
_MAX_NESTING = 100
_PATIENCE = 10_000
"""In milliseconds."""


@dataclass(slots=True, eq=False)
class _Witness(Catcher):
    """Notes what an async function may throw, and lets it pass."""

    promise: Promise | None = None
    outer: Catcher | None = None

    def note(self, it: Interpreter, exception: Value) -> None:
        self._risk(it, exception)
        if self.outer is not None:
            self.outer.note(it, exception)

    def adopt(self, it: Interpreter, inner: Raising, position: int) -> None:
        self._risk(it, inner.exception)
        if self.outer is not None:
            self.outer.adopt(it, inner, position)

    def _risk(self, it: Interpreter, exception: Value) -> None:
        if self.promise is not None:
            self.promise.risks.setdefault(it.language.exception_kind(exception), exception)


class Job(Value):
    def __init__(self, jobs: Jobs, action: Callable[[], object], waits_on: Value, due: float | None) -> None:
        it = jobs.js.it
        self.action = action
        self.waits_on = waits_on
        self.callback: Value = UNDEFINED
        self.promise: Value = self
        """What stands for its end."""
        self.repeats = False
        self.due = due
        """When a timer fires. Any other job comes before all timers."""
        self.is_distant = False
        """The tests may well be over before it fires."""
        self.serial = jobs.serial = jobs.serial + 1
        self.library_waits = jobs.library_waits
        self.doubt = it.doubt
        self.uncertainty = it.uncertainty
        self.lineage: tuple[ir.Node, ...] = jobs.running.lineage if jobs.running else ()
        self.frame: Frame | None = None
        """The calls that led to it, for traces."""
        for frame in reversed(list(it.frames())):
            self.frame = Frame(frame.scope, frame.function, self.frame, 0)
            self.frame.node = frame.node

    def may_be_late(self, *, is_awaited: bool) -> bool:
        """It may really run much later: after a library answers, or as a timer that nobody awaits."""
        return self.repeats or _is_slow(self.waits_on) or (self.due is not None and not is_awaited)


class _Resolver(Builtin):
    __slots__ = ("promise",)

    def __init__(self, name: str, run: Callable[[Arguments], Value], promise: Promise) -> None:
        Builtin.__init__(self, None, name, run)
        self.promise = promise


class Jobs:
    def __init__(self, js: JavaScript) -> None:
        self.js = js
        self.queue = Obj()
        self.suspensions = Suspensions(js.it, lambda: js.process.events, js.process.environment)
        self.overtaking, self.interleaving = self.suspensions.overtaking, self.suspensions.interleaving
        self.serial = 0
        self.now = 0.0
        self.library_waits = 0
        """How often code has waited for something that may take any time."""
        self.running: Job | None = None
        self._is_clock_faked = self._is_running_late = False

    @property
    def is_at_rest(self) -> bool:
        """Nothing is waiting to run: no job, timer or handler."""
        return not dict.__len__(self.queue.slots) and self.overtaking.is_at_rest

    def pending(self) -> Promise:
        return Promise(self.js.realm.prototype("Promise"), self.js.it.uncertainty)

    def settled(self, value: Value, *, is_fulfilled: bool = True) -> Promise:
        outcome = self._outcome(is_fulfilled, value)
        return Promise(self.js.realm.prototype("Promise"), self.js.it.uncertainty, outcome)

    def _outcome(self, is_fulfilled: bool, value: Value) -> Outcome:
        """A thenable is asked for its result, whether or not anyone waits."""
        holders = (value, *value.inherits_from()) if is_fulfilled and type(value) is Object else ()
        if any(type(dict.get(holder.slots, "then")) is Function for holder in holders):
            return Outcome(True, self.later(UNDEFINED, Native("then", lambda _: self.wait(value))))
        return Outcome(is_fulfilled, value)

    def capture(self, action: Callable[[], Value], promise: Promise | None = None) -> Promise:
        """A promise of what the action gives or throws."""
        it = self.js.it
        promise = promise or self.pending()
        outer, slow_waits = it.catchers[-1] if it.catchers else None, self.overtaking.slow_waits
        it.catchers.append(_Witness((), it.frame, 0, promise=promise, outer=outer))
        try:
            outcome = self._outcome(True, action())
        except Raised as error:
            outcome = Outcome(False, error.value)
        finally:
            it.catchers.pop()
        it.heap.write(promise, PAYLOAD, outcome)
        promise.is_slow = self._is_running_late or self.overtaking.slow_waits > slow_waits or _is_slow(outcome.value)
        return promise

    def call(self, function: Function, arguments: Arguments, action: Callable[[], Value]) -> Value:
        """Runs an async function. Where `.catch` follows the call, the paths that throw go on from where they did."""
        it, given = self.js.it, [*arguments.positional, arguments.receiver or UNDEFINED]
        if it.frame.node not in swallowed_calls(it.frame.statement):
            return self.suspensions.run(function, lambda: self.capture(action), given)

        def run() -> Value:
            promise, outcomes = self.pending(), list[Value]()
            guarded(it, lambda: outcomes.append(self.capture(action, promise).outcome), [Clause(None, lambda _: None)])
            it.heap.write(promise, PAYLOAD, outcomes[0])
            return promise

        return self.suspensions.run(function, run, given)

    def resolvers(self, promise: Promise) -> tuple[Value, Value]:
        def settle(is_fulfilled: bool, arguments: Arguments) -> Value:
            value = argument(arguments, 0)
            if not is_fulfilled and self.running is not None and self.running.due is not None:
                # A time limit: what it waits for may be a library's work, which is never seen to end.
                promise.risks[LIBRARY_ERROR] = LIBRARY_ERROR
            else:
                promise.is_slow = self._is_running_late
                self.signal(promise)
                new: Value = self._outcome(is_fulfilled, value)
                for earlier in options(promise.slots.get(_PERHAPS_SETTLED, MISSING)):
                    if type(earlier) is Unknown:
                        new = join([new, Outcome(True, earlier.derived())], earlier.cause)
                outcome = self.js.it.each(promise.outcome, lambda old: new if old is MISSING else old)
                self.js.it.heap.write(promise, PAYLOAD, outcome)
            return UNDEFINED

        resolve, reject = partial(settle, True), partial(settle, False)
        return _Resolver("resolve", resolve, promise), _Resolver("reject", reject, promise)

    def hand_out(self, values: Iterable[Value], result: Unknown) -> None:
        """A call that is skipped gets these values, and may settle a promise with them."""
        for value in values if result.doubt is not None else ():
            if type(value) is _Resolver and value.promise.outcome is MISSING:
                self.js.it.heap.write(value.promise, _PERHAPS_SETTLED, result)

    def later(self, waits_on: Value, callback: Value) -> Promise:
        """Calls back once a promise is settled."""
        promise = self.pending()
        job = Job(self, lambda: self.capture(lambda: self.js.apply(callback), promise), waits_on, None)
        job.callback, job.promise = callback, promise
        self._queue(job)
        return promise

    def start_timer(
        self, callback: Value, arguments: Arguments, delay: float, repeated: Value | None = None
    ) -> Job | None:
        """A timer fires once. One that keeps starting itself is a gap after a few rounds."""
        it = self.js.it
        job = Job(self, lambda: it.call(callback, arguments), UNDEFINED, self.now + delay)
        job.callback, job.repeats = repeated or callback, repeated is not None
        job.is_distant = _PATIENCE < delay < math.inf
        job.lineage += tuple(frame.node for frame in self.js.it.frames())[:1]
        if job.lineage and job.lineage.count(job.lineage[-1]) > _MAX_RESCHEDULES:
            self.overtaking.leave_unfinished([callback], Cause("a timer keeps starting itself", it.place()))
            return None
        self._queue(job)
        return job

    def cancel(self, job: Value) -> None:
        self.js.it.heap.write(self.queue, job, MISSING)
        self.overtaking.end(job)

    def clear_timer(self, job: Value) -> Value:
        """Gives its callback, if it may have fired while a library was waited for."""
        is_due = isinstance(job, Job) and not job.is_distant and job.library_waits < self.library_waits
        callback = job.callback if isinstance(job, Job) and is_due and job in self.queue.slots else UNDEFINED
        self.cancel(job)
        return callback

    def note_library_wait(self) -> None:
        self.library_waits += 1
        self.overtaking.slow_waits += 1

    def _queue(self, job: Job) -> None:
        self.js.it.heap.write(self.queue, job, job)

    def wait(self, value: Value, depth: int = 0) -> Value:
        if any(isinstance(each, Unknown) for each in options(value)):
            self.note_library_wait()
            may_run([value])
            note_wait(self.js.it, value)
            self._let_time_pass(value)
        try:
            return self._resolved(value, depth)
        finally:
            for promise in options(value):
                self.note_waited_for(promise)
            self.interleaving.cover(self.running)

    def _let_time_pass(self, awaited: Value) -> None:
        """A timer may fire while a library is waited for, or a skipped call that may be a pause."""
        queued = self._queued() if self.running is None else ()
        if not (timers := [job for job in queued if job.due is not None and not job.is_distant]):
            return
        pauses = [each.unknown.cause for each in behind([awaited]) if each.footprint.traits & Trait.STARTS_WORK]
        for job in timers:
            is_news = bool(pauses) or job.library_waits + 1 == self.library_waits
            if is_news and may_change_state(job.callback):
                doubt = pauses[0] if pauses else Cause("a timer may fire during this wait", self.js.it.place())
                may_call(self.js.it, [job.callback], doubt)

    def note_waited_for(self, promise: Value) -> None:
        running = self.running
        if running is not None and running.promise is not running and self.js.it.frame.module.is_model:
            self._hand_on(promise, running.promise)  # `then` only makes another promise of it.
        else:
            self.overtaking.end(promise)
            self.interleaving.wait_for(promise, None, promise)

    def _hand_on(self, promise: Value, to: Value) -> None:
        self.overtaking.hand_on(promise, to)
        self.interleaving.wait_for(promise, self.running, to)

    def signal(self, promise: Value) -> None:
        """The running work settles it, so whoever waits for that waits for the work, and for all that it followed."""
        if self.running is not None:
            self._hand_on(self.running.promise, promise)
        for promises in self.suspensions.open_work:
            promises.add(promise)

    def _resolved(self, value: Value, depth: int) -> Value:
        self.suspensions.pause()
        if depth == 0 and self.running is None:
            self._run_while(lambda: True, lambda job: job.due is None and self._is_of_this_path(job))
        if any(isinstance(each, Unknown) and (each.keeper is not None or each.lost) for each in options(value)):
            self.js.it.may_raise(LIBRARY_ERROR)  # A library's promise may be rejected.
        if not any(isinstance(option, Object) for option in options(value)):
            return value
        for option in options(value):
            if isinstance(option, Promise):
                self._await_outcome(option)
        return self.js.it.each(value, lambda option: self._wait(option, depth))

    def _wait(self, value: Value, depth: int) -> Value:
        js, it = self.js, self.js.it
        if depth > _MAX_NESTING:
            return it.unknown("a promise waits for itself", doubtful=True, lost=True)
        if not isinstance(value, Promise):
            is_plain = type(value) is Namespace or not isinstance(value, Object)
            then = UNDEFINED if is_plain else properties.get(js, value, "then")
            if not is_function(then):
                return value
            js.apply(then, *self.resolvers(promise := self.pending()), this=value)
            value = promise
        promise = value
        self._await_outcome(promise)
        self.note_waited_for(promise)  # On the paths that throw, too.
        for risk in list(promise.risks.values()):
            it.may_raise(risk)

        def take(outcome: Value) -> Value:
            if not isinstance(outcome, Outcome):
                self.note_library_wait()
                return it.unknown("a library settles this promise", doubtful=True, lost=True)
            if not outcome.is_fulfilled:
                raise Raised(outcome.value)
            return self.wait(outcome.value, depth + 1)

        return it.each(promise.outcome, take)

    def _await_outcome(self, promise: Promise) -> None:
        """A promise of this branch's own that no job of this branch can settle is taken to be a library's to settle."""
        self._run_while(lambda: promise.outcome is MISSING, self._is_of_this_path)
        if promise.uncertainty < self.js.it.uncertainty or any(map(self._is_of_this_path, self._queued())):
            self._run_while(lambda: promise.outcome is MISSING)

    def _is_of_this_path(self, job: Job) -> bool:
        """A job from before a branch would have to run once for each arm, so it waits until it is needed."""
        return job.uncertainty >= self.js.it.uncertainty

    def settle(self) -> None:
        """Runs everything. A promise that is still pending then is taken to be settled by a library."""
        self.suspensions.pause()
        self._run_while(lambda: True, is_awaited=self._is_clock_faked)
        while jobs := self._queued():
            job = min(jobs, key=lambda job: job.serial)
            self._run(job, Cause("it runs only if a library settles a promise", self._place_of(job)))
            self._run_while(lambda: True, is_awaited=self._is_clock_faked)

    def advance_clock(self, milliseconds: int | None) -> None:
        """What a test does with fake timers. None runs them all."""
        before, self._is_clock_faked = self._is_clock_faked, True
        try:
            if milliseconds is None:
                self.settle()
            else:
                end = self.now + milliseconds
                self.suspensions.pause()
                self._run_while(lambda: True, lambda job: job.due is None or job.due <= end)
                self.now = max(self.now, end)
        finally:
            self._is_clock_faked = before

    def _place_of(self, job: Job) -> Place:
        return self.js.it.place() if job.frame is None else place_in(job.frame)

    def _queued(self) -> list[Job]:
        return [job for job in self.queue.slots if isinstance(job, Job)]

    def _run_while(
        self, goes_on: Callable[[], bool], may_run: Callable[[Job], bool] = lambda job: True, *, is_awaited: bool = True
    ) -> None:
        while self.queue.slots and goes_on():
            ready = []
            for job in self._queued():
                if not _is_settled(job.waits_on):
                    job.serial = self.serial = self.serial + 1  # its turn comes after all that are ready
                elif may_run(job):
                    ready.append(job)
            if not ready:
                break
            self._run(min(ready, key=lambda job: (job.due is not None, job.due, job.serial)), is_awaited=is_awaited)

    def _run(self, job: Job, doubt: Cause | None = None, *, is_awaited: bool = True) -> None:
        it = self.js.it
        presence = self.queue.slots[job]
        if job.is_distant and not self._is_clock_faked:
            doubt = Cause("the timer fires only if the tests run that long", self._place_of(job))
        if isinstance(job.waits_on, Promise) and job.waits_on.outcome is MISSING:
            doubt = doubt or doubt_of(job.waits_on.slots.get(_PERHAPS_SETTLED, UNDEFINED))
        self.cancel(job)
        self.now = max(self.now, job.due or 0)
        caller, running, open_work = it.frame, self.running, self.suspensions.open_work

        def run(option: Value) -> None:
            if option is not MISSING:
                promises = self.suspensions.open_work[0]
                work = self._work_of(job, promises, is_awaited=is_awaited)
                with self.overtaking.watching(work, [job.callback]):
                    if work is not None:
                        work.start_reading()
                    with suppress(Raised), self._interleaved(job, promises, is_awaited=is_awaited):
                        job.action()
                self.overtaking.slow_waits += job.due is not None
                self.suspensions.pause()

        with it.detached(), self.js.branching.job():
            it.frame = Frame(self.js.realm.module, None, job.frame, len(it.heap.trail))
            it.doubt, self.running, self.suspensions.open_work = job.doubt or doubt, job, [{job.promise}]
            try:
                it.for_each(presence, run)
            finally:
                it.frame, self.running, self.suspensions.open_work = caller, running, open_work

    @contextmanager
    def _interleaved(self, job: Job, promises: set[Value], *, is_awaited: bool) -> Iterator[None]:
        interleaving = self.interleaving
        if job.due is not None:
            interleaving.cover(job)
        if not job.may_be_late(is_awaited=is_awaited):
            yield
            return
        was_late, self._is_running_late = self._is_running_late, True
        try:
            with interleaving.recording() as history:
                yield
        finally:
            self._is_running_late = was_late
        interleaving.add(history, promises, "a callback" if job.due is None else "a timer", is_slow=True)

    def _work_of(self, job: Job, promises: set[Value], *, is_awaited: bool) -> Work | None:
        if not job.may_be_late(is_awaited=is_awaited):
            return None
        work = self.overtaking.work(job.action, reach_of(job.callback), "a callback" if job.due is None else "a timer")
        if work is not None:
            work.is_slow, work.is_endless, work.promises = True, job.repeats, {job} if job.repeats else promises
        elif job.due is not None and (idle := self.overtaking.leave_idle([job.callback])) is not None:
            idle.is_endless, idle.promises = job.repeats, {job} if job.repeats else promises
        return work


def _is_slow(awaited: Value) -> bool:
    return any(isinstance(each, Unknown) or (isinstance(each, Promise) and each.is_slow) for each in options(awaited))


def _is_settled(value: Value, depth: int = 0) -> bool:
    """Whether it is on some path."""
    for option in options(value):
        if not isinstance(option, Promise) or depth > _MAX_NESTING or _PERHAPS_SETTLED in option.slots:
            return True
        for outcome in options(option.outcome):
            if isinstance(outcome, Outcome) and (not outcome.is_fulfilled or _is_settled(outcome.value, depth + 1)):
                return True
    return False
