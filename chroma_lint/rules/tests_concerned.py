"""Which tests a finding is about, so that it can be reported at them too."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from chroma_lint.chroma.events import Destruction
from chroma_lint.chroma.visits import changes_by_site, visits_to
from chroma_lint.results import ABOUT_A_VERDICT, Finding, Verdict, Visit
from chroma_lint.rules.evidence import Evidence


def with_their_tests(findings: Iterable[Finding], evidence: Evidence) -> list[Finding]:
    """Keeps the first finding of each code, place and subject, with the tests of them all."""
    groups: dict[object, list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.code, finding.place, finding.subject), []).append(finding)
    return [replace(group[0], visits=tuple(_visits(group, evidence))) for group in groups.values()]


def _visits(group: Sequence[Finding], evidence: Evidence) -> Iterator[Visit]:
    code, place = group[0].code, group[0].place
    if code == "CHR005":
        changes = changes_by_site(evidence.survey.bare).get(place, ())
        yield from visits_to(evidence.bare_ways.get(place, ()), changes)
    elif code == "CHR006":
        yield from _destructions(group, evidence)
    elif code in ABOUT_A_VERDICT:  # The site's own visits have the rest.
        yield from _along_traces(group, evidence)[:1]
    else:
        yield from _along_traces(group, evidence)


def _destructions(group: Sequence[Finding], evidence: Evidence) -> Iterator[Visit]:
    reported = {finding.trace for finding in group}
    for event in evidence.tests.events(Destruction):
        if event.trace in reported:
            verdict: Verdict = "violation" if event.doubt is None else "unproven"
            yield Visit(event.entry, (), verdict, "", event.trace, event.trace[0].place, "deletes")


def _along_traces(group: Sequence[Finding], evidence: Evidence) -> list[Visit]:
    """A visit for each file of the tests that a trace passes through."""
    is_test_code = evidence.survey.ecosystem.is_test_code
    visits: dict[str, Visit] = {}
    for finding in group:
        for place in (step.place for step in finding.trace):
            if place.path not in visits and is_test_code(place.path):
                visits[place.path] = Visit(place.path, (), "unproven", "", finding.trace, place)
    return list(visits.values())
