"""Whether a call in test code is handed a new temporary directory, whatever ran before it.

It traces the argument back through local variables, fixtures and the file's own helpers. Nothing on that way is shared
between tests, so the answer holds in every order. Anything else on the way makes it no.
"""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache

from chroma_lint.engine.codebase import Codebase
from chroma_lint.python.index.syntax_trees import syntax_tree
from chroma_lint.python.syntax.shapes import FUNCTIONS, last_name
from chroma_lint.results import Place

_PYTESTS_OWN = ("tmp_path", "tmpdir")
_MAKE_ONE = ("tempfile.mkdtemp", "tempfile.TemporaryDirectory")
_KEEP_IT = ("str", "Path", "pathlib.Path", "os.fspath", "os.path.join")
_METHODS_THAT_KEEP_IT = ("resolve", "absolute", "joinpath", "as_posix")
_LINK = ("link", "symlink", "symlink_to", "hardlink_to")
_MAX_DEPTH = 20


@dataclass(frozen=True)
class _Function:
    path: str
    node: ast.FunctionDef | ast.AsyncFunctionDef

    @property
    def is_fixture(self) -> bool:
        return any("fixture" in ast.unparse(each).partition("(")[0] for each in self.node.decorator_list)


class NewDirectories:
    def __init__(self, codebase: Codebase, support: Collection[str], leaves: Collection[str]) -> None:
        """`support` may define any test's fixtures. Nothing but the runner loads one of the `leaves`."""
        self._codebase, self._support, self._leaves = codebase, support, leaves
        self._nodes = cache(self._read)
        self._functions, self._fixtures = cache(self._find_functions), cache(self._find_fixtures)
        self._links_elsewhere: dict[_Function, bool] = {}
        self._is_supplied = cache(lambda name, path: any(_may_supply(name, node) for node in self._nodes(path)))

    def is_only_argument(self, place: Place) -> bool:
        functions = self._functions(place.path)
        around = [each for each in functions if each.node.lineno <= place.line <= (each.node.end_lineno or 0)]
        nodes = ast.walk(around[0].node) if len(around) == 1 else ()
        calls = [each for each in nodes if isinstance(each, ast.Call) and each.lineno == place.line]
        calls = [each for each in calls if each.col_offset + 1 == place.column and "(" not in ast.unparse(each.func)]
        arguments = [value for call in calls for value in (*call.args, *(each.value for each in call.keywords))]
        is_path = all(each.arg == "path" for call in calls for each in call.keywords)
        return len(calls) == len(arguments) == 1 and is_path and self._is_new(arguments[0], around[0], 0)

    def _read(self, path: str) -> list[ast.AST]:
        return list(ast.walk(syntax_tree(self._codebase, path)))

    def _find_functions(self, path: str) -> list[_Function]:
        return [_Function(path, each) for each in self._nodes(path) if isinstance(each, FUNCTIONS)]

    def _is_new(self, node: ast.expr | None, function: _Function, depth: int) -> bool:
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div):
            return _stays_inside(node.right) and self._is_new(node.left, function, depth)
        if isinstance(node, ast.Subscript) and isinstance(node.value, ast.Name):
            return self._is_new_entry(node.value.id, node.slice, function, depth + 1)
        if isinstance(node, ast.Call):
            return depth <= _MAX_DEPTH and self._gives_new(node, function, depth + 1)
        if not isinstance(node, ast.Name) or depth > _MAX_DEPTH or self._may_link_elsewhere(function):
            return False
        values = list(_assigned(node.id, function.node))
        parameters = [each.arg for each in function.node.args.args]
        if not (self._is_passed_one(node.id, function, depth + 1) if node.id in parameters else values):
            return False
        return all(self._is_new(value, function, depth + 1) for value in values)

    def _may_link_elsewhere(self, function: _Function) -> bool:
        """Whether it makes a link to anything but a new directory."""
        if function not in self._links_elsewhere:
            self._links_elsewhere[function] = False  # While its links' own targets are judged.
            calls = (node for node in ast.walk(function.node) if isinstance(node, ast.Call))
            targets = (next(iter(call.args), None) for call in calls if last_name(call) in _LINK)
            self._links_elsewhere[function] = not all(self._is_new(target, function, 0) for target in targets)
        return self._links_elsewhere[function]

    def _gives_new(self, call: ast.Call, function: _Function, depth: int) -> bool:
        name = ast.unparse(call.func)
        if name in _MAKE_ONE:
            return not call.args and all(each.arg in ("prefix", "suffix") for each in call.keywords)
        is_method = isinstance(call.func, ast.Attribute) and call.func.attr in _METHODS_THAT_KEEP_IT
        given = [call.func.value, *call.args] if is_method and isinstance(call.func, ast.Attribute) else call.args
        if (is_method or name in _KEEP_IT) and given and not call.keywords:
            return all(map(_stays_inside, given[1:])) and self._is_new(given[0], function, depth)
        helpers = [each for each in self._functions(function.path) if each.node.name == name]
        if len(helpers) != 1 or helpers[0].node.decorator_list or function.path not in self._leaves:
            return False
        is_rebound = any(getattr(each, "id", "") == name and _is_stored(each) for each in self._nodes(function.path))
        results = _results(helpers[0])
        return not is_rebound and bool(results) and all(self._is_new(each, helpers[0], depth) for each in results)

    def _is_new_entry(self, name: str, key: ast.expr, test: _Function, depth: int) -> bool:
        """`world["path"]`, where each test gets a dict of its own from the file's fixture, and only reads it."""
        nodes, spelt = self._nodes(test.path), ast.dump(key)
        fixtures = self._fixtures(name, test.path)
        read = {each.value for each in nodes if isinstance(each, ast.Subscript) and not _is_stored(each)}
        is_only_read = all(each in read for each in nodes if isinstance(each, ast.Name) and each.id == name)
        if not (fixtures and is_only_read and test.node.name.startswith("test") and isinstance(key, ast.Constant)):
            return False
        entries = [(_entry(result, spelt), fixture) for fixture in fixtures for result in _results(fixture)]
        are_own = all(each.path == test.path for each in fixtures) and test.path in self._leaves
        return are_own and bool(entries) and all(self._is_new(*each, depth) for each in entries)

    def _is_passed_one(self, name: str, function: _Function, depth: int) -> bool:
        node, nodes = function.node, self._nodes(function.path)
        if function.is_fixture:
            return not node.args.defaults and self._is_fixture_new(name, function.path, depth)
        if function.path not in self._leaves or node.args.posonlyargs:
            return False
        # Only a method can be an attribute, since nothing imports the file.
        spellings = ("id",) if node.col_offset == 0 else ("id", "attr")
        uses = [each for each in nodes if any(getattr(each, field, None) == node.name for field in spellings)]
        if node.name.startswith("test"):
            return not uses and not node.args.defaults and self._is_fixture_new(name, function.path, depth)
        position = [each.arg for each in node.args.args].index(name)
        lines = {getattr(each, "lineno", 0) for each in uses}
        calls = {
            each: caller
            for caller in self._functions(function.path)
            if any(caller.node.lineno <= line <= (caller.node.end_lineno or 0) for line in lines)
            for each in ast.walk(caller.node)
            if isinstance(each, ast.Call) and isinstance(each.func, ast.Name) and each.func in uses
        }
        return (
            not node.decorator_list
            and len(calls) == len(uses) > 0
            and not any(isinstance(each, ast.Starred) for call in calls for each in call.args)
            and all(
                position < len(call.args) and self._is_new(call.args[position], caller, depth)
                for call, caller in calls.items()
            )
        )

    def _is_fixture_new(self, name: str, path: str, depth: int) -> bool:
        fixtures = self._fixtures(name, path)
        given = [(result, fixture) for fixture in fixtures or () for result in _results(fixture)]
        is_known = fixtures is not None and bool(given or name in _PYTESTS_OWN)
        return is_known and all(self._is_new(*each, depth) for each in given)

    def _find_fixtures(self, name: str, path: str) -> list[_Function] | None:
        """None if something else may supply the value. Any test file may override a shared fixture's own."""
        others = () if path in self._leaves else self._leaves
        paths = [each for each in (path, *self._support, *others) if self._codebase.spells(each, name)]
        if any(self._is_supplied(name, each) for each in paths):
            return None
        named = (found for each in paths for found in self._functions(each) if found.node.name == name)
        return [each for each in named if [*map(ast.unparse, each.node.decorator_list)] != ["property"]]


