"""The suites for which Python may find a `sitecustomize` as it starts."""

from __future__ import annotations

import re
from posixpath import basename, dirname

from chroma_lint.engine.codebase import Codebase

STARTUP_FILES = ("/sitecustomize.py", "/usercustomize.py", "/sitecustomize/__init__.py")
_STARTS_RUNS = re.compile(
    r"(.*/)?(Makefile|[Jj]ustfile|Dockerfile[^/]*|noxfile\.py|package\.json|\.env[^/]*|Pipfile|setup\.py"
    r"|[^/]*requirements[^/]*|[^/]*\.(ya?ml|toml|ini|cfg|sh|mk|pth))"
)
_SETS_THE_PATH = re.compile(r"^[^#\n]*?(?:\bPYTHONPATH\b|(?<![\w-])-e |--editable|\bpath *=)(.*)", re.M)
_TOP = frozenset({".", "..", "PWD", "pwd", "CURDIR", "GITHUB_WORKSPACE", "github.workspace", "CI_PROJECT_DIR"})
"""What may stand for the project's own directory."""


def lies_in(path: str, directory: str) -> bool:
    return not directory or path.startswith(f"{directory}/")


def is_put_on_the_path(codebase: Codebase, path: str) -> bool:
    """Whether a task, a script or CI names its directory for PYTHONPATH or an editable install, or copies it.

    Which suite that starts isn't known.
    """
    module = path.removesuffix("/__init__.py")
    homes = {dirname(module), dirname(module).removesuffix("src").rstrip("/")}
    names = {name for home in homes for name in ([basename(home)] if home else _TOP)}
    for file in filter(_STARTS_RUNS.fullmatch, codebase.project.files):
        text = codebase.content(file).decode(errors="replace")
        values = [text] if file.endswith(".pth") else _SETS_THE_PATH.findall(text)
        entries = (entry for value in values for entry in re.findall(r"[\w./-]+", re.sub(r"[)} ]+/", "/", value)))
        is_copied = re.search(rf"(?im)^[^#\n]*\b(?:cp|copy|add|ln|install)\b.*{re.escape(basename(module))}", text)
        if is_copied or not names.isdisjoint(_directory_meant(entry, file) for entry in entries):
            return True
    return False


def _directory_meant(entry: str, file: str) -> str:
    """By its own name. In `pip install -e .`, that is the directory of the file."""
    return basename(dirname(file)) or "." if entry == "." and not file.startswith(".") else basename(entry.rstrip("/"))
