"""Notes what a run reads and writes of shared objects: those that an import or a fixture of a wide scope made.

Two things rest on it. An import need not run again while all that it read is the same, and a test can only affect
another through a shared cell that the one writes and the other reads.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any, NamedTuple, TypeVar
from weakref import ref

Held = TypeVar("Held")
EVERY_KEY = ("every key",)
"""Stands for the key of a read that goes through all of an object's slots."""
LIBRARIES, BOOKKEEPING = "(libraries)", "(bookkeeping)"
"""The homes of what no file made: the process with its libraries, and the analysis's own records."""
OF_A_FIXTURE = "the set-up "
"""Begins the home of what a fixture of a wide scope made."""
Question = tuple[str, str, int | str]
"""What a run wanted to know of the code: its kind, a file, and a line or a name. The reach graph has more kinds."""
TEXT, FILE, LACKS, LISTS = "text", "file", "lacks", "lists"
"""The text of the definition at a line; that of the file; that a module has no such variable; which ones it has."""
POSITION, STATEMENTS = "position", "statements"
"""That the definition at a line is at that very line; what a module does as it loads."""


class Maker:
    """One piece of set-up. `home` is the file or fixture that it belongs to."""

    __slots__ = ("_seen", "count", "home", "objects", "statement")

    def __init__(self, home: str, *, lists_objects: bool = False) -> None:
        self.home, self.count = home, 0
        self.statement = ""
        """Names the file's own statement that is running, in a way that edits elsewhere don't change."""
        self.objects: list[ref[Any]] | None = [] if lists_objects else None
        self._seen: dict[str, int] = {}

    def begin(self, statement: str) -> None:
        count = self._seen[statement] = self._seen.get(statement, 0) + 1
        self.statement = f"{statement}#{count}"


class SharedSlots(dict[Hashable, Held]):
    """Slots whose reads go into the journal. Two are equal only if they are the same."""

    __slots__ = ("kind", "maker", "serial", "statement")
    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__
    __ne__ = object.__ne__

    kind: str
    statement: str
    maker: Maker
    serial: int
    """Tells apart the objects that go by one name."""

    @property
    def label(self) -> str:
        """One statement's objects of one kind go by one name, which errs towards more tests that affect each other."""
        return f"{self.maker.home} {self.kind}:{self.statement}"

    def get(self, key: Hashable, default: Any = None) -> Any:
        journal.reads.add((self, key))
        found = _get(self, key)
        if found is not None:
            return found
        if self.kind == "Module" and type(key) is str:
            journal.asked.add((LACKS, self.maker.home, key))
        return default

    def __getitem__(self, key: Hashable) -> Held:
        journal.reads.add((self, key))
        return _get_item(self, key)

    def __contains__(self, key: object) -> bool:
        journal.reads.add((self, key))
        if _contains(self, key):
            return True
        if self.kind == "Module" and type(key) is str:
            journal.asked.add((LACKS, self.maker.home, key))
        return False

    def _note_listing(self) -> None:
        journal.reads.add((self, EVERY_KEY))
        if self.kind == "Module":
            journal.asked.add((LISTS, self.maker.home, 0))

    def __iter__(self) -> Iterator[Hashable]:
        self._note_listing()
        return dict.__iter__(self)

    def items(self) -> Any:
        self._note_listing()
        return dict.items(self)

    def values(self) -> Any:
        self._note_listing()
        return dict.values(self)

    def keys(self) -> Any:
        self._note_listing()
        return dict.keys(self)


_get, _get_item, _contains = dict.get, dict.__getitem__, dict.__contains__
SharedCell = tuple[SharedSlots[Any], Hashable]


class Deleted(NamedTuple):
    """The journal's note of a key that was taken out. If it is put back, it comes last."""

    slots: SharedSlots[Any]
    key: Hashable


