"""Tells a stub from a real module in a running suite, and finds the line that installed it."""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from chroma_lint.results import Place
from chroma_lint.runtime.places import own_path

_STUB_DIRECTORY = re.compile(r"(?<![a-z])(stub|fake|mock)s?(?![a-z])", re.IGNORECASE)
_WRITERS = frozenset({"setdefault", "update", "setitem", "dict", "__setitem__"})


def is_stub(root: Path, name: str, module: object, conftests: Iterable[object] = ()) -> bool:
    if any(kind.__name__ == "NonCallableMock" for kind in type(module).__mro__):
        return True
    spec = _spec(module)
    if spec is not None and spec.has_location:
        return _is_stand_in(root, name, spec)
    if spec is not None and spec.loader is not None:
        return _defined_by_user(root, type(spec.loader)) is not None
    # Libraries make up modules too: a submodule from C, or an object that takes its module's place.
    package = name.partition(".")[0]
    if package != name and (parent := _spec(sys.modules.get(package))) is not None and parent.loader is not None:
        return any(name in write.names for file in _own_files(root, conftests).values() for write in _writes(file))
    return type(module).__module__.partition(".")[0] != package


def origins(root: Path, name: str, module: object, running: Collection[str], conftests: Iterable[object]) -> list[str]:
    """The likeliest places of the write. Nothing can watch `sys.modules`, so this reads the loaded source.

    `running` names the current test and its fixtures.
    """
    spec = _spec(module)
    if spec and (source := own_path(root, spec.origin or "") or _defined_by_user(root, type(spec.loader))):
        return [source]
    ranked: dict[tuple[bool, bool, int], list[str]] = {}
    for path, file in _own_files(root, conftests).items():
        for write in _writes(file):
            if name in write.names or name in write.nearby_names:
                scope = 0 if write.function in running else 1 if write.function is None else 2
                rank = (scope == 2, name not in write.names, scope)
                ranked.setdefault(rank, []).append(str(Place(path, write.line)))
    return ranked[min(ranked)] if ranked else []


@dataclass(frozen=True)
class _Write:
    line: int
    function: str | None
    names: set[str]
    nearby_names: set[str]
    """For a computed name: every string in the file."""


def _write(node: ast.expr, keys: list[ast.expr], function: str | None, tree: ast.AST) -> _Write:
    computed = not all(isinstance(key, ast.Constant) for key in keys)
    names = {name for key in keys for name in _strings(key)}
    return _Write(node.lineno, function, names, _strings(tree) if computed else set())


@cache
def _writes(file: str) -> list[_Write]:
    try:
        source = Path(file).read_bytes()
        tree = ast.parse(source if b"modules" in source else b"")
    except (OSError, SyntaxError, ValueError):
        return []
    return list(_writes_in(tree, None, tree))


def _writes_in(node: ast.AST, function: str | None, tree: ast.AST) -> Iterator[_Write]:
    if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
        function = node.name
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store) and _is_module_table(node.value):
        yield _write(node, [node.slice], function, tree)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in _WRITERS:
        operands = node.args if node.func.attr in ("setitem", "dict") else [node.func.value, *node.args]
        if operands and _is_module_table(operands[0]):
            keys: list[ast.expr] = [ast.Constant(each.arg) if each.arg else each.value for each in node.keywords]
            for first in operands[1:2]:
                keys += [key or first for key in first.keys] if isinstance(first, ast.Dict) else [first]
            yield _write(node, keys, function, tree)
    for child in ast.iter_child_nodes(node):
        yield from _writes_in(child, function, tree)


def _is_module_table(node: ast.expr) -> bool:
    return ast.unparse(node).strip("'").rpartition(".")[2] == "modules"


def _strings(node: ast.AST) -> set[str]:
    return {each.value for each in ast.walk(node) if isinstance(each, ast.Constant) and isinstance(each.value, str)}


def _own_files(root: Path, conftests: Iterable[object]) -> dict[str, str]:
    """The user's modules that are loaded or loading. `sys.modules` holds only the last conftest of each name."""
    specs = (_spec(module) for module in [*conftests, *sys.modules.values()])
    files = [spec.origin for spec in specs if spec is not None and isinstance(spec.origin, str)]
    return {path: file for file in files if (path := own_path(root, file))}


def _spec(module: object) -> ModuleSpec | None:
    try:
        # Not getattr, which would wake a lazy module.
        spec = object.__getattribute__(module, "__dict__").get("__spec__")
    except AttributeError:
        return None
    return spec if isinstance(spec, ModuleSpec) else None


def _defined_by_user(root: Path, kind: type) -> str | None:
    codes = (getattr(getattr(kind, name, None), "__code__", None) for name in ("create_module", "exec_module"))
    files = (code.co_filename for code in codes if code is not None)
    return next((path for file in files if (path := own_path(root, file))), None)


def _is_stand_in(root: Path, name: str, spec: ModuleSpec) -> bool:
    """A file of the project's that lies among stubs, or hides an installed package."""
    path = own_path(root, spec.origin or "")
    if path is None or Path(path).is_absolute():
        return False
    package = name.partition(".")[0]
    parts = Path(path).with_suffix("").parts
    above = parts[: len(parts) - name.count(".") - 1 - (parts[-1] == "__init__")]
    if any(_STUB_DIRECTORY.search(part) for part in above):
        return True
    installed = PathFinder.find_spec(package, [entry for entry in sys.path if entry.endswith("-packages")])
    return bool(above) and above != ("src",) and installed is not None and installed.has_location
