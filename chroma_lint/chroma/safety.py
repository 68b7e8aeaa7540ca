"""Whether one place that a client may point at is isolated, and how to say so."""

from __future__ import annotations

from collections.abc import Collection
from typing import Literal

from chroma_lint.chroma import names
from chroma_lint.chroma.events import Store, Target
from chroma_lint.chroma.stores import spell
from chroma_lint.engine.strings import may_equal
from chroma_lint.engine.values import Cause, Const, Origin, Text, Unknown, Value, string
from chroma_lint.project.settings import Settings
from chroma_lint.results import Destination

Safety = Literal["isolated", "default", "shared", "unknown"]
Namespace = tuple[str, str]
_THROWAWAY = ("memory", "temp", "disposable")


def is_real(store: Store, settings: Settings) -> bool | None:
    if store.kind == "mock":
        return False
    if settings.require_namespace:
        return True
    return None if store.kind == "unknown" else store.kind not in _THROWAWAY


def namespace_of(target: Target) -> Namespace:
    return spell(target.tenant), spell(target.database)


def is_for_tests(target: Target, settings: Settings) -> bool:
    return names.is_test_namespace(*namespace_of(target), settings.test_names)


def is_named(target: Target, settings: Settings) -> bool:
    """Whether it is a real store in a namespace that is neither the default nor one for tests."""
    if target.is_rejected or is_real(target.store, settings) is False:
        return False
    return _is_default(target) is False and not is_for_tests(target, settings)


def safety_of(target: Target, settings: Settings, productions: Collection[Namespace] = ()) -> Safety:
    real, default = is_real(target.store, settings), _is_default(target)
    if real is False or target.is_rejected:
        return "isolated"
    if default is not False:
        return "default" if default and real else "unknown"
    if is_for_tests(target, settings):
        return "isolated"
    if namespace_of(target) in productions:
        return "shared" if real and "*" not in "".join(namespace_of(target)) else "unknown"
    may_be_shared = any(
        _may_be(target.tenant, tenant) and _may_be(target.database, name) for tenant, name in productions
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
    return ("the store", target.store.cause) if target.store.cause is not None else None


def destination_of(target: Target) -> Destination:
    return Destination(target.store.kind, target.store.label, *namespace_of(target))


def describe_store(store: Store) -> str:
    words = {
        "memory": "in memory",
        "temp": "in a temporary directory",
        "disposable": f"on a disposable server ({store.label})",
        "mock": "on a mock",
        "directory": f"in the directory {store.label}",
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
    return f"{'/'.join(namespace_of(target))}{_source(name_origin, here)} {store}{remark}"


def _source(origin: Origin | None, here: str) -> str:
    if origin is None or not origin.path or (not origin.note and f"{origin.path}:{origin.line}" == here):
        return ""
    if origin.note == f"the file {origin.path}":
        return f" (from {origin.path})"
    return f" ({origin.note}, {origin.path}:{origin.line})" if origin.note else f" (from {origin.path}:{origin.line})"


def why_isolated(target: Target, settings: Settings) -> str:
    if target.store.kind == "mock":
        return "a mock stands in for it"
    if target.is_rejected:
        return "Chroma refuses its empty name, so no client comes about"
    if is_real(target.store, settings) is False:
        return f"it keeps its data {describe_store(target.store)}"
    return f"it uses the namespace {'/'.join(namespace_of(target))}"