class Journal:
    __slots__ = ("_earlier_notes", "_earlier_writes", "asked", "maker", "notes", "reads", "writes")

    def __init__(self) -> None:
        self.maker: Maker | None = None
        """None while a test's own objects are made, which nothing else will see unless a shared cell holds them."""
        self.reads: set[SharedCell] = set()
        self.writes: dict[SharedCell, Any] = {}
        """Each cell that was written from outside its home, with what it held before."""
        self.notes: set[Hashable] = set()
        """Whatever else has to be known of a piece of work, also when it is replayed."""
        self.asked: set[Question] = set()
        """By the whole job. Its report holds for as long as the answers stay the same."""
        self._earlier_writes: list[dict[SharedCell, Any]] = []
        self._earlier_notes: list[set[Hashable]] = []

    def clear(self) -> None:
        """For a new job. Work that ran outside any page may have left something."""
        if not self._earlier_writes:
            self.reads, self.writes, self.notes = set(), {}, set()

    def written(self) -> Iterator[SharedCell]:
        """The cells in `writes`, on this page and on those before it."""
        return chain(*self._earlier_writes, self.writes)

    @property
    def page_number(self) -> int:
        return len(self._earlier_writes)

    def writes_from(self, page_number: int) -> dict[SharedCell, Any]:
        """`writes`, with those of the pages before, back to that one."""
        pages = (*self._earlier_writes[page_number:], self.writes)
        return {cell: old for page in reversed(pages) for cell, old in page.items()}

    def all_notes(self) -> Iterator[Hashable]:
        return chain(*self._earlier_notes, self.notes)

    def has_note(self, note: Hashable) -> bool:
        """On this page, or on one before it."""
        return note in self.notes or any(note in notes for notes in self._earlier_notes)

    @contextmanager
    def making(self, maker: Maker | None) -> Iterator[None]:
        outer, self.maker = self.maker, maker
        try:
            yield
        finally:
            self.maker = outer

    @contextmanager
    def making_late(self, maker: Maker | None) -> Iterator[None]:
        """For an object that is made on demand. Its label mustn't depend on when that is."""
        if maker is None:
            with self.making(None):
                yield
            return
        statement, maker.statement = maker.statement, ""
        try:
            with self.making(maker):
                yield
        finally:
            maker.statement = statement

    @contextmanager
    def asking(self) -> Iterator[set[Question]]:
        """Gives what is asked inside, for one who keeps the result and has to ask again when it is used again."""
        outer, self.asked = self.asked, set()
        try:
            yield self.asked
        finally:
            outer |= self.asked
            self.asked = outer

    @contextmanager
    def only_looking(self) -> Iterator[None]:
        """A test doesn't depend on what is read in here. Set-up does, since it may be replayed."""
        reads = self.reads
        self.reads = reads if self.maker is not None else set()
        try:
            yield
        finally:
            self.reads = reads

    @contextmanager
    def page(self, *, carried_over: bool) -> Iterator[None]:
        """Starts with nothing noted. `carried_over` adds what happens inside to the page before."""
        reads, writes, notes = self.reads, self.writes, self.notes
        self.reads, self.writes, self.notes = set(), {}, set()
        self._earlier_writes.append(writes)
        self._earlier_notes.append(notes)
        try:
            yield
        finally:
            del self._earlier_writes[-1], self._earlier_notes[-1]
            if carried_over:
                reads |= self.reads
                notes |= self.notes
                for cell, old in self.writes.items():
                    writes.setdefault(cell, old)
            self.reads, self.writes, self.notes = reads, writes, notes


journal = Journal()
"""One for all runs, since an object knows no run. They never overlap in time."""


def new_slots(owner: object, maker: Maker, kind: str = "") -> dict[Hashable, Any]:
    slots: SharedSlots[Any] = SharedSlots()
    slots.maker, slots.kind = maker, kind or type(owner).__name__
    # Others may be made on demand, in an order that depends on the jobs before.
    is_counted = slots.kind in ("Instance", "Seq", "Table", "Scope", "Class") and maker.home != LIBRARIES
    maker.count += is_counted
    slots.serial, slots.statement = (maker.count, maker.statement) if is_counted else (0, "")
    if maker.objects is not None:
        maker.objects.append(ref(owner))
    return slots


def maker_of(slots: dict[Hashable, Any]) -> Maker | None:
    return slots.maker if type(slots) is SharedSlots else None
