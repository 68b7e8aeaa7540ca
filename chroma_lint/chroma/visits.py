"""Which entry points get to a site, and what each does there."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from chroma_lint.chroma.changes import Change
from chroma_lint.chroma.events import Target
from chroma_lint.chroma.safety import destination_of
from chroma_lint.chroma.verdicts import Way
from chroma_lint.proof.survey import Runs
from chroma_lint.results import HARMFUL, Destination, Place, Trace, Visit, severity


def changes_by_site(runs: Runs) -> dict[Place, list[Change]]:
    changes: dict[Place, list[Change]] = {}
    for change in runs.events(Change, in_suites=True):
        changes.setdefault(change.site, []).append(change)
    return changes


def visits_to(ways: Sequence[Way], changes: Iterable[Change]) -> tuple[Visit, ...]:
    """One visit for each entry point and destination. Where it changes data, its trace leads to its worst change."""
    visits: dict[object, Visit] = {}
    judged: dict[tuple[Destination, ...], Way] = {}
    for way in ways:
        connection = way.connection
        destinations = _destinations(connection.targets)
        judged.setdefault(destinations, way)
        # A connection's access is that of all its users, so only a change says who does the harm.
        access = "connects" if connection.access in HARMFUL else connection.access
        trace = connection.trace
        visit = Visit(connection.entry, destinations, way.verdict, way.reason, trace, _start(trace), access)
        visits.setdefault((connection.entry, destinations, ""), visit)
    for change in changes:
        destinations = _destinations(change.targets)
        if destinations not in judged:
            continue
        way, key = judged[destinations], (change.entry, destinations, change.importing)
        verdict = "unproven" if way.verdict == "violation" and change.doubt is not None else way.verdict
        visit = Visit(change.entry, destinations, verdict, way.reason, change.trace, _start(change.trace))
        visit = replace(visit, access=change.access, importing=change.importing)
        visits[key] = max(visits.get(key, visit), visit, key=_gravity)
    return tuple(visits.values())


def _gravity(visit: Visit) -> tuple[int, bool]:
    return severity(visit.access), visit.verdict == "violation"


def _start(trace: Trace) -> Place | None:
    return trace[0].place if trace else None


def _destinations(targets: Iterable[Target]) -> tuple[Destination, ...]:
    return tuple(sorted(set(map(destination_of, targets))))
