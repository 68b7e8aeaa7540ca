"""What a library may call of the objects that it is handed."""

from __future__ import annotations

from collections.abc import Hashable

from chroma_lint.engine.containers import contents, reach_of
from chroma_lint.engine.generators import Generator
from chroma_lint.engine.libraries import Keeper, may_call
from chroma_lint.engine.values import Arguments, Cause, Function, Link, Unknown, Value, options
from chroma_lint.javascript.semantics import keyed
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import (
    UNDEFINED,
    BoundFunction,
    Builtin,
    Class,
    Intrinsic,
    Object,
    Proxy,
    is_function,
)
from chroma_lint.javascript.syntax.invented import is_private_key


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
    """The functions in a value, at any depth, each with its object. Private methods and accessors don't count."""
    found: list[Value] = []
    seen: set[Value] = set()
    pending = [value]
    for held in pending:  # which grows
        for each in options(held):
            if each in seen:
                continue
            seen.add(each)
            js.it.steps += 1
            if isinstance(each, Class):
                found.append(_Use(each, UNDEFINED))
            elif is_function(each):
                found.append(each)
            elif isinstance(each, Generator):
                found.append(_Method(js.realm.prototype_slots("Iterator")["toArray"], each, (each.function,)))
            pending += _inside(js, each, found)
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
        if key not in ("constructor", "prototype") and not is_private_key(key):
            found = options(stored.read() if type(stored) is Link else stored)
            methods += [_Method(option, value) for option in found if type(option) is Function]
            below += found
    # An instance is used through its methods, rather than through the other objects that it holds.
    is_instance = type(value) is Object and isinstance(value.proto, Object)
    return [each for each in below if type(each) is not Function and not (is_instance and type(each) is Object)]
