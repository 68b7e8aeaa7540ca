"""Finds the project around a path, and loads it."""

from __future__ import annotations

import os
from pathlib import Path

from chroma_lint.project.config import load_settings, settings_file
from chroma_lint.project.foreign import INSTALLED_PACKAGES, VCS_DIRECTORIES
from chroma_lint.project.tables import CannotCheck
from chroma_lint.project.tree import Project
from chroma_lint.project.walk import Walker, exclusions

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", ".pytest.ini", "tox.ini", "package.json")
_INNER_NAMES = frozenset({"src", "test", "tests", "__tests__"})


def load_project(path: Path) -> Project:
    """The whole project around a file or directory. Raises `CannotCheck`."""
    return load_root(find_root(path))


def load_root(root: Path) -> Project:
    """The project whose root is this very directory, given as a real path."""
    settings = load_settings(root)
    walker = Walker(root, settings)
    listing = walker.walk()
    return Project(
        root,
        settings,
        files=tuple(sorted(listing.files)),
        links=dict(sorted(listing.links.items())),
        subprojects=tuple(sorted(listing.subprojects)),
        unlisted=dict(sorted(listing.unlisted.items())),
        left_out=dict(sorted(listing.left_out.items())),
        gitignore=walker.gitignore,
    )


def locate(path: Path) -> Path:
    """The real path, except that a link to a file stays where the user put it."""
    if os.path.isdir(path):
        return Path(os.path.realpath(path))
    return Path(os.path.realpath(path.parent)) / path.name


def find_root(path: Path) -> Path:
    """The root of the project that holds the path.

    A directory that the project around it leaves out is searched on its own, so that asking for it never passes
    in silence.
    """
    try:
        os.lstat(path)
    except OSError as error:
        raise CannotCheck(f"{path}: {error.strerror}") from error
    path = locate(path)
    start = path if os.path.isdir(path) else path.parent
    candidates = [start, *start.parents]
    while (root := _choose_root(candidates)) != start:
        left_out = Walker(root, load_settings(root)).directory_left_out(start.relative_to(root).as_posix())
        if left_out is None:
            break
        candidates = candidates[: candidates.index(root / left_out) + 1]
    return root


def is_left_out(file: Path) -> bool:
    """Whether the file is an installed package's, or one that the nearest settings exclude."""
    file = locate(file)
    for directory in file.parents:
        if directory.name in INSTALLED_PACKAGES:
            return True
        if settings_file(directory):
            return exclusions(load_settings(directory)).covers(file.relative_to(directory).as_posix())
    return False


def _choose_root(candidates: list[Path]) -> Path:
    """Takes a directory and those above it, innermost first."""
    shared = shared_directories()
    near: list[Path] = []
    for directory in candidates:
        if settings_file(directory):
            return directory
        if near and directory in shared:
            break
        if any(os.path.lexists(directory / name) for name in VCS_DIRECTORIES):
            return directory
        near.append(directory)

    # The outermost manifest, because the packages of a monorepo import each other.
    for directory in reversed(near):
        if any(os.path.exists(directory / name) for name in _MANIFESTS):
            return directory
    if Path.cwd() in near[1:]:
        return Path.cwd()
    outside_packages = (d for d in near if d.name not in _INNER_NAMES and not os.path.exists(d / "__init__.py"))
    return next(outside_packages, near[-1])


def shared_directories() -> set[Path]:
    """Where a stray package.json or a repository of dotfiles doesn't make one project of everything below."""
    names = [os.path.expanduser("~"), os.sep, "/tmp", *map(os.environ.get, ("TMPDIR", "TEMP", "TMP"))]
    return {Path(os.path.realpath(name)) for name in names if name}
