"""Where the steps ran out before a site was decided, a glance at the few tests most likely to show a plain leak there.

A glance leaves out the paths that merely may exist. It can only turn an unproven site into a violation.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from chroma_lint.proof.likely_tests import LikelyTests
from chroma_lint.proof.outcomes import Outcome
from chroma_lint.proof.records import Job
from chroma_lint.proof.search import Search
from chroma_lint.results import Place

TESTS_PER_SITE = 10


def plain_leaks(
    search: Search, jobs: Sequence[Job], so_far: Sequence[Outcome], sites: Sequence[Place]
) -> list[Outcome]:
    """Each site has its turn before any has another."""
    if not jobs or not search.allowances.is_large(jobs[0]):
        return []
    unfinished = set(_unfinished(search, so_far)).intersection(sites) - search.leaking(so_far)
    unfinished -= search.safe_anyway(unfinished, jobs[0])
    likely = LikelyTests(search.bench.codebase, search.bench.loads, jobs)
    queues = {site: _glances_at(site, search, likely, so_far, sites) for site in sorted(unfinished)}
    found: list[Outcome] = []
    for _ in range(TESTS_PER_SITE):
        if not queues or not search.allowances.may_glance(jobs[0]):
            break
        turn = _one_for_each_test(job for queue in queues.values() if (job := next(queue, None)) is not None)
        pairs = (turn[start : start + 2] for start in range(0, len(turn), 2))
        for outcome in (each for pair in pairs if search.allowances.may_glance(pair[0]) for each in search.run(pair)):
            if leaking := search.leaking([outcome]) & queues.keys():
                found.append(_with_only_leaks(outcome, search, leaking))
                queues = {site: queue for site, queue in queues.items() if site not in leaking}
    return found


def _one_for_each_test(glances: Iterable[Job]) -> list[Job]:
    """The sites of one function have the same likely tests."""
    found: dict[Job, set[Place]] = {}
    for job in glances:
        found.setdefault(replace(job, settled=()), set(job.settled)).intersection_update(job.settled)
    return [replace(job, settled=tuple(sorted(settled))) for job, settled in found.items()]


def _unfinished(search: Search, outcomes: Iterable[Outcome]) -> Iterator[Place]:
    for outcome in outcomes:
        if outcome.record.was_cut_short or outcome.record.ran_out_of_fuel:
            yield from (concern.place for concern in search.concerns(outcome))


def _glances_at(
    site: Place, search: Search, likely: LikelyTests, so_far: Sequence[Outcome], sites: Iterable[Place]
) -> Iterator[Job]:
    cleared, seen_there = set[tuple[str, str]](), set[tuple[str, str]]()
    for outcome in so_far:
        if outcome.is_test and outcome.is_alone and site in outcome.record.sites and site not in outcome.job.settled:
            test = outcome.job.files[0], outcome.record.name.partition("[")[0].rpartition("::")[2]
            concerns = [each for each in search.concerns(outcome) if each.place == site]
            cleared.update(() if concerns else [test])
            seen_there.update(test for each in concerns if not each.is_gap)
    # A glance would import a file in the same way.
    unloadable = {each.job.files for each in so_far if each.report.has_too_much_to_load}
    for job, line in likely.leading_to(site, first=seen_there, never=cleared - seen_there):
        if job.files not in unloadable:
            job = search.knowing(job, [other for other in sites if other != site], ())
            yield replace(job, glance=line, deletions="none", allowance="short", ends_run=False)


def _with_only_leaks(outcome: Outcome, search: Search, sites: set[Place]) -> Outcome:
    """What else a glance shows rests on too few paths."""
    record = outcome.record
    alone = (replace(outcome, record=replace(record, events=(event,), gaps=())) for event in record.events)
    events = tuple(each.events[0] for each in alone if search.leaking([each]) & sites)
    kept = replace(record, events=events, gaps=(), sites=tuple(sorted(sites)), finished=())
    return replace(outcome, record=kept, was_refined=True)
