"""The steps that each part of a search may take. Work beyond them is dropped, and leaves its sites open."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Literal

from chroma_lint.proof.records import Job, Report

LARGE_STEPS = 60_000
"""From here on it pays to ask whether a site is safe for any caller, before further tests are followed to it."""
AMPLE_STEPS = 300_000
"""From here on a site that is unproven anyway is no longer searched for a plain leak."""
MAX_STEPS = 1_500_000
"""For each part: the tests alone, closer looks, writers, all orders at once, single orders, any environment."""
DELETION_STEPS = 200_000
"""In a check that fails, for the tests that are followed only to see what they delete."""
GLANCE_STEPS = 400_000
"""For plain leaks at the sites that are unproven in any case."""
FORECAST_MARGIN = 4
"""The files nearest to a site go first, and cost the most."""
AMPLE_PROGRAM_STEPS, MAX_PROGRAM_STEPS = 40_000, 300_000


class Allowances:
    def __init__(self) -> None:
        self._by_part, self._by_world = Counter[Hashable](), Counter[Hashable]()
        self._for_deletions, self._for_glances = Counter[Hashable](), Counter[Hashable]()

    def charge(self, job: Job, report: Report) -> None:
        if job.glance:
            self._for_glances[_world(job)] += report.steps
            return
        self._by_part[_part(job)] += report.steps
        self._by_world[_world(job)] += report.steps
        for_sites = [each.steps for each in report.records if not set(each.sites) <= set(job.settled)]
        for_others = sum(each.steps for each in report.records) - sum(for_sites) if for_sites else report.steps
        self._for_deletions[_world(job)] += for_others if job.watched is None else 0

    def deletions(self, job: Job, *, fails: bool) -> Literal["all", "by tests", "none"]:
        """Only once the check `fails` in any case is there little to gain from a further finding."""
        if not fails:
            return "all"
        return "none" if self._for_deletions[_world(job)] > DELETION_STEPS else "by tests"

    def may_glance(self, job: Job) -> bool:
        return self._for_glances[_world(job)] <= GLANCE_STEPS

    def spend(self, job: Job) -> None:
        """Drops all further jobs of its part."""
        self._by_part[_part(job)] += MAX_STEPS

    def is_large(self, job: Job) -> bool:
        return self._by_world[_world(job)] > LARGE_STEPS

    def is_short(self, job: Job) -> bool:
        return self._by_world[_world(job)] > (AMPLE_STEPS if job.kind == "tests" else AMPLE_PROGRAM_STEPS)

    def granted(self, job: Job) -> Job:
        limit = MAX_STEPS if job.kind == "tests" else MAX_PROGRAM_STEPS
        if job.takes_no_steps or job.glance or self._by_part[_part(job)] <= limit:
            return job
        return replace(job, allowance="short" if job.kind == "by itself" else "spent")


def is_too_costly(steps: int, share_done: float) -> bool:
    """For the tests that may get to one site: what they took so far, and how much of them that was."""
    return steps > AMPLE_STEPS // 2 and steps > MAX_STEPS * min(FORECAST_MARGIN * share_done, 1)


def are_too_many_writers(steps: Sequence[int], jobs_left: int) -> bool:
    """Orders prove nothing unless all are tried, and the readers take at least as many steps as the writers.

    `steps` are those of the jobs so far. The costliest says little about the others.
    """
    usual = (sum(steps) - max(steps)) / max(len(steps) - 1, 1)
    return jobs_left > 0 and sum(steps) > AMPLE_STEPS // 2 and sum(steps) + usual * jobs_left > MAX_STEPS / 2


def _world(job: Job) -> Hashable:
    return job.kind, job.circumstances.world, job.circumstances.flag


def _part(job: Job) -> Hashable:
    is_one_order = bool(job.order.before) and job.order.is_certain
    kind = job.watched is not None, bool(job.order.before), is_one_order, job.circumstances.any_environment
    return _world(job), job.is_careful or kind
