"""What pytest's process and its children tell each other, through two files in a directory."""

from __future__ import annotations

import os
from contextlib import ExitStack, suppress
from json import dumps, loads
from typing import Any, Literal

Topic = Literal["refusal", "connection", "temp directory", "own database"]

_open = open  # Tests mock the built-in one.


class Journal:
    """Once pytest has gone, so has the directory: a child that lives on reads nothing, and is still guarded."""

    def __init__(self, directory: str) -> None:
        self.directory = directory
        self._entries, self._live = (os.path.join(directory, name) for name in ("entries", "live"))

    def write(self, topic: Topic, entry: object) -> None:
        with suppress(OSError), _open(self._entries, "ab", buffering=0) as file:
            file.write(_line(topic, entry))

    def read(self, topic: Topic) -> list[Any]:
        with suppress(OSError), _open(self._entries, "rb") as file:
            return _entries(file.read(), topic)
        return []

    def is_live(self) -> bool:
        """Whether a test that is marked as live is running."""
        with suppress(OSError), _open(self._live, "rb") as file:
            return file.read(1) == b"1"
        return False


class OwnJournal(Journal):
    """pytest's end. Its files stay open, so it works while a test fakes the file system."""

    def __init__(self, directory: str, undo: ExitStack) -> None:
        super().__init__(directory)
        self._writer = undo.enter_context(_open(self._entries, "ab", buffering=0))
        self._reader = undo.enter_context(_open(self._entries, "rb", buffering=0))
        self._switch = undo.enter_context(_open(self._live, "wb", buffering=0))
        self._unfinished_line = b""

    def write(self, topic: Topic, entry: object) -> None:
        self._writer.write(_line(topic, entry))

    def take_refusals(self) -> list[str]:
        """Those since the last call."""
        news = self._unfinished_line + self._reader.readall()
        self._unfinished_line = news.rpartition(b"\n")[2]
        return list(dict.fromkeys(_entries(news, "refusal")))

    def set_live(self, is_live: bool) -> None:
        self._switch.seek(0)
        self._switch.write(b"1" if is_live else b"0")


def _line(topic: Topic, entry: object) -> bytes:
    return f"{topic}\t{dumps(entry)}\n".encode()


def _entries(data: bytes, topic: Topic) -> list[Any]:
    lines = (line.partition(b"\t") for line in data.split(b"\n")[:-1])
    return [loads(entry) for name, _, entry in lines if name == topic.encode()]
