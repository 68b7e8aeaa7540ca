"""Whether a file may install a stub, for a look that loads none of the analysis."""

from __future__ import annotations

import ast

from chroma_lint.python.stubs.words import IMPORTERS, TABLES
from chroma_lint.python.syntax.shapes import is_module_table, last_name
from chroma_lint.python.syntax.tree import tree_of

_RUN_TEXT = ("exec", "eval")
_READ_THE_TABLE = ("get", "pop", "items", "keys", "values", "copy")


def may_install_a_stub(content: bytes, *, may_be_test_code: bool) -> bool:
    """Only a file with one of the words is parsed."""

    def has(*words: str) -> bool:
        return any(word.encode() in content for word in words)

    if has("write") and has(".py") and has("syspath_prepend", "sys") and has("path"):
        return True
    runners = _RUN_TEXT if may_be_test_code else ()
    if not ((may_be_test_code or has("sys")) and has(*TABLES)) and not has(*IMPORTERS, *runners):
        return False
    if (tree := tree_of(content)) is None:
        return True
    pairs = ((parent, node) for parent in ast.walk(tree) for node in ast.iter_child_nodes(parent))
    return any(_may_write(parent, node) or getattr(node, "id", None) in runners for parent, node in pairs)


def _may_write(parent: ast.AST, node: ast.AST) -> bool:
    if isinstance(node, ast.Constant):
        text = node.value if isinstance(node.value, str) and not isinstance(parent, ast.Expr) else ""
        return text in TABLES or any(word in text for word in ("sys.modules", "meta_path", *IMPORTERS))
    if isinstance(node, ast.ImportFrom):
        return any(each.name in (*TABLES, "*") for each in node.names) and node.module == "sys"
    if not isinstance(node, ast.Attribute):
        return False
    if node.attr in IMPORTERS:
        return not isinstance(node.ctx, ast.Load)
    if node.attr in _RUN_TEXT:
        return last_name(node.value) == "builtins"
    return node.attr in TABLES and not (is_module_table(node) and _only_reads(parent))


def _only_reads(user: ast.AST) -> bool:
    if isinstance(user, ast.Attribute):
        return user.attr in _READ_THE_TABLE
    return isinstance(user, ast.Compare) or (isinstance(user, ast.Subscript) and not isinstance(user.ctx, ast.Store))
