"""The shared tree as short text, for assertions."""

import re

from chroma_lint.engine import ir


def show(value):
    """Temporaries are numbered in order of appearance, so the text does not depend on how lowering counts."""
    numbers = {}
    text = "; ".join(map(_show, value))
    return re.sub(r"%\w+\.\d+", lambda match: numbers.setdefault(match[0], f"%{len(numbers) + 1}"), text)


def _show(value):
    if isinstance(value, ir.Body):
        return _show(value.statements())
    if isinstance(value, tuple):
        return f"[{', '.join(map(_show, value))}]"
    if isinstance(value, ir.Constant):
        return repr(value.value)
    if isinstance(value, ir.Name):
        return value.name if value.binding == "local" else f"{value.binding}:{value.name}"
    if isinstance(value, ir.Attribute):
        return f"{_show(value.target)}.{value.name}"
    if isinstance(value, ir.Argument):
        return f"{value.spread}{value.keyword + '=' if value.keyword else ''}{_show(value.value)}"
    if isinstance(value, ir.Call):
        return f"{_show(value.callee)}({_show(value.arguments)[1:-1]})"
    if isinstance(value, ir.Operation):
        return f"({' '.join([value.operator, *map(_show, value.operands)])})"
    if isinstance(value, ir.Assign):
        return f"{_show(value.target)} = {_show(value.value)}"
    if isinstance(value, ir.Evaluate):
        return _show(value.value)
    if isinstance(value, ir.Node):
        fields = [getattr(value, name) for name in value.__match_args__[1:]]
        while fields and (fields[-1] in (None, (), "") or fields[-1] is False) and fields[-1].__class__ is not int:
            fields.pop()
        return f"{type(value).__name__}({', '.join(map(_show, fields))})"
    return str(value)


def walk(statements):
    """Every node, with those in function bodies."""
    pending = list(statements)
    while pending:
        node = pending.pop()
        yield node
        pending += ir.children(node)
        if isinstance(node, ir.Function):
            pending += node.body.statements()