def _results(function: _Function) -> list[ast.expr | None]:
    kinds = (ast.Return, ast.Yield, ast.YieldFrom)
    return [node.value for node in ast.walk(function.node) if isinstance(node, kinds)]


def _entry(node: ast.expr | None, key: str) -> ast.expr | None:
    """The value under a key of a dict whose keys are all spelt out."""
    if not isinstance(node, ast.Dict) or not all(isinstance(each, ast.Constant) for each in node.keys):
        return None
    return {ast.dump(each): value for each, value in zip(node.keys, node.values, strict=True) if each}.get(key)


def _is_stored(node: ast.AST) -> bool:
    return not isinstance(getattr(node, "ctx", None), ast.Load)


def _assigned(name: str, function: ast.AST) -> Iterator[ast.expr | None]:
    """Each value that the variable gets. None stands for one that it gets in any other way."""
    plain: dict[ast.AST | None, ast.expr] = {}
    for node in ast.walk(function):
        if isinstance(node, ast.Assign):
            plain.update(dict.fromkeys(node.targets, node.value))
        elif isinstance(node, ast.withitem):
            plain[node.optional_vars] = node.context_expr
        elif isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store):
            yield plain.get(node)
        elif node is not function and name in _bound_by(node):
            yield None


def _bound_by(node: ast.AST) -> Collection[object]:
    if isinstance(node, (ast.Global, ast.Nonlocal)):
        return node.names
    if isinstance(node, (*FUNCTIONS, ast.Lambda)):
        return [each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)]
    return [getattr(node, field, None) for field in ("name", "asname")]


def _may_supply(name: str, node: ast.AST) -> bool:
    """Whether it gives tests a value for that name other than as a function's own name does."""
    if isinstance(node, ast.alias):
        return name in (node.name, node.asname)
    if not isinstance(node, ast.Call) or not ast.unparse(node.func).endswith(("parametrize", "fixture")):
        return False
    names = [*node.args[:1], *(each.value for each in node.keywords if each.arg in ("name", "argnames"))]
    is_spelt = all(isinstance(each, (ast.Constant, ast.Tuple, ast.List)) for each in names)
    return not is_spelt or any(name in ast.unparse(each) for each in names)


def _stays_inside(node: ast.expr) -> bool:
    text = node.value if isinstance(node, ast.Constant) else None
    return isinstance(text, str) and not text.startswith(("/", "\\")) and ".." not in text and ":" not in text
