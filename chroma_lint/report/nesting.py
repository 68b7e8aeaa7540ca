"""A project inside another. Each is checked with its own tests, and those of the outer one may reach the inner code."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from chroma_lint.project.discovery import load_root
from chroma_lint.project.scope import is_within
from chroma_lint.project.tree import SOURCE_SUFFIXES, Project
from chroma_lint.report.outcome import Outcome
from chroma_lint.results import Analysis, Finding, Place

_WORST_FIRST = ("violation", "unproven", "proven", "unreached")
_ABOUT_PRODUCTION = "CHR004"


def is_inner(project: Project, path: str) -> bool:
    return any(is_within(path, directory) for directory in project.subprojects)


def with_inner_code(project: Project) -> Project:
    """The project as it is analysed: its code may load that of the projects inside it."""
    if not project.subprojects or not any(path.endswith(SOURCE_SUFFIXES) for path in project.files):
        return project
    return replace(project, files=tuple(sorted({*project.files, *_inner_files(project)})))


def _inner_files(project: Project) -> Iterator[str]:
    for directory in project.subprojects:
        inner = load_root(project.root / directory)
        yield from (f"{directory}/{path}" for path in (*inner.files, *_inner_files(inner)))


def as_outer_project(project: Project, analysis: Analysis) -> Analysis:
    """Leaves to the inner projects all that doesn't come from this one's entry points."""

    def is_own(finding: Finding) -> bool:
        if not is_inner(project, finding.place.path):
            return True
        traces = filter(None, (finding.trace, *(visit.trace for visit in finding.visits)))
        return finding.code != _ABOUT_PRODUCTION and any(not is_inner(project, trace[0].place.path) for trace in traces)

    findings = tuple(filter(is_own, analysis.findings))
    places = {finding.place for finding in findings}
    sites = (
        s for s in analysis.sites if not is_inner(project, s.place.path) or s.place in places or s.verdict == "proven"
    )
    return replace(analysis, sites=tuple(sites), findings=findings)


def without_repeats(outcomes: list[Outcome]) -> list[Outcome]:
    """Each site stands once, with its worst verdict, and each finding once, with its innermost project."""
    if len(outcomes) < 2:
        return outcomes

    def where(outcome: Outcome, place: Place) -> Place:
        return Place(str(outcome.project.root / place.path), place.line, place.column)

    inner_first = outcomes[::-1]
    ranked = sorted(
        ((outcome, site) for outcome in inner_first for site in outcome.sites),
        key=lambda pair: _WORST_FIRST.index(pair[1].verdict),
    )
    sites = {where(outcome, site.place): site for outcome, site in reversed(ranked)}
    findings = {(where(o, f.place), f.code, f.subject): f for o in outcomes for f in o.findings}
    return [
        replace(
            outcome,
            sites=tuple(site for site in outcome.sites if sites[where(outcome, site.place)] is site),
            findings=tuple(f for f in outcome.findings if findings[where(outcome, f.place), f.code, f.subject] is f),
        )
        for outcome in outcomes
    ]
