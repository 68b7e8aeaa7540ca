"""A bounded store of JSON values that outlives a run. Any failure in it is only a miss.

It lies in the user's cache directory. No setting moves it, so nothing that is committed can decide a verdict.
"""

from __future__ import annotations

import hashlib
import json
import os
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from chroma_lint.project.disk import read_file, write_atomically
from chroma_lint.project.gitignore import GitIgnore, repository_of
from chroma_lint.project.unreadable import Unreadable

MAX_BYTES = 256 * 2**20

_PARSERS = ("libcst", "tree_sitter", "json5", "pyyaml", "python_dotenv", "tomli")
_SWEEP_EVERY_SECONDS = 3600
_CACHEDIR_TAG = b"Signature: 8a477f597d28d172789f06886806bc55\n"


def cache_directory() -> Path:
    if chosen := os.environ.get("CHROMA_LINT_CACHE_DIR"):
        return Path(chosen).absolute()
    from platformdirs import user_cache_path

    return user_cache_path("chroma-lint", appauthor=False)


class DiskCache:
    def __init__(self, directory: Path | None = None, *, max_bytes: int = MAX_BYTES) -> None:
        # A directory of our own, because the chosen one may hold other things.
        self.directory = (directory or cache_directory()) / "chroma-lint-entries"
        self._max_bytes = max_bytes
        self._bytes_since_sweep: int | None = None

    def get(self, key: str) -> object | None:
        path = self._path(key)
        try:
            checksum, _, body = read_file(path).partition(b"\n")
            if checksum != _checksum(path, body):
                return None
            value: object = json.loads(body)
        except (Unreadable, ValueError, RecursionError):
            return None
        with suppress(OSError):
            os.utime(path)  # The sweep drops what was used longest ago.
        return value

    def put(self, key: str, value: object) -> None:
        path = self._path(key)
        body = json.dumps(value, separators=(",", ":")).encode()
        with suppress(OSError):
            if self._bytes_since_sweep is None:
                self._prepare()
            if path.is_symlink():
                path.unlink()
            write_atomically(path, _checksum(path, body) + b"\n" + body, durable=False)
            self._bytes_since_sweep = (self._bytes_since_sweep or 0) + len(body)
            if self._bytes_since_sweep > self._max_bytes // 4:
                self._sweep()

    def _path(self, key: str) -> Path:
        name = hashlib.sha256(f"{analyzer_digest()}\0{key}".encode(errors="surrogatepass")).hexdigest()
        return self.directory / f"{name[:40]}.entry"

    def _prepare(self) -> None:
        self._bytes_since_sweep = 0
        self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        tag = self.directory / "CACHEDIR.TAG"
        if not tag.exists() or time.time() - tag.stat().st_mtime > _SWEEP_EVERY_SECONDS:
            self._sweep()

    def _sweep(self) -> None:
        """Drops the oldest entries, and what killed runs left behind, until the rest fit."""
        self._bytes_since_sweep = 0
        write_atomically(self.directory / ".gitignore", b"*\n", durable=False)
        write_atomically(self.directory / "CACHEDIR.TAG", _CACHEDIR_TAG, durable=False)
        entries = []
        for entry in os.scandir(self.directory):
            if entry.name.endswith((".entry", ".tmp")):
                with suppress(OSError):
                    entries.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry.path))
        room = self._max_bytes
        for _, size, path in sorted(entries, reverse=True):
            room -= size
            if room < 0:
                with suppress(OSError):
                    os.unlink(path)


class MemoryCache:
    """For the checks of one command that has no cache on disk."""

    def __init__(self) -> None:
        self._entries: dict[str, str] = {}

    def get(self, key: str) -> object | None:
        value: object = json.loads(self._entries.get(key, "null"))
        return value

    def put(self, key: str, value: object) -> None:
        self._entries[key] = json.dumps(value, separators=(",", ":"))


def store_for(root: Path) -> DiskCache | None:
    """None if the cache lies in the project's checkout, as CI often has it, and may have come with the commit."""
    store = DiskCache()
    checkout, directory = repository_of(root) or root, Path(os.path.realpath(store.directory))
    if not directory.is_relative_to(checkout):
        return store
    tracked = GitIgnore(checkout).tracked
    return None if tracked is None or directory.relative_to(checkout).as_posix() in tracked else store


@cache
def analyzer_digest() -> str:
    """Changes with any edit to chroma-lint, and with the versions of Python and the parsers."""
    digest = hashlib.sha256(sys.version.encode())
    package = Path(__file__).parent.parent
    for directory, subdirectories, files in os.walk(package):
        subdirectories[:] = sorted(name for name in subdirectories if name != "__pycache__")
        for name in sorted(files):
            with suppress(Unreadable):
                digest.update(name.encode() + b"\0" + read_file(os.path.join(directory, name)))
    # The names of installed distributions hold their versions, and cost far less than importlib.metadata.
    for directory in sys.path:
        with suppress(OSError):
            names = [name for name in os.listdir(directory) if name.endswith(".dist-info")]
            digest.update("".join(sorted(name for name in names if name.lower().startswith(_PARSERS))).encode())
    return digest.hexdigest()


def _checksum(path: Path, body: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + body).hexdigest().encode()
