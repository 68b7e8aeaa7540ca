"""What git would leave out, whether or not git is there."""

from __future__ import annotations

import os
import posixpath
from functools import cached_property
from pathlib import Path

from chroma_lint.project.data_files import read_text
from chroma_lint.project.disk import read_file
from chroma_lint.project.patterns import Patterns, lineage
from chroma_lint.project.unreadable import Unreadable

_Layers = tuple[tuple[int, Patterns], ...]
"""The files that apply in one directory, innermost first, each with the length of its own directory's prefix."""


def repository_of(directory: Path) -> Path | None:
    return next((above for above in (directory, *directory.parents) if os.path.lexists(above / ".git")), None)


class GitIgnore:
    """Paths are relative to the root. A user's global ignore file doesn't count, so that results repeat in CI."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._repository = repository_of(root)
        self._top = self._repository or root
        self._layers: dict[str, _Layers] = {}
        self._prefix = ""
        inside = root.relative_to(self._top).as_posix()
        if inside != ".":
            if self.covers(inside, is_dir=True):  # The repository around it has no say over what it ignores whole.
                self._top, self._layers = root, {}
            else:
                self._prefix = inside + "/"

    def matches(self, path: str, is_dir: bool) -> bool:
        """Whether a pattern names this very path."""
        path = self._prefix + path
        for start, patterns in self._layers_in(path.rpartition("/")[0]):
            decision = patterns.decide(path[start:], is_dir)
            if decision is not None:
                return decision
        return False

    def covers(self, path: str, is_dir: bool = False) -> bool:
        """Whether a pattern names the path or a directory above it."""
        path = posixpath.normpath(path)
        if path == "." or path.split("/")[0] in ("", ".."):
            return False
        return any(self.matches(part, is_dir or part != path) for part in lineage(path))

    @cached_property
    def tracked(self) -> frozenset[str] | None:
        """Every file in git's index and every directory above one. None if there is no repository to ask."""
        if self._repository is None:
            return None
        import subprocess

        # A repository's own configuration may name a file-system monitor, which git would run.
        command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z", "--cached", "--recurse-submodules"]
        # In a hook, git sets these relative to the top of the repository.
        environment = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")}
        try:
            listing = subprocess.run(
                command, cwd=self._root, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=True
            )
        except (OSError, subprocess.CalledProcessError):
            return None
        files = set(os.fsdecode(listing.stdout).split("\0"))
        directories = {file.rpartition("/")[0] for file in files}
        return frozenset(files.union(*map(lineage, directories)))

    @property
    def in_repository(self) -> bool:
        return self._repository is not None

    def _layers_in(self, directory: str) -> _Layers:
        if directory not in self._layers:
            layers = self._layers_in(directory.rpartition("/")[0]) if directory else self._load("", ".git/info/exclude")
            self._layers[directory] = self._load(directory, ".gitignore") + layers
        return self._layers[directory]

    def _load(self, directory: str, name: str) -> _Layers:
        try:
            text = read_text(read_file(os.path.join(self._top, directory, name)))
        except Unreadable:
            return ()
        return ((len(directory) + 1 if directory else 0, Patterns(text.split("\n"))),)
