"""Running each test by itself: first as the project sets things up, and then with any environment."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

from chroma_lint.proof.allowances import is_too_costly
from chroma_lint.proof.outcomes import Outcome
from chroma_lint.proof.records import SET_UP, Job, Report, left_open
from chroma_lint.proof.search import BATCH, Search
from chroma_lint.results import Place

SMALL_SUITE_BYTES = 10_000
FIRST_BATCH_BYTES = 20_000


def each_alone(
    search: Search, jobs: Sequence[Job], settled: Collection[Place], is_asked_for: Callable[[str], bool]
) -> list[Outcome]:
    """The files nearest to a site go first. To a site that is known to leak, only those asked for are followed."""
    sizes = {job: sum(len(search.bench.codebase.content(path)) for path in job.files) for job in jobs}
    # A small suite costs little, and this way its verdicts don't even rest on the footprints.
    if sum(sizes.values()) <= SMALL_SUITE_BYTES:
        return search.run([replace(job, runs_all=True) for job in jobs])
    progress = _Progress(search, sizes, settled)
    for batch in progress.batches():
        progress.note(search.run([job if any(map(is_asked_for, job.files)) else progress.narrow(job) for job in batch]))
    order = {(job.suite, job.files): position for position, job in enumerate(jobs)}
    return [*sorted(progress.found, key=lambda each: order[each.job.suite, each.job.files]), *progress.given_up]


class _Progress:
    """What the files so far have shown, and so what the later ones are spared."""

    def __init__(self, search: Search, sizes: dict[Job, int], settled: Collection[Place]) -> None:
        self._search, self._sizes, self._settled, bench = search, sizes, settled, search.bench
        distances = bench.loads.distances(site.place.path for site in bench.sites)
        nearness = {job: min(distances.get(path, len(distances)) for path in job.files) for job in sizes}
        self._pending = deque(sorted(sizes, key=lambda job: (nearness[job], sizes[job])))
        self._far = {job for job in sizes if distances.keys().isdisjoint(job.files)}
        self._leaking, self._hopeless, self._safe = set(settled), set[Place](), set[Place]()
        self.found: list[Outcome] = []
        self.given_up: list[Outcome] = []
        """Each leaves open a site that too many tests may get to."""

    def batches(self) -> Iterator[list[Job]]:
        """The first are small, since one leak spares all later files. So may one doubt, those that load no site."""
        allowance = FIRST_BATCH_BYTES
        while self._pending:
            batch, room = list[Job](), allowance
            is_far = self._pending[0] in self._far
            while self._pending and room > 0 and len(batch) < BATCH and (self._pending[0] in self._far) == is_far:
                batch.append(job := self._pending.popleft())
                room -= self._sizes[job]
            yield batch
            allowance *= 2

    def narrow(self, job: Job) -> Job:
        search, allowances = self._search, self._search.allowances
        left_out = self._hopeless | self._safe if allowances.is_short(job) or self.given_up else set()
        return search.knowing(job, self._leaking | left_out, self._hopeless)

    def note(self, outcomes: list[Outcome]) -> None:
        search, job = self._search, outcomes[0].job
        self.found += outcomes
        self.given_up += self._too_costly(self._leaking | self._hopeless | self._safe | search.leaking(outcomes))
        given_up = {site for each in self.given_up for site in each.open_sites}
        self.found = search.refined(self.found, self._settled, given_up | self._safe)
        self._leaking |= search.leaking(self.found)
        if self._pending and search.allowances.is_short(job):
            sites = {site for each in self.found for site in each.record.sites} - self._leaking
            self._safe |= search.safe_anyway((site for site in sites if site.path not in search.bench.leaves), job)
        self._hopeless = (search.hopeless(self.found) | given_up) - self._leaking

    def _too_costly(self, closed: Collection[Place]) -> Iterator[Outcome]:
        """Gives up on the sites that would take all the steps, so that some are left for the others."""
        steps = Counter[Place]()
        for outcome in self.found:
            steps.update({site: outcome.record.steps for site in outcome.record.sites if site not in closed})
        for site in sorted(site for site in steps if is_too_costly(steps[site], 0)):
            above = self._search.bench.loads.above([site.path])
            near = {job: size for job, size in self._sizes.items() if not above.isdisjoint((*job.files, *job.support))}
            left = [job for job in self._pending if job in near]
            if left and is_too_costly(steps[site], 1 - sum(near[job] for job in left) / max(sum(near.values()), 1)):
                job = replace(left[0], suite="", can_be_ordered=False)
                yield Outcome(job, Report(was_dropped=True), left_open(job, [site]))


def in_any_environment(search: Search, so_far: list[Outcome], settled: Collection[Place]) -> list[Outcome]:
    """Runs again whatever read a variable that nothing sets, as far as it may get to another site."""
    settled = {*settled, *search.hopeless(so_far)}
    first = [each for each in so_far if each.is_alone]
    settled |= search.safe_among([each for each in first if each.record.read_ambient], settled)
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
            again = search.knowing(replace(job, circumstances=loose), settled, ())
            again = replace(again, deletions="none")
            jobs += [again] if is_all else [replace(again, only=tuple(names))] if names else []
    return search.refined(search.run(jobs), settled)
