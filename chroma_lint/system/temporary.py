"""A new temporary directory is empty, and holds only what the run writes until unfollowed code learns of it."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator

from chroma_lint.engine.joins import join, join_paths, may_be_missing
from chroma_lint.engine.journal import journal
from chroma_lint.engine.spelling import spell
from chroma_lint.engine.values import (
    MISSING,
    Cause,
    Const,
    Items,
    Marker,
    Module,
    Obj,
    Text,
    Unknown,
    Value,
    current,
    options,
)
from chroma_lint.system.process import Process

_HANDED_OUT = Marker("HANDED_OUT")
"""The files have a slot `(_HANDED_OUT, path)` for each temporary path that unfollowed code may write at."""
_PATH = re.compile(r"/tmp/%temp\d+[^\s'\"*?]*")
_ROOT = re.compile(r"/tmp/%temp\d+(?=/|$)")
_DEPTH_IN_OBJECTS = 3
_WITHOUT_PATHS = (Unknown, Marker)


def hand_out(
    process: Process, values: Iterable[Value], content: Value, *, overwrites: bool = False, below: bool = False
) -> None:
    """Code that isn't followed gets these values, and may write `content` at each temporary path in them.

    With `overwrites` it may replace a file that is there, and with `below` also those inside a directory.
    """
    with journal.only_looking():
        for path in paths_in(process, values):
            if (_HANDED_OUT, path) not in process.files.slots:
                process.it.heap.write(process.files, (_HANDED_OUT, path), content)
            inside = [each for each in process.files.slots if str(each).startswith(f"{path}/")] if below else []
            for file in (path, *inside) if overwrites else ():
                old = current(dict.get(process.files.slots, file, MISSING))
                if isinstance(content, Unknown) and isinstance(old, (Const, Text)):
                    changed = join_paths([(old, None), (content.derived(), content.cause)], None, content.cause.place)
                    process.it.heap.write(process.files, file, changed)


def _paths_in(values: Iterable[Value]) -> Iterator[str]:
    pending, seen = [(value, 0) for value in values], set()
    for value, depth in pending:
        for option in options(value):
            if type(option) is Const and type(option.value) is not bytes:
                if type(option.value) is str and "%temp" in option.value:
                    yield from _PATH.findall(option.value)
            elif type(option) in (Text, Const):
                yield from _PATH.findall(spell(option))
            elif type(option) in _WITHOUT_PATHS or isinstance(option, Module):
                continue
            elif option not in seen and depth <= _DEPTH_IN_OBJECTS:
                seen.add(option)
                held = option.all() if isinstance(option, Items) else getattr(option, "components", ())
                pending += [(part, depth) for part in held]
                if isinstance(option, Obj) and option.holds_state():
                    pending += [(part, depth + (not option.is_container)) for part in option.slots.values()]


def paths_in(process: Process, values: Iterable[Value]) -> list[str]:
    with journal.only_looking():
        return list(dict.fromkeys(_paths_in(values))) if process.replays.fresh_names else []


def is_any_shared(process: Process, values: Iterable[Value]) -> bool:
    return any(map(process.is_shared_temporary, paths_in(process, values)))


def may_remove(process: Process, paths: Collection[str], cause: Cause) -> None:
    """Code that isn't followed may delete what the run wrote at these paths or below."""
    handed = tuple(f"{path}/" for path in paths)
    if not handed:
        return
    with journal.only_looking():
        for path, content in list(process.files.slots.items()):
            if isinstance(path, str) and f"{path}/".startswith(handed) and not may_be_missing(content):
                process.it.heap.write(process.files, path, join([content, MISSING], cause))


def root_of(path: str) -> str | None:
    """The new temporary directory that holds the path, or is it."""
    found = _ROOT.match(path)
    return found[0] if found else None


def written_unseen(process: Process, path: str) -> Value | None:
    """What unfollowed code may have written, if it got this very path, one above it or one below."""
    for key, content in process.files.slots.items() if root_of(path) else ():
        handed = key[1] if isinstance(key, tuple) else ""
        if root_of(handed) == root_of(path) and (path.startswith(handed) or handed.startswith(f"{path}/")):
            return content
    return None


def is_private(process: Process, root: str) -> bool:
    """Whether nothing has told unfollowed code of the directory: no argument, variable or change of directory."""
    handed = (key[1] for key in process.files.slots if isinstance(key, tuple))
    ambient = (
        option for value in (process.directory, *process.environment.slots.values()) for option in options(value)
    )
    named = (path for value in ambient if isinstance(value, (Const, Text)) for path in _PATH.findall(spell(value)))
    return root not in map(root_of, (*handed, *named))


def names_in(process: Process, directory: str) -> dict[str, bool]:
    """What the run wrote in a directory, each with whether it is there on every path."""
    found: dict[str, bool] = {}
    for path, content in process.files.slots.items():
        if isinstance(path, str) and path.startswith(f"{directory}/") and current(content) is not MISSING:
            name = path[len(directory) + 1 :].partition("/")[0]
            found[name] = found.get(name, False) or not may_be_missing(content)
    return dict(sorted(found.items()))
