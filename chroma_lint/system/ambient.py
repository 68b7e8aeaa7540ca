"""Conditions that the machine decides, and the skips that hang on them."""

from __future__ import annotations

import re

from chroma_lint.engine import ir
from chroma_lint.engine.flow import Jump, Steering
from chroma_lint.engine.interpreter import Interpreter

_SKIPS = re.compile(r"skip|Skip|^exit$|^xfail$|^collect_ignore")


def mentions_skip(body: ir.Statements) -> bool:
    pending: list[ir.Node] = list(body)
    while pending:
        node = pending.pop()
        if isinstance(node, (ir.Name, ir.Attribute)) and _SKIPS.search(node.name):
            return True
        pending += ir.children(node)
    return False


def _only_skips(body: ir.Statements) -> bool:
    last = body[-1] if body else None
    call = last.value if isinstance(last, (ir.Evaluate, ir.Raise, ir.Return)) else None
    name = getattr(call.callee, "name", "") if isinstance(call, ir.Call) else ""
    return name in ("skip", "skipTest", "SkipTest")


class Ambient(Steering):
    """Decided by the machine: a variable that nothing in the project sets, or an option that nobody passed."""

    def branch(self, it: Interpreter, taken: ir.Statements, other: ir.Statements) -> Jump | None:
        """A skip that depends on the machine is no isolation: the test runs where the condition is met."""
        return it.run(other if _only_skips(taken) and not mentions_skip(other) else taken)


AMBIENT = Ambient()
