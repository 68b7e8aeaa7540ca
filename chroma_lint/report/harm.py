"""The writes and deletions that a baseline's entry admits, and how they are known again after a test is renamed."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from chroma_lint.report.identity import digest_of
from chroma_lint.report.sources import Sources
from chroma_lint.results import HARMFUL, Access, Finding, Visit, severity

_BETWEEN_NAMES = re.compile("::| > ")


@dataclass(frozen=True, order=True)
class Harm:
    by: str
    """A test's id, the file whose loading does it, or `Visit.common`."""
    access: Access
    calls: str = ""
    """A digest of the calls that lead to it in the tests' own code."""

    @property
    def names(self) -> list[str]:
        """The test's file, the classes or groups around it, and its own name."""
        return _BETWEEN_NAMES.split(self.by)


def harms_of(finding: Finding, sources: Sources) -> dict[Harm, list[Visit]]:
    """The worst that each test does, with the visits in which it does harm."""
    by_cause: dict[str, list[Visit]] = {}
    for visit in finding.visits:
        if visit.access in HARMFUL:
            by_cause.setdefault(visit.common or visit.entry, []).append(visit)
    return {Harm(by, visits[0].access, _calls(visits[0], sources)): visits for by, visits in by_cause.items()}


def not_admitted(harms: Iterable[Harm], admitted: Iterable[Harm], sources: Sources) -> list[Harm]:
    """A test that is gone hands its place on to one test: one with its calls, or with its name."""
    harms, admitted = list(harms), set(admitted)
    present = {harm.by for harm in harms}
    worst = {old.by: old for old in sorted(admitted, key=lambda old: severity(old.access))}
    further = [harm for harm in harms if harm.by not in worst or _is_worse(harm, worst[harm.by])]
    if not further:
        return []
    vacant = [old for old in sorted(worst.values()) if old.by not in present and _is_gone(old, sources)]
    likenesses: tuple[Callable[[Harm], object], ...] = (
        lambda harm: (harm.names[-1], harm.calls),
        lambda harm: harm.calls,
        lambda harm: harm.names[-1],
    )
    for likeness in likenesses:
        for harm in [harm for harm in further if harm.calls]:
            old = next((old for old in vacant if likeness(old) == likeness(harm) and not _is_worse(harm, old)), None)
            if old is not None:
                vacant.remove(old)
                further.remove(harm)
    return further


def _is_worse(harm: Harm, old: Harm) -> bool:
    return severity(harm.access) > severity(old.access)


def _is_gone(harm: Harm, sources: Sources) -> bool:
    """A test that is still there has been cured, and its place isn't for another to take."""
    path, *names = harm.names
    return bool(harm.calls) and not (sources[path].lines and sources[path].has_test(names))


def _calls(visit: Visit, sources: Sources) -> str:
    if visit.common:
        return ""
    files = {place.path for place in visit.places}
    places = (step.place for step in visit.trace if step.place.path in files)
    return digest_of(sources[place.path].expression(place.line, place.column) for place in places)[:8]
