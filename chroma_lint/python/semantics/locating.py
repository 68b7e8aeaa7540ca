"""Where a name leads with `sys.path` as it is now, and what else it may mean."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from chroma_lint.engine.inspection import inspected
from chroma_lint.engine.joins import present
from chroma_lint.engine.values import (
    Cause,
    Const,
    Items,
    Obj,
    Value,
    options,
    string,
)
from chroma_lint.python.semantics.finder import Finder, Location
from chroma_lint.python.semantics.import_state import ImportObserver, SearchPath
from chroma_lint.python.semantics.library import is_standard
from chroma_lint.python.semantics.objects import External
from chroma_lint.system import machine

if TYPE_CHECKING:
    from chroma_lint.python.semantics.language import Python

_NEVER_SHADOWED = frozenset(
    {"abc", "collections", "enum", "functools", "io", "json", "logging", "os", "re", "sys", "time", "types", "typing"}
)
BY_DIRECTORY = "%"
"""Starts the made-up name of a package that is only a directory: in scripts/run.py, `.util` is `%scripts.util`."""
INSTALLED = Const(machine.INSTALLED)


class Locator:
    def __init__(self, py: Python) -> None:
        self.py = py
        self.it = py.it
        self.finder: Finder = py.process.codebase.shared(Finder)
        self.observer = ImportObserver()
        self.path = SearchPath(py.process, Items((INSTALLED,)))
        self._wanted = ""

    @contextmanager
    def looking_for(self, dotted: str) -> Iterator[None]:
        """The whole name helps to choose among the directories that have its first part."""
        outer, self._wanted = self._wanted, dotted
        try:
            yield
        finally:
            self._wanted = outer

    def locate_runnable(self, name: str, *, as_main: bool = True) -> Location | None:
        """Where a dotted name leads, without importing it. For `-m`, a package means its `__main__`."""
        first, *rest = name.split(".")
        with self.looking_for(name):
            location = self.locate(first)
        for part in rest:
            location = (
                self.finder.in_directory(location.directory, part)
                if location and location.directory is not None
                else None
            )
        if as_main and location is not None and location.directory is not None:
            main = self.finder.in_directory(location.directory, "__main__")
            return main and Location(main.file, location.directory)
        return location

    def _is_importable(self, path: str) -> bool:
        root, name = self.finder.package_name(path)
        on_path = root in self._search_directories() or root in self.finder.roots_for(path)
        return on_path and all(part.isidentifier() for part in name.split("."))

    def _note_if_ours(self, name: str, module: Value) -> None:
        """A name that was taken for a library's may mean a file of the project, with another `sys.path`."""
        package = name.partition(".")[0]
        if isinstance(module, External) and not is_standard(name) and package not in self.py.library.packages:
            for path in self.finder.look_alikes(name, self.it.place().path):
                self._note_may_mean(name, path)

    def find_in(self, directories: list[str], name: str) -> Location | None:
        found = [location for directory in directories if (location := self.finder.in_directory(directory, name))]
        return next((location for location in found if location.file), found[0] if found else None)

    def _directories(self, package: Value) -> list[str]:
        entries = package.slots.get("__path__") if isinstance(package, Obj) else None
        return [] if entries is None else self._in_project(self.it.iterate(entries))

    def holds_project_files(self, package: Value) -> bool:
        directories = tuple(f"{directory}/".lstrip("/") for directory in self._directories(package))
        return bool(directories) and any(
            path.startswith(directories) for path in self.py.process.codebase.sources("python")
        )

    def _in_project(self, entries: Items) -> list[str]:
        texts = (self.py.process.resolve(self.it.to_text(entry)) for entry in entries.all())
        paths = (machine.in_project(string(option) or "") for text in texts for option in options(text))
        return list(dict.fromkeys(path for path in paths if path is not None))

    def _search_directories(self) -> list[str]:
        rebound = self._rebound_path()
        return self.path.directories(self._in_project) if rebound is None else self._in_project(rebound)

    def in_force(self, name: str, original: SearchPath) -> SearchPath:
        """`sys.path` or `sys.meta_path`, or the successor that was assigned to it."""
        rebound = self.py.library.external("sys").slots.get(name)
        return rebound if isinstance(rebound, SearchPath) else original

    def _rebound_path(self) -> Items | None:
        """The entries of a list that was assigned to `sys.path`."""
        rebound = self.py.library.external("sys").slots.get("path")
        return None if rebound is None else self.it.iterate(present(rebound))

    def locate(self, name: str) -> Location | None:
        """Where a top-level name leads in the project, if it does."""
        if name.startswith(BY_DIRECTORY):
            return Location(None, name.removeprefix(BY_DIRECTORY))
        if name in _NEVER_SHADOWED or (is_standard(name) and name in self.py.library.packages):
            return None
        importer = self.it.place().path
        location = self.finder.aliased(name) or self.find_in(self._search_directories(), name)
        if location is not None and location.file is not None:
            return location
        if is_standard(name) and name != "test":
            return None
        installed = self.find_in(self.finder.roots_for(importer), name)
        if name in self.py.library.packages:
            # The project may be that very library, or hold a fork of it.
            return installed if installed and installed.file and installed.directory else None
        if installed is not None and installed.file is not None:
            return installed
        if name.lower() in self.finder.dependencies:
            return None
        wanted = self._wanted if self._wanted.partition(".")[0] == name else name
        parent = self.finder.root_of(wanted, importer)
        guess = None if parent is None else self.finder.in_directory(parent, name)
        if guess is not None and not importer.startswith(f"{parent}/") and self._is_namesake(name, guess):
            # Until something puts it on the path, the name means the package.
            guess = None
        return location or installed or guess

    def _is_namesake(self, name: str, location: Location) -> bool:
        """Of a package that it imitates, or that is likely to be installed although no manifest asks for it."""
        is_likely = name in self.py.library.models.conducts or name.lower() in self.finder.locked
        return self.observer.is_stand_in(name, location) or (is_likely and location.directory is None)

    def _note_rivals(self, name: str, chosen: str, entries: Items) -> None:
        is_known = all(type(option) is Const for entry in entries.all() for option in options(entry))
        for path in self.finder.rivals(name, self.it.place().path, chosen, only_nearer=is_known):
            self._note_may_mean(name, path)

    def _note_may_mean(self, name: str, path: str) -> None:
        remedy = "If it does, add the directory that it is imported from to `source-roots`."
        cause = Cause(f"the import of {name} isn't resolved, but may mean {path}", self.it.place(), remedy)
        if targets := self.it.reach.at(path, 0):
            # What it imports may have been loaded already.
            targets &= inspected(self.it, (), self.it.reach.footprint(path, 0)).targets
        self.it.note_gap(cause, targets)
