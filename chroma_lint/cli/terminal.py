"""What depends on whether a person is watching: colour and progress."""

from __future__ import annotations

import os
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from chroma_lint.report.style import Style, printable

_QUIET_SECONDS = 1.0
_REDRAW_SECONDS = 0.1


def output_style() -> Style:
    is_watched = _is_terminal(sys.stdout.isatty())
    colour = not os.environ.get("NO_COLOR") and (is_watched or os.environ.get("FORCE_COLOR", "") not in ("", "0"))
    return Style(colour, shutil.get_terminal_size().columns if is_watched else None)


def tell(line: str) -> None:
    """Says something beside the report, which may be on its way to another program."""
    print(printable(line), file=sys.stderr)


@contextmanager
def progress_line() -> Iterator[Callable[[str], None] | None]:
    """Shows what a long run is doing, in one line of a terminal that is wiped at the end."""
    if not _is_terminal(sys.stderr.isatty()):
        yield None
        return
    due = time.monotonic() + _QUIET_SECONDS
    drawn = False

    def show(activity: str) -> None:
        nonlocal due, drawn
        if time.monotonic() >= due:
            due, drawn = time.monotonic() + _REDRAW_SECONDS, True
            print(f"\r\x1b[K{printable(activity)[: _columns() - 1]}", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if drawn:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)


def _is_terminal(isatty: bool) -> bool:
    return isatty and os.environ.get("TERM") != "dumb"


def _columns() -> int:
    with suppress(OSError):
        return os.get_terminal_size(sys.stderr.fileno()).columns or 80
    return 80
