"""CHR001."""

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
        if judged.verdict == "violation" and (way := judged.ways[0]).safety == "default":
            place, constructor = judged.site.place, judged.site.constructor
            who = who_and_what(way.connection, evidence.changes("flagged", place))
            message = f"{call_name(constructor)} opens {describe(way.target, str(place))}: {who}"
            leaks = leaks_among((each for each in judged.ways if each.safety == "default"), evidence)
            starts = starts_for(leaks, place, evidence)
            if "ignored" in way.target.remark:
                remedy = "Build a client in a test database yourself, and hand it to this wrapper."
            elif way.target.remark:
                remedy = "Name a test database there, and a tenant that isn't empty."
            else:
                remedy = remedies.for_leak(evidence, constructor, leaks[0], starts, can_be_fixed=True)
            yield Finding("CHR001", place, message, remedy, way.connection.trace, leaks=leaks, starts=starts)
