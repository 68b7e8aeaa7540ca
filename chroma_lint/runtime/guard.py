"""Refuses what tests may not do to a store, and writes down what it refused."""

from __future__ import annotations

import os
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field

from chroma_lint.results import Place
from chroma_lint.runtime.journal import Topic
from chroma_lint.runtime.places import own_stack
from chroma_lint.runtime.policy import Policy
from chroma_lint.runtime.stores import OpenedStore

LIVE_MARKER = "chroma_live"

HoldsData = Callable[[], bool] | None


class IsolationError(RuntimeError):
    """A test tried to reach data that isn't the tests' own."""


@dataclass
class Guard:
    policy: Policy
    pytest_pid: int
    is_live_throughout: bool = False
    """For a child that a live test module started as it was imported."""
    _noted: set[str] = field(default_factory=set)

    def connect(
        self,
        action: str,
        store: OpenedStore,
        tenant: str,
        database: str,
        built_at: tuple[Place, ...],
        holds_data: HoldsData,
    ) -> None:
        """A client is built, or is moved to another namespace."""
        __tracebackhide__ = True
        isolated = self.policy.objection(store, tenant, database, holds_data) is None
        connection = {
            "built_at": tuple(map(str, built_at)),
            "test": os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" (")[0],
            "kind": store.kind,
            "store": store.location,
            "tenant": tenant,
            "database": database,
            "isolated": isolated,
        }
        if holds_data is not None or not isolated:
            self.note_once("connection", connection)
        self.use(action, store, tenant, database, holds_data)

    def use(self, action: str, store: OpenedStore, tenant: str, database: str, holds_data: HoldsData) -> None:
        __tracebackhide__ = True
        if (objection := self.policy.objection(store, tenant, database, holds_data)) is None:
            return
        remedy = f'pass a test database, such as database="app_test", when {self.policy.settings.flag} is on'
        if not self.policy.settings.require_namespace:
            remedy += ", or use a temp directory"
        if self.policy.has_test_name(tenant, database):
            remedy += ". If only tests use this one, add it to `test-names`"
        self._refuse(f"{action} {tenant}/{database} in {store}, {objection}", remedy)

    def reset(self, store: OpenedStore) -> None:
        __tracebackhide__ = True
        if self.policy.is_real(store):
            self._refuse(f"reset() would wipe every database in {store}", "delete the test's own collections instead")

    def note_once(self, topic: Topic, entry: object) -> None:
        if repr(entry) not in self._noted:
            self._noted.add(repr(entry))
            self.policy.journal.write(topic, entry)

    def _refuse(self, problem: str, remedy: str) -> None:
        __tracebackhide__ = True
        if self.is_live_throughout or self.policy.journal.is_live() or inside_live_module():
            return
        stack = own_stack(self.policy.root)
        lines = [f"{stack[0]}: {problem}" if stack else problem]
        lines += [f"  called from {place}" for place in stack[1:]]
        if os.getpid() != self.pytest_pid:
            lines.append("  in a child process")
        lines.append(f"  Remedy: {remedy}. If this is meant, mark the test @pytest.mark.{LIVE_MARKER}.")
        self.policy.journal.write("refusal", "\n".join(lines))
        raise IsolationError("\n".join(lines))


def inside_live_module() -> bool:
    """Whether a test module is being imported that has already marked all its tests."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        marks = frame.f_globals.get("pytestmark", ()) if frame.f_code.co_name == "<module>" else ()
        marks = marks if isinstance(marks, (list, tuple)) else [marks]
        if any(getattr(mark, "name", None) == LIVE_MARKER for mark in marks):
            return True
    return False
