"""A library's decorator or context manager may catch what the code inside it raises, and a decorator may try again."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from chroma_lint.engine import ir
from chroma_lint.engine.calls import invoke
from chroma_lint.engine.flow import Raised, fork_values
from chroma_lint.engine.holdings import leads_to
from chroma_lint.engine.keepers import ANYTHING, STANDARD, Keeper, kept
from chroma_lint.engine.libraries import may_call
from chroma_lint.engine.searching import nodes_among
from chroma_lint.engine.values import FALSE, TRUE, Arguments, Cause, Function, Unknown, Value, options
from chroma_lint.python.semantics.objects import KEEPER, Instance

if TYPE_CHECKING:
    from chroma_lint.python.semantics.language import Python

MAX_RETRIES = 2


def run(py: Python, function: Function, arguments: Arguments) -> Value:
    if (keeper := dict.get(function.slots, KEEPER)) is not None:
        held = kept(keeper) if isinstance(keeper, Keeper) else ()
        hooks = [each for each in held if each is not function and leads_to(each, py.it.wanted & py.it.reach.sites)]
        may_call(py.it, hooks, Cause("a library's decorator may call it", py.it.place()))
        return _call_decorated(py, partial(invoke, py.it, function, arguments), MAX_RETRIES)
    return invoke(py.it, function, arguments)


def note_read(py: Python, bound: Value, method: Function) -> None:
    """Where a decorated method is read and not called, the decorator may have made a property of it."""
    keeper, wrapped = dict.get(method.slots, KEEPER), dict.get(method.slots, "__wrapped__")
    method = wrapped if isinstance(wrapped, Function) else method
    if len(method.node.parameters) > 1 or getattr(keeper, "conduct", None) is not ANYTHING:
        return
    nodes = nodes_among(filter(None, [py.it.frame.statement]))
    callees = {node.callee for node in nodes if type(node) is ir.Call}
    if any(type(node) is ir.Attribute and node.name == method.node.name and node not in callees for node in nodes):
        may_call(py.it, [bound], Cause("a library's decorator may make it a property", py.it.place()))


def _call_decorated(py: Python, call: Callable[[], Value], retries: int) -> Value:
    it, doubt = py.it, py.it.doubt
    try:
        return call()
    except Raised as error:
        if _ends_the_test(py, error.value):
            raise
        it.doubt, raised = doubt, error.value
    cause = Cause("a library's decorator may catch the error", it.place())
    others: list[Callable[[], Value]] = [partial(_call_decorated, py, call, retries - 1)] if retries else []
    others += [] if it.catchers and retries else [partial(Unknown, cause, doubtful=True)]
    return fork_values(it, [partial(_raise, raised), *(partial(_in_doubt, py, cause, each) for each in others)])


def leave_unknown(py: Python, manager: Value, error: Value | None) -> Value:
    """Whether it swallows the error. Tests pass, so it may if nothing else would."""
    keeper = manager.keeper if isinstance(manager, Unknown) else None
    is_a_librarys = isinstance(keeper, Keeper) and keeper.conduct is not STANDARD
    if error is None or not is_a_librarys or py.it.catchers or _ends_the_test(py, error):
        return FALSE
    cause = Cause("a library's context manager may catch the error", py.it.place())
    return fork_values(py.it, [partial(_raise, error), partial(_in_doubt, py, cause, lambda: TRUE)])


def _ends_the_test(py: Python, error: Value) -> bool:
    """As a skip or an exit does."""
    ordinary = py.builtins.cls("Exception")
    return all(isinstance(each, Instance) and ordinary not in each.cls.mro for each in options(error))


def _raise(error: Value) -> Value:
    raise Raised(error)


def _in_doubt(py: Python, cause: Cause, action: Callable[[], Value]) -> Value:
    py.it.doubt = py.it.doubt or cause
    return action()
