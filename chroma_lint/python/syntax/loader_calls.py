"""The modules that a call names in other ways than by a plain first argument."""

from __future__ import annotations

import ast
from importlib.util import resolve_name

from chroma_lint.python.syntax.shapes import dotted, last_name


def also_loaded_by(call: ast.Call, name: str) -> list[str] | None:
    """For `import_module` and `__import__`. `name` is the first argument. None if they aren't all spelt out."""
    if last_name(call) == "__import__":
        members, level = _argument(call, 3, "fromlist"), _argument(call, 4, "level")
        spelt = [getattr(each, "value", None) for each in getattr(members, "elts", [members] if members else [])]
        if (level is not None and getattr(level, "value", 1) != 0) or not all(type(each) is str for each in spelt):
            return None
        return [f"{name}.{each}" for each in spelt]
    package = _argument(call, 1, "package")
    if not name.startswith(".") or package is None or dotted(package) == "__package__":
        return []
    if dotted(package) == "__name__":  # Outside `__init__.py`, that lies one step deeper.
        return [name[1:]] if name.startswith("..") else []
    if not isinstance(package, ast.Constant) or type(package.value) is not str or not package.value:
        return None
    is_within = len(name) - len(name.lstrip(".")) <= package.value.count(".") + 1
    return [resolve_name(name, package.value)] if is_within else []


def modules_of_filters(call: ast.Call) -> list[str]:
    """For a `filterwarnings` mark."""
    texts = (getattr(each, "value", None) for each in call.args) if last_name(call) == "filterwarnings" else ()
    return [module for text in texts if type(text) is str and (module := module_of_filter(text))]


def module_of_filter(text: str) -> str:
    """pytest imports it for the category in `action:message:category`."""
    return "".join(text.split(":")[2:3]).strip().rpartition(".")[0]


def _argument(call: ast.Call, position: int, keyword: str) -> ast.expr | None:
    named = (each.value for each in call.keywords if each.arg in (keyword, None))
    return call.args[position] if position < len(call.args) else next(named, None)
