"""Whether one place that a client may point at is isolated, and how to say so."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Literal

from chroma_lint.chroma import names
from chroma_lint.chroma.events import Connection, Destruction, Store, Target
from chroma_lint.chroma.production import NOTHING, Production
from chroma_lint.engine.strings import may_equal
from chroma_lint.engine.values import Cause, Const, Origin, Text, Unknown, Value, string
from chroma_lint.project.settings import Settings
from chroma_lint.results import Destination
from chroma_lint.system.removals import Removal

Safety = Literal["isolated", "default", "shared", "unknown"]
Need = Literal["directories", "namespaces"]
DATA_FILE = "chroma.sqlite3"
"""It holds every record."""
_THROWAWAY = ("memory", "temp", "disposable")


def is_real(store: Store, settings: Settings, production: Production = NOTHING) -> bool | None:
    if store.kind == "mock":
        return False
    if settings.require_namespace:
        return True
    if store.looks_throwaway:
        return store.path in production.directories
    return None if store.kind == "unknown" else store.kind not in _THROWAWAY


def is_for_tests(target: Target, settings: Settings, production: Production = NOTHING) -> bool:
    if not names.is_test_namespace(*target.namespace, settings.test_names):
        return False
    return _is_listed(target, settings) or target.namespace not in production.namespaces


def _is_listed(target: Target, settings: Settings) -> bool:
    """Whether the project says that the namespace is its tests'."""
    is_matched = any(fnmatchcase(name, pattern) for name in target.namespace for pattern in settings.test_names)
    return is_matched and not names.is_default(*target.namespace)


def needs_of(event: object, settings: Settings) -> Iterator[Need]:
    """What the judgement of an event may have to know of all that production opens."""
    if isinstance(event, Removal) and (event.is_recursive or fnmatchcase(DATA_FILE, posixpath.basename(event.path))):
        yield "directories"
    if isinstance(event, Connection) and any(safety_of(each, settings) == "unknown" for each in event.targets):
        return  # It is in doubt whatever production does.
    for target in event.targets if isinstance(event, (Connection, Destruction)) else ():
        yield from needs_for(target, settings)


def needs_for(target: Target, settings: Settings) -> Iterator[Need]:
    if target.store.looks_throwaway:
        yield "directories"
    elif target.is_rejected or is_real(target.store, settings) is False:
        return
    if _is_default(target) is False and not _is_listed(target, settings):
        yield "namespaces"


def safety_of(target: Target, settings: Settings, production: Production = NOTHING) -> Safety:
    real, default = is_real(target.store, settings, production), _is_default(target)
    if real is False or target.is_rejected:
        return "isolated"
    if default is not False:
        is_same_directory = not target.store.looks_throwaway or "*" not in target.store.path
        return "default" if default and real and (is_same_directory or settings.require_namespace) else "unknown"
    if is_for_tests(target, settings, production):
        return "isolated"
    if target.namespace in production.namespaces:
        return "shared" if real and "*" not in "".join(target.namespace) else "unknown"
    may_be_shared = any(
        _may_be(target.tenant, tenant) and _may_be(target.database, name) for tenant, name in production.namespaces
    )
    return "unknown" if may_be_shared else "isolated"


def _is_default(target: Target) -> bool | None:
    if not _may_be(target.tenant, names.DEFAULT_TENANT) or not _may_be(target.database, names.DEFAULT_DATABASE):
        return False
    return True if isinstance(target.tenant, Const) and isinstance(target.database, Const) else None


def _may_be(name: Value, wanted: str) -> bool:
    return may_equal(name, wanted) if isinstance(name, Text) else string(name) in (None, wanted)


def cause_in(target: Target) -> tuple[str, Cause] | None:
    """The part that isn't known, and why."""
    for part, name in (("the database", target.database), ("the tenant", target.tenant)):
        hole = name.hole if isinstance(name, Text) else name
        if isinstance(hole, Unknown):
            return part, hole.cause
    return ("the store", target.store.cause) if target.store.kind == "unknown" and target.store.cause else None


def destination_of(target: Target) -> Destination:
    return Destination(target.store.kind, target.store.label, *target.namespace)


def describe_store(store: Store) -> str:
    words = {
        "memory": "in memory",
        "temp": "in a temporary directory",
        "disposable": f"on a disposable server ({store.label})",
        "mock": "on a mock",
        "directory": "in the working directory" if store.label == "." else f"in the directory {store.label}",
        "server": "on a server" if store.label.startswith(("*", "None")) else f"on the server {store.label}",
        "unknown": "on a store that isn't known",
    }
    return words[store.kind]


def describe(target: Target, here: str = "") -> str:
    """The namespace and the store, each with its source unless that is `here`, a `path:line`."""
    name_origin = next(
        (origin for name in (target.database, target.tenant) if (origin := getattr(name, "origin", None))), None
    )
    remark = f"; {target.remark}" if target.remark else ""
    store = f"{describe_store(target.store)}{_source(target.store.origin, here)}"
    return f"{'/'.join(target.namespace)}{_source(name_origin, here)} {store}{remark}"


def _source(origin: Origin | None, here: str) -> str:
    if origin is None or not origin.path or (not origin.note and f"{origin.path}:{origin.line}" == here):
        return ""
    if origin.note == f"the file {origin.path}":
        return f" (from {origin.path})"
    return f" ({origin.note}, {origin.path}:{origin.line})" if origin.note else f" (from {origin.path}:{origin.line})"


def why_isolated(target: Target, settings: Settings, production: Production) -> str:
    if target.store.kind == "mock":
        return "a mock stands in for it"
    if target.is_rejected:
        return "Chroma refuses its empty name, so no client comes about"
    if is_real(target.store, settings, production) is False:
        remark = ", which production never opens" if target.store.looks_throwaway else ""
        return f"it keeps its data {describe_store(target.store)}{remark}"
    return f"it uses the namespace {'/'.join(target.namespace)}"
