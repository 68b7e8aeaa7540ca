"""The baseline: findings that a team has put off. Each entry admits one, with the harm that its tests did."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Set
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

from chroma_lint.project.config import shown
from chroma_lint.project.data_files import read_json, read_text
from chroma_lint.project.discovery import find_root, shared_directories
from chroma_lint.project.disk import read_file, write_atomically
from chroma_lint.project.scope import Scope, is_within
from chroma_lint.project.tables import CannotCheck
from chroma_lint.project.tree import Project
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.report.at_tests import at_test
from chroma_lint.report.harm import Harm, harms_of, not_admitted
from chroma_lint.report.identity import Identity, identify
from chroma_lint.report.sources import Sources
from chroma_lint.results import HARMFUL, Finding, Place, Visit

DEFAULT_NAME = "chroma-lint-baseline.json"
VERSION = 2

_IDENTITY_KEYS = {field.name for field in fields(Identity)}
_ABOUT_DATA = ("CHR001", "CHR002", "CHR003", "CHR005", "CHR006")
"""The findings behind which a test can write or delete."""
_FURTHER_HARM = (
    "The baseline doesn't admit this. Point the test at a temporary directory, or mock the client. "
    "To accept the harm, run `chroma-lint check --write-baseline`."
)
_UNFINISHED = (
    "The baseline doesn't admit a further test that may write or delete there. Mock the client, or the code that can't "
    "be followed. If the test is harmless, add a `noqa` here, or run `chroma-lint check --write-baseline`."
)


@dataclass(frozen=True)
class Entry:
    identity: Identity
    admits: tuple[Harm, ...] | None
    """None admits whatever any test does, as every entry of version 1 did."""
    line: int = 1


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

    @property
    def admits_any_test(self) -> bool:
        return any(entry.admits is None and entry.identity.code in _ABOUT_DATA for entry in self.entries)

    def identify(self, finding: Finding, sources: Sources) -> Identity:
        return identify(finding, sources, self.prefix + finding.place.path)


@dataclass(frozen=True)
class Matched:
    new: list[Finding]
    """Also one at each test that does more harm than an entry admits."""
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
    admits = _admits_by_key(baseline.entries)
    new, admitted = [], []
    for finding in findings:
        key = baseline.identify(finding, sources).key if spare else ()
        if entries := spare.get(key):
            entries.pop(0)
            admitted.append(finding)
            if (harms := admits[key]) is not None:
                new += _further_harm(finding, harms, sources)
        elif key not in spare:
            new.append(finding)
        else:
            twin = " (the baseline holds fewer such calls than there are here; any of them may be the new one)"
            new.append(replace(finding, message=finding.message + twin))
    return Matched(new, admitted, [_stale(baseline, entry) for entries in spare.values() for entry in entries])


def _admits_by_key(entries: Iterable[Entry]) -> dict[tuple[str, ...], set[Harm] | None]:
    """Identical calls in one function can't be told apart, so their entries admit each other's tests."""
    admits: dict[tuple[str, ...], set[Harm] | None] = {}
    for entry in entries:
        earlier = admits.get(entry.identity.key, set())
        admits[entry.identity.key] = None if earlier is None or entry.admits is None else earlier.union(entry.admits)
    return admits


def _further_harm(finding: Finding, admitted: Iterable[Harm], sources: Sources) -> list[Finding]:
    harms = harms_of(finding, sources)
    further: dict[Place, Finding] = {}
    told: set[str] = set()
    for harm in not_admitted(harms, admitted, sources):
        visits = harms[harm]
        if visits[0].entry not in told:
            told.add(visits[0].entry)
            remedy = _FURTHER_HARM if harm.access in HARMFUL else _UNFINISHED
            narrowed = replace(finding, visits=tuple(visits), remedy=remedy)
            further.setdefault(visits[0].places[0], at_test(narrowed, visits[0], visits[0].places[0]))
    return list(further.values())


def record(baseline: Baseline, findings: Iterable[Finding], sources: Sources, scope: Scope, codes: Set[str]) -> int:
    """Rewrites what the scope and the codes cover, keeps the rest, and returns how many findings that were."""
    # Read again: another project may share the file.
    current = read_entries(baseline.file) if os.path.lexists(baseline.file) else ()
    kept = [
        entry
        for entry in current
        if (path := baseline.own_path(entry)) is None or not scope.covers(path) or entry.identity.code not in codes
    ]
    written = []
    for finding in (finding for finding in findings if finding.code in codes):
        identity, harms = baseline.identify(finding, sources), harms_of(finding, sources)
        if scope.covers(finding.place.path):
            written.append(Entry(identity, tuple(harms)))
        elif _is_about(scope, finding.visits):
            old = next((entry for entry in kept if entry.identity.key == identity.key), None)
            if old is not None and old.admits is None:
                continue
            admits = {harm.by: harm for harm in old.admits or ()} if old else {}
            admits |= {harm.by: harm for harm, visits in harms.items() if _is_about(scope, visits)}
            written.append(Entry(identity, tuple(admits.values())))
            kept = [entry for entry in kept if entry is not old]
    _write(baseline, [*kept, *written])
    return len(written)


def _is_about(scope: Scope, visits: Iterable[Visit]) -> bool:
    return any(scope.covers(place.path) for visit in visits for place in visit.places)


def _row(entry: Entry) -> dict[str, object]:
    row: dict[str, object] = {key: text for key, text in asdict(entry.identity).items() if text}
    if entry.admits is not None and entry.identity.code in _ABOUT_DATA:
        row["admits"] = {harm.by: _spelt(harm) for harm in sorted(entry.admits)}
    return row


def _spelt(harm: Harm) -> str:
    return " ".join(filter(None, (harm.access, harm.calls, f"({harm.tests} tests)" if harm.tests > 1 else "")))


def _write(baseline: Baseline, entries: Iterable[Entry]) -> None:
    rows = [_row(entry) for entry in sorted(entries, key=lambda entry: entry.identity)]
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
            f"{shown(file)}: this baseline has version {version}, and this chroma-lint reads up to {VERSION}. "
            "Upgrade chroma-lint."
        )
    if version not in (1, VERSION) or not isinstance(document.get("findings"), list):
        raise _damaged(file, "it needs a `version` and a list of `findings`")
    text = read_text(data)
    lines = [number for number, line in enumerate(text.split("\n"), 1) for _ in re.findall(r'"path"\s*:', line)]
    entries = []
    for index, row in enumerate(document["findings"]):
        try:
            entries.append(_entry(row, lines[index] if index < len(lines) else 1))
        except ValueError as error:
            raise _damaged(file, f"entry {index + 1} {error}") from error
    return tuple(entries)


def _entry(row: object, line: int) -> Entry:
    texts = dict(row) if isinstance(row, dict) else {}
    admits = texts.pop("admits", None)
    if not {"path", "code"} <= texts.keys() <= _IDENTITY_KEYS or not all(isinstance(t, str) for t in texts.values()):
        raise ValueError("needs a `path` and a `code`, and may have a `scope`, `source` and `subject`, all strings")
    if admits is None:
        return Entry(Identity(**texts), None, line)
    if not isinstance(admits, dict):
        raise ValueError("needs an object of tests in `admits`")
    return Entry(Identity(**texts), tuple(_harm(by, text) for by, text in admits.items()), line)


def _harm(by: str, text: object) -> Harm:
    found = re.fullmatch(r"(writes|delegates|deletes|unknown)(?: (\w+))?(?: \((\d{1,9}) tests\))?", str(text))
    if found is None:
        raise ValueError(f"must say `writes`, `delegates`, `deletes` or `unknown` for {by}")
    access: Any = found[1]
    return Harm(by, access, found[2] or "", int(found[3] or 1))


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
