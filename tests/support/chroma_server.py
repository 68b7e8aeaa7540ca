"""A real `chroma run` on loopback. Pass embeddings with every record: Chroma downloads a model otherwise."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import chromadb
import httpx
from chromadb.config import DEFAULT_DATABASE, DEFAULT_TENANT, Settings

HOST = "127.0.0.1"
_MEMORY = "/dev/shm"  # On a disk, the server spends most of its time in fsync.


@dataclass(frozen=True)
class Server:
    port: int
    host: str = HOST
    _clients: dict = field(default_factory=dict, compare=False)

    def client(self, database=DEFAULT_DATABASE, tenant=DEFAULT_TENANT):
        if (database, tenant) not in self._clients:  # Building one takes longer than most tests.
            settings = Settings(anonymized_telemetry=False)
            client = chromadb.HttpClient(self.host, self.port, settings=settings, tenant=tenant, database=database)
            self._clients[database, tenant] = client
        return self._clients[database, tenant]

    def admin(self):
        return self._admin

    @cached_property
    def _admin(self):
        return chromadb.AdminClient(
            Settings(
                chroma_api_impl="chromadb.api.fastapi.FastAPI",
                chroma_server_host=self.host,
                chroma_server_http_port=self.port,
                anonymized_telemetry=False,
            )
        )

    def databases(self, tenant=DEFAULT_TENANT):
        return sorted(database["name"] for database in self.admin().list_databases(tenant=tenant))

    def contents(self, database=DEFAULT_DATABASE, tenant=DEFAULT_TENANT):
        """Each collection's name with its records, as sorted pairs of id and document."""
        found = {each.name: each.get() for each in self.client(database, tenant).list_collections()}
        return {name: sorted(zip(got["ids"], got["documents"], strict=True)) for name, got in found.items()}


def free_port():
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


@contextmanager
def chroma_server(directory):
    """Serves an empty store, with its log in the directory. It allows `reset()`, so that a failed guard shows."""
    directory = Path(directory)
    directory.mkdir(parents=True, exist_ok=True)
    server = Server(free_port())
    config, log = directory / "config.yaml", directory / "server.log"
    data = tempfile.TemporaryDirectory(dir=_MEMORY if _has_room(_MEMORY) else directory)
    config.write_text(f"persist_path: {data.name}\nlisten_address: {HOST}\nport: {server.port}\nallow_reset: true\n")
    environment = {name: value for name, value in os.environ.items() if not name.upper().startswith("CHROMA_")}
    with log.open("w") as output:
        process = subprocess.Popen(
            [Path(sys.executable).with_name("chroma"), "run", config],
            cwd=directory,
            env={**environment, "ANONYMIZED_TELEMETRY": "False"},
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    try:
        _wait_until_up(server, process, log)
        yield server
    finally:
        process.kill()
        process.wait()
        data.cleanup()


def _has_room(directory):
    return os.access(directory, os.W_OK) and shutil.disk_usage(directory).free > 2**30


def _wait_until_up(server, process, log):
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        try:
            httpx.get(f"http://{server.host}:{server.port}/api/v2/heartbeat", trust_env=False).raise_for_status()
        except httpx.HTTPError:
            time.sleep(0.1)
        else:
            return
    raise RuntimeError(f"chroma run did not come up:\n{log.read_text()}")
