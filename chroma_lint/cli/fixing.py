"""`--fix` and `--diff`."""

from __future__ import annotations

import hashlib
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from chroma_lint.check import Options
from chroma_lint.cli.terminal import output_style, progress_line, tell
from chroma_lint.project.config import shown
from chroma_lint.project.disk import read_file, write_atomically
from chroma_lint.project.tables import CannotCheck
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.report.outcome import Outcome
from chroma_lint.report.style import counted
from chroma_lint.report.text import location

_DIFF_LOOKS = {"+": "green", "-": "red", "@": "cyan"}


@dataclass(frozen=True)
class Edit:
    file: Path
    before: bytes | None
    after: bytes


def apply_fixes(outcomes: Sequence[Outcome], options: Options) -> list[Outcome] | None:
    """Writes all the edits or none. Returns the outcomes after them, unless that takes another check."""
    edits, fixed, remarks, after = _plan(outcomes, options)
    written: list[Edit] = []
    try:
        for edit in edits:
            if edit.before is not None and not os.access(edit.file, os.W_OK):
                raise PermissionError(0, "it is read-only")
            edit.file.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(edit.file, edit.after)
            written.append(edit)
    except BaseException as error:
        _undo(written)
        if isinstance(error, OSError):
            raise CannotCheck(f"{shown(edit.file)}: can't write it, so nothing was fixed: {error.strerror}") from error
        raise
    files = f": {', '.join(shown(edit.file) for edit in edits)}" if edits else ""
    for line in (f"Fixed {counted(fixed, 'finding')}{files}.", *remarks):
        tell(line)
    # The tests of one project may reach into another.
    return None if edits and outcomes[1:] else after


def print_fixes(outcomes: Sequence[Outcome], options: Options) -> None:
    from chroma_lint.report.diff import unified_diff

    edits, fixed, remarks, _ = _plan(outcomes, options)
    patch = b"".join(unified_diff(shown(edit.file), edit.before, edit.after) for edit in edits)
    if sys.stdout.isatty():
        style = output_style()
        for line in patch.splitlines():
            text = line.decode(errors="backslashreplace").expandtabs(4)
            print(style(text, _DIFF_LOOKS.get(text[:1])))
    else:
        sys.stdout.buffer.write(patch)
    sys.stdout.flush()
    for remark in (f"--fix would fix {counted(fixed, 'finding')}.", *remarks):
        tell(remark)


def _plan(outcomes: Sequence[Outcome], options: Options) -> tuple[list[Edit], int, list[str], list[Outcome]]:
    """The edits, how many findings they fix, what the user still has to know, and the outcomes after them."""
    from chroma_lint.fixes.plan import plan_fixes

    edits: list[Edit] = []
    fixed, remarks, after = 0, [], []
    for outcome in outcomes:
        with progress_line() as progress:
            plan = plan_fixes(outcome, replace(options, progress=progress))
        edits += _edits(outcome, plan.edits)
        fixed += len(plan.fixed)
        remarks += [f"Not fixed: {location(outcome, f.place)}: {f.code}: {why}" for f, why in plan.declined]
        remarks += [f"Note: {note}" for note in plan.notes]
        after.append(plan.outcome)
    return edits, fixed, remarks, after


def _edits(outcome: Outcome, contents: dict[str, bytes]) -> Iterator[Edit]:
    for path, after in sorted(contents.items()):
        file = outcome.project.root / path
        try:
            before = read_file(file) if os.path.lexists(file) else None
        except Unreadable as error:
            raise CannotCheck(f"{shown(file)}: can't read it, so nothing was fixed: {error.reason}") from error
        analysed = outcome.project.digests.get(path)
        if before is not None and path not in outcome.project.files:
            raise CannotCheck(f"{shown(file)}: a fix needs it, but it is left out of the project. Nothing was fixed.")
        if before is not None and analysed not in (None, hashlib.sha256(before).hexdigest()):
            raise CannotCheck(f"{shown(file)}: it changed during the check, so nothing was fixed. Run --fix again.")
        if before != after:
            yield Edit(file, before, after)


def _undo(edits: list[Edit]) -> None:
    for edit in edits:
        with suppress(OSError):
            if edit.before is None:
                edit.file.unlink()
            else:
                write_atomically(edit.file, edit.before)
