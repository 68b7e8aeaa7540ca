"""The processes that one worker keeps for one set of circumstances, and the records that they make for a job."""

from __future__ import annotations

import sys
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from chroma_lint.engine import effects
from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.effects import Datum, Sought, Write
from chroma_lint.engine.effort import CUT_SHORT, EXACT, OUT_OF_FUEL, Budget, Effort
from chroma_lint.engine.interpreter import Gap as OpenGap
from chroma_lint.engine.journal import SharedCell, journal
from chroma_lint.engine.load_order import is_of_the_program
from chroma_lint.engine.values import Cause, Value
from chroma_lint.engine.watching import Unwatched
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.proof.reach import ReachGraph
from chroma_lint.proof.records import Gap, Record, Report
from chroma_lint.proof.sites import Site
from chroma_lint.results import Place, Trace
from chroma_lint.system.process import READ_AMBIENT, Circumstances, FlagUse, ReadCommitted

Kept = TypeVar("Kept")


@dataclass
class Draft:
    """A record while it is being made."""

    name: str
    targets: int
    events: list[object] = field(default_factory=list)
    gaps: dict[tuple[Cause, int], OpenGap] = field(default_factory=dict)
    finished: dict[str, None] = field(default_factory=dict)
    flag_use: FlagUse = field(default_factory=FlagUse)
    writes: dict[Write, None] = field(default_factory=dict)
    reads: set[SharedCell] = field(default_factory=set)
    notes: set[Hashable] = field(default_factory=set)
    written: dict[SharedCell, Value] = field(default_factory=dict)
    steps: int = 0
    was_put_off: bool = False
    files_changed: Sequence[str] = ()


class TooManySteps(BaseException):
    """The job has taken all that its part of the search may. Only its own caller can go on from there."""


class Run:
    max_steps = sys.maxsize
    tests_are_alone = True
    """False where other tests go first, after which one may well fail."""

    def __init__(
        self,
        codebase: Codebase,
        reach: ReachGraph,
        sites: Sequence[Site],
        circumstances: Circumstances,
        is_test_code: Callable[[str], bool],
        doubts_in: Callable[[object], Iterable[tuple[Place, Cause]]] = lambda event: (),
    ) -> None:
        """`doubts_in` gives what stands in the way of a verdict on an event."""
        self.codebase, self.reach, self.sites = codebase, reach, sites
        self.circumstances, self.is_test_code, self.doubts_in = circumstances, is_test_code, doubts_in
        self._kept: dict[Hashable, Any] = {}
        self.begin(Effort(EXACT, EXACT))

    def begin(self, effort: Effort) -> None:
        """Starts a job."""
        journal.clear()
        self.effort, self.steps = effort, 0
        self.budget: Budget | None = None
        """Of the running test. Any other step is set-up, and has a module's."""
        self.draft = Draft("", 0)
        self.hopeless = 0
        self.unsettled = -1
        """A test that can reach none of these targets need not run."""
        self.wanted = -1
        """The targets that the running test is followed to."""
        self.drafts: list[Draft] = []
        self._classified: set[SharedCell] = set()
        self._data_read: set[Datum] = set()
        self.loaded_for_all: set[str] = set()
        """The modules that every test of the job finds loaded, whichever files are collected."""
        self.unreadable: dict[str, tuple[Unreadable, Trace]] = {}

    def kept(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        """Something that later jobs use too. Each has to leave it as it found it."""
        if key not in self._kept:
            self._kept[key] = make()
        kept: Kept = self._kept[key]
        return kept

    @contextmanager
    def recording(self, name: str, targets: int) -> Iterator[Draft]:
        """What happens inside goes into a draft of its own, which the caller may `keep`."""
        outer, draft = self.draft, Draft(name, targets)
        self.draft = draft
        try:
            with journal.page(carried_over=False):
                # It goes on from a state that a skipped call had a part in.
                journal.notes.update([CUT_SHORT] if journal.has_note(CUT_SHORT) else ())
                yield draft
                draft.reads, draft.notes, draft.written = journal.reads, journal.notes, journal.writes
        finally:
            self.draft = outer

    def keep(self, draft: Draft) -> None:
        self.drafts.append(draft)
        self.check_steps()

    def check_steps(self) -> None:
        if self.steps > self.max_steps:
            raise TooManySteps

    def note_writes(
        self,
        skipped: Container[Cause],
        is_lasting: Callable[[SharedCell, Value, Value], bool] = lambda cell, old, new: True,
        upsets: Callable[[list[Value]], int] = lambda values: 0,
    ) -> None:
        """Takes what the current draft has changed so far to outlast it."""
        writes = effects.lasting_writes(self.reach.places, is_lasting, skipped, upsets)
        self.draft.writes.update(dict.fromkeys(writes))
        self.note_reads()

    def note_reads(self) -> None:
        """Looks at what the cells that were read hold, which the heap may forget."""
        news = journal.reads - self._classified
        self._classified |= news
        self._data_read.update(effects.data_read(news))

    def report(self) -> Report:
        numbers = {
            cell: effects.cell_number(*cell)
            for cell in set[SharedCell]().union(*(draft.reads for draft in self.drafts))
            if is_of_the_program(cell)
        }
        sought = [{note.datum for note in draft.notes if type(note) is Sought} for draft in self.drafts]
        cells = sorted({*numbers.values(), *(datum.cell for data in sought for datum in data)})
        positions = {number: position for position, number in enumerate(cells)}
        bits = {cell: 1 << positions[number] for cell, number in numbers.items()}
        records = [
            self._record(
                draft,
                sum({*(bits.get(cell, 0) for cell in draft.reads), *(1 << positions[each.cell] for each in data)}),
            )
            for draft, data in zip(self.drafts, sought, strict=True)
        ]
        return Report(
            tuple(records),
            cells=tuple(cells),
            data_read=tuple(sorted(self._data_read.union(*sought))),
            steps=self.steps,
        )

    def _record(self, draft: Draft, reads: int) -> Record:
        places = self.reach.places
        gaps = [
            Gap(each.cause, tuple(places(each.targets)), each.entry, each.trace, each.is_internal_error, each.flag)
            for each in draft.gaps.values()
        ]
        unwatched = (note.names for note in draft.notes if type(note) is Unwatched)
        return Record(
            draft.name,
            tuple(places(draft.targets)),
            tuple(draft.events),
            tuple(gap for gap in gaps if gap.sites or gap.is_internal_error),
            tuple(draft.finished),
            draft.flag_use.with_notes(draft.notes),
            READ_AMBIENT in draft.notes,
            CUT_SHORT in draft.notes,
            OUT_OF_FUEL in draft.notes,
            f"{reads:x}",
            tuple(sorted(draft.writes)),
            draft.steps,
            draft.was_put_off,
            tuple(sorted(map(effects.checksum, set[str]().union(*unwatched)))),
            tuple(sorted(note.path for note in draft.notes if type(note) is ReadCommitted)),
            tuple(draft.files_changed),
        )
