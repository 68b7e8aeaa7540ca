"""A client after construction: what its methods do that the rules care about."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Literal

from chroma_lint.chroma import rejected_names, stores
from chroma_lint.chroma.changes import HARMLESS_STORES, note_change, note_unmodelled_call
from chroma_lint.chroma.construction import DEFAULT_NAMES, Construction, Given
from chroma_lint.chroma.events import (
    Connection,
    CreatedDatabase,
    Delegation,
    Destruction,
    MissingDatabase,
    RejectedName,
    Target,
)
from chroma_lint.engine.effort import CUT_SHORT
from chroma_lint.engine.exceptions import LIBRARY_ERROR, OUTAGE
from chroma_lint.engine.joins import or_else
from chroma_lint.engine.journal import journal
from chroma_lint.engine.spelling import spell
from chroma_lint.engine.values import MISSING, TRUE, Cause, Const, Marker, Obj, Value, options, string
from chroma_lint.project.constructors import Constructor, StoreRule
from chroma_lint.results import HARMFUL, Access, Place
from chroma_lint.system.process import Process

_ACCESS: tuple[tuple[Access, re.Pattern[str]], ...] = (
    ("deletes", re.compile(r"a?(delete|reset|clear|drop|remove)")),
    ("writes", re.compile(r"a?(add|upsert|update|modify|create|get_?or_?create|write|insert|fork|save)", re.I)),
    ("reads", re.compile(r"a?(get|query|count|peek|list|as_?retriever|filter|invoke)|.*search", re.I)),
)
_ONLY_READS = re.compile(
    r"a?(get|list|count|query|search|peek|filter|retrieve)(all|by|ids?|relevant|documents?|docs|nodes|collections?)*"
    r"|a?(similarity|maxmarginalrelevance|hybrid|keyword|vector)search(by|with|vectors?|image|relevance|scores?)*"
    r"|a?(invoke|batch|stream)|asretriever|heartbeat|close|(get)?version|set(tenant|database)"
    r"|(get|list)(settings|maxbatchsize|useridentity|tenant|databases?|indexingstatus|indexes)|describeindex|ensurecollection"
)
"""The methods of Chroma and its wrappers that change no data, in lower case and without underscores."""
_MAY_BE_REFUSED = re.compile(r"(get|create|delete)_?(collection|database|tenant)$", re.I)
"""These fail where the thing is missing, or is there already."""
_SEVERITY: tuple[Access, ...] = ("connects", "reads", "writes", "deletes")
_WATCHED_METHODS = (
    *("create_collection", "get_or_create_collection", "set_database", "set_tenant"),
    *("createCollection", "getOrCreateCollection"),
)
_DATABASES = Marker("DATABASES")
_MOCKED = Target(stores.MOCK, Const("*"), Const("*"))


class _State(Value):
    __slots__ = ("connection",)

    def __init__(self, connection: Connection) -> None:
        self.connection = connection


class Client(Obj):
    """The part of a client that is the same in every language. An admin client's connection is no event."""

    __slots__ = ("kind", "process", "resets")
    is_resource = True

    def __init__(self, process: Process, connection: Connection, kind: str, resets: tuple[str, ...] = ()) -> None:
        Obj.__init__(self)
        self.process = process
        self.kind = kind
        self.resets = resets
        self.slots["state"] = _State(connection)

    @property
    def connections(self) -> list[Connection]:
        return [state.connection for state in options(self.slots["state"]) if isinstance(state, _State)]

    @property
    def targets(self) -> tuple[Target, ...]:
        return tuple(target for connection in self.connections for target in connection.targets)

    def is_watched(self, uses: Callable[[str], bool]) -> bool:
        """Any use of a real store may change it. On any other, only a few methods matter."""
        kinds = {target.store.kind for target in self.targets}
        return not kinds <= HARMLESS_STORES or (kinds != {"mock"} and any(map(uses, _WATCHED_METHODS)))

    def frozen(self) -> Client:
        """A collection's handle, which keeps its database when the client is pointed elsewhere."""
        handle = Client(self.process, self.connections[0], "collection")
        handle.slots.update(self.slots)
        return handle

    def used(self, method: str, creates: Value = MISSING) -> None:
        """`creates` names the collection, if all that the method does is to create one."""
        access = _access_of(method)
        if not is_modelled(method):
            self.used_by_library(method)
        for connection in self.connections:
            note_change(self.process, connection, access, method, string(creates))
            # A message says only what is sure to follow from building the client.
            if self.process.deciding_doubt() in (None, connection.doubt):
                connection.access = max(connection.access, access, key=_SEVERITY.index)
        if method in self.resets:
            self.reset()
        self.process.it.may_raise(OUTAGE if _MAY_BE_REFUSED.match(method) else _failure(self.targets))

    def used_by_library(self, method: str) -> None:
        for connection in self.connections:
            note_unmodelled_call(self.process, connection, method)

    def called_by_library(self, method: str) -> None:
        if not is_modelled(method):
            self.used_by_library(method)
        for connection in self.connections:
            doubt = connection.doubt or Cause(f"a library may call {method}()", self.process.it.place())
            note_change(self.process, replace(connection, doubt=doubt), _access_of(method), method)

    def switch(self, call: str, tenant: Value = MISSING, database: Value = MISSING) -> None:
        """A name that is MISSING stays as it is."""
        it = self.process.it
        targets = tuple(
            Target(old.store, new_tenant, new_database, f"{call} at {it.place()} points it there")
            for old in self.targets
            for new_tenant in options(old.tenant if tenant is MISSING else it.to_text(tenant))
            for new_database in options(old.database if database is MISSING else it.to_text(database))
        )
        first = self.connections[0]
        trace = (*first.trace, *(step for step in it.trace(f"calls {call}") if step not in first.trace))
        moved = replace(first, targets=targets, entry=it.entry.name, trace=trace, doubt=it.doubt or first.doubt)
        moved.access, moved.is_exact = "connects", not journal.has_note(CUT_SHORT)
        self.process.events.append(moved)
        it.heap.write(self, "state", _State(moved))

    def reset(self) -> None:
        self._destroy("reset", self.targets)

    def delete_database(self, name: Value, tenant: Value) -> None:
        self._destroy("delete_database", self._named(name, tenant))

    def delete_own_database(self) -> None:
        self._destroy("delete_database", self.targets)

    def _named(self, name: Value, tenant: Value) -> tuple[Target, ...]:
        it = self.process.it
        return tuple(
            Target(old.store, each_tenant, database)
            for old in self.targets
            for each_tenant in options(it.to_text(or_else(tenant, lambda: DEFAULT_NAMES["tenant"])))
            for database in options(it.to_text(name))
        )

    def _destroy(self, call: Literal["reset", "delete_database"], targets: tuple[Target, ...]) -> None:
        it = self.process.it
        doubt = it.doubt or self.connections[0].doubt
        self.process.events.append(
            Destruction(call, it.place(), targets, it.entry.name, it.trace(f"calls {call}()"), doubt)
        )

    def create_database(self, name: Value, tenant: Value) -> None:
        is_local = all(target.store.kind not in ("server", "disposable") for target in self.targets)
        self.check_name("database", name, length_only=is_local)
        for target in self._named(name, tenant):
            self.process.events.append(CreatedDatabase(spell(target.database)))
            self.process.it.heap.write(self.process, (_DATABASES, *_database_key(target)), TRUE)

    def check_name(self, kind: Literal["collection", "database"], name: Value, *, length_only: bool = False) -> None:
        it = self.process.it
        faults = [rejected_names.fault_in(option, length_only=length_only) for option in options(name)]
        is_expected = any(c.expects or self.process.is_test_code(c.frame.module.path) for c in it.catchers)
        is_mocked = all(target.store.kind == "mock" for target in self.targets)
        if faults[0] is not None and all(faults) and not is_expected and not is_mocked and it.doubt is None:
            spelt = spell(options(name)[0])
            self.process.events.append(
                RejectedName(kind, spelt, faults[0], it.place(), it.entry.name, it.trace(f"names the {kind}"))
            )

    def require_database(self) -> None:
        """Notes each database that the client needs now and that nothing has created."""
        process = self.process
        created = [key[1:] for key in process.slots if isinstance(key, tuple) and key[0] is _DATABASES]
        for connection in self.connections:
            for target in connection.targets:
                if connection.doubt is None and not any(_same_database(_database_key(target), key) for key in created):
                    is_handled = bool(process.it.catchers)
                    process.events.append(
                        MissingDatabase(connection.site, target, connection.entry, connection.trace, is_handled)
                    )


