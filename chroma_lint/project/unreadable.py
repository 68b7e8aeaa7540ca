"""The error for a file that can't be used."""

from __future__ import annotations


class Unreadable(Exception):
    """A file can't be read or parsed, or is past a limit."""

    def __init__(self, reason: str, line: int = 1) -> None:
        super().__init__(reason)
        self.reason = reason
        self.line = line
