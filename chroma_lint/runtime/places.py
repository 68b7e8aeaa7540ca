"""Tells the user's code from libraries, in files and on the stack."""

from __future__ import annotations

import os
import sys
import sysconfig
import traceback
from functools import cache
from pathlib import Path

from chroma_lint.results import Place

_NOT_THE_USERS = (Path(sysconfig.get_path("stdlib")).resolve(), Path(__file__).parent.parent.resolve())
_PACKAGE_DIRECTORIES = frozenset({"site-packages", "dist-packages"})


@cache
def own_path(root: Path, file: str) -> str | None:
    """The file as findings name it, or None if it is a library's."""
    path = Path(file).resolve()
    if path.suffix != ".py" or _PACKAGE_DIRECTORIES.intersection(path.parts) or not os.path.isfile(path):
        return None
    if any(path.is_relative_to(directory) for directory in _NOT_THE_USERS):
        return None
    return path.relative_to(root.resolve()).as_posix() if path.is_relative_to(root.resolve()) else str(path)


def own_stack(root: Path) -> tuple[Place, ...]:
    """The calls in progress in the user's code, innermost first."""
    frames = traceback.walk_stack(sys._getframe())
    return tuple(Place(path, line) for frame, line in frames if (path := own_path(root, frame.f_code.co_filename)))
