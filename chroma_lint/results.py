"""What an analysis finds. Paths are relative to the project's root, with forward slashes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

Verdict = Literal["violation", "unproven", "proven", "unreached"]
World = Literal["flagged", "bare", "production"]
StoreKind = Literal["memory", "temp", "disposable", "mock", "directory", "server", "unknown"]
Access = Literal["deletes", "writes", "reads", "connects"]

WORLDS: tuple[World, ...] = ("flagged", "bare", "production")
HARMFUL: tuple[Access, ...] = ("deletes", "writes")


def severity(access: Access) -> int:
    return ("connects", "reads", "writes", "deletes").index(access)


class Place(NamedTuple):
    path: str
    line: int
    column: int = 1

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


class Step(NamedTuple):
    place: Place
    note: str


Trace = tuple[Step, ...]


@dataclass(frozen=True, slots=True)
class Finding:
    code: str
    place: Place
    message: str
    """One line: the value, where it came from, and the test."""
    remedy: str
    """One line: the edit or setting that would settle it."""
    trace: Trace = ()
    subject: str = ""
    """What tells findings with one code and place apart, such as a stubbed module's name."""
    visits: tuple[Visit, ...] = ()
    """The tests that it is about, the most telling first."""
    origin: Place | None = None
    """For a finding that is reported at a test, the call or stub that it is about."""
    leaks: tuple[Leak, ...] = ()
    starts: tuple[SuiteStart, ...] = ()
    """How the suites that leak are started."""
    stubbing: Stubbing | None = None


@dataclass(frozen=True, slots=True)
class Stubbing:
    """How the stub of a finding gets there."""

    write: Place
    """Findings about several modules may have it in common, as when a helper installs them all."""
    is_entry: bool
    """It is written to `sys.modules`, not served from `sys.path` or by a finder."""
    test_module: str
    """The one that installs it. Empty for a conftest's or a plugin's."""
    on_import_of: str
    """The file whose loading or hook installs it. Empty for a test or a fixture."""
    left_with_it: tuple[str, ...]
    """The names of all the stubs that its test module leaves behind."""
    guards: tuple[Place, ...] = ()
    only_if_missing: bool = False


@dataclass(frozen=True, slots=True, order=True)
class Destination:
    """Where a client points, in words. A part of a name that isn't known reads `*`."""

    kind: StoreKind
    store: str
    tenant: str
    database: str


class Spot(NamedTuple):
    """A place that a remedy may edit."""

    place: Place
    is_tests: bool
    """Only the tests run this file."""
    variable: str = ""
    """The environment variable that would override the value which is written here."""


class Leak(NamedTuple):
    """One way to production's data."""

    entry: str
    test: Spot | None
    site: Spot
    destination: Destination
    store_source: Spot | None
    database_source: Spot | None
    trace: Trace


class SuiteStart(NamedTuple):
    """One way in which tests are started."""

    runner: str
    directory: str
    set_up: str | None
    """The conftest or the configuration that comes before them. A conftest need not exist yet."""
    tests: tuple[str, ...]
    is_plain: bool = True
    """It takes no script and no option."""
    shared: tuple[str, ...] = ()
    """Those of the tests that production may run too."""


@dataclass(frozen=True, slots=True)
class Visit:
    """One way in which an entry point reaches a site, or uses a client that was built there."""

    entry: str
    destinations: tuple[Destination, ...]
    verdict: Verdict
    reason: str
    trace: Trace
    places: tuple[Place, ...] = ()
    """In a finding: the first step of the trace in each file of the tests, starting with the entry point's own."""
    access: Access = "connects"
    """What this test itself does there. A write or a deletion is at the end of the trace."""
    common: str = ""
    """Names a change that is the same whichever test causes it, such as `importing app/store.py`."""
    is_test: bool = True
    """False for an entry point of production, under `all-code` or in a project without tests."""
    unfinished: int = 0
    """For how many tests it stands that couldn't be followed to their end, and so may do anything there."""
    is_unmodelled: bool = False
    """It ends at a call that has no model and can act on the store. `access` is only what is known."""


@dataclass(frozen=True, slots=True)
class SiteReport:
    place: Place
    constructor: str
    verdict: Verdict
    reason: str
    worlds: dict[World, tuple[Destination, ...]]
    """No destinations: that world doesn't reach the site. A world that wasn't asked for is absent."""
    visits: tuple[Visit, ...] = ()
    access: Access | None = None
    ledger: tuple[tuple[str, int], ...] = ()
    """Each reason that closed ways to the site, or left them open, with the number of tests."""
    candidates: int = 0
    """How many tests could get there."""
    only_with_flag: tuple[Destination, ...] = ()
    """Where the tests go with the flag, and not in a plain run."""


@dataclass(frozen=True, slots=True)
class Analysis:
    """Findings of every rule that is on, before `select`, `ignore`, `noqa` and the baseline."""

    findings: tuple[Finding, ...]
    sites: tuple[SiteReport, ...]
    internal_errors: int = 0
    flag_word: str = "true"
    """What the Python code takes for "on"."""
    tests_checked: int = 0
    is_production_in_part: bool = False
    """Production was looked at, and may get to a site in a way that wasn't followed."""
    files_not_searched_for_deletions: int = 0
    """Test files that there were no steps left to search for CHR006."""
    broken_by_stubs: tuple[str, ...] = ()
    """The tests and files that fail on an import. A fix must add none."""