def _access_of(method: str) -> Access:
    return next((access for access, pattern in _ACCESS if pattern.match(method)), _SEVERITY[0])


def is_modelled(method: str) -> bool:
    """Whether it is known what the method does to the data. Without a name, a client is only wrapped."""
    return not method or _access_of(method) in HARMFUL or bool(_ONLY_READS.fullmatch(method.replace("_", "").lower()))


def ensure_every_database(process: Process) -> None:
    """For a run in which a plugin creates each test database on connect."""
    process.it.heap.write(process, (_DATABASES, "*", "*", "*"), TRUE)


def _database_key(target: Target) -> tuple[str, str, str]:
    store = target.store
    where = "server" if store.kind in ("server", "disposable") else store.path or store.label
    return where, spell(target.tenant), spell(target.database)


def _same_database(one: tuple[object, ...], other: tuple[object, ...]) -> bool:
    return all(a == b or "*" in (a, b) for a, b in zip(one, other, strict=True))


def connect(
    process: Process,
    name: str,
    constructor: Constructor,
    given: Given,
    is_mocked: Callable[[Sequence[StoreRule]], bool] = lambda rules: False,
    site: Place | None = None,
) -> Client | None:
    """Builds a client at the site, which is the current place by default. None for a wrapper that is handed one."""
    it = process.it
    construction = Construction(process, constructor, given)
    targets = construction.targets()
    if not targets:
        process.events.append(Delegation(it.place()))
        return None
    targets = (_MOCKED,) if is_mocked(construction.rules) else targets
    doubt = process.deciding_doubt() or (construction.choice if construction.may_delegate else None)
    connection = _connection(process, name, targets)
    connection.site = site or connection.site
    connection.doubt, connection.choice, connection.access = doubt, construction.choice, constructor.access
    if constructor.returns != "admin":
        process.events.append(connection)
        note_change(process, connection, constructor.access, short_name(name))
    it.may_raise(_failure(targets))
    return Client(process, connection, constructor.returns, constructor.resets)


