"""A function's `__closure__`."""

from __future__ import annotations

from collections.abc import Iterator

from chroma_lint.engine.containers import Seq
from chroma_lint.engine.holdings import names_in
from chroma_lint.engine.joins import join
from chroma_lint.engine.values import MISSING, NONE, Cause, Function, Items, Obj, Scope, Value
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import Modelled


class _Cell(Modelled):
    """That of any variable which the function may take from those around it."""

    __slots__ = ("function",)

    def __init__(self, function: Function) -> None:
        Obj.__init__(self)
        self.function = function

    def attribute(self, py: Python, name: str) -> Value:
        if name != "cell_contents":
            return MISSING
        return join([scope.slots[each] for scope, each in _variables(self.function)], _which(py))

    def set_attribute(self, py: Python, name: str, value: Value) -> None:
        variables = list(_variables(self.function))
        for scope, each in variables:
            kept = [scope.slots[each]] if len(variables) > 1 else []
            py.it.heap.write(scope, each, join([*kept, value], _which(py)))


def cells_of(function: Function) -> Value:
    return Seq("tuple", Items((), _Cell(function))) if any(_variables(function)) else NONE


def _variables(function: Function) -> Iterator[tuple[Scope, str]]:
    function.note_text()
    names = set(names_in(function.node)).difference(each.name for each in function.node.parameters)
    scope = function.closure
    while scope.parent is not None:
        yield from ((scope, name) for name in sorted(names) if name in scope.slots)
        names.difference_update(scope.slots)
        scope = scope.parent


def _which(py: Python) -> Cause:
    return Cause("it isn't known which of a closure's variables this is", py.it.place())
