"""Running a module's statements in pieces, so that as much as possible can be replayed.

What an import does depends on what is loaded already, so imports run every time. The statements between them don't.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import groupby

from chroma_lint.engine import ir


@cache
def pieces(statements: ir.Statements) -> list[tuple[ir.Statements, bool]]:
    """Each with whether it consists of plain imports."""
    return list(_pieces(statements))


def _pieces(statements: ir.Statements) -> Iterator[tuple[ir.Statements, bool]]:
    for kind, group in groupby(statements, _kind):
        if kind == "block":
            yield from (((statement,), False) for statement in group)
        else:
            yield tuple(group), kind == "import"


def _kind(statement: ir.Statement) -> str:
    if isinstance(statement, (ir.Assign, ir.Evaluate)) and isinstance(statement.value, ir.Import):
        return "import"
    return "block" if isinstance(statement, (ir.Try, ir.If, ir.With, ir.ImportAll)) else "plain"
