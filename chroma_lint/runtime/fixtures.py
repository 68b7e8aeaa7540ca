"""The plugin's fixtures."""

from __future__ import annotations

import uuid
from collections.abc import Iterator
from typing import Any

import pytest

from chroma_lint.chroma.names import DEFAULT_TENANT
from chroma_lint.runtime.databases import collection_names, directory_settings, drop_collection, drop_database
from chroma_lint.runtime.policy import Policy

POLICY = pytest.StashKey[Policy]()


@pytest.fixture(scope="session")
def chroma_client_settings(tmp_path_factory: pytest.TempPathFactory) -> Any:
    """The store of `chroma_client`: a temp directory. Override it with other `Settings` to use a server."""
    pytest.importorskip("chromadb")
    # Not memory: a process has one in-memory store, which refuses clients whose settings differ from the first one's.
    return directory_settings(str(tmp_path_factory.mktemp("chroma")), anonymized_telemetry=False)


@pytest.fixture
def chroma_client(chroma_client_settings: Any, pytestconfig: pytest.Config) -> Iterator[Any]:
    """A client on a fresh database of its own, which is dropped after the test."""
    chromadb = pytest.importorskip("chromadb")
    database = f"test-{uuid.uuid4().hex}"
    policy = pytestconfig.stash[POLICY]
    policy.own(policy.store_of(chroma_client_settings), DEFAULT_TENANT, database)
    # The test may close or move its client, so cleaning up has one of its own.
    cleaner, client = (chromadb.Client(chroma_client_settings, DEFAULT_TENANT, database) for _ in range(2))
    admin = chromadb.AdminClient(chroma_client_settings)
    yield client
    if hasattr(admin, "delete_database"):
        drop_database(admin, lambda: cleaner, DEFAULT_TENANT, database)
    else:
        for name in list(collection_names(cleaner)):
            drop_collection(cleaner, name)
    for each in (client, cleaner):
        if hasattr(each, "close"):
            each.close()
