"""Findings for a person at a terminal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import get_args

from chroma_lint.chroma.dependents import chroma_dependencies
from chroma_lint.project.tree import SOURCE_SUFFIXES
from chroma_lint.report.outcome import Outcome
from chroma_lint.report.style import Style, counted, printable, width
from chroma_lint.results import HARMFUL, Finding, Place, Trace, Verdict
from chroma_lint.rules.catalog import RULES

_EXCERPT_COLUMNS = 140
_NAMED_TESTS = 3
_MAY = {"writes": "may write", "deletes": "may delete"}
_TRACE_ENDS = 3
"""The steps that a folded trace keeps at each end."""


def render_text(outcomes: Sequence[Outcome], style: Style) -> str:
    blocks = [
        render_finding(outcome, first, style, others) for outcome in outcomes for first, *others in _by_cause(outcome)
    ]
    return "\n\n".join([*blocks, _styled_summary(outcomes, style)]) + "\n"


def _by_cause(outcome: Outcome) -> Iterable[list[Finding]]:
    groups: dict[object, list[Finding]] = {}
    for index, finding in enumerate(outcome.findings):
        groups.setdefault(_shared_cause(finding) or index, []).append(finding)
    return groups.values()


def _shared_cause(finding: Finding) -> object:
    """The stubs that a file installs through one line are one thing to edit. So are those that it leaves on loading."""
    stubbing, path = finding.stubbing, finding.place.path
    if stubbing is None:
        return None
    is_left_on_loading = finding.code in ("CHR104", "CHR106") and stubbing.on_import_of == path
    return finding.code, path, None if is_left_on_loading else stubbing.write


def render_concise(outcomes: Sequence[Outcome], style: Style) -> str:
    lines = [_line(outcome, finding, finding.message, style) for outcome in outcomes for finding in outcome.findings]
    return "\n".join([*lines, _styled_summary(outcomes, style)]) + "\n"


def render_finding(outcome: Outcome, finding: Finding, style: Style, alike: Sequence[Finding] = ()) -> str:
    lines = [_line(outcome, finding, RULES[finding.code].summary.removesuffix("."), style)]
    lines += [*excerpt(outcome, finding.place, style), style.paragraph(finding.message, "why:")]
    if tests := _tests(finding):
        lines.append(style.paragraph(tests, "tests:"))
    if alike:
        named = (each.subject + f" (line {each.place.line})" * (each.place != finding.place) for each in alike)
        lines.append(style.paragraph(f"{finding.subject}, {', '.join(named)}", f"{len(alike) + 1} modules:"))
    if finding.trace:
        lines += [f"  {style('trace:', 'bold')}", *trace_lines(outcome, finding.trace, style, indent=4)]
    if finding.remedy:
        lines.append(style.paragraph(finding.remedy, "remedy:"))
    return "\n".join(lines)


def _tests(finding: Finding) -> str:
    """Nothing where the message has named the only one."""
    entries = {visit.entry for visit in finding.visits if not visit.unfinished}
    if len(entries) < 2:
        return ""
    harms: dict[str, str] = {}
    for visit in finding.visits:
        if visit.access in HARMFUL and not visit.common:
            access = visit.access if visit.verdict == "violation" else _MAY[visit.access]
            harms.setdefault(visit.entry, f"{visit.entry} {access}")
    named = list(harms.values())[:_NAMED_TESTS]
    if others := len(harms) - len(named):
        named.append(f"and {others} more that may do harm")
    return f"at least {len(entries)} get there{'; ' if named else ''}{', '.join(named)}"


def _line(outcome: Outcome, finding: Finding, text: str, style: Style) -> str:
    where = f"{location(outcome, finding.place)}:{finding.place.column}:"
    return f"{style(where, 'bold')} {style(finding.code, 'red')} {style(text)}"


def location(outcome: Outcome, place: Place) -> str:
    path = outcome.shown(place.path)
    # In a GitHub Actions log, a line that starts with `::` is a command.
    return f"{'./' if path.lstrip().startswith('::') else ''}{path}:{place.line}"


def excerpt(outcome: Outcome, place: Place, style: Style) -> list[str]:
    source = outcome.sources[place.path]
    line = source.line(place.line).rstrip()
    if not line:
        return []
    before, after = line[: place.column - 1], line[place.column - 1 :]
    if len(before) > _EXCERPT_COLUMNS // 2 and len(line) > _EXCERPT_COLUMNS:
        before = "..." + before[-_EXCERPT_COLUMNS // 4 :]
    if len(before + after) > _EXCERPT_COLUMNS:
        after = after[: _EXCERPT_COLUMNS - len(before)] + "..."
    call = source.expression(place.line, place.column) if place.path.endswith(SOURCE_SUFFIXES) else ""
    marked = call if call and after.startswith(call) else after
    before, after, marked = (printable(text.replace("\t", "    ")) for text in (before, after, marked))
    margin = " " * len(str(place.line))
    return [
        f"  {style(f'{place.line} |', 'blue')} {before}{after}",
        f"  {style(f'{margin} |', 'blue')} {' ' * width(before)}{style('^' * max(width(marked), 1), 'red')}",
    ]


def trace_lines(outcome: Outcome, trace: Trace, style: Style, indent: int) -> Iterator[str]:
    hidden = 0 if style.full_traces or len(trace) <= 2 * _TRACE_ENDS + 2 else len(trace) - 2 * _TRACE_ENDS
    steps = (*trace[:_TRACE_ENDS], *trace[_TRACE_ENDS + hidden :])
    places = [printable(location(outcome, step.place)) for step in steps]
    widest = max(map(width, places), default=0)
    for number, (place, step) in enumerate(zip(places, steps, strict=True)):
        if hidden and number == _TRACE_ENDS:
            yield " " * indent + style(f"... {hidden} more steps, which --full-traces shows", "dim")
        note = step.note.removeprefix(f"{step.place.path} ")  # The first column has just named the file.
        yield f"{' ' * indent}{style(place, 'cyan')}{' ' * (widest - width(place))}  {style(note)}"


def _styled_summary(outcomes: Sequence[Outcome], style: Style) -> str:
    headline, *details = summary(outcomes)
    return "\n".join([style(headline, "red" if any(outcome.findings for outcome in outcomes) else "green"), *details])


def summary(outcomes: Sequence[Outcome]) -> list[str]:
    """One line, and more only for what the reader could otherwise take for a clean bill."""
    findings = sum(len(outcome.findings) for outcome in outcomes)
    hidden = {
        "silenced by noqa": sum(len(outcome.silenced) for outcome in outcomes),
        "in the baseline": sum(len(outcome.baselined) for outcome in outcomes),
        "outside the given paths": sum(len(outcome.elsewhere) for outcome in outcomes),
    }
    besides = ", ".join(f"{number} {why}" for why, number in hidden.items() if number)
    headline = counted(findings, "finding") if findings else "No findings"
    lines = [f"{headline}{f' ({besides})' if besides else ''}. {site_summary(outcomes)}"]
    if not any(o.project.is_source(path) and o.scope.covers(path) for o in outcomes for path in o.project.files):
        lines.append("The given paths hold no Python, JavaScript or TypeScript file to check.")
    for outcome in (each for each in outcomes if not each.sites and each.scope.covers("")):
        if packages := chroma_dependencies(outcome.project):
            lines.append(
                f"{_project_name(outcome)} depends on {', '.join(packages)}, but no call was found that builds a client"
                ", so nothing is proven. If a library builds it, describe that call in the `constructors` setting."
            )
    if any(outcome.baseline.admits_any_test for outcome in outcomes):
        lines.append("The baseline lists no tests, so it admits new ones too. `--write-baseline` upgrades it.")
    if files := sum(outcome.analysis.files_not_searched_for_deletions for outcome in outcomes):
        lines.append(f"The suite is large, so CHR006 wasn't fully checked in {counted(files, 'test file')}.")
    if any(outcome.analysis.is_production_in_part for outcome in outcomes):
        lines.append("Production wasn't followed to its end, so CHR003, CHR004 and CHR006 may lack what else it opens.")
    if errors := sum(outcome.internal_errors for outcome in outcomes):
        lines.append(
            f"chroma-lint met {counted(errors, 'internal error')} and left what lies behind unproven. Please report it."
        )
    return lines


def _project_name(outcome: Outcome) -> str:
    return "The project" if outcome.shown("") == "." else outcome.shown("")


def site_summary(outcomes: Sequence[Outcome]) -> str:
    verdicts = Counter(site.verdict for outcome in outcomes for site in outcome.sites)
    parts = [
        counted(verdicts[verdict], verdict) if verdict == "violation" else f"{verdicts[verdict]} {verdict}"
        for verdict in get_args(Verdict)
        if verdicts[verdict]
    ]
    projects = f" in {len(outcomes)} projects" if len(outcomes) > 1 else ""
    where = projects if all(outcome.scope.covers("") for outcome in outcomes) else " in the given paths"
    sites = f"{counted(verdicts.total(), 'site')}{where}: {', '.join(parts)}." if parts else f"No sites{where}."
    tests = sum(outcome.tests_checked for outcome in outcomes)
    return f"{sites} {counted(tests, 'test')} checked." if tests else sites
