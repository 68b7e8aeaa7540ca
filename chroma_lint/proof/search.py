"""What the parts of a search share: running jobs within the allowances, and a closer look at each doubt."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from chroma_lint.proof.allowances import Allowances, are_too_many_writers
from chroma_lint.proof.jobs import Jobs
from chroma_lint.proof.outcomes import Outcome, outcomes_of
from chroma_lint.proof.records import SET_UP, Job
from chroma_lint.results import Place
from chroma_lint.system.process import Circumstances

BATCH = 8
ENOUGH_DOUBTS = 4
"""A site that this many closer looks have left in doubt stays so. A plain leak there is still looked into."""
MAX_CLOSER_LOOKS = 16
"""For one site at a time. Any of them may show that the others are in vain."""


class Concern(NamedTuple):
    """An event that may lead to a finding."""

    place: Place
    is_sure: bool
    rank: Any
    """The lowest is the one to show."""
    is_exact: bool = False
    """Nothing was skipped on the way to it, so a closer look would show the same."""
    is_gap: bool = False


Judge = Callable[[Outcome], Iterable[Concern]]


class Search:
    def __init__(self, jobs: Jobs, judge: Judge, is_safe_anyway: Callable[[Place, Circumstances], bool]) -> None:
        """`is_safe_anyway` says whether a site is safe for any caller."""
        self._jobs, self._judge, self._is_safe_anyway = jobs, judge, is_safe_anyway
        self.bench, self.allowances = jobs.bench, Allowances()
        self.left_to_themselves: set[Place] = set()
        """The sites that not every test was followed to, since they are safe for any caller."""
        self._concerns: dict[Outcome, list[Concern]] = {}

    def run(self, jobs: Sequence[Job]) -> list[Outcome]:
        """In batches, after each of which it sees how many steps are left."""
        found, steps = list[Outcome](), list[int]()
        size = BATCH // 4 or 1 if jobs and jobs[0].watched is not None else BATCH
        for start in range(0, len(jobs), size):
            batch = jobs[start : start + size]
            for job, report in zip(batch, self._jobs.reports(list(map(self.allowances.granted, batch))), strict=True):
                self.allowances.charge(job, report)
                found += outcomes_of(job, report)
                steps.append(report.steps)
            if jobs[0].watched is not None and found and found[-1].report.was_dropped:
                break  # One writer that isn't followed leaves every order open.
            if jobs[0].watched is not None and are_too_many_writers(steps, len(jobs) - len(steps)):
                self.allowances.spend(jobs[0])
        return found

    def run_programs(
        self, jobs: Sequence[Job], earlier: list[Outcome], settles: Callable[[Outcome], Iterable[Place]]
    ) -> list[Outcome]:
        """Once steps are short, only the sites that nothing has settled so far are looked for."""
        found: list[Outcome] = []
        for start in range(0, len(jobs), BATCH // 2):
            is_short = self.allowances.is_short(jobs[start])
            settled = (
                tuple(sorted({place for each in (*earlier, *found) for place in settles(each)})) if is_short else ()
            )
            found += self.run([replace(job, settled=settled) for job in jobs[start : start + BATCH // 2]])
        return found

    def safe_anyway(self, sites: Iterable[Place], job: Job) -> set[Place]:
        is_large = self.allowances.is_large(job)
        found = {site for site in sorted(sites) if is_large and self._is_safe_anyway(site, job.circumstances)}
        self.left_to_themselves |= found
        return found

    def safe_among(self, outcomes: Sequence[Outcome], settled: set[Place]) -> set[Place]:
        sites = {site for each in outcomes for site in each.record.sites} - settled
        return self.safe_anyway(sites, outcomes[0].job) if sites else set()

    def knowing(self, job: Job, settled: Collection[Place], hopeless: Collection[Place]) -> Job:
        """The sites in other files' tests stay out of the job, so that it doesn't change with them."""

        def in_view(places: Collection[Place]) -> tuple[Place, ...]:
            return tuple(
                sorted(
                    each for each in places if each.column >= 0 and (each.path not in leaves or each.path in job.files)
                )
            )

        leaves = self.bench.leaves
        job = replace(job, settled=in_view(settled), hopeless=in_view(hopeless))
        if not self.allowances.is_short(job):
            return job
        fails = not self.left_to_themselves.issuperset(settled)
        return replace(job, allowance="short", deletions=self.allowances.deletions(job, fails=fails))

    def hopeless(self, outcomes: Iterable[Outcome]) -> set[Place]:
        doubters: dict[Place, list[Outcome]] = {}
        for outcome in outcomes:
            for concern in self.concerns(outcome):
                doubters.setdefault(concern.place, []).append(outcome)
        return {place for place, found in doubters.items() if self._is_hopeless(found)}

    def _is_hopeless(self, doubters: Iterable[Outcome]) -> bool:
        """To run out of fuel costs so much that it counts twice."""
        final = dict.fromkeys(each for each in doubters if each.is_final)
        is_short = any(self.allowances.is_short(each.job) for each in final)
        return is_short or len(final) + sum(each.record.ran_out_of_fuel for each in final) >= ENOUGH_DOUBTS

    def concerns(self, outcome: Outcome) -> list[Concern]:
        if outcome not in self._concerns:
            gaps = (Concern(site, False, (), is_gap=True) for site in outcome.open_sites)
            self._concerns[outcome] = [*self._judge(outcome), *gaps]
        return self._concerns[outcome]

    def leaking(self, outcomes: Iterable[Outcome]) -> set[Place]:
        return {each.place for outcome in outcomes for each in self.concerns(outcome) if each.is_sure}

    def refined(
        self, outcomes: list[Outcome], settled: Collection[Place] = (), given_up: Collection[Place] = ()
    ) -> list[Outcome]:
        """Runs again, with more care, the tests that a finding would rest on."""
        share = 1
        while chosen := self._worth_a_closer_look(outcomes, settled, given_up, share):
            names: dict[Job, list[str]] = {}
            for outcome in chosen:
                names.setdefault(outcome.job, []).append(outcome.record.name)
            jobs = {job: replace(job, only=tuple(filter(None, only)), is_careful=True) for job, only in names.items()}
            if self.allowances.is_short(outcomes[0].job):
                closed = {*given_up, *self.hopeless(outcomes)} - self.leaking(chosen)
                jobs = {job: self.knowing(careful, {*job.settled, *closed}, ()) for job, careful in jobs.items()}
                doubting = {each.job for each in chosen if not self._only_lacks_fuel(each)}
                jobs |= {job: replace(jobs[job], allowance="ample") for job in doubting}
            closer = {(each.job, each.record.name): each for each in self.run(list(jobs.values()))}
            dropped = {each.job: each for each in closer.values() if each.report.was_dropped}
            opened = [
                each.job
                for each in chosen
                if each.record.name == SET_UP and _has_fewer_gaps(closer.get((jobs[each.job], SET_UP)), each)
            ]
            outcomes = [
                each.replaced_by(closer.get((jobs[each.job], each.record.name)) or dropped.get(jobs[each.job]))
                if each in chosen
                else each
                for each in outcomes
            ]
            outcomes = self._with_tests_behind_set_up(outcomes, opened)
            share = min(share * 4, MAX_CLOSER_LOOKS)
        return outcomes

    def _only_lacks_fuel(self, outcome: Outcome) -> bool:
        """Any other doubt or gap may hang on a skipped call."""
        return outcome.record.ran_out_of_fuel and all(concern.is_gap for concern in self.concerns(outcome))

    def _with_tests_behind_set_up(self, outcomes: list[Outcome], jobs: list[Job]) -> list[Outcome]:
        """A gap in the set-up stood for tests that were never found. Once it is closed, they have to run."""
        again = self.run([replace(job, loads_carefully=True) for job in jobs])
        kept = [each for each in outcomes if each.job not in jobs]
        return [*kept, *(replace(each, was_refined=each.record.name == SET_UP) for each in again)]

    def _worth_a_closer_look(
        self, outcomes: list[Outcome], settled: Collection[Place], given_up: Collection[Place], share: int
    ) -> dict[Outcome, None]:
        by_place: dict[Place, list[tuple[Concern, Outcome]]] = {}
        for outcome in outcomes:
            for concern in (each for each in self.concerns(outcome) if each.place not in settled):
                by_place.setdefault(concern.place, []).append((concern, outcome))
        chosen: dict[Outcome, None] = {}
        for place, pairs in by_place.items():
            pairs.sort(key=lambda pair: (not pair[0].is_sure, pair[0].rank, not pair[1].is_final))
            if pairs[0][0].is_sure and (pairs[0][0].is_exact or pairs[0][1].is_final):
                continue
            is_hopeless = place in given_up or self._is_hopeless(outcome for _, outcome in pairs)
            if (
                not is_hopeless
                and all(concern.is_gap for concern, _ in pairs)
                and self.safe_anyway([place], pairs[0][1].job)
            ):
                continue
            unfinished = (
                outcome for concern, outcome in pairs if not outcome.is_final and (concern.is_sure or not is_hopeless)
            )
            chosen.update(dict.fromkeys(list(dict.fromkeys(unfinished))[:share]))
        return chosen


def _has_fewer_gaps(closer: Outcome | None, first: Outcome) -> bool:
    return closer is not None and not set(first.open_sites) <= set(closer.open_sites)
