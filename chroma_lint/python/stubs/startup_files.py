"""The suites for which Python may find a `sitecustomize` as it starts."""

from __future__ import annotations

import re
from posixpath import basename, dirname

from chroma_lint.engine.codebase import Codebase

STARTUP_FILES = ("/sitecustomize.py", "/usercustomize.py", "/sitecustomize/__init__.py")
_STARTS_RUNS = re.compile(
    r"(.*/)?(Makefile|[Jj]ustfile|Dockerfile[^/]*|noxfile\.py|package\.json|\.env[^/]*|[^/]*\.(ya?ml|toml|ini|cfg|sh|mk))"
)
_SETS_THE_PATH = re.compile(r"^[^#\n]*?\bPYTHONPATH\b(.*)", re.M)
_TOP = frozenset({".", "..", "PWD", "pwd", "CURDIR", "GITHUB_WORKSPACE", "github.workspace", "CI_PROJECT_DIR"})
"""What may stand for the project's own directory."""


def lies_in(path: str, directory: str) -> bool:
    return not directory or path.startswith(f"{directory}/")


def is_put_on_the_path(codebase: Codebase, path: str) -> bool:
    """Whether a task, a script or CI names its directory for PYTHONPATH. Which suite that starts isn't known."""
    directory = basename(dirname(path.removesuffix("/__init__.py")))
    settings = filter(_STARTS_RUNS.fullmatch, codebase.project.files)
    texts = (codebase.content(each).decode(errors="replace") for each in settings)
    values = (value for text in texts if "PYTHONPATH" in text for value in _SETS_THE_PATH.findall(text))
    entries = (entry for value in values for entry in re.findall(r"[\w./-]+", re.sub(r"[)} ]+/", "/", value)))
    return not ({directory} if directory else _TOP).isdisjoint(basename(entry.rstrip("/")) for entry in entries)