def connect_to(process: Process, name: str, targets: tuple[Target, ...], doubt: Cause | None = None) -> Client:
    """Like `connect`, for a call that no constructor describes."""
    connection = _connection(process, name, targets)
    connection.doubt = connection.doubt or doubt
    process.events.append(connection)
    return Client(process, connection, "wrapper")


@contextmanager
def built_through(process: Process, name: str) -> Iterator[None]:
    """The clients that a library's model builds inside go by the name of what the project called."""
    count = len(process.events)
    try:
        yield
    finally:
        for event in process.events[count:]:
            if isinstance(event, Connection) and event.site == process.it.place():
                event.constructor, event.trace = name, process.it.trace(f"calls {short_name(name)}()")


def _failure(targets: Sequence[Target]) -> Value:
    """Nothing says that a store in memory or in a temporary directory ever fails."""
    return LIBRARY_ERROR if all(target.store.kind in ("memory", "temp", "mock") for target in targets) else OUTAGE


def note_mock(process: Process, name: str) -> None:
    """A site runs with something else in its constructor's place."""
    process.events.append(_connection(process, name, (_MOCKED,)))


def _connection(process: Process, name: str, targets: tuple[Target, ...]) -> Connection:
    it = process.it
    trace, doubt = it.trace(f"calls {short_name(name)}()"), process.deciding_doubt()
    addresses = {target.store.cause for target in targets if not target.store.label.startswith("None")}
    needs = process.needed_variables(addresses.pop() if len(addresses) == 1 and doubt is None else None)
    connection = Connection(it.place(), name, targets, it.entry.name, trace, doubt, needs=needs)
    connection.may_need, connection.is_exact = process.variables_read(), not journal.has_note(CUT_SHORT)
    return connection


def short_name(dotted: str) -> str:
    """`Chroma.from_texts` for `langchain_chroma.Chroma.from_texts`."""
    parts = dotted.split(".")
    return ".".join(parts[next((index for index, part in enumerate(parts) if part[:1].isupper()), len(parts) - 1) :])
