"""Every way from an entry point to a site starts open, and closes only with a reason."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum

from chroma_lint.proof.outcomes import Outcome, Runs
from chroma_lint.proof.records import END_OF_RUN, IN_ORDER, Gap, left_open
from chroma_lint.results import Place


class Closed(Enum):
    """How a test's ways to a site ended, the worst first. Each value completes "N tests"."""

    LEAK = "get there, and are not isolated"
    DOUBT = "get there, and may not be isolated"
    GAP = "couldn't be followed to the end, and may get there"
    SAFE = "get there, and are isolated"
    SETTLED = "weren't followed there, since its verdict was known"
    NOT_TAKEN = "were followed, and never get there"
    NO_PATH = "name nothing that leads there"


_RANKS = {reason: rank for rank, reason in enumerate(Closed)}


@dataclass(frozen=True)
class Ledger:
    tests: Counter[Closed]
    gaps: list[Gap]
    """The ways that are still open."""
    spared: tuple[Gap, ...] = ()
    """Stands for the ways that weren't followed since the verdict seemed known. They too are open."""

    @property
    def candidates(self) -> int:
        return self.tests.total() - self.tests[Closed.NO_PATH]

    @property
    def rows(self) -> tuple[tuple[str, int], ...]:
        return tuple((reason.value, self.tests[reason]) for reason in Closed if self.tests[reason])


def count_tests(runs: Runs) -> int:
    most: dict[tuple[str, ...], int] = {}
    for outcome in runs.suites:
        most[outcome.job.files] = max(outcome.report.tests, most.get(outcome.job.files, 0))
    return sum(most.values())


def ledgers(
    runs: Runs, sites: Iterable[Place], visits: Callable[[Outcome], Iterable[tuple[Place, Closed]]]
) -> dict[Place, Ledger]:
    """`visits` gives the sites that an outcome got to. What a file's set-up does counts for all its tests."""
    worst: dict[Place, dict[tuple[tuple[str, ...], str | None], Closed]] = {site: {} for site in sites}
    gaps: dict[Place, list[Gap]] = {site: [] for site in worst}
    spared: dict[Place, tuple[Gap, ...]] = {}
    sizes = {outcome.job.files: outcome.report.tests for outcome in reversed(runs.suites)}
    for outcome in runs:
        record, name = outcome.record, outcome.record.name.partition(IN_ORDER)[0]
        is_test = outcome.is_test and name != END_OF_RUN
        found = [*visits(outcome), *((site, Closed.GAP) for gap in record.gaps for site in gap.sites)]
        found += [(site, Closed.NOT_TAKEN) for site in record.sites] if is_test else []
        left_out = set(outcome.job.settled).intersection(outcome.report.sites) if not outcome.is_test else ()
        found += [(site, Closed.SETTLED) for site in sorted(left_out)]
        for site, reason in found if outcome.job.kind == "tests" else ():
            entries, key = worst.setdefault(site, {}), (outcome.job.files, name if is_test else None)
            entries[key] = min(reason, entries.get(key, reason), key=_RANKS.__getitem__)
        for site in left_out:
            spared[site] = spared.get(site) or left_open(outcome.job, [site]).gaps
        for gap in record.gaps:
            for site in gap.sites:
                gaps.setdefault(site, []).append(gap)
    total = count_tests(runs)
    return {
        site: Ledger(_tally(entries, sizes, total), gaps.get(site, []), spared.get(site, ()))
        for site, entries in worst.items()
    }


def _tally(
    entries: dict[tuple[tuple[str, ...], str | None], Closed], sizes: dict[tuple[str, ...], int], total: int
) -> Counter[Closed]:
    tests, listed = Counter[Closed](), Counter(files for files, name in entries if name is not None)
    for (files, name), reason in entries.items():
        if name is None:
            tests[reason] += max(sizes.get(files, 0) - listed[files], 0)
        else:
            tests[min(reason, entries.get((files, None), reason), key=_RANKS.__getitem__)] += 1
    tests[Closed.NO_PATH] = max(total - tests.total(), 0)
    return tests
