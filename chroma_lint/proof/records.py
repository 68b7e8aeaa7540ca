"""What a job is asked, and what it answers. Both are plain data, so that they can be cached and sent to a worker."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from itertools import compress
from typing import Literal, NamedTuple

from chroma_lint.engine.effects import Datum, Write
from chroma_lint.engine.values import Cause
from chroma_lint.results import Place, Step, Trace
from chroma_lint.system.process import Circumstances, FlagUse

TOO_MANY_TESTS = "too many tests may get there to follow them all"
TOO_MANY_ORDERS = "the tests share too much state to try them in every order"
SET_UP = ""
"""The name of the record for all that a job does outside its tests."""
END_OF_RUN = "the end of the run"
"""The name of the record for the hooks that follow the last test. Like a test, they may find what others left."""
IN_ORDER = ", after the tests before it"
"""Ends the name of a test's second record in one job."""


class Earlier(NamedTuple):
    """A test that runs first. With SET_UP for a name, its file is only collected."""

    path: str
    name: str


@dataclass(frozen=True)
class Order:
    """What happens before the job's own tests."""

    before: tuple[Earlier, ...] = ()
    watched: tuple[str, ...] = ()
    """The shared state whose changes have to be followed."""
    is_certain: bool = True
    """False: each earlier test may or may not have run, and the state is the join of all those cases."""


@dataclass(frozen=True)
class Job:
    kind: Literal["tests", "program", "by itself"]
    files: tuple[str, ...]
    """One file, unless the runner gives several the same process and the same hooks."""
    support: tuple[str, ...] = ()
    """What the runner loads for them."""
    suite: str = ""
    """Tells the ecosystem which of its suites is meant. It changes with the suite's configuration."""
    can_be_ordered: bool = False
    """Other files of the suite may run in the same process, and `order` says which."""
    ends_run: bool = False
    """It stands for all the files with the same hooks in following what those do after the last test."""
    circumstances: Circumstances = field(default_factory=lambda: Circumstances("flagged", None))
    only: tuple[str, ...] | None = None
    """The tests or functions to run. None: all that may matter."""
    lone_call: Place | None = None
    """A site, whose expression is all that runs."""
    left_out: tuple[str, ...] = ()
    settled: tuple[Place, ...] = ()
    """Sites that are known to leak. A test that can reach no other target is left out."""
    hopeless: tuple[Place, ...] = ()
    """Sites that are known to stay unproven, unless they leak."""
    glance: int = 0
    """The first line of the one test to run, on the paths that are sure to exist. Only a leak that it shows counts."""
    allowance: Literal["ample", "short", "spent"] = "ample"
    """How much of the search's steps are left. Spent, the job runs nothing, and leaves open all that it may reach."""
    deletions: Literal["all", "by tests", "none"] = "all"
    """Those that are looked for even in a test that can get to no open site."""
    takes_no_steps: bool = False
    """It only looks at its files' footprints, so it is never dropped."""
    runs_all: bool = False
    """Its first steps are all followed, also in tests that name nothing which leads to a target."""
    loads_carefully: bool = False
    """Its modules get the steps of a careful job, whatever its tests get."""
    is_careful: bool = False
    """It has far more fuel. While steps are ample, it begins by following every call."""
    watched: tuple[str, ...] | None = None
    """Asks for the tests that can reach no site, but may change shared state of these names."""
    order: Order = Order()
    passed: tuple[Place, ...] = ()
    """The skips that didn't apply with the flag on."""

    @property
    def own_files(self) -> list[str]:
        """Those that the runner itself loads."""
        return [*self.files, *self.support, *(each.path for each in self.order.before)]


@dataclass(frozen=True)
class SkipPassed:
    """An event: a skip doesn't apply."""

    place: Place


class Gap(NamedTuple):
    """A place where the analysis gave up, and the sites that a run might get to from there."""

    cause: Cause
    sites: tuple[Place, ...]
    entry: str
    trace: Trace
    is_internal_error: bool
    flag: str | None = None
    """What the flag had been set to by then."""


@dataclass(frozen=True)
class Record:
    """One test, one function of a program, or a job's set-up."""

    name: str
    sites: tuple[Place, ...] = ()
    """Those that it could get to."""
    events: tuple[object, ...] = ()
    gaps: tuple[Gap, ...] = ()
    finished: tuple[str, ...] = ()
    """The entry points that ran to their end."""
    flag_use: FlagUse = field(default_factory=FlagUse)
    read_ambient: bool = False
    was_cut_short: bool = False
    """A closer look might show more."""
    ran_out_of_fuel: bool = False
    reads: str = "0"
    """Which of the report's `cells`, as the bits of a hexadecimal number."""
    writes: tuple[Write, ...] = ()
    steps: int = 0
    was_put_off: bool = False
    """The test wasn't run, since too many before it ran out of fuel. A closer look may run it."""
    unwatched: tuple[int, ...] = ()
    """Checksums of the names that might have made it go otherwise, had they been watched too."""
    files_read: tuple[str, ...] = ()
    """Those of the project, apart from the code that was loaded."""
    files_changed: tuple[str, ...] = ()
    """Those that it leaves changed for other processes. "" stands for any."""


class UnreadSource(NamedTuple):
    path: str
    reason: str
    line: int
    trace: Trace


@dataclass(frozen=True)
class Report:
    records: tuple[Record, ...] = ()
    tests: int = 0
    """How many the files hold, with those that can reach nothing."""
    sites: tuple[Place, ...] = ()
    """Those that anything in the files could get to."""
    cells: tuple[int, ...] = ()
    """The shared cells that were read."""
    data_read: tuple[Datum, ...] = ()
    rebinds: tuple[str, ...] = ()
    """The globals that the files may assign, and the attributes of objects other than a method's own."""
    globals_used: tuple[str, ...] = ()
    changes_process: bool = False
    """They may leave the environment, the import system or another module changed."""
    changes_files: bool = False
    sensitive: tuple[str, ...] = ()
    """The modules that might have turned out otherwise, had another file loaded them first."""
    saw_changes: tuple[str, ...] = ()
    """The modules that read, as they loaded, what a test had changed."""
    loaded: tuple[str, ...] = ()
    """The files that were loaded."""
    unread: tuple[UnreadSource, ...] = ()
    steps: int = 0
    passed_over_deletions: bool = False
    """Its files may delete something in a way that the job wasn't to look for."""
    has_too_much_to_load: bool = False
    was_dropped: bool = False
    """There were no steps for the job."""

    @cached_property
    def data(self) -> frozenset[Datum]:
        """Sets are quick to unite."""
        return frozenset(self.data_read)

    @cached_property
    def cells_among(self) -> Callable[[str], frozenset[int]]:
        """For a record's `reads`."""
        return cache(partial(_chosen, self.cells))


def _chosen(cells: tuple[int, ...], bits: str) -> frozenset[int]:
    return frozenset(compress(cells, bin(int(bits, 16))[:1:-1].encode().replace(b"0", b"\0")))


def left_open(job: Job, sites: Iterable[Place], why: str = TOO_MANY_TESTS) -> Record:
    """For a job that there were no steps left for."""
    place = Place(job.files[0], 1)
    gap = Gap(Cause(why, place), tuple(sites), place.path, (Step(place, "this file wasn't followed"),), False)
    return Record(SET_UP, gap.sites, gaps=(gap,) if gap.sites else (), ran_out_of_fuel=True)
