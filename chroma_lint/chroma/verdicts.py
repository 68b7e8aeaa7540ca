"""One verdict for each site, from what the runs did and where they gave up."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

from chroma_lint.chroma.events import Connection, Delegation, Target
from chroma_lint.chroma.production import Production
from chroma_lint.chroma.safety import Safety, cause_in, describe, safety_of, why_isolated
from chroma_lint.engine.interpreter import Gap
from chroma_lint.engine.values import Cause
from chroma_lint.project.settings import Settings
from chroma_lint.proof.sites import Site
from chroma_lint.proof.survey import Runs, Survey
from chroma_lint.results import Place, Trace, Verdict

_ACCESS_RANK = ("deletes", "writes", "reads", "connects")
_VERDICT_RANK = ("violation", "unproven", "proven")


@dataclass(frozen=True)
class Way:
    """One way to a site, judged."""

    connection: Connection
    verdict: Verdict
    safety: Safety
    target: Target
    """The one that decides."""
    reason: str
    cause: Cause | None = None

    @property
    def rank(self) -> tuple[int, bool, int, bool, int]:
        connection = self.connection
        access, is_sure = _ACCESS_RANK.index(connection.access), connection.doubt is None
        return _VERDICT_RANK.index(self.verdict), self.safety != "default", access, not is_sure, len(connection.trace)


@dataclass
class Judgement:
    site: Site
    verdict: Verdict
    reason: str
    ways: list[Way] = field(default_factory=list)
    """The most telling first."""
    cause: Cause | None = None
    trace: Trace = ()


def judge_way(connection: Connection, settings: Settings, production: Production) -> Way:
    judged = [(safety_of(target, settings, production), target) for target in connection.targets]
    safety, target = min(judged, key=lambda pair: ("default", "shared", "unknown", "isolated").index(pair[0]))
    if safety == "isolated":
        reasons = dict.fromkeys(why_isolated(each, settings, production) for each in connection.targets)
        return Way(connection, "proven", safety, target, ", or ".join(reasons))
    where = describe(target, str(connection.site))
    is_certain = all(each in ("default", "shared") for each, _ in judged)
    if is_certain and connection.doubt is None:
        return Way(connection, "violation", safety, target, f"it opens {where}")
    unknown = next(filter(None, (cause_in(each) for kind, each in judged if kind == "unknown")), None)
    if unknown is not None and (safety == "unknown" or connection.doubt is None):
        part, cause = unknown
        return Way(connection, "unproven", "unknown", target, f"{part} isn't known: {_spell(cause)}", cause)
    fallback = Cause("production may use the same name", connection.site)
    cause = (connection.doubt if is_certain else connection.choice or connection.doubt) or fallback
    return Way(connection, "unproven", "unknown", target, f"it may open {where}: {_spell(cause)}", cause)


def _spell(cause: Cause) -> str:
    return f"{cause.reason} ({cause.place})" if cause.place.path else cause.reason


def judge_ways(runs: Runs, survey: Survey) -> dict[Place, list[Way]]:
    settings = survey.codebase.settings
    production = survey.production_for(runs.events(Connection))
    ways: dict[Place, list[Way]] = {}
    for connection in runs.events(Connection, in_suites=True):
        ways.setdefault(connection.site, []).append(judge_way(connection, settings, production))
    for connection in Runs(programs=runs.programs).events(Connection):
        ways.setdefault(connection.site, []).append(judge_way(connection, settings, production.as_seen_by_itself()))
    return {place: sorted(found, key=lambda way: way.rank) for place, found in ways.items()}


def judge_sites(survey: Survey) -> list[Judgement]:
    ways, runs = judge_ways(survey.flagged, survey), survey.flagged
    settled = {place for place, found in ways.items() if found[0].verdict == "violation"}
    if survey.sites:
        finished = {entry for run in runs for entry in run.finished}
        loose = survey.in_any_environment(
            survey.bits_of(site.place for site in survey.sites if site.place not in settled)
        )
        for place, found in judge_ways(loose, survey).items():
            news = [_with_environment(way, finished) for way in found if way.verdict != "proven" or place not in ways]
            if place not in settled:
                ways[place] = sorted([*ways.get(place, ()), *news], key=lambda way: way.rank)
        runs += loose
    sites = {site.place: site for site in survey.sites}
    for place, found in ways.items():
        sites.setdefault(place, Site(place, found[0].connection.constructor))
    handed_a_client = {event.site for event in runs.events(Delegation)}
    gaps = runs.gaps
    judged = (_judge(survey, site, ways.get(place, []), gaps) for place, site in sorted(sites.items()))
    return [
        each
        for each in judged
        if each.ways or each.verdict == "unproven" or (each.site.is_call and each.site.place not in handed_a_client)
    ]


def _with_environment(way: Way, finished: Collection[str]) -> Way:
    """A leak that needs some variable to be set is a violation only if the test can't run without it."""
    if way.verdict != "violation" or way.connection.entry not in finished:
        return way
    remedy = "Unset the variables that lead there in the suite, or give the client a test database."
    cause = Cause(
        "that takes an environment variable or a file that the project doesn't set", way.connection.site, remedy
    )
    return replace(
        way, verdict="unproven", reason=f"{way.reason.replace('opens', 'may open', 1)}: {cause.reason}", cause=cause
    )


def _judge(survey: Survey, site: Site, ways: list[Way], gaps: Sequence[Gap]) -> Judgement:
    if ways and ways[0].verdict != "proven":
        first = ways[0]
        return Judgement(site, first.verdict, first.reason, ways, first.cause, first.connection.trace)
    bit = survey.bits_of([site.place])
    gap = min((gap for gap in gaps if gap.targets & bit), key=lambda gap: gap.targets.bit_count(), default=None)
    if gap is not None:
        if (reasons := _safe_by_itself(survey, site)) is None:
            reason = f"code that couldn't be followed may reach it: {_spell(gap.cause)}"
            return Judgement(site, "unproven", reason, ways, gap.cause, gap.trace)
        return Judgement(site, "proven", f"whoever calls it, {reasons}", ways)
    if any(site.place in run.abandoned for run in survey.finished.suites if run.circumstances.world == "flagged"):
        cause = Cause("the suite is too large to follow every test that may get there", site.place)
        return Judgement(site, "unproven", cause.reason, ways, cause)
    if site.place in survey.left_to_local_proof:
        return Judgement(site, "proven", f"whoever calls it, {_safe_by_itself(survey, site)}", ways)
    if ways:
        return Judgement(site, "proven", _summarise(way.reason for way in ways), ways)
    return Judgement(site, "unreached", "no entry point can get there" if survey.all_code else "no test can get there")


def _safe_by_itself(survey: Survey, site: Site) -> str | None:
    if not site.is_call:
        return None
    settings, runs = survey.codebase.settings, survey.by_itself(site.place)
    connections = [each for each in runs.events(Connection) if each.site == site.place]
    production = survey.production_for(connections)
    ways = [judge_way(each, settings, production) for each in connections]
    return _summarise(way.reason for way in ways) if ways and all(way.verdict == "proven" for way in ways) else None


def _summarise(reasons: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(reasons))
    return ", or ".join(distinct[:3]) + (", or the like" if len(distinct) > 3 else "")
