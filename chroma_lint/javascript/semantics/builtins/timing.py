"""The coded parts of promises and timers."""

from __future__ import annotations

from functools import partial

from chroma_lint.engine.containers import Seq, Table
from chroma_lint.engine.exceptions import LIBRARY_ERROR
from chroma_lint.engine.flow import Raised
from chroma_lint.engine.joins import join_paths
from chroma_lint.engine.values import MISSING, Arguments, Cause, Clock, Const, Native, Scope, Value
from chroma_lint.javascript.semantics import implicit
from chroma_lint.javascript.semantics.builtins.support import whole
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.jobs import Job
from chroma_lint.javascript.semantics.objects import (
    PAYLOAD,
    UNDEFINED,
    BoundFunction,
    Model,
    Object,
    Outcome,
    Promise,
    argument,
    arguments_from,
)


def _make_promise(js: JavaScript, arguments: Arguments) -> Value:
    promise = js.jobs.pending()
    resolve, reject = js.jobs.resolvers(promise)
    try:
        js.apply(argument(arguments, 0), resolve, reject)
    except Raised as error:
        js.apply(reject, error.value)
    return promise


def _resolve(js: JavaScript, arguments: Arguments) -> Value:
    value = argument(arguments, 0)
    return value if isinstance(value, Promise) else js.promise(value)


def _contested(js: JavaScript, arguments: Arguments) -> Value:
    """The promise of a race. Slow contestants have each been run to their end, so any of them may really be first."""
    first, contestants = argument(arguments, 0), js.it.iterate(argument(arguments, 1)).all()
    done = [each for each in contestants if isinstance(each, Promise) and each.is_slow and each.held()]
    outcomes = [each.outcome for each in done if isinstance(each.outcome, Outcome) and each.outcome.is_fulfilled]
    if len(outcomes) > 1:
        cause = Cause("another promise may win the race", js.it.place())
        values = [(each.value, cause if index else None) for index, each in enumerate(outcomes)]
        first = js.promise(join_paths(values, None, cause.place))
    if isinstance(first, Promise) and len(contestants) > 1:
        first.risks[LIBRARY_ERROR] = LIBRARY_ERROR
    return first


def _start(first_argument: int, js: JavaScript, arguments: Arguments, repeated: Value | None = None) -> Value:
    delay, handed = argument(arguments, 1), arguments_from(arguments, first_argument)
    wait = max(whole(delay.value), 1) if first_argument > 1 and isinstance(delay, Const) else 1
    timer = Object()
    given = Arguments(list(handed.known), more_positional=handed.rest)

    def start(_: Arguments) -> Value:
        if timer.slots.get(PAYLOAD) not in js.jobs.queue.slots:
            js.it.heap.write(
                timer, PAYLOAD, js.jobs.start_timer(argument(arguments, 0), given, wait, repeated) or UNDEFINED
            )
        return timer

    timer.slots.update(
        dict.fromkeys(("ref", "unref"), Native("ref", lambda _: timer)), refresh=Native("refresh", start)
    )
    return start(given)


def _start_interval(js: JavaScript, arguments: Arguments) -> Value:
    """One round stands for all, unless it changes something: the next may then go another way."""
    it, callback = js.it, argument(arguments, 0)

    def first_round(given: Arguments) -> Value:
        position, clock = it.heap.mark(), Clock.now
        it.call(callback, given)
        changed = (
            obj
            for obj, _ in it.heap.before(position)
            if obj.born <= clock and isinstance(obj, (Scope, Object, Seq, Table))
        )
        if isinstance(timer, Object) and timer.slots.get(PAYLOAD) is not None and any(changed):
            js.jobs.overtaking.leave_unfinished([callback], Cause("only an interval's first round is followed", place))
        return UNDEFINED

    place = it.place()
    timer = _start(
        2, js, arguments.with_positional([Native("interval", first_round), *arguments.positional[1:]]), callback
    )
    return timer


def _clear(js: JavaScript, arguments: Arguments) -> Value:
    def cancel(timer: Value) -> None:
        if isinstance(timer, Object) and isinstance(job := timer.slots.get(PAYLOAD), Job):
            implicit.may_run(js, js.jobs.clear_timer(job), UNDEFINED, "the timer may fire before it is cleared")
            js.it.heap.write(timer, PAYLOAD, MISSING)

    js.it.for_each(argument(arguments, 0), cancel)
    return UNDEFINED


def _soon(js: JavaScript, arguments: Arguments) -> Value:
    """It passes further arguments on, as `process.nextTick` does."""
    js.jobs.later(UNDEFINED, BoundFunction(argument(arguments, 0), UNDEFINED, tuple(arguments.positional[1:])))
    return UNDEFINED


FUNCTIONS: dict[str, Model] = {
    "Promise": _make_promise,
    "Promise.resolve": _resolve,
    "Promise.reject": lambda js, given: js.rejected(argument(given, 0)),
    "$contested": _contested,
    "$later": lambda js, given: js.jobs.later(argument(given, 0), argument(given, 1)),
    "queueMicrotask": _soon,
    "setImmediate": partial(_start, 1),
    "setInterval": _start_interval,
    "setTimeout": partial(_start, 2),
    **dict.fromkeys(("clearImmediate", "clearInterval", "clearTimeout"), _clear),
}
