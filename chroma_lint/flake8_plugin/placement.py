"""Decides where flake8 shows each finding.

flake8 never gives a plugin a file that it can't parse or that isn't Python, and it drops a report that a `noqa` covers.
A finding that would be lost in one of these ways stands somewhere else, and names its true place.
"""

from __future__ import annotations

import ast
import io
import os
import tokenize
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from chroma_lint.check import Options, check_scope, file_concerned
from chroma_lint.flake8_plugin.child import Answer, Request
from chroma_lint.project.config import load_settings, shown
from chroma_lint.project.discovery import find_root, is_left_out, load_project, locate
from chroma_lint.project.disk import read_file
from chroma_lint.project.scope import Scope, find_scopes
from chroma_lint.project.tables import CannotCheck
from chroma_lint.project.tree import JAVASCRIPT_SUFFIXES, Project
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.report.at_tests import in_view
from chroma_lint.report.noqa import file_directives, noqa_at
from chroma_lint.report.outcome import Outcome
from chroma_lint.report.sources import PythonFile
from chroma_lint.report.style import printable
from chroma_lint.results import Finding, Place

_UNNAMED_BUFFER = "stdin.py"


def answer(request: Request) -> Answer:
    placer = Placer(request)
    try:
        for scope in _scopes(request, placer):
            if placer.checks_any_of(scope.project):
                placer.add(check_scope(scope, Options(jobs=request.jobs)))
    except CannotCheck as error:
        placer.fail(f"nothing was checked: {error}")
    return placer.answer


class Placer:
    def __init__(self, request: Request) -> None:
        self.answer = Answer({file: [] for file in request.files}, [])
        self._request = request
        self._visible: dict[str, PythonFile | None] = {}
        # flake8's name for each file: best its own, else that of a link to it.
        self._names = {os.path.realpath(file): file for file in reversed(request.files)}
        self._names.update({str(locate(Path(file))): file for file in request.files})

    def alias(self, path: Path, file: str) -> None:
        self._names[str(path)] = file

    def checks_any_of(self, project: Project) -> bool:
        return any(self._name(project, path) for path in project.files)

    def add(self, outcome: Outcome) -> None:
        project = outcome.project
        if self._request.disable_noqa:
            for finding in outcome.silenced:
                self._report_at(project, finding)
        for finding in outcome.findings:
            if finding.code not in self._request.codes:
                continue
            if file_concerned(finding).endswith(JAVASCRIPT_SUFFIXES):
                self._place_at_tests(project, finding)
            else:
                self._place(outcome, finding)
        for finding in outcome.elsewhere:
            if finding.code == "CHR901" and finding.place.path.endswith(".py"):
                self._move(finding.code, _moved_text(outcome, finding), self._along_trace(project, finding))

    def fail(self, reason: str) -> None:
        """Under the code that the user selected, because a failure must not be filtered out."""
        code = "CHR901" if "CHR901" in self._request.codes else self._request.codes[0]
        if not self._move(code, reason, [(host, 1, 1) for host in self._request.hosts]):
            self.answer.unplaced.append(printable(f"chroma-lint: {code} {reason}"))

    def _place(self, outcome: Outcome, finding: Finding) -> None:
        project, place = outcome.project, finding.place
        file = self._name(project, place.path)
        if file and self._shows(file, place.line, finding.code):
            self._report(file, place.line, place.column, finding.code, _text(finding))
            return
        if file is None and finding.code != "CHR901" and file_concerned(finding) == place.path:
            self._place_at_tests(project, finding)  # flake8 was told to leave this file out.
            return
        nearby = [(own, place.line, 1)] if (own := self._name(project, file_concerned(finding))) else []
        spots = [*nearby, *self._along_trace(project, finding), *((host, 1, 1) for host in self._request.hosts)]
        if not self._move(finding.code, _moved_text(outcome, finding), spots):
            line = f"{outcome.shown(place.path)}:{place.line}:{place.column}: {finding.code} {_text(finding)}"
            self.answer.unplaced.append(printable(line))

    def _place_at_tests(self, project: Project, finding: Finding) -> None:
        def is_shown(place: Place) -> bool:
            file = self._name(project, place.path)
            return file is not None and self._shows(file, place.line, finding.code)

        for moved in in_view(finding, is_shown):
            self._report_at(project, moved)

    def _report_at(self, project: Project, finding: Finding) -> None:
        if file := self._name(project, finding.place.path):
            self._report(file, finding.place.line, finding.place.column, finding.code, _text(finding))

    def _along_trace(self, project: Project, finding: Finding) -> list[tuple[str, int, int]]:
        places = (step.place for step in reversed(finding.trace))
        return [(file, place.line, place.column) for place in places if (file := self._name(project, place.path))]

    def _move(self, code: str, text: str, spots: list[tuple[str, int, int]]) -> bool:
        """Reports at the first spot that flake8 will show, or on the nearest line to it that no `noqa` covers."""
        for file, wanted, column in spots:
            source = self._source(file)
            count = max(len(source.lines), 1) if source else 0
            for line in sorted(range(1, count + 1), key=lambda number: abs(number - wanted)):
                if self._shows(file, line, code):
                    self._report(file, line, column if line == wanted else 1, code, text)
                    return True
        return False

    def _report(self, file: str, line: int, column: int, code: str, text: str) -> None:
        source = self._source(file)
        report = code, line, column - 1, printable(text), (source.line(line) if source else "") + "\n"
        if report not in self.answer.reports[file]:
            self.answer.reports[file].append(report)

    def _name(self, project: Project, path: str) -> str | None:
        return self._names.get(os.path.normpath(os.path.join(project.root, path)))

    def _shows(self, file: str, line: int, code: str) -> bool:
        source = self._source(file)
        return source is not None and not ((noqa := noqa_at(source, line)) and noqa.silences(code))

    def _source(self, file: str) -> PythonFile | None:
        """None if flake8 keeps the file from its plugins."""
        if file not in self._visible:
            buffers = self._request.buffers
            try:
                source = PythonFile(_encode(buffers[file]) if file in buffers else read_file(file), file)
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    ast.parse("".join(source.lines))
                self._visible[file] = None if file_directives(source) else source
            except (Unreadable, SyntaxError, ValueError, RecursionError, MemoryError):
                self._visible[file] = None
        return self._visible[file]


