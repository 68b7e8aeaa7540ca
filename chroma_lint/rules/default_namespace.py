"""CHR001."""

from __future__ import annotations

from collections.abc import Iterator

from chroma_lint.chroma.safety import describe
from chroma_lint.results import Finding
from chroma_lint.rules.evidence import Evidence
from chroma_lint.rules.wording import call_name, who_and_what


def check(evidence: Evidence) -> Iterator[Finding]:
    for judged in evidence.judgements:
        if judged.verdict == "violation" and (way := judged.ways[0]).safety == "default":
            place, call = judged.site.place, call_name(judged.site.constructor)
            message = f"{call} opens {describe(way.target, str(place))}: {who_and_what(way.connection)}"
            if "ignored" in way.target.remark:
                remedy = "Build a client in a test database yourself, and hand it to this wrapper."
            else:
                remedy = f"Pass {evidence.phrase('test_database')}; or {evidence.phrase('other_cures')}."
            yield Finding("CHR001", place, message, remedy, way.connection.trace)
