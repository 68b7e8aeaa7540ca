"""The suites for which Python may find a `sitecustomize` as it starts."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from posixpath import basename, dirname

from chroma_lint.engine.codebase import Codebase
from chroma_lint.python.index.syntax_trees import syntax_tree

STARTUP_FILES = ("/sitecustomize.py", "/usercustomize.py", "/sitecustomize/__init__.py")
_STARTS_RUNS = re.compile(
    r"(.*/)?(Makefile|[Jj]ustfile|Dockerfile[^/]*|noxfile\.py|package\.json|\.env[^/]*|Pipfile|setup\.py"
    r"|[^/]*requirements[^/]*|[^/]*\.(ya?ml|toml|ini|cfg|sh|mk|pth))"
)
_SETS_THE_PATH = re.compile(r"^[^#\n]*?(?:\bPYTHONPATH\b|(?<![\w-])-e |--editable|\bpath *=)(.*)", re.M)
_SIMPLE_STATEMENTS = (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Expr, ast.Return)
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
        text = _as_commands(codebase, file) if file.endswith(".py") else codebase.text_of(file)
        values = [text] if file.endswith(".pth") else _SETS_THE_PATH.findall(text)
        entries = (entry for value in values for entry in re.findall(r"[\w./-]+", re.sub(r"[)} ]+/", "/", value)))
        is_copied = re.search(rf"(?im)^[^#\n]*\b(?:cp|copy|add|ln|install)\b.*{re.escape(basename(module))}", text)
        if is_copied or not names.isdisjoint(_directory_meant(entry, file) for entry in entries):
            return True
    return False


def _as_commands(codebase: Codebase, file: str) -> str:
    """A line for each statement of Python, with its names and strings."""
    statements = (node for node in ast.walk(syntax_tree(codebase, file)) if isinstance(node, _SIMPLE_STATEMENTS))
    return "\n".join(" ".join(_words_in(each)) for each in statements)


def _words_in(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Constant):
        yield str(node.value)
    elif isinstance(node, ast.keyword) or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)):
        yield f"{node.arg if isinstance(node, ast.keyword) else node.id}="
    for child in ast.iter_child_nodes(node):
        yield from _words_in(child)
    yield from [node.attr] if isinstance(node, ast.Attribute) else []


def _directory_meant(entry: str, file: str) -> str:
    """By its own name. In `pip install -e .`, that is the directory of the file."""
    return basename(dirname(file)) or "." if entry == "." and not file.startswith(".") else basename(entry.rstrip("/"))
