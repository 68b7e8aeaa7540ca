"""Which store a running client uses."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from chroma_lint.results import StoreKind


@dataclass(frozen=True)
class OpenedStore:
    kind: StoreKind
    location: str = ""

    def __str__(self) -> str:
        noun = "server" if self.kind in ("server", "disposable") else "directory"
        return "memory" if self.kind == "memory" else f"the {noun} {self.location}"


def store_in(chroma_settings: Any, disposable_hosts: Iterable[str]) -> OpenedStore:
    """The settings decide, not the constructor: they can send any client to a server."""
    if "fastapi" in str(chroma_settings.chroma_api_impl).lower():
        return _server(
            str(chroma_settings.chroma_server_host), chroma_settings.chroma_server_http_port, disposable_hosts
        )
    if not chroma_settings.is_persistent:
        return OpenedStore("memory")
    return OpenedStore("directory", str(Path(chroma_settings.persist_directory).resolve()))


def _server(address: str, port: int | None, disposable_hosts: Iterable[str]) -> OpenedStore:
    host = address.rpartition("@")[2]
    if "://" in address:
        url = urlsplit(address)
        host, port = url.hostname or "", url.port or (443 if url.scheme == "https" else 80)
    spellings = (host.lower(), f"{host.lower()}:{port}")
    disposable = any(fnmatchcase(each, glob.lower()) for glob in disposable_hosts for each in spellings)
    return OpenedStore("disposable" if disposable else "server", f"{host}:{port}")
