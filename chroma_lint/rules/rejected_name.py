"""CHR008."""

from __future__ import annotations

from collections.abc import Iterator

from chroma_lint.chroma.events import RejectedName
from chroma_lint.results import Finding
from chroma_lint.rules.evidence import Evidence

_REMEDY = "Use 3 to 512 letters, digits, dots, underscores and hyphens, with a letter or digit at each end."


def check(evidence: Evidence) -> Iterator[Finding]:
    for event in evidence.survey.flagged.events(RejectedName):
        message = f'Chroma rejects the {event.kind} name "{event.name}": {event.fault}; {event.entry} gets there'
        yield Finding("CHR008", event.place, message, _REMEDY, event.trace)
