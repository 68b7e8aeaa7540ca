"""Findings as an editor shows them: at the client or stub, and at the tests."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from lsprotocol import types

from chroma_lint.editor.snapshot import EditorSnapshot
from chroma_lint.project.tree import SOURCE_SUFFIXES
from chroma_lint.report.at_tests import at_its_tests, in_view
from chroma_lint.report.noqa import is_silenced
from chroma_lint.report.outcome import Outcome
from chroma_lint.results import Finding, Place
from chroma_lint.rules import catalog

SOURCE = "chroma-lint"

_PAGES = Path(catalog.__file__).with_name("pages")
_WARNINGS = ("CHR002", "CHR104", "CHR105", "CHR901", "CHR902")


@dataclass(frozen=True)
class FindingKey:
    """Names a finding to a later job."""

    root: Path
    code: str
    place: Place
    subject: str


@dataclass(frozen=True)
class Notice:
    uri: str
    diagnostic: types.Diagnostic
    finding: FindingKey | None = None


def notices(outcome: Outcome, snapshot: EditorSnapshot) -> Iterator[Notice]:
    root = outcome.project.root
    open_paths = snapshot.open_paths(root)

    def is_heard(code: str, path: str | None, place: Place) -> bool:
        return path in (None, place.path) and not is_silenced(outcome.sources[place.path], place.line, code)

    for finding in outcome.findings:
        shown = [finding, *at_its_tests(finding, partial(is_heard, finding.code, None))]
        # An open file shows all that a check of that file alone would report.
        shown += [each for path in open_paths for each in in_view(finding, partial(is_heard, finding.code, path))]
        key = FindingKey(root, finding.code, finding.place, finding.subject)
        for each in {(each.place.path, each.place.line): each for each in reversed(shown)}.values():
            yield Notice(snapshot.uri_of(root / each.place.path), _diagnostic(each, outcome, snapshot), key)


def failure(uri: str, message: str) -> Notice:
    """Stands on a file that wasn't checked, which would otherwise look clean."""
    first_line = types.Range(types.Position(0, 0), types.Position(1, 0))
    return Notice(uri, types.Diagnostic(first_line, message, types.DiagnosticSeverity.Error, source=SOURCE))


def range_of(place: Place, outcome: Outcome, snapshot: EditorSnapshot) -> types.Range:
    """The call that starts at the place, or else the rest of its line."""
    source = outcome.sources[place.path]
    line = source.line(place.line).rstrip()
    start = max(place.column - 1, len(line) - len(line.lstrip()))
    call = source.expression(place.line, start + 1) if place.path.endswith(SOURCE_SUFFIXES) else ""
    end = start + len(call) if call.endswith(")") and line.startswith(call, start) else len(line)
    return types.Range(snapshot.position(place.line, line[:start]), snapshot.position(place.line, line[:end]))


def _diagnostic(finding: Finding, outcome: Outcome, snapshot: EditorSnapshot) -> types.Diagnostic:
    def location(place: Place) -> types.Location:
        return types.Location(snapshot.uri_of(outcome.project.root / place.path), range_of(place, outcome, snapshot))

    return types.Diagnostic(
        range_of(finding.place, outcome, snapshot),
        f"{finding.message}\n{finding.remedy}".strip(),
        types.DiagnosticSeverity.Warning if finding.code in _WARNINGS else types.DiagnosticSeverity.Error,
        code=finding.code,
        code_description=types.CodeDescription((_PAGES / f"{finding.code}.md").as_uri()),
        source=SOURCE,
        related_information=[
            types.DiagnosticRelatedInformation(location(step.place), step.note)
            for step in finding.trace
            if step.place.path
        ],
    )
