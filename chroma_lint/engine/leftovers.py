"""A skipped call may leave code behind: a closure, a generator, an object's methods or a thread.

That code may write later what the call could have written at once, over whatever has been put there in the meantime.
It may also have kept whatever the call could get at, and so find what is put there later: its *gains*.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING

from chroma_lint.engine.footprint import Kind, Trait
from chroma_lint.engine.heap import Cell
from chroma_lint.engine.journal import journal
from chroma_lint.engine.parameters import Asked, is_implicit
from chroma_lint.engine.source import ANY_NAME, ELEMENTS, LOOK, WHOLE
from chroma_lint.engine.values import MISSING, Obj, Unknown, Value

if TYPE_CHECKING:
    from chroma_lint.engine.forgetting import Changes
    from chroma_lint.engine.inspection import Inspection


class Leftover:
    def __init__(self, inspection: Inspection, changes: Changes, unknown: Unknown) -> None:
        self.it, self.changes, self.unknown = inspection.it, changes, unknown
        self.footprint, self.born, self.cause = changes.footprint, unknown.born, unknown.cause
        roots = (value.obj for value, _ in inspection.roots if type(value) is Asked)
        # The patches leave out what a module assigns to its own variables as it loads.
        modules = (*(module for module, _ in changes.assigned), *(inspection.modules_named() if journal.maker else ()))
        self.uses: dict[Value, int] = dict.fromkeys((self.it.heap.patches, *modules, *roots, *changes.objects()), LOOK)
        """How much of each value the code may use."""
        self.uses.update(each for each in inspection.objects.items() if not each[0].is_open)
        self.uses.update(each for each in inspection.roots if not isinstance(each[0], (Obj, Asked)))
        self.let_out = inspection.let_out_in_part()
        self.entered = inspection.entered
        self.as_left: dict[Obj, dict[Hashable, Value]] = {}
        self._changed, self._assigned = set(changes.objects()), set[Cell](changes.assigned)

    @property
    def may_go_on(self) -> bool:
        """By itself, although nothing uses the call's result."""
        return bool(self.footprint.traits & (Trait.STARTS_WORK | Trait.AWAITS))

    def start_watching(self) -> None:
        """Once the call's own writes have been made unknown."""
        holders = (each for each in self.uses if isinstance(each, Obj))
        self.as_left = {obj: dict(dict.items(obj.slots)) for obj in holders}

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
