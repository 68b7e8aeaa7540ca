"""Annotations and a job summary for GitHub Actions."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import starmap

from chroma_lint.report.at_tests import at_its_tests
from chroma_lint.report.outcome import Outcome
from chroma_lint.report.style import Style, printable
from chroma_lint.report.text import render_finding, summary
from chroma_lint.results import Finding
from chroma_lint.rules.catalog import RULES

# GitHub drops a summary of more than 1 MiB whole, and a character takes up to four bytes.
_SUMMARY_CHARACTERS = 200_000


def render_annotations(outcomes: Sequence[Outcome]) -> str:
    """A finding's tests are annotated too, since a pull request shows only the files that it changes."""
    found = [(outcome, finding) for outcome in outcomes for finding in outcome.findings]
    at_tests = [(outcome, moved) for outcome, finding in found for moved in _in_other_files(finding)]
    return "\n".join([*starmap(_annotation, found + at_tests), *summary(outcomes)]) + "\n"


def _in_other_files(finding: Finding) -> list[Finding]:
    own = finding.place.path
    is_at_test = finding.origin is not None or (finding.visits and finding.visits[0].places[0].path == own)
    return [] if is_at_test else at_its_tests(finding, lambda place: place.path != own)


def render_job_summary(outcomes: Sequence[Outcome]) -> str:
    """Markdown. It lists the findings too, because GitHub shows only ten annotations a step."""
    parts = ["## chroma-lint", *summary(outcomes)]
    found = [(outcome, finding) for outcome in outcomes for finding in outcome.findings]
    if found:
        counts = sorted(Counter(finding.code for _, finding in found).items())
        rows = [f"| {code} {RULES[code].name} | {number} | {RULES[code].summary} |" for code, number in counts]
        parts.append("\n".join(["| Rule | Findings | Meaning |", "|---|--:|---|", *rows]))
    room = _SUMMARY_CHARACTERS
    for number, (outcome, finding) in enumerate(found):
        block = _fenced(render_finding(outcome, finding, Style(full_traces=True)))
        room -= len(block)
        if room < 0:
            parts.append(f"The log has {len(found) - number} more.")
            break
        parts.append(block)
    return "\n\n".join(parts) + "\n"


def _annotation(outcome: Outcome, finding: Finding) -> str:
    path = outcome.in_repository(finding.place.path)
    # The log shows nothing but the message, so that names the place too.
    lines = [f"{path}:{finding.place.line}: {finding.code} {finding.message}"]
    lines += [f"  {outcome.in_repository(step.place.path)}:{step.place.line}  {step.note}" for step in finding.trace]
    lines.append(f"Remedy: {finding.remedy}")
    file = "\n".join(map(printable, path.split("\n")))
    title = f"{finding.code} {RULES[finding.code].name}"
    properties = f"file={_property(file)},line={finding.place.line},col={finding.place.column},title={title}"
    return f"::error {properties}::" + _data("\n".join(map(printable, lines)))


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"
