"""What a library may call of the objects that it is handed."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable

from chroma_lint.engine.containers import contents
from chroma_lint.engine.generators import Generator
from chroma_lint.engine.holdings import reach_of
from chroma_lint.engine.keepers import Keeper
from chroma_lint.engine.libraries import may_call
from chroma_lint.engine.values import Arguments, Cause, Function, Link, Unknown, Value, options
from chroma_lint.javascript.semantics import keyed
from chroma_lint.javascript.semantics.interface import JavaScript
from chroma_lint.javascript.semantics.objects import (
    UNDEFINED,
    Accessor,
    BoundFunction,
    Builtin,
    Class,
    Intrinsic,
    Object,
    Proxy,
    is_function,
    one_step,
)
from chroma_lint.javascript.syntax.invented import is_private_key
from chroma_lint.proof.closure import Closure

_SEARCH_WORK = 10


class _Method(BoundFunction):
    """It is made for one use by a library, and keeps the targets that its object had then."""

    __slots__ = ("targets",)

    def __init__(self, function: Value, this: Value, targets: int) -> None:
        BoundFunction.__init__(self, function, this)
        self.targets = targets

    def reach(self) -> int:
        return self.targets

    def ways_on(self) -> Iterable[Value]:
        return ()

    def identity(self) -> Hashable:
        return (self.function.identity(), self.this.identity())


class _Use(_Method):
    """A class as a library uses it: it makes an instance, and may call its methods."""

    __slots__ = ()

    def identity(self) -> Hashable:
        return self.function

    def call(self, js: JavaScript, arguments: Arguments) -> Value:
        made = js.it.call(self.function, Arguments(more_positional=arguments.more_positional, construct=True))
        may_call(js.it, options(made), Cause("a library makes the object, and may call its methods", js.it.place()))
        return UNDEFINED


def is_callback(value: Value) -> bool:
    return isinstance(value, (Function, Object, Generator)) and not isinstance(value, (Intrinsic, Builtin))


def entry_points(js: JavaScript, value: Value) -> list[Value]:
    """The functions in a value, at any depth, each with its object. Getters count, but not private methods."""
    found: list[Value] = []
    seen: set[Value] = set()
    pending = [value]

    def search(held: Value) -> tuple[int, Iterable[Value]]:
        js.it.heap.work += _SEARCH_WORK
        return one_step(held)

    targets = Closure[Value](search).of
    for held in pending:  # which grows
        for each in options(held):
            if each in seen:
                continue
            seen.add(each)
            js.it.steps += 1
            if isinstance(each, Class):
                found.append(_Use(each, UNDEFINED, targets(each)))
            elif isinstance(each, BoundFunction):
                found.append(_Method(each, UNDEFINED, targets(each)))
            elif is_function(each):
                found.append(each)
            elif isinstance(each, Generator):
                found.append(_Method(js.realm.prototype_slots("Iterator")["toArray"], each, reach_of(each)))
            pending += _inside(js, each, found, targets)
    return found


def _properties_of(function: Function) -> list[Value]:
    return [held for key, held in function.slots.items() if type(key) is str and key != "prototype"]


def _inside(js: JavaScript, value: Value, methods: list[Value], targets: Callable[[Value], int]) -> list[Value]:
    if isinstance(value, Unknown):
        return [] if value.keeper is None else [value.keeper]
    if isinstance(value, Keeper):
        return list(value.slots.values())
    if not isinstance(value, Object) or isinstance(value, (Intrinsic, Builtin, BoundFunction)):
        return _properties_of(value) if type(value) is Function else contents(value)
    if isinstance(value, Proxy) or (type(value) is not Object and not value.slots):
        return value.held()
    members: dict[Hashable, Value] = {}
    for holder in reversed(keyed.own_chain(js, value)):
        members.update(holder.slots if isinstance(holder, Object) else {})
    below = value.held() if not isinstance(value, Class) and type(value) is not Object else []
    for key, stored in members.items():
        if key not in ("constructor", "prototype") and not is_private_key(key):
            found = options(stored.read() if type(stored) is Link else stored)
            found = tuple(option.getter if type(option) is Accessor else option for option in found)
            methods += [
                _Method(option, value, option.targets | targets(value)) for option in found if type(option) is Function
            ]
            below += found
    # An instance is used through its methods. The other objects that it holds count only if they lead to a site.
    is_instance, wanted = type(value) is Object and isinstance(value.proto, Object), js.it.wanted & js.it.reach.sites
    passed_over = (each for each in below if is_instance and type(each) is Object and not targets(each) & wanted)
    left_out = {*passed_over, *(each for each in below if type(each) is Function)}
    return [each for each in below if each not in left_out]
