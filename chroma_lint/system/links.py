"""The links that a run makes. Through one, a temporary path may lead to a real store."""

from __future__ import annotations

import posixpath
from pathlib import PurePosixPath

from chroma_lint.engine.joins import may_be_missing, present
from chroma_lint.engine.narrowing import lift
from chroma_lint.engine.strings import concatenate, through
from chroma_lint.engine.values import Const, Value, options, string
from chroma_lint.system import machine, temporary
from chroma_lint.system.process import Process

_LINK = "link "
"""Before a path, it gives the key of the link's target among the files."""
_MAX_LINKS = 8


def make(process: Process, path: Value, target: Value) -> None:
    def store(option: Value) -> None:
        temporary.hand_out(process, [option], process.it.unknown("it lies behind a link"))
        if (known := string(option)) is not None:
            absolute = lift(process.it, machine.resolve, target, Const(posixpath.dirname(known)))
            process.it.heap.write(process.files, f"{_LINK}{known}", absolute)

    process.it.for_each(process.resolve(path), store)


def homes_of(process: Process, directory: Value, name: str) -> list[Value]:
    """Where the file of that name in a directory may really lie."""
    if (known := string(directory)) is None:
        return [directory]
    file = Const(f"{known}/{name}")
    return [directory if end is file else through(posixpath.dirname, end) for end in _ends(process, file, _MAX_LINKS)]


def ends_of(process: Process, path: Value) -> list[Value]:
    """Where an absolute path may lead."""
    return _ends(process, path, _MAX_LINKS)


def _ends(process: Process, path: Value, links_left: int) -> list[Value]:
    known = string(path) or ""
    for link in (known, *map(str, PurePosixPath(known).parents)) if known else ():
        if (target := dict.get(process.files.slots, f"{_LINK}{link}")) is not None:
            if not links_left:
                unknown = process.it.unknown("it lies behind too many links", doubtful=True)
                return [concatenate(process.it, [unknown, Const(known[len(link) :])])]
            behind = (concatenate(process.it, [each, Const(known[len(link) :])]) for each in options(present(target)))
            ends = [end for each in behind for end in _ends(process, each, links_left - 1)]
            return [*ends, path] if may_be_missing(target) else ends
    return [path]
