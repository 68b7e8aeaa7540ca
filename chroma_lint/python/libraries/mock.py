"""Mock objects. `patch` is in the source model of `unittest.mock`."""

from __future__ import annotations

import re
from functools import partial

from chroma_lint.engine.containers import Seq, reach_of
from chroma_lint.engine.exceptions import LIBRARY_ERROR
from chroma_lint.engine.flow import Raised
from chroma_lint.engine.joins import concatenate, fresh, join, or_else, present
from chroma_lint.engine.journal import maker_of
from chroma_lint.engine.narrowing import either
from chroma_lint.engine.values import (
    FALSE,
    MISSING,
    NONE,
    Arguments,
    Bound,
    Const,
    Fields,
    Function,
    Items,
    Marker,
    Native,
    Obj,
    Unknown,
    Value,
    is_none,
    string,
)
from chroma_lint.python.semantics import attributes, classes, operators
from chroma_lint.python.semantics.binding import keyword_table
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.laziness import wake_all
from chroma_lint.python.semantics.library import EXCEPTION, names_exception
from chroma_lint.python.semantics.objects import SPEC, Class, External, Instance, Model, Modelled
from chroma_lint.system.stand_ins import MOCK_TEXT

_KINDS = ("MagicMock", "Mock", "AsyncMock", "NonCallableMock", "NonCallableMagicMock", "PropertyMock")
_MAGIC = re.compile(r"__(a?enter|a?exit|(get|set|del)item|a?iter|next|len|contains|bool|str|fspath)__")
_OPERATOR = re.compile(r"__r?(add|sub|mul|matmul|truediv|floordiv|mod|pow|or|and|xor|lshift|rshift)__")
_OBSERVATIONS = ("called", "call_count", "call_args", "call_args_list", "mock_calls", "method_calls", "await_count")
_ORDERINGS = ("<", "<=", ">", ">=")
WRAPS = Marker("WRAPS")
_CALLS = Marker("CALLS")
_DELETED = Const("deleted")


class Call(Modelled):
    """The arguments of one call of a mock: a pair of a tuple and a dict."""

    __slots__ = ("pair",)

    def __init__(self, pair: Value) -> None:
        Obj.__init__(self)
        self.pair = pair

    def attribute(self, py: Python, name: str) -> Value:
        return self.item(py, Const(int(name == "kwargs"))) if name in ("args", "kwargs") else MISSING

    def item(self, py: Python, key: Value) -> Value:
        return py.it.get_item(self.pair, key)

    def items(self, py: Python) -> Items | None:
        return py.it.iterate(self.pair)

    def operate(self, py: Python, operator: str, other: Value, *, reflected: bool) -> Value:
        return either()


