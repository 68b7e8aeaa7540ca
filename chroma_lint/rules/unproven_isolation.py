"""CHR002."""

from __future__ import annotations

from collections.abc import Iterator

from chroma_lint.chroma.reports import shown_place
from chroma_lint.results import Finding
from chroma_lint.rules import remedies
from chroma_lint.rules.evidence import Evidence
from chroma_lint.rules.wording import call_name, who_gets_there


def check(evidence: Evidence) -> Iterator[Finding]:
    for judged in evidence.judgements:
        if judged.verdict == "unproven":
            ways = [way for way in judged.ways if way.verdict == "unproven"]
            entry = f"; {who_gets_there(ways[0].connection)}" if ways else ""
            message = f"{call_name(judged.site.constructor)} can't be proved isolated: {judged.reason}{entry}"
            general = remedies.for_any_caller(evidence)
            remedy = judged.cause.remedy if judged.cause is not None else ""
            yield Finding("CHR002", shown_place(judged), message, remedy or general, judged.trace)
