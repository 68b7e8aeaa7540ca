"""Findings and sites for other programs. docs/commands.md describes the keys."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict

from chroma_lint.report.outcome import Outcome
from chroma_lint.results import Finding, Place, SiteReport
from chroma_lint.rules.catalog import RULES

VERSION = 1


def render_json(outcomes: Sequence[Outcome]) -> str:
    document = {
        "version": VERSION,
        "findings": [_finding(outcome, finding) for outcome in outcomes for finding in outcome.findings],
        "sites": [_site(outcome, site) for outcome in outcomes for site in outcome.sites],
        "summary": {
            "silenced": sum(len(outcome.silenced) for outcome in outcomes),
            "baselined": sum(len(outcome.baselined) for outcome in outcomes),
            "outside_paths": sum(len(outcome.elsewhere) for outcome in outcomes),
            "internal_errors": sum(outcome.internal_errors for outcome in outcomes),
            "files_not_searched_for_deletions": sum(
                outcome.analysis.files_not_searched_for_deletions for outcome in outcomes
            ),
            "tests_checked": sum(outcome.tests_checked for outcome in outcomes),
        },
    }
    return json.dumps(document, indent=2) + "\n"


def _place(outcome: Outcome, place: Place) -> dict[str, object]:
    return {"path": outcome.shown(place.path), "line": place.line, "column": place.column}


def _finding(outcome: Outcome, finding: Finding) -> dict[str, object]:
    return {
        "code": finding.code,
        "name": RULES[finding.code].name,
        **_place(outcome, finding.place),
        "message": finding.message,
        "remedy": finding.remedy,
        "subject": finding.subject,
        "origin": _place(outcome, finding.origin) if finding.origin else None,
        "tests": [
            {"name": visit.entry, **_place(outcome, visit.places[0]), "access": visit.access}
            for visit in finding.visits
            if visit.entry and not visit.is_unmodelled
        ],
        "trace": [{**_place(outcome, step.place), "note": step.note} for step in finding.trace],
    }


def _site(outcome: Outcome, site: SiteReport) -> dict[str, object]:
    return {
        **_place(outcome, site.place),
        "constructor": site.constructor,
        "verdict": site.verdict,
        "reason": site.reason,
        "access": site.access,
        "candidates": site.candidates,
        "ledger": [{"reason": reason, "tests": tests} for reason, tests in site.ledger],
        "worlds": {world: [asdict(found) for found in destinations] for world, destinations in site.worlds.items()},
    }
