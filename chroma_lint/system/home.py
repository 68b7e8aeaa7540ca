"""The user's home directory, which Windows finds through another variable than other systems do."""

from __future__ import annotations

import re

from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.joins import join
from chroma_lint.engine.values import Cause, Const, Value, options
from chroma_lint.system import machine
from chroma_lint.system.process import Process

_DESCRIBES_SYSTEMS = re.compile(
    r"(\.github/workflows|\.circleci)/[^/]+\.ya?ml|\.?(appveyor|azure-pipelines|gitlab-ci|travis)\.ya?ml"
    r"|pyproject\.toml|setup\.(cfg|py)"
)
_NAMES_WINDOWS = re.compile(
    r"^[^#\n]*(\bwindows-(latest|20\d\d|11)|\bos: *windows|Visual Studio 20|Microsoft :: Windows)", re.I | re.M
)


def home(process: Process) -> Value:
    here = process.variable(Const("HOME"), Const(machine.HOME))
    if all(isinstance(option, Const) and option.value == machine.HOME for option in options(here)):
        return here
    evidence = process.codebase.shared(_evidence_of_windows)
    if evidence is None:
        return here
    reason = f"on Windows, which {evidence} names, the home directory comes from USERPROFILE and not from HOME"
    cause = Cause(reason, process.it.place(), "Set USERPROFILE wherever the suite sets HOME.")
    on_windows = process.variable(Const("USERPROFILE"), Const(machine.HOME))
    is_moved = not any(isinstance(option, Const) and option.value == machine.HOME for option in options(on_windows))
    return here if is_moved else join([here, on_windows], cause)


def _evidence_of_windows(codebase: Codebase) -> str | None:
    """A file which says that the project is tested on Windows, or made for it."""
    paths = filter(_DESCRIBES_SYSTEMS.fullmatch, codebase.project.files)
    return next((path for path in paths if _NAMES_WINDOWS.search(codebase.text_of(path))), None)
