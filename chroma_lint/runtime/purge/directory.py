"""A store on disk that a purge is aimed at.

chromadb writes to any store that it opens, so the listing comes straight from SQLite, read-only.
"""

from __future__ import annotations

import os
import sqlite3
import tempfile
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

from chroma_lint.runtime.databases import directory_settings
from chroma_lint.runtime.ownership import Use
from chroma_lint.runtime.purge.target import CannotPurge, PurgeTarget, describe, import_chromadb

_MIGRATIONS = "select dir, version from migrations order by dir, version"


class DirectoryTarget(PurgeTarget):
    def databases(self, tenant: str) -> list[str]:
        if not _rows(self.label, "select id from tenants where id = ?", tenant):
            raise CannotPurge(f"can't list the tenant {tenant!r} in {self.label}: there is no such tenant")
        return [
            name for (name,) in _rows(self.label, "select name from databases where tenant_id = ? order by 1", tenant)
        ]

    def collections(self, tenant: str, database: str) -> Iterable[str]:
        query = """select collections.name from collections join databases on databases.id = database_id
                   where tenant_id = ? and databases.name = ? order by 1"""
        return [name for (name,) in _rows(self.label, query, tenant, database)]

    def is_store_of(self, use: Use) -> bool:
        return use.opens(Path(self.label).resolve())


def open_directory(path: str) -> DirectoryTarget:
    if not os.path.isdir(path):
        raise CannotPurge(f"{path!r} is not a directory")
    migrations = _rows(path, _MIGRATIONS)
    chromadb = import_chromadb()
    if migrations != _migrations_of_a_new_store(chromadb):
        raise CannotPurge(
            f"another release than chromadb {chromadb.__version__} wrote {path!r}, and opening it would alter it. "
            "Use the release that wrote the store."
        )
    settings = directory_settings(os.path.abspath(path), migrations="validate", anonymized_telemetry=False)
    return DirectoryTarget(path, settings)


def _migrations_of_a_new_store(chromadb: Any) -> list[Any]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        system = chromadb.config.System(directory_settings(directory, migrations="apply", anonymized_telemetry=False))
        system.instance(chromadb.api.ServerAPI)
        system.start()
        system.stop()
        return _rows(directory, _MIGRATIONS)


def _rows(directory: str, query: str, *parameters: str) -> list[Any]:
    file = Path(directory, "chroma.sqlite3").absolute()
    # To read a database in write-ahead mode SQLite makes two files beside it, unless it is told that nothing writes.
    is_at_rest = not any(os.path.exists(f"{file}-{suffix}") for suffix in ("wal", "journal"))
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro&immutable={is_at_rest:d}", uri=True)) as connection:
            return connection.execute(query, parameters).fetchall()
    except sqlite3.Error as error:
        raise CannotPurge(f"{directory!r} holds no Chroma store that can be read: {describe(error)}") from None
