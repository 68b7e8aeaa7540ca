"""The store that a purge is aimed at."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from chroma_lint.runtime.ownership import Use

OLDEST_CHROMA = "0.6.3"
"""The first release that can list and delete databases."""

_SECRETS = ("CHROMA_API_KEY", "CHROMA_AUTH_TOKEN", "CHROMA_CLIENT_AUTH_CREDENTIALS")


class CannotPurge(Exception):
    """Nothing was dropped. The message says why."""


class PurgeTarget(ABC):
    def __init__(self, label: str, settings: Any) -> None:
        self.label = label
        self._settings = settings
        self._clients: dict[tuple[str, str], Any] = {}

    @abstractmethod
    def databases(self, tenant: str) -> list[str]:
        """Raises `CannotPurge`."""

    @abstractmethod
    def collections(self, tenant: str, database: str) -> Iterable[str]: ...

    @abstractmethod
    def is_store_of(self, use: Use) -> bool:
        """Whether that client of the project's goes to this store."""

    @cached_property
    def admin(self) -> Any:
        import chromadb

        return chromadb.AdminClient(self._settings)

    def client(self, tenant: str, database: str) -> Any:
        """One client, moved about: each new one holds a connection until the process ends."""
        import chromadb

        wanted = (tenant, database)
        if not self._clients:
            self._clients[wanted] = chromadb.Client(self._settings, tenant, database)
        elif wanted not in self._clients:
            (client,) = self._clients.values()
            client.set_tenant(tenant, database)
            self._clients = {wanted: client}
        client = self._clients[wanted]
        # With some settings, chromadb swaps a default name for that of the login.
        if (client.tenant, client.database) != wanted:
            raise CannotPurge(f"the login leads to {client.tenant}/{client.database} instead")
        return client


def describe(error: BaseException) -> str:
    """One line, without the tokens that a server or a library may quote."""
    text = str(error) or type(error).__name__
    for name, value in os.environ.items():
        if name.upper() in _SECRETS and value.strip():
            text = text.replace(value.strip(), "***")
    text = "".join(character if character.isprintable() else " " for character in text)
    return " ".join(text.split())[:300]


def import_chromadb() -> Any:
    try:
        import chromadb
    except Exception as error:
        raise CannotPurge(
            f"purge needs chromadb, which can't be imported ({describe(error)}). Install chroma-lint with its "
            "runtime extra: pip install 'PATH[runtime]', where PATH is chroma-lint's checkout."
        ) from None
    if not hasattr(getattr(chromadb, "AdminAPI", None), "delete_database"):
        raise CannotPurge(
            f"chromadb {chromadb.__version__} is too old to delete databases. Install {OLDEST_CHROMA} or later."
        )
    return chromadb
