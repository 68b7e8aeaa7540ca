"""Errors that no model raises. Where a handler names one, its author expects that it may come."""

from __future__ import annotations

from chroma_lint.engine.source import names
from chroma_lint.engine.values import Value
from chroma_lint.python.semantics import classes
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Class, External

_BUILT_IN = names(
    "ArithmeticError MemoryError OverflowError RecursionError ReferenceError UnboundLocalError UnicodeDecodeError "
    "UnicodeEncodeError UnicodeError"
)


def note_handler(py: Python, clause: Value) -> None:
    for wanted in classes.alternatives(py, clause) if py.it.entry.targets & py.it.wanted else ():
        if isinstance(wanted, Class) and wanted.is_builtin and wanted.name in _BUILT_IN:
            py.may_fail(wanted.name)
        elif isinstance(wanted, External) and wanted.name.endswith(".CancelledError"):
            cancelled = Class("CancelledError", (py.builtins.cls("BaseException"),))
            cancelled.foreign = (wanted,)
            py.may_fail(cancelled)
