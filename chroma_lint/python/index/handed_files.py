"""The code that a library may run when it is handed a path: a script, a directory of scripts or a file of settings."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property

from chroma_lint.engine.codebase import Codebase
from chroma_lint.proof.loads import LoadGraph
from chroma_lint.proof.sites import Site
from chroma_lint.python.index.loads import IS_TEST, PythonLoads
from chroma_lint.results import Place

_SETTINGS = (".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf")
_OF_THE_TOOLS = ("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", "package.json")
_VALUE = re.compile(r"""(?m)(?:[:=]|^\s*-)\s*["']?(?:\w+://|%\(\w+\)s/)?([\w./:-]+)["']?\s*(?:$|[,#}])""")
_QUOTED_PATH = re.compile(rb"""["']((?:[\w.{}-]*/)*)([\w.-]+)/?(?=["'](?!\s*:))""")
_SPEAKS_OF_A_PATH = re.compile(rb"(?i:dir|folder|path|location|load|discover|join)| / |[A-Z]\w*\($")


class HandedFiles:
    def __init__(self, codebase: Codebase) -> None:
        self._codebase, self._loads = codebase, codebase.shared(PythonLoads)
        self._graph = LoadGraph(codebase.sources("python"), self._loads)
        self.behind = cache(self._find_behind)

    def _find_behind(self, path: str) -> tuple[str, ...]:
        """The source files, for a path in the project."""
        if not path.endswith(_SETTINGS) or path not in self._codebase.files:
            return tuple(self._scripts_at(path))
        is_of_a_tool = posixpath.basename(path) in _OF_THE_TOOLS
        return () if is_of_a_tool else tuple(dict.fromkeys(self._named_in_settings(path)))

    def _scripts_at(self, path: str) -> list[str]:
        """In a directory, those that nothing outside it imports. A package that is imported is no heap of scripts."""
        if path in self._graph:
            return [] if IS_TEST.search(path) else [path]
        inside = {each for each in self._codebase.project.files_from(f"{path}/") if each in self._graph}
        imported = {each for each in inside if not inside.issuperset(self._graph.loaders_of(each))}
        is_package = f"{path}/__init__.py" in imported
        return [] if is_package or any(map(IS_TEST.search, inside)) else sorted(inside - imported)

    def _named_in_settings(self, path: str) -> Iterator[str]:
        text = self._codebase.content(path).decode(errors="replace").replace("\r\n", "\n")
        for value in dict.fromkeys(_VALUE.findall(text)):
            name = value.partition(":")[0]
            for home in dict.fromkeys(("", posixpath.dirname(path))) if name.strip("./") else ():
                yield from self._scripts_at(posixpath.normpath(posixpath.join(home, name)))
            module, _, member = value.replace(":", ".").rpartition(".")
            files = self._loads.module(module, path) if module[:1].isalpha() and member.isidentifier() else ()
            yield from (file for file in files if self._codebase.spells(file, member.encode()))

    def with_naming_places(self, sites: Sequence[Site]) -> list[Site]:
        """Code that spells such a path may get to the sites behind it."""
        naming: dict[str, list[Place]] = {}
        leading = self._graph.above(site.place.path for site in sites)
        below = cache(lambda word: self._graph.below(leading.intersection(self._behind_word(word))))
        for path in self._codebase.sources("python") if sites else ():
            for word, line in self._paths_in(path):
                if below(word):
                    naming.setdefault(word, []).extend(self._with_users(Place(path, line)))
        places = (
            {each for word in naming if site.place.path in below(word) for each in naming[word]} for site in sites
        )
        return [
            replace(site, named_at=(*site.named_at, *sorted(more))) for site, more in zip(sites, places, strict=True)
        ]

    def _paths_in(self, path: str) -> Iterator[tuple[str, int]]:
        """The end of each that is spelt, and its line. A lone word counts only beside talk of a path."""
        content = self._codebase.content(path)
        for found in _QUOTED_PATH.finditer(content):
            if (word := found[2].decode()) in self._by_name:
                before = content[content.rfind(b"\n", 0, found.start()) + 1 : found.start()]
                is_path = found[1] or "." in word or not before.strip() or _SPEAKS_OF_A_PATH.search(before)
                spelt = re.sub(r"^(.*[}.])?/", "", found[1].decode()) + word
                if is_path and word != "__init__.py":
                    yield spelt, content.count(b"\n", 0, found.start()) + 1

    def _with_users(self, place: Place) -> Iterator[Place]:
        """A run finds a constant in the heap, where it has no footprint. So the code that names the constant counts."""
        yield place
        unit = self._codebase.unit(place.path)
        around = (each for each in (unit.outline if unit else ()) if each.first_line <= place.line <= each.last_line)
        constants = {name for each in around if each.kind == "statement" for name in each.defines[:1]}
        for path in sorted(self._graph.above([place.path])) if constants else ():
            if any(self._codebase.spells(path, name.encode()) for name in constants) and (
                user := self._codebase.unit(path)
            ):
                functions = (each for each in user.outline if each.kind in ("function", "method"))
                yield from (
                    Place(path, each.last_line) for each in functions if not constants.isdisjoint(each.mentions)
                )

    def _behind_word(self, end: str) -> Iterator[str]:
        fitting = (path for path in self._by_name[posixpath.basename(end)] if f"/{path}".endswith(f"/{end}"))
        return (file for path in fitting for file in self.behind(path))

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        files = (path for path in self._codebase.project.files if path.endswith((".py", *_SETTINGS)))
        found: dict[str, list[str]] = {}
        for path in (*files, *filter(None, self._codebase.listing)):
            found.setdefault(posixpath.basename(path), []).append(path)
        return found
