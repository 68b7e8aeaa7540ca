"""What the editor holds at one moment, and how its names and positions stand to the analysis's."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from lsprotocol import types
from pygls.uris import from_fs_path, to_fs_path
from pygls.workspace import PositionCodec

from chroma_lint.project.discovery import find_root, is_left_out, locate, shared_directories
from chroma_lint.project.disk import read_file
from chroma_lint.project.scope import Scope, find_scopes, is_within
from chroma_lint.project.tree import SOURCE_SUFFIXES
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.python.syntax.text import encoding_of


@dataclass(frozen=True)
class Buffer:
    uri: str
    version: int | None
    text: str


@dataclass(frozen=True)
class EditorSnapshot:
    buffers: tuple[Buffer, ...]
    folders: tuple[str, ...]
    """The URIs of the workspace's folders."""
    position_encoding: str

    @cached_property
    def open_files(self) -> dict[Path, Buffer]:
        return {locate(path): buffer for buffer in self.buffers if (path := path_of(buffer.uri))}

    @cached_property
    def _folder_paths(self) -> dict[Path, Path]:
        """For each real path, the editor's spelling."""
        return {locate(path): path for uri in self.folders if (path := path_of(uri))}

    def subjects(self) -> list[Path]:
        """The paths whose projects are checked: the workspace's open files, or else its folders."""
        folders = self._folder_paths
        files = [file for file in self.open_files if not folders or any(map(file.is_relative_to, folders))]
        return files or [folder for folder in folders if folder not in shared_directories()]

    def scope_of(self, root: Path) -> Scope:
        """The whole project, with unsaved text in place of what is on disk. Raises `CannotCheck`."""
        scope = next(scope for scope in find_scopes([root]) if scope.project.root == root)
        project, overlay, added = scope.project, {}, set()
        for file, buffer in self.open_files.items():
            if file.is_relative_to(root):
                path = file.relative_to(root).as_posix()
                path = project.links.get(path, path)
                if (data := as_saved(path, buffer.text)) != saved_bytes(file):
                    overlay[path] = data
                is_own = not any(is_within(path, inner) for inner in project.subprojects) and not is_left_out(file)
                if is_own and path.endswith(SOURCE_SUFFIXES):
                    added.add(path)
        return replace(
            scope, project=replace(project, files=tuple(sorted(added.union(project.files))), overlay=overlay)
        )

    def open_paths(self, root: Path) -> tuple[str, ...]:
        return tuple(sorted(file.relative_to(root).as_posix() for file in self.open_files if file.is_relative_to(root)))

    def uri_of(self, file: Path) -> str:
        """As the editor spells it, which may be through a symbolic link."""
        if file in self.open_files:
            return self.open_files[file].uri
        spellings = (
            given / file.relative_to(real) for real, given in self._folder_paths.items() if file.is_relative_to(real)
        )
        return from_fs_path(str(next(spellings, file))) or ""

    def position(self, line_number: int, text_before: str) -> types.Position:
        units = PositionCodec(self.position_encoding).client_num_units(text_before)
        return types.Position(max(line_number - 1, 0), units)


def path_of(uri: str) -> Path | None:
    path = to_fs_path(uri) if uri.startswith("file:") else None
    return Path(path) if path else None


def root_of(path: Path) -> Path | None:
    """None for an installed package's file, or an excluded one. Raises `CannotCheck`."""
    if not os.path.isdir(path) and is_left_out(path):
        return None
    return find_root(next(each for each in (path, *path.parents) if os.path.lexists(each)))


def saved_bytes(file: Path) -> bytes | None:
    try:
        return read_file(file)
    except Unreadable:
        return None


def as_saved(path: str, text: str) -> bytes:
    """A Python file is in the encoding that it declares."""
    data = text.encode(errors="replace")
    with suppress(Unreadable, LookupError, UnicodeError):  # The analysis reports a bad declaration.
        if path.endswith(".py") and not (encoding := encoding_of(data)).startswith("utf-8"):
            return text.encode(encoding, "replace")
    return data


def as_shown(path: str, data: bytes) -> str:
    with suppress(Unreadable, LookupError):
        if path.endswith(".py"):
            return data.decode(encoding_of(data), "replace")
    return data.decode("utf-8-sig", "replace")
