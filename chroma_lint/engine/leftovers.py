"""A skipped call may leave code behind: a closure, a generator, an object's methods or a thread.

That code may write later what the call could have written at once, over whatever has been put there in the meantime.
It may also have kept whatever the call could get at, and so find what is put there later: its *gains*.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from typing import TYPE_CHECKING

from chroma_lint.engine.disturbing import perhaps_disturb
from chroma_lint.engine.footprint import Kind, Trait
from chroma_lint.engine.forgetting import Changes, forget_globals, forget_objects
from chroma_lint.engine.heap import Cell
from chroma_lint.engine.journal import journal
from chroma_lint.engine.members import holders_of
from chroma_lint.engine.parameters import Asked, is_implicit
from chroma_lint.engine.source import ANY_NAME, ELEMENTS, LOOK, WHOLE
from chroma_lint.engine.values import MISSING, Obj, Unknown, Value

if TYPE_CHECKING:
    from chroma_lint.engine.inspection import Inspection

_CLEAN_UP = ("cleanup", "close")
"""With these, a library's object may remove its temporary file."""


class Leftover:
    def __init__(self, inspection: Inspection, changes: Changes, unknown: Unknown, met: Iterable[Leftover]) -> None:
        """It forgets the changes, in such a way that what takes their place carries this leftover."""
        it, footprint = inspection.it, changes.footprint
        self.it, self.changes, self.footprint, self.unknown = it, changes, footprint, unknown
        self.met = frozenset(met)
        """They are in its circle for as long as it exists."""
        roots = (value.obj for value, _ in inspection.roots if type(value) is Asked)
        # The patches leave out what a module assigns to its own variables as it loads.
        modules = (*(module for module, _ in changes.assigned), *(inspection.modules_named() if journal.maker else ()))
        self.uses: dict[Value, int] = dict.fromkeys((it.heap.patches, *modules, *roots, *changes.objects()), LOOK)
        """How much of each value the code may use."""
        self.uses.update(each for each in inspection.objects.items() if not each[0].is_open)
        self.uses.update(each for each in inspection.roots if not isinstance(each[0], (Obj, Asked)))
        self.let_out, self.entered = inspection.let_out_in_part(), inspection.entered
        self.holders = [holder for obj in self.let_out for holder in holders_of(it, obj)]
        removes = footprint.traits & Trait.REMOVES_FILES
        closed = inspection.used_by_models if any(map(footprint.attributes.__getitem__, _CLEAN_UP)) else ()
        self.removable = it.outside.temporary_paths(inspection.held_values() if removes else closed)
        self._changed, self._assigned = set(changes.objects()), set[Cell](changes.assigned)
        self.as_left: dict[Obj, dict[Hashable, Value]] = {}
        unknown.leftovers |= {self}
        self._forget()
        self.as_left = {obj: dict(dict.items(obj.slots)) for obj in self.uses if isinstance(obj, Obj)}

    def _forget(self) -> None:
        it, unknown = self.it, self.unknown
        forget_objects(it, self.changes, unknown)
        if self.footprint.has_any(Kind.LIBRARY):
            perhaps_disturb(it, (obj for obj, is_whole in self.changes.changed.items() if is_whole), unknown)
        if self.footprint.traits & Trait.WRITES_FILES:
            it.outside.forget_files(unknown)
        it.outside.may_remove(self.removable, unknown.cause)
        forget_globals(it, self.footprint, self.changes.assigned, unknown)

    @property
    def may_go_on(self) -> bool:
        """By itself, although nothing uses the call's result."""
        return bool(self.footprint.traits & (Trait.STARTS_WORK | Trait.AWAITS))

    def written_since(self) -> Iterator[Cell]:
        for obj, slots in self.as_left.items():
            if dict.__ne__(slots, obj.slots):
                keys = (*dict.keys(obj.slots), *(key for key in slots if key not in dict.keys(obj.slots)))
                yield from ((obj, key) for key in keys if dict.get(obj.slots, key, MISSING) is not slots.get(key))

    def may_write(self, obj: Obj, key: Hashable) -> bool:
        if obj not in self._changed:
            return (obj, key) in self._assigned
        if obj.is_container or key == obj.position or (obj, key) in self._assigned:
            return True
        has, names = self.footprint.has, (key, ANY_NAME) if type(key) is str else ()
        return any(has(Kind.STORES, name) or has(Kind.ALTERS, name) for name in names)

    def use_of(self, obj: Obj, key: Hashable) -> int | None:
        """Of what that slot holds. None if the code doesn't get there."""
        footprint, use = self.footprint, self.uses[obj]
        name = key[1] if obj is self.it.heap.patches and isinstance(key, tuple) else key
        if obj.is_container or type(name) is not str or use == WHOLE:
            return WHOLE if use >= ELEMENTS else use
        is_named = footprint.attributes[name] or footprint.has(Kind.VARIABLE, name) or is_implicit(name)
        return footprint.uses[name] if is_named or footprint.traits & Trait.COMPUTES_NAMES else None
