"""The baseline: findings that a team has put off. Each entry admits exactly one."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path

from chroma_lint.project.config import shown
from chroma_lint.project.data_files import read_json, read_text
from chroma_lint.project.discovery import find_root, shared_directories
from chroma_lint.project.disk import read_file, write_atomically
from chroma_lint.project.scope import is_within
from chroma_lint.project.tables import CannotCheck
from chroma_lint.project.tree import Project
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.report.identity import Identity, identify
from chroma_lint.report.sources import Sources
from chroma_lint.results import Finding, Place

DEFAULT_NAME = "chroma-lint-baseline.json"
VERSION = 1

_ENTRY_KEYS = {field.name for field in fields(Identity)}


@dataclass(frozen=True)
class Entry:
    identity: Identity
    line: int


@dataclass(frozen=True)
class Baseline:
    file: Path
    project: Project
    prefix: str
    """What the file's paths have in front of the project's, when several projects share it."""
    entries: tuple[Entry, ...]

    def own_path(self, entry: Entry) -> str | None:
        """The entry's file relative to the project's root; None if it is another project's."""
        path = entry.identity.path.removeprefix(self.prefix)
        elsewhere = any(is_within(path, subproject) for subproject in self.project.subprojects)
        return path if entry.identity.path.startswith(self.prefix) and not elsewhere else None

    def identify(self, finding: Finding, sources: Sources) -> Identity:
        return identify(finding, sources, self.prefix + finding.place.path)


@dataclass(frozen=True)
class Matched:
    new: list[Finding]
    admitted: list[Finding]
    stale: list[Finding]
    """A CHR902 for each entry that is left over. Its subject is the path of the entry's file."""


def load_baseline(project: Project, chosen: Path | None, *, may_be_missing: bool = False) -> Baseline:
    """The chosen file, else the one in the settings, else the default one if it is there."""
    file = Path(os.path.realpath(chosen or project.root / (project.settings.baseline or DEFAULT_NAME)))
    if os.path.lexists(file):
        entries = read_entries(file)
    elif may_be_missing or not (chosen or project.settings.baseline):
        entries = ()
    else:
        raise CannotCheck(f"{shown(file)}: there is no such baseline. `chroma-lint check --write-baseline` makes it.")
    return Baseline(file, project, _prefix(file, project.root), entries)


def match_baseline(baseline: Baseline, findings: list[Finding], sources: Sources, on: frozenset[str]) -> Matched:
    spare: dict[tuple[str, ...], list[Entry]] = {}
    for entry in baseline.entries:
        if entry.identity.code in on and baseline.own_path(entry) is not None:
            spare.setdefault(entry.identity.key, []).append(entry)
    new, admitted = [], []
    for finding in findings:
        entries = spare.get(baseline.identify(finding, sources).key) if spare else None
        if entries:
            entries.pop(0)
            admitted.append(finding)
        elif entries is None:
            new.append(finding)
        else:
            twin = " (the baseline holds fewer such calls than there are here; any of them may be the new one)"
            new.append(replace(finding, message=finding.message + twin))
    return Matched(new, admitted, [_stale(baseline, entry) for entries in spare.values() for entry in entries])


def write_baseline(baseline: Baseline, identities: Iterable[Identity], judged: Callable[[str, str], bool]) -> None:
    """Replaces the entries whose path and code this run has judged, and keeps all others."""
    # Read again: another project may share the file.
    current = read_entries(baseline.file) if os.path.lexists(baseline.file) else ()
    kept = [
        entry.identity
        for entry in current
        if (path := baseline.own_path(entry)) is None or not judged(path, entry.identity.code)
    ]
    rows = [{key: text for key, text in asdict(identity).items() if text} for identity in sorted([*kept, *identities])]
    text = json.dumps({"version": VERSION, "findings": rows}, indent=2, ensure_ascii=False) + "\n"
    try:
        baseline.file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(baseline.file, text.encode(errors="backslashreplace"))
    except OSError as error:
        raise CannotCheck(f"{shown(baseline.file)}: can't write the baseline: {error.strerror}") from error


def read_entries(file: Path) -> tuple[Entry, ...]:
    try:
        data = read_file(file)
        document = read_json(data)
    except Unreadable as error:
        raise _damaged(file, error.reason) from error
    version = document.get("version") if isinstance(document, dict) else None
    if type(version) is int and version > VERSION:
        raise CannotCheck(
            f"{shown(file)}: this baseline has version {version}, and this chroma-lint reads version {VERSION}. "
            "Upgrade chroma-lint."
        )
    if version != VERSION or not isinstance(document.get("findings"), list):
        raise _damaged(file, "it needs a `version` and a list of `findings`")
    text = read_text(data)
    lines = [number for number, line in enumerate(text.split("\n"), 1) for _ in re.findall(r'"path"\s*:', line)]
    entries = []
    for index, row in enumerate(document["findings"]):
        has_keys = isinstance(row, dict) and {"path", "code"} <= row.keys() <= _ENTRY_KEYS
        if not has_keys or not all(isinstance(value, str) for value in row.values()):
            raise _damaged(file, f"entry {index + 1} needs a `path` and a `code`, and may have only {_optional_keys()}")
        entries.append(Entry(Identity(**row), lines[index] if index < len(lines) else 1))
    return tuple(entries)


def _optional_keys() -> str:
    return ", ".join(f"`{key}`" for key in sorted(_ENTRY_KEYS - {"path", "code"})) + " besides, all strings"


def _damaged(file: Path, reason: str) -> CannotCheck:
    return CannotCheck(
        f"{shown(file)}: can't read the baseline: {reason}. Restore it, or delete it and run --write-baseline."
    )


def _prefix(file: Path, root: Path) -> str:
    if file.is_relative_to(root):
        return ""
    outer = find_root(next(directory for directory in file.parents if os.path.isdir(directory)))
    if outer in root.parents and outer not in shared_directories():
        return root.relative_to(outer).as_posix() + "/"
    return ""


def _stale(baseline: Baseline, entry: Entry) -> Finding:
    identity = entry.identity
    where = identity.path + (f" ({identity.scope})" if identity.scope else "")
    return Finding(
        "CHR902",
        Place(os.path.relpath(baseline.file, baseline.project.root).replace(os.sep, "/"), entry.line),
        f"the baseline's entry for {identity.code} in {where} matches no finding",
        "Delete the entry. `chroma-lint check --write-baseline` does so too, but also records any new finding.",
        subject=baseline.own_path(entry) or "",
    )
