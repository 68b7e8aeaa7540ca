"""Creating, listing and dropping, in ways that survive another process doing the same at once."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from importlib.util import find_spec
from typing import Any

PAGE_SIZE = 100
HTTP_API = "chromadb.api.fastapi.FastAPI"

_PAUSES = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2)

# Chroma's exception types differ by store and by release, so only the text tells what went wrong.
_EXISTS = ("already exists",)
_MISSING = ("not found", "does not exist")
_BUSY = ("is locked", "is deadlocked")


def directory_settings(directory: str, **more: Any) -> Any:
    """Settings that stay on disk. `PersistentClient` alone goes to a server when `CHROMA_API_IMPL` says so."""
    from chromadb.config import Settings

    has_rust = find_spec("chromadb.api.rust") is not None
    api = "chromadb.api.rust.RustBindingsAPI" if has_rust else "chromadb.api.segment.SegmentAPI"
    return Settings(chroma_api_impl=api, is_persistent=True, persist_directory=directory, **more)


def ensure_database(admin: Any, tenant: str, database: str) -> None:
    """Looks before it creates, so that credentials which may not create still work."""
    if not _succeeds(lambda: admin.get_tenant(tenant)):
        _attempt(lambda: admin.create_tenant(tenant), tolerate=_EXISTS)
    if not _succeeds(lambda: admin.get_database(database, tenant=tenant)):
        _attempt(lambda: admin.create_database(database, tenant=tenant), tolerate=_EXISTS)


def holds_collections(backend: Any, tenant: str, database: str) -> bool:
    return bool(_attempt(lambda: backend.count_collections(tenant=tenant, database=database), tolerate=_MISSING))


def drop_database(admin: Any, connect: Callable[[], Any], tenant: str, database: str) -> None:
    """Collections go first: dropping only the database leaves their segments in the store."""
    client = _attempt(connect, tolerate=_MISSING)
    if client is not None:
        for name in _attempt(lambda: list(collection_names(client)), tolerate=_MISSING) or ():
            drop_collection(client, name)
    _delete(lambda: admin.delete_database(database, tenant=tenant), lambda: admin.get_database(database, tenant=tenant))


def drop_collection(client: Any, name: str) -> None:
    _delete(lambda: client.delete_collection(name), lambda: client.get_collection(name))


def collection_names(client: Any) -> Iterator[str]:
    # chromadb 0.6 lists names, the others list collections.
    return (str(each) if isinstance(each, str) else each.name for each in pages(client.list_collections))


def pages(fetch: Callable[[int, int], Sequence[Any]]) -> Iterator[Any]:
    """Ends on an empty page, not a short one: a server may cap the size."""
    offset = 0
    while page := fetch(PAGE_SIZE, offset):
        yield from page
        offset += len(page)


def _delete(delete: Callable[[], object], get: Callable[[], object]) -> None:
    try:
        _attempt(delete)
    except Exception as error:
        # A proxy also says "not found" to a method that it doesn't pass on.
        if not _says(error, _MISSING) or _succeeds(get):
            raise


def _attempt(action: Callable[[], Any], tolerate: tuple[str, ...] = ()) -> Any:
    """Waits while the store is busy. None when the error is one to tolerate."""
    pauses = iter(_PAUSES)
    while True:
        try:
            return action()
        except Exception as error:
            if _says(error, tolerate):
                return None
            if not _says(error, _BUSY) or (pause := next(pauses, None)) is None:
                raise
            time.sleep(pause)


def _succeeds(action: Callable[[], object]) -> bool:
    try:
        _attempt(action)
    except Exception:
        return False
    return True


def _says(error: Exception, phrases: tuple[str, ...]) -> bool:
    return any(phrase in str(error).lower() for phrase in phrases)
