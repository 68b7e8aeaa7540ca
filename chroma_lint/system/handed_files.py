"""The project's files of data, where code that isn't followed is told of one and may rewrite it."""

from __future__ import annotations

from collections.abc import Iterable

from chroma_lint.engine.joins import is_blurred, join_paths
from chroma_lint.engine.journal import journal
from chroma_lint.engine.values import MISSING, Const, Unknown, Value, options, string
from chroma_lint.system import files, machine
from chroma_lint.system.process import Process

_DATA = (".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".env", ".properties", ".txt")


def is_of_data(path: str) -> bool:
    return path.endswith(_DATA) or path.rpartition("/")[2].startswith(".env.")


def may_rewrite(process: Process, values: Iterable[Value], content: Unknown) -> None:
    given = (option for value in values for option in options(value))
    spelt = (string(part) for each in given for part in getattr(each, "components", [each]))
    for name in filter(is_of_data, filter(None, spelt)):
        with journal.only_looking():
            path = string(process.resolve(Const(name))) or ""
            is_there = process.codebase.is_file(machine.in_project(path) or "") or path in process.files.slots
            old = files.read(process, Const(path)) if is_there and machine.in_project(path) else MISSING
        if old is not MISSING and not is_blurred(old):
            changed = join_paths([(old, None), (content.derived(), content.cause)], None, content.cause.place)
            files.write(process, Const(path), changed)
