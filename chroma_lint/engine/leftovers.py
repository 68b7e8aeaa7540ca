"""A skipped call may leave code behind: a closure, a generator, an object's methods or a thread.

That code may write later what the call could have written at once, over whatever has been put there in the meantime.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING

from chroma_lint.engine.footprint import Kind, Trait
from chroma_lint.engine.forgetting import Changes, forget_globals, forget_objects
from chroma_lint.engine.joins import is_blurred
from chroma_lint.engine.journal import journal
from chroma_lint.engine.source import ANY_NAME
from chroma_lint.engine.values import NARROWED, Obj, Unknown, Value, options

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter


class Leftover:
    def __init__(self, it: Interpreter, changes: Changes, unknown: Unknown) -> None:
        self._it, self._changes, self._unknown = it, changes, unknown
        self.born, self.place = unknown.born, unknown.cause.place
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
        for obj in {*self._changes.objects(), *(module for module, _ in self._changes.assigned)}:
            self._it.heap.report_overwriting(obj, self.overwritten)

    def repeat(self) -> None:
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
    found = (each.leftovers for value in values for each in options(value) if type(each) is Unknown)
    due = {leftover for some in found for leftover in some if leftover.overwritten}
    for leftover in sorted(due, key=lambda each: (each.born, each.place)):
        leftover.repeat()
