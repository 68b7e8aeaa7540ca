"""Puts the guard between chromadb's callers and its stores, once the suite imports chromadb.

A client is checked when it is built or moved, which names the line at fault. Each request is checked too, which
catches `client.database = ...` and a client or collection that outlives the live test which built it.
"""

from __future__ import annotations

import copy
import inspect
import os
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from chroma_lint.chroma.names import DEFAULT_DATABASE, DEFAULT_TENANT
from chroma_lint.runtime.databases import HTTP_API, ensure_database, holds_collections
from chroma_lint.runtime.guard import Guard
from chroma_lint.runtime.import_hook import after_import
from chroma_lint.runtime.patching import Around, surround
from chroma_lint.runtime.places import own_stack
from chroma_lint.runtime.stores import OpenedStore
from chroma_lint.runtime.turns import take_turns

_is_guards_own_request = ContextVar("is_guards_own_request", default=False)
_CLIENTS = {"chromadb.api.client": "Client", "chromadb.api.async_client": "AsyncClient"}
_BACKENDS = {
    "chromadb.api.rust": "RustBindingsAPI",
    "chromadb.api.segment": "SegmentAPI",
    "chromadb.api.fastapi": "FastAPI",
    "chromadb.api.async_fastapi": "AsyncFastAPI",
}


def intercept(guard: Guard, undo: ExitStack) -> None:
    def patch(name: str, plan: Callable[[type], dict[str, Around]], module: ModuleType) -> None:
        # A stand-in has the same names and reaches no store.
        if not _is_chromadb(module):
            return
        if isinstance(owner := getattr(module, name, None), type):
            for method, around in plan(owner).items():
                surround(owner, method, partial(around, guard), undo)

    clients = {module: partial(patch, name, _client_plan) for module, name in _CLIENTS.items()}
    backends = {module: partial(patch, name, _backend_plan) for module, name in _BACKENDS.items()}
    system = {"chromadb.config": partial(patch, "System", lambda _: {"start": _take_turns})}
    after_import({**clients, **backends, **system}, undo)
    surround(tempfile, "mkdtemp", partial(note_temp_directory, guard), undo)


def _is_chromadb(module: ModuleType) -> bool:
    parents = Path(vars(module).get("__file__") or "").parents
    return any(parent.name == "chromadb" and (parent / "telemetry").is_dir() for parent in parents)


def note_temp_directory(guard: Guard, make: Any, *args: Any, **kwargs: Any) -> Any:
    directory = make(*args, **kwargs)
    guard.note_once("temp directory", os.path.realpath(os.fsdecode(directory)))
    return directory


def _client_plan(_: type) -> dict[str, Around]:
    return {"__init__": _build, "create": _build, "_validate_tenant_database": _enter_namespace}


def _backend_plan(backend: type) -> dict[str, Around]:
    requests = {
        name: _request
        for name, method in vars(backend).items()
        if inspect.isfunction(method) and "database" in inspect.signature(method).parameters
    }
    return {**requests, "__init__": _open, "reset": _reset, "delete_database": _delete_database}


def _build(guard: Guard, build: Any, *args: Any, **kwargs: Any) -> Any:
    """Refuses before a directory is made or a server is called."""
    __tracebackhide__ = True
    given = _arguments(build, args, kwargs)
    settings, tenant, database = given["settings"], given["tenant"], given["database"]
    login_decides = getattr(settings, "chroma_overwrite_singleton_tenant_database_access_from_auth", False)
    if tenant and database and not (login_decides and (tenant == DEFAULT_TENANT or database == DEFAULT_DATABASE)):
        guard.connect(
            "a client for", guard.policy.store_of(settings), tenant, database, own_stack(guard.policy.root), None
        )
    return build(*args, **kwargs)


def _take_turns(guard: Guard, start: Any, system: Any) -> None:
    """Two processes that set up one new directory at once trip over each other's migrations."""
    if guard.policy.store_of(system.settings).kind not in ("directory", "temp"):
        start(system)
        return
    with take_turns("setting up a directory"):
        start(system)


def _enter_namespace(guard: Guard, validate: Any, client: Any, tenant: str, database: str) -> Any:
    """Construction, `set_tenant` and `set_database` all pass here, with the names that finally count."""
    __tracebackhide__ = True
    moved = "_chroma_lint_built_at" in vars(client)
    built_at = vars(client).setdefault("_chroma_lint_built_at", own_stack(guard.policy.root))
    action = "a client moved to" if moved else "a client for"
    # Up to chromadb 0.5.15, a new client has only its admin's connection at this point.
    backend = vars(client).get("_server") or client._admin_client._server
    guard.connect(
        action, _store(guard, backend), tenant, database, built_at, partial(_holds_data, backend, tenant, database)
    )
    if guard.policy.has_test_name(tenant, database):
        ensure_database(_blocking(backend), tenant, database)
    return validate(client, tenant, database)


def _holds_data(backend: Any, tenant: str, database: str) -> bool:
    token = _is_guards_own_request.set(True)
    try:
        return holds_collections(_blocking(backend), tenant, database)
    finally:
        _is_guards_own_request.reset(token)


def _blocking(backend: Any) -> Any:
    if not inspect.iscoroutinefunction(backend.heartbeat):
        return backend
    from chromadb.api.client import AdminClient

    settings = copy.deepcopy(backend.get_settings())
    settings.chroma_api_impl = HTTP_API
    return AdminClient(settings)._server


def _open(guard: Guard, initialise: Any, backend: Any, system: Any) -> None:
    # Fixed now: chromadb's constructors change the settings that they are given, and the working directory may change.
    backend._chroma_lint_store = guard.policy.store_of(system.settings)
    initialise(backend, system)


def _request(guard: Guard, send: Any, backend: Any, *args: Any, **kwargs: Any) -> Any:
    __tracebackhide__ = True
    if "tenant" in kwargs and "database" in kwargs and not _is_guards_own_request.get():
        _use(guard, f"{send.__name__.lstrip('_')}() on", backend, kwargs["tenant"], kwargs["database"])
    return send(backend, *args, **kwargs)


def _reset(guard: Guard, reset: Any, backend: Any) -> Any:
    __tracebackhide__ = True
    guard.reset(_store(guard, backend))
    return reset(backend)


def _delete_database(guard: Guard, delete: Any, backend: Any, *args: Any, **kwargs: Any) -> Any:
    __tracebackhide__ = True
    given = _arguments(delete, (backend, *args), kwargs)
    _use(guard, "delete_database() on", backend, given["tenant"], given["name"])
    return delete(backend, *args, **kwargs)


def _use(guard: Guard, action: str, backend: Any, tenant: str, database: str) -> None:
    __tracebackhide__ = True
    guard.use(action, _store(guard, backend), tenant, database, partial(_holds_data, backend, tenant, database))


def _store(guard: Guard, backend: Any) -> OpenedStore:
    return vars(backend).get("_chroma_lint_store") or guard.policy.store_of(backend._system.settings)


def _arguments(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    bound = inspect.signature(function).bind(*args, **kwargs)
    bound.apply_defaults()
    return bound.arguments
