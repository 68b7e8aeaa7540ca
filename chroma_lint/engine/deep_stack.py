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
_SPARE_BLOCKS = 5_000_000
_blocks_in_use = 0
"""After the last collection of what earlier analyses left."""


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


def free_earlier_analyses() -> None:
    """The collector never comes back by itself to what `age_everything` has moved."""
    global _blocks_in_use
    if sys.getallocatedblocks() > 2 * _blocks_in_use + _SPARE_BLOCKS:
        gc.collect()
        _blocks_in_use = sys.getallocatedblocks()


def age_everything() -> None:
    """Otherwise the next collection would go through all that the analysis has made."""
    if not gc.get_freeze_count():
        gc.freeze()
        gc.unfreeze()
