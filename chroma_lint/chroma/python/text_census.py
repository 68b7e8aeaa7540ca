"""Clients that are only in text. The string that holds one, or names its file, counts as a site if a test may run it.

It shows only where a run leaves it open. Text that is followed gives sites of its own.
"""

from __future__ import annotations

import keyword
import re
from collections.abc import Collection, Iterator
from functools import cache

from chroma_lint.chroma.python.symbols import NAMED_CLIENT, head_of
from chroma_lint.chroma.textual import REST_PATHS, SENDERS
from chroma_lint.engine.codebase import Codebase
from chroma_lint.project.tree import DOCUMENTS
from chroma_lint.python.index.texts import SiteInText, Texts
from chroma_lint.results import Place

_IMPORT = re.compile(r"""(?m)(?:^|[;"'])[ \t]*(?:import|from) +(?:[\w.]+(?: as \w+)?, *)*(\w*chroma\w*)""")
_KEYWORD = rf"(?:{'|'.join(keyword.kwlist)}|new)\b"
_LOOK_BACK = 200
_PROSE_BEFORE = re.compile(rf"(?:`|\b(?!{_KEYWORD})\w+ +|#.*)[\w.]*$")
_PROSE_AFTER = re.compile(rf"[^()\n]*\) +(?!{_KEYWORD})[A-Za-z]")


class TextCensus:
    def __init__(self, codebase: Codebase, constructors: Collection[str]) -> None:
        self._codebase, self._texts = codebase, codebase.shared(Texts)
        self._packages: dict[str, set[str]] = {NAMED_CLIENT: {"chromadb"}}
        """By the word that a call has to spell."""
        for name in constructors:
            self._packages.setdefault(head_of(name), set()).add(name.partition(".")[0])
        self._all_packages = sorted(set[str]().union(*self._packages.values()))
        self._calls_in_file = cache(self._find_calls_in_file)
        self._call = re.compile(rf"\b({'|'.join(map(re.escape, sorted(self._packages)))})(?: *\. *\w+)? *\(")

    def in_sources(self) -> Iterator[SiteInText]:
        for path in self._codebase.sources("python"):
            yield from self._in_strings(path)
            for place, file in self._texts.files_named_in(path):
                yield from (SiteInText(place, word, file) for _, word in self._calls_in_file(file)[:1])

    def _find_calls_in_file(self, file: str) -> list[tuple[int, str]]:
        code = self._texts.code_in(file)
        calls = self._calls(code, code) if any(package in code for package in self._all_packages) else []
        return calls if calls or file.endswith(DOCUMENTS) else [(0, word) for word in _requests_in(code, code)]

    def in_example(self, path: str, code: str) -> Iterator[Place]:
        """An earlier example may have imported the package. A notebook's cells have no lines in its file."""
        for start, _ in self._calls(code, self._codebase.content(path).decode(errors="replace")):
            yield Place(path, 1 if path.endswith(".ipynb") else code.count("\n", 0, start) + 1, 1)

    def _in_strings(self, path: str) -> list[SiteInText]:
        """A text may be put together from pieces, so the package may be anywhere in the file."""
        codebase = self._codebase
        sends = codebase.spells_any(path, SENDERS) and codebase.spells(path, "api/v")
        if not sends and not codebase.spells_any(path, self._all_packages):
            return []
        scan = codebase.scan(path)
        whole = "\n".join((*scan.imports, *scan.texts))
        may_hold_one = sends or codebase.project.may_be_test_code(path) or self._call.search(whole)
        strings = list(self._texts.strings(path)) if may_hold_one else []
        found = [SiteInText(place, word) for place, text in strings for _, word in self._calls(text, whole)[:1]]
        found += [SiteInText(place, word) for place, text in strings for word in _requests_in(text, whole)]
        if not found and codebase.project.may_be_test_code(path):  # The constructor's name may be computed.
            found = [SiteInText(place, match[1]) for place, text in strings if (match := _IMPORT.search(text))]
        return found if found and self._texts.may_run_strings_of(path) else []

    def _calls(self, text: str, around: str) -> list[tuple[int, str]]:
        """Where each call of a constructor starts, and its word."""
        return [
            (call.start(), call[1])
            for call in self._call.finditer(text)
            if any(package in around for package in self._packages[call[1]])
            and not _PROSE_BEFORE.search(text[max(call.start() - _LOOK_BACK, 0) : call.start()].rpartition("\n")[2])
            and not _PROSE_AFTER.match(text, call.end())
        ]


def _requests_in(text: str, around: str) -> list[str]:
    paths = [part for part in REST_PATHS if part in text]
    return paths if paths and any(program in around for program in SENDERS) else []
