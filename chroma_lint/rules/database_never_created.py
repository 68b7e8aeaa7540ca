"""CHR007."""

from __future__ import annotations

from collections.abc import Iterator

from chroma_lint.chroma.events import CreatedDatabase, MissingDatabase
from chroma_lint.chroma.safety import describe, destination_of, is_for_tests
from chroma_lint.results import Finding
from chroma_lint.rules import remedies
from chroma_lint.rules.evidence import Evidence


def check(evidence: Evidence) -> Iterator[Finding]:
    created = {event.name for event in evidence.survey.flagged.events(CreatedDatabase)}
    for event in evidence.survey.flagged.events(MissingDatabase):
        target = event.target
        is_created_on_error = event.is_handled and not created.isdisjoint(("*", target.namespace[1]))
        if is_for_tests(target, evidence.settings) and target.store.kind != "mock" and not is_created_on_error:
            where = describe(target, str(event.site))
            message = f"nothing creates {where} before {event.entry} needs it, and Chroma never does"
            remedy = remedies.for_missing_database(evidence, destination_of(target), target.namespace[1])
            yield Finding("CHR007", event.site, message, remedy, event.trace)
