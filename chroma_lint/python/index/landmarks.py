"""The tests that may destroy data, or change what later ones find."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence

from chroma_lint.engine.codebase import Codebase
from chroma_lint.proof.reach import DESTRUCTION, FLAG_WRITE, SITES
from chroma_lint.python.index.commands import Commands
from chroma_lint.python.index.loads import ENTERS_BY_URL, PythonLoads
from chroma_lint.results import Place

_DESTROYS = re.compile(rb"(?i:client|chroma|db|store)\w*(\(\))?\.reset\(\)|\.delete_database\(")
_SETS_VARIABLE = re.compile(rb"""environ(?:\[|\.setdefault\()["'](\w+)["'](?:\] *=|,)""")
_CHANGES_VARIABLES = re.compile(
    rb"""env(?<!getenv)(?:iron["']?,[^)]*|iron\.(?:update|setdefault|pop)\([^)]*|iron\[[^\]]*|\([^,)]*)"""
)
_VARIABLE = re.compile(rb"\b[A-Z][A-Z0-9_]+\b")
_ASSIGNS_SETTING = re.compile(rb"\n[ \t]*(\w+)(?:\.\w+)*\.(\w+) *= ")
_SETTING = re.compile(rb"path|dir|host|url|tenant|database|db|persist|chroma|store|backend|mode\b|testing", re.I)
_STOPS_ALL = re.compile(rb"patch\.stopall")
_SPAWNS = re.compile(rb"(?:subprocess|pexpect)\.\w+\(|os\.system\(|create_subprocess")


def landmarks(
    codebase: Codebase, is_test_code: Callable[[str], bool], *, has_sites: bool
) -> Iterator[tuple[Place, int]]:
    sources = codebase.sources("python")
    tests = [path for path in sources if is_test_code(path)]
    moves = _moves(codebase, sources, tests) if has_sites else None
    has_lasting_patches = any(b".start()" in codebase.content(path) for path in tests if path.endswith("conftest.py"))
    for path in tests if has_sites else ():
        if moves is not None and not path.endswith("conftest.py") and b"environ" in codebase.content(path):
            yield from _marks(codebase, path, moves, FLAG_WRITE)
        yield from ((Place(path, line), FLAG_WRITE) for _, line in settings_assigned(codebase, path))
        if has_lasting_patches and not path.endswith("conftest.py"):
            yield from _marks(codebase, path, _STOPS_ALL, FLAG_WRITE)
        if _starts_the_project(codebase, path):
            # The graph can't see into such a child. It may destroy, and that has the test run.
            yield from _marks(codebase, path, _SPAWNS, DESTRUCTION)
        if codebase.shared(PythonLoads).enters_by_url(path):
            yield from _marks(codebase, path, ENTERS_BY_URL, SITES)
        for flag in codebase.settings.flags:
            yield from _marks(codebase, path, re.compile(re.escape(flag).encode()), FLAG_WRITE)
    for path in sources:
        content = codebase.content(path)
        if ((has_sites and b".reset(" in content) or b".delete_database(" in content) and b"hroma" in content:
            yield from _marks(codebase, path, _DESTROYS, DESTRUCTION)


def settings_assigned(codebase: Codebase, path: str) -> Iterator[tuple[str, int]]:
    """The attributes of imported things that a test file assigns and whose names suggest a store, with their lines."""
    content = codebase.content(path)
    for match in _ASSIGNS_SETTING.finditer(content):
        holder = match[1].decode()
        if _SETTING.search(match[2]) and any(name.rpartition(".")[2] == holder for name in codebase.scan(path).imports):
            yield match[2].decode(), _line(content, match.end())


def variables_set(content: bytes) -> frozenset[str]:
    """The environment variables that a test file may change. It errs towards too many."""
    changes = _CHANGES_VARIABLES.findall(content)
    return frozenset(name.decode() for change in changes for name in _VARIABLE.findall(change))


def _moves(codebase: Codebase, sources: Sequence[str], tests: Sequence[str]) -> re.Pattern[bytes] | None:
    """Matches a lasting write to a variable that a conftest sets, and that code which names Chroma reads."""
    conftests = (codebase.content(path) for path in tests if path.endswith("conftest.py"))
    names = {name for content in conftests for name in _SETS_VARIABLE.findall(content)}
    others = set(sources).difference(tests) if names else ()
    readers = [content for content in map(codebase.content, others) if b"hroma" in content]
    read = sorted(name for name in names if any(name in content for content in readers))
    return re.compile(rb"""environ(?:\[|\.pop\()["'](?:%s)["']""" % b"|".join(read)) if read else None


def _starts_the_project(codebase: Codebase, path: str) -> bool:
    loads = codebase.shared(PythonLoads)
    return any(loads.imported(name, path) for name in codebase.shared(Commands).modules_run_by(path))


def _marks(codebase: Codebase, path: str, pattern: re.Pattern[bytes], bit: int) -> Iterator[tuple[Place, int]]:
    content = codebase.content(path)
    return ((Place(path, _line(content, match.start())), bit) for match in pattern.finditer(content))


def _line(content: bytes, offset: int) -> int:
    return (content.count(b"\n", 0, offset) or content.count(b"\r", 0, offset)) + 1
