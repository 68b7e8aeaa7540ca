"""Compares the analysis of an edited project with that of the original."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import groupby

from chroma_lint.results import Analysis, Finding, Place, SiteReport

# A site by its file and its position among that file's sites. Edits move lines, but add and reorder no site.
SiteKey = tuple[str, int]


@dataclass(frozen=True)
class Evidence:
    sites: dict[SiteKey, SiteReport]
    keys: dict[Place, SiteKey]
    findings: tuple[Finding, ...]
    flag_word: str

    def at(self, key: SiteKey, code: str) -> Finding | None:
        return next((each for each in self.findings if each.code == code and self.keys.get(each.place) == key), None)

    def identity(self, finding: Finding) -> tuple[object, ...]:
        return finding.code, self.keys.get(finding.place, finding.place.path), finding.subject


def index(analysis: Analysis) -> Evidence:
    ordered = sorted(analysis.sites, key=lambda site: site.place)
    sites = {
        (path, position): site
        for path, group in groupby(ordered, key=lambda site: site.place.path)
        for position, site in enumerate(group)
    }
    return Evidence(sites, {site.place: key for key, site in sites.items()}, analysis.findings, analysis.flag_word)


def objection(before: Evidence, after: Evidence, cured: Iterable[SiteKey], unheeded: Collection[str]) -> str | None:
    """Why the edit must not be kept, if there is a reason. New findings with `unheeded` codes are none."""
    if before.sites.keys() != after.sites.keys():
        return "the edit would change which calls build a client"
    for key in cured:
        site = after.sites[key]
        if after.at(key, "CHR005"):
            return "setting the flag at the start of the suite would not be enough for a plain test run"
        if site.verdict == "violation":
            way = next((visit.entry for visit in site.visits if visit.verdict == "violation"), "a test")
            return f"after the edit, {way} would still reach production's data: {site.reason}"
        if site.verdict != "proven" and site.verdict != before.sites[key].verdict:
            return f"after the edit the site would be {site.verdict}: {site.reason}"
    known = Counter(map(before.identity, before.findings))
    for finding in after.findings:
        known[after.identity(finding)] -= 1
        if known[after.identity(finding)] < 0 and finding.code not in unheeded:
            return f"the edit would bring a new {finding.code} in {finding.place.path}: {finding.message}"
    for key, site in before.sites.items():
        if set(site.worlds["production"]) != set(after.sites[key].worlds["production"]):
            return f"the edit can't be shown to leave production's client at {site.place} where it is"
    return None
