"""What a run did with stubs and skip guards."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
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
    test_module: str = ""
    """The one that installed it. Empty for a conftest's or a plugin's."""
    on_import_of: str = ""
    """The file whose loading or hook installed it. Empty for a test or a fixture."""
    is_entry: bool = True
    """It is written to `sys.modules`, not served from `sys.path` or by a finder."""
    is_guessed: bool = False
    """It goes in only if a library calls a function that it was handed."""
    replaces_shared: bool = False
    """It takes the place of a conftest's or a plugin's stub, so no file would get the real module anyway."""
    is_interchangeable: bool = False
    """That one is a blank mock which nothing holds, and this is one of the same kind."""
    may_be_alias: bool = False
    """It may be a real module under a name of its own, so it counts only if an import or a guard gets it."""
    rival: str = ""
    """It goes in only if this library, which was imported earlier, hasn't loaded the real module."""
    directory: str | None = None
    """It is a stand-in in this directory, which pytest puts on `sys.path` for only some of the tests."""
    startup_file: str = ""
    """It goes in only if Python finds this `sitecustomize` as it starts."""
    is_in_text: bool = False
    """It stands for whatever a text that isn't known may install."""

    @property
    def key(self) -> tuple[Place, str]:
        """Equal for the stubs that one finding is about."""
        return self.place, self.name


@dataclass(frozen=True)
class StubLeftBehind:
    stub: Stub
    harm: Literal["stays", "hides", "none"]
    """With every package installed, it `stays` after its test module, or a conftest's `hides` a dependency."""
    is_certain: bool = True


@dataclass(frozen=True)
class StubReceived:
    """With every package installed, an import gets a stub that another test module left behind."""

    stub: Stub
    receiver: str
    """The test module or conftest that didn't ask for it."""
    trace: Trace
    """From there to the import."""
    failure: str = ""
    """What the stub lacks, if that makes the import fail."""
    is_certain: bool = True
    """False if the stub goes in or out under a condition that can't be worked out."""
    is_way_in_doubt: bool = False
    """The stub is there, but such a condition stands before the import."""


@dataclass(frozen=True)
class Guard:
    kind: Literal["importorskip", "find_spec", "import", "sys.modules"]
    name: str
    place: Place
    through: str = ""
    """The project's own module that it asks for, which can't be imported without `name`."""


@dataclass(frozen=True)
class GuardOutcome:
    """`unaffected` has no stub. `unsure`: the stub's name isn't known, or it is guessed. `skips`: also if installed."""

    guard: Guard
    outcome: Literal["unaffected", "fooled", "crashes", "skips", "unsure"]
    stub: Stub | None
    entry: str
    """A test's id, or the file that is loaded."""
    only_if_missing: bool = False
    """Where the package is installed, the guard finds the real one."""


@dataclass(frozen=True)
class UnreadFile:
    """The run loads a file that it can't follow, and that may hold a stub or a guard."""

    path: str
    reason: str
    line: int
    trace: Trace


@dataclass(frozen=True)
class Unfinished:
    """A test or a file that bears on stubs wasn't followed to its end."""

    entry: str
    place: Place
    reason: str
    remedy: str


@dataclass(frozen=True)
class StepsRanOut:
    """From this test file on, a run followed no call that may import the stub. Without one, it followed nothing."""

    path: str
    stub: Stub | None = None


@dataclass(frozen=True)
class BrokenImport:
    """With every package installed, a test or its file fails on an import that a stub breaks, even a conftest's."""

    entry: str


StubEvent = StubLeftBehind | StubReceived | GuardOutcome | UnreadFile | Unfinished | StepsRanOut | BrokenImport


def in_doubt(event: StubEvent, rivals: Mapping[object, str]) -> StubEvent:
    """As it stands if a library may keep its stub from going in. `rivals` has the library for each such stub."""
    if not isinstance(event, (StubLeftBehind, StubReceived, GuardOutcome)):
        return event
    if event.stub is None or event.stub.key not in rivals:
        return event
    stub = replace(event.stub, rival=rivals[event.stub.key])
    if isinstance(event, GuardOutcome):
        return replace(event, stub=stub, outcome="unsure")
    return replace(event, stub=stub, is_certain=False)


def of_a_startup_file(events: Iterable[StubEvent]) -> Iterator[StubEvent]:
    """What is left to say of a run in which Python was taken to find a `sitecustomize`."""
    for event in events:
        if isinstance(event, GuardOutcome) and event.stub is not None and event.stub.startup_file:
            yield replace(event, outcome="unsure")
        elif isinstance(event, StubLeftBehind) and event.stub.startup_file and event.harm != "none":
            yield replace(event, is_certain=False)
        elif isinstance(event, (UnreadFile, Unfinished)) or (isinstance(event, StepsRanOut) and event.stub is None):
            yield event
