"""Code in places that seldom hold any: annotations, decorators, and strings that get evaluated."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterable, Iterator
from contextlib import suppress

from chroma_lint.python.syntax.shapes import dotted, last_name

NO_TYPES_INSIDE = ("Literal", "Annotated")
_BUILT_IN = frozenset(dir(builtins))
_MAIN_GUARDS = ("__name__ == '__main__'", "'__main__' == __name__")


def calls_in(nodes: Iterable[ast.expr | None]) -> list[ast.Call]:
    return [each for node in nodes if node is not None for each in ast.walk(node) if isinstance(each, ast.Call)]


def calls_in_annotations(nodes: Iterable[ast.expr | None]) -> list[ast.Call]:
    return calls_in(each for node in nodes if type(node) is not ast.Name for each in with_quoted(node))


def with_quoted(annotation: ast.expr | None) -> list[ast.expr]:
    """The annotation, and what the strings among its types spell."""
    found = [] if annotation is None else [annotation]
    pending = list(found)
    for node in pending:  # which grows
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and (code := as_code(node.value)):
            found.append(code)
            pending.append(code)
        elif isinstance(node, ast.Subscript):
            parts = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
            pending += {"Literal": [], "Annotated": parts[:1]}.get(last_name(node.value), parts)
    return found


def named_by_annotations(function: ast.FunctionDef | ast.AsyncFunctionDef) -> frozenset[str]:
    """The dotted names in those of its parameters."""
    parts = (part for each in parameters_of(function.args) for part in with_quoted(each.annotation))
    nodes = (each for part in parts for each in ([part] if type(part) is ast.Name else ast.walk(part)))
    spelt = (dotted(each) for each in nodes if isinstance(each, (ast.Name, ast.Attribute)))
    return frozenset(each for each in spelt if each[0] != "." and each not in _BUILT_IN)


def annotations_of(function: ast.FunctionDef | ast.AsyncFunctionDef) -> list[ast.expr | None]:
    return [function.returns, *(each.annotation for each in parameters_of(function.args))]


def parameters_of(node: ast.arguments) -> list[ast.arg]:
    return [*node.posonlyargs, *node.args, *filter(None, (node.vararg, node.kwarg)), *node.kwonlyargs]


def called_when_defined(function: ast.FunctionDef | ast.AsyncFunctionDef) -> frozenset[str]:
    """The variables that its defaults, annotations and decorators' arguments call, or call a member of."""
    decorators = [each for each in function.decorator_list if isinstance(each, ast.Call)]
    given = [value for call in decorators for value in (*call.args, *(each.value for each in call.keywords))]
    defaults = calls_in([*function.args.defaults, *function.args.kw_defaults, *given])
    calls = (*defaults, *calls_in_annotations(annotations_of(function)))
    return frozenset(each.id for call in calls for each in ast.walk(call.func) if isinstance(each, ast.Name))


def named_by_lambdas(decorators: list[ast.expr]) -> set[str]:
    """A lambda or a generator in a decorator runs later, and has the footprint of the function below it."""
    late = (each for node in decorators for each in ast.walk(node) if isinstance(each, (ast.Lambda, ast.GeneratorExp)))
    return {each.id for node in late for each in ast.walk(node) if isinstance(each, ast.Name)}


def may_run_code(statement: ast.stmt) -> bool:
    """On import, by more than the calls that it spells."""
    if isinstance(statement, ast.If) and not statement.orelse and ast.unparse(statement.test) in _MAIN_GUARDS:
        return False
    if isinstance(statement, (ast.Assign, ast.AnnAssign)):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        return not all(map(_is_plain, (*targets, statement.value)))
    return not isinstance(statement, (ast.Import, ast.ImportFrom, ast.Pass))


def _is_plain(node: ast.expr | None) -> bool:
    if isinstance(node, ast.Dict):
        return None not in node.keys and all(map(_is_plain, (*node.keys, *node.values)))
    if isinstance(node, (ast.List, ast.Tuple, ast.Set)):
        return all(map(_is_plain, node.elts))
    return node is None or isinstance(node, (ast.Name, ast.Constant, ast.Lambda))


def conditions_of(call: ast.Call) -> Iterator[ast.expr]:
    """Those that a mark of pytest's is given as strings."""
    if last_name(call) in ("skipif", "xfail"):
        for given in (*call.args, *(each.value for each in call.keywords if each.arg == "condition")):
            is_text = isinstance(given, ast.Constant) and isinstance(given.value, str)
            yield from filter(None, [as_code(ast.literal_eval(given))] if is_text else [])


def as_code(text: str) -> ast.expr | None:
    with suppress(SyntaxError, ValueError):
        return ast.parse(text.strip(), mode="eval").body
    return None
