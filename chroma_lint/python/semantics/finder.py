"""Where a module's name leads among the project's files."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from chroma_lint.engine.codebase import Codebase
from chroma_lint.project.dependencies import dependency_modules, locked_requirements
from chroma_lint.project.entry_points import EntryPoint, entry_points
from chroma_lint.project.package_directories import package_directories

_PACKAGING_FILES = ("pyproject.toml", "setup.py", "setup.cfg")


@dataclass(frozen=True, slots=True)
class Location:
    """A module's file, and its directory if it is a package. A namespace package has no file."""

    file: str | None
    directory: str | None


def declared_entry_points(codebase: Codebase) -> list[EntryPoint]:
    return entry_points(codebase.project)


def _renamed_packages(codebase: Codebase) -> dict[str, str]:
    return package_directories(codebase.project)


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
        """What `module-aliases` or a manifest puts in place of a dotted name."""
        if (directory := self.codebase.shared(_renamed_packages).get(name)) is not None:
            file = posixpath.join(directory, "__init__.py")
            return Location(file if self.codebase.is_file(file) else None, directory)
        target = self.codebase.settings.module_aliases.get(name)
        if target is None:
            return None
        return Location(target, None) if self.codebase.is_file(target) else self.anywhere(target, "")

    def roots_for(self, importer: str) -> list[str]:
        """The directories that an installed copy of the project makes importable, nearest first."""
        return sorted(self._install_roots, key=lambda root: -_shared_depth(root, importer))

    def anywhere(self, name: str, importer: str) -> Location | None:
        """The nearest module that a dotted name could mean, from any directory that is no package."""
        return next((found for root, found in self._fits(name, importer) if not self._is_package(root)), None)

    def root_of(self, name: str, importer: str) -> str | None:
        """The directory that a dotted name is most likely imported from.

        A package is one only if nothing speaks for another meaning: its `__init__.py` may be a stray one.
        """
        roots = sorted((root for root, _ in self._fits(name, importer)), key=self._is_package)
        likely = (root for root in roots if not self._is_package(root) or self._is_stray_package(root, name, importer))
        return next(likely, None)

    def look_alikes(self, name: str, importer: str) -> list[str]:
        """The files that a name which isn't resolved may mean: all of a package, or a module."""
        package = name.partition(".")[0]
        paths: list[str] = []
        for root, found in self._fits(name, importer):
            is_own_package = not self._is_package(root) and (found.directory is not None or name != package)
            if is_own_package or package.lower() not in self.dependencies:
                inside = f"{found.directory}/"
                paths += [p for p in self.codebase.sources("python") if p == found.file or p.startswith(inside)]
        # app/redis.py, which says `import redis`, is about the library of that name.
        return [] if any(self._wraps(path, name) for path in paths) else paths

    def rivals(self, name: str, importer: str, chosen: str, *, only_nearer: bool) -> list[str]:
        """The other files that a name may mean, where `sys.path` doesn't decide."""
        least = _shared_depth(posixpath.dirname(chosen), importer) if only_nearer else -1
        return [
            found.file
            for root, found in self._fits(name, importer)
            if found.file and found.file != chosen and not self._is_package(root)
            if _shared_depth(root, importer) >= least
        ]

    def _wraps(self, path: str, name: str) -> bool:
        is_namesake = path.endswith(f"/{name}.py") and path in self.codebase.files
        return is_namesake and name in self.codebase.scan(path).imports

    def _fits(self, name: str, importer: str) -> Iterator[tuple[str, Location]]:
        """Each directory from which a dotted name leads to a file, nearest first."""
        first, *rest = name.split(".")
        for root in sorted(self._parents.get(first, ()), key=lambda root: -_shared_depth(root, importer)):
            location = self.in_directory(root, first)
            for part in rest:
                location = self.in_directory(location.directory, part) if location and location.directory else None
            if location is not None and location.file is not None:
                yield root, location

    def _is_package(self, directory: str) -> bool:
        is_importable = bool(directory) and "-" not in posixpath.basename(directory)
        return is_importable and self.codebase.is_file(f"{directory}/__init__.py")

    def _is_stray_package(self, root: str, name: str, importer: str) -> bool:
        """Whether the name is best read as one inside that package, which no file there imports by its own name."""
        if self._is_package(posixpath.dirname(root)):
            return False
        if "." in name:
            return True
        own = posixpath.basename(root)
        inside = [path for path in self.codebase.sources("python") if path.startswith(f"{root}/")]
        imported = (each for path in (importer, *inside) if path for each in self.codebase.scan(path).imports)
        return not self._wraps(f"{root}/{name}.py", name) and own not in (n.partition(".")[0] for n in imported)

    def package_name(self, path: str) -> tuple[str, str]:
        """The directory above a file's outermost package, and the file's dotted name from there."""
        directory, name = posixpath.split(path.removesuffix(".py"))
        # A dot in the file's own name, as in `api.e2e_test.py`, is no step into a package.
        parts = [] if name == "__init__" else [name.replace(".", "_")]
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
    def locked(self) -> frozenset[str]:
        """The same for all that the lock files list."""
        return frozenset(locked_requirements(self.codebase.project))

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


def files_by_dotted_name(codebase: Codebase) -> dict[str, list[str]]:
    """The files that each name may mean, whatever is on `sys.path`."""
    sources = codebase.sources("python")
    spellings = [(path, path) for path in sources]
    spellings += [(alias, path) for alias, path in codebase.settings.module_aliases.items() if path in sources]
    renamed = {name.replace(".", "/"): home for name, home in codebase.shared(_renamed_packages).items()}
    for link, target in (*codebase.project.links.items(), *renamed.items()):
        inside = (path for path in sources if path == target or path.startswith(f"{target}/" if target else ""))
        spellings += [(posixpath.normpath(f"{link}/{path[len(target) :]}"), path) for path in inside]
    index: dict[str, list[str]] = {}
    for spelling, path in spellings:
        parts = spelling.removesuffix(".py").removesuffix("/__init__").split("/")
        for start in range(len(parts)):
            index.setdefault(".".join(parts[start:]), []).append(path)
    return index
