"""The server's slow work. Each job is a function of a snapshot, and runs in a process of its own."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from chroma_lint.check import Options, as_analysed, check_scope
from chroma_lint.chroma.relevance import may_have_findings
from chroma_lint.editor.diagnostics import FindingKey, Notice, notices
from chroma_lint.editor.edits import FileChanges, changes_for
from chroma_lint.editor.hovers import SiteHover, hovers
from chroma_lint.editor.snapshot import EditorSnapshot, as_shown, root_of
from chroma_lint.editor.watching import Stamp, code_of, settings_above, stamps
from chroma_lint.project.cache import store_for
from chroma_lint.project.tables import CannotCheck


@dataclass
class Report:
    notices: list[Notice] = field(default_factory=list)
    hovers: list[SiteHover] = field(default_factory=list)
    problems: dict[Path, str] = field(default_factory=dict)
    """For a subject that wasn't checked, or not in full, the reason."""
    watched: dict[str, Stamp] = field(default_factory=dict)
    """What the report depends on, as it was on disk."""


def check_projects(snapshot: EditorSnapshot, all_worlds: bool = False) -> Report:
    report = Report()
    projects: dict[Path, list[Path]] = {}
    for subject in snapshot.subjects():
        report.watched |= stamps(settings_above(subject))
        try:
            if root := root_of(subject):
                projects.setdefault(root, []).append(subject)
        except CannotCheck as error:
            report.problems[subject] = _not_checked(error)
    for root, subjects in projects.items():
        try:
            problem = _check(
                root, snapshot, Options(all_worlds=all_worlds, every_test_in=snapshot.open_paths(root)), report
            )
        except Exception as error:
            problem = _not_checked(error)
        report.problems |= dict.fromkeys(subjects, problem) if problem else {}
    return report


def rehearse(snapshot: EditorSnapshot) -> None:
    """Goes through the analysis that an edit of the open files would cause."""
    from chroma_lint.analysis import analyse  # Slow to import, and the server itself does without.

    snapshot = replace(snapshot, buffers=tuple(replace(each, text=f"{each.text}\n") for each in snapshot.buffers))
    with suppress(Exception):  # The check itself reports whatever is wrong.
        for root in filter(None, set(map(root_of, snapshot.subjects()))):
            project = as_analysed(snapshot.scope_of(root).project, Options())
            if (store := store_for(root)) is not None and may_have_findings(project):
                analyse(project, asked_for=snapshot.open_paths(root), store=store, jobs=1)


def prove_fix(snapshot: EditorSnapshot, key: FindingKey) -> FileChanges:
    from chroma_lint.fixes.plan import plan_fixes  # Slow to import, and the server itself does without.

    os.chdir(key.root)
    options = Options(every_test_in=snapshot.open_paths(key.root))
    outcome = check_scope(snapshot.scope_of(key.root), options)
    wanted = tuple(
        each for each in outcome.findings if FindingKey(key.root, each.code, each.place, each.subject) == key
    )
    plan = plan_fixes(replace(outcome, findings=wanted), options)
    if not plan.fixed:
        return FileChanges(notes=tuple(reason for _, reason in plan.declined))
    contents = {key.root / path: as_shown(path, data) for path, data in plan.edits.items()}
    return FileChanges(changes_for(contents, snapshot), plan.notes)


def _check(root: Path, snapshot: EditorSnapshot, options: Options, report: Report) -> str | None:
    os.chdir(root)  # Messages name files from here.
    scope = snapshot.scope_of(root)
    baseline = [root / name] if (name := scope.project.settings.baseline) else []
    report.watched |= stamps([*code_of(scope.project), *baseline])
    outcome = check_scope(scope, options)
    read = (os.path.join(root, path) for path in outcome.project.digests)
    report.watched |= stamps([path for path in (*read, str(outcome.baseline.file)) if path not in report.watched])
    report.notices += notices(outcome, snapshot)
    report.hovers += hovers(outcome, snapshot)
    if outcome.internal_errors:
        return "an internal error left part of the project unchecked. `chroma-lint check` says more."
    return None


def _not_checked(error: Exception) -> str:
    if isinstance(error, (CannotCheck, OSError)):
        return f"nothing was checked: {error}"
    return f"internal error, so nothing was checked: {error!r}. `chroma-lint check` may say more."
