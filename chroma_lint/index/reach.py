"""The may-reach graph: which targets a definition may get to, judged by the names that it mentions.

It errs towards reaching. Mentioning a function, a class or a variable reaches whatever that does, and a class
reaches what any of its methods does. Targets are bits: the landmarks, then one for each site.
"""

from __future__ import annotations

import posixpath
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Sequence

from chroma_lint.index.loads import LoadGraph
from chroma_lint.index.sites import Site
from chroma_lint.languages.codebase import Codebase
from chroma_lint.results import Place
from chroma_lint.source import Definition

GUARD, STUB, FLAG_WRITE = 1, 2, 4
"""Landmarks: places other than sites that a run has to visit."""
LANDMARKS = GUARD | STUB | FLAG_WRITE
SITES = ~LANDMARKS
_BARRELS = ("__init__", "index")


class _File:
    def __init__(self, path: str, outline: Sequence[Definition]) -> None:
        self.path = path
        self.outline = outline
        self.starts = [definition.first_line for definition in outline]
        self.bits = [0] * len(outline)
        self.visible: dict[str, int] = {}
        """The names that reach a target when this file mentions them."""
        self.exported: dict[str, int] = {}
        self.on_load = 0
        self.from_loaded = 0
        """What the files that it loads may reach, for code that computes names."""
        self.unplaced = 0
        stem = posixpath.basename(path).partition(".")[0]
        self.load_name = posixpath.basename(posixpath.dirname(path)) if stem in _BARRELS else stem
        self.forwards = stem in _BARRELS or any("*" in definition.defines for definition in outline)

    def around(self, line: int) -> int | None:
        for index in range(bisect_right(self.starts, line) - 1, -1, -1):
            if self.outline[index].last_line >= line:
                return index
        return None

    @property
    def total(self) -> int:
        total = self.on_load | self.unplaced
        for bits in self.bits:
            total |= bits
        return total


