"""Where a module's name leads among the project's files."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass
from functools import cached_property

from chroma_lint.engine.codebase import Codebase
from chroma_lint.project.dependencies import dependency_modules

_PACKAGING_FILES = ("pyproject.toml", "setup.py", "setup.cfg")


@dataclass(frozen=True, slots=True)
class Location:
    """A module's file, and its directory if it is a package. A namespace package has no file."""

    file: str | None
    directory: str | None


class Finder:
    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase

    def in_directory(self, directory: str, name: str) -> Location | None:
        codebase = self.codebase
        base = posixpath.join(directory, name)
        if codebase.is_file(f"{base}/__init__.py"):
            return Location(codebase.follow(f"{base}/__init__.py"), base)
        if codebase.is_file(f"{base}.py"):
            return Location(codebase.follow(f"{base}.py"), None)
        if (template := self._alias(f"{base}.py")) is not None:
            return Location(template, None)
        return Location(None, base) if codebase.follow(base) in self._source_directories else None

    def _alias(self, key: str) -> str | None:
        target = self.codebase.settings.module_aliases.get(key)
        return target if target is not None and self.codebase.is_file(target) else None

    def aliased(self, name: str) -> Location | None:
        """What `module-aliases` puts in place of a dotted name."""
        target = self.codebase.settings.module_aliases.get(name)
        if target is None:
            return None
        return Location(target, None) if self.codebase.is_file(target) else self.anywhere(target, "")

    def roots_for(self, importer: str) -> list[str]:
        """The directories that an installed copy of the project makes importable, nearest first."""
        return sorted(self._install_roots, key=lambda root: -_shared_depth(root, importer))

    def anywhere(self, name: str, importer: str) -> Location | None:
        """The nearest module that a dotted name could mean, from any directory that is no package."""
        first, *rest = name.split(".")
        for parent in sorted(self._parents.get(first, ()), key=lambda parent: -_shared_depth(parent, importer)):
            location = self.in_directory(parent, first)
            for part in rest:
                location = self.in_directory(location.directory, part) if location and location.directory else None
            if location is not None and location.file is not None:
                return location
        return None

    def parent_of(self, name: str, importer: str) -> str | None:
        """The directory from which `anywhere` finds the name."""
        location = self.anywhere(name, importer)
        if location is None:
            return None
        path = location.directory or (location.file or "").removesuffix(".py")
        return "/".join(path.split("/")[: -len(name.split("."))])

    def package_name(self, path: str) -> tuple[str, str]:
        """The directory above a file's outermost package, and the file's dotted name from there."""
        directory, name = posixpath.split(path.removesuffix(".py"))
        parts = [] if name == "__init__" else [name]
        while directory and self.codebase.is_file(f"{directory}/__init__.py"):
            if not posixpath.basename(directory).isidentifier():
                break
            directory, package = posixpath.split(directory)
            parts.insert(0, package)
        return directory, ".".join(parts) or "__init__"

    @cached_property
    def dependencies(self) -> frozenset[str]:
        """The names of declared dependencies, spelt as modules."""
        return dependency_modules(self.codebase.project)

    @cached_property
    def _source_directories(self) -> frozenset[str]:
        found: set[str] = set()
        for path in self.codebase.sources("python"):
            while (path := posixpath.dirname(path)) and path not in found:
                found.add(path)
        return frozenset(found)

    @cached_property
    def _install_roots(self) -> list[str]:
        packaged = [
            posixpath.dirname(path) for path in self.codebase.files if posixpath.basename(path) in _PACKAGING_FILES
        ]
        roots = [root for base in ("", *sorted(packaged)) for root in (base, posixpath.join(base, "src"))]
        declared = [posixpath.normpath(root).removeprefix(".") for root in self.codebase.settings.source_roots]
        return [root for root in dict.fromkeys((*declared, *roots)) if self.codebase.is_directory(root)]

    @cached_property
    def _parents(self) -> dict[str, list[str]]:
        parents: dict[str, list[str]] = {}
        for directory in ("", *sorted(self._source_directories)):
            if (
                not directory
                or not self.codebase.is_file(f"{directory}/__init__.py")
                or "-" in directory.rpartition("/")[2]
            ):
                for name in self.codebase.listing[directory]:
                    parents.setdefault(name.removesuffix(".py"), []).append(directory)
        return parents


def _shared_depth(directory: str, path: str) -> int:
    depth = 0
    for one, other in zip(directory.split("/"), path.split("/"), strict=False):
        if one != other:
            break
        depth += 1
    return depth