def _scopes(request: Request, placer: Placer) -> Iterator[Scope]:
    paths = []
    for path in request.paths:
        if path in request.buffers:
            yield from _buffer_scope(Path(path), _encode(request.buffers[path]), placer)
        elif not os.path.lexists(path):
            placer.fail(f"{shown(Path(path))} doesn't exist, so it wasn't checked")
        elif os.path.isdir(path) or not is_left_out(Path(path)):
            paths.append(Path(path))
    yield from find_scopes(paths)


def _buffer_scope(file: Path, data: bytes, placer: Placer) -> Iterator[Scope]:
    """Lays an editor's buffer over its file, which may never have been saved."""
    if file == Path.cwd() / "stdin":  # Without a name it belongs to no project, and is checked alone.
        root = find_root(Path.cwd())
        settings = replace(load_settings(root), baseline=None)
        placer.alias(root / _UNNAMED_BUFFER, str(file))
        project = Project(root, settings, (_UNNAMED_BUFFER,), overlay={_UNNAMED_BUFFER: data})
        yield Scope(project, frozenset({_UNNAMED_BUFFER}))
    elif not is_left_out(file):
        project = load_project(next(path for path in (file, *file.parents) if os.path.lexists(path)))
        path = locate(file).relative_to(project.root).as_posix()
        path = project.links.get(path, path)
        files = tuple(sorted({*project.files, path}))
        yield Scope(replace(project, files=files, overlay={path: data}), frozenset({path}))


def _encode(text: str) -> bytes:
    """flake8 has decoded the buffer, and the analysis will follow its coding cookie again."""
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(text.encode(errors="replace")).readline)
    except SyntaxError:
        encoding = "utf-8"
    return text.encode(encoding.removesuffix("-sig"), "replace")


def _text(finding: Finding) -> str:
    return f"{finding.message.removesuffix('.')}. {finding.remedy}".rstrip()


def _moved_text(outcome: Outcome, finding: Finding) -> str:
    return f"in {outcome.shown(finding.place.path)}, line {finding.place.line}: {_text(finding)}"
