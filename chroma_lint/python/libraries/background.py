"""Threads and tasks. Each runs at once, and again if the test changes what it read before waiting for it."""

from __future__ import annotations

from functools import partial, reduce
from operator import or_

from chroma_lint.engine.containers import reach_of
from chroma_lint.engine.journal import journal
from chroma_lint.engine.values import NONE, Arguments, Obj, Value, options
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Model


def _in_background(py: Python, arguments: Arguments) -> Value:
    """`in_background(action, handles, *given)`. To wait for any of the handles is to wait for the action."""
    it, (action, handles, *given) = py.it, arguments.positional
    targets = reduce(or_, map(reach_of, given), 0) if it.entry.is_test and journal.maker is None else 0
    work = py.overtaking.work(partial(it.apply, action), targets, "a thread or a task")
    if work is None:
        return it.apply(action)
    work.is_slow, work.promises = True, set(it.iterate(handles).all())
    held = [each for value in given for option in options(value) for each in _with_receiver(option)]
    with py.overtaking.watching(work, held):
        work.start_reading()
        return it.apply(action)


def _with_receiver(value: Value) -> list[Value]:
    inner = [getattr(value, "function", value), getattr(value, "receiver", value), *getattr(value, "given", ())]
    return [each for each in dict.fromkeys(inner) if isinstance(each, Obj)]


def _wait_for(py: Python, arguments: Arguments) -> Value:
    py.overtaking.check()
    for handle in options(arguments.get(0)):
        py.overtaking.end(handle)
    return NONE


FUNCTIONS: dict[str, Model] = {"_model.in_background": _in_background, "_model.wait_for": _wait_for}
