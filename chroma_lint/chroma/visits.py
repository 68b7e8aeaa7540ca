"""Which entry points get to a site, and what each does there."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from chroma_lint.chroma.changes import Change
from chroma_lint.chroma.events import Target
from chroma_lint.chroma.safety import destination_of
from chroma_lint.chroma.ways import Way
from chroma_lint.results import HARMFUL, Destination, Visit, severity


def visits_to(ways: Sequence[Way], changes: Iterable[Change]) -> list[Visit]:
    """A visit for each entry point and destination of the ways, which come most telling first.

    Where the entry point changes data, the trace leads to its worst change.
    """
    visits: dict[object, Visit] = {}
    judged: dict[tuple[Destination, ...], Way] = {}
    for way in ways:
        connection = way.connection
        destinations = _destinations(connection.targets)
        judged.setdefault(destinations, way)
        # A connection's access is that of all its users, so only a change says who does the harm.
        access = "connects" if connection.access in HARMFUL else connection.access
        visit = Visit(connection.entry, destinations, way.verdict, way.reason, connection.trace, access=access)
        visits.setdefault((connection.entry, destinations, "", False), visit)
    for change in changes:
        destinations = _destinations(change.targets)
        if destinations not in judged:
            continue
        way, key = judged[destinations], (change.entry, destinations, change.common, change.is_unmodelled)
        verdict = "unproven" if change.doubt is not None else way.verdict
        visit = Visit(change.entry, destinations, verdict, way.reason, change.trace)
        visit = replace(visit, access=change.access, common=change.common, is_unmodelled=change.is_unmodelled)
        visits[key] = min(visits.get(key, visit), visit, key=telling_first)
    return list(visits.values())


def telling_first(visit: Visit) -> tuple[bool, int, bool, bool, int]:
    return (
        visit.is_unmodelled,
        -severity(visit.access),
        bool(visit.common),
        visit.verdict != "violation",
        len(visit.trace),
    )


def _destinations(targets: Iterable[Target]) -> tuple[Destination, ...]:
    return tuple(sorted(set(map(destination_of, targets))))
