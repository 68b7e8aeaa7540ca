"""Which store a running client uses, and whether tests may have it."""

from __future__ import annotations

import tempfile
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from chroma_lint.chroma.names import is_test_namespace
from chroma_lint.project.settings import Settings
from chroma_lint.results import StoreKind


@dataclass(frozen=True)
class Store:
    kind: StoreKind
    location: str = ""

    def __str__(self) -> str:
        noun = "server" if self.kind in ("server", "disposable") else "directory"
        return "memory" if self.kind == "memory" else f"the {noun} {self.location}"


@dataclass(frozen=True)
class Policy:
    root: Path
    settings: Settings
    basetemp: str | None = None

    def store_of(self, chroma_settings: Any) -> Store:
        """The settings decide, not the constructor: they can send any client to a server."""
        if "fastapi" in str(chroma_settings.chroma_api_impl).lower():
            return self._server(str(chroma_settings.chroma_server_host), chroma_settings.chroma_server_http_port)
        if not chroma_settings.is_persistent:
            return Store("memory")
        directory = Path(chroma_settings.persist_directory).resolve()
        return Store("temp" if self._is_temporary(directory) else "directory", str(directory))

    def is_real(self, store: Store) -> bool:
        return self.settings.require_namespace or store.kind in ("server", "directory")

    def is_test_namespace(self, tenant: str, database: str) -> bool:
        return is_test_namespace(tenant, database, self.settings.test_names)

    def _server(self, address: str, port: int | None) -> Store:
        host = address.rpartition("@")[2]
        if "://" in address:
            url = urlsplit(address)
            host, port = url.hostname or "", url.port or (443 if url.scheme == "https" else 80)
        spellings = (host.lower(), f"{host.lower()}:{port}")
        disposable = any(
            fnmatchcase(each, glob.lower()) for each in spellings for glob in self.settings.disposable_hosts
        )
        return Store("disposable" if disposable else "server", f"{host}:{port}")

    def _is_temporary(self, directory: Path) -> bool:
        """The nearest root decides: a project may lie in /tmp, and pytest's base directory in the project."""
        temporary = {Path(each).resolve() for each in ("/tmp", tempfile.gettempdir(), self.basetemp) if each}
        root = self.root.resolve()
        for parent in (directory, *directory.parents):
            if parent == root or parent in temporary:
                return parent != root
        return False
