"""The project's own modules that pytest loads as plugins."""

from __future__ import annotations

import ast
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from chroma_lint.engine.codebase import Codebase
from chroma_lint.project.data_files import read_ini, read_toml
from chroma_lint.project.unreadable import Unreadable
from chroma_lint.python.runners.config import Config
from chroma_lint.python.runners.syntax_trees import strings_in, syntax_tree

_GROUP = "pytest11"


def installed_plugins(codebase: Codebase, config: Config) -> list[str]:
    """The modules that the project's own entry points name. The project is taken to be installed."""
    if config.runner != "pytest" or config.has_option("--disable-plugin-autoload"):
        return []
    declared = (line.partition("=") for line in _entry_points(codebase, config.directory))
    enabled = (target for name, _, target in declared if config.allows_plugin(name.strip()))
    return [module for target in enabled if (module := target.partition(":")[0].strip())]


def _entry_points(codebase: Codebase, directory: str) -> Iterator[str]:
    """Lines of the form `name = module`."""
    for name, read in (("pyproject.toml", read_toml), ("setup.cfg", read_ini)):
        if (path := posixpath.join(directory, name)) in codebase.files:
            with suppress(Unreadable):
                yield from _in_tables(read(codebase.content(path)))
    path = posixpath.join(directory, "setup.py")
    for node in ast.walk(syntax_tree(codebase, path)) if path in codebase.files else ():
        if isinstance(node, ast.keyword) and node.arg == _GROUP:
            yield from strings_in(node.value)
        elif isinstance(node, ast.Dict):
            groups = (
                value for key, value in zip(node.keys, node.values, strict=True) if key and _GROUP in strings_in(key)
            )
            yield from (line for group in groups for line in strings_in(group))


def _in_tables(table: dict[str, Any]) -> Iterator[str]:
    for key, value in table.items():
        if key == _GROUP and isinstance(value, dict):
            yield from (f"{name}={target}" for name, target in value.items())
        elif key == _GROUP:
            yield from str(value).splitlines()
        elif isinstance(value, dict):
            yield from _in_tables(value)


def listed_plugins(codebase: Codebase, path: str) -> tuple[list[str], bool]:
    """The names in a file's `pytest_plugins`, and whether it computes others."""
    names: list[str] = []
    computes = False
    unit = codebase.unit(path) if codebase.spells(path, b"pytest_plugins") else None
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