class Mock(Modelled):
    __slots__ = ("children", "type_names")

    def __init__(self, kind: str = "MagicMock") -> None:
        Obj.__init__(self)
        self.children = Fields(self.born, maker_of(self.slots))
        self.type_names = tuple(f"unittest.mock.{name}" for name in (kind, "Mock", "NonCallableMock", "Base"))

    @property
    def has_special_methods(self) -> bool:
        return self.type_names[0].endswith(("MagicMock", "AsyncMock"))

    @property
    def is_blank(self) -> bool:
        """Nothing has been set on it, or taken from it."""
        return not self.slots and not self.children.made

    @property
    def is_configured(self) -> bool:
        children = self.children.made.values()
        return bool(self.slots) or any(isinstance(child, Mock) and child.is_configured for child in children)

    def _child(self, name: str) -> Value:
        child = self.children.remember(name, partial(Mock, self.type_names[0].rpartition(".")[2]))
        if isinstance(child, Mock):
            child.born = child.children.born = min(self.born, child.born)
        return child

    def attribute(self, py: Python, name: str) -> Value:
        found = or_else(self.slots.get(name, MISSING), lambda: self._made_up(py, name))
        return MISSING if found is _DELETED else found

    def _made_up(self, py: Python, name: str) -> Value:
        if name == "__class__":
            return py.library.external(self.type_names[0])
        if name == "__module__":
            return Const("unittest.mock")
        if name == "side_effect":
            return NONE
        if name == "configure_mock":
            return Native(name, lambda arguments: self.configure(py, arguments.keywords))
        if name in ("call_args", "call_args_list", "await_args") and _CALLS in self.slots:
            return self._recorded(py, as_list=name == "call_args_list")
        if name in _OBSERVATIONS or name.startswith(("assert_", "reset_mock")):
            return py.it.unknown("it records how a mock was called")
        if name.startswith("__") and name.endswith("__") and not (_MAGIC.fullmatch(name) or _OPERATOR.fullmatch(name)):
            return MISSING
        if WRAPS in self.slots and name != "return_value":
            return attributes.lookup(py, self.slots[WRAPS], name)
        spec = self.slots.get(SPEC)
        if isinstance(spec, Seq) and name != "return_value" and name not in map(string, spec.items.known):
            return MISSING
        return self._child(name)

    def _recorded(self, py: Python, *, as_list: bool) -> Value:
        """Only the calls that were handed something of interest are on record, so any call may be another."""
        records = py.it.iterate(present(self.slots[_CALLS])).all()
        calls = [py.it.each(record, Call) for record in records]
        any_call = join([*calls, py.it.unknown("it records how a mock was called")])
        return Seq("list", Items((), any_call)) if as_list else any_call

    def set_attribute(self, py: Python, name: str, value: Value) -> None:
        if isinstance(value, Function) and name.startswith("__"):
            value = Bound(value, self)
        py.it.heap.write(self, name, _DELETED if value is MISSING else value)

    def configure(self, py: Python, keywords: dict[str, Value]) -> Value:
        for path, value in sorted(keywords.items(), key=lambda entry: entry[0].count(".")):
            *steps, last = path.split(".")
            target: Value = self
            for step in steps:
                target = py.it.get_attribute(target, step)
            py.it.set_attribute(target, last, value)
        return NONE

    def call(self, py: Python, arguments: Arguments) -> Value:
        if any(reach_of(value) & py.it.wanted for value in arguments.values()):
            # A test may take a callback out of the record and call it.
            record = py.tuple(py.tuple(*arguments.positional), keyword_table(arguments.keywords))
            earlier = py.it.iterate(present(self.slots[_CALLS])) if _CALLS in self.slots else Items()
            py.it.heap.write(self, _CALLS, Seq("list", concatenate(earlier, Items((record,)))))
        return py.it.each(self.slots.get("side_effect", NONE), lambda effect: self._call(py, effect, arguments))

    def _call(self, py: Python, effect: Value, arguments: Arguments) -> Value:
        if isinstance(effect, Seq):
            items = effect.items
            py.it.heap.write(self, "side_effect", Seq("list", Items(items.known[1:], items.rest)))
            result = items.known[0] if items.known else fresh(items.rest or py.data())
            return py.it.each(result, lambda option: _raise_or(py, option))
        if effect is not MISSING and not is_none(effect):
            result = py.it.call(_raise_or(py, effect), arguments)
            if result is not py.library.value("unittest.mock.DEFAULT"):
                return result
        if WRAPS in self.slots and "return_value" not in self.slots:
            return py.it.call(self.slots[WRAPS], arguments)
        return self.attribute(py, "return_value")

    def item(self, py: Python, key: Value) -> Value:
        if not self.has_special_methods:
            py.it.may_raise(LIBRARY_ERROR)
        return py.it.apply(self.attribute(py, "__getitem__"), key)

    def operate(self, py: Python, operator: str, other: Value, *, reflected: bool) -> Value:
        if operator != "==" and (operator in _ORDERINGS or not self.has_special_methods):
            py.it.may_raise(LIBRARY_ERROR)
        if operator == "==" or operator in _ORDERINGS:
            return MISSING
        return py.it.apply(self.attribute(py, f"__{operators.method_for(operator, reflected=reflected)}__"), other)

    def note_await(self, py: Python) -> None:
        if not self.type_names[0].endswith("AsyncMock"):
            py.it.may_raise(LIBRARY_ERROR)

    def text(self, py: Python) -> Value:
        return Const(MOCK_TEXT) if self._is_as_made("__str__") else py.it.apply(self.attribute(py, "__str__"))

    def truth(self, py: Python) -> bool | None:
        return self._is_as_made("__bool__") or py.it.truth(py.it.apply(self.attribute(py, "__bool__")))

    def _is_as_made(self, name: str) -> bool:
        """Whether the test has left a special method alone."""
        method = self.slots.get(name) or self.children.made.get(name)
        return method is None or (isinstance(method, Mock) and not method.slots)

    def length(self, py: Python) -> Value:
        return Const(0) if self._is_as_made("__len__") else py.it.apply(self.attribute(py, "__len__"))

    def contains(self, py: Python, element: Value) -> Value:
        return FALSE if self._is_as_made("__contains__") else py.it.apply(self.attribute(py, "__contains__"), element)

    def items(self, py: Python) -> Items | None:
        name = next((name for name in ("__iter__", "__aiter__") if not self._is_as_made(name)), None)
        return Items() if name is None else py.it.iterate(py.it.apply(self.attribute(py, name)))


def _raise_or(py: Python, value: Value) -> Value:
    """Raises the value if it is an exception or its class."""
    cls = value.cls if isinstance(value, Instance) else value
    name = cls.name if isinstance(cls, (External, Class)) else ""
    is_exception = isinstance(cls, Class) and classes.is_subclass(py, cls, py.builtins.cls("BaseException"))
    is_a_librarys = isinstance(value, Unknown) and value.fields is not None and EXCEPTION in value.fields.slots
    if is_exception or is_a_librarys or names_exception(name):
        raise Raised(py.to_exception(value))
    return value


def _new(kind: str, py: Python, arguments: Arguments) -> Value:
    mock, keywords = Mock(kind), dict(arguments.keywords)
    spec = keywords.pop("spec_set", None) or keywords.pop("spec", arguments.get(0, default=NONE))
    if not is_none(spec):
        mock.slots[SPEC] = spec.cls if isinstance(spec, Instance) else spec
    if not is_none(wraps := keywords.pop("wraps", NONE)):
        mock.slots[WRAPS] = wraps
    for ignored in ("name", "instance", "unsafe", "spec"):
        keywords.pop(ignored, None)
    mock.configure(py, keywords)
    if kind == "PropertyMock":
        return py.it.apply(py.library.value("unittest.mock._Property"), mock)
    return mock


def _create_autospec(py: Python, arguments: Arguments) -> Value:
    wake_all(py, arguments.get(0, "spec", NONE))
    return _new("MagicMock", py, arguments)


FUNCTIONS: dict[str, Model] = {
    **{f"unittest.mock.{kind}": partial(_new, kind) for kind in _KINDS},
    "unittest.mock.create_autospec": _create_autospec,
}
