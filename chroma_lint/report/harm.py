"""The writes and deletions that a baseline's entry admits, and how they are known again after a test is renamed."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from chroma_lint.report.identity import digest_of
from chroma_lint.report.sources import Sources
from chroma_lint.results import HARMFUL, Access, Finding, Visit

_BETWEEN_NAMES = re.compile("::| > ")
_REACH = ("writes", "delegates", "deletes", "unknown")
"""Each admits all that those before it do."""


@dataclass(frozen=True, order=True)
class Harm:
    by: str
    """A test's id, the file whose loading does it, or `Visit.common`."""
    access: Access | Literal["delegates", "unknown"]
    """`delegates`: code without a model can act on the store. `unknown`: it couldn't be followed to its end."""
    calls: str = ""
    """A digest of the calls that lead to it in the tests' own code."""
    tests: int = 1
    """More for a file that wasn't followed at all."""

    @property
    def names(self) -> list[str]:
        """The test's file, the classes or groups around it, and its own name."""
        return _BETWEEN_NAMES.split(self.by)


def harms_of(finding: Finding, sources: Sources) -> dict[Harm, list[Visit]]:
    """The worst that each test does, with the visits in which it does harm."""
    by_cause: dict[str, list[Visit]] = {}
    for visit in sorted(finding.visits, key=_worst_first):
        if visit.access in HARMFUL or visit.is_unmodelled or visit.unfinished:
            by_cause.setdefault(visit.common or visit.entry, []).append(visit)
    return {_harm(by, visits[0], sources): visits for by, visits in by_cause.items()}


def _worst_first(visit: Visit) -> tuple[bool, bool, bool]:
    return visit.access != "deletes", not visit.is_unmodelled, visit.access != "writes"


def _harm(by: str, visit: Visit, sources: Sources) -> Harm:
    calls = _calls(visit, sources)
    if visit.unfinished:
        return Harm(by, "unknown", calls, visit.unfinished)
    return Harm(by, "delegates" if visit.is_unmodelled else visit.access, calls)


def not_admitted(harms: Iterable[Harm], admitted: Iterable[Harm], sources: Sources) -> list[Harm]:
    """A test that is gone hands its place on to one test: one with its calls, or with its name."""
    harms, admitted = list(harms), set(admitted)
    present = {harm.by for harm in harms}
    worst = {old.by: old for old in sorted(admitted, key=lambda old: (_REACH.index(old.access), old.tests))}
    # A file that wasn't followed then stands for all its tests.
    whole_files = {old.by for old in admitted if old.access == "unknown" and len(old.names) == 1}
    further = [
        harm
        for harm in harms
        if (_is_worse(harm, worst[harm.by]) if harm.by in worst else harm.names[0] not in whole_files)
    ]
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
    """Where either wasn't followed, nothing shows that it has got worse, unless it stands for more tests."""
    if "unknown" in (harm.access, old.access):
        return harm.tests > old.tests
    return _REACH.index(harm.access) > _REACH.index(old.access)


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
