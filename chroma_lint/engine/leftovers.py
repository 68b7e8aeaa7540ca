"""A skipped call may leave code behind: a closure, a generator, an object's methods or a thread.

That code may write later what the call could have written at once, over whatever has been put there in the meantime.
It may also run or change whatever has come within its reach since.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import TYPE_CHECKING

from chroma_lint.engine.footprint import Kind, Trait
from chroma_lint.engine.forgetting import Changes, forget_globals, forget_objects
from chroma_lint.engine.gains import Gains
from chroma_lint.engine.inspection import Inspection
from chroma_lint.engine.joins import is_blurred
from chroma_lint.engine.journal import journal
from chroma_lint.engine.keepers import callbacks_in, keep
from chroma_lint.engine.source import ANY_NAME
from chroma_lint.engine.values import MISSING, NARROWED, Obj, Unknown, Value, options
from chroma_lint.results import Place

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter

Use = Callable[[Inspection], Unknown]
"""Accounts for all that the call's code may do with what an inspection has for roots."""


class Leftover:
    def __init__(self, inspection: Inspection, changes: Changes, unknown: Unknown, use: Use) -> None:
        self._it, self._changes, self._unknown, self._use = inspection.it, changes, unknown, use
        self._gains = Gains(inspection)
        self.born, self.cause = unknown.born, unknown.cause
        self.overwritten: dict[Obj, None] = {}
        """On any path."""
        self._as_left: dict[Obj, dict[Hashable, Value]] = {}
        """The slots of each when they were last looked at. While they are the same, there is nothing to forget."""

    @property
    def may_go_on(self) -> bool:
        """By itself, although nothing uses the call's result."""
        return bool(self._changes.footprint.traits & (Trait.STARTS_WORK | Trait.AWAITS))

    def start_watching(self) -> None:
        """Once the call's own writes have been made unknown."""
        changes = self._changes
        for obj in {*changes.objects(), *(module for module, _ in changes.assigned), *self._gains.holders()}:
            self._it.heap.report_overwriting(obj, self.overwritten)

    def repeat(self) -> None:
        self.use_gains()
        self._forget_again()

    def gains(self) -> list[tuple[Value, int]]:
        return [gain for obj in self.overwritten for gain in self._gains.of(obj)]

    def receive(self, values: Iterable[Value]) -> None:
        keep(self._it, self._gains.stored, values)
        self.use_gains()

    def use_gains(self) -> None:
        it, gains = self._it, self.gains()
        earlier = [it.gained.slots.get((self, value), MISSING) for value, _ in gains]
        may_run(dict.fromkeys(earlier))
        if new := [gain for gain, result in zip(gains, earlier, strict=True) if MISSING in options(result)]:
            with journal.only_looking():
                result = self._use(Inspection(it, self._changes.footprint, new).only_from_roots())
            for value, _ in new:
                it.heap.write(it.gained, (self, value), result)

    def _forget_again(self) -> None:
        """Makes unknown again what has been overwritten since the call."""
        written = {obj for obj in self.overwritten if dict.__ne__(self._as_left.get(obj, {}), obj.slots)}
        if not written:
            return
        changes, unknown = self._changes, self._unknown
        cells = (cell for cell in changes.assigned if cell[0] in written)
        known = [(module, name) for module, name in cells if not is_blurred(dict.get(module.slots, name, unknown))]
        with journal.only_looking():
            if stale := set(filter(self._is_known_again, written)):
                forget_objects(self._it, changes.among(stale), unknown)
            forget_globals(self._it, changes.footprint, known, unknown)
        self._as_left.update((obj, dict(dict.items(obj.slots))) for obj in written)

    def _is_known_again(self, obj: Obj) -> bool:
        keys = (key for key, held in dict.items(obj.slots) if key is not NARROWED and not is_blurred(held))
        if obj.is_container:
            return any(True for _ in keys)
        has, names = self._changes.footprint.has, (name for key in keys if type(key) is str for name in (key, ANY_NAME))
        return any(has(Kind.STORES, name) or has(Kind.ALTERS, name) for name in names)


def may_run(values: Iterable[Value]) -> None:
    """These values are used in a way that runs them, if they are code."""
    for leftover in _due(values):
        leftover.repeat()


def may_look(values: Iterable[Value]) -> None:
    """For a use that only runs a special method, such as the one that gives a length."""
    for leftover in _due(values):
        leftover.use_gains()


def may_store(it: Interpreter, target: Value, value: Value) -> None:
    """An unknown is given a member or an element."""
    unknowns = [each for each in options(target) if type(each) is Unknown and each.leftovers]
    for unknown in unknowns if unknowns and (code := callbacks_in(it, [value])) else ():
        own = [each for each in unknown.leftovers if each.cause == unknown.cause] or unknown.leftovers
        max(own, key=_age).receive(code)


def _due(values: Iterable[Value]) -> list[Leftover]:
    found = (each.leftovers for value in values if value.is_open for each in options(value) if type(each) is Unknown)
    return sorted({leftover for some in found for leftover in some if leftover.overwritten}, key=_age)


def _age(leftover: Leftover) -> tuple[int, Place]:
    return leftover.born, leftover.cause.place
