"""The ways to a site that leak, with what a remedy or a fix has to know about each."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable
from functools import cache
from itertools import filterfalse

from chroma_lint.chroma.safety import destination_of
from chroma_lint.chroma.ways import Way
from chroma_lint.engine.values import Origin
from chroma_lint.project.data_files import read_dotenv
from chroma_lint.python.index.variables import variable_overriding
from chroma_lint.python.runners import set_up_files
from chroma_lint.results import Leak, Place, Spot, SuiteStart
from chroma_lint.rules.evidence import Evidence

_FALLBACK = "the fallback for "


def leaks_among(ways: Iterable[Way], evidence: Evidence) -> tuple[Leak, ...]:
    survey = evidence.survey
    test_files = frozenset(survey.ecosystem.test_files())

    def spot(place: Place, variable: str = "") -> Spot:
        return Spot(place, survey.production_files.belongs_to_tests(place.path), variable)

    @cache
    def source(origin: Origin | None, value: str) -> Spot | None:
        if origin is None or origin.path not in survey.codebase.files:
            return None
        return spot(Place(origin.path, origin.line), _variable(origin, survey.codebase.content(origin.path), value))

    leaks: dict[object, Leak] = {}
    for way in (way for way in ways if way.verdict == "violation"):
        connection, target = way.connection, way.target
        paths = (connection.entry.partition("::")[0], *(step.place.path for step in connection.trace))
        test = next((spot(Place(path, 1)) for path in paths if path in test_files), None)
        sources = (
            source(target.store.origin, target.store.label),
            source(getattr(target.database, "origin", None), target.namespace[1]),
        )
        leak = Leak(connection.entry, test, spot(connection.site), destination_of(target), *sources, connection.trace)
        leaks.setdefault(leak[:-1], leak)
    return tuple(leaks.values())


def _variable(origin: Origin, content: bytes, value: str) -> str:
    if origin.note.startswith(_FALLBACK):
        return origin.note.removeprefix(_FALLBACK)
    if posixpath.basename(origin.path).startswith(".env"):
        entries = read_dotenv(content).items()
        return next((name for name, text in entries if text and is_spelling_of(text, value)), "")
    return variable_overriding(content, origin.line) if origin.path.endswith(".py") else ""


def is_spelling_of(text: str, directory: str) -> bool:
    """Whether the text names the directory itself, from somewhere, and not merely one above it."""
    name = posixpath.normpath(text).removeprefix("../")
    return f"/{directory}".endswith(f"/{name.lstrip('/')}")


def starts_for(leaks: Iterable[Leak], site: Place, evidence: Evidence) -> tuple[SuiteStart, ...]:
    codebase, tests = evidence.survey.codebase, dict.fromkeys(leak.test.place.path for leak in leaks if leak.test)
    if not tests or evidence.survey.ecosystem.language == "python":
        starts = set_up_files.starts_of(codebase, tests)
    else:
        from chroma_lint.javascript.runners.starts import starts_of  # slow to import

        starts = starts_of(codebase, tests, site.path)
    is_own = evidence.survey.production_files.belongs_to_tests
    return tuple(start._replace(shared=tuple(filterfalse(is_own, start.tests))) for start in starts)
