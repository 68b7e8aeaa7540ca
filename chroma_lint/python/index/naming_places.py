"""Where code spells a path or a command line that leads to a site. No footprint shows that way."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from chroma_lint.engine.codebase import Codebase
from chroma_lint.proof.sites import Site
from chroma_lint.python.index.handed_files import READ_UNASKED, HandedFiles
from chroma_lint.results import Place

_PIECE = rb"""["'](?:[\w.{}-]*/)*[\w.-]+/?["']"""
_QUOTED_PATH = re.compile(rb"%s(?:\s*/\s*%s)*(?!\s*(?::|/\s*[\"']))" % (_PIECE, _PIECE))
"""With the pieces that `pathlib` joins to it."""
_SPEAKS_OF_A_PATH = re.compile(
    rb"(?:(?i:dir|folder|path|location|load|discover|join)\w*\W*(?:\w+, *)?|/|[A-Z]\w*\()\s*$"
)
_LOOK_BACK = 80
_RUNS_MODULE = re.compile(rb"""-m["'],\s*["']([\w.]+)""")


class NamingPlaces:
    def __init__(self, codebase: Codebase) -> None:
        self._codebase, self._handed = codebase, codebase.shared(HandedFiles)
        self._command = re.compile(rf"""["']((?:{self._handed.programs}) [^"'\n]*)""".encode())

    def added_to(self, sites: Sequence[Site]) -> list[Site]:
        graph, found = self._handed.graph, dict[str, set[Place]]()
        leading = graph.above(site.place.path for site in sites)
        below = cache(lambda files: graph.below(leading.intersection(files)))
        for path in self._codebase.sources("python") if sites else ():
            for offset, files in self.named_in(path):
                if behind := below(tuple(files)):
                    line = self._codebase.content(path).count(b"\n", 0, offset) + 1
                    places = set(self._with_users(Place(path, line)))
                    for holder in behind.intersection(site.place.path for site in sites):
                        found.setdefault(holder, set()).update(places)
        return [replace(site, named_at=(*site.named_at, *sorted(found.get(site.place.path, ())))) for site in sites]

    def named_in(self, path: str) -> Iterator[tuple[int, Sequence[str]]]:
        """The source files behind each, after its offset. A lone word counts only beside talk of a path."""
        content, handed = self._codebase.content(path), self._handed
        for found in _QUOTED_PATH.finditer(content):
            spelt = "/".join(re.findall(r"""["']([^"']+)["']""", found[0].decode())).rstrip("/")
            spelt = re.sub(r"/[^/]*{[^/]*$", "", spelt)  # Any file of the directory may be meant.
            if (word := posixpath.basename(spelt)) in handed.by_name and word != "__init__.py" and spelt[0] != "/":
                is_path = not spelt.isidentifier() or _SPEAKS_OF_A_PATH.search(
                    content, max(found.start() - _LOOK_BACK, 0), found.start()
                )
                if is_path and (files := handed.behind_end(re.sub(r"^(.*[}.])?/", "", spelt), path)):
                    line = content.count(b"\n", 0, found.start()) + 1
                    is_for_imports = not word.endswith(".py") and "sys.path" in self._codebase.text_around(path, line)
                    yield from [] if is_for_imports else [(found.start(), files)]
        for found in self._command.finditer(content):
            yield found.start(), handed.behind_command(found[1].decode(errors="replace"))
        for found in _RUNS_MODULE.finditer(content):
            yield found.start(), handed.behind_module(found[1].decode())
        for function, names in READ_UNASKED.items():
            for found in re.finditer(re.escape(f"{function}(".encode()), content):
                yield found.start(), [file for name in names for file in handed.behind_end(name)]

    def _with_users(self, place: Place) -> Iterator[Place]:
        """A run finds a constant in the heap, where it has no footprint. So the code that names the constant counts."""
        yield place
        codebase, unit = self._codebase, self._codebase.unit(place.path)
        around = (each for each in (unit.outline if unit else ()) if each.first_line <= place.line <= each.last_line)
        constants = {name for each in around if each.kind == "statement" for name in each.defines[:1]}
        for path in sorted(self._handed.graph.above([place.path])) if constants else ():
            user = codebase.unit(path) if any(codebase.spells(path, name.encode()) for name in constants) else None
            for each in user.outline if user else ():
                if each.kind in ("function", "method") and not constants.isdisjoint(each.mentions):
                    yield Place(path, each.last_line)
