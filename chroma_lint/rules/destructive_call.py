"""CHR006."""

from __future__ import annotations

from collections.abc import Iterator

from chroma_lint.chroma.destruction import damage_of, within_reach
from chroma_lint.chroma.events import Destruction
from chroma_lint.chroma.production import Production
from chroma_lint.chroma.served import served_directories
from chroma_lint.results import Finding
from chroma_lint.rules.evidence import Evidence
from chroma_lint.system.removals import Removal


def check(evidence: Evidence) -> Iterator[Finding]:
    events: list[Destruction | Removal] = [*evidence.tests.events(Destruction), *evidence.tests.events(Removal)]
    production, project = evidence.survey.production_for(events), evidence.survey.codebase.project
    if any(isinstance(event, Removal) for event in events):
        production |= Production(directories=served_directories(project))
    for event in sorted(events, key=lambda event: event.doubt is not None):
        at_stake = within_reach(event, production, project)
        if (damage := damage_of(event, evidence.settings, at_stake)) is not None:
            yield Finding("CHR006", event.place, damage.message, damage.remedy, event.trace)
