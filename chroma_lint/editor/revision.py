"""All that is known, or being worked out, about one snapshot. The next edit discards it."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Coroutine
from functools import partial
from typing import Any, TypeVar

from chroma_lint.editor.diagnostics import FindingKey
from chroma_lint.editor.edits import FileChanges
from chroma_lint.editor.jobs import Report, check_projects, prove_fix, rehearse
from chroma_lint.editor.rehearsal import Stage
from chroma_lint.editor.snapshot import EditorSnapshot

Result = TypeVar("Result")

PAUSE_SECONDS = 0.1
"""While someone is typing, a further key within this time saves starting an analysis."""


class Revision:
    def __init__(self, snapshot: EditorSnapshot, stage: Stage, *, is_typing: bool) -> None:
        self.snapshot, self._stage = snapshot, stage
        self._tasks: list[asyncio.Task[Any]] = []
        self._fixes: dict[FindingKey, asyncio.Task[FileChanges]] = {}
        self._all_worlds: asyncio.Task[Report] | None = None
        self.report = self.start(self._check(all_worlds=False, pause=PAUSE_SECONDS if is_typing else 0))

    def start(self, work: Coroutine[Any, Any, Result]) -> asyncio.Task[Result]:
        task = asyncio.ensure_future(work)
        self._tasks.append(task)
        return task

    def discard(self) -> None:
        for task in self._tasks:
            task.cancel()

    def report_of_all_worlds(self) -> asyncio.Task[Report]:
        """Only a hover needs it, so diagnostics don't wait for it."""
        self._all_worlds = self._all_worlds or self.start(self._check(all_worlds=True))
        return self._all_worlds

    def fix(self, finding: FindingKey) -> asyncio.Task[FileChanges]:
        if finding not in self._fixes:
            self._fixes[finding] = self.start(self._prove(finding))
        return self._fixes[finding]

    async def _check(self, *, all_worlds: bool, pause: float = 0) -> Report:
        await asyncio.sleep(pause)
        began = time.monotonic()
        try:
            report = await self._stage.run(partial(check_projects, self.snapshot, all_worlds))
            self._stage.note_check(time.monotonic() - began, partial(rehearse, self.snapshot))
            return report
        except Exception as error:
            problem = f"internal error, so nothing was checked: {error}. `chroma-lint check` may say more."
            return Report(problems=dict.fromkeys(self.snapshot.subjects(), problem))

    async def _prove(self, finding: FindingKey) -> FileChanges:
        try:
            return await self._stage.run(partial(prove_fix, self.snapshot, finding))
        except Exception as error:
            return FileChanges(notes=(f"internal error: {error}",))


async def result_of(task: asyncio.Task[Result], seconds: float | None) -> Result | None:
    """None if it takes longer, or if an edit overtakes it. The task goes on for those who ask later."""
    await asyncio.wait([task], timeout=seconds)
    return task.result() if task.done() and not task.cancelled() else None
