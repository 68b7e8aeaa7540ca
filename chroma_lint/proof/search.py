"""The search of one world: every test alone, a closer look wherever that leaves a doubt, and then every order."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from chroma_lint.proof.jobs import Jobs
from chroma_lint.proof.orders import Orders, jobs_for_writers
from chroma_lint.proof.outcomes import Outcome, outcomes_of
from chroma_lint.proof.records import SET_UP, Job, left_open
from chroma_lint.results import Place

BATCH = 8
AMPLE_STEPS, MAX_STEPS = 500_000, 2_500_000
AMPLE_PROGRAM_STEPS, MAX_PROGRAM_STEPS = 40_000, 300_000
"""For each world. Only the tests that may get to an open site, or may bear on one that does, take any."""
CLOSER_LOOK_STEPS = 1_000_000
SMALL_SUITE_BYTES = 10_000
FIRST_BATCH_BYTES = 20_000
ENOUGH_DOUBTS = 4
"""A site that this many closer looks have left in doubt stays so. A plain leak there is still looked into."""


class Concern(NamedTuple):
    """An event that may lead to a finding."""

    place: Place
    is_sure: bool
    rank: Any
    """The lowest is the one to show."""


Judge = Callable[[Outcome], Iterable[Concern]]


class Search:
    def __init__(self, jobs: Jobs, judge: Judge) -> None:
        self._jobs, self._judge = jobs, judge
        self._steps = Counter[Hashable]()
        self._concerns: dict[Outcome, list[Concern]] = {}

    def run(self, jobs: Sequence[Job]) -> list[Outcome]:
        """In batches, after each of which it sees how many steps are left."""
        found: list[Outcome] = []
        for start in range(0, len(jobs), BATCH):
            batch = [self._within_allowance(job) for job in jobs[start : start + BATCH]]
            for job, report in zip(batch, self._jobs.reports(batch), strict=True):
                self._steps[_account(job)] += report.steps
                found += outcomes_of(job, report)
        return found

    def run_programs(
        self, jobs: Sequence[Job], earlier: list[Outcome], settles: Callable[[Outcome], Iterable[Place]]
    ) -> list[Outcome]:
        """Once steps are short, only the sites that nothing has settled so far are looked for."""
        found: list[Outcome] = []
        for start in range(0, len(jobs), BATCH // 2):
            is_short = self._steps[_account(jobs[start])] > AMPLE_PROGRAM_STEPS
            settled = (
                tuple(sorted({place for each in (*earlier, *found) for place in settles(each)})) if is_short else ()
            )
            found += self.run([replace(job, settled=settled) for job in jobs[start : start + BATCH // 2]])
        return found

    def _within_allowance(self, job: Job) -> Job:
        steps = self._steps[_account(job)]
        if job.kind == "by itself":
            return replace(job, allowance="short") if steps > MAX_PROGRAM_STEPS else job
        is_spent = steps > (MAX_STEPS if job.kind == "tests" else MAX_PROGRAM_STEPS)
        # A closer look may settle what has been found so far, so it can go on for longer.
        is_allowed = job.is_careful and steps <= MAX_STEPS + CLOSER_LOOK_STEPS
        return replace(job, allowance="spent") if is_spent and not is_allowed else job

    def each_alone(
        self, jobs: Sequence[Job], settled: Collection[Place], is_asked_for: Callable[[str], bool]
    ) -> list[Outcome]:
        """The files nearest to a site go first. To a site that is known to leak, only those asked for are followed."""
        bench, known, found = self._jobs.bench, set(settled), list[Outcome]()
        distances = bench.loads.distances(site.place.path for site in bench.sites)
        sizes = {job: sum(len(bench.codebase.content(path)) for path in job.files) for job in jobs}
        pending = deque(
            sorted(jobs, key=lambda job: (min(distances.get(path, len(distances)) for path in job.files), sizes[job]))
        )
        # A small suite costs little, and this way its verdicts don't even rest on the footprints.
        if sum(sizes.values()) <= SMALL_SUITE_BYTES:
            return self.run([replace(job, runs_all=True) for job in jobs])
        allowance, hopeless = FIRST_BATCH_BYTES, set[Place]()
        while pending:
            batch, room = list[Job](), allowance
            while pending and room > 0 and len(batch) < BATCH:
                batch.append(job := pending.popleft())
                room -= sizes[job]
            # The search for a plain leak where a site is unproven anyway has a share of its own.
            is_short = self._steps[_account(batch[0])] > AMPLE_STEPS
            others = {
                job: self._knowing(job, known | hopeless if is_short else known, hopeless, is_short=is_short)
                for job in batch
            }
            found += self.run([job if any(map(is_asked_for, job.files)) else others[job] for job in batch])
            found = self.refined(found, settled)
            known |= self.leaking(found)
            hopeless = self.hopeless(found) - known
            allowance *= 2
        order = {(job.suite, job.files): position for position, job in enumerate(jobs)}
        return sorted(found, key=lambda each: order[each.job.suite, each.job.files])

    def _knowing(
        self, job: Job, settled: Collection[Place], hopeless: Collection[Place], *, is_short: bool = False
    ) -> Job:
        """The sites in other files' tests stay out of the job, so that it doesn't change with them."""

        def in_view(places: Collection[Place]) -> tuple[Place, ...]:
            return tuple(
                sorted(
                    each for each in places if each.column >= 0 and (each.path not in leaves or each.path in job.files)
                )
            )

        leaves = self._jobs.bench.leaves
        return replace(
            job, settled=in_view(settled), hopeless=in_view(hopeless), allowance="short" if is_short else "ample"
        )

    def hopeless(self, outcomes: Iterable[Outcome]) -> set[Place]:
        doubters: dict[Place, list[Outcome]] = {}
        for outcome in outcomes:
            for concern in self.concerns(outcome):
                doubters.setdefault(concern.place, []).append(outcome)
        return {place for place, found in doubters.items() if _is_hopeless(found)}

    def concerns(self, outcome: Outcome) -> list[Concern]:
        if outcome not in self._concerns:
            gaps = (Concern(site, False, ()) for site in outcome.open_sites)
            self._concerns[outcome] = [*self._judge(outcome), *gaps]
        return self._concerns[outcome]

    def leaking(self, outcomes: Iterable[Outcome]) -> set[Place]:
        return {each.place for outcome in outcomes for each in self.concerns(outcome) if each.is_sure}

    def refined(self, outcomes: list[Outcome], settled: Collection[Place] = ()) -> list[Outcome]:
        """Runs again, with no call skipped, the tests that a finding would rest on."""
        share = 1
        while chosen := self._worth_a_closer_look(outcomes, settled, share):
            names: dict[Job, list[str]] = {}
            for outcome in chosen:
                names.setdefault(outcome.job, []).append(outcome.record.name)
            jobs = {job: replace(job, only=tuple(filter(None, only)), is_careful=True) for job, only in names.items()}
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
            share *= 4
        return outcomes

    def _with_tests_behind_set_up(self, outcomes: list[Outcome], jobs: list[Job]) -> list[Outcome]:
        """A gap in the set-up stood for tests that were never found. Once it is closed, they have to run."""
        again = self.run([replace(job, loads_carefully=True) for job in jobs])
        kept = [each for each in outcomes if each.job not in jobs]
        return [*kept, *(replace(each, was_refined=each.record.name == SET_UP) for each in again)]

    def _worth_a_closer_look(
        self, outcomes: list[Outcome], settled: Collection[Place], share: int
    ) -> dict[Outcome, None]:
        by_place: dict[Place, list[tuple[Concern, Outcome]]] = {}
        for outcome in outcomes:
            for concern in (each for each in self.concerns(outcome) if each.place not in settled):
                by_place.setdefault(concern.place, []).append((concern, outcome))
        chosen: dict[Outcome, None] = {}
        for pairs in by_place.values():
            pairs.sort(key=lambda pair: (not pair[0].is_sure, pair[0].rank, not pair[1].is_final))
            if pairs[0][0].is_sure and pairs[0][1].is_final:
                continue
            is_hopeless = _is_hopeless(outcome for _, outcome in pairs)
            unfinished = (
                outcome for concern, outcome in pairs if not outcome.is_final and (concern.is_sure or not is_hopeless)
            )
            chosen.update(dict.fromkeys(list(dict.fromkeys(unfinished))[:share]))
        return chosen

    def in_any_environment(self, first: list[Outcome], settled: Collection[Place]) -> list[Outcome]:
        """Runs again whatever read a variable that nothing sets, as far as it may get to another site."""
        settled = {*settled, *self.hopeless(first)}
        by_job: dict[Job, list[Outcome]] = {}
        for outcome in first:
            by_job.setdefault(outcome.job, []).append(outcome)
        jobs = []
        for job, outcomes in by_job.items():
            sites = {site for each in outcomes for site in (*each.record.sites, *each.report.sites)}
            readers = [each for each in outcomes if each.record.read_ambient]
            if readers and not sites.issubset(settled):
                is_all = any(each.record.name == SET_UP for each in readers)
                names = [each.record.name for each in readers if not set(each.record.sites).issubset(settled)]
                loose = replace(job.circumstances, any_environment=True)
                again = self._knowing(replace(job, circumstances=loose), settled, (), is_short=True)
                jobs += [again] if is_all else [replace(again, only=tuple(names))] if names else []
        return self.refined(self.run(jobs), settled)

    def in_every_order(self, alone: list[Outcome], sites: Collection[Place]) -> list[Outcome]:
        """What the tests do after one another, as far as it bears on these sites."""
        unsettled = set(sites) - self.leaking(alone) - self.hopeless(alone)
        if not unsettled:
            return []
        sight = cache(lambda job: frozenset(self._jobs.bench.in_sight(job)))
        watching = self.run(jobs_for_writers(alone, unsettled, sight))
        orders = Orders(alone, watching, unsettled, sight)
        found = self.run(orders.after_other_files())
        joined: list[Outcome] = []
        while jobs := orders.after_any_tests(joined):
            replaced = {job.files for job in jobs}
            joined = [*(each for each in joined if each.job.files not in replaced), *self.run(jobs)]
        settled = set(sites) - unsettled
        found = self.refined([*watching, *found], settled)
        found += self._in_real_orders(orders, joined, unsettled - self.leaking(found), settled)
        dropped = next((each for each in (*watching, *found, *joined) if each.report.was_dropped), None)
        if dropped is None:
            return found
        read_for = unsettled & {site for each in alone for site in each.record.sites}
        kept = (each for each in found if not each.report.was_dropped)
        return [*kept, replace(dropped, record=left_open(dropped.job, sorted(read_for)))]

    def _in_real_orders(
        self, orders: Orders, joined: list[Outcome], unsettled: set[Place], settled: set[Place]
    ) -> list[Outcome]:
        """The join of all orders can clear a test, but only one order can show a leak."""
        doubts = dict.fromkeys(unsettled, 0)
        found: list[Outcome] = []
        for outcome in (each for each in joined if each.record.name != SET_UP):
            places = {each.place for each in self.concerns(outcome)} & doubts.keys()
            places -= {each.place for alone in orders.alone(outcome) for each in self.concerns(alone)}
            if not self.concerns(outcome):
                found.append(outcome)
            elif any(doubts[place] < ENOUGH_DOUBTS for place in places):
                jobs, are_all = orders.real_orders(outcome)
                real = self.refined(self.run(jobs), settled)
                real += [] if are_all or self.leaking(real) >= places else self.refined([outcome], settled)
                found += real
                for place in places & {each.place for other in real for each in self.concerns(other)}:
                    doubts[place] += 1
                for place in self.leaking(real):
                    doubts.pop(place, None)
        return found


def _has_fewer_gaps(closer: Outcome | None, first: Outcome) -> bool:
    return closer is not None and not set(first.open_sites) <= set(closer.open_sites)


def _is_hopeless(doubters: Iterable[Outcome]) -> bool:
    """To run out of fuel costs so much that it counts twice."""
    final = {each for each in doubters if each.is_final}
    return len(final) + sum(each.record.ran_out_of_fuel for each in final) >= ENOUGH_DOUBTS


def _account(job: Job) -> Hashable:
    return job.kind, job.circumstances.world, job.circumstances.flag
