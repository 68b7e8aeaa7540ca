"""Mock objects. `patch` is in the source model of `unittest.mock`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import partial

from chroma_lint.engine.containers import Seq
from chroma_lint.engine.exceptions import ANY_ERROR, LIBRARY_ERROR
from chroma_lint.engine.flow import Raised
from chroma_lint.engine.forgetting import ALTERED, added_by_a_skipped_call
from chroma_lint.engine.holdings import leads_to
from chroma_lint.engine.joins import concatenate, fresh, join, or_else, present
from chroma_lint.engine.journal import maker_of
from chroma_lint.engine.keepers import within
from chroma_lint.engine.libraries import may_call
from chroma_lint.engine.narrowing import either
from chroma_lint.engine.originals import may_be, note_recorded
from chroma_lint.engine.values import (
    FALSE,
    MISSING,
    NONE,
    TRUE,
    Arguments,
    Bound,
    Cause,
    Const,
    Fields,
    Function,
    Items,
    Marker,
    Module,
    Native,
    Obj,
    Scope,
    Unknown,
    Value,
    is_none,
    options,
    string,
)
from chroma_lint.python.libraries.primitives import underlying_function
from chroma_lint.python.semantics import attributes, binding, classes, operators
from chroma_lint.python.semantics.binding import keyword_table
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.laziness import wake_all
from chroma_lint.python.semantics.library import EXCEPTION, names_exception
from chroma_lint.python.semantics.objects import SPEC, Class, External, Instance, Model, Modelled
from chroma_lint.system.stand_ins import MOCK_TEXT

_KINDS = ("MagicMock", "Mock", "AsyncMock", "NonCallableMock", "NonCallableMagicMock", "PropertyMock")
_MAGIC = re.compile(r"__(a?enter|a?exit|(get|set|del)item|a?iter|next|len|contains|bool|str|fspath|eq|[lg][te])__")
_OPERATOR = re.compile(r"__r?(add|sub|mul|matmul|truediv|floordiv|mod|pow|or|and|xor|lshift|rshift)__")
_OBSERVATIONS = ("called", "call_count", "call_args", "call_args_list", "mock_calls", "method_calls", "await_count")
_OF_EVERY_MOCK = (*_OBSERVATIONS, "return_value", "side_effect", "__class__")
_ORDERINGS = ("<", "<=", ">", ">=")
WRAPS = Marker("WRAPS")
_CALLS = Marker("CALLS")
_SIGNATURE, _AUTOSPEC = Marker("SIGNATURE"), Marker("AUTOSPEC")
"""The slots of a mock for what its calls have to fit, and for the class whose methods its children stand for."""
_MAY_BE_SYNCHRONOUS = Marker("MAY_BE_SYNCHRONOUS")
_OF_CLASS = Marker("OF_CLASS")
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


class _OwnClass(Modelled):
    """Each mock has one, so that a test can give it properties."""

    __slots__ = ("mock",)

    def __init__(self, mock: Mock) -> None:
        Obj.__init__(self)
        self.mock = mock

    def set_attribute(self, py: Python, name: str, value: Value) -> None:
        py.it.heap.write(self.mock, name, MISSING)
        py.it.heap.write(self.mock, (_OF_CLASS, name), value)


class Mock(Modelled):
    __slots__ = ("children", "type_names")
    makes_members_up = True

    def __init__(self, kind: str = "MagicMock") -> None:
        Obj.__init__(self)
        self.children = Fields(self.born, maker_of(self.slots))
        self.type_names = tuple(f"unittest.mock.{name}" for name in (kind, "Mock", "NonCallableMock", "Base"))

    def made_up(self) -> Iterable[Value]:
        return self.children.made.values()

    def ways_on(self) -> Iterable[Value]:
        return (*self.slots.values(), *self.made_up())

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

    @property
    def position(self) -> str | None:  # type: ignore[override]
        effects = options(dict.get(self.slots, "side_effect", NONE))
        return "side_effect" if any(isinstance(each, Seq) for each in effects) else None

    @property
    def is_callable(self) -> bool:
        return ".NonCallable" not in self.type_names[0]

    @property
    def is_coroutine_function(self) -> bool:
        return self.type_names[0].endswith("AsyncMock")

    def _child(self, name: str) -> Value:
        child = self.children.remember(name, partial(self._new_child, name))
        if isinstance(child, Mock):
            child.born = child.children.born = min(self.born, child.born)
        return child

    def _new_child(self, name: str) -> Value:
        child = Mock(self._kind_of_child(name))
        if child.is_coroutine_function and isinstance(self.slots.get(SPEC), (External, Unknown)):
            child.slots[_MAY_BE_SYNCHRONOUS] = TRUE
        if name in ("__exit__", "__aexit__"):
            child.children.made["return_value"] = FALSE
        elif isinstance(cls := self.slots.get(_AUTOSPEC), Class):
            if name == "return_value":
                child.slots[SPEC] = child.slots[_AUTOSPEC] = cls
            elif isinstance(method := cls.find(name), Function):
                child.slots[_SIGNATURE] = Bound(method, NONE)
        return child

    def _kind_of_child(self, name: str) -> str:
        spec, own = self.slots.get(SPEC), self.type_names[0].rpartition(".")[2].removeprefix("NonCallable")
        method = spec.find(name) if isinstance(spec, Class) else MISSING
        if name in ("__aenter__", "__aexit__", "__anext__") or (isinstance(method, Function) and method.node.is_async):
            return "AsyncMock"
        return "MagicMock" if own == "AsyncMock" and (method is not MISSING or name[:2] == "__") else own

    def take_spec(self, spec: Value, *, is_automatic: bool) -> None:
        self.slots[SPEC] = spec.cls if isinstance(spec, Instance) else spec
        if is_automatic:
            self.slots[_SIGNATURE], self.slots[_AUTOSPEC] = spec, self.slots[SPEC]

    def may_lack(self, py: Python, name: str) -> bool:
        spec = self.slots.get(SPEC)
        if spec is None or isinstance(spec, Seq) or name in self.slots or name in _OF_EVERY_MOCK:
            return False
        declared = spec.find(name) if isinstance(spec, Class) else MISSING
        return declared is MISSING and not (isinstance(spec, Module) and name in spec.slots)

    def attribute(self, py: Python, name: str) -> Value:
        found = or_else(self.slots.get(name, MISSING), lambda: self._made_up(py, name))
        return MISSING if found is _DELETED else found

    def own_class(self) -> Value:
        return _OwnClass(self)

    def _made_up(self, py: Python, name: str) -> Value:
        if (declared := self.slots.get((_OF_CLASS, name))) is not None:
            return attributes.bind(py, present(declared), self, py.builtins.cls("object"))
        if name == "__class__":
            return py.library.external(self.type_names[0])
        if name == "__module__":
            return Const("unittest.mock")
        if name == "side_effect":
            return NONE
        if name == "configure_mock":
            return Native(name, lambda arguments: self.configure(py, arguments.keywords))
        if name == "attach_mock":
            return Native(name, lambda given: self.configure(py, {string(given.get(1)) or "": given.get(0)}))
        if name == "reset_mock":
            return Native(name, partial(self._reset, py))
        if name == "mock_add_spec":
            return Native(name, partial(self._add_spec, py))
        if name in ("call_args", "call_args_list", "await_args") and _CALLS in self.slots:
            return self._recorded(py, as_list=name == "call_args_list")
        if name.startswith("assert_"):
            return Native(name, partial(_assert_calls, py))
        if name in _OBSERVATIONS:
            return self._record(py, lost=name.endswith("_calls") and self._has_records)
        if name.startswith("__") and name.endswith("__") and not (_MAGIC.fullmatch(name) or _OPERATOR.fullmatch(name)):
            return MISSING
        if name in ("__enter__", "__aenter__"):
            self._note_special_use(py, name)
        if WRAPS in self.slots and name != "return_value":
            return attributes.lookup(py, self.slots[WRAPS], name)
        spec = self.slots.get(SPEC)
        if isinstance(spec, Seq) and name != "return_value" and name not in map(string, spec.items.known):
            return MISSING
        if isinstance(spec, Class) and not spec.foreign and self.may_lack(py, name):
            py.may_fail("AttributeError")
        child = self._child(name)
        if ALTERED not in self.slots or not isinstance(child, Mock):
            return child
        py.it.heap.write(child, ALTERED, self.slots[ALTERED])
        return or_else(added_by_a_skipped_call(py.it, self, name), lambda: child)

    @property
    def _has_records(self) -> bool:
        children = (each for each in self.children.made.values() if isinstance(each, Mock))
        return _CALLS in self.slots or any(each._has_records for each in children)

    def _add_spec(self, py: Python, arguments: Arguments) -> Value:
        py.it.heap.write(self, SPEC, arguments.get(0, "spec"))
        return NONE

    def _reset(self, py: Python, arguments: Arguments) -> Value:
        names = [name for name in ("return_value", "side_effect") if py.it.truth(arguments.get(None, name, FALSE))]
        mocks = [self] if names else []
        for mock in mocks:  # which grows
            mocks += [each for each in mock.children.made.values() if isinstance(each, Mock)]
            for name in names:
                py.it.heap.write(mock, name, MISSING)
        return NONE

    def _record(self, py: Python, *, lost: bool = False) -> Value:
        troves = [py.it.entry.recorded, *([py.it.on_record] if self.born < py.it.entry.born else ())]
        return may_be(py.it.unknown("it records how a mock was called", lost=lost), troves)

    def _recorded(self, py: Python, *, as_list: bool) -> Value:
        """Only the calls that were handed something of interest are on record, so any call may be another."""
        records = py.it.iterate(present(self.slots[_CALLS])).all()
        calls = [py.it.each(record, Call) for record in records]
        any_call = join([*calls, self._record(py)])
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
        if _SIGNATURE in self.slots and py.it.catchers:
            function, bound = underlying_function(py, self.slots[_SIGNATURE])
            if function is not None and not function.closure.module.is_model:
                binding.bind(py, function, arguments.after(*[NONE] * bound), Scope(function.closure))
        note_recorded(py.it, arguments.values(), by_an_older_object=self.born < py.it.entry.born)
        if any(leads_to(value, py.it.wanted) for value in arguments.values()):
            # A test may take a callback out of the record and call it.
            record = py.tuple(py.tuple(*arguments.positional), keyword_table(arguments.keywords))
            earlier = py.it.iterate(present(self.slots[_CALLS])) if _CALLS in self.slots else Items()
            py.it.heap.write(self, _CALLS, Seq("list", concatenate(earlier, Items((record,)))))
        answer = partial(self._answer, py, arguments)
        if self.is_coroutine_function and _MAY_BE_SYNCHRONOUS not in self.slots:
            later = Arguments([Native("answer", lambda _: answer()), self.slots.get("side_effect", NONE)])
            return py.it.call(py.library.value("unittest.mock._later"), later)
        return answer()

    def _answer(self, py: Python, arguments: Arguments) -> Value:
        return py.it.each(self.slots.get("side_effect", NONE), lambda effect: self._call(py, effect, arguments))

    def _call(self, py: Python, effect: Value, arguments: Arguments) -> Value:
        if isinstance(effect, Seq):
            items = effect.items
            if items.known and effect.kind == "iterator":
                effect.replace(py.it, Items(items.known[1:], items.rest))
            elif items.known:
                # One list for all the paths that have used as many, or else their number would explode.
                later = self.children.remember(items, lambda: Seq("list", Items(items.known[1:], items.rest)))
                py.it.heap.write(self, "side_effect", later)
            else:
                py.may_fail("StopIteration")
            result = items.known[0] if items.known else fresh(items.rest or py.data())
            if result is not py.library.value("unittest.mock.DEFAULT"):
                return py.it.each(result, lambda option: _raise_or(py, option))
        elif effect is not MISSING and not is_none(effect):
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
        name = "__eq__" if operator == "==" else f"__{operators.method_for(operator, reflected=reflected)}__"
        if (operator == "==" or operator in _ORDERINGS) and self._is_as_made(name):
            return MISSING
        return py.it.apply(self.attribute(py, name), other)

    def note_use_as_data(self, py: Python) -> None:
        py.it.may_raise(LIBRARY_ERROR)

    def _note_special_use(self, py: Python, name: str) -> None:
        if not self.has_special_methods and name not in self.slots:
            py.may_fail("TypeError")

    def note_await(self, py: Python) -> None:
        if not self.is_coroutine_function:
            py.it.may_raise(LIBRARY_ERROR)

    def text(self, py: Python) -> Value:
        return Const(MOCK_TEXT) if self._is_as_made("__str__") else py.it.apply(self.attribute(py, "__str__"))

    def truth(self, py: Python) -> bool | None:
        return self._is_as_made("__bool__") or py.it.truth(py.it.apply(self.attribute(py, "__bool__")))

    def _is_as_made(self, name: str) -> bool:
        """Whether the test has left a special method alone."""
        method = self.slots.get(name) or self.children.made.get(name)
        return method is None or (isinstance(method, Mock) and method.slots.keys() <= {ALTERED})

    def length(self, py: Python) -> Value:
        self._note_special_use(py, "__len__")
        return Const(0) if self._is_as_made("__len__") else py.it.apply(self.attribute(py, "__len__"))

    def contains(self, py: Python, element: Value) -> Value:
        self._note_special_use(py, "__contains__")
        return FALSE if self._is_as_made("__contains__") else py.it.apply(self.attribute(py, "__contains__"), element)

    def items(self, py: Python) -> Items | None:
        self._note_special_use(py, "__iter__")
        name = next((name for name in ("__iter__", "__aiter__") if not self._is_as_made(name)), None)
        return Items() if name is None else py.it.iterate(py.it.apply(self.attribute(py, name)))


def _assert_calls(py: Python, arguments: Arguments) -> Value:
    """It only compares what it is given with the record, and prints it."""
    given = (each for each in within(py.it, arguments.values()) if isinstance(each, Instance))
    methods = (py.special(each, name) for each in given for name in ("__eq__", "__repr__"))
    may_call(py.it, filter(None, methods), Cause("a mock may compare it with what it was given", py.it.place()))
    py.it.may_raise(LIBRARY_ERROR)
    return NONE


def _raise_or(py: Python, value: Value) -> Value:
    """Raises the value if it is an exception or its class."""
    cls = value.cls if isinstance(value, Instance) else value
    name = cls.name if isinstance(cls, (External, Class)) else ""
    is_exception = isinstance(cls, Class) and classes.is_subclass(py, cls, py.builtins.cls("BaseException"))
    is_a_librarys = isinstance(value, Unknown) and value.fields is not None and EXCEPTION in value.fields.slots
    if is_exception or is_a_librarys or names_exception(name):
        raise Raised(py.to_exception(value))
    if isinstance(value, External) or (isinstance(value, Unknown) and value.keeper is not None):
        py.it.may_raise(ANY_ERROR)  # A library's error, whatever it is called.
    return value


def _new(kind: str, py: Python, arguments: Arguments, *, is_automatic: bool = False) -> Value:
    mock, keywords = Mock(kind), dict(arguments.keywords)
    spec, strict = keywords.pop("spec", arguments.get(0, default=NONE)), keywords.pop("spec_set", NONE)
    spec = spec if isinstance(strict, Const) else strict
    if not is_none(spec):
        mock.take_spec(spec, is_automatic=is_automatic)
    if not is_none(wraps := keywords.pop("wraps", NONE)):
        mock.slots[WRAPS] = wraps
    for ignored in ("name", "instance", "unsafe"):
        keywords.pop(ignored, None)
    mock.configure(py, keywords)
    if kind == "PropertyMock":
        return py.it.apply(py.library.value("unittest.mock._Property"), mock)
    return mock


def _create_autospec(py: Python, arguments: Arguments) -> Value:
    wake_all(py, arguments.get(0, "spec", NONE))
    made = _new("MagicMock", py, arguments, is_automatic=True)
    if isinstance(made, Mock) and py.it.truth(arguments.get(2, "instance", FALSE)):
        made.slots.pop(_SIGNATURE, None)
    return made


def _set_spec(py: Python, arguments: Arguments) -> Value:
    """`set_spec(new_mock, spec, autospec)`."""
    mock, spec, autospec = arguments.positional
    if isinstance(mock, Mock):
        mock.take_spec(spec, is_automatic=bool(py.it.truth(autospec)))
    return NONE


FUNCTIONS: dict[str, Model] = {
    **{f"unittest.mock.{kind}": partial(_new, kind) for kind in _KINDS},
    "unittest.mock.create_autospec": _create_autospec,
    "_model.set_spec": _set_spec,
}
