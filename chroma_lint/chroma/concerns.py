"""What the search has to look into: the events that a finding may rest on, and what leaves them in doubt."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from chroma_lint.chroma.destruction import damage_of
from chroma_lint.chroma.destructive_code import DestructiveCode
from chroma_lint.chroma.events import Connection, Destruction, RejectedName
from chroma_lint.chroma.production import NOTHING, Production
from chroma_lint.chroma.safety import cause_in, safety_of
from chroma_lint.chroma.ways import judge_way
from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.values import Cause
from chroma_lint.project.settings import Settings
from chroma_lint.proof.bench import Interests
from chroma_lint.proof.search import Concern
from chroma_lint.results import Place
from chroma_lint.system.removals import Removal


def interests(codebase: Codebase, is_test_code: Callable[[str], bool]) -> Interests:
    return Interests(DestructiveCode(codebase, is_test_code).targets, partial(_doubts_in, codebase.settings))


def concerns_in(events: Iterable[object], settings: Settings, production: Production) -> Iterator[Concern]:
    for event in events:
        if isinstance(event, Connection):
            way = judge_way(event, settings, production)
            if way.verdict != "proven":
                yield Concern(event.site, way.verdict == "violation", way.rank, event.is_exact)
        elif isinstance(event, RejectedName):
            yield Concern(event.place._replace(column=-1), True, ())
        elif isinstance(event, (Destruction, Removal)) and damage_of(event, settings, production) is not None:
            yield Concern(event.place._replace(column=-1), event.doubt is None, ())


def _doubts_in(settings: Settings, event: object) -> Iterator[tuple[Place, Cause]]:
    if isinstance(event, (Connection, Destruction)):
        unsafe = [target for target in event.targets if safety_of(target, settings, NOTHING) != "isolated"]
        place, choice = (event.site, event.choice) if isinstance(event, Connection) else (event.place, None)
        causes = (*(found[1] for found in map(cause_in, unsafe) if found is not None), event.doubt, choice)
        yield from ((place, cause) for cause in causes if cause is not None and unsafe)
