"""One verdict for each site, from its ledger: what the runs did there, and which ways to it are still open."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace

from chroma_lint.chroma.events import Connection, Delegation
from chroma_lint.chroma.survey import Survey
from chroma_lint.chroma.ways import Way, cannot_be_followed, judge_way, summarise
from chroma_lint.engine.spelling import listed
from chroma_lint.engine.values import Cause
from chroma_lint.proof.ledger import Closed, Ledger, ledgers
from chroma_lint.proof.outcomes import Outcome, Runs
from chroma_lint.proof.records import TOO_MANY_ORDERS, Gap
from chroma_lint.proof.sites import Site
from chroma_lint.results import Place, Trace, Verdict

_CLOSED_AS = {"violation": Closed.LEAK, "unproven": Closed.DOUBT, "proven": Closed.SAFE}


@dataclass
class Judgement:
    site: Site
    verdict: Verdict
    reason: str
    ledger: Ledger
    ways: list[Way] = field(default_factory=list)
    """The most telling first."""
    cause: Cause | None = None
    trace: Trace = ()


def judge_ways(runs: Runs, survey: Survey) -> dict[Place, list[Way]]:
    settings = survey.codebase.settings
    production = survey.production_for(runs.events(Connection))
    ways: dict[Place, list[tuple[Way, bool]]] = {}
    for outcome in runs:
        seen = production if outcome.job.kind == "tests" else production.as_seen_by_itself()
        for connection in (event for event in outcome.events if isinstance(event, Connection)):
            ways.setdefault(connection.site, []).append(
                (judge_way(connection, settings, seen), outcome.is_final or connection.is_exact)
            )
    # Of equals, one that was followed in full comes first.
    ranked = {place: sorted(found, key=lambda pair: (pair[0].rank, not pair[1])) for place, found in ways.items()}
    return {place: [way for way, _ in found] for place, found in ranked.items()}


def judge_sites(survey: Survey) -> list[Judgement]:
    ways, runs = judge_ways(survey.flagged, survey), survey.flagged
    settled = {place for place, found in ways.items() if found[0].verdict == "violation"}
    if any(site.place not in settled for site in survey.sites):
        finished = {entry for outcome in runs for entry in outcome.record.finished}
        loose = survey.in_any_environment(settled)
        for place, found in judge_ways(loose, survey).items():
            news = [_with_environment(way, finished) for way in found if way.verdict != "proven" or place not in ways]
            if place not in settled:
                ways[place] = sorted([*ways.get(place, ()), *news], key=lambda way: way.rank)
        runs += loose
    sites = {site.place: site for site in survey.sites}
    for place, found in ways.items():
        sites.setdefault(place, Site(place, found[0].connection.constructor))
    verdicts = {way.connection: way.verdict for found in ways.values() for way in found}

    def visits(outcome: Outcome) -> Iterator[tuple[Place, Closed]]:
        connections = (event for event in outcome.events if isinstance(event, Connection))
        return ((each.site, _CLOSED_AS[verdicts[each]]) for each in connections if each in verdicts)

    books = ledgers(runs, sites, visits)
    for gap in survey.gaps_from_other_languages:
        for place in gap.sites:
            books[place].gaps.append(gap)
    handed_a_client = {event.site for event in runs.events(Delegation)}
    judged = [_judge(survey, site, ways.get(place, []), books[place]) for place, site in sorted(sites.items())]
    return [
        each
        for each in judged
        if each.ways or each.verdict == "unproven" or (each.site.is_call and each.site.place not in handed_a_client)
    ]


def bare_runs(survey: Survey, judgements: Iterable[Judgement]) -> Runs:
    return survey.bare(
        frozenset(each.site.place for each in judgements if each.verdict == "unproven" and each.ledger.gaps)
    )


def _with_environment(way: Way, finished: Collection[str]) -> Way:
    """A leak that needs some variable to be set is a violation only if the test can't run without it."""
    if way.verdict != "violation" or way.connection.entry not in finished:
        return way
    if needs := way.connection.needs:
        reason, to_unset = f"that takes {listed(needs)} to be set", listed(needs, "or")
    elif read := way.connection.may_need:
        reason, to_unset = f"that takes {listed(read, 'or')} to be set, or a file that isn't there", listed(read)
    else:
        reason, to_unset = "that takes a variable or a file that the project doesn't set", "what leads there"
    remedy = f"Unset {to_unset} in the suite, or give the client a test database."
    cause = Cause(reason, way.connection.site, remedy)
    return replace(
        way, verdict="unproven", reason=f"{way.reason.replace('opens', 'may open', 1)}: {reason}", cause=cause
    )


def _judge(survey: Survey, site: Site, ways: list[Way], ledger: Ledger) -> Judgement:
    if ways and ways[0].verdict != "proven":
        first = ways[0]
        return Judgement(site, first.verdict, first.reason, ledger, ways, first.cause, first.connection.trace)
    gaps = ledger.gaps or ledger.spared
    is_open = gaps or site.place in survey.search.left_to_themselves
    if is_open and (proof := survey.safe_for_any_caller(site.place)) is not None:
        return Judgement(site, "proven", f"whoever calls it, {proof.reason}", ledger, ways)
    if gaps:
        gap = min(gaps, key=_most_telling)
        if gap.cause.reason == TOO_MANY_ORDERS:
            trace = ways[0].connection.trace if ways else ()
            return Judgement(site, "unproven", _only_when_first(survey, site, ways), ledger, ways, gap.cause, trace)
        return Judgement(site, "unproven", cannot_be_followed(gap), ledger, ways, gap.cause, gap.trace)
    if ways:
        return Judgement(site, "proven", summarise(way.reason for way in ways), ledger, ways)
    reason = "no entry point can get there" if survey.all_code else "no test can get there"
    return Judgement(site, "unreached", reason, ledger)


def _most_telling(gap: Gap) -> tuple[bool, bool, int, int]:
    """One that has no trace only says that a test was broken off."""
    return gap.cause.reason == TOO_MANY_ORDERS, not gap.trace, len(gap.sites), len(gap.trace)


def _only_when_first(survey: Survey, site: Site, ways: list[Way]) -> str:
    """The file at which the search for orders stopped may have nothing to do with the site."""
    if ways:
        return f"{ways[0].connection.entry} is isolated when it runs first, but {TOO_MANY_ORDERS}"
    near = (each for each in survey.flagged.suites if each.is_alone and site.place in each.record.sites)
    test = max(near, key=lambda each: each.is_test)
    name = test.record.name if test.is_test else test.job.files[0]
    return f"{name} doesn't get there when it runs first, but may after another test, and {TOO_MANY_ORDERS}"
