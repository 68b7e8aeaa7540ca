"""What has come within a skipped call's reach since it was skipped.

The call may have kept whatever it could get at. So the code that it left behind finds what is put there later.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING

from chroma_lint.engine.footprint import Kind, Trait
from chroma_lint.engine.joins import objects_in
from chroma_lint.engine.journal import journal
from chroma_lint.engine.parameters import Asked, is_implicit
from chroma_lint.engine.source import ELEMENTS, LOOK, WHOLE
from chroma_lint.engine.values import MISSING, Obj, Value

if TYPE_CHECKING:
    from chroma_lint.engine.inspection import Inspection

Slots = dict[Hashable, Value]


class Gains:
    def __init__(self, inspection: Inspection) -> None:
        heap = inspection.it.heap
        self._footprint, self._patches = inspection.footprint, heap.patches
        # The patches leave out what a module assigns to its own variables as it loads.
        loading = inspection.modules_named() if journal.maker is not None else ()
        asked = (root.obj for root, _ in inspection.roots if type(root) is Asked)
        with journal.making(None):
            self.stored = Obj()
            """What has been stored in the call's result, which may be any of the objects that it could get at."""
        self._uses = dict.fromkeys((self._patches, *loading, *asked), LOOK) | inspection.objects | {self.stored: WHOLE}
        self._as_left = {obj: dict(dict.items(obj.slots)) for obj in self._uses if not obj.is_open}
        self._last_seen: dict[Obj, tuple[Slots, list[tuple[Value, int]]]] = {}

    def holders(self) -> Iterator[Obj]:
        return iter(self._as_left)

    def of(self, obj: Obj) -> list[tuple[Value, int]]:
        """Each with how much of it the code may use."""
        seen = self._last_seen.get(obj)
        if seen is None or dict.__ne__(seen[0], obj.slots):
            seen = self._last_seen[obj] = dict(dict.items(obj.slots)), list(self._compare(obj))
        return seen[1]

    def _compare(self, obj: Obj) -> Iterator[tuple[Value, int]]:
        before = self._as_left.get(obj)
        for key, held in dict.items(obj.slots) if before is not None else ():
            old = (before or {}).get(key, MISSING)
            if held is not old and (use := self._use_of(obj, key)) is not None:
                found, had = (*objects_in(held), *(objects_in(key) if isinstance(key, Value) else ())), objects_in(old)
                yield from ((each, use) for each in found if each not in had and self._is_new(each, use))

    def _is_new(self, value: Value, use: int) -> bool:
        return not isinstance(value, Obj) or self._uses.get(value, -1) < use

    def _use_of(self, obj: Obj, key: Hashable) -> int | None:
        footprint, use = self._footprint, self._uses[obj]
        name = key[1] if obj is self._patches and isinstance(key, tuple) else key
        if obj.is_container or type(name) is not str or use == WHOLE:
            return WHOLE if use >= ELEMENTS else use
        is_named = footprint.attributes[name] or footprint.has(Kind.VARIABLE, name) or is_implicit(name)
        return footprint.uses[name] if is_named or footprint.traits & Trait.COMPUTES_NAMES else None
