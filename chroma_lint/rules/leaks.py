"""The ways to a site that leak, with what a remedy or a fix has to know about each."""

from __future__ import annotations

from collections.abc import Iterable

from chroma_lint.chroma.safety import destination_of
from chroma_lint.chroma.verdicts import Way
from chroma_lint.engine.values import Origin
from chroma_lint.python.runners import set_up_files
from chroma_lint.results import Leak, Place, Spot, SuiteStart
from chroma_lint.rules.evidence import Evidence

_FALLBACK = "the fallback for "


def leaks_among(ways: Iterable[Way], evidence: Evidence) -> tuple[Leak, ...]:
    survey = evidence.survey
    test_files = frozenset(survey.ecosystem.test_files())

    def spot(place: Place, variable: str = "") -> Spot:
        return Spot(place, survey.production_files.belongs_to_tests(place.path), variable)

    def source(origin: Origin | None) -> Spot | None:
        if origin is None or origin.path not in survey.codebase.files:
            return None
        variable = origin.note.removeprefix(_FALLBACK) if origin.note.startswith(_FALLBACK) else ""
        return spot(Place(origin.path, origin.line), variable)

    leaks: dict[object, Leak] = {}
    for way in (way for way in ways if way.verdict == "violation"):
        connection, target = way.connection, way.target
        paths = (connection.entry.partition("::")[0], *(step.place.path for step in connection.trace))
        test = next((spot(Place(path, 1)) for path in paths if path in test_files), None)
        sources = source(target.store.origin), source(getattr(target.database, "origin", None))
        leak = Leak(connection.entry, test, spot(connection.site), destination_of(target), *sources, connection.trace)
        leaks.setdefault(leak[:-1], leak)
    return tuple(leaks.values())


def starts_for(leaks: Iterable[Leak], site: Place, evidence: Evidence) -> tuple[SuiteStart, ...]:
    codebase, tests = evidence.survey.codebase, dict.fromkeys(leak.test.place.path for leak in leaks if leak.test)
    if not tests or evidence.survey.ecosystem.language == "python":
        return tuple(set_up_files.starts_of(codebase, tests))
    from chroma_lint.javascript.runners.starts import starts_of  # slow to import

    return tuple(starts_of(codebase, tests, site.path))
