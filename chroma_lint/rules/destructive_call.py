"""CHR006."""

from __future__ import annotations

from collections.abc import Iterator

from chroma_lint.chroma.destruction import damage_of
from chroma_lint.chroma.events import Destruction
from chroma_lint.chroma.production import Production
from chroma_lint.chroma.served import served_directories
from chroma_lint.results import Finding
from chroma_lint.rules.evidence import Evidence
from chroma_lint.system.files import Removal


def check(evidence: Evidence) -> Iterator[Finding]:
    events: list[Destruction | Removal] = [*evidence.tests.events(Destruction), *evidence.tests.events(Removal)]
    production = evidence.survey.production_for(events)
    if any(isinstance(event, Removal) for event in events):
        production |= Production(directories=served_directories(evidence.survey.codebase.project))
    for event in sorted(events, key=lambda event: event.doubt is not None):
        if (damage := damage_of(event, evidence.settings, production)) is not None:
            yield Finding("CHR006", event.place, damage.message, damage.remedy, event.trace)
