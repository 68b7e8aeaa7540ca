"""Reading without ever hanging, and writing without ever leaving half a file."""

from __future__ import annotations

import os
import stat
from contextlib import suppress
from pathlib import Path

from chroma_lint.project.unreadable import Unreadable

MAX_FILE_BYTES = 64 * 2**20


def read_file(path: str | Path) -> bytes:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):  # Opening a FIFO waits for a writer.
            raise Unreadable("it is not a regular file")
        if status.st_size > MAX_FILE_BYTES:
            raise Unreadable(f"it is larger than {MAX_FILE_BYTES // 2**20} MB")
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except OSError as error:
        raise Unreadable(error.strerror or str(error)) from error
    except ValueError as error:  # A path from analysed code can hold anything.
        raise Unreadable("no file can have this name") from error


def write_atomically(path: Path, data: bytes, *, durable: bool = True) -> None:
    """Replaces the file that the path leads to, and keeps its permissions. Raises `OSError`."""
    target = Path(os.path.realpath(path))
    scratch = target.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with open(scratch, "xb") as file:
            with suppress(FileNotFoundError):
                os.chmod(scratch, stat.S_IMODE(target.stat().st_mode))
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(scratch, target)
    except BaseException:
        with suppress(OSError):
            scratch.unlink()
        raise
