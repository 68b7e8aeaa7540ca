"""What a run did with stubs and skip guards."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from chroma_lint.results import Place, Trace


@dataclass(frozen=True)
class Stub:
    """`name` has `*` for the parts that aren't known."""

    name: str
    place: Place
    """The line that a person would edit."""
    trace: Trace
    """It ends at the write."""


@dataclass(frozen=True)
class StubLeftBehind:
    stub: Stub
    by_test_module: bool
    hides_dependency: bool
    """It stands in the way of a declared dependency even where that is installed."""


@dataclass(frozen=True)
class Guard:
    kind: Literal["importorskip", "find_spec", "import"]
    name: str
    place: Place


@dataclass(frozen=True)
class GuardOutcome:
    """`unaffected` has no stub. `unsure`: a stub of unknown name came first."""

    guard: Guard
    outcome: Literal["unaffected", "fooled", "crashes", "skips", "unsure"]
    stub: Stub | None
    entry: str
    only_if_missing: bool = False
    """Where the package is installed, the guard finds the real one."""


@dataclass(frozen=True)
class UnreadFile:
    """The run loads a file that it can't follow, and that may hold a stub or a guard."""

    path: str
    reason: str
    line: int
    trace: Trace


StubEvent = StubLeftBehind | GuardOutcome | UnreadFile
