"""Running tests after one another, in the orders that `orders.py` finds worth trying."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cache

from chroma_lint.engine.effects import checksum
from chroma_lint.engine.values import Cause
from chroma_lint.proof.orders import Orders, Sight, jobs_for_writers
from chroma_lint.proof.outcomes import Outcome
from chroma_lint.proof.records import SET_UP, TOO_MANY_ORDERS, Job, left_open
from chroma_lint.proof.search import ENOUGH_DOUBTS, Search
from chroma_lint.results import Place


def in_every_order(search: Search, alone: list[Outcome], sites: Collection[Place]) -> list[Outcome]:
    """What the tests do after one another, as far as it bears on these sites."""
    unsettled = set(sites) - search.leaking(alone) - search.hopeless(alone)
    # A test can leave another the name of a file to load only if some file spells it.
    unsettled &= {site for each in alone for site in _sites_named_or_loaded(each)}
    # What no test is on the way to, and none leaves a way to, no order gets to.
    unsettled &= {site for each in alone for site in _sites_in_reach(each)}
    unsettled -= search.safe_among(alone, set(sites) - unsettled)
    if not unsettled:
        return []
    settled = set(sites) - unsettled

    @cache
    def narrowed(job: Job) -> Job:
        is_large = search.allowances.is_large(job)
        return replace(search.knowing(job, {*settled, *job.settled}, ()), deletions="by tests") if is_large else job

    alone = [replace(each, job=narrowed(each.job)) for each in alone]
    sight = cache(lambda job: frozenset(search.bench.in_sight(job)))
    orders = Orders(alone, unsettled, sight)
    watching, joined = _until_no_new_writes(search, orders, alone, unsettled, sight)
    found = list(map(_without_sites, watching))
    if not _dropped([*watching, *joined]):
        found += search.refined(search.run(orders.after_other_files()), settled)
        given_up = _too_costly_both_ways(alone, joined)
        found += _in_real_orders(search, orders, joined, unsettled - search.leaking(found) - given_up, settled)
    dropped = _dropped([*found, *joined])
    return [
        *(each for each in found if not each.report.was_dropped),
        *(_not_tried(each, alone, unsettled) for each in dropped[:1]),
    ]


def _until_no_new_writes(
    search: Search, orders: Orders, alone: list[Outcome], sites: set[Place], sight: Sight
) -> tuple[list[Outcome], list[Outcome]]:
    """Gives the runs of the writers, and those of the readers after them. These may then read more and change more."""
    watching, joined = list[Outcome](), dict[tuple[str, tuple[str, ...], str], Outcome]()
    done: set[Job] = set()
    while not _dropped(so_far := [*watching, *joined.values()]):
        if news := [job for job in jobs_for_writers(alone, so_far, sites, sight) if job not in done]:
            done.update(news)
            watching += search.run([_without_repeats(job, watching) for job in news])
            continue
        orders.note_writes(watching, list(joined.values()))
        if not (jobs := orders.after_any_tests(joined.values())):
            break
        joined |= {(each.job.suite, each.job.files, each.record.name): each for each in search.run(jobs)}
    return watching, list(joined.values())


def _without_repeats(job: Job, watching: Iterable[Outcome]) -> Job:
    """Leaves out the tests whose last run would have gone the same way with all that is watched now."""

    def is_the_same(outcome: Outcome) -> bool:
        news = set(job.watched or ()).difference(outcome.job.watched or ())
        is_alike = outcome.job.loads_carefully == job.loads_carefully and bool(outcome.job.watched)
        return is_alike and set(outcome.record.unwatched).isdisjoint(map(checksum, news))

    earlier = [each for each in watching if (each.job.suite, each.job.files) == (job.suite, job.files)]
    set_ups = {each.job for each in earlier if not each.is_test and is_the_same(each)}
    latest = {each.record.name: each for each in earlier if each.is_test}
    same = (name for name, each in latest.items() if each.job in set_ups and is_the_same(each))
    return replace(job, left_out=tuple(sorted({*job.left_out, *same})))


def _too_costly_both_ways(alone: list[Outcome], joined: list[Outcome]) -> set[Place]:
    """The sites that stay open for want of fuel whatever an order shows, and on the way to which orders run out too."""
    for_good = {site for each in alone if each.is_final and each.record.ran_out_of_fuel for site in each.open_sites}
    return for_good & {site for each in joined if each.record.ran_out_of_fuel for site in each.open_sites}


def _in_real_orders(
    search: Search, orders: Orders, joined: list[Outcome], unsettled: set[Place], settled: set[Place]
) -> list[Outcome]:
    """The join of all orders can clear a test, but only one order can show a leak."""
    doubts = dict.fromkeys(unsettled, 0)
    found: list[Outcome] = []
    for outcome in (each for each in joined if each.record.name != SET_UP):
        places = {each.place for each in search.concerns(outcome)} & doubts.keys()
        places -= {each.place for alone in orders.alone(outcome) for each in search.concerns(alone)}
        if not search.concerns(outcome):
            found.append(outcome)
        elif any(doubts[place] < ENOUGH_DOUBTS for place in places):
            jobs, are_all = orders.real_orders(outcome)
            real = search.refined(search.run(jobs), settled)
            real += (
                [] if are_all or search.leaking(real) >= places else map(_in_doubt, search.refined([outcome], settled))
            )
            found += real
            for place in places & {each.place for other in real for each in search.concerns(other)}:
                doubts[place] += 1
            for place in search.leaking(real):
                doubts.pop(place, None)
    return found


def _sites_named_or_loaded(outcome: Outcome) -> Iterator[Place]:
    yield from outcome.report.sites
    yield from (site for site in outcome.record.sites if site.path in outcome.report.loaded)


def _sites_in_reach(outcome: Outcome) -> Iterator[Place]:
    yield from outcome.record.sites
    yield from (site for write in outcome.record.writes for site in write.leads_to)


def _dropped(outcomes: Iterable[Outcome]) -> list[Outcome]:
    return [each for each in outcomes if each.report.was_dropped]


def _in_doubt(joined: Outcome) -> Outcome:
    """A path through the join of all orders may be in none of them."""
    remedy = "Have each test undo what it changes, with monkeypatch or a fixture."
    place = Place(joined.job.order.before[0].path, 1)
    return joined.in_doubt(
        Cause("that depends on what other tests leave behind, in too many orders to try", place, remedy)
    )


def _not_tried(dropped: Outcome, alone: Iterable[Outcome], sites: set[Place]) -> Outcome:
    read_for = sites & {site for each in alone for site in each.record.sites}
    return replace(dropped, record=left_open(dropped.job, sorted(read_for), TOO_MANY_ORDERS))


def _without_sites(outcome: Outcome) -> Outcome:
    """For a test that runs only for its writes. What it does at the sites is on record from its first run."""
    errors = tuple(gap._replace(sites=()) for gap in outcome.record.gaps if gap.is_internal_error)
    return replace(outcome, record=replace(outcome.record, events=(), gaps=errors), was_refined=True)
