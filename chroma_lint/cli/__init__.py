"""The `chroma-lint` command."""

from __future__ import annotations

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence

_CANNOT_CHECK = 2
_INTERRUPTED = 130
_PIPE_CLOSED = 141


def main(argv: Sequence[str] | None = None) -> int:
    """Returns 0 if all is clean, 1 for findings, and 2 if the check couldn't be done."""
    atexit.register(gc.freeze)  # Freeing a large analysis on the way out takes seconds.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        return _run(sys.argv[1:] if argv is None else list(argv))
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        _discard_output()
        return _PIPE_CLOSED


def _run(argv: list[str]) -> int:
    # Imported here so that Ctrl-C during start-up is as quiet as later.
    from chroma_lint.cli.arguments import parse_arguments
    from chroma_lint.cli.terminal import tell
    from chroma_lint.project.tables import CannotCheck

    try:
        try:
            arguments = parse_arguments(argv)
            status: int = arguments.run(arguments)
        finally:
            sys.stdout.flush()
        return status
    except BrokenPipeError:
        raise
    except CannotCheck as error:
        tell(f"chroma-lint: {error}")
    except OSError as error:
        tell(f"chroma-lint: {error}")
        _discard_output()
    except Exception as error:
        if os.environ.get("CHROMA_LINT_DEBUG"):
            raise
        tell(f"chroma-lint: internal error, so nothing was checked: {error!r}")
        tell("Please report it, with what a run with CHROMA_LINT_DEBUG=1 prints.")
    return _CANNOT_CHECK


def _discard_output() -> None:
    """Python flushes once more on its way out, and would complain."""
    if sys.__stdout__ is not None and sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.__stdout__.fileno())
