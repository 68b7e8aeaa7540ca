"""Whether tests may have a store or a namespace. What only looks like theirs is held against the project's code."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from json import loads
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import Any

from chroma_lint.chroma.names import is_default, is_test_name, is_test_namespace
from chroma_lint.runtime.journal import Journal
from chroma_lint.runtime.ownership import Ownership, Use, naming
from chroma_lint.runtime.stores import OpenedStore, store_in

# The working directory leaves the import path, so that no file of the project's can run.
_ANALYSE = (
    "import sys; sys.path[:] = filter(None, sys.path);from chroma_lint.runtime.ownership_analysis import main; main()"
)


@dataclass(frozen=True)
class GuardSettings:
    """What pytest's process knows when it starts, and hands to its children as JSON."""

    root: str
    flag: str
    test_names: Sequence[str]
    disposable_hosts: Sequence[str]
    require_namespace: bool
    temp_roots: Sequence[str]
    adoptions: str
    """The directory that remembers, from run to run, the databases which tests found empty."""
    python: str
    environment: dict[str, str]
    """The variables that the analysis needs, as they were before the suite could change them."""


@dataclass
class Policy:
    settings: GuardSettings
    journal: Journal

    def __post_init__(self) -> None:
        self.root = Path(self.settings.root)
        self._allowed: set[tuple[OpenedStore, str, str]] = set()

    def store_of(self, chroma_settings: Any) -> OpenedStore:
        store = store_in(chroma_settings, self.settings.disposable_hosts)
        return OpenedStore("temp", store.location) if store.kind == "directory" and self._is_fresh(store) else store

    def is_real(self, store: OpenedStore) -> bool:
        if self.settings.require_namespace or store.kind == "server":
            return True
        return store.kind == "directory" and not self._is_tests_directory(Path(store.location))

    def has_test_name(self, tenant: str, database: str) -> bool:
        return is_test_namespace(tenant, database, self.settings.test_names)

    def objection(
        self, store: OpenedStore, tenant: str, database: str, holds_data: Callable[[], bool] | None
    ) -> str | None:
        """Why tests may not be there. `holds_data` is None while there is no connection to ask yet."""
        key = (store, tenant, database)
        if key in self._allowed or self._is_listed(tenant, database) or not self.is_real(store):
            return None
        if not self.has_test_name(tenant, database):
            return "which is no test namespace"
        is_lasting = store.kind in ("server", "directory")
        if is_lasting and not self._is_own(*key):
            if problem := self._ownership.problem:
                return f"and the project can't be analysed to see whether production uses it ({problem})"
            if use := naming(self._ownership.production, tenant, database):
                return f"which production opens at {use.place}"
            if naming(self._ownership.undecided, tenant, database) or not naming(
                self._ownership.tests, tenant, database
            ):
                if holds_data is None:
                    return None
                if not self._adopt(key, holds_data):
                    return "which holds data, and nothing but its name says that it is the tests'"
        self._allowed.add(key)
        return None

    def own(self, store: OpenedStore, tenant: str, database: str) -> None:
        """Tells every process of this run that the database is the tests'."""
        self.journal.write("own database", [store.location, tenant, database])

    def _is_own(self, store: OpenedStore, tenant: str, database: str) -> bool:
        return [store.location, tenant, database] in self.journal.read("own database")

    def _is_listed(self, tenant: str, database: str) -> bool:
        is_matched = any(fnmatchcase(name, glob) for name in (tenant, database) for glob in self.settings.test_names)
        return is_matched and not is_default(tenant, database)

    def _is_fresh(self, store: OpenedStore) -> bool:
        """Whether it lies in a directory from `tmp_path` or `mkdtemp`."""
        directory = Path(store.location)
        made = set(self.journal.read("temp directory"))
        # The project may itself lie in one.
        return any(str(each) in made and not self.root.is_relative_to(each) for each in (directory, *directory.parents))

    def _is_in_temp(self, directory: Path) -> bool:
        is_temporary = any(directory.is_relative_to(root) for root in self.settings.temp_roots)
        return is_temporary and not directory.is_relative_to(self.root)

    def _is_tests_directory(self, directory: Path) -> bool:
        """For a fixed path, such as /tmp/db or tests/output."""
        is_temporary = self._is_in_temp(directory)
        names = directory.relative_to(self.root).parts if directory.is_relative_to(self.root) else (directory.name,)
        if not (is_temporary or any(map(is_test_name, names))):
            return False
        ownership = self._ownership
        if ownership.problem or any(use.opens(directory) for use in ownership.production):
            return False
        # In a test namespace, tests may be in any directory.
        is_shown = any(_keeps_default_database(use, directory) for use in ownership.tests)
        if any(_keeps_default_database(use, directory) for use in ownership.undecided):
            return self._adopt(
                (OpenedStore("directory", str(directory)), "", ""), (directory / "chroma.sqlite3").exists
            )
        return is_temporary or is_shown

    def _adopt(self, key: tuple[OpenedStore, str, str], holds_data: Callable[[], bool]) -> bool:
        """A database or directory that tests once found empty is theirs."""
        marker = Path(self.settings.adoptions, hashlib.sha256(ascii(key).encode()).hexdigest()[:32])
        if holds_data():  # Asked first, because another worker may adopt and fill it meanwhile.
            return marker.exists() or self._is_own(*key)
        self.own(*key)
        with suppress(OSError):
            marker.parent.mkdir(parents=True, exist_ok=True)
            marker.touch()
        return True

    @cached_property
    def _ownership(self) -> Ownership:
        command = [self.settings.python, "-c", _ANALYSE, self.settings.root]
        environment = {**os.environ, **self.settings.environment}
        try:
            with Popen(command, stdin=DEVNULL, stdout=PIPE, stderr=PIPE, env=environment) as analysis:
                answer, complaint = analysis.communicate()
        except OSError as error:
            return Ownership(problem=str(error))
        if analysis.returncode:
            last_words = complaint.decode(errors="replace").strip().rpartition("\n")[2]
            return Ownership(problem=last_words or f"exit status {analysis.returncode}")
        return Ownership.from_json(loads(answer.splitlines()[-1]))


def _keeps_default_database(use: Use, directory: Path) -> bool:
    return is_default(use.tenant, use.database) and use.opens(directory)
