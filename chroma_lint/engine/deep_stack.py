"""The interpreter recurses as deeply as the code that it follows, so it runs on a stack of its own."""

from __future__ import annotations

import gc
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Result = TypeVar("Result")
STACK_BYTES = 1024 * 1024 * 1024 if sys.platform != "win32" else 255 * 1024 * 1024
MAX_FRAMES = STACK_BYTES // 6000
# Nearly all that an analysis allocates lives to its end, so collecting often only costs time.
_YOUNG_OBJECTS = 2_500_000


def on_deep_stack(work: Callable[[], Result]) -> Result:
    result: Future[Result] = Future()

    def run() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    # One huge frame makes CPython allocate a chunk that all later frames fit in. Otherwise it maps and unmaps small
    # chunks whenever the depth changes, which costs an eighth of the time.
    run.__code__ = run.__code__.replace(co_stacksize=2**22 + 1)
    limit, thresholds, size = sys.getrecursionlimit(), gc.get_threshold(), threading.stack_size(STACK_BYTES)
    try:
        sys.setrecursionlimit(max(limit, MAX_FRAMES))
        gc.set_threshold(_YOUNG_OBJECTS, 20, 100)
        thread = threading.Thread(target=run, daemon=True)
        thread.start()
    finally:
        threading.stack_size(size)
    # Ctrl-C ends the wait; the thread, a daemon, keeps its limits until the process goes.
    thread.join()
    sys.setrecursionlimit(limit)
    age_everything()
    gc.set_threshold(*thresholds)
    return result.result()


def age_everything() -> None:
    """Otherwise the next collection would go through all that the analysis has made."""
    if not gc.get_freeze_count():
        gc.freeze()
        gc.unfreeze()