class ReachGraph:
    def __init__(
        self, codebase: Codebase, loads: LoadGraph, sites: Sequence[Site], landmarks: Iterable[tuple[Place, int]]
    ) -> None:
        self.codebase = codebase
        self.loads = loads
        self.site_bits = {site.place: (LANDMARKS + 1) << index for index, site in enumerate(sites)}
        self._files: dict[str, _File] = {}
        self._methods: dict[str, int] = {}
        self._functions: dict[str, int] = {}
        self._answers: dict[tuple[str, int | None], int] = {}
        self._pending: deque[_File] = deque()
        self._queued: set[str] = set()
        for place, bit in (*self.site_bits.items(), *landmarks):
            file = self._file(place.path)
            if (index := file.around(place.line)) is None:
                file.unplaced |= bit
            else:
                file.bits[index] |= bit
            self._queue(file)
        while self._pending:
            file = self._pending.popleft()
            self._queued.discard(file.path)
            self._settle(file)

    def of(self, path: str, line: int = 0) -> int:
        """What the definition around a line reaches through its own mentions; for line 0, the whole file."""
        file = self._files.get(path)
        if file is None:
            return 0
        index = file.around(line) if line else None
        return file.total if index is None else file.bits[index]

    def on_load(self, path: str) -> int:
        """What merely loading the file may reach."""
        return self._files[path].on_load if path in self._files else 0

    def at(self, path: str, line: int) -> int:
        """Like `of`, and also through any method that it names, since it may be handed any object."""
        if not line:
            return self.of(path)
        file = self._file(path)
        key = (path, file.around(line))
        if key not in self._answers:
            targets = self.of(path, line)
            for name in self._methods.keys() & (() if key[1] is None else file.outline[key[1]].mentions):
                targets |= self._methods[name]
            self._answers[key] = targets
        return self._answers[key]

    def named(self, name: str) -> int:
        return self._methods.get(name, 0) | self._functions.get(name, 0)

    def definitions(self, path: str) -> list[tuple[Definition, int]]:
        """Each definition of a file that reaches a target, with those targets."""
        file = self._files.get(path)
        return [pair for pair in zip(file.outline, file.bits, strict=True) if pair[1]] if file else []

    def _file(self, path: str) -> _File:
        if path not in self._files:
            unit = self.codebase.unit(path)
            self._files[path] = _File(path, unit.outline if unit else ())
        return self._files[path]

    def _queue(self, file: _File) -> None:
        if file.path not in self._queued:
            self._queued.add(file.path)
            self._pending.append(file)

    def _settle(self, file: _File) -> None:
        """Works the file's bits out from what it can see, and tells the files that load it."""
        if not file.outline:
            file.unplaced |= file.from_loaded
        own: dict[str, int] = {}
        while self._spread(file, own):
            pass
        news = {**(file.visible if file.forwards else {}), **{name: file.visible[name] for name in own}}
        file.on_load |= file.unplaced
        if file.on_load:
            news[file.load_name] = news.get(file.load_name, 0) | file.on_load
        news = {name: bits for name, bits in news.items() if bits & ~file.exported.get(name, 0)}
        if not news:
            return
        _merge(file.exported, news)
        total = file.total
        for bits in news.values():
            total |= bits
        for path in self.loads.loaders_of(file.path):
            loader = self._file(path)
            is_new = bool(total & ~loader.from_loaded)
            loader.from_loaded |= total
            if _merge(loader.visible, news) or is_new:
                self._queue(loader)

    def _spread(self, file: _File, own: dict[str, int]) -> bool:
        changed = False
        everything = file.from_loaded | file.total
        for index, definition in enumerate(file.outline):
            bits = file.bits[index] | (everything if definition.computes_names else 0)
            for name in (
                definition.mentions.intersection(file.visible)
                if len(file.visible) < 40
                else (name for name in definition.mentions if name in file.visible)
            ):
                bits |= file.visible[name]
            if definition.kind == "import":
                bits |= self._through_import(file, definition)
            if not bits:
                continue
            file.bits[index] = bits
            names = self._names_given(file, definition, bits)
            _merge(own, names)
            changed = _merge(file.visible, names) or changed
        return changed

    def _through_import(self, file: _File, definition: Definition) -> int:
        """A default import may take any name."""
        loaded = (self._files.get(path) for path in self.loads.loaded_by(file.path) if not path.endswith(".py"))
        bits = 0
        for other in loaded:
            if other is not None and set(other.load_name.replace("-", " ").split()) <= definition.mentions:
                bits |= other.exported.get("default", 0) | other.exported.get("module", 0)
        return bits

    def _names_given(self, file: _File, definition: Definition, bits: int) -> dict[str, int]:
        """The names that reach whatever the definition does."""
        if definition.kind == "import":
            file.on_load |= self._loaded_now(file, definition)
            # A name that is imported as it is keeps its own bits, rather than those of its neighbours.
            renames = "as" in definition.mentions or not file.path.endswith(".py")
            return {
                name: file.visible.get(name) or bits for name in definition.defines if renames or name in file.visible
            }
        if definition.kind in ("function", "method"):
            table = self._methods if definition.owner else self._functions
            _merge(table, dict.fromkeys(definition.defines[:1], bits))
        else:
            file.on_load |= bits
        if definition.owner is not None:
            return {definition.owner: bits, **dict.fromkeys(definition.defines[1:], bits)}
        names = dict.fromkeys(definition.defines, bits)
        receivers = definition.defines if definition.kind == "statement" else definition.defines[1:]
        for name in receivers:
            self._register(file, name, bits)
        return names

    def _loaded_now(self, file: _File, definition: Definition) -> int:
        bits = 0
        for path in self.loads.loaded_by(file.path):
            other = self._files.get(path)
            if (
                other is not None
                and other.on_load
                and set(other.load_name.replace("-", " ").split()) <= definition.mentions
            ):
                bits |= other.on_load
        return bits

    def _register(self, file: _File, name: str, bits: int) -> None:
        """`register(x)` and `@registry.add` store into the file that defines that name, for its readers to call."""
        for path in (file.path, *self.loads.loaded_by(file.path)):
            if name.encode() not in self.codebase.content(path):
                continue
            other = self._file(path)
            homes = [
                each for each in other.outline if each.kind != "import" and name in (each.owner, *each.defines[:1])
            ]
            variables = {
                variable
                for each in other.outline
                if each.kind == "statement" and not each.owner
                for variable in each.defines[:1]
            }
            stores = {variable for home in homes for variable in home.mentions & variables}
            stores |= {name} if path != file.path and any(home.kind != "function" for home in homes) else set()
            if _merge(other.visible, dict.fromkeys(stores, bits)):
                self._queue(other)


def _merge(table: dict[str, int], news: dict[str, int]) -> bool:
    changed = False
    for name, bits in news.items():
        old = table.get(name, 0)
        if bits & ~old:
            table[name] = old | bits
            changed = True
    return changed
