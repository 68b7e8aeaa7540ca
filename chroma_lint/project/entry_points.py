"""The entry points that a project's packaging files declare. The project is taken to be installed."""

from __future__ import annotations

import ast
import posixpath
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from chroma_lint.project.data_files import read_ini, read_toml
from chroma_lint.project.tree import Project
from chroma_lint.project.unreadable import Unreadable


class EntryPoint(NamedTuple):
    group: str
    name: str
    target: str
    """`module` or `module:attribute`."""
    manifest: str


def entry_points(project: Project) -> list[EntryPoint]:
    found: list[EntryPoint] = []
    for path in project.files:
        if (reader := _READERS.get(posixpath.basename(path))) is not None:
            with suppress(Unreadable):
                for group, listed in reader(project.read(path)).items():
                    found += [EntryPoint(str(group), name, target, path) for name, target in _pairs(listed)]
    return found


def _pairs(listed: object) -> Iterator[tuple[str, str]]:
    """A group is a table, a list of `name = target` lines, or a text of such lines."""
    if isinstance(listed, dict):
        listed = [f"{name}={target}" for name, target in listed.items() if isinstance(target, str)]
    for line in listed.splitlines() if isinstance(listed, str) else listed if isinstance(listed, list) else ():
        name, _, target = str(line).partition("=")
        if target := "".join(target.partition("[")[0].split()):
            yield name.strip(), target


def table_in(document: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, dict) else {}


def _pyproject(data: bytes) -> dict[str, Any]:
    document = read_toml(data)
    return {
        "console_scripts": table_in(document, "tool", "poetry", "scripts") | table_in(document, "project", "scripts"),
        "gui_scripts": table_in(document, "project", "gui-scripts"),
        **table_in(document, "tool", "poetry", "plugins"),
        **table_in(document, "project", "entry-points"),
    }


def given_to_setup(data: bytes, keyword: str) -> Any:
    """The literal that a setup.py passes for it, or None."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            nodes = list(ast.walk(ast.parse(data)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    variables = {ast.unparse(node.targets[0]): node.value for node in nodes if isinstance(node, ast.Assign)}
    for node in nodes:
        if isinstance(node, ast.keyword) and node.arg == keyword:
            with suppress(ValueError, TypeError):
                return ast.literal_eval(variables.get(ast.unparse(node.value), node.value))
    return None


def _setup_py(data: bytes) -> dict[str, Any]:
    declared = given_to_setup(data, "entry_points")
    if isinstance(declared, str):
        return read_ini("\n".join(map(str.strip, declared.splitlines())).encode())
    return table_in(declared)


_READERS: dict[str, Callable[[bytes], dict[str, Any]]] = {
    "pyproject.toml": _pyproject,
    "setup.cfg": lambda data: read_ini(data).get("options.entry_points", {}),
    "setup.py": _setup_py,
}
