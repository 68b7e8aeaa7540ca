"""Notices changes on disk by looking, since many editors don't report them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from chroma_lint.project.config import OWN_FILE, PYPROJECT
from chroma_lint.project.foreign import is_foreign_name
from chroma_lint.project.tree import SOURCE_SUFFIXES, Project

Stamp = tuple[int, int, int] | None


def stamps(paths: Iterable[str | Path]) -> dict[str, Stamp]:
    return {str(path): _stamp(path) for path in paths}


def has_changed(seen: Mapping[str, Stamp]) -> bool:
    return any(_stamp(path) != stamp for path, stamp in seen.items())


def settings_above(path: Path) -> list[Path]:
    """The files that may hold its settings, or may come to."""
    return [directory / name for directory in (path, *path.parents) for name in (OWN_FILE, PYPROJECT)]


def code_of(project: Project) -> set[str]:
    """The source files, and the directories in which a new one may appear."""
    root = str(project.root)
    files = {os.path.join(root, path) for path in project.files}
    directories = {root}
    for directory in set(map(os.path.dirname, files)):
        while directory not in directories:
            directories.add(directory)
            directory = os.path.dirname(directory)
    for directory in list(directories):  # An empty one is on no file's path.
        with suppress(OSError), os.scandir(directory) as entries:
            directories.update(entry.path for entry in entries if entry.is_dir() and not is_foreign_name(entry.name))
    return directories | {file for file in files if file.endswith((*SOURCE_SUFFIXES, ".gitignore"))}


def _stamp(path: str | Path) -> Stamp:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
