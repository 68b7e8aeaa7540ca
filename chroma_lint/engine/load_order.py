"""A module that a test loads after it has changed something turns out otherwise if other code has loaded it before."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from chroma_lint.engine.journal import BOOKKEEPING, EVERY_KEY, SharedCell, journal
from chroma_lint.engine.values import MISSING, NARROWED, Cause, Value, options

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter

Cells = dict[SharedCell, Value]


class SawChanges(NamedTuple):
    """The journal's note that a module, as it loaded, read what the running test had changed."""

    path: str
    kind: str = "saw changes"
    """As a tuple, it mustn't equal another note."""


@dataclass(frozen=True, eq=False)
class _SkippedLoads:
    """The journal's note of the modules that a skipped call may have loaded."""

    paths: Sequence[str]
    cause: Cause
    held: Cells
    """By the cells that the test had changed until then."""


class LoadOrder:
    def __init__(self, it: Interpreter) -> None:
        self._it = it
        self.first_page = 0
        """Of the running test, in the journal."""
        self.changed: set[SharedCell] = set()
        """While modules load for a test: what it has changed. Such a load is no use to another test."""
        self._before: Cells = {}
        self._targets = 0

    def note_skip(self, paths: Sequence[str], cause: Cause) -> None:
        if paths:
            cells = journal.writes_from(self.first_page) if self._it.entry.is_test else ()
            journal.notes.add(_SkippedLoads(paths, cause, {cell: _held_by(cell) for cell in cells}))

    @contextmanager
    def loading(self, path: str) -> Iterator[None]:
        """Around the load of one module, with all that it imports."""
        it, outer = self._it, (self.changed, self._before, self._targets)
        if it.entry.is_test:
            writes = journal.writes_from(self.first_page).items()
            self._before = {cell: old for cell, old in writes if is_of_the_program(cell) and _differs(cell, old)}
            self.changed = {*self._before, *((slots, EVERY_KEY) for slots, _ in self._before)}
            self._targets = it.entry.targets & it.wanted
        reads = journal.reads
        journal.reads = set() if self.changed else reads
        try:
            yield
        finally:
            if self.changed:
                seen, journal.reads = journal.reads, reads
                reads |= seen
                self._note_seen(path, [cell for cell in self._before if cell in seen or (cell[0], EVERY_KEY) in seen])
            self.changed, self._before, self._targets = outer

    def _note_seen(self, path: str, cells: list[SharedCell]) -> None:
        if not cells:
            return
        journal.notes.add(SawChanges(path))
        skips = (note for note in journal.all_notes() if type(note) is _SkippedLoads and path in note.paths)
        for skip in sorted(skips, key=lambda skip: skip.cause):
            if any(_differs(cell, skip.held.get(cell, self._before[cell])) for cell in cells):
                self._it.note_gap(skip.cause, self._targets)


def is_of_the_program(cell: SharedCell) -> bool:
    return cell[1] is not NARROWED and cell[0].maker.home != BOOKKEEPING


def _held_by(cell: SharedCell) -> Value:
    held: Value = dict.get(cell[0], cell[1], MISSING)
    return held


def _differs(cell: SharedCell, old: Value) -> bool:
    """A cell that merely may have changed still stands for what it was."""
    return not {each.identity() for each in options(old)} <= {each.identity() for each in options(_held_by(cell))}
