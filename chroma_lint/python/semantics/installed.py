"""Code that stays installed, and is called at some later time: a signal's handler, a finaliser, a library's hook."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial, reduce
from operator import or_

from chroma_lint.engine import ir
from chroma_lint.engine.containers import reach_of
from chroma_lint.engine.generators import Generator
from chroma_lint.engine.libraries import callbacks_in, may_call
from chroma_lint.engine.searching import nodes_among
from chroma_lint.engine.source import names
from chroma_lint.engine.values import NONE, Arguments, Bound, Cause, Items, Native, Value
from chroma_lint.python.semantics.language import Python

HOOKS = names("excepthook unraisablehook displayhook breakpointhook showwarning formatwarning stdout stderr stdin")
"""The attributes of standard modules that those call."""


def install(py: Python, values: Iterable[Value], cause: Cause) -> None:
    """It may be called now, and again whenever the test has changed what it reads."""
    it = py.it
    callbacks = [each for each in callbacks_in(it, values) if reach_of(each) & it.wanted]
    action = partial(may_call, it, callbacks, cause)
    targets = reduce(or_, map(reach_of, callbacks), 0) if it.entry.is_test else 0
    py.overtaking.run_slow(py.overtaking.work(action, targets, "a handler"), action, callbacks)


def close_when_dropped(py: Python, generator: Generator) -> None:
    """One that a test leaves unfinished runs its clean-up at some time. Models finish those that they start."""
    it, function = py.it, generator.function
    is_the_tests = it.entry.is_test and not it.frame.module.is_model and not function.closure.module.is_model
    if py.at_exit is None or not is_the_tests or not function.reach() & it.wanted & it.reach.sites:
        return
    if any(
        type(node) is ir.With or getattr(node, "cleanup", ()) for node in nodes_among(function.node.body.statements())
    ):
        cause = Cause(f"{function.node.name}() may be dropped before its end, and then cleans up", it.place())

        def close(_: Arguments) -> Value:
            may_call(it, [Bound(py.library.value("builtins._close"), generator)], cause)
            return NONE

        py.at_exit.extend(it, Items((Native("close", close),)))
