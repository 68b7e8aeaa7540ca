"""Work beside the test's own: threads, tasks and child processes. Each runs at once."""

from __future__ import annotations

from functools import partial, reduce
from operator import or_

from chroma_lint.engine.holdings import reach_of
from chroma_lint.engine.keepers import callbacks_in
from chroma_lint.engine.values import (
    MISSING,
    NONE,
    Arguments,
    Clock,
    Module,
    Native,
    Obj,
    Value,
    boolean,
    options,
)
from chroma_lint.python.semantics.inheriting import without_patches
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Class, External, Model

_CODE = (Module, Class, External)


def _in_background(py: Python, arguments: Arguments) -> Value:
    """`in_background(action, handles, *given, is_task=False)`. Waiting for a handle ends it."""
    it, (action, handles, *given) = py.it, arguments.positional
    held = [each for value in given for option in options(value) for each in _with_receiver(option)]
    targets = reduce(or_, map(reach_of, (*given, *callbacks_in(it, given))), 0)
    is_task = bool(it.truth(arguments.get(None, "is_task", NONE)))
    work = py.overtaking.work(partial(it.apply, action), targets, "a thread or a task")
    if (known := work or py.overtaking.leave_idle(held)) is not None:
        known.promises = set(it.iterate(handles).all())
        known.is_endless |= not is_task
    run = partial(py.turns.run, partial(it.apply, action), it.iterate(handles).all(), is_task=is_task)
    with py.delays.of_work(it.iterate(handles).all()):
        py.overtaking.run_slow(work, run, held)
    return NONE


def _signal(py: Python, arguments: Arguments) -> Value:
    py.turns.signal(arguments.get(0))
    py.delays.signal(arguments.get(0))
    return NONE


def _pause(py: Python, arguments: Arguments) -> Value:
    """`pause(seconds, until=None)`."""
    py.delays.pause(arguments.get(0), arguments.get(1, default=NONE))
    return NONE


def _let_go_on(py: Python, arguments: Arguments) -> Value:
    py.overtaking.let_go_on(arguments.get(0))
    return NONE


def _with_receiver(value: Value) -> list[Value]:
    inner = [getattr(value, "function", value), getattr(value, "receiver", value), *getattr(value, "given", ())]
    return [each for each in dict.fromkeys(inner) if isinstance(each, Obj)]


def _wait_for(py: Python, arguments: Arguments) -> Value:
    """`wait_for(handle, timeout=None)`."""
    py.overtaking.check()
    for handle in options(arguments.get(0)):
        if py.delays.wait_for(handle, arguments.get(1, default=NONE)):
            py.overtaking.end(handle)
            py.turns.finish(handle)
    return NONE


def _environment_now(py: Python, arguments: Arguments) -> Value:
    """Gives a function that says whether the variables are still the same."""
    slots = py.process.environment.slots
    before = dict(dict.items(slots))
    return Native("is_the_same", lambda _: boolean(dict(dict.items(slots)) == before))


def _in_child(py: Python, arguments: Arguments) -> Value:
    """`in_child(action, has_same_variables, *given)`."""
    it, (action, has_same_variables, *given) = py.it, arguments.positional
    position, clock = it.heap.mark(), Clock.now
    try:
        with without_patches(py, given, has_same_variables=bool(it.truth(has_same_variables))):
            return it.apply(action)
    finally:
        for (obj, key), old in it.heap.before(position).items():
            if obj is py.process.environment or (obj.born < clock and isinstance(obj, _CODE) and old is not MISSING):
                it.heap.write(obj, key, old)


FUNCTIONS: dict[str, Model] = {
    "_model.in_background": _in_background,
    "_model.wait_for": _wait_for,
    "_model.pause": _pause,
    "time.sleep": _pause,
    "_model.signal": _signal,
    "_model.let_go_on": _let_go_on,
    "_model.environment_now": _environment_now,
    "_model.in_child": _in_child,
}
