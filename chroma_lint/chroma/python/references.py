"""Where a constructor goes somewhere that names don't follow, as a value or by its dotted name."""

from __future__ import annotations

import builtins
from collections.abc import Sequence

from chroma_lint.chroma.python.symbols import last_name
from chroma_lint.engine import ir
from chroma_lint.engine.codebase import Codebase
from chroma_lint.engine.keepers import INJECTOR
from chroma_lint.engine.scan import Scan
from chroma_lint.python.libraries.conduct import CONDUCTS
from chroma_lint.python.semantics.library import is_standard

TAKE_A_NAME = ("getattr", "hasattr", "delattr", "spy", "setattr", "object")
"""Their second argument is a member of the first."""
_PATCH = ("patch", "setattr", "object", "multiple")
_UNDO_A_PATCH = ("temp_original", "get_original")
_TAKE_A_TYPE = ("isinstance", "issubclass", "cast", "hasattr", "create_autospec", "TypeVar", "signature")
Ancestors = tuple[ir.Node, ...]


def escapes(codebase: Codebase, path: str, reference: ir.Node, ancestors: Ancestors) -> bool:
    """Into a container, a call, a result or an object."""
    *_, outer, parent = (None, None, *ancestors)
    if isinstance(parent, ir.Assign) and parent.target is not reference:
        return not isinstance(parent.target, ir.Name) or isinstance(outer, ir.Class)
    if isinstance(parent, ir.Argument):
        is_type = isinstance(outer, ir.Call) and _takes_a_type(codebase, path, outer.callee)
        is_cast = isinstance(outer, ir.Call) and last_name(outer.callee) == "cast" and parent is not outer.arguments[0]
        return is_cast or not (is_type or isinstance(outer, ir.Class) or parent.keyword in ("spec", "spec_set"))
    if isinstance(parent, ir.Attribute):
        return parent.name == "__call__"
    return isinstance(parent, (ir.Entry, ir.Return, ir.Parameter, ir.Yield))


def own_name_in_a_class(reference: ir.Node, ancestors: Ancestors) -> str | None:
    """As in `Client = Client`, which a class may have only for its annotations."""
    *_, outer, parent = (None, None, *ancestors)
    target = parent.target if isinstance(parent, ir.Assign) and isinstance(outer, ir.Class) else None
    return target.name if isinstance(target, ir.Name) and target.name == last_name(reference) else None


def handed_on_by(codebase: Codebase, node: ir.Node, path: str, users: Sequence[str]) -> ir.Node | None:
    """A class that a decorator gets, or an annotation that the file or its users may build."""
    if isinstance(node, ir.Decorate) and isinstance(node.target, ir.Class):
        return node.target
    if not isinstance(node, (ir.Parameter, ir.Field)) or node.annotation is None:
        return None
    default = node.default if isinstance(node, ir.Parameter) else None
    is_marked = isinstance(default, ir.Call) and last_name(default.callee) == "Depends" and not default.arguments
    return (
        node.annotation
        if is_marked or any(_reads_annotations(codebase.scan(each)) for each in (path, *users))
        else None
    )


def _reads_annotations(scan: Scan) -> bool:
    has_injector = any(CONDUCTS.get(name.partition(".")[0]) is INJECTOR for name in scan.imports)
    return has_injector or scan.names.has_any(("get_type_hints", "get_annotations", "__annotations__", "annotation"))


def _takes_a_type(codebase: Codebase, path: str, callee: ir.Node) -> bool:
    """Unlike a namesake of the project's."""
    name, unit = last_name(callee) or "", codebase.unit(path)
    if name not in _TAKE_A_TYPE or unit is None:
        return False
    if any(each.kind in ("function", "method") and each.defines[0] == name for each in unit.outline):
        return False
    homes = [each for each in codebase.scan(path).dotted.holding(name) if name in each.split(".")]
    return all(map(is_standard, homes)) if homes else isinstance(callee, ir.Name) and hasattr(builtins, name)


def is_only_patched(scan: Scan, ancestors: Ancestors) -> bool:
    """For a string that names a constructor. One that is kept in a variable counts as a patch's if the file has any."""
    *_, outer, parent = (None, None, *ancestors)
    if scan.names.has_any(_UNDO_A_PATCH):
        return False
    if isinstance(parent, ir.Argument) and isinstance(outer, ir.Call):
        return last_name(outer.callee) in (*_PATCH, *TAKE_A_NAME)
    return scan.calls.has_any(_PATCH)
