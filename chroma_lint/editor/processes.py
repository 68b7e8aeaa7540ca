"""Runs a job in a process of its own.

So a job can be ended at any point, its memory goes back to the system, and the server outlives its crash.
"""

from __future__ import annotations

import asyncio
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from threading import Lock
from typing import Any, TypeVar

Result = TypeVar("Result")

CONTEXT: Any = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
CONTEXT.set_forkserver_preload(["chroma_lint.editor.preload"])


class JobFailed(Exception):
    """The message says how."""


async def in_own_process(job: Callable[[], Result]) -> Result:
    """Cancelling the call ends the process. The job and its result must pickle."""
    worker = _Worker(job)
    try:
        result: Result = await asyncio.to_thread(worker.run)
        return result
    finally:
        worker.cancel()


class _Worker:
    def __init__(self, job: Callable[[], object]) -> None:
        self._job = job
        self._lock = Lock()
        self._is_cancelled = False
        self._running: BaseProcess | None = None

    def run(self) -> Any:
        receiver, sender = CONTEXT.Pipe(duplex=False)
        process = CONTEXT.Process(target=work, args=(self._job, sender))
        with receiver:
            with sender:
                process.start()
            self._set_running(process)
            try:
                result = receiver.recv()
            except (EOFError, OSError):
                process.join()
                result = JobFailed(f"the analysis ended with status {process.exitcode}")
            finally:
                self.cancel()  # With the answer here, there is no need to wait for it to tidy up.
                self._set_running(None)
                process.join()
        if isinstance(result, JobFailed):
            raise result
        return result

    def cancel(self) -> None:
        with self._lock:
            self._is_cancelled = True
            self._kill()

    def _set_running(self, process: BaseProcess | None) -> None:
        with self._lock:
            self._running = process
            self._kill()

    def _kill(self) -> None:
        if self._is_cancelled and self._running is not None:
            end(self._running)


def end(process: BaseProcess) -> None:
    if sys.platform != "win32" and process.pid is not None:
        with suppress(ProcessLookupError, PermissionError):  # It has ended, or has no group yet.
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()


def work(job: Callable[[], object], sender: Connection) -> None:
    if sys.platform != "win32":
        os.setpgid(0, 0)  # The analysis's own processes end with it.
    try:
        sender.send(job())
    except BrokenPipeError:  # The server has gone.
        return
    except Exception as error:
        sender.send(JobFailed(repr(error)))
