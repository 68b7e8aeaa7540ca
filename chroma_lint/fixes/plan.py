"""Finds edits for CHR001 and CHR005, and keeps those that an analysis of the edited project proves."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from chroma_lint.analysis import analyse
from chroma_lint.chroma.names import is_test_name
from chroma_lint.fixes.conventions import find_conventions
from chroma_lint.fixes.document import NoFix, open_document
from chroma_lint.fixes.move_client import Move, move_clients
from chroma_lint.fixes.proof import Evidence, SiteKey, index, objection
from chroma_lint.fixes.set_flag import is_test_code, places_for_flag, set_flag
from chroma_lint.fixes.signatures import signature_of
from chroma_lint.project.cache import Store
from chroma_lint.project.tree import Project
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.results import Destination, Finding, Place

_FIXABLE = ("CHR001", "CHR005")
_NEVER_CREATED = "CHR007"


@dataclass(frozen=True)
class FixPlan:
    edits: dict[str, bytes]
    """The new content of each file, which need not exist yet."""
    fixed: tuple[Finding, ...]
    declined: tuple[tuple[Finding, str], ...]
    notes: tuple[str, ...]
    """What is left for the user to do."""


class _Style(NamedTuple):
    uses_constant: bool
    creates_database: bool


# The best first.
_STYLES = (_Style(True, True), _Style(False, True), _Style(False, False))


@dataclass(frozen=True)
class _Draft:
    fixed: tuple[Finding, ...] = ()
    moves: tuple[Move, ...] = ()
    flag_files: frozenset[str] = frozenset()


@dataclass(frozen=True)
class _Trial:
    edits: dict[str, bytes]
    creating: set[Place]
    """The sites, by their place before the edit, that now create their database."""
    evidence: Evidence


def plan_fixes(
    project: Project,
    findings: Sequence[Finding],
    store: Store | None = None,
    progress: Callable[[str], None] | None = None,
) -> FixPlan:
    """Changes nothing on disk. Findings of rules that have no fix are neither fixed nor declined."""
    wanted = [finding for finding in findings if finding.code in _FIXABLE]
    declined = {each: "only Python can be fixed" for each in wanted if not each.place.path.endswith(".py")}
    pending = [finding for finding in wanted if finding not in declined]
    if not pending:
        return FixPlan({}, (), tuple(declined.items()), ())
    planner = _Planner(project, store, progress)
    draft = planner.settle(_Draft(), pending)
    edits, notes = planner.finish(draft)
    declined |= planner.declined
    return FixPlan(edits, draft.fixed, tuple((each, declined[each]) for each in wanted if each in declined), notes)


class _Planner:
    def __init__(self, project: Project, store: Store | None, progress: Callable[[str], None] | None) -> None:
        self._store, self._progress = store, progress
        settings = project.settings
        # This rule is asked only for the notes, unless the user has turned it on.
        self._unheeded = {_NEVER_CREATED} - set(settings.enable)
        self._original = project
        self._project = replace(project, settings=replace(settings, enable=(*settings.enable, *self._unheeded)))
        self._evidence: dict[frozenset[tuple[str, bytes]], Evidence] = {}
        self._before = self._analyse({})
        self._conventions = find_conventions(project, self._before.sites.values(), self._before.flag_word)
        self.declined: dict[Finding, str] = {}

    def settle(self, draft: _Draft, findings: Sequence[Finding]) -> _Draft:
        """Adds the fixes that hold. An analysis is slow, so they are tried together, and in halves if that fails."""
        why = ""
        for style in _STYLES if len(findings) == 1 else _STYLES[:1]:
            try:
                moves = [self._move(finding, style) for finding in findings if finding.code == "CHR001"]
                return self._prove(replace(draft, fixed=(*draft.fixed, *findings), moves=(*draft.moves, *moves)))
            except NoFix as reason:
                why = str(reason)
            except Unreadable as error:
                why = f"a file that the fix needs can't be read: {error.reason}"
            except RecursionError:
                why = "the file is nested too deeply to rewrite"
        if len(findings) == 1:
            self.declined[findings[0]] = why
            return draft
        half = len(findings) // 2
        return self.settle(self.settle(draft, findings[:half]), findings[half:])

    def finish(self, draft: _Draft) -> tuple[dict[str, bytes], tuple[str, ...]]:
        trial = self._trial(draft)
        notes = []
        for finding in draft.fixed:
            key = self._key(finding)
            site = trial.evidence.sites[key]
            is_new = finding.code == "CHR001"
            if is_new and self._before.sites[key].access == "reads":
                notes.append(
                    f"{site.place}: The tests only read here, and their new store starts empty. Fill it first."
                )
            if finding.place in trial.creating or not (is_new or trial.evidence.at(key, _NEVER_CREATED)):
                continue
            real = {each for each in site.worlds["flagged"] if each.kind != "mock"}
            missing = (each for each in real if each.database == self._conventions.database or not is_new)
            notes += [f"{site.place}: {_step_that_remains(each)}" for each in sorted(missing)]
        return trial.edits, tuple(notes)

    def _key(self, finding: Finding) -> SiteKey:
        if finding.place not in self._before.keys:
            raise NoFix("the project changed during the check")
        return self._before.keys[finding.place]

    def _move(self, finding: Finding, style: _Style) -> Move:
        site = self._before.sites[self._key(finding)]
        reached = site.worlds["flagged"]
        only_in_tests = is_test_code(site.place.path) and not site.worlds["production"]
        return Move(
            site.place,
            signature_of(self._project, site),
            "always" if only_in_tests else "constant" if style.uses_constant else "environment",
            # A test that mocks the client must not start to talk to a real store.
            creates_database=style.creates_database and all(each.kind != "mock" for each in reached),
            spares_other_names=any(is_test_name(each.database, self._project.settings.test_names) for each in reached),
        )

    def _prove(self, draft: _Draft) -> _Draft:
        keys = [self._key(finding) for finding in draft.fixed]
        for key in keys:
            draft = self._with_flag(draft, key)
        if reason := objection(self._before, self._trial(draft).evidence, keys, self._unheeded):
            raise NoFix(reason)
        return draft

    def _with_flag(self, draft: _Draft, key: SiteKey) -> _Draft:
        """Sets the flag for one test after another, while some test gets to the site without it."""
        earlier, tried = draft.flag_files, set(draft.flag_files)
        while test := self._bypassing_test(draft, key):
            paths = [path for path in places_for_flag(self._project, test) if path not in tried]
            candidates = (replace(draft, flag_files=draft.flag_files | {path}) for path in paths)
            better = next((each for each in candidates if self._bypassing_test(each, key) != test), None)
            if better is None:
                break
            tried |= better.flag_files
            # A conftest further out may do the work of those added before it.
            for path in sorted(draft.flag_files - earlier):
                fewer = replace(better, flag_files=better.flag_files - {path})
                if self._bypassing_test(fewer, key) == self._bypassing_test(better, key):
                    better = fewer
            draft = better
        return draft

    def _bypassing_test(self, draft: _Draft, key: SiteKey) -> str | None:
        finding = self._trial(draft).evidence.at(key, "CHR005")
        if finding is None:
            return None
        paths = [step.place.path for step in finding.trace if step.place.path.endswith(".py")]
        return next(filter(is_test_code, paths), paths[0] if paths else finding.place.path)

    def _trial(self, draft: _Draft) -> _Trial:
        edits: dict[str, bytes] = {}
        creating: set[Place] = set()
        for path, moves in groupby(sorted(draft.moves, key=lambda move: move.place), lambda move: move.place.path):
            document = open_document(path, self._original.read(path))
            edits[path], places = move_clients(document, list(moves), self._conventions)
            creating |= places
        for path in sorted(draft.flag_files):
            if path in self._project.links:
                raise NoFix(f"the flag belongs in {path}, which is a symbolic link")
            data = edits.get(path) or (self._original.read(path) if path in self._project.files else b"")
            edits[path] = set_flag(path, data, self._conventions)
        return _Trial(edits, creating, self._analyse(edits))

    def _analyse(self, edits: dict[str, bytes]) -> Evidence:
        content = frozenset(edits.items())
        if content not in self._evidence:
            files = tuple(sorted({*self._project.files, *edits}))
            edited = replace(self._project, files=files, overlay=self._project.overlay | edits)
            self._evidence[content] = index(
                analyse(edited, all_worlds=True, store=self._store, progress=self._progress)
            )
        return self._evidence[content]


def _step_that_remains(destination: Destination) -> str:
    store = "the client's store" if "*" in destination.store else destination.store
    where = f"{destination.database!r} in tenant {destination.tenant!r} of {store}"
    is_fixed_name = "*" not in destination.tenant + destination.database
    step = f"Before the tests run, create {where}" if is_fixed_name else f"Have the tests create {where} as they start"
    return f"Chroma never creates a database by itself. {step}, or use `pytest --chroma-isolate`."
