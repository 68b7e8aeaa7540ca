"""What a call can do with its own arguments, from the facts of its parameters."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from chroma_lint.engine.containers import OTHERS
from chroma_lint.engine.source import CONSTRUCTORS, LOOK, OWN_OBJECT, WHOLE, Facts, Handling
from chroma_lint.engine.values import Arguments, Const, Function, Obj, Text, Unknown, Value, current, options

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter


_LETS_ITS_OBJECT_OUT = Facts(exposes=frozenset([OWN_OBJECT]))


class Asked(Value):
    """An object that is only asked for some of its members, by the call and by the methods among those.

    `def describe(store): return store.name` can't get to `store.get`, although it may call some other `get`.
    """

    __slots__ = ("is_assigned", "members", "obj")

    def __init__(self, obj: Obj, members: list[tuple[str, Value]], *, is_assigned: bool) -> None:
        self.obj, self.members, self.is_assigned = obj, members, is_assigned


def roots_of(it: Interpreter, function: Function, arguments: Arguments) -> Iterator[tuple[Value, int]]:
    """The function and each argument, with how much of it the call may change or let out."""
    yield function, LOOK
    facts = _own_facts(it, function)
    handled = {each.name: each for each in facts.parameters} if facts else {}
    names = [each.name for each in function.node.parameters if each.kind in ("positional", "either")]
    by_name = {each.name for each in function.node.parameters if each.kind in ("either", "keyword")}
    for position, value in enumerate(arguments.positional):
        yield _handled(it, current(value), handled.get(names[position]) if position < len(names) else None)
    for name, value in arguments.keywords.items():
        yield _handled(it, current(value), handled.get(name) if name in by_name else None)
    yield from ((value, WHOLE) for value in (arguments.more_positional, arguments.more_keywords) if value is not None)
    around, receiver = facts_of_methods(it, function), arguments.receiver if it.language.binds_receiver else None
    if receiver is not None:
        is_kept = around and not arguments.construct and not any(OWN_OBJECT in each.exposes for each in around)
        yield receiver, LOOK if is_kept and _is_instance(it, receiver) else WHOLE
    if function.node.name in CONSTRUCTORS or any(OWN_OBJECT in each.stores for each in around):
        for own in options(arguments.get(0) if receiver is None else receiver):
            yield (Asked(own, [], is_assigned=True), LOOK) if isinstance(own, Obj) else (own, WHOLE)


def facts_of_methods(it: Interpreter, member: Value) -> list[Facts]:
    """For a function, or for a property's."""
    own = (each for each in functions_in(member) if not each.closure.module.is_model)
    return [facts for each in own for facts in _facts_as_a_method(it, each)]


def _facts_as_a_method(it: Interpreter, function: Function) -> Sequence[Facts]:
    """A decorator's wrapper, say, gets the object as a parameter like any other. Its facts don't single that out."""
    module = function.closure.module
    if not it.language.binds_receiver and (function.closure is not module or function.home is None):
        return [_LETS_ITS_OBJECT_OUT]
    return it.reach.facts_around(module.path, function.node.line)


def is_implicit(name: str) -> bool:
    """Whether the language calls a method of this name on an object that exists."""
    return name[:2] == "__" and name[-2:] == "__" and name not in CONSTRUCTORS


def _handled(it: Interpreter, value: Value, handling: Handling | None) -> tuple[Value, int]:
    if handling is None:
        return value, WHOLE
    if handling.attributes is None or not isinstance(value, Obj) or not _is_instance(it, value):
        return value, handling.use
    return _asked(it, value, handling.attributes) or value, handling.use


def _asked(it: Interpreter, obj: Obj, names: Iterable[str]) -> Asked | None:
    """None if one of the methods does more with its object than ask it for members."""
    holders = [each for each in (obj, *obj.inherits_from()) if not it.language.is_built_in(each)]
    if it.language.extends_a_library(obj) or any(type(key) is not str and key is not OTHERS for key in obj.slots):
        return None
    pending = list({*names, *(key for each in holders for key in each.slots if type(key) is str and is_implicit(key))})
    members, is_assigned = list[tuple[str, Value]](), False
    for name in pending:
        for holder in holders:
            member = holder.slots.get(name)
            if member is None or type(member) is Const:
                continue
            members.append((name, member))
            if holder is obj or _is_plain_data(member):
                continue
            methods = [_own_facts(it, each) for each in functions_in(member)]
            if not methods or (isinstance(member, Obj) and it.language.is_the_projects(member)):
                return None
            for facts in methods:
                if facts is None or facts.own_attributes is None or facts.computes_names:
                    return None
                is_assigned = is_assigned or OWN_OBJECT in facts.stores
                pending += facts.own_attributes.difference(pending)
    if (others := obj.slots.get(OTHERS)) is not None:
        members += [(name, others) for name in pending if not any(name in holder.slots for holder in holders)]
    return Asked(obj, sorted(members, key=lambda member: member[0]), is_assigned=is_assigned)


def _is_plain_data(member: Value) -> bool:
    """Unlike a method, it isn't handed the object that it is read from."""
    if type(member) is Unknown:
        return member.keeper is None and not member.lost
    return type(member) is Text or member.is_container


def _is_instance(it: Interpreter, value: Value) -> bool:
    return isinstance(value, Obj) and it.language.is_the_projects(value) and value.holds_state()


def functions_in(member: Value) -> Sequence[Function]:
    inner = [member] if isinstance(member, Function) else member.slots.values() if isinstance(member, Obj) else ()
    return [each for each in inner if isinstance(each, Function)]


def _own_facts(it: Interpreter, function: Function) -> Facts | None:
    """A function inside another has none."""
    module = function.closure.module
    if module.is_model or function.closure is not module or function.node.name[:1] == "<":
        return None
    around = it.reach.facts_around(module.path, function.node.line)
    return around[0] if len(around) == 1 else None
