"""Running statements."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from chroma_lint.engine import exceptions, ir, loops
from chroma_lint.engine.containers import Seq
from chroma_lint.engine.flow import Jump, Raised, Steering, attempt, fork, rejoin
from chroma_lint.engine.joins import fresh, join
from chroma_lint.engine.later_uses import may_look
from chroma_lint.engine.narrowing import as_condition, assume, doubt_of
from chroma_lint.engine.values import MISSING, Cause, Choice, Const, Items, Obj, Scope, Value, current

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter


def assign(it: Interpreter, target: ir.Expression, value: Value) -> None:
    """Assigning MISSING deletes."""
    if type(target) is ir.Name:
        scope = it.frame.scope
        it.heap.write(scope if target.binding == "local" else _holder_of(it, scope, target), target.name, value)
    elif isinstance(target, ir.Attribute):
        it.set_attribute(it.evaluate(target.target), target.name, value)
    elif isinstance(target, ir.Index):
        it.set_item(it.evaluate(target.target), it.evaluate(target.key), value)
    elif isinstance(target, ir.Unpack):
        _unpack(it, target, value)
    else:
        it.evaluate(target)


def _holder_of(it: Interpreter, scope: Scope, target: ir.Name) -> Obj:
    if target.binding == "enclosing":
        while scope.parent is not None and target.name not in scope.slots:
            scope = scope.parent
        is_global = scope.parent is None and target.name not in dict.keys(scope.slots)
        return (it.language.holder_of_global(target.name) if is_global else None) or scope
    return scope.module


def _unpack(it: Interpreter, target: ir.Unpack, value: Value) -> None:
    count, star = len(target.targets), target.starred
    if value is MISSING:
        for each in target.targets:
            assign(it, each, MISSING)
        return
    if type(value) is Choice:
        it.for_each(value, lambda option: _unpack(it, target, option))
        return
    items = it.iterate(value)
    known = list(items.known)
    if star is None and (len(known) != count or items.rest is not None):
        it.may_raise(exceptions.LIBRARY_ERROR)
    if star is not None and items.rest is None and len(known) >= count - 1:
        end = len(known) - (count - star - 1)
        known[star:end] = [it.language.make_sequence("list", Items(tuple(known[star:end])))]
    elif star is not None:
        anything = join(items.all()) if items.all() else it.unknown("there are too few values to unpack")
        known = [*known[:star], *(fresh(anything) for _ in range(star - len(known)))]
        known.append(it.language.make_sequence("list", Items((), anything)))
        known += [fresh(anything) for _ in range(count - star - 1)]
    while len(known) < count:
        known.append(fresh(items.rest) if items.rest else it.unknown("there are too few values to unpack"))
    for each, element in zip(target.targets, known, strict=False):
        assign(it, each, current(element))


def _evaluate(it: Interpreter, node: ir.Evaluate) -> Jump | None:
    if it.frame.suspends:
        if isinstance(node.value, ir.Yield):
            return Jump("yield", it.evaluate(node.value.value), statement=node)
        if isinstance(node.value, ir.Block):
            return it.run(node.value.body)
    it.evaluate(node.value)
    return None


def _assign(it: Interpreter, node: ir.Assign) -> Jump | None:
    if it.frame.suspends and isinstance(node.value, ir.Yield):
        return Jump("yield", it.evaluate(node.value.value), statement=node)
    value = it.evaluate(node.value)
    if type(node.value) is ir.Constant and type(node.target) is ir.Name and it.frame.function is None:
        value = it.outside.literal_bound(node.target.name, value)
    assign(it, node.target, value)
    return None


def _return(it: Interpreter, node: ir.Return) -> Jump:
    if it.frame.suspends and isinstance(node.value, ir.Yield):
        return Jump("yield", it.evaluate(node.value.value), statement=node)
    return Jump("return", it.evaluate(node.value))


def _if(it: Interpreter, node: ir.If) -> Jump | None:
    if (given := it.evaluate(node.test)).is_open:
        may_look([given])
    test = as_condition(given)
    truth = it.truth(test)
    if truth is None:
        branches = [partial(_under, it, test, True, node.then), partial(_under, it, test, False, node.otherwise)]
        return fork(it, branches, doubt_of(test, *_perhaps_none(test)))
    taken, other = (node.then, node.otherwise) if truth else (node.otherwise, node.then)
    origin = it.influence_on(test)
    if origin is None or origin.influence is None:
        return it.run(taken)
    it.frame.influence = origin
    return origin.influence.branch(it, taken, other) if isinstance(origin.influence, Steering) else it.run(taken)


def _perhaps_none(test: Value) -> tuple[Value, ...]:
    """The elements on which it hangs whether a list is empty."""
    return test.items.all() if type(test) is Seq else ()


def _under(it: Interpreter, test: Value, truth: bool, body: ir.Statements) -> Jump | None:
    assume(it, test, truth)
    return it.run(body)


def _assert(it: Interpreter, node: ir.Assert) -> None:
    test = it.evaluate(node.test)
    truth = it.truth(test)
    if not truth and it.catchers:
        fork(it, [partial(_fail_assertion, it, node), lambda: None])
    if truth is None:
        doubt = it.doubt
        assume(it, test, True)
        it.doubt = doubt  # Tests pass.
    elif not truth and it.assertions_fail:
        raise Raised(it.language.assertion_error())
    elif not truth and not it.catchers:
        it.note_contradiction("an assertion seems to fail")


def _fail_assertion(it: Interpreter, node: ir.Assert) -> None:
    it.doubt = it.doubt or Cause("it is reached only if an assertion fails", it.place())
    if node.message is not None:
        it.evaluate(node.message)
    raise Raised(it.language.assertion_error())


def _nested(it: Interpreter, node: ir.Nested) -> Jump | None:
    frame = it.frame
    outer, since, doubt = frame.scope, len(frame.exits), it.doubt
    frame.scope = Scope(outer)
    try:
        if node.label is None:
            return it.run(node.body)
        jump = attempt(it, lambda: it.run(node.body), since)
        return rejoin(it, jump, since, lambda jump: jump.kind == "break" and jump.label == node.label, doubt)
    finally:
        frame.scope = outer


def _raise(it: Interpreter, node: ir.Raise) -> None:
    if node.value is None:
        raise Raised(it.frame.handling or exceptions.LIBRARY_ERROR)
    exception = it.language.to_exception(it.evaluate(node.value))
    for marked in exceptions.holders_of_marks(exception) if it.frame.influence is None else ():
        if not it.frame.module.is_model or exceptions.RAISED_AT not in marked.slots:  # A model may only pass it on.
            it.heap.write(marked, exceptions.RAISED_AT, Const(it.place()))
    raise Raised(exception)


RUNNERS: dict[type, Callable[[Interpreter, Any], Jump | None]] = {
    ir.Evaluate: _evaluate,
    ir.Assign: _assign,
    ir.Field: lambda it, node: it.language.declare_field(node),
    ir.Delete: lambda it, node: assign(it, node.target, MISSING),
    ir.ImportAll: lambda it, node: it.language.import_all(node.module),
    ir.If: _if,
    ir.Assert: _assert,
    ir.While: loops.run_while,
    ir.ForEach: loops.run_for_each,
    ir.Nested: _nested,
    ir.Return: _return,
    ir.Break: lambda it, node: Jump("break", label=node.label),
    ir.Continue: lambda it, node: Jump("continue", label=node.label),
    ir.Raise: _raise,
    ir.Try: exceptions.run_try,
    ir.With: exceptions.run_with,
}
