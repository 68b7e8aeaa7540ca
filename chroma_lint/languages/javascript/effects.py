"""What code that isn't run may do with the objects that it is handed."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING

from chroma_lint import ir
from chroma_lint.engine.containers import OTHERS, Seq, contents, reach_of
from chroma_lint.engine.generators import Generator
from chroma_lint.engine.joins import join
from chroma_lint.engine.libraries import Keeper, may_call
from chroma_lint.engine.values import Arguments, Cause, Function, Items, Link, Scope, Unknown, Value, options
from chroma_lint.languages.javascript import keyed
from chroma_lint.languages.javascript.objects import (
    UNDEFINED,
    Accessor,
    BoundFunction,
    Builtin,
    Class,
    Intrinsic,
    Object,
    Proxy,
    is_function,
    nesting_inside,
    this_of,
)
from chroma_lint.source import Unreadable

if TYPE_CHECKING:
    from chroma_lint.languages.javascript.semantics import JavaScript


class _Method(BoundFunction):
    __slots__ = ()

    def identity(self) -> Hashable:
        return (self.function.identity(), self.this.identity())


class _Use(BoundFunction):
    """A class as a library uses it: it makes an instance, and may call its methods."""

    __slots__ = ()

    def identity(self) -> Hashable:
        return self.function

    def reach(self) -> int:
        return reach_of(self.function)

    def call(self, js: JavaScript, arguments: Arguments) -> Value:
        made = js.it.call(self.function, Arguments(more_positional=arguments.more_positional, construct=True))
        may_call(js.it, options(made), Cause("a library makes the object, and may call its methods", js.it.place()))
        return UNDEFINED


def is_callback(value: Value) -> bool:
    return isinstance(value, (Function, Object, Generator)) and not isinstance(value, (Intrinsic, Builtin))


def entry_points(js: JavaScript, value: Value) -> list[Value]:
    """The functions in a value, at some depth, each with its object. Private methods and accessors don't count."""
    found: list[Value] = []
    seen: set[Value] = set()
    pending = [(value, 0)]
    for held, depth in pending:
        for each in options(held):
            if each in seen or (inside := nesting_inside(each, depth)) is None:
                continue
            seen.add(each)
            js.it.steps += 1
            if isinstance(each, Class):
                found.append(_Use(each, UNDEFINED))
            elif is_function(each):
                found.append(each)
            elif isinstance(each, Generator):
                found.append(_Method(js.realm.prototype_slots("Iterator")["toArray"], each, (each.function,)))
            pending += [(inner, inside) for inner in _inside(js, each, found)]
    return found


def _inside(js: JavaScript, value: Value, methods: list[Value]) -> list[Value]:
    if isinstance(value, Unknown):
        return [] if value.keeper is None else [value.keeper]
    if isinstance(value, Keeper):
        return list(value.slots.values())
    if not isinstance(value, Object) or isinstance(value, (Intrinsic, Builtin, BoundFunction)):
        return contents(value)
    if isinstance(value, Proxy) or (type(value) is not Object and not value.slots):
        return value.held()
    members: dict[Hashable, Value] = {}
    for holder in reversed(keyed.own_chain(js, value)):
        members.update(holder.slots if isinstance(holder, Object) else {})
    below = value.held() if not isinstance(value, Class) and type(value) is not Object else []
    for key, stored in members.items():
        if key not in ("constructor", "prototype") and not str(key).startswith("#%"):
            found = options(stored.read() if type(stored) is Link else stored)
            methods += [_Method(option, value) for option in found if type(option) is Function]
            below += found
    # An instance is used through its methods, rather than through the other objects that it holds.
    is_instance = type(value) is Object and isinstance(value.proto, Object)
    return [each for each in below if type(each) is not Function and not (is_instance and type(each) is Object)]


@dataclass
class _Writes:
    properties: set[str] = field(default_factory=set)
    variables: set[str] = field(default_factory=set)
    any_key: bool = False


@lru_cache(maxsize=4096)
def _writes(function: ir.Function) -> _Writes:
    """What a function's own code assigns, without what it calls."""
    writes, own = _Writes(), {parameter.name for parameter in function.parameters}
    pending: list[ir.Node] = [function]
    while pending:
        node = pending.pop()
        pending += node.body.statements() if isinstance(node, ir.Function) else ir.children(node)
        target = node.target if isinstance(node, (ir.Assign, ir.Bind, ir.Delete)) else None
        if isinstance(target, ir.Name):
            (own if target.binding == "local" else writes.variables).add(target.name)
        elif isinstance(target, ir.Attribute):
            writes.properties.add(target.name)
        writes.any_key = writes.any_key or isinstance(target, ir.Index)
    writes.variables -= own
    return writes


def handed(function: Function, arguments: Arguments) -> int:
    targets = function.reach()
    for value in (*arguments.values(), this_of(arguments)):
        targets |= reach_of(value)
    return targets


def forget(js: JavaScript, function: Function, arguments: Arguments, unknown: Unknown) -> None:
    """Makes unknown the variables that a call's text assigns, and such properties of the objects that it is handed."""
    it, this = js.it, this_of(arguments)
    try:
        writes = _writes(function.node)
    except Unreadable:
        writes = _Writes(any_key=True)
    for name in sorted(writes.variables):
        scope: Scope | None = function.closure
        while scope is not None and name not in scope.slots:
            scope = scope.parent
        if scope is not None and name != "this":
            it.heap.write(scope, name, join([scope.slots[name], unknown.derived()]))
    for target in (option for value in (this, *arguments.positional) for option in options(value)):
        if type(target) is Seq:
            target.extend(it, Items((), unknown.derived()))
        elif type(target) is Object:
            for name in sorted(writes.properties):
                if not any(isinstance(old, Accessor) for old in options(target.slots.get(name, UNDEFINED))):
                    it.heap.write(target, name, join([target.slots.get(name, UNDEFINED), unknown.derived()]))
            if writes.any_key or (target is this and (arguments.construct or isinstance(function.home, Class))):
                it.heap.write(target, OTHERS, unknown)
