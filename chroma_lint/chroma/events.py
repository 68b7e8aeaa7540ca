"""What a run did that the rules care about."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

from chroma_lint.engine.spelling import spell
from chroma_lint.engine.values import Cause, Origin, Value
from chroma_lint.results import Access, Place, StoreKind, Trace

Namespace = tuple[str, str]


class Store(NamedTuple):
    kind: StoreKind
    label: str
    origin: Origin | None = None
    cause: Cause | None = None
    """Why the kind, or the host of a server, is unknown."""
    path: str = ""
    """The directory or host on the imagined machine."""
    looks_throwaway: bool = False
    """A fixed directory such as /tmp/db, tests/output or test_db. It is throwaway unless production opens it."""


class Target(NamedTuple):
    """One place that a client may point at. A name is a string that is known, known in part, or unknown."""

    store: Store
    tenant: Value
    database: Value
    remark: str = ""
    """What a reader might not expect, such as an argument that is ignored."""
    is_rejected: bool = False
    """Chroma refuses the name, so no client comes about."""

    @property
    def namespace(self) -> Namespace:
        return spell(self.tenant), spell(self.database)


@dataclass(eq=False)
class Connection:
    """A client is built at a site, or later pointed elsewhere."""

    site: Place
    constructor: str
    targets: tuple[Target, ...]
    entry: str
    trace: Trace
    doubt: Cause | None
    choice: Cause | None = None
    """What picks among several targets."""
    access: Access = "connects"
    needs: tuple[str, ...] = ()
    """As `Process.needed_variables`."""
    is_exact: bool = False
    """Nothing was skipped on the way."""
    may_need: tuple[str, ...] = ()
    """As `Process.variables_read`."""


@dataclass(frozen=True)
class Delegation:
    """A wrapper is handed a client, and so opens no store."""

    site: Place


@dataclass(frozen=True)
class Destruction:
    """`reset()`, or `delete_database` with its tenant and database among the targets."""

    call: Literal["reset", "delete_database"]
    place: Place
    targets: tuple[Target, ...]
    entry: str
    trace: Trace
    doubt: Cause | None


@dataclass(frozen=True)
class RejectedName:
    kind: Literal["collection", "database"]
    name: str
    fault: str
    place: Place
    entry: str
    trace: Trace


@dataclass(frozen=True)
class MissingDatabase:
    """A client needs a database that nothing has created so far."""

    site: Place
    target: Target
    entry: str
    trace: Trace
    is_handled: bool
    """Something catches the error, and may create the database then."""


@dataclass(frozen=True)
class CreatedDatabase:
    name: str
