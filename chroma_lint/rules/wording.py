"""Phrases that several rules use."""

from __future__ import annotations

from collections.abc import Iterable

from chroma_lint.chroma.changes import Change
from chroma_lint.chroma.client import short_name
from chroma_lint.chroma.events import Connection
from chroma_lint.chroma.requests import REQUEST
from chroma_lint.chroma.safety import destination_of
from chroma_lint.chroma.textual import IN_TEXT
from chroma_lint.engine.spelling import listed
from chroma_lint.results import severity

_ACCESS = {
    "deletes": "deletes data there",
    "writes": "writes there",
    "reads": "reads from it",
    "connects": "only connects, as far as can be seen",
}


def call_name(constructor: str) -> str:
    return constructor if constructor == IN_TEXT else f"{short_name(constructor)}()"


def _who(entry: str) -> str:
    is_file = "::" not in entry and " " not in entry
    return f"loading {entry}" if is_file else entry


def who_gets_there(connection: Connection) -> str:
    if connection.needs and connection.doubt is not None:  # Otherwise the reason has named them.
        verb = "is" if len(connection.needs) == 1 else "are"
        return f"{_who(connection.entry)} gets there if {listed(connection.needs)} {verb} set"
    return f"{_who(connection.entry)} {'gets' if connection.doubt is None else 'may get'} there"


def who_and_what(connection: Connection, changes: Iterable[Change]) -> str:
    """`tests/test_a.py::test_b builds it and writes there`. A shared client's worst user may be another test."""
    sure = (change for change in changes if change.doubt is None and _same_place(change, connection))
    worst = max(sure, key=lambda change: (severity(change.access), change.entry == connection.entry), default=None)
    builder, builds = _who(connection.entry), "sends" if connection.constructor == REQUEST else "builds"
    if worst is not None and worst.entry != connection.entry:
        return f"{builder} {builds} it, and {_who(worst.entry)} {_ACCESS[worst.access]}"
    if worst is None and builder != connection.entry:
        return f"{builder} {builds} it, and the run {_ACCESS[connection.access]}"
    return f"{builder} {builds} it and {_ACCESS[worst.access if worst else connection.access]}"


def _same_place(change: Change, connection: Connection) -> bool:
    return set(map(destination_of, change.targets)) == set(map(destination_of, connection.targets))
