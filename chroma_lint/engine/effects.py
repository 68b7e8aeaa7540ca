"""A page of the journal in a form that other jobs can compare: cells and values as checksums of their descriptions."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Hashable, Iterable, Iterator
from functools import reduce
from operator import or_
from typing import Any, Literal, NamedTuple
from zlib import crc32

from chroma_lint.engine.containers import ITEMS
from chroma_lint.engine.heap import is_import
from chroma_lint.engine.holdings import parts_of, reach_of
from chroma_lint.engine.joins import is_number, objects_in
from chroma_lint.engine.journal import (
    BOOKKEEPING,
    EVERY_KEY,
    LIBRARIES,
    POSITION,
    Deleted,
    SharedCell,
    SharedSlots,
    journal,
)
from chroma_lint.engine.load_order import is_of_the_program
from chroma_lint.engine.skipping import PerhapsChanged, PerhapsLoaded
from chroma_lint.engine.values import (
    MISSING,
    Cause,
    Choice,
    Const,
    Fields,
    Function,
    Items,
    Marker,
    Module,
    Obj,
    ReachedBy,
    Scope,
    Text,
    Unknown,
    Value,
    current,
    options,
)
from chroma_lint.engine.watching import state_of
from chroma_lint.results import Place

_KEEP_AN_ORDER = ("Table", "Object")
_FRESH_NAME = re.compile(r"%temp\d+")


class Write(NamedTuple):
    """A change to shared state that outlasts its test or import."""

    cell: int
    value: int
    """Equal for values that can't be told apart."""
    kind: Literal["constant", "object", "addition", "growth", "module", "unknown"]
    """An addition is of a key, or to a library's registry. Growth, of a list or a count, adds up from test to test.
    For a module, `value` stands for how it turned out.
    A skipped call leaves an unknown, whose `variable` is what to watch in order to know more."""
    leads_to: tuple[Place, ...] = ()
    """The sites that code could get to through the value."""
    home: str = ""
    variable: str = ""
    """The cell's name, if it is a global."""


class Datum(NamedTuple):
    """A name by which a change to a shared cell can be watched for."""

    cell: int
    name: str
    kind: Literal["label", "data", "code"]
    """The label of the cell's object, or else the cell's own name."""
    home: str
    is_variable: bool = False
    """Of a module."""


class Sought(NamedTuple):
    """The journal's note that code looked for something which another test may have left, outside any shared cell."""

    name: str
    """The path of a module, or SHARED_FILES."""
    is_sought: bool = True
    """As a tuple, it mustn't equal another note."""

    @property
    def datum(self) -> Datum:
        return Datum(checksum(self.name), self.name, "label", self.name)


class SetByImport(NamedTuple):
    """The journal's note of what an import left in a cell. Once that is undone, no later import sets it again."""

    cell: SharedCell
    value: Value


class Loaded(NamedTuple):
    """The journal's note that a module was loaded."""

    path: str
    outcome: int


def cell_number(slots: SharedSlots[Any], key: Hashable) -> int:
    spelt = key if isinstance(key, (str, int)) or key is EVERY_KEY else getattr(key, "name", "")
    is_variable = slots.kind == "Environment" and isinstance(spelt, str)  # Some readers ignore its case.
    text = f"{slots.label} {str(spelt).upper() if is_variable else spelt}"
    return checksum(_FRESH_NAME.sub("", text) if "%temp" in text else text)


def checksum(text: str) -> int:
    return crc32(text.encode(errors="replace"))


def data_read(cells: Iterable[SharedCell]) -> Iterator[Datum]:
    for slots, key in cells:
        if (home := slots.maker.home) in (LIBRARIES, BOOKKEEPING):
            continue
        if slots.kind not in ("Module", "Class", "Function"):
            yield Datum(cell_number(slots, key), slots.label, "label", home)
        if type(key) is str:
            value = dict.get(slots, key, MISSING)
            is_code = isinstance(value, (Module, Fields)) or (
                isinstance(value, Obj) and not value.is_open and not value.holds_state()
            )
            yield Datum(cell_number(slots, key), key, "code" if is_code else "data", home, slots.kind == "Module")


