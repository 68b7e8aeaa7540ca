"""CHR003."""

from __future__ import annotations

from collections.abc import Iterator

from chroma_lint.chroma.safety import describe
from chroma_lint.results import Finding
from chroma_lint.rules import remedies
from chroma_lint.rules.evidence import Evidence
from chroma_lint.rules.leaks import leaks_among, starts_for
from chroma_lint.rules.wording import call_name, who_and_what


def check(evidence: Evidence) -> Iterator[Finding]:
    for judged in evidence.judgements:
        shared = (way for way in judged.ways if way.verdict == "violation" and way.safety == "shared")
        if (way := next(shared, None)) is not None:
            place, call = judged.site.place, call_name(judged.site.constructor)
            where = describe(way.target, str(place))
            who = who_and_what(way.connection, evidence.changes("flagged", place))
            message = f"{call} opens {where}, which production uses too: {who}"
            leaks = leaks_among([way], evidence)
            cure = remedies.for_leak(evidence, judged.site.constructor, leaks[0], starts_for(leaks, place, evidence))
            remedy = f"{cure} If the database is only for tests, list it in `test-names` instead."
            yield Finding("CHR003", place, message, remedy, way.connection.trace)
