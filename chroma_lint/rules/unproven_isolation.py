"""CHR002."""

from __future__ import annotations

from collections.abc import Iterator

from chroma_lint.chroma.reports import shown_place
from chroma_lint.chroma.ways import cannot_be_followed
from chroma_lint.proof.records import Gap
from chroma_lint.results import Finding, Place
from chroma_lint.rules import remedies
from chroma_lint.rules.evidence import Evidence
from chroma_lint.rules.wording import call_name, who_gets_there


def check(evidence: Evidence) -> Iterator[Finding]:
    for judged in evidence.judgements:
        if judged.verdict == "unproven":
            ways = [way for way in judged.ways if way.verdict == "unproven"]
            entry = f"; {who_gets_there(ways[0].connection)}" if ways else ""
            message = f"{call_name(judged.site.constructor)} can't be proved isolated: {judged.reason}{entry}"
            remedy = judged.cause.remedy if judged.cause is not None else ""
            if not ways or not remedy:
                remedy = remedies.for_any_caller(evidence, judged, remedy)
            yield Finding("CHR002", shown_place(judged), message, remedy, judged.trace)
    yield from _lost_without_the_flag(evidence)


def _open_without_the_flag(evidence: Evidence, site: Place) -> Gap | None:
    """A proof for any caller also holds in a plain run, once that has set the flag before anything read it."""
    own = [] if site in evidence.survey.safe_in_plain_runs else evidence.bare.gaps
    if not (gaps := [gap for gap in (*own, *evidence.survey.plain_gaps_from_other_languages) if site in gap.sites]):
        return None
    proof = evidence.survey.safe_for_any_caller(site)
    if proof is None or (proof.needs_flag and any(use.early_reads for use in evidence.bare.flag_uses)):
        return gaps[0]
    return next((gap for gap in gaps if proof.needs_flag and gap.flag != evidence.survey.flag_word), None)


def _lost_without_the_flag(evidence: Evidence) -> Iterator[Finding]:
    """A plain run that can't be followed to a site, or opens something unknown there, may hide a CHR005."""
    for judged in evidence.judgements if evidence.survey.has_bare_world else ():
        place = judged.site.place
        way = next(iter(evidence.bare_ways.get(place, ())), None)
        if judged.verdict not in ("proven", "unreached") or (way is not None and way.verdict == "violation"):
            continue
        opening = f"{call_name(judged.site.constructor)} can't be proved isolated without {evidence.flag}"
        if way is not None and way.verdict == "unproven":
            remedy = remedies.for_unset_flag(evidence)
            yield Finding("CHR002", place, f"{opening}: {way.reason}", remedy, way.connection.trace)
        elif gap := _open_without_the_flag(evidence, place):
            if evidence.survey.safe_for_any_caller(place):
                remedy = remedies.for_unset_flag(evidence)
            else:
                remedy = remedies.for_any_caller(evidence, judged, gap.cause.remedy)
            yield Finding("CHR002", place, f"{opening}: {cannot_be_followed(gap)}", remedy, gap.trace)
