"""Which tests a finding is about, so that it can be reported at them, and a baseline can list them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from chroma_lint.chroma.events import Destruction
from chroma_lint.chroma.visits import telling_first, visits_to
from chroma_lint.chroma.ways import cannot_be_followed
from chroma_lint.results import Finding, Place, Trace, Visit
from chroma_lint.rules.evidence import Evidence
from chroma_lint.rules.unfinished_tests import unfinished_visits
from chroma_lint.system.removals import Removal


def with_their_tests(findings: Iterable[Finding], evidence: Evidence) -> list[Finding]:
    """Keeps the first finding of each code, place and subject, with the tests of them all."""
    groups: dict[object, list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.code, finding.place, finding.subject), []).append(finding)
    merged = []
    for group in groups.values():
        visits = sorted(_visits(group, evidence), key=lambda visit: (telling_first(visit), visit.entry))
        placed = (replace(visit, places=_places(visit.trace, evidence.is_test_code)) for visit in visits)
        merged.append(replace(group[0], visits=tuple(visit for visit in placed if visit.places)))
    return merged


def _visits(group: Sequence[Finding], evidence: Evidence) -> list[Visit]:
    code, place = group[0].code, group[0].place
    if code == "CHR006":
        return _destructions(group, evidence)
    visits = []
    if code in ("CHR001", "CHR002", "CHR003"):
        ways = [way for way in evidence.ways.get(place, ()) if way.verdict != "proven"]
        if code == "CHR001":
            ways = [way for way in ways if way.safety != "shared"]
        elif code == "CHR003" and ways[0].safety == "default":
            ways = [way for way in ways if way.safety == "shared"]
        visits = visits_to(ways, evidence.changes("flagged", place))
        visits += unfinished_visits(place, ways, evidence.tests.suites, evidence.survey.codebase)
        if code == "CHR002":
            known = {visit.entry for visit in visits if visit.unfinished}
            visits += (visit for visit in _lost_on_the_way(place, evidence) if visit.entry not in known)
    elif code == "CHR005":
        ways = [way for way in evidence.bare_ways.get(place, ()) if way.verdict != "proven"]
        visits = visits_to(ways, evidence.changes("bare", place))
        visits += unfinished_visits(place, ways, evidence.bare.suites, evidence.survey.codebase)
    return visits or [Visit("", (), "unproven", finding.message, finding.trace) for finding in group]


def _lost_on_the_way(site: Place, evidence: Evidence) -> list[Visit]:
    gaps = (gap for judged in evidence.judgements if judged.site.place == site for gap in judged.ledger.gaps)
    shortest = {gap.entry: gap for gap in sorted(gaps, key=lambda gap: -len(gap.trace))}
    return [Visit(entry, (), "unproven", cannot_be_followed(gap), gap.trace) for entry, gap in shortest.items()]


def _destructions(group: Sequence[Finding], evidence: Evidence) -> list[Visit]:
    messages = {finding.trace: finding.message for finding in group}
    events: list[Destruction | Removal] = [*evidence.tests.events(Destruction), *evidence.tests.events(Removal)]
    visits = (
        Visit(event.entry, (), "unproven" if event.doubt else "violation", message, event.trace, access="deletes")
        for event in events
        if (message := messages.get(event.trace))
    )
    return list(dict.fromkeys(visits))


def _places(trace: Trace, is_test_code: Callable[[str], bool]) -> tuple[Place, ...]:
    firsts: dict[str, Place] = {}
    for step in trace:
        if is_test_code(step.place.path):
            firsts.setdefault(step.place.path, step.place)
    return tuple(firsts.values())
