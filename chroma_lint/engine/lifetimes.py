"""The parts of an interpreter's state that last for a process, for a job, and for one test."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

from chroma_lint.engine.footprint import Footprint
from chroma_lint.engine.values import Cause, Clock, Obj, Unknown, Value
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.results import Trace


@dataclass(slots=True)
class Outside:
    """What the process around an interpreter does for it."""

    forget_environment: Callable[[Unknown], None] = lambda unknown: None
    forget_files: Callable[[Unknown], None] = lambda unknown: None
    """Makes unknown what a skipped call may have written to disk."""
    temporary_paths: Callable[[Iterable[Value]], list[str]] = lambda values: []
    """Those that the values name or hold."""
    holds_shared_file: Callable[[Iterable[Value]], bool] = lambda values: False
    """Whether one of those is there for other tests too."""
    may_remove: Callable[[Collection[str], Cause], None] = lambda paths, cause: None
    """Code that isn't followed may delete what the run wrote at those, or below."""
    may_rewrite: Callable[[Iterable[Value], Unknown], None] = lambda values, content: None
    """The same code may change the project's files of data that the values name."""
    elsewhere: Callable[[Sequence[Value]], AbstractContextManager[None]] = lambda callbacks: nullcontext()
    """Around the run of callbacks that a library may send to another process."""
    flag: Callable[[], str | None] = lambda: None
    """The word that it is set to."""
    literal_bound: Callable[[str, Value], Value] = lambda name, value: value
    """Gives the value of a constant that is declared with a literal."""
    variable_set: Callable[[str, Value], None] = lambda name, value: None
    unreadable: Callable[[str, Unreadable], None] = lambda path, error: None
    mocks_imported_by: Callable[[Footprint], Iterable[Value]] = lambda footprint: ()
    behind_mocks: Callable[[], int] = lambda: 0
    """The targets that any code may get to through a module that a test has replaced."""


@dataclass(slots=True)
class Spent:
    """Work that takes no test's fuel, in steps."""

    loading: int = 0
    """What modules have taken in this job, or would have taken without replays."""
    on_scripts: int = 0
    """The part of that in modules which ran as a script. No other job shares it."""
    inspecting: int = 0


class Trove(Obj):
    """Objects that a test can get back in ways which aren't modelled one by one. It has those of every path."""

    __slots__ = ()

    def add(self, values: Iterable[Value]) -> None:
        dict.update(self.slots, ((each, each) for each in values))


@dataclass(slots=True)
class Entry:
    """The running test, hook or module."""

    name: str = ""
    trace: Trace = ()
    """The steps that lead up to its first frame."""
    targets: int = 0
    """The sites that are in doubt if it can't be finished."""
    is_test: bool = False
    born: int = field(default_factory=lambda: Clock.now)
    """Objects that are older were made by others."""
    in_application: bool = False
    """It has called the application, and that call hasn't returned."""
    in_library: str = ""
    """`made_by` of the library's object that is using what it was handed."""
    is_routing: bool = False
    """A request is on its way through an application's middleware."""
    is_on_trial: bool = False
    """The running call is undone unless it ends soon."""
    outermost: list[Value] = field(default_factory=list)
    """The project's functions that the runner has called, with their arguments."""
    starts_over: bool = False
    """It is ending early, to run again with one more function followed."""
    contradiction: Cause | None = None
    """The first thing that can't be, if the test passes."""
    guesswork: Counter[Cause] = field(default_factory=Counter)
    """The steps on paths that only exist because of a skipped call, by that call."""
    counted_up_to: int | None = None
    refills: int = 0
    called_back: set[Hashable] = field(default_factory=set)
    raised: Trove = field(default_factory=Trove)
    """Its exceptions, and what they may carry."""
    recorded: Trove = field(default_factory=Trove)
    """What it has handed to mocks, loggers and warnings."""
    stored: dict[Obj, Trove] = field(default_factory=dict)
    """What it has put into unknown containers, by their fields."""
