"""Opens the store that a purge is aimed at, and no other, or says why it can't."""

from __future__ import annotations

import os
import re
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from chroma_lint.runtime.databases import HTTP_API, directory_settings

PROBE_SECONDS = 15.0

_TOKEN_HEADERS = {"CHROMA_API_KEY": ("X-Chroma-Token", ""), "CHROMA_AUTH_TOKEN": ("Authorization", "Bearer ")}
_SECRETS = (*_TOKEN_HEADERS, "CHROMA_CLIENT_AUTH_CREDENTIALS")


class CannotPurge(Exception):
    """Nothing was dropped. The message says why."""


@dataclass
class Target:
    label: str
    settings: Any = field(repr=False)
    admin: Any = field(repr=False)
    _clients: dict[tuple[str, str], Any] = field(default_factory=dict, repr=False)

    def client(self, tenant: str, database: str) -> Any:
        """One client, moved about: each new one holds a connection until the process ends."""
        import chromadb

        wanted = (tenant, database)
        if not self._clients:
            self._clients[wanted] = chromadb.Client(self.settings, tenant, database)
        elif wanted not in self._clients:
            (client,) = self._clients.values()
            client.set_tenant(tenant, database)
            self._clients = {wanted: client}
        client = self._clients[wanted]
        # With some settings, chromadb swaps a default name for that of the login.
        if (client.tenant, client.database) != wanted:
            raise CannotPurge(f"the login leads to {client.tenant}/{client.database} instead")
        return client


def open_directory(path: str) -> Target:
    if not os.path.isdir(path):
        raise CannotPurge(f"{path!r} is not a directory")
    if not _is_chroma_store(Path(path, "chroma.sqlite3")):
        raise CannotPurge(f"{path!r} holds no Chroma store: chroma.sqlite3 is missing, unreadable or something else")
    chromadb = _import_chromadb()
    try:
        # Applying migrations would upgrade the store under its owner, even in a dry run.
        settings = directory_settings(os.path.abspath(path), migrations="validate", anonymized_telemetry=False)
        return Target(path, settings, chromadb.AdminClient(settings))
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # A panic in the Rust bindings is no Exception.
        raise CannotPurge(
            f"chromadb {chromadb.__version__} can't open {path!r}: {describe(error)}. "
            "Use the release that wrote the store."
        ) from None


def open_server(host: str, port: int, ssl: bool) -> Target:
    url = _url(host, port, ssl)
    headers = _token_headers()
    chromadb = _import_chromadb()
    try:
        settings = chromadb.config.Settings(
            chroma_api_impl=HTTP_API,
            chroma_server_host=url,
            chroma_server_http_port=port,
            chroma_server_ssl_enabled=ssl,
            chroma_server_headers=headers,
            anonymized_telemetry=False,
        )
        status = _probe(url, settings)
        admin = chromadb.AdminClient(settings)
    except Exception as error:
        raise CannotPurge(f"can't reach {url}: {describe(error)}") from None
    if status in (401, 403):
        raise CannotPurge(f"{url} refused the login (HTTP {status}). Set {' or '.join(_TOKEN_HEADERS)}.")
    if status != 200:
        raise CannotPurge(f"{url} answered HTTP {status}: it is down, is not Chroma, or is older than 0.6.3")
    return Target(url, settings, admin)


def describe(error: BaseException) -> str:
    """One line, without the tokens that a server or a library may quote."""
    text = str(error) or type(error).__name__
    for name, value in os.environ.items():
        if name.upper() in _SECRETS and value.strip():
            text = text.replace(value.strip(), "***")
    text = "".join(character if character.isprintable() else " " for character in text)
    return " ".join(text.split())[:300]


def _import_chromadb() -> Any:
    try:
        import chromadb
    except Exception as error:
        raise CannotPurge(
            f"purge needs chromadb, which can't be imported ({describe(error)}). Install chroma-lint with its "
            "runtime extra: pip install 'PATH[runtime]', where PATH is chroma-lint's checkout."
        ) from None
    if not hasattr(getattr(chromadb, "AdminAPI", None), "delete_database"):
        raise CannotPurge(f"chromadb {chromadb.__version__} is too old to delete databases. Install 0.6.3 or later.")
    return chromadb


def _is_chroma_store(file: Path) -> bool:
    import sqlite3

    try:
        with closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)) as connection:
            tables = {name for (name,) in connection.execute("select name from sqlite_master")}
    except sqlite3.Error:
        return False
    return {"collections", "migrations"} <= tables


def _url(host: str, port: int, ssl: bool) -> str:
    if not 0 < port < 65536:
        raise CannotPurge(f"--port must be from 1 to 65535, not {port}")
    if re.fullmatch(r"\[?[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*\]?", host):
        host = f"[{host.strip('[]')}]"
    elif not re.fullmatch(r"[\w.-]+", host):
        # Not quoted, since a URL may hold a password.
        raise CannotPurge("--host takes a name or an address, not a URL. Give the rest with --port and --ssl.")
    return f"{'https' if ssl else 'http'}://{host}:{port}"


def _token_headers() -> dict[str, str]:
    headers = {}
    for variable, (header, prefix) in _TOKEN_HEADERS.items():
        if token := os.environ.get(variable, "").strip():
            if not (token.isascii() and token.isprintable()):
                raise CannotPurge(f"{variable} holds a character that can't be sent in a header")
            headers[header] = prefix + token
    return headers


def _probe(url: str, settings: Any) -> int:
    """chromadb's own requests wait for ever, and its errors lose the status."""
    import httpx
    from chromadb.config import System, get_class

    headers = dict(settings.chroma_server_headers)
    if settings.chroma_client_auth_provider:
        provider: Any = get_class(settings.chroma_client_auth_provider, object)
        login = System(settings).instance(provider).authenticate()
        headers |= {header: value.get_secret_value() for header, value in login.items()}
    verify = True if settings.chroma_server_ssl_verify is None else settings.chroma_server_ssl_verify
    return httpx.get(f"{url}/api/v2/auth/identity", headers=headers, timeout=PROBE_SECONDS, verify=verify).status_code
