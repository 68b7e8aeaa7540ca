"""What a value holds, at any depth, and so the targets that code could get to through it."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator
from functools import cache, lru_cache
from typing import Any, TypeGuard

from chroma_lint.engine import ir
from chroma_lint.engine.containers import contents
from chroma_lint.engine.journal import journal
from chroma_lint.engine.searching import nodes_in
from chroma_lint.engine.values import Choice, Const, Function, Items, Module, Obj, Scope, Unknown, Value

_PLAIN = frozenset({type(None), str, int, bool})
_NOT_HELD = frozenset(
    {"slots", "born", "__weakref__", "process", "module", "parent", "literals", "keys", "mro", "home", "for_instances"}
)


def reach_of(*values: Value) -> int:
    return search(values, set())


def leads_to(value: Value, targets: int) -> bool:
    return bool(targets and search([value], set(), until=targets) & targets)


def sieve(targets: int) -> Callable[[Value], bool]:
    """`leads_to` for many values in one state. What leads nowhere is searched only once."""
    cleared: set[Value] = set()

    def leads_on(value: Value) -> bool:
        searched: set[Value] = set()
        is_leading = bool(targets and search([value], searched, until=targets, cleared=cleared) & targets)
        cleared.update(() if is_leading else searched)
        return is_leading

    return leads_on


def search(
    values: Iterable[Value],
    searched: set[Value],
    *,
    until: int = 0,
    cleared: Container[Value] = (),
    leading: Container[Value] = (),
) -> int:
    """It passes by what was `searched` or `cleared`, adds to the former, and ends once it has a target of `until`.

    The `leading` values are known to have one, and count as having them all.
    """
    targets, pending = 0, [value for value in values if type(value) is not Const]
    if not pending:
        return 0
    with journal.only_looking():
        for value in pending:  # which grows
            if type(value) is not Const and value not in searched and value not in cleared:
                if isinstance(value, Obj):
                    targets |= until if value in leading else value.reach_beyond(searched)
                    if targets & until:
                        break
                searched.add(value)
                pending += _held_by(value)
    return targets


def holds_nothing(value: Value) -> TypeGuard[Function]:
    """Whether it is a function without a closure, defaults or attributes."""
    return (
        type(value) is Function and value.closure.parent is None and not (value.defaults or dict.__len__(value.slots))
    )


def _held_by(value: Value) -> Iterable[Value]:
    if type(value) is Function:
        return (
            () if holds_nothing(value) else (*captured_by(value), *value.defaults.values(), *dict.values(value.slots))
        )
    if type(value) is Choice:
        return value.options
    if type(value) is Items:
        return value.all()
    if type(value) is Unknown:
        circles = next(iter(value.leftovers)).it.circles.around(value.leftovers) if value.leftovers else ()
        return (*filter(None, (value.keeper, value.fields)), *(each.gained() for each in circles))
    if type(value) is Module:
        return () if value.is_model else [each for each in value.slots.values() if not each.is_module]
    if not isinstance(value, Obj):
        return parts_of(value)
    if (own := value.ways_on()) is not None:
        return own
    return (*(contents(value) if value.is_container else value.slots.values()), *parts_of(value))


def captured_by(function: Function) -> Iterator[Value]:
    """The locals of the functions around it that it names. Its targets cover its module's variables."""
    scope: Scope | None = function.closure
    while scope is not None and scope.parent is not None:
        held = [(name, value) for name, value in scope.slots.items() if type(value) is not Const]
        if held:
            function.note_text()
            yield from (value for name, value in held if name in names_in(function.node))
        scope = scope.parent


@lru_cache(maxsize=4096)
def names_in(function: ir.Function) -> frozenset[str]:
    return frozenset(node.name for node in nodes_in(function) if type(node) is ir.Name)


def parts_of(value: Value) -> list[Value]:
    """The values that it holds outside its slots."""
    kind: Any = type(value)
    parts: list[Value] = []
    for name in _fields(kind):
        held: Any = getattr(value, name, None)
        if type(held) in _PLAIN:
            continue
        if isinstance(held, Value):
            parts.append(held)
        elif type(held) in (tuple, list, dict) and held:
            parts += [each for each in (held.values() if type(held) is dict else held) if isinstance(each, Value)]
    return parts


@cache
def _fields(kind: type) -> tuple[str, ...]:
    names = (name for base in kind.__mro__ for name in base.__dict__.get("__slots__", ()))
    return tuple(name for name in names if name not in _NOT_HELD)
