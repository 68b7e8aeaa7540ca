"""What tests left behind in a store, and how to drop it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from chroma_lint.chroma.names import DEFAULT_DATABASE, DEFAULT_TENANT, is_test_namespace
from chroma_lint.runtime.databases import PAGE_SIZE, collection_names, drop_collection, drop_database, pages
from chroma_lint.runtime.purge_target import CannotPurge, Target, describe

DEFAULT_PATTERNS = ("test-*", "test_*")

_CHARACTER_SET = re.compile(r"\[!?\]?[^\]]*\]")


@dataclass(frozen=True)
class Selection:
    collection_patterns: tuple[str, ...]
    test_names: tuple[str, ...]

    def __post_init__(self) -> None:
        for pattern in self.collection_patterns:
            if _is_too_wide(pattern):
                raise CannotPurge(f"refusing the pattern {pattern!r}: with no letter or digit, it may match everything")
        for pattern in self.test_names:
            if _is_too_wide(pattern) or fnmatchcase(DEFAULT_TENANT, pattern) or fnmatchcase(DEFAULT_DATABASE, pattern):
                raise CannotPurge(f"refusing {pattern!r} in test-names: it matches production's names too")


@dataclass(frozen=True)
class Leftover:
    tenant: str
    database: str
    collection: str | None = None

    @property
    def kind(self) -> str:
        return "database" if self.collection is None else "collection"

    def __str__(self) -> str:
        names = (name for name in (self.tenant, self.database, self.collection) if name is not None)
        return f"{self.kind} " + "/".join(name if name.isprintable() else repr(name) for name in names)


def find_leftovers(
    target: Target, tenants: Sequence[str], selection: Selection, progress: Callable[[str], None]
) -> tuple[list[Leftover], list[str]]:
    """The leftovers, and a line for each database that couldn't be read.

    Listing ends before dropping starts, because a delete shifts the pages that follow it.
    """
    leftovers, unread = [], []
    for database in [database for tenant in tenants for database in _databases(target, tenant)]:
        if is_test_namespace(database.tenant, database.database, selection.test_names):
            leftovers.append(database)
            continue
        try:
            leftovers += list(_leaked_collections(target, database, selection, progress))
        except Exception as error:
            unread.append(f"could not list {database}: {describe(error)}")
    return leftovers, unread


def drop(target: Target, leftover: Leftover) -> None:
    connect = partial(target.client, leftover.tenant, leftover.database)
    if leftover.collection is None:
        drop_database(target.admin, connect, leftover.tenant, leftover.database)
    else:
        drop_collection(connect(), leftover.collection)


def _databases(target: Target, tenant: str) -> list[Leftover]:
    def page(limit: int, offset: int) -> Any:
        return target.admin.list_databases(limit, offset, tenant=tenant)

    try:
        # The listing of a mistyped tenant is merely empty.
        target.admin.get_tenant(tenant)
        names = dict.fromkeys(database["name"] for database in pages(page))
    except Exception as error:
        raise CannotPurge(f"can't list the tenant {tenant!r} in {target.label}: {describe(error)}") from None
    return [Leftover(tenant, name) for name in names]


def _leaked_collections(
    target: Target, database: Leftover, selection: Selection, progress: Callable[[str], None]
) -> Iterator[Leftover]:
    progress(f"reading {database}")
    for count, name in enumerate(collection_names(target.client(database.tenant, database.database)), 1):
        if any(fnmatchcase(name, pattern) for pattern in selection.collection_patterns):
            yield Leftover(database.tenant, database.database, name)
        if count % PAGE_SIZE == 0:
            progress(f"{count:,} collections read")


def _is_too_wide(pattern: str) -> bool:
    return not any(character.isalnum() for character in _CHARACTER_SET.sub("", pattern))
