"""Evaluating expressions."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from chroma_lint.engine import ir, strings
from chroma_lint.engine.flow import Raised, fork_values
from chroma_lint.engine.joins import concatenate, join, or_default, present
from chroma_lint.engine.later_uses import may_look
from chroma_lint.engine.narrowing import as_condition, assume, doubt_of, implications, lift, narrow, negate, or_assuming
from chroma_lint.engine.values import (
    MISSING,
    NONE,
    Arguments,
    Choice,
    Const,
    Items,
    Link,
    Origin,
    Scope,
    Text,
    Unknown,
    Value,
    current,
    is_none,
    options,
)
from chroma_lint.results import Place

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter

ENTRIES_PER_STEP = 8
"""A long literal costs time and memory too."""


def _constant(it: Interpreter, node: ir.Constant) -> Value:
    frame, value = it.frame, node.value
    if frame.influence is not None and frame.influence.marks(value):
        return Const(value, frame.influence)
    module = frame.module
    known = module.literals.get(node)
    if known is None:
        origin = Origin(module.path, node.line) if type(value) is str and not module.is_model else None
        known = module.literals[node] = Const(value, origin)
    return known


def _name(it: Interpreter, node: ir.Name) -> Value:
    name = node.name
    scope: Scope | None = it.frame.module if node.binding == "global" else it.frame.scope
    while scope is not None:
        value = scope.slots.get(name)
        if value is not None and value.is_open:
            value = current(value)
            if type(value) is Choice and MISSING in value.options:
                return _maybe_unbound(it, scope, name, value)
        if value is not None and value is not MISSING:
            return value.read() if type(value) is Link else value
        scope = scope.parent
    return it.language.global_name(name)


def _maybe_unbound(it: Interpreter, scope: Scope, name: str, value: Choice) -> Value:
    """A variable that only some paths have set. On the others it is one further out, or reading it fails."""
    if type(scope) is not Scope and scope.parent is not None and name in scope.module.slots:
        return present(or_default(value, scope.module.slots[name]))
    if it.catchers and scope.parent is None:
        _aside(it, partial(it.language.global_name, name))
    narrow(it, value, present(value))
    found = current(value)
    return found.read() if type(found) is Link else found


def _aside(it: Interpreter, failing: Callable[[], Value]) -> None:
    """Lets the handlers see what another path raises."""
    try:
        failing()
    except Raised as error:
        it.may_raise(error.value)


def _without_none(it: Interpreter, value: Value, use: Callable[[Value], Value]) -> Value:
    """Using a null fails, so only the paths on which the value is something else go on."""
    value = current(value)
    others = [option for option in options(value) if not is_none(option)]
    if type(value) is not Choice or len(others) == len(value.options):
        return value
    if it.catchers:
        _aside(it, partial(use, NONE))
    narrow(it, value, join(others, value.doubt, value.place))
    return current(value)


def _owner(it: Interpreter, node: ir.Attribute) -> Value:
    owner = EVALUATORS[type(node.target)](it, node.target)
    if type(owner) is not Choice or node.name.startswith("__"):
        return owner
    return _without_none(it, owner, lambda none: it.get_attribute(none, node.name))


def _index(it: Interpreter, node: ir.Index) -> Value:
    target, key = it.evaluate(node.target), it.evaluate(node.key)
    if type(target) is Choice:
        target = _without_none(it, target, lambda none: it.get_item(none, key))
    return it.get_item(target, key)


def _call(it: Interpreter, node: ir.Call) -> Value:
    receiver, spelt = None, node.callee
    if type(spelt) is ir.Attribute:
        receiver = _owner(it, spelt)
        if type(receiver) is Choice:
            return _call_on_each(it, node, receiver, spelt.name)
        callee = it.get_attribute(receiver, spelt.name)
    elif type(spelt) is ir.Index:
        receiver = it.evaluate(spelt.target)
        callee = it.get_item(receiver, it.evaluate(spelt.key))
    else:
        callee = it.evaluate(spelt)
    arguments = evaluate_arguments(it, node.arguments)
    arguments.receiver, arguments.construct = receiver, node.construct
    if type(callee) is Choice:
        callee = _without_none(it, callee, lambda none: it.call(none, arguments))
    return _make_call(it, node, callee, arguments)


def _call_on_each(it: Interpreter, node: ir.Call, receivers: Choice, name: str) -> Value:
    """One fork covers the lookup and the call, so that what the result is found to be says which receiver it was."""
    given = evaluate_arguments(it, node.arguments)

    def call_on(receiver: Value) -> Value:
        positional = [current(value) for value in given.positional]
        arguments = Arguments(
            positional, given.keywords, given.more_positional, given.more_keywords, receiver, node.construct
        )
        return _make_call(it, node, it.get_attribute(receiver, name), arguments)

    return current(it.each(receivers, call_on))


def _make_call(it: Interpreter, node: ir.Call, callee: Value, arguments: Arguments) -> Value:
    frame = it.frame
    frame.node = node
    if node.line in it.watched_lines:
        watcher = it.watched.get(Place(frame.module.path, node.line, node.column))
        if watcher is not None:
            return current(watcher(callee, arguments))
    return current(it.call(callee, arguments))


def evaluate_arguments(it: Interpreter, nodes: tuple[ir.Argument, ...]) -> Arguments:
    arguments = Arguments([], {})
    for node in nodes:
        value = EVALUATORS[type(node.value)](it, node.value)
        if node.keyword is not None:
            arguments.keywords[node.keyword] = value
        elif node.spread == "**":
            it.language.spread_keywords(value, arguments)
        elif node.spread or arguments.more_positional is not None:
            so_far = Items(tuple(arguments.positional), arguments.more_positional)
            items = concatenate(so_far, it.iterate(value) if node.spread else Items((value,)))
            arguments.positional, arguments.more_positional = list(items.known), items.rest
        else:
            arguments.positional.append(value)
    return arguments


def _logical(it: Interpreter, node: ir.Logical) -> Value:
    given = it.evaluate(node.left)
    if given.is_open:
        may_look([given])
    left = as_condition(given)
    goes_on = node.operator == "and"
    truth = it.truth(left)
    if truth is not None:
        return it.evaluate(node.right) if truth is goes_on else left
    follows = list(implications(it, left, goes_on))
    otherwise = list(implications(it, left, not goes_on))

    def right_side() -> Value:
        assume(it, left, goes_on)
        right = it.evaluate(node.right)
        follows.extend(implications(it, right, goes_on))
        if it.truth(right) is not goes_on:
            otherwise[:] = or_assuming(it, otherwise, right, not goes_on)
        return right

    def left_side() -> Value:
        assume(it, left, not goes_on)
        return left if goes_on else given

    result = fork_values(it, [right_side, left_side], doubt_of(left))
    if type(result) is Choice:
        unsure, result = result.unsure, Choice(result.options, result.doubt, result.place)
        result.unsure = unsure
        result.if_true, result.if_false = map(tuple, (follows, otherwise) if goes_on else (otherwise, follows))
    return result


def _conditional(it: Interpreter, node: ir.Conditional) -> Value:
    test = as_condition(it.evaluate(node.test))
    truth = it.truth(test)
    if truth is not None:
        chosen, origin = it.evaluate(node.then if truth else node.otherwise), it.influence_on(test)
        if origin is not None and type(chosen) is Const and origin.marks(chosen.value):
            return Const(chosen.value, origin)
        return chosen

    def under(outcome: bool) -> Value:
        assume(it, test, outcome)
        return it.evaluate(node.then if outcome else node.otherwise)

    return fork_values(it, [partial(under, True), partial(under, False)], doubt_of(test))


def _sequence(it: Interpreter, node: ir.Sequence) -> Value:
    it.steps += len(node.elements) // ENTRIES_PER_STEP
    elements = evaluate_arguments(it, node.elements)
    return it.language.make_sequence(node.kind, Items(tuple(elements.positional), elements.more_positional))


def _mapping(it: Interpreter, node: ir.Mapping) -> Value:
    it.steps += len(node.entries) // ENTRIES_PER_STEP
    return it.language.make_mapping(node)


def _bind(it: Interpreter, node: ir.Bind) -> Value:
    value = it.evaluate(node.value)
    it.assign(node.target, value)
    return value


def _block(it: Interpreter, node: ir.Block) -> Value:
    frame = it.frame
    statement = frame.statement
    it.run(node.body)
    frame.statement = statement
    return it.evaluate(node.result)


def _decorate(it: Interpreter, node: ir.Decorate) -> Value:
    outer, it.decorating = it.decorating, node.decorator
    try:
        decorator = it.evaluate(node.decorator)
    finally:
        it.decorating = outer
    target = it.evaluate(node.target)
    it.frame.node = node.decorator
    return it.each(decorator, lambda option: it.language.decorate(option, target))


def _yield(it: Interpreter, node: ir.Yield) -> Value:
    value = it.evaluate(node.value)
    if it.frame.collected is not None:
        it.frame.collected.extend(it, Items((value,)))
    return it.unknown("it is sent into a generator")


def _import(it: Interpreter, node: ir.Import) -> Value:
    it.frame.node = node
    return it.language.import_module(node.module, node.member)


def _operation(it: Interpreter, node: ir.Operation) -> Value:
    operands = [EVALUATORS[type(each)](it, each) for each in node.operands]
    for operand in operands:
        if operand.is_open:
            may_look([operand])
    return it.language.operate(node.operator, operands)


def _template(it: Interpreter, node: ir.Template) -> Value:
    return strings.concatenate(it, [_as_text(it, it.evaluate(part)) for part in node.parts])


def _as_text(it: Interpreter, value: Value) -> Value:
    if type(value) is Choice and all(type(option) in (Const, Text, Unknown) for option in value.options):
        return lift(it, it.language.to_text, value)
    return it.to_text(value)


def _unmodelled(it: Interpreter, node: ir.Unmodelled) -> Value:
    return it.give_up(node.reason, it.reach.at(it.frame.module.path, node.line))


EVALUATORS: dict[type, Callable[[Interpreter, Any], Value]] = {
    ir.Constant: _constant,
    ir.Name: _name,
    ir.Attribute: lambda it, node: it.get_attribute(_owner(it, node), node.name),
    ir.Index: _index,
    ir.Call: _call,
    ir.Operation: _operation,
    ir.Template: _template,
    ir.Not: lambda it, node: negate(it, it.evaluate(node.operand)),
    ir.Logical: _logical,
    ir.Conditional: _conditional,
    ir.Sequence: _sequence,
    ir.Mapping: _mapping,
    ir.Bind: _bind,
    ir.Block: _block,
    ir.Function: lambda it, node: it.language.make_function(node),
    ir.Class: lambda it, node: it.language.make_class(node),
    ir.Decorate: _decorate,
    ir.Yield: _yield,
    ir.Import: _import,
    ir.Unmodelled: _unmodelled,
}
