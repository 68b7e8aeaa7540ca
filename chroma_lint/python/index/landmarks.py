"""The stubs and skip guards that may meet, and the tests that may change what later ones find."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence

from chroma_lint.engine.codebase import Codebase
from chroma_lint.proof.reach import DESTRUCTION, FLAG_WRITE, GUARD, SITES, STUB
from chroma_lint.python.index.commands import Commands
from chroma_lint.python.index.loads import ENTERS_BY_URL, PythonLoads
from chroma_lint.python.semantics.finder import Finder
from chroma_lint.results import Place

FEW_FILES = 60
"""Up to this many files with stubs or guards are all visited. Beyond it, only those whose names meet."""
_WRITES = re.compile(rb"sys\.modules|meta_path|from sys import")
_LASTING_WRITES = re.compile(
    rb"(?<!monkeypatch\.setitem\()(?<!monkeypatch\.delitem\()(?<! in )sys\.modules(?!\.get)|meta_path|from sys import"
)
_DESTROYS = re.compile(rb"(?i:client|chroma|db|store)\w*(\(\))?\.reset\(\)|\.delete_database\(")
_IMITATES = re.compile(r"(stub|fake|mock|shim)[^/]*/")
_SPELT_GUARD = re.compile(rb"""(?:importorskip|find_spec)(?:\(\s*(?:\w+\s*=\s*)?(?:["'](\w+))?|\s+as\b)""")
_TRIED_IMPORT = re.compile(
    rb"(?:try:|suppress\()[^\n]*\n(?:[ \t]+(?![ \t]|from |import |except)[^\n]*\n|\n){0,4}"
    rb"((?:[ \t]+(?:from|import) [^\n]*\n)+)"
)
_IMPORTED = re.compile(rb"^[ \t]+(?:from|import) (\w+)", re.M)
_TRIED_BY_NAME = re.compile(rb"""try:\s+[^\n]*(?:import_module|__import__)\(\s*(?:["'](\w+))?""")
_SETS_VARIABLE = re.compile(rb"""environ(?:\[|\.setdefault\()["'](\w+)["'](?:\] *=|,)""")
_CHANGES_VARIABLES = re.compile(
    rb"""env(?<!getenv)(?:iron["']?,[^)]*|iron\.(?:update|setdefault|pop)\([^)]*|iron\[[^\]]*|\([^,)]*)"""
)
_VARIABLE = re.compile(rb"\b[A-Z][A-Z0-9_]+\b")
_ASSIGNS_SETTING = re.compile(rb"\n[ \t]*(\w+)(?:\.\w+)*\.(\w+) *= ")
_SETTING = re.compile(rb"path|dir|host|url|tenant|database|db|persist|chroma|store|backend|mode\b|testing", re.I)
_STOPS_ALL = re.compile(rb"patch\.stopall")
_SPAWNS = re.compile(rb"(?:subprocess|pexpect)\.\w+\(|os\.system\(|create_subprocess")
_QUOTED = re.compile(rb"""["'](\w+)[\w.]*["']""")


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

    writers = [path for path in tests if _writes(codebase.content(path))]
    lists_every_stub = "CHR104" in codebase.settings.enable
    guards = {path: found for path in tests if (found := _guards(codebase.content(path)))}
    if not guards and not lists_every_stub:
        return
    guarded = {name for found in guards.values() for name, _ in found}
    imitations = (path for path in sources if is_test_code(path) or _IMITATES.search(path))
    names = {
        (step.removesuffix(".py"), bool(_IMITATES.search(path))) for path in imitations for step in path.split("/")[1:]
    }
    dependencies = codebase.shared(Finder).dependencies | {"chromadb"}
    imitated = {name.encode() for name, is_marked in names if is_marked or name.lower() in dependencies}
    # A guard that doesn't spell its name may be for any dependency, or for any name in its file.
    unspelt = [path for path, found in guards.items() if any(not name or name[:1] == b"%" for name, _ in found)]
    stand_ins = imitated & guarded.union(*(_QUOTED.findall(codebase.content(path)) for path in unspelt))
    stand_ins |= {name for name in imitated if unspelt and name.decode().lower() in dependencies}
    is_tiny = len(sources) < FEW_FILES
    helpers = [path for path in sources if _writes(codebase.content(path))] if is_tiny else writers
    if not helpers and not stand_ins:
        return
    is_small = len(guards) + len(writers) <= FEW_FILES
    stubbed = stand_ins | {b""} | {name for path in writers for name in _QUOTED.findall(codebase.content(path))}
    for path, found in guards.items():
        may_meet_any = is_small and (bool(helpers) or path in unspelt)
        yield from ((Place(path, line), GUARD) for name, line in found if may_meet_any or name in stubbed)
    for path in helpers:
        if is_small or lists_every_stub or not guarded.isdisjoint(_QUOTED.findall(codebase.content(path))):
            # A stub that ends with its test can only meet a guard that the same test runs.
            is_contained = not is_tiny and path not in guards and path.rpartition("/")[2].startswith("test_")
            yield from _marks(codebase, path, _LASTING_WRITES if is_contained else _WRITES, STUB)
    for path in tests if stand_ins and is_small else ():
        yield from _marks(codebase, path, re.compile(rb"sys\.path|syspath_prepend"), STUB)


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


def _writes(content: bytes) -> bool:
    return (
        b"sys.modules" in content
        or b"meta_path" in content
        or (b"from sys import" in content and b"modules" in content)
    )


def _guards(content: bytes) -> Sequence[tuple[bytes, int]]:
    """The top-level name of each guard, empty if it isn't spelt out, with its line."""
    found: list[tuple[bytes, int]] = []
    if b"importorskip" in content or (b"find_spec" in content and b"kip" in content):
        found += [(match[1] or b"", match.start()) for match in _SPELT_GUARD.finditer(content)]
    if (b"kip" in content or b"collect_ignore" in content) and (b"try:" in content or b"suppress(" in content):
        found += [(match[1] or b"", match.start(0)) for match in _TRIED_BY_NAME.finditer(content)]
        text = content.replace(b"\r\n", b" \n").replace(b"\r", b"\n")
        found += [
            (name, match.start()) for match in _TRIED_IMPORT.finditer(text) for name in _IMPORTED.findall(match[1])
        ]
    if (
        not found
        and (b"skipif" in content or b"skipUnless" in content)
        and re.search(rb"HAS_|_AVAILABLE|HAVE_", content)
    ):
        found.append((b"%elsewhere", 0))
    return [(name, _line(content, offset)) for name, offset in found]


def _marks(codebase: Codebase, path: str, pattern: re.Pattern[bytes], bit: int) -> Iterator[tuple[Place, int]]:
    content = codebase.content(path)
    return ((Place(path, _line(content, match.start())), bit) for match in pattern.finditer(content))


def _line(content: bytes, offset: int) -> int:
    return (content.count(b"\n", 0, offset) or content.count(b"\r", 0, offset)) + 1
