"""What production may open where it wasn't followed: only a name that its code or its settings spell."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property

from chroma_lint.chroma import names
from chroma_lint.chroma.losing_the_flag import endings_of
from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.source import Definition
from chroma_lint.proof.other_language import strings_in
from chroma_lint.results import Place

_SETTINGS = (".env", ".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf")
_OF_THE_RUNNERS = ("pyproject.toml", "package.json", "setup.cfg", "tox.ini")
_ONLY_LOOK_UP = frozenset({"get", "getenv", "Field", "field", "Path", "join", "freeze", "require"})
_Found = tuple[str, Definition]


class UnfollowedProduction:
    def __init__(self, codebase: Codebase, paths: Sequence[str]) -> None:
        """`paths` are the files that production may run on its way to a site."""
        self._codebase, self._paths = codebase, paths
        self.may_use = cache(self._find_use)

    def _find_use(self, name: str) -> Place | None:
        """Code that also asks for the flag is taken to keep the name for the tests."""
        starts, ends = _pieces_of(name)
        spelling = _spelling_of(name, starts, ends)

        def is_spelt_in(path: str) -> bool:
            texts = (text for word in (name, *starts, *ends) for text in self._codebase.texts_holding(path, word))
            return any(map(spelling.search, texts))

        holders = list(filter(is_spelt_in, self._paths))
        strings = (pair for path in holders for pair in strings_in(self._codebase, path))
        places = [place for place, text in strings if name in text or re.sub(r"%s|{\w*}", "", text) in (*starts, *ends)]
        pending = [
            (path, each)
            for path, each in self._definitions(holders)
            if any(place.path == path and each.first_line <= place.line <= each.last_line for place in places)
        ]
        for path, definition in pending:  # which grows
            if self._asks_for_flag(definition):
                continue
            if definition.kind in ("function", "method") or not definition.facts.calls <= _ONLY_LOOK_UP:
                return Place(path, definition.first_line)
            pending += (each for each in self._users_of(definition) if each not in pending)
        return next((Place(path, 1) for path in self._settings if is_spelt_in(path)), None)

    def _users_of(self, constant: Definition) -> Iterator[_Found]:
        """It may be known by its own name or, if it is exported without one, by its keys."""
        bound = set(constant.defines) or constant.mentions
        holders = (path for path in self._paths if self._codebase.spells_any(path, bound))
        return (pair for pair in self._definitions(holders) if not bound.isdisjoint(pair[1].mentions))

    def _asks_for_flag(self, definition: Definition) -> bool:
        return self._names_flag(definition) or not self._for_the_flag.isdisjoint(definition.mentions)

    def _names_flag(self, definition: Definition) -> bool:
        endings = endings_of(self._codebase.settings.flags)
        return any(ending in mention.lower() for mention in definition.mentions for ending in endings)

    @cached_property
    def _for_the_flag(self) -> set[str]:
        """Such as `is_test_run`."""
        endings = endings_of(self._codebase.settings.flags)
        holders = (path for path in self._paths if any(map(self._codebase.scan(path).speaks_of, endings)))
        readers = (each for _, each in self._definitions(holders) if self._names_flag(each))
        return {name for each in readers for name in each.defines[:1] if names.is_test_name(name)}

    @cached_property
    def _settings(self) -> list[str]:
        codebase = self._codebase
        files = (path for path in codebase.project.files if path.endswith(_SETTINGS) and not names.is_test_name(path))
        return [
            path
            for path in files
            if (name := posixpath.basename(path)) not in _OF_THE_RUNNERS
            and (name == ".env" or any(codebase.spells(source, name) for source in self._paths))
        ]

    def _definitions(self, paths: Iterable[str]) -> Iterator[_Found]:
        units = ((path, self._codebase.unit(path)) for path in paths)
        return ((path, each) for path, unit in units for each in (unit.outline if unit else ()))


def _pieces_of(name: str) -> tuple[list[str], list[str]]:
    """Its starts and its ends, each with the separator."""
    cuts = [each.start() for each in re.finditer(r"[-_.]", name) if 0 < each.start() < len(name) - 1]
    return [name[: cut + 1] for cut in cuts], [name[cut:] for cut in cuts]


def _spelling_of(name: str, starts: Iterable[str], ends: Iterable[str]) -> re.Pattern[str]:
    """The whole name, or a piece beside a part that is filled in."""
    whole = rf"""(?:\A|["'`/=]|: +){re.escape(name)}(?:["'`/]|\s*$)"""
    before_a_hole = (rf"""(?:\A|["'`]){re.escape(start)}(?:\$?{{|%s)""" for start in starts)
    after_a_hole = (rf"""(?:}}|%s){re.escape(end)}(?:\Z|["'`])""" for end in ends)
    return re.compile("|".join((whole, *before_a_hole, *after_a_hole)), re.M)
