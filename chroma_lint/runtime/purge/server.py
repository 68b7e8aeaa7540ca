"""Reaches the server that a purge is aimed at, and no other, or says why it can't."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlsplit

from packaging.version import InvalidVersion, Version

from chroma_lint.runtime.databases import HTTP_API, collection_names, pages
from chroma_lint.runtime.ownership import Use, fill
from chroma_lint.runtime.purge.target import OLDEST_CHROMA, CannotPurge, PurgeTarget, describe, import_chromadb

PROBE_SECONDS = 15.0

_TOKEN_HEADERS = {"CHROMA_API_KEY": ("X-Chroma-Token", ""), "CHROMA_AUTH_TOKEN": ("Authorization", "Bearer ")}
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1", "0.0.0.0")


class ServerTarget(PurgeTarget):
    def databases(self, tenant: str) -> list[str]:
        def page(limit: int, offset: int) -> Any:
            return self.admin.list_databases(limit, offset, tenant=tenant)

        try:
            # The listing of a mistyped tenant is merely empty.
            self.admin.get_tenant(tenant)
            return list(dict.fromkeys(database["name"] for database in pages(page)))
        except Exception as error:
            raise CannotPurge(f"can't list the tenant {tenant!r} in {self.label}: {describe(error)}") from None

    def collections(self, tenant: str, database: str) -> Iterable[str]:
        return collection_names(self.client(tenant, database))

    def is_store_of(self, use: Use) -> bool:
        """By the host alone: containers and tunnels change the port."""
        host = urlsplit(self.label).hostname or ""
        theirs = re.sub(r":[\d*]+$", "", use.store.lower()).strip("[]")
        spellings = _THIS_MACHINE if host in _THIS_MACHINE else (host,)
        return use.kind == "server" and any(fill(theirs, spelling) is not None for spelling in spellings)


def open_server(host: str, port: int, ssl: bool) -> ServerTarget:
    url = _url(host, port, ssl)
    headers = _token_headers()
    chromadb = import_chromadb()
    try:
        settings = chromadb.config.Settings(
            chroma_api_impl=HTTP_API,
            chroma_server_host=url,
            chroma_server_http_port=port,
            chroma_server_ssl_enabled=ssl,
            chroma_server_headers=headers,
            anonymized_telemetry=False,
        )
        status = _get(f"{url}/api/v2/auth/identity", settings).status_code
        version = _version(url, settings)
    except Exception as error:
        raise CannotPurge(f"can't reach {url}: {describe(error)}") from None
    if status in (401, 403):
        raise CannotPurge(f"{url} refused the login (HTTP {status}). Set {' or '.join(_TOKEN_HEADERS)}.")
    if version is not None and version < Version(OLDEST_CHROMA):
        raise CannotPurge(
            f"{url} runs Chroma {version}, which is too old to delete databases: purge needs {OLDEST_CHROMA} or later."
        )
    if status != 200:
        raise CannotPurge(f"{url} answered HTTP {status}: it is down, is not Chroma, or is older than {OLDEST_CHROMA}")
    return ServerTarget(url, settings)


def _version(url: str, settings: Any) -> Version | None:
    for api in ("v2", "v1"):
        try:
            return Version(_get(f"{url}/api/{api}/version", settings).text.strip('"'))
        except InvalidVersion:
            continue
    return None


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


def _get(url: str, settings: Any) -> Any:
    """chromadb's own requests wait for ever, and its errors lose the status."""
    import httpx
    from chromadb.config import System, get_class

    headers = dict(settings.chroma_server_headers)
    if settings.chroma_client_auth_provider:
        provider: Any = get_class(settings.chroma_client_auth_provider, object)
        login = System(settings).instance(provider).authenticate()
        headers |= {header: value.get_secret_value() for header, value in login.items()}
    verify = True if settings.chroma_server_ssl_verify is None else settings.chroma_server_ssl_verify
    return httpx.get(url, headers=headers, timeout=PROBE_SECONDS, verify=verify)
