"""A project's source files, read on demand and at most once."""

from __future__ import annotations

import hashlib
import posixpath
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol, TypeVar, cast

from chroma_lint.engine import unit_cache
from chroma_lint.engine.scan import Scan
from chroma_lint.engine.source import Reader, Unit
from chroma_lint.project.data_files import read_text
from chroma_lint.project.kept import kept
from chroma_lint.project.tree import Project
from chroma_lint.project.unreadable import Unreadable

Shared = TypeVar("Shared")
_FEW_SCANS = 20


class Cache(Protocol):
    def get(self, key: str) -> Any: ...
    def put(self, key: str, value: Any) -> None: ...


@dataclass(frozen=True)
class FrontEnd:
    language: str
    scan: Callable[[bytes, str], Scan]
    read: Reader


class Codebase:
    def __init__(self, project: Project, front_ends: Mapping[str, FrontEnd], store: Cache | None = None) -> None:
        """`front_ends` is keyed by file suffix."""
        self.project = project
        self.settings = project.settings
        self.files = frozenset(project.files)
        self.unreadable: dict[str, Unreadable] = {}
        self._front_ends = front_ends
        self.store = store
        self._contents: dict[str, bytes] = {}
        self._spelt: dict[str, dict[str, bool]] = {}
        self._scans: dict[str, Scan] = {}
        self._new_scans: list[str] = []
        self._units: dict[str, Unit] = {}
        self._sources: dict[str, list[str]] = {}
        self._shared: dict[object, object] = {}
        self._snapshots: dict[str, Callable[[], object]] = {}

    def sources(self, language: str) -> list[str]:
        if language not in self._sources:
            suffixes = tuple(suffix for suffix, front_end in self._front_ends.items() if front_end.language == language)
            others = self.project.scripts_without_ending if ".js" in suffixes else ()
            self._sources[language] = [path for path in self.project.files if path.endswith(suffixes) or path in others]
        return self._sources[language]

    def shared(self, kind: Callable[[Codebase], Shared]) -> Shared:
        """The one helper of that kind for this codebase, so that runs share what it works out."""
        if kind not in self._shared:
            self._shared[kind] = kind(self)
        return cast(Shared, self._shared[kind])

    def provide(self, kind: Callable[[Codebase], Shared], helper: Shared) -> None:
        """Has `shared(kind)` give this helper, which is how a higher layer plugs into a lower one."""
        self._shared[kind] = helper

    @cached_property
    def listing(self) -> dict[str, list[str]]:
        """Each directory, with the sorted names in it. The root is the empty string."""
        listing: dict[str, set[str]] = {"": set()}
        for path in (*self.project.files, *self.project.links):
            while path:
                path, _, name = path.rpartition("/")
                known = path in listing
                listing.setdefault(path, set()).add(name)
                if known:
                    break
        return {directory: sorted(names) for directory, names in listing.items()}

    def follow(self, path: str) -> str:
        """The path with the project's symbolic links resolved."""
        links = self.project.links
        if not links:
            return path
        resolved = ""
        for name in path.split("/"):
            resolved = posixpath.join(resolved, name)
            resolved = links.get(resolved, resolved)
            resolved = "" if resolved == "." else resolved
        return resolved

    def is_directory(self, path: str) -> bool:
        return self.follow(path) in self.listing

    def is_file(self, path: str) -> bool:
        return self.follow(path) in self.files

    def content(self, path: str) -> bytes:
        """A file's bytes; none if it can't be read, which is noted. What a model makes has no path."""
        if not path:
            return b""
        if path not in self._contents:
            try:
                self._contents[path] = self.project.read(path)
            except Unreadable as error:
                self.unreadable[path] = error
                self._contents[path] = b""
        return self._contents[path]

    def spells(self, path: str, word: str) -> bool:
        """Whether it is part of a name or a string of a source file, or of the text of any other file."""
        if (spelt := self._spelt.get(path)) is None:
            spelt = self._spelt[path] = kept((path, self.content(path)), dict)
        if word not in spelt:
            is_source = self._is_source(path)
            spelt[word] = (
                self.scan(path).spells(word) if is_source else word.encode(errors="replace") in self.content(path)
            )
        return spelt[word]

    def spells_any(self, path: str, words: Iterable[str]) -> bool:
        return any(self.spells(path, word) for word in words)

    def texts_holding(self, path: str, word: str) -> list[str]:
        """Among the strings of a source file. Any other file is one text."""
        if self._is_source(path):
            return self.scan(path).texts.holding(word)
        return [read_text(self.content(path))] if self.spells(path, word) else []

    def text_of(self, path: str) -> str:
        """For a file of settings or tasks. If it is code, that is its strings, a line for each."""
        return "\n".join(self.scan(path).texts) if self._is_source(path) else read_text(self.content(path))

    def _is_source(self, path: str) -> bool:
        return path in self.files and self.project.is_source(path)

    def scan(self, path: str) -> Scan:
        if path not in self._scans:
            content = self.content(path)
            digest, *row = self._stored_scans.get(path) or [None]
            if digest == self.project.digests[path]:
                self._scans[path] = Scan.from_json(row)
            else:
                self._scans[path] = kept(("scan", path, content), lambda: self._front_end(path).scan(content, path))
                self._new_scans.append(path)
        return self._scans[path]

    @cached_property
    def _stored_scans(self) -> dict[str, list[Any]]:
        """One entry for all, since to scan a file costs little more than to open an entry."""
        return (self.store and self.store.get(f"scans {self.project.root}")) or {}

    def _save_scans(self, store: Cache) -> None:
        rows = {path: row for path, row in self._stored_scans.items() if path in self.files}
        for path in self._new_scans:
            rows[path] = [self.project.digests[path], *self._scans[path].as_json()]
        store.put(f"scans {self.project.root}", rows)
        self._new_scans.clear()

    def unit(self, path: str) -> Unit | None:
        """None if the file can't be read or parsed; `unreadable` then says why."""
        if path not in self._units and path not in self.unreadable:
            content = self.content(path)
            if path not in self.unreadable:
                try:
                    self._units[path] = self._read(path, content, self._front_end(path).read)
                except Unreadable as error:
                    self.unreadable[path] = error
        return self._units.get(path)

    def model(self, file: Path, suffix: str) -> Unit:
        """Source that describes a library, in the language of `suffix`."""
        path = str(file)
        if path not in self._units:
            self._units[path] = self._read(
                file.with_suffix(suffix).name, file.read_bytes(), self._front_ends[suffix].read
            )
        return self._units[path]

    def save(self) -> None:
        """Stores what was scanned and lowered, for the next run."""
        if self.store is not None and len(self._new_scans) > _FEW_SCANS:
            self._save_scans(self.store)
        for key, snapshot in self._snapshots.items():
            if self.store is not None and (record := snapshot()) is not None:
                self.store.put(key, record)

    def _front_end(self, path: str) -> FrontEnd:
        suffix = posixpath.splitext(path)[1] or (".js" if self.project.is_javascript(path) else "")
        return self._front_ends.get(suffix) or self._front_ends[".py"]

    def _read(self, path: str, content: bytes, read: Reader) -> Unit:
        if (store := self.store) is None:
            return read(content, path)
        key = f"unit-{sys.version_info[1]}-{hashlib.sha256(path.encode(errors='replace') + content).hexdigest()}"
        unit, self._snapshots[key] = kept(key, lambda: unit_cache.restore(store.get(key), lambda: read(content, path)))
        return unit