def lasting_writes(
    places: Callable[[int], list[Place]],
    is_lasting: Callable[[SharedCell, Value, Value], bool],
    skipped: Container[Cause],
    upsets: Callable[[list[Value]], int],
) -> Iterator[Write]:
    """Of the journal's page, as the heap stands now. `is_lasting` is given a cell, its old value and its new one.

    `upsets` gives the sites that new values bear on, although they don't lead there.
    """
    after_imports: dict[SharedCell, list[Value]] = {}
    for note in journal.notes:
        if type(note) is SetByImport:
            after_imports.setdefault(note.cell, []).append(note.value)
    for cell, old in list(journal.writes.items()):
        slots, key = cell
        new = current(dict.get(slots, key, MISSING))
        is_bound = any(is_import(slots, each) for each in options(new))
        earlier = (was for was in (old, *after_imports.get(cell, ())) if not (is_bound and was is MISSING))
        if not is_of_the_program(cell) or not any(_differs(was, new) and is_lasting(cell, was, new) for was in earlier):
            continue
        added = [each for each in new.all() if each not in getattr(old, "known", ())] if type(new) is Items else [new]
        if any(type(each) is Unknown and each.cause in skipped for value in added for each in options(value)):
            name = key if type(key) is str and slots.kind in ("Module", "Class") else slots.label
            yield from (Write(cell_number(slots, each), 0, "unknown", (), "", name) for each in (key, EVERY_KEY))
            # A way to a site that was added beside the unknown counts all the same.
            had = objects_in(old)
            if not reach_of(*(added := [each for each in objects_in(new) if each not in had])) and not upsets(added):
                continue
        # A mock keeps what leads to a site by itself.
        leads_to = () if slots.kind == "Trove" else tuple(places(reduce(or_, map(reach_of, added), upsets(added))))
        if type(key) is tuple and key and type(key[0]) is ReachedBy:
            yield Write(cell_number(slots, key[0]), describe(new), "addition", leads_to, slots.maker.home, key[0].name)
            continue
        is_addition = key is ITEMS or not isinstance(key, (str, int))
        kind: Any = "addition" if is_addition else "object" if isinstance(new, Obj) else "constant"
        goes_on = (is_number(new) or type(key) is Marker) and cell in journal.reads
        kind = "growth" if key is ITEMS or goes_on else kind
        value, name = describe(Items(tuple(added))), str(key) if slots.kind == "Module" else ""
        holders = (each for each in (slots, getattr(key, "slots", None)) if isinstance(each, SharedSlots))
        value ^= checksum(" ".join(f"{each.label} {each.serial}" for each in holders))
        yield Write(cell_number(slots, key), value, kind, leads_to, slots.maker.home, name)
        yield Write(cell_number(slots, EVERY_KEY), value ^ checksum(str(cell_number(slots, key))), "addition")
    for note in journal.notes:
        if type(note) is PerhapsLoaded:
            yield Write(checksum(note.path), 0, "unknown", (), "", note.path)
        elif type(note) is PerhapsChanged:
            yield Write(checksum(state_of(note.path)), 0, "unknown", (), "", state_of(note.path))
        elif type(note) is Deleted and note.slots.kind in _KEEP_AN_ORDER and dict.__contains__(*note):
            yield Write(cell_number(note.slots, EVERY_KEY), cell_number(*note), "constant", (), note.slots.maker.home)
        elif type(note) is Loaded:
            yield Write(checksum(note.path), note.outcome, "module", (), note.path)


def _differs(old: Value, new: Value) -> bool:
    if type(old) is Items and type(new) is Items:
        return old.rest is not new.rest or len(old.known) != len(new.known) or any(map(_differs, old.known, new.known))
    return {each.identity() for each in options(old)} != {each.identity() for each in options(new)}


def outcome_of(module: Module) -> Loaded:
    """Two loads of a module turn out alike if its variables, and those of its classes, hold the same."""
    words: list[str] = []
    for name, value in dict.items(module.slots):
        if type(value) is not Function and type(name) is str and name[:2] != "__":
            words.append(name)
            _spell(value, module.path, words, {module})
    return Loaded(module.path, checksum(_FRESH_NAME.sub("", " ".join(words))))


def describe(value: Value) -> int:
    words: list[str] = []
    _spell(value, None, words, set())
    return checksum(_FRESH_NAME.sub("", " ".join(words)))


def _name_of(function: Function) -> str:
    """One that edits elsewhere in its file don't change, if it has one."""
    module, node = function.closure.module, function.node
    holder = function.home if isinstance(function.home, Scope) else module
    if function.closure is module and dict.get(holder.slots, node.name) is function:
        return f"{module.path}:{getattr(holder, 'name', '')}.{node.name}"
    journal.asked.update(() if module.is_model else [(POSITION, module.path, node.line)])
    return f"{module.path}:{node.line}"


def _spell(value: Value, home: str | None, words: list[str], seen: set[Value]) -> None:
    """It enters the objects that a test made, and those of `home`. Any other is the same for all who see it."""
    pending = [value]
    while pending:
        value = pending.pop()
        kind = type(value)
        if kind is Const or kind is Text or kind is Marker:
            words.append(repr(value))
        elif isinstance(value, Function):
            words.append(_name_of(value))
        elif isinstance(value, Items):
            pending += value.all()
        elif isinstance(value, Choice):
            pending += value.options
        elif value not in seen:
            seen.add(value)
            words.append(str(getattr(value, "name", kind.__name__)))
            slots = value.slots if isinstance(value, Obj) else {}
            if kind is not Unknown and (type(slots) is not SharedSlots or slots.maker.home == home):
                for key, held in dict.items(slots):
                    if type(held) is not Function or home is None:
                        words.append(key if type(key) is str else "")
                        pending.append(held)
                pending += () if isinstance(value, Module) else parts_of(value)
