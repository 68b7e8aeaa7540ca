"""The stubs and skip guards that may meet."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence

from chroma_lint.engine.codebase import Codebase
from chroma_lint.proof.reach import GUARD, STUB
from chroma_lint.python.plugin import PythonPlugin
from chroma_lint.python.semantics.finder import Finder
from chroma_lint.results import Place

FEW_FILES = 60
"""Up to this many files with stubs or guards are all visited. Beyond it, only those whose names meet."""
_WRITES = re.compile(rb"sys\.modules|meta_path|from sys import")
_LASTING_WRITES = re.compile(
    rb"(?<!monkeypatch\.setitem\()(?<!monkeypatch\.delitem\()(?<! in )sys\.modules(?!\.get)|meta_path|from sys import"
)
_IMITATES = re.compile(r"(stub|fake|mock|shim)[^/]*/")
_SPELT_GUARD = re.compile(rb"""(?:importorskip|find_spec)(?:\(\s*(?:\w+\s*=\s*)?(?:["'](\w+))?|\s+as\b)""")
_TRIED_IMPORT = re.compile(
    rb"(?:try:|suppress\()[^\n]*\n(?:[ \t]+(?![ \t]|from |import |except)[^\n]*\n|\n){0,4}"
    rb"((?:[ \t]+(?:from|import) [^\n]*\n)+)"
)
_IMPORTED = re.compile(rb"^[ \t]+(?:from|import) (\w+)", re.M)
_TRIED_BY_NAME = re.compile(rb"""try:\s+[^\n]*(?:import_module|__import__)\(\s*(?:["'](\w+))?""")
_QUOTED = re.compile(rb"""["'](\w+)[\w.]*["']""")


def stubs_and_guards(codebase: Codebase, is_test_code: Callable[[str], bool]) -> Iterator[tuple[Place, int]]:
    sources = codebase.sources("python")
    tests = [path for path in sources if is_test_code(path)]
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
    dependencies = codebase.shared(Finder).dependencies | codebase.shared(PythonPlugin).packages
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
