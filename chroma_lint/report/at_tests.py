"""Findings as they stand at a test, for a reader who isn't looking at the client's file."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from chroma_lint.results import HARMFUL, Finding, Place, Visit

_DEEDS = {
    "deletes": ("deletes data through", "may delete data through"),
    "writes": ("writes through", "may write through"),
    "reads": ("reads through", "may read through"),
    "connects": ("builds", "may build"),
}
_UNMODELLED = "calls code without a model, which may write or delete through"


def in_view(finding: Finding, is_shown: Callable[[Place], bool]) -> list[Finding]:
    """The finding where a reader gets to see it: at its own place, at the call that it is about, or at its tests."""
    if is_shown(finding.place):
        return [finding]
    if finding.origin is not None and is_shown(finding.origin):
        return [replace(finding, place=finding.origin)]
    return at_its_tests(finding, is_shown)


def at_its_tests(finding: Finding, is_wanted: Callable[[Place], bool]) -> list[Finding]:
    """Once for each wanted file whose tests write or delete. If there is none, at the most telling test."""
    moved: dict[str, Finding] = {}
    for visit in finding.visits:
        does_own_harm = visit.access in HARMFUL and not visit.common
        place = next(filter(is_wanted, visit.places), None) if does_own_harm or not moved else None
        if place is not None and place.path not in moved:
            moved[place.path] = at_test(finding, visit, place)
    return list(moved.values())


def at_test(finding: Finding, visit: Visit, place: Place) -> Finding:
    origin = finding.origin or finding.place
    if visit.destinations:
        when = "in a plain test run, " if finding.code == "CHR005" else ""
        who = f"loading {visit.entry}" if visit.entry == visit.places[0].path else visit.entry
        deed = _UNMODELLED if visit.is_unmodelled else _DEEDS[visit.access][visit.verdict != "violation"]
        message = f"{when}{who} {deed} the client at {origin}: {visit.reason}"
    elif visit.unfinished:
        message = f"the client at {origin} isn't proved isolated, and {visit.reason}"
    else:
        message = f"in {origin.path}, line {origin.line}: {visit.reason}"
    return replace(finding, place=place, origin=origin, message=message, trace=visit.trace)
