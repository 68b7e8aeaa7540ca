"""A process that has checked the project once. A job that is forked from it finds most files read and decoded."""

from __future__ import annotations

import asyncio
import gc
import math
import multiprocessing
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, cast

from chroma_lint.editor.processes import CONTEXT, JobFailed, Result, end, in_own_process, work
from chroma_lint.project.kept import start_keeping

_SLOW_SECONDS = 0.5
_RENEW_AFTER_SECONDS = 120
"""By then the files may have changed a lot. An old rehearsal saves less time, but changes no result."""


class Rehearsed:
    """It ends once nothing refers to it, and its jobs are done."""

    def __init__(self, rehearse: Callable[[], object]) -> None:
        self._orders, theirs = CONTEXT.Pipe()
        with theirs:
            CONTEXT.Process(target=_serve, args=(rehearse, theirs), daemon=True).start()

    @property
    def is_ready(self) -> bool:
        """It sends one message when it is, which is never taken."""
        return bool(self._orders.poll())

    async def run(self, job: Callable[[], Result]) -> Result:
        """Like `in_own_process`, which it falls back on if the process has gone."""
        (receiver, sender), (their_line, lifeline) = CONTEXT.Pipe(duplex=False), CONTEXT.Pipe(duplex=False)
        with lifeline:  # Closing it ends the job.
            try:
                with sender, their_line:
                    self._orders.send((job, sender, their_line))
            except OSError:
                return await in_own_process(job)
            result: Result = await asyncio.to_thread(_answer_from, receiver)
        return result


class Stage:
    """Where the server's jobs start: from the latest rehearsal that is ready, if checks are slow enough to have one."""

    def __init__(self) -> None:
        self._ready: Rehearsed | None = None
        self._next: Rehearsed | None = None
        self._last_began = -math.inf

    def run(self, job: Callable[[], Result]) -> Awaitable[Result]:
        if self._next is not None and self._next.is_ready:
            self._ready, self._next = self._next, None
        return in_own_process(job) if self._ready is None else self._ready.run(job)

    def note_check(self, seconds: float, rehearse: Callable[[], object]) -> None:
        is_due = self._next is None and time.monotonic() - self._last_began > _RENEW_AFTER_SECONDS
        if is_due and seconds > _SLOW_SECONDS and sys.platform != "win32":
            self._next, self._last_began = Rehearsed(rehearse), time.monotonic()


def _answer_from(receiver: Connection) -> Any:
    with receiver:
        try:
            answer = receiver.recv()
        except (EOFError, OSError):
            raise JobFailed("the analysis ended without an answer") from None
    if isinstance(answer, JobFailed):
        raise answer
    return answer


def _serve(rehearse: Callable[[], object], orders: Connection) -> None:
    multiprocessing.current_process().daemon = False  # Or else it could have no children.
    start_keeping()
    rehearse()
    gc.collect()
    gc.freeze()
    forking: Any = multiprocessing.get_context("fork")
    running: dict[Connection, BaseProcess] = {}
    with suppress(OSError):
        orders.send(None)
    while lines := [each for each in (*running, orders) if not each.closed]:
        for line in cast(list[Connection], wait(lines)):
            if line is not orders:
                end(process := running.pop(line))
                process.join()
                continue
            try:
                job, sender, lifeline = orders.recv()
            except (EOFError, OSError):
                orders.close()
                continue
            with sender:
                running[lifeline] = forking.Process(target=work, args=(job, sender))
                running[lifeline].start()
