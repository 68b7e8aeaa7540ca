"""What tests left behind in a store, and how to drop it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from chroma_lint.runtime.databases import PAGE_SIZE, drop_collection, drop_database
from chroma_lint.runtime.purge.decisions import Decider, Decision
from chroma_lint.runtime.purge.target import PurgeTarget, describe


@dataclass(frozen=True)
class Item:
    """A database, or a collection in one."""

    tenant: str
    database: str
    collection: str | None = None

    @property
    def kind(self) -> str:
        return "database" if self.collection is None else "collection"

    def __str__(self) -> str:
        names = (name for name in (self.tenant, self.database, self.collection) if name is not None)
        return f"{self.kind} " + "/".join(name if name.isprintable() else repr(name) for name in names)


@dataclass
class PurgePlan:
    dropped: dict[Item, Decision] = field(default_factory=dict)
    kept: dict[Item, Decision] = field(default_factory=dict)
    """What looks like test data, and stays."""
    unread: list[str] = field(default_factory=list)
    """A line for each database that couldn't be listed."""

    def add(self, item: Item, decision: Decision | None) -> None:
        if decision is not None:
            (self.dropped if decision.drop else self.kept)[item] = decision


def plan_purge(
    target: PurgeTarget, tenants: Sequence[str], decider: Decider, progress: Callable[[str], None]
) -> PurgePlan:
    """Listing ends before dropping starts, because a delete shifts the pages that follow it."""
    plan = PurgePlan()
    for database in [Item(tenant, name) for tenant in tenants for name in target.databases(tenant)]:
        plan.add(database, decider.database(database.tenant, database.database))
        if database in plan.dropped:
            continue
        progress(f"reading {database}")
        try:
            for count, name in enumerate(target.collections(database.tenant, database.database), 1):
                plan.add(Item(database.tenant, database.database, name), decider.collection(name))
                if count % PAGE_SIZE == 0:
                    progress(f"{count:,} collections read")
        except Exception as error:
            plan.unread.append(f"could not list {database}: {describe(error)}")
    return plan


def drop(target: PurgeTarget, item: Item) -> None:
    connect = partial(target.client, item.tenant, item.database)
    if item.collection is None:
        drop_database(target.admin, connect, item.tenant, item.database)
    else:
        drop_collection(connect(), item.collection)
