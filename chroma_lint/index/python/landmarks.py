"""The stubs and skip guards that may meet, and the tests that may change the flag."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence

from chroma_lint.index.python.loads import ENTERS_BY_URL, PythonLoads
from chroma_lint.index.reach import DESTRUCTION, FLAG_WRITE, GUARD, SITES, STUB
from chroma_lint.languages.codebase import Codebase
from chroma_lint.languages.python.finder import Finder
from chroma_lint.results import Place

FEW_FILES = 60
"""Up to this many files with stubs or guards are all visited. Beyond it, only those whose names meet."""
_WRITES = re.compile(rb"sys\.modules|meta_path|from sys import")
_DESTROYS = re.compile(rb"(?i:client|chroma|db|store)\w*(\(\))?\.reset\(\)|\.delete_database\(")
_IMITATES = re.compile(r"(stub|fake|mock|shim)[^/]*/")
_SPELT_GUARD = re.compile(rb"""(?:importorskip|find_spec)(?:\(\s*(?:\w+\s*=\s*)?(?:["'](\w+))?|\s+as\b)""")
_TRIED_IMPORT = re.compile(rb"try:[^\n]*\n(?:[ \t]*(?:#[^\n]*)?\n)*((?:[ \t]+(?:from|import) [^\n]*\n)+)")
_IMPORTED = re.compile(rb"^[ \t]+(?:from|import) (\w+)", re.M)
_QUOTED = re.compile(rb"""["'](\w+)[\w.]*["']""")


def landmarks(
    codebase: Codebase, is_test_code: Callable[[str], bool], *, has_sites: bool
) -> Iterator[tuple[Place, int]]:
    sources = codebase.sources("python")
    tests = [path for path in sources if is_test_code(path)]
    for path in tests if has_sites else ():
        if codebase.shared(PythonLoads).enters_by_url(path):
            yield from _marks(codebase, path, ENTERS_BY_URL, SITES)
        for flag in codebase.settings.flags:
            yield from _marks(codebase, path, re.compile(re.escape(flag).encode()), FLAG_WRITE)
    for path in sources if has_sites else ():
        content = codebase.content(path)
        if (b".reset(" in content or b".delete_database(" in content) and b"hroma" in content:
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
    stand_ins = guarded & {name.encode() for name, is_marked in names if is_marked or name.lower() in dependencies}
    is_tiny = len(sources) < FEW_FILES
    helpers = [path for path in sources if _writes(codebase.content(path))] if is_tiny else writers
    if not helpers and not stand_ins:
        return
    is_small = len(guards) + len(writers) <= FEW_FILES
    stubbed = stand_ins | {b""} | {name for path in writers for name in _QUOTED.findall(codebase.content(path))}
    for path, found in guards.items():
        yield from ((Place(path, line), GUARD) for name, line in found if is_small or name in stubbed)
    for path in helpers:
        if is_small or lists_every_stub or not guarded.isdisjoint(_QUOTED.findall(codebase.content(path))):
            yield from _marks(codebase, path, _WRITES, STUB)
    for path in tests if stand_ins and is_small else ():
        yield from _marks(codebase, path, re.compile(rb"sys\.path|syspath_prepend"), STUB)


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
    if (b"kip" in content or b"collect_ignore" in content) and b"try:" in content:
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
