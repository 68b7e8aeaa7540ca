"""What tests that ran alone left behind or relied on, and so which of them may go wrong together."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from chroma_lint.engine.heap import Cell
from chroma_lint.engine.values import MISSING, NARROWED, Value, options
from chroma_lint.python.index.landmarks import settings_assigned
from chroma_lint.python.libraries.mock import Mock
from chroma_lint.python.runners.session import Session, Test
from chroma_lint.python.semantics.objects import External

MAX_EARLY_READERS = 3


class Interference:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.connects: set[str] = set()
        """The modules and tests that built or used a client."""
        self.moves: set[str] = set()
        """Those that left the environment, the working directory, a setting or a patch changed."""
        self.leaves_state: set[str] = set()
        """The tests that left anything at all changed."""
        self._set_in_time: dict[str, set[str]] = {}
        """For a file that reads variables as it loads: the test modules that set one first."""
        self._settings: dict[str, frozenset[str]] = {}

    def note_test(self, test: Test, changes: dict[Cell, Value], events: Sequence[object]) -> None:
        name, path = test.item.name, test.item.module.path
        self.note([name, path], changes, events)
        if any(key is not NARROWED and not self.session.lifetimes.owns(obj) for obj, key in changed(changes)):
            self.leaves_state.add(name)

    def note(self, names: Sequence[str], changes: dict[Cell, Value], events: Sequence[object] = ()) -> None:
        """`names` ends with the file that was loaded, or that holds the test."""
        process, path = self.session.driver.process, names[-1]
        if events:
            self.connects.update(names)
        if any(self._is_move(cell, changes[cell], path) for cell in changed(changes)):
            self.moves.update(names)
        has_imported = any(obj is self.session.py.imports.modules for obj, _ in changes)
        for obj, key in changes if has_imported else ():
            if obj is process.environment and self._is_set_for(str(key), path):
                for reader in process.read_on_import.get(str(key), ()):
                    self._set_in_time.setdefault(reader, set()).add(path)

    def _is_set_for(self, variable: str, path: str) -> bool:
        """Whether a module or its conftests name it. Saving and restoring the environment writes to all."""
        session = self.session
        files = (path, *session.discovery.conftests_of(path, session.config))
        return any(session.driver.run.codebase.spells(file, variable.encode(errors="replace")) for file in files)

    def _is_move(self, cell: Cell, old: Value, path: str) -> bool:
        (obj, key), process = cell, self.session.driver.process
        if obj is process:
            return key == "directory"
        if obj is process.environment:
            return isinstance(key, str) and key != "PYTEST_CURRENT_TEST"
        if any(isinstance(each, Mock) for each in options(old)) and process.codebase.spells(path, b"stopall"):
            return True
        return not isinstance(obj, External) and key in self._assigned(path)

    def _assigned(self, path: str) -> frozenset[str]:
        if path not in self._settings:
            self._settings[path] = frozenset(
                name for name, _ in settings_assigned(self.session.driver.run.codebase, path)
            )
        return self._settings[path]

    def racing_imports(self, modules: Sequence[str]) -> set[str]:
        """The test modules that set a variable in time for a file, and some that may load that file without it."""
        found: set[str] = set()
        for reader, setters in self._set_in_time.items():
            if reader not in modules and (connecting := setters & self.connects):
                above = self.session.reach.loads.above([reader])
                others = [path for path in modules if path in above and path not in connecting]
                others.sort(key=setters.__contains__)
                found.update(connecting, others[:MAX_EARLY_READERS])
        return found

    def is_spoilt_for(self, path: str, retained: Iterable[str]) -> bool:
        """Whether a file that an earlier test module loaded has read a variable that this one may set."""
        process, loaded = self.session.driver.process, set(retained)
        read = (name for name, readers in process.read_on_import.items() if not loaded.isdisjoint(readers))
        return not self.session.variables_set_in(path).isdisjoint(read)


def changed(changes: dict[Cell, Value]) -> list[Cell]:
    return [
        (obj, key) for (obj, key), old in changes.items() if obj.slots.get(key, MISSING).identity() != old.identity()
    ]
