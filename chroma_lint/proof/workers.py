"""Processes that do jobs. Each keeps what it has loaded for the next job."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, Protocol, cast
from weakref import WeakSet

from chroma_lint.engine.deep_stack import on_deep_stack
from chroma_lint.project.tables import CannotCheck

_our_ends = WeakSet[Connection]()
"""Of all pools. A fork has to close them, or another language's workers would never see their pipes end."""


class Performer(Protocol):
    """Where a worker can't be forked, it is pickled."""

    def __call__(self, job: Any) -> Any: ...

    def finish(self) -> None:
        """There are no more jobs."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    def __init__(self, perform: Performer, count: int) -> None:
        context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        self._processes: dict[Connection, BaseProcess] = {}
        for _ in range(count):
            ours, theirs = context.Pipe()
            _our_ends.add(ours)
            inherited = list(_our_ends) if sys.platform == "linux" else []
            process = context.Process(target=_serve, args=(perform, theirs, inherited), daemon=True)
            with warnings.catch_warnings():
                # The only other thread waits for this one, and holds no lock.
                warnings.simplefilter("ignore", DeprecationWarning)
                process.start()
            theirs.close()
            self._processes[ours] = process

    def perform(self, jobs: Sequence[Any]) -> Iterator[tuple[int, Any]]:
        """Gives each job's position with its answer, as they finish."""
        pending, busy = list(enumerate(jobs))[::-1], dict[Connection, int]()
        while pending or busy:
            try:
                for idle in (each for each in self._processes if each not in busy and pending):
                    busy[idle], job = pending.pop()
                    idle.send(job)
                answers = [(each, each.recv()) for each in cast(list[Connection], wait(list(busy)))]
            except (EOFError, OSError):
                raise CannotCheck("a worker process died, perhaps for lack of memory. Try --jobs 1") from None
            for connection, answer in answers:
                if isinstance(answer, Exception):
                    raise answer
                yield busy.pop(connection), answer

    def close(self, *, at_once: bool) -> None:
        for connection, process in self._processes.items():
            connection.close()
            if at_once:
                process.kill()
        for process in self._processes.values():
            process.join()


def _serve(perform: Performer, connection: Connection, inherited: list[Connection]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    for each in inherited:
        each.close()

    def answer() -> None:
        # Once the parent has gone, for whatever reason, the pipe ends and so does this process.
        with suppress(EOFError, OSError):
            while True:
                connection.send(_attempt(perform, connection.recv()))
        perform.finish()

    on_deep_stack(answer)


def _attempt(perform: Callable[[Any], Any], job: Any) -> Any:
    try:
        return perform(job)
    except Exception as error:
        return RuntimeError(f"{type(error).__name__} in a worker: {error}")
