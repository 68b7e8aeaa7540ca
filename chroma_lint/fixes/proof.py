"""Compares the analysis of an edited project with that of the project before."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from chroma_lint.chroma.recipes import TEST_DATABASE
from chroma_lint.proof.records import TOO_MANY_ORDERS
from chroma_lint.results import Analysis, Destination, Finding, Leak, Place, SiteReport
from chroma_lint.rules.not_analysed import DELETIONS

# A site by its file and its position among that file's sites. Edits move lines, but add and reorder no site.
SiteKey = tuple[str, int]
Destinations = dict[SiteKey, frozenset[Destination]]
ABOUT_A_CLIENT = ("CHR001", "CHR005")
_MADE_BY_A_TEST = frozenset({"memory", "temp", "disposable"})


class Fault(NamedTuple):
    """What a finding is about, in terms that an edit leaves alone."""

    code: str
    """Empty for a client that leaks, since curing its CHR001 may leave a CHR005."""
    where: SiteKey | str
    subject: str


@dataclass(frozen=True)
class Snapshot:
    sites: dict[SiteKey, SiteReport]
    keys: dict[Place, SiteKey]
    findings: tuple[Finding, ...]
    broken_by_stubs: tuple[str, ...] = ()

    def fault_of(self, finding: Finding) -> Fault:
        place = finding.origin or finding.place
        code = "" if finding.code in ABOUT_A_CLIENT else finding.code
        return Fault(code, self.keys.get(place, place.path), finding.subject)

    @property
    def production(self) -> Destinations | None:
        """None if the check left that world out."""
        if not all("production" in site.worlds for site in self.sites.values()):
            return None
        return {key: frozenset(site.worlds["production"]) for key, site in self.sites.items()}

    def findings_of(self, fault: Fault) -> list[Finding]:
        return [finding for finding in self.findings if self.fault_of(finding) == fault]


def snapshot_of(analysis: Analysis) -> Snapshot:
    ordered = sorted(analysis.sites, key=lambda site: site.place)
    sites = {
        (path, position): site
        for path, group in groupby(ordered, key=lambda site: site.place.path)
        for position, site in enumerate(group)
    }
    return Snapshot(
        sites, {site.place: key for key, site in sites.items()}, analysis.findings, analysis.broken_by_stubs
    )


def doubts_left(before: Snapshot, after: Snapshot, lenient: Collection[object]) -> list[Finding]:
    """The CHR002s that rest only on tests which leaked, now get an isolated client, and can't be followed to their end.

    No edit could remove these, and they keep the check failing, so they are no reason to leave the leak.
    At the `lenient` sites, for which no edit could be proved, the same goes for any test that can't be followed.
    A site that stops leaking joins the search for orders, which may then lack the steps for another site's.
    """
    leaked = {
        (key, each.entry) for key, site in before.sites.items() for each in site.visits if each.verdict == "violation"
    }
    visits = [((key, each.entry), each.verdict) for key, site in after.sites.items() for each in site.visits]
    unsafe = {pair for pair, verdict in visits if verdict != "proven"}
    cured = {entry for (key, entry), _ in visits if (key, entry) in leaked - unsafe}
    return [
        finding
        for finding in after.findings
        if finding.code == "CHR002" and finding.visits
        if all(visit.unfinished for visit in finding.visits)
        if after.keys.get(finding.place) in lenient
        or all(visit.entry in cured for visit in finding.visits)
        or (lenient and all(TOO_MANY_ORDERS in visit.reason for visit in finding.visits))
    ]


def shortfall(
    before: Snapshot, after: Snapshot, finding: Finding, leaks: Collection[Leak], lenient: Collection[object]
) -> str | None:
    """Why an edit didn't do what it was meant to do for that finding, if it didn't."""
    fault = before.fault_of(finding)
    remaining = after.findings_of(fault)
    if fault.code or isinstance(fault.where, str):
        return "the finding would remain after the edit" if len(remaining) >= len(before.findings_of(fault)) else None
    if (site := after.sites.get(fault.where)) is None:
        return None
    meant = {(leak.entry, leak.destination) for leak in leaks}
    if finding.code == "CHR005" and site.verdict == "violation":
        return "with the flag as the suite would set it, the tests would still reach production's data"
    for leak in (leak for each in remaining if each.code == finding.code for leak in each.leaks):
        if (leak.entry, leak.destination) in meant:
            if finding.code == "CHR005":
                return "setting the flag at the start of the suite would not be enough for a plain test run"
            return f"after the edit, {leak.entry} would still reach production's data: {site.reason}"
    if any(
        each.kind == "temp" and each.store.startswith("./") for each in _new_destinations(before, after, fault.where)
    ):
        return "the tests' temp directory would lie inside the project"
    is_excused = any(each.place == site.place for each in doubts_left(before, after, lenient))
    if site.verdict not in ("proven", "violation", before.sites[fault.where].verdict) and not is_excused:
        return f"after the edit the site would be {site.verdict}: {site.reason}"
    return None


def _new_destinations(before: Snapshot, after: Snapshot, key: SiteKey) -> set[Destination]:
    return set(after.sites[key].worlds["flagged"]) - set(before.sites[key].worlds["flagged"])


def side_effect(before: Snapshot, after: Snapshot, lenient: Collection[object]) -> str | None:
    """What else the edits would change for the worse, if anything."""
    if before.sites.keys() != after.sites.keys():
        return "the edit would change which calls build a client"
    for key, site in before.sites.items():
        now = after.sites[key]
        if site.verdict in ("proven", "violation") and now.verdict == "unreached":
            return f"after the edit no test would get to {site.place}, so the suite may be broken"
        if site.place.path.endswith(".py") and _lacks_its_database(before, after, key):
            return f"some tests give the client at {site.place} a store of their own, which would lack the database"
    for entry in after.broken_by_stubs:
        if entry not in before.broken_by_stubs and entry.partition("::")[0] not in before.broken_by_stubs:
            return f"after the edit {entry} would meet another stub, and fail on an import"
    known = Counter(map(before.fault_of, before.findings))
    excused = doubts_left(before, after, lenient)
    excused += [each for each in after.findings if (each.code, each.subject) == ("CHR901", DELETIONS)]
    for finding in (finding for finding in after.findings if finding not in excused):
        known[after.fault_of(finding)] -= 1
        if known[after.fault_of(finding)] < 0:
            return f"the edit would bring a new {finding.code} in {finding.place.path}: {finding.message}"
    return None


def moves_production(before: Snapshot, after: Snapshot, at_first: Callable[[], Destinations]) -> str | None:
    """The check of edits that production never runs has no such world."""
    if before.sites.keys() != after.sites.keys():
        return None
    for key, opened in (after.production or {}).items():
        if opened != at_first().get(key):
            return f"the edit can't be shown to leave production's client at {before.sites[key].place} where it is"
    return None


def _lacks_its_database(before: Snapshot, after: Snapshot, key: SiteKey) -> bool:
    """Whether the site now needs a database in a store that starts empty. A suite can prepare the one in memory."""
    leaks = (leak for finding in before.findings_of(Fault("", key, "")) for leak in finding.leaks)
    prepared = {"memory"}.intersection(leak.destination.kind for leak in leaks)
    new = _new_destinations(before, after, key)
    return any(each.kind in _MADE_BY_A_TEST - prepared and each.database.startswith(TEST_DATABASE) for each in new)
