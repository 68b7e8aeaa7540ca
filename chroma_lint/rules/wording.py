"""Phrases that several rules use."""

from __future__ import annotations

from chroma_lint.chroma.client import short_name
from chroma_lint.chroma.events import Connection

_ACCESS = {
    "deletes": "deletes data there",
    "writes": "writes there",
    "reads": "reads from it",
    "connects": "only connects, as far as can be seen",
}


def call_name(constructor: str) -> str:
    return f"{short_name(constructor)}()"


def _who(connection: Connection) -> str:
    is_file = "::" not in connection.entry and " " not in connection.entry
    return f"loading {connection.entry}" if is_file else connection.entry


def who_gets_there(connection: Connection) -> str:
    if connection.needs:
        verb = "is" if len(connection.needs) == 1 else "are"
        return f"{_who(connection)} gets there if {' and '.join(connection.needs)} {verb} set"
    return f"{_who(connection)} {'gets' if connection.doubt is None else 'may get'} there"


def who_and_what(connection: Connection) -> str:
    """`tests/test_a.py::test_b gets there and writes there`."""
    if _who(connection) != connection.entry:
        return f"{_who(connection)} builds it, and the run {_ACCESS[connection.access]}"
    return f"{connection.entry} builds it and {_ACCESS[connection.access]}"
