"""Any number of states as one, at the cost of what changed between them."""

from __future__ import annotations

from collections.abc import Hashable

from chroma_lint.engine.heap import Cell, Heap, Snapshot
from chroma_lint.engine.joins import join
from chroma_lint.engine.values import MISSING, NARROWED, Clock, Obj, Value, current


class StateSummary:
    """It keeps each cell's values, and forgets which of them went together."""

    def __init__(self, heap: Heap, position: int) -> None:
        self._heap = heap
        self._position = position
        self._values: dict[Cell, dict[Value, None]] = {}
        self._always_written: set[Cell] | None = None
        self._trail: list[tuple[Obj, Hashable, Value]] = []
        """The heap's trail from the position on, as it was when `add_present` last looked."""

    def add_present(self) -> None:
        trail, seen, start = self._heap.trail, self._trail, self._position
        same = min(len(seen), len(trail) - start)
        while same > 0 and seen[same - 1] is not trail[start + same - 1]:
            same -= 1
        undone, new = seen[same:], trail[start + same :]
        self._heap.work += len(undone) + len(new)
        cells = {(obj, key): current(obj.slots.get(key, MISSING)) for obj, key, _ in (*undone, *new)}
        self._add(cells, is_whole=same == 0)
        seen[same:] = new

    def add(self, state: Snapshot) -> None:
        self._add(state.cells, is_whole=True)

    def _add(self, cells: dict[Cell, Value], *, is_whole: bool) -> None:
        for cell, value in cells.items():
            if cell[1] is not NARROWED:
                self._values.setdefault(cell, {})[value] = None
        if is_whole:
            self._always_written = set(cells) if self._always_written is None else self._always_written & cells.keys()

    def snapshots(self) -> list[Snapshot]:
        """Two states whose join covers all that were added: with every write, and with only those common to all."""
        joined = {cell: join(values) for cell, values in self._values.items()}
        common = {cell: value for cell, value in joined.items() if cell in (self._always_written or ())}
        return [Snapshot(self._position, cells, Clock.now) for cells in (joined, common)]
