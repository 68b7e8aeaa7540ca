"""Works out a project's `Ownership` from its code, of which it runs none."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable
from dataclasses import asdict
from functools import partial
from pathlib import Path

from chroma_lint.check import Options, check
from chroma_lint.project.tables import CannotCheck
from chroma_lint.report.outcome import Outcome
from chroma_lint.results import Destination, SiteReport
from chroma_lint.runtime.ownership import Ownership, Use
from chroma_lint.runtime.turns import take_turns

_REAL = ("server", "directory", "unknown")


def analyse_ownership(root: Path) -> Ownership:
    try:
        outcomes = check([root], Options(all_worlds=True, every_test=True))
    except CannotCheck as error:
        return Ownership(problem=str(error))
    tests: list[Use] = []
    production: list[Use] = []
    undecided: list[Use] = []
    for outcome in outcomes:
        for site in outcome.sites:
            isolated = _real(
                each
                for visit in site.visits
                if visit.is_test and visit.verdict == "proven"
                for each in visit.destinations
            )
            outside_tests = _real(site.worlds.get("production", ()))
            use = partial(_use, outcome, site, root)
            tests += map(use, sorted(isolated - outside_tests))
            production += map(use, sorted(outside_tests - isolated))
            undecided += map(use, sorted(outside_tests & isolated))
    return Ownership(tuple(tests), tuple(production), tuple(undecided), is_partial=any(map(_is_partial, outcomes)))


def main() -> None:
    """For the guard, which can't analyse in a process whose modules the suite may have stubbed."""
    root = Path(sys.argv[1])
    # Of several xdist workers, one analyses and the others find the result in the cache.
    with take_turns(f"analysis of {root}"):
        print(json.dumps(asdict(analyse_ownership(root))))


def _real(destinations: Iterable[Destination]) -> set[Destination]:
    return {destination for destination in destinations if destination.kind in _REAL}


def _use(outcome: Outcome, site: SiteReport, root: Path, destination: Destination) -> Use:
    store = destination.store
    if destination.kind == "directory":
        store = os.path.realpath(outcome.project.root / os.path.expanduser(store))
    path = Path(os.path.relpath(outcome.project.root / site.place.path, root)).as_posix()
    only_reads = site.access == "reads" and not site.worlds.get("production")
    return Use(
        destination.kind, store, destination.tenant, destination.database, f"{path}:{site.place.line}", only_reads
    )


def _is_partial(outcome: Outcome) -> bool:
    is_unread = any(finding.code == "CHR901" for finding in outcome.analysis.findings)
    goes_anywhere = any(site.verdict == "unproven" and not any(site.worlds.values()) for site in outcome.sites)
    return bool(outcome.internal_errors) or is_unread or goes_anywhere or outcome.analysis.is_production_in_part
