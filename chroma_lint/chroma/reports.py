"""Sites as the commands show them."""

from __future__ import annotations

from collections.abc import Sequence

from chroma_lint.chroma.events import Connection
from chroma_lint.chroma.safety import destination_of
from chroma_lint.chroma.survey import Survey
from chroma_lint.chroma.verdicts import Judgement, bare_runs
from chroma_lint.proof.outcomes import Runs
from chroma_lint.results import Destination, Place, SiteReport, Visit, World


def site_reports(survey: Survey, judgements: Sequence[Judgement], worlds: Sequence[World]) -> list[SiteReport]:
    def runs_in(world: World) -> Runs:
        if world == "bare":
            return bare_runs(survey, judgements)
        return survey.flagged if world == "flagged" else survey.production

    if not judgements:
        return []
    destinations = {world: _destinations(runs_in(world)) for world in worlds}
    flagged, bare = _destinations(runs_in("flagged")), _destinations(runs_in("bare"))
    in_suites = set(survey.finished.events(Connection, in_suites=True))
    return [
        SiteReport(
            shown_place(each),
            each.site.constructor,
            each.verdict,
            each.reason,
            {world: tuple(sorted(found.get(each.site.place, ()))) for world, found in destinations.items()},
            _visits(each, in_suites),
            each.ways[0].connection.access if each.ways else None,
            each.ledger.rows,
            each.ledger.candidates,
            tuple(sorted(flagged.get(each.site.place, set()) - bare.get(each.site.place, set()))),
        )
        for each in judgements
    ]


def shown_place(judgement: Judgement) -> Place:
    """A mere reference has no column of its own."""
    return judgement.site.place._replace(column=judgement.site.place.column or 1)


def _destinations(runs: Runs) -> dict[Place, set[Destination]]:
    found: dict[Place, set[Destination]] = {}
    for connection in runs.events(Connection):
        found.setdefault(connection.site, set()).update(map(destination_of, connection.targets))
    return found


def _visits(judgement: Judgement, in_suites: set[Connection]) -> tuple[Visit, ...]:
    visits: dict[object, Visit] = {}
    for way in judgement.ways:
        connection = way.connection
        destinations = tuple(sorted(set(map(destination_of, connection.targets))))
        visit = Visit(
            connection.entry, destinations, way.verdict, way.reason, connection.trace, is_test=connection in in_suites
        )
        visits.setdefault((connection.entry, destinations, way.verdict), visit)
    return tuple(visits.values())
