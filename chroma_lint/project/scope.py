"""Which projects a list of paths asks about, and which part of each."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from chroma_lint.project.discovery import find_root, load_root, locate
from chroma_lint.project.tree import Project


@dataclass(frozen=True)
class Scope:
    project: Project
    paths: frozenset[str]
    """The files and directories to report on, relative to the root. The empty string is the root."""

    def covers(self, path: str) -> bool:
        return "" in self.paths or any(is_within(path, asked) for asked in self.paths)


def is_within(path: str, directory: str) -> bool:
    return not directory or path == directory or path.startswith(directory + "/")


def find_scopes(paths: Iterable[Path]) -> list[Scope]:
    """One scope for each project that holds a path or lies beneath one, in the order of their roots."""
    asked: dict[Path, set[str]] = {}
    roots: dict[Path, Path] = {}
    for path in paths:
        real = locate(path)
        directory = real.parent if os.path.isfile(real) else real
        if directory not in roots:  # A hook or a shell may name thousands of files.
            roots[directory] = find_root(path)
        asked.setdefault(roots[directory], set()).add("/".join(real.relative_to(roots[directory]).parts))

    scopes: list[Scope] = []
    while asked:
        root = min(asked)
        scope = _scope(load_root(root), asked.pop(root))
        for subproject in filter(scope.covers, scope.project.subprojects):
            inner = locate(root / subproject)
            if all(inner != done.project.root for done in (*scopes, scope)):
                asked[inner] = {""}
        scopes.append(scope)
    return scopes


def _scope(project: Project, paths: set[str]) -> Scope:
    # A file that is asked for by name is checked, even if git or `exclude` leaves it out.
    named = {path for path in paths if path not in project.links and not os.path.isdir(project.root / path)}
    if not named.issubset(project.files):
        project = replace(project, files=tuple(sorted(named.union(project.files))))
    targets = {target for link, target in project.links.items() if any(is_within(link, path) for path in paths)}
    return Scope(project, frozenset(paths | targets))
