"""Finding code through the interpreter's stack or its memory."""

from __future__ import annotations

from chroma_lint.engine.containers import Seq
from chroma_lint.engine.joins import join
from chroma_lint.engine.originals import may_be
from chroma_lint.engine.values import Arguments, Items, Obj, Scope, Value, integer
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import AttributeTable, Model, Modelled


class Frame(Modelled):
    """Any frame of the project's among these. Libraries and the runner have frames between and beyond them."""

    __slots__ = ("is_exact", "scopes")

    def __init__(self, scopes: list[Scope], *, is_exact: bool) -> None:
        """If it `is_exact`, it is the first."""
        Obj.__init__(self)
        self.scopes, self.is_exact = scopes, is_exact

    def attribute(self, py: Python, name: str) -> Value:
        if name in ("f_back", "frame"):
            return Frame(self.scopes, is_exact=False)
        other = py.it.unknown("it belongs to a frame of the stack", doubtful=True)
        if name not in ("f_globals", "f_locals"):
            return other
        scopes = self.scopes[:1] if self.is_exact else self.scopes
        holders = dict.fromkeys(scope if name == "f_locals" else scope.module for scope in scopes)
        tables: list[Value] = [AttributeTable(each) for each in holders]
        return join(tables if self.is_exact else [*tables, other], other.doubt)

    def item(self, py: Python, key: Value) -> Value:
        """As an entry of `inspect.stack()`."""
        return self if integer(key) == 0 else self.attribute(py, "lineno")


def _frame(py: Python, arguments: Arguments) -> Value:
    is_own = not arguments.positional or integer(arguments.get(0)) == 0
    return Frame([frame.scope for frame in py.it.frames()], is_exact=is_own)


def _stack(py: Python, arguments: Arguments) -> Value:
    return Seq("list", Items((), Frame([frame.scope for frame in py.it.frames()], is_exact=False)))


def _any_objects(py: Python, arguments: Arguments) -> Value:
    found = py.it.unknown("it is found in the interpreter's memory", doubtful=True, lost=True)
    roots = (*(frame.scope for frame in py.it.frames()), *py.it.modules.slots.values())
    return Seq("list", Items((), may_be(found, roots)))


FUNCTIONS: dict[str, Model] = {
    **dict.fromkeys(("sys._getframe", "inspect.currentframe"), _frame),
    **dict.fromkeys(("inspect.stack", "inspect.getouterframes"), _stack),
    **dict.fromkeys(("gc.get_objects", "gc.get_referrers", "gc.get_referents"), _any_objects),
}
