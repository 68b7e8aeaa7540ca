"""Finds edits for findings, and keeps those that a check of the edited project proves.

Each round takes the best cure that is left for every finding, and checks them all at once.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple, TypeVar

from chroma_lint.check import Options, check_scope
from chroma_lint.fixes.conventions import find_conventions
from chroma_lint.fixes.cures import Cure, cures_for
from chroma_lint.fixes.document import NoFix
from chroma_lint.fixes.edits import Proposal, clash
from chroma_lint.fixes.proof import (
    Destinations,
    Fault,
    doubts_left,
    moves_production,
    shortfall,
    side_effect,
    snapshot_of,
)
from chroma_lint.fixes.rendering import render
from chroma_lint.fixes.workspace import Workspace
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.report.outcome import Outcome
from chroma_lint.results import Finding

Result = TypeVar("Result")
_MAX_STEPS = 12
"""How many edits one finding may take, each for tests that the analysis before had not shown."""
_STARTS_EMPTY = "The tests only read here, and their new store starts empty. Fill it first."
_STAYS_UNPROVEN = "No test is seen to leak any more, but {} can't be followed to its end, so a CHR002 remains."


@dataclass(frozen=True)
class FixPlan:
    edits: dict[str, bytes]
    """The new content of each file, which need not exist yet."""
    fixed: tuple[Finding, ...]
    declined: tuple[tuple[Finding, str], ...]
    notes: tuple[str, ...]
    """What is left for the user to do."""
    outcome: Outcome
    """That of the edited project."""


class _Attempt(NamedTuple):
    fault: Fault
    finding: Finding
    cure: Cure
    proposal: Proposal


@dataclass(frozen=True)
class _State:
    edits: dict[str, bytes]
    outcome: Outcome
    workspace: Workspace
    made: tuple[_Attempt, ...] = ()


def plan_fixes(outcome: Outcome, options: Options) -> FixPlan:
    """Changes nothing on disk. Findings without a cure are left out."""
    wanted = [finding for finding in outcome.findings if cures_for(finding)]
    if not wanted:
        return FixPlan({}, (), (), (), outcome)
    planner = _Planner(outcome, options)
    start = planner.start.workspace.snapshot
    faults = {finding: start.fault_of(finding) for finding in wanted}
    state = planner.settle(list(dict.fromkeys(faults.values())))
    if unfixed := [
        fault for fault in faults.values() if not fault.code and state.workspace.snapshot.findings_of(fault)
    ]:
        planner.settle_for_less(unfixed)
        state = planner.settle(list(dict.fromkeys(faults.values())))
    remaining = set(map(state.workspace.snapshot.fault_of, state.workspace.snapshot.findings))
    found = set(map(start.fault_of, start.findings))
    # An edit may also cure a finding that has no fix of its own, such as a `reset()` of the same store.
    fixed = [finding for finding in outcome.findings if start.fault_of(finding) in found - remaining]
    declined = tuple((finding, planner.reasons[faults[finding]]) for finding in wanted if finding not in fixed)
    notes = []
    for attempt in state.made:
        if isinstance(key := attempt.fault.where, tuple):
            only_reads = attempt.finding.code == "CHR001" and start.sites[key].access == "reads"
            place = state.workspace.snapshot.sites[key].place
            notes += [f"{place}: {note}" for note in (*attempt.proposal.notes, *[_STARTS_EMPTY] * only_reads)]
    for doubt in doubts_left(start, state.workspace.snapshot, planner.lenient):
        test = min((visit.entry for visit in doubt.visits), key=state.workspace.exists)  # rather than a whole file
        notes.append(f"{doubt.place}: {_STAYS_UNPROVEN.format(test)}")
    return FixPlan(state.edits, tuple(fixed), declined, tuple(dict.fromkeys(notes)), state.outcome)


class _Planner:
    def __init__(self, outcome: Outcome, options: Options) -> None:
        self._options = options
        self._conventions = find_conventions(outcome.project, outcome.analysis.flag_word)
        self._production = cache(self._run_production)
        self.start = self._state({}, outcome)
        self._checked: dict[frozenset[tuple[str, bytes]], _State] = {}
        self._failed: set[tuple[Fault, Cure]] = set()
        self.reasons: dict[Fault, str] = {}
        self.lenient: set[object] = set(self._on_directories())

    def _on_directories(self) -> Iterator[object]:
        """None of their cures makes a client safe for every caller, so the first that stops the leak is the best."""
        snapshot, settings = self.start.workspace.snapshot, self.start.outcome.project.settings
        for finding in () if settings.require_namespace else snapshot.findings:
            if finding.code == "CHR001" and all(leak.destination.kind == "directory" for leak in finding.leaks):
                yield snapshot.fault_of(finding).where

    def settle_for_less(self, faults: Sequence[Fault]) -> None:
        """From now on, an edit may leave these sites unproven for the sake of tests that can't be followed."""
        self.lenient |= {fault.where for fault in faults}
        self._failed = {(fault, cure) for fault, cure in self._failed if fault not in faults}

    def settle(self, faults: Sequence[Fault]) -> _State:
        state, limit = self.start, None
        while attempts := list(self._attempts(state, faults))[:limit]:
            trial, reason = self._try(state, attempts)
            if trial is not None:
                state = trial
            elif reason and attempts[1:]:  # Nothing shows which is to blame.
                limit = len(attempts) // 2
            elif reason:
                self._fail(attempts[0], reason)
                limit = None
        hopeless = [fault for fault in faults if state.workspace.snapshot.findings_of(fault)]
        if any(attempt.fault in hopeless for attempt in state.made):  # Half a fix is not worth its diff.
            return self.settle([fault for fault in faults if fault not in hopeless])
        return state

    def _attempts(self, state: _State, faults: Sequence[Fault]) -> Iterator[_Attempt]:
        """One for each fault that remains, unless its edits would collide with another's."""
        chosen: list[_Attempt] = []
        for fault in faults:
            attempt = self._best(state, fault)
            taken = [edit for each in chosen for edit in each.proposal.edits]
            if attempt and not any(clash(edit, other) for edit in attempt.proposal.edits for other in taken):
                chosen.append(attempt)
                yield attempt

    def _best(self, state: _State, fault: Fault) -> _Attempt | None:
        self.reasons.setdefault(fault, "there is no edit that --fix knows for it")
        if not fault.code and sum(attempt.fault == fault for attempt in state.made) >= _MAX_STEPS:
            self.reasons[fault] = "the tests get there in too many different ways"
            return None
        for finding in state.workspace.snapshot.findings_of(fault)[:1]:
            if not state.workspace.exists(finding.place.path):
                self.reasons[fault] = "the file belongs to a project with settings of its own"
                return None
            for cure in (cure for cure in cures_for(finding) if (fault, cure) not in self._failed):
                proposal, reason = _guarded(partial(cure, state.workspace, finding))
                if proposal is None:
                    self.reasons[fault] = reason
                elif proposal.edits:
                    return _Attempt(fault, finding, cure, proposal)
        return None

    def _try(self, state: _State, attempts: Sequence[_Attempt]) -> tuple[_State | None, str | None]:
        """The new state, or else a reason that isn't any one attempt's. With neither, those at fault are noted."""
        edits = [edit for attempt in attempts for edit in attempt.proposal.edits]
        contents, reason = _guarded(lambda: render(state.workspace, edits))
        if contents is None:
            return None, reason
        # A leak that outlasted one edit lies behind further tests. All are then sought, to save a round for each few.
        is_again = any(made.fault == each.fault for made in state.made for each in attempts)
        trial = self._check(state.edits | contents, every_test=is_again or self._options.every_test)
        before, after = state.workspace.snapshot, trial.workspace.snapshot
        failures = [
            (each, why)
            for each in attempts
            if (why := shortfall(before, after, each.finding, each.proposal.leaks, self.lenient))
        ]
        for attempt, why in failures:
            self._fail(attempt, why)
        if failures:
            return None, None
        if harm := moves_production(before, after, self._production) or side_effect(before, after, self.lenient):
            return None, harm
        return replace(trial, made=(*state.made, *attempts)), None

    def _fail(self, attempt: _Attempt, reason: str) -> None:
        self._failed.add((attempt.fault, attempt.cure))
        self.reasons[attempt.fault] = reason

    def _check(self, edits: dict[str, bytes], *, every_test: bool) -> _State:
        content = frozenset(edits.items())
        if content not in self._checked:
            scope = self.start.outcome.scope
            files = tuple(sorted({*scope.project.files, *edits}))
            project = replace(scope.project, files=files, overlay=scope.project.overlay | edits)
            options = replace(self._showing(len(self._checked) + 1), every_test=every_test, edited=tuple(sorted(edits)))
            self._checked[content] = self._state(edits, check_scope(replace(scope, project=project), options))
        return self._checked[content]

    def _run_production(self) -> Destinations:
        outcome = check_scope(self.start.outcome.scope, replace(self._showing("production"), all_worlds=True))
        return snapshot_of(outcome.analysis).production or {}

    def _showing(self, stage: object) -> Options:
        show = self._options.progress
        return replace(self._options, progress=show and (lambda text: show(f"proving fixes ({stage}): {text}")))

    def _state(self, edits: dict[str, bytes], outcome: Outcome) -> _State:
        workspace = Workspace(outcome.project, snapshot_of(outcome.analysis), self._conventions, self._production)
        return _State(edits, outcome, workspace)


def _guarded(action: Callable[[], Result]) -> tuple[Result | None, str]:
    """The result, or why there is none."""
    try:
        return action(), ""
    except NoFix as reason:
        return None, str(reason)
    except Unreadable as error:
        return None, f"a file that the fix needs can't be read: {error.reason}"
    except RecursionError:
        return None, "the file is nested too deeply to rewrite"
