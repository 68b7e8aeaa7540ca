"""One way to a site, judged."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from chroma_lint.chroma.events import Connection, Target
from chroma_lint.chroma.production import Production
from chroma_lint.chroma.safety import Safety, cause_in, describe, needs_for, safety_of, why_isolated
from chroma_lint.engine.values import Cause
from chroma_lint.project.settings import Settings
from chroma_lint.proof.records import TOO_MANY_ORDERS, TOO_MANY_TESTS, Gap
from chroma_lint.results import Place, Verdict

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


def judge_way(connection: Connection, settings: Settings, production: Production) -> Way:
    judged = [(safety_of(target, settings, production), target) for target in connection.targets]
    safety, target = min(judged, key=lambda pair: ("default", "shared", "unknown", "isolated").index(pair[0]))
    if safety == "isolated" and (place := _may_be_shared(connection, settings, production)) is not None:
        remedy = "Name it in test-names, or use a temporary directory."
        cause = Cause("production is too large to follow, and may use the same name", place, remedy)
        reason = cause.reason if place == connection.site else spell_cause(cause)
        return Way(connection, "unproven", "unknown", target, reason, cause)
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
        return Way(connection, "unproven", "unknown", target, f"{part} isn't known: {spell_cause(cause)}", cause)
    fallback = Cause("production may use the same name", connection.site)
    cause = (connection.doubt if is_certain else connection.choice or connection.doubt) or fallback
    return Way(connection, "unproven", "unknown", target, f"it may open {where}: {spell_cause(cause)}", cause)


def _may_be_shared(connection: Connection, settings: Settings, production: Production) -> Place | None:
    """For a client that is apart from all which production was seen to open."""
    at_stake = [each for each in connection.targets if any(needs_for(each, settings))]
    if at_stake and not production.is_whole:
        return connection.site
    return next(filter(None, map(production.may_also_open, at_stake)), None)


def summarise(reasons: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(reasons))
    return ", or ".join(distinct[:3]) + (", or the like" if len(distinct) > 3 else "")


def cannot_be_followed(gap: Gap) -> str:
    if gap.cause.reason == TOO_MANY_ORDERS:
        return f"a test may get there after another, but {TOO_MANY_ORDERS}"
    if gap.cause.reason == TOO_MANY_TESTS:
        return f"{TOO_MANY_TESTS}, and {gap.entry} is among those left out"
    if (reason := spell_cause(gap.cause)).startswith(f"{gap.entry} "):
        rest = reason.removeprefix(gap.entry)
        return reason if rest.startswith(" may ") else f"{gap.entry} may get there, but{rest}"
    return f"{gap.entry} may get there, but can't be followed: {reason}"


def spell_cause(cause: Cause) -> str:
    return f"{cause.reason} ({cause.place})" if cause.place.path else cause.reason
