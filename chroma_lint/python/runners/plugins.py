"""The project's own modules that pytest loads as plugins."""

from __future__ import annotations

import ast
import posixpath

from chroma_lint.engine.codebase import Codebase
from chroma_lint.python.index.syntax_trees import strings_in, syntax_tree
from chroma_lint.python.runners.config import Config
from chroma_lint.python.semantics.finder import declared_entry_points


def installed_plugins(codebase: Codebase, config: Config) -> list[str]:
    """The modules that the project's own entry points name. The project is taken to be installed."""
    if config.runner != "pytest" or config.has_option("--disable-plugin-autoload"):
        return []
    declared = (each for each in codebase.shared(declared_entry_points) if each.group == "pytest11")
    own = (each for each in declared if posixpath.dirname(each.manifest) == config.directory)
    return [each.target.partition(":")[0] for each in own if config.allows_plugin(each.name)]


def listed_plugins(codebase: Codebase, path: str) -> tuple[list[str], bool]:
    """The names in a file's `pytest_plugins`, and whether it computes others."""
    names: list[str] = []
    computes = False
    unit = codebase.unit(path) if codebase.spells(path, "pytest_plugins") else None
    spans = [each for each in unit.outline if "pytest_plugins" in each.mentions] if unit else []
    for statement in syntax_tree(codebase, path).body if spans else ():
        if any(span.first_line <= statement.lineno <= span.last_line for span in spans):
            names += strings_in(statement)
            value = getattr(statement, "value", None)
            elements = value.elts if isinstance(value, (ast.List, ast.Tuple)) else [value]
            computes = computes or not all(isinstance(element, ast.Constant) for element in elements)
    return names, computes


def star_imports(codebase: Codebase, path: str) -> list[str]:
    """The modules whose every name a file takes."""
    imports = (node for node in ast.walk(syntax_tree(codebase, path)) if isinstance(node, ast.ImportFrom))
    return ["." * node.level + (node.module or "") for node in imports if node.names[0].name == "*"]
