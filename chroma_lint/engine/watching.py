"""Whether an inspected call may change the shared state that a job watches for the sake of other tests."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from chroma_lint.engine.footprint import Kind, Trait
from chroma_lint.engine.journal import BOOKKEEPING, LIBRARIES, SharedSlots, journal
from chroma_lint.engine.source import ANY_NAME
from chroma_lint.engine.values import Obj, Value

if TYPE_CHECKING:
    from chroma_lint.engine.inspection import Inspection

SHARED_FILES = "the files"
"""Among the watched names, it stands for those of the project, and of a temporary directory that tests share."""


class Unwatched(NamedTuple):
    """The journal's note that a call might have been followed, had one of these names been watched."""

    names: frozenset[str]


def changes_watched_state(inspection: Inspection) -> bool:
    if not (watched := inspection.it.effort.watched):
        return False
    names = frozenset(_names_of_changes(inspection, watched))
    if not watched.isdisjoint(names) or any(obj.is_of_the_process for obj in inspection.changed):
        return True
    homes = {state_of(slots.maker.home) for slots in _shared(inspection.altered)}
    journal.notes.add(Unwatched(names | homes if watched.isdisjoint(homes) else names))
    return False


def _names_of_changes(inspection: Inspection, watched: frozenset[str]) -> Iterator[str]:
    """Those under which what it may change could be watched."""
    footprint = inspection.footprint
    yield from (*inspection.new_modules, *map(state_of, inspection.changed_modules), *footprint.names(Kind.REBINDS))
    is_writer = footprint.traits & (Trait.WRITES_FILES | Trait.REMOVES_FILES)
    # A library may write at a path that it is handed.
    if is_writer or (SHARED_FILES in watched and inspection.it.outside.holds_shared_file(inspection.held_values())):
        yield SHARED_FILES
    if footprint.traits & Trait.STARTS_WORK:
        yield from (state_of(slots.maker.home) for slots in in_view(inspection))
    # It may make the very objects that are watched.
    yield from [state_of(journal.maker.home)] if journal.maker is not None else ()
    yield from (
        slots.label for slots in _shared((*inspection.changed, *inspection.used_by_models, *inspection.altered))
    )
    if homes := watched.intersection(state_of(slots.maker.home) for slots in _shared(inspection.altered)):
        yield from homes if footprint.has(Kind.ALTERS, ANY_NAME) else footprint.names(Kind.ALTERS)


def in_view(inspection: Inspection) -> Iterator[SharedSlots[Value]]:
    """The project's shared objects that the code can get at, with the modules whose globals it names."""
    objects = (*inspection.objects, *inspection.modules_named())
    return (slots for slots in _shared(objects) if slots.maker.home not in (LIBRARIES, BOOKKEEPING))


def state_of(path: str) -> str:
    """Among the watched names, it stands for all that a file holds."""
    return f"{path} state"


def _shared(objects: Iterable[Obj]) -> Iterator[SharedSlots[Value]]:
    return (obj.slots for obj in objects if type(obj.slots) is SharedSlots)
