"""Which environment variable would override a value that is written on some line. Only remedies ask."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from chroma_lint.project.unreadable import Unreadable
from chroma_lint.python.syntax.text import decode
from chroma_lint.python.syntax.tree import parse_tree


def variable_overriding(content: bytes, line: int) -> str:
    """Empty if there is none, as far as the statement itself shows."""
    try:
        tree = parse_tree(decode(content))
    except (Unreadable, ValueError):
        return ""
    return next((name for name, fallback in _fallbacks(tree) if name and _has_string_on(fallback, line)), "")


def _fallbacks(tree: ast.Module) -> Iterator[tuple[str, ast.expr]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.Or):
            yield _variable_read_by(node.values[0]), node.values[-1]
        elif isinstance(node, ast.Call) and node.args[1:]:
            yield _variable_read_by(node), node.args[1]
        elif isinstance(node, ast.ClassDef) and any(ast.unparse(base).endswith("BaseSettings") for base in node.bases):
            for field in node.body:
                if isinstance(field, ast.AnnAssign) and isinstance(field.target, ast.Name) and field.value:
                    alias = _option(field, "validation_alias", "alias", "env")
                    yield alias or (_option(node, "env_prefix") + field.target.id).upper(), field.value


def _variable_read_by(node: ast.expr) -> str:
    if isinstance(node, ast.Call) and node.args and ast.unparse(node.func).endswith(("getenv", "environ.get")):
        return _text(node.args[0])
    return ""


def _option(holder: ast.AST, *names: str) -> str:
    """The string that a keyword or an assignment inside gives to one of the names."""
    for node in ast.walk(holder):
        if isinstance(node, ast.keyword) and node.arg in names:
            return _text(node.value)
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) in names:
            return _text(node.value)
    return ""


def _text(node: ast.AST) -> str:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _has_string_on(expression: ast.expr, line: int) -> bool:
    return any(_text(node) and getattr(node, "lineno", 0) == line for node in ast.walk(expression))
