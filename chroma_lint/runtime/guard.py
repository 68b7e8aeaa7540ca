"""Decides what tests may do to a store, and remembers what it refused."""

from __future__ import annotations

import os
import sys
import traceback
from dataclasses import dataclass, field

from chroma_lint.results import Place
from chroma_lint.runtime.places import own_stack
from chroma_lint.runtime.stores import Policy, Store

LIVE_MARKER = "chroma_live"


class IsolationError(RuntimeError):
    """A test tried to reach data that isn't the tests' own."""


@dataclass(frozen=True)
class Connection:
    """A client that was built, or was moved to another namespace."""

    built_at: tuple[Place, ...]
    test: str
    store: Store
    tenant: str
    database: str
    isolated: bool


@dataclass
class Guard:
    policy: Policy
    live: int = 0
    """How many marked tests, or teardowns of their fixtures, are running."""
    connections: dict[Connection, None] = field(default_factory=dict)
    _refusals: list[str] = field(default_factory=list)

    def connect(self, action: str, store: Store, tenant: str, database: str, built_at: tuple[Place, ...]) -> None:
        test = os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" (")[0]
        isolated = self.is_isolated(store, tenant, database)
        self.connections[Connection(built_at, test, store, tenant, database, isolated)] = None
        self.use(action, store, tenant, database)

    def use(self, action: str, store: Store, tenant: str, database: str) -> None:
        __tracebackhide__ = True
        if not self.is_isolated(store, tenant, database):
            flag = next(iter(self.policy.settings.flags), "the flag")
            remedy = f'pass a test database, such as database="app_test", when {flag} is on'
            if not self.policy.settings.require_namespace:
                remedy += ", or use a temp directory"
            self._refuse(f"{action} {tenant}/{database} in {store}, which is no test namespace", remedy)

    def reset(self, store: Store) -> None:
        __tracebackhide__ = True
        if self.policy.is_real(store):
            self._refuse(f"reset() would wipe every database in {store}", "delete the test's own collections instead")

    def is_isolated(self, store: Store, tenant: str, database: str) -> bool:
        return not self.policy.is_real(store) or self.policy.is_test_namespace(tenant, database)

    def take_refusals(self) -> list[str]:
        taken = self._refusals[:]
        del self._refusals[: len(taken)]  # Another thread may have added one meanwhile.
        return list(dict.fromkeys(taken))

    def _refuse(self, problem: str, remedy: str) -> None:
        __tracebackhide__ = True
        if self.live or _inside_live_module():
            return
        stack = own_stack(self.policy.root)
        lines = [f"{stack[0]}: {problem}" if stack else problem]
        lines += [f"  called from {place}" for place in stack[1:]]
        lines.append(f"  Remedy: {remedy}. If this is meant, mark the test @pytest.mark.{LIVE_MARKER}.")
        self._refusals.append("\n".join(lines))
        raise IsolationError("\n".join(lines))


def _inside_live_module() -> bool:
    """Whether a test module is being imported that has already marked all its tests."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        marks = frame.f_globals.get("pytestmark", ()) if frame.f_code.co_name == "<module>" else ()
        marks = marks if isinstance(marks, (list, tuple)) else [marks]
        if any(getattr(mark, "name", None) == LIVE_MARKER for mark in marks):
            return True
    return False
