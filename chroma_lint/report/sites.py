"""Sites for a person at a terminal: where each points in tests and in production, or the proof for one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from chroma_lint.report.outcome import Outcome
from chroma_lint.report.style import Style, counted, printable, width
from chroma_lint.report.text import excerpt, location, site_summary, trace_lines
from chroma_lint.results import WORLDS, Destination, SiteReport, Visit

_VERDICT_LOOKS = {"violation": "red", "unproven": "yellow", "proven": "green", "unreached": "dim"}
_HEADINGS = {"flagged": "tests, flag on", "bare": "tests, plain run", "production": "production"}
_LABELS = ("store", "tenant", "database")


def render_sites(outcomes: Sequence[Outcome], style: Style) -> str:
    blocks = [
        "\n".join([*_heading(outcome, site, style), *_worlds(site, style)])
        for outcome in outcomes
        for site in outcome.sites
    ]
    return "\n\n".join([*blocks, site_summary(outcomes)]) + "\n"


def render_proof(outcome: Outcome, site: SiteReport, style: Style) -> str:
    title, reason = _heading(outcome, site, style)
    lines = [title, *excerpt(outcome, site.place, style), reason]
    if table := list(_worlds(site, style)):
        lines += ["", *table]
    if site.ledger:
        lines += ["", *_ledger(site, style)]
    if site.visits:
        entries = len({visit.entry for visit in site.visits})
        lines += ["", style(f"Reached from {counted(entries, 'entry point')} when the flag is on:", "bold")]
    for visit in sorted(site.visits, key=lambda visit: list(_VERDICT_LOOKS).index(visit.verdict)):
        lines += ["", *_visit(outcome, visit, style)]
    for finding in (*outcome.findings, *outcome.silenced, *outcome.baselined):
        if finding.place == site.place:
            state = " (noqa)" if finding in outcome.silenced else " (baseline)" if finding in outcome.baselined else ""
            lines += ["", f"{style(finding.code, 'red')}{state} {style(finding.message)}"]
            if all(finding.trace != visit.trace for visit in site.visits):
                lines += trace_lines(outcome, finding.trace, style, indent=4)
            lines.append(style.paragraph(finding.remedy, "remedy:"))
    return "\n".join(lines) + "\n"


def _heading(outcome: Outcome, site: SiteReport, style: Style) -> tuple[str, str]:
    where = style(location(outcome, site.place) + ":", "bold")
    verdict = style(site.verdict, _VERDICT_LOOKS[site.verdict])
    return f"{where} {verdict} {style(site.constructor)}", f"  because: {style(site.reason)}"


def _ledger(site: SiteReport, style: Style) -> Iterator[str]:
    yield style(f"{counted(site.candidates, 'test')} could get there. Of all the tests:", "bold")
    widest = max(len(str(tests)) for _, tests in site.ledger)
    for reason, tests in site.ledger:
        yield f"  {tests:>{widest}}  {style(reason)}"


def _visit(outcome: Outcome, visit: Visit, style: Style) -> Iterator[str]:
    yield f"  {style(visit.verdict, _VERDICT_LOOKS[visit.verdict])} {style(visit.entry, 'bold')}"
    for destination in visit.destinations:
        yield "    " + ", ".join(f"{label}: {cell}" for label, cell in zip(_LABELS, _cells(destination), strict=True))
    yield f"    because: {style(visit.reason)}"
    yield from trace_lines(outcome, visit.trace, style, indent=6)


def _worlds(site: SiteReport, style: Style) -> Iterator[str]:
    """A column for each world, and three rows for each place where the client may point."""
    columns = [
        [_HEADINGS[world], *([cell for found in site.worlds[world] for cell in _cells(found)] or ["not reached"])]
        for world in WORLDS
        if world in site.worlds
    ]
    if not any(site.worlds.values()):
        if columns and site.verdict == "unreached":
            yield "  Neither the tests nor production get there."
        return
    depth = max(map(len, columns)) // len(_LABELS)
    columns.insert(0, ["", *_LABELS, *("or store", *_LABELS[1:]) * (depth - 1)])
    widths = [max(map(width, column)) for column in columns]
    for number, row in enumerate(zip_longest(*columns, fillvalue="")):
        cells = (cell + " " * (wide - width(cell)) for cell, wide in zip(row, widths, strict=True))
        yield "  " + style("  ".join(cells).rstrip(), None if number else "bold")


def _cells(destination: Destination) -> tuple[str, str, str]:
    kind, store = destination.kind, destination.store
    words = store if kind in store.split() or store.startswith(kind) else f"{kind} {store}".strip()
    return printable(words), printable(destination.tenant), printable(destination.database)
