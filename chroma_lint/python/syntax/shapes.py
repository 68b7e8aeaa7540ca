"""Small questions about nodes of Python's own syntax tree."""

from __future__ import annotations

import ast
from itertools import takewhile

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
Function = ast.FunctionDef | ast.AsyncFunctionDef


def dotted(node: ast.expr) -> str:
    """It starts with a dot unless it starts with a variable."""
    if type(node) is ast.Attribute:
        return f"{dotted(node.value)}.{node.attr}"
    return node.id if type(node) is ast.Name else ""


def last_name(node: ast.expr) -> str:
    node = node.func if isinstance(node, ast.Call) else node
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def classes_in(node: ast.expr) -> list[str]:
    """The dotted names in a tuple or a union. That of anything else starts with a dot, or is empty."""
    parts = [node.left, node.right] if isinstance(node, ast.BinOp) else getattr(node, "elts", None)
    return [dotted(node)] if parts is None else [name for part in parts for name in classes_in(part)]


def attribute_values(node: ast.ClassDef) -> list[ast.expr]:
    """What the statements of a class's body assign."""
    statements = (each for own in node.body if not isinstance(own, FUNCTIONS) for each in ast.walk(own))
    return [each.value for each in statements if isinstance(each, (ast.Assign, ast.AnnAssign)) and each.value]


def subject_of_class(node: ast.expr) -> ast.expr | None:
    """`x`, for `type(x)` and `x.__class__`."""
    if isinstance(node, ast.Call) and dotted(node.func) == "type" and len(node.args) == 1:
        return node.args[0]
    return node.value if isinstance(node, ast.Attribute) and node.attr == "__class__" else None


def writes_no_file(call: ast.Call) -> bool:
    """For the calls that go by the name of one that does."""
    name, arguments = last_name(call), call.args
    if any(isinstance(each, ast.Starred) for each in arguments) or any(each.arg is None for each in call.keywords):
        return False
    if name == "copy":
        return dotted(call.func) == "copy.copy" or not (arguments or any(each.arg != "deep" for each in call.keywords))
    if name != "open":
        return False
    is_built_in = isinstance(call.func, ast.Name)
    named = {each.arg: each.value for each in call.keywords}
    if not is_built_in and not named.keys() <= {"mode", "encoding", "errors", "newline"}:
        return False
    mode = next(iter(arguments[is_built_in:]), named.get("mode"))
    return mode is None or (isinstance(mode, ast.Constant) and mode.value in ("r", "rb", "rt"))


def replaces_a_path(call: ast.Call) -> bool:
    """A path's `replace` takes one argument, `target`. A string's takes two."""
    has_one_argument = len(call.args) + len(call.keywords) == 1
    return last_name(call) == "replace" and has_one_argument and all(each.arg == "target" for each in call.keywords)


def assigns_any_attribute(call: ast.Call) -> bool:
    """For the standard library's functions that do so to an object which they are given."""
    name, keywords = last_name(call), {each.arg for each in call.keywords}
    has_namespace = len(call.args) > 1 or not keywords.isdisjoint(("namespace", "values", None))
    return name == "update_wrapper" or (name.startswith("parse_") and name.endswith("_args") and has_namespace)


def names_of_value(node: ast.expr) -> list[str]:
    """The variables and attributes that an expression may simply stand for."""
    if isinstance(node, (ast.IfExp, ast.BoolOp)):
        parts = node.values if isinstance(node, ast.BoolOp) else [node.body, node.orelse]
        return [name for part in parts for name in names_of_value(part)]
    if isinstance(node, ast.NamedExpr):
        return names_of_value(node.value)
    return [last_name(node)] if isinstance(node, (ast.Name, ast.Attribute)) else []


def names_bound_in(scope: ast.AST) -> frozenset[str]:
    """By its own statements. It errs towards too many."""
    found, pending = set[str](), list(ast.iter_child_nodes(scope))
    for node in pending:  # which grows
        if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            found.add(node.name)
        elif isinstance(node, ast.alias):
            found.add(node.asname or node.name)
        elif isinstance(node, ast.arg):
            found.add(node.arg)
        elif isinstance(node, ast.Name):
            found.update(() if type(node.ctx) is ast.Load else [node.id])
        elif not isinstance(node, (ast.Call, ast.Dict, ast.Constant)):
            pending += ast.iter_child_nodes(node)
    return frozenset(found)


def is_module_table(node: ast.AST | None) -> bool:
    return isinstance(node, ast.Attribute) and node.attr == "modules" and getattr(node.value, "id", "") == "sys"


def assigned_through_object(call: ast.Call) -> str | None:
    """`x` for `object.__setattr__(self, "x", 1)`, with which a frozen dataclass sets its fields."""
    name = call.args[1] if len(call.args) == 3 and dotted(call.func) == "object.__setattr__" else None
    return name.value if isinstance(name, ast.Constant) and isinstance(name.value, str) else None


def sets_code_by_name(function: ast.AST) -> bool:
    """Whether it hands `setattr` a computed name, and a function that it defines."""
    nodes = list(ast.walk(function))
    defined = {node.name for node in nodes[1:] if isinstance(node, FUNCTIONS)}
    calls = (node for node in nodes if isinstance(node, ast.Call) and dotted(node.func) == "setattr")
    values = (call.args[2] for call in calls if len(call.args) == 3 and not isinstance(call.args[1], ast.Constant))
    parts = (part for value in values for part in ast.walk(value))
    return any(isinstance(part, ast.Lambda) or getattr(part, "id", None) in defined for part in parts)


def extends_a_property(decorator: ast.expr, name: str) -> bool:
    return dotted(decorator).split(".")[-2:] in ([name, "setter"], [name, "getter"], [name, "deleter"])


def is_attribute_table(node: ast.expr) -> bool:
    return last_name(node) == ("vars" if isinstance(node, ast.Call) else "__dict__")


def may_start_python(parts: list[ast.expr]) -> bool:
    """Whether they are a command line for it, with a computed part where the script or the module stands."""
    texts = [each.value if isinstance(each, ast.Constant) else None for each in parts]
    known = " ".join(map(str, takewhile(lambda text: text is not None, texts))).split()
    has_script = (
        any(word.endswith(".py") for word in known) or ("-m" in known[:-1] and known[-1][-1] != ".") or "-c" in known
    )
    return None in texts and bool(known) and known[0] in ("python", "python3") and not has_script
