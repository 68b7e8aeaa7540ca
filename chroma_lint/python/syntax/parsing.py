"""The conditions under which the parsers run."""

from __future__ import annotations

import gc
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from chroma_lint.project.unreadable import Unreadable


@contextmanager
def parsing(line: int = 1) -> Iterator[None]:
    """Silences warnings about the user's code, and rests the collector: syntax trees have no cycles."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except (RecursionError, MemoryError):  # the second is how Python's parser reports a full stack
        raise Unreadable("it is nested too deeply to parse", line) from None
    finally:
        if collecting:
            gc.enable()
