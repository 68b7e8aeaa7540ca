"""A lock that all of one user's processes share."""

from __future__ import annotations

import os
import tempfile
import zlib
from contextlib import AbstractContextManager
from pathlib import Path


def take_turns(purpose: str) -> AbstractContextManager[object]:
    from filelock import FileLock  # Most guarded children never need it.

    user = os.getuid() if hasattr(os, "getuid") else "user"
    return FileLock(Path(tempfile.gettempdir(), f"chroma-lint-{user}-{zlib.crc32(os.fsencode(purpose)):x}.lock"))
