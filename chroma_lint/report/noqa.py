"""`noqa` comments, read as flake8 reads them. In JavaScript, `//` stands for `#`."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from chroma_lint.project.tree import Project
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.report.sources import PythonFile, SourceFile, Sources
from chroma_lint.results import Finding, Place
from chroma_lint.rules.catalog import RULES

_MAY_NAME_OUR_CODE = re.compile(rb"noqa[^\n]*CHR", re.IGNORECASE)
_MEANT_FOR_US = re.compile(r"noqa[:\s]*(?-i:(CHR\d*))\b", re.IGNORECASE)


@dataclass(frozen=True)
class Noqa:
    place: Place
    codes: tuple[str, ...] | None
    """Codes or starts of codes. None silences everything."""

    def silences(self, code: str) -> bool:
        return self.codes is None or code.startswith(self.codes)


def files_with_noqa(project: Project) -> tuple[str, ...]:
    """The source files that may hold a `noqa` for one of our codes."""
    found = []
    for path in project.files:
        if project.is_source(path):
            with suppress(Unreadable):
                data = project.read(path)
                if b"CHR" in data and _MAY_NAME_OUR_CODE.search(data):
                    found.append(path)
    return tuple(found)


def is_silenced(source: SourceFile, line: int, code: str) -> bool:
    return any(noqa and noqa.silences(code) for noqa in (noqa_at(source, line), *file_directives(source)))


def file_directives(source: SourceFile) -> list[Noqa]:
    """Each `flake8: noqa` line. flake8 skips the file whatever codes follow, but only those were meant."""
    from flake8.defaults import NOQA_FILE

    if not isinstance(source, PythonFile) or not source.mentions_noqa:
        return []
    return [
        Noqa(Place(source.path, number), tuple(re.findall(r"\b[A-Z]+[0-9]+\b|\bCHR\b", line[match.end() :])) or None)
        for number, line in enumerate(source.lines, 1)
        if (match := NOQA_FILE.match(line))
    ]


def noqa_at(source: SourceFile, line: int) -> Noqa | None:
    """The comment that governs a line: the first one in the lines that count as one with it."""
    if not source.mentions_noqa:
        return None
    for number in source.joined_lines(line):
        if match := _inline(source.comment_mark).search(source.line(number)):
            codes = tuple(match["codes"].replace(",", " ").split()) if match["codes"] else None
            return Noqa(Place(source.path, number, match.start() + 1), codes)
    return None


def unused_noqas(
    sources: Sources, paths: Iterable[str], findings: Iterable[Finding], on: Collection[str]
) -> Iterator[Finding]:
    """Judges the comments in these files against the findings of the rules that are on, and their tests."""
    codes_at: dict[tuple[str, int], set[str]] = {}
    unread = set()
    for finding in findings:
        for place in (finding.place, *(place for visit in finding.visits for place in visit.places)):
            codes_at.setdefault((place.path, place.line), set()).add(finding.code)
        if finding.code == "CHR901":
            unread.add(finding.place.path)
    for path in paths:
        if path in unread or any(noqa.silences("CHR902") for noqa in file_directives(sources[path])):
            continue
        for noqa in _comments(sources[path]):
            lines = sources[path].joined_lines(noqa.place.line)
            found = {code for line in lines for code in codes_at.get((path, line), ())}
            unused = [code for code in _named(noqa, sources[path], found) if _is_unused(code, found, on)]
            # Only its full code silences this rule, or `CHR9` would always excuse itself.
            if unused and "CHR902" not in (noqa.codes or ()):
                yield _unused(noqa, ", ".join(unused), found)


def _comments(source: SourceFile) -> Iterator[Noqa]:
    for number, text in enumerate(source.lines, 1):
        noqa = noqa_at(source, number) if "CHR" in text and "noqa" in text.lower() else None
        if noqa and noqa.place.line == number and source.is_comment(number, noqa.place.column):
            yield noqa


def _named(noqa: Noqa, source: SourceFile, found: Collection[str]) -> Iterable[str]:
    """flake8 takes `noqa: CHR`, and a code without the colon, for a bare `noqa`. Any finding makes those used."""
    if noqa.codes is not None:
        return noqa.codes
    return () if found else _MEANT_FOR_US.findall(source.line(noqa.place.line))


def _is_unused(prefix: str, found: Collection[str], on: Collection[str]) -> bool:
    if not re.fullmatch(r"CHR\d*", prefix) or any(code.startswith(prefix) for code in found):
        return False
    named = [code for code in RULES if code.startswith(prefix)]
    return not named or any(code in on for code in named)  # A rule that is off might have matched.


def _unused(noqa: Noqa, codes: str, found: Collection[str]) -> Finding:
    instead = f"; this line has {', '.join(sorted(found))}" if found else ""
    return Finding(
        "CHR902",
        noqa.place,
        f"the noqa for {codes} matches no finding{instead}",
        f"Remove {codes} from the comment, or move it to the line where the call starts.",
    )


@cache
def _inline(comment_mark: str) -> re.Pattern[str]:
    from flake8.defaults import NOQA_INLINE_REGEXP

    return re.compile(NOQA_INLINE_REGEXP.pattern.replace("#", comment_mark, 1), NOQA_INLINE_REGEXP.flags)
