"""Processes that do jobs. Each keeps what it has loaded for the next job."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, Protocol, cast
from weakref import WeakSet

from chroma_lint.engine.deep_stack import on_deep_stack
from chroma_lint.project.tables import CannotCheck

_ASIDE = -1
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
        self._busy: dict[Connection, int] = {}
        """Each with the position of its job."""
        self._answer_aside: Any = None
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
        pending = list(enumerate(jobs))[::-1]
        while pending or any(position != _ASIDE for position in self._busy.values()):
            while pending and len(self._busy) < len(self._processes):
                self._send(*pending.pop())
            yield from self._next_answers()

    def start_aside(self, job: Any) -> None:
        """For one long job, which keeps a worker from the others until it is done."""
        self._send(_ASIDE, job)

    def answer_aside(self) -> Any:
        while self._busy:
            self._next_answers()
        return self._answer_aside

    def _send(self, position: int, job: Any) -> None:
        idle = next(each for each in self._processes if each not in self._busy)
        self._busy[idle] = position
        with _while_all_live():
            idle.send(job)

    def _next_answers(self) -> list[tuple[int, Any]]:
        with _while_all_live():
            ready = cast(list[Connection], wait(list(self._busy)))
            answers = {self._busy.pop(each): each.recv() for each in ready}
        for answer in answers.values():
            if isinstance(answer, Exception):
                raise answer
        self._answer_aside = answers.pop(_ASIDE, self._answer_aside)
        return list(answers.items())

    def close(self, *, at_once: bool) -> None:
        for connection, process in self._processes.items():
            connection.close()
            if at_once or connection in self._busy:
                process.kill()
        for process in self._processes.values():
            process.join()


@contextmanager
def _while_all_live() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError):
        raise CannotCheck("a worker process died, perhaps for lack of memory. Try --jobs 1") from None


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
