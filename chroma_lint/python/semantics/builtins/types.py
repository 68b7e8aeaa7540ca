"""The built-in classes, and the lookup of built-in names."""

from __future__ import annotations

import builtins as host_builtins
from collections.abc import Mapping
from functools import partial

from chroma_lint.engine import strings
from chroma_lint.engine.containers import Seq, Table
from chroma_lint.engine.flow import Raised
from chroma_lint.engine.generators import Generator
from chroma_lint.engine.joins import join, or_else
from chroma_lint.engine.libraries import call_library
from chroma_lint.engine.narrowing import decide, lift, to_boolean
from chroma_lint.engine.values import (
    FALSE,
    MISSING,
    NONE,
    Arguments,
    Bound,
    Const,
    Function,
    Items,
    Module,
    Native,
    Obj,
    Text,
    Unknown,
    Value,
    string,
)
from chroma_lint.python.semantics import assigning, attributes, classes, operators, sequences
from chroma_lint.python.semantics.builtins import collection_methods, functions, text_methods
from chroma_lint.python.semantics.host import HostValue, compute, pure, to_host
from chroma_lint.python.semantics.language import Python
from chroma_lint.python.semantics.objects import (
    ALWAYS,
    SUBCLASS,
    Class,
    ClassScope,
    Descriptor,
    External,
    Instance,
    Model,
    Modelled,
    Super,
    lacks_protocols,
    marked_as_bytes,
    unwrap,
)

_FROM_SITE = ("exit", "quit", "help")
_HIDDEN = frozenset({"function", "module", "NoneType", "generator", "iterator", "keys", "ellipsis"})
MAX_DIGITS = 100


class BuiltinTable:
    def __init__(self, py: Python) -> None:
        self.py = py
        self.module = py.library.external("builtins")
        self._classes: dict[str, Class] = {}
        self._natives: dict[str, Value] = {}

    def find(self, name: str) -> Value:
        if name in self.module.slots:
            return or_else(self.module.slots[name], lambda: self.original(name))
        return self.original(name)

    def original(self, name: str) -> Value:
        if name not in self._natives:
            self._natives[name] = self._make(name)
        return self._natives[name]

    def _make(self, name: str) -> Value:
        if name in functions.FUNCTIONS:
            return Native(name, partial(functions.FUNCTIONS[name], self.py))
        if (name in _CLASSES and name not in _HIDDEN) or _host_exception(name) is not None:
            return self.cls(name)
        if name in ("NotImplemented", "Ellipsis", "__debug__"):
            return Const(getattr(host_builtins, name))
        if name.startswith("_") or not (hasattr(host_builtins, name) or name in _FROM_SITE):
            return MISSING
        source = self.py.library.source("builtins")
        return (source and source.slots.get(name)) or self.py.library.external(f"builtins.{name}")

    def cls(self, name: str) -> Class:
        if name not in self._classes:
            exception = _host_exception(name)
            if exception is not None and exception.__name__ != name:
                return self.cls(exception.__name__)
            construct, methods = _CLASSES.get(name, (None, {}))
            parent = exception.__bases__[-1].__name__ if exception else "int" if name == "bool" else "object"
            cls = self._classes[name] = Class(name, () if name == "object" else (self.cls(parent),), construct)
            cls.born, cls.is_builtin = ALWAYS, True
            cls.slots["__module__"] = Const("builtins")
            allocates = {} if construct is None else {"__new__": classes.allocate}
            for member, model in {**allocates, **methods}.items():
                native = Native(member, partial(model, self.py))
                kind = _METHOD_KINDS.get(member)
                cls.slots[member] = Descriptor(kind, native) if kind else native
        return self._classes[name]

    def class_of(self, value: Value) -> Class:
        if isinstance(value, Instance):
            return value.cls
        if isinstance(value, Const):
            return self.cls(type(value.value).__name__)
        if isinstance(value, Class):
            return value.metaclass or self.cls("type")
        if isinstance(value, (Seq, Descriptor)):
            return self.cls(value.kind)
        return self.cls(next((name for kind, name in _KINDS if isinstance(value, kind)), "object"))

    def merge(self, table: Table, source: Value) -> None:
        collection_methods.merge(self.py, table, source)


_KINDS = (
    (Table, "dict"),
    (Text, "str"),
    (Function | Bound | Native, "function"),
    (Module, "module"),
    (Generator, "generator"),
)
_METHOD_KINDS = {
    "__new__": "staticmethod",
    "fromkeys": "staticmethod",
    "maketrans": "staticmethod",
    "__init_subclass__": "classmethod",
    "__subclasses__": "classmethod",
}


def _host_exception(name: str) -> type[BaseException] | None:
    found = getattr(host_builtins, name, None)
    return found if isinstance(found, type) and issubclass(found, BaseException) else None


def _nothing(py: Python, arguments: Arguments) -> Value:
    return NONE


def _object_setattr(py: Python, arguments: Arguments) -> Value:
    if (name := string(arguments.get(1))) is not None:
        py.it.for_each(arguments.get(0), lambda target: assigning.plain_put(py, target, name, arguments.get(2)))
    return NONE


def _object_getattribute(py: Python, arguments: Arguments) -> Value:
    target, name = arguments.get(0), string(arguments.get(1))
    if not isinstance(target, Instance) or name is None:
        return py.data(*arguments.values())
    found = attributes.plain_lookup(py, target, name)
    return or_else(found, lambda: py.fail("AttributeError", f"the attribute {name} wasn't found", lost=True))


def _subclasses(py: Python, arguments: Arguments) -> Value:
    cls = arguments.get(0)
    slots = cls.slots if isinstance(cls, Class) else {}
    slots.get(SUBCLASS)  # The journal's note of this read ties a test to those that define subclasses.
    return py.list(*(key[1] for key in slots if isinstance(key, tuple) and key[0] is SUBCLASS))


def _mro(py: Python, arguments: Arguments) -> Value:
    return Seq("list", py.it.iterate(py.it.get_attribute(arguments.get(0), "__mro__")))


def _type(py: Python, arguments: Arguments) -> Value:
    if len(arguments.positional) == 3:
        bases = py.it.iterate(arguments.get(1)).all()
        metaclass = classes.metaclass_of(bases)
        if metaclass is not None and not metaclass.is_builtin:
            return classes.instantiate(py, metaclass, arguments)
        return _type_new(py, arguments.after(NONE))

    def type_of(value: Value) -> Value:
        target = getattr(py.it.frame.statement, "target", None)
        is_patched = getattr(target, "target", None) is py.it.frame.node
        if is_patched and isinstance(value, Modelled) and (own := value.own_class()) is not None:
            return own
        if isinstance(value, Modelled) and value.type_names:
            return py.library.external(value.type_names[0])
        if isinstance(value, External) and value.is_imported:
            return py.builtins.cls("module")
        return py.data(value) if isinstance(value, (Unknown, External)) else py.builtins.class_of(value)

    return lift(py.it, type_of, arguments.get(0))


def _type_new(py: Python, arguments: Arguments) -> Value:
    metaclass, name, bases, namespace = (arguments.get(index) for index in range(4))
    known = metaclass if isinstance(metaclass, Class) else None
    return classes.build_class(
        py, string(name) or "?", py.it.iterate(bases).all(), namespace, known, arguments.keywords
    )


def _type_call(py: Python, arguments: Arguments) -> Value:
    cls = arguments.get(0)
    rest = arguments.with_positional(arguments.positional[1:])
    return classes.instantiate(py, cls, rest) if isinstance(cls, Class) else py.it.call(cls, rest)


def _number(convert: type[int] | type[float]) -> Model:
    def construct(py: Python, arguments: Arguments) -> Value:
        def one(value: Value) -> Value:
            if (method := py.special(value, f"__{convert.__name__}__")) is not None:
                return py.it.apply(method)
            value = unwrap(value)
            if isinstance(value, HostValue):
                return compute(py, convert, Arguments(), value)
            if value.is_container or (isinstance(value, Instance) and lacks_protocols(value)):
                return py.fail("TypeError", "it is no number")
            if not isinstance(value, Const) or len(string(value) or "") > MAX_DIGITS:
                py.may_fail("ValueError")
                return py.data(value)
            if len(arguments.values()) > 1:
                return compute(py, convert, arguments, value, *arguments.positional[1:])
            try:
                return Const(convert(to_host(value)), value.origin)
            except (TypeError, ValueError, OverflowError) as error:
                py.process.note_comparison(value, [Const("1")], equal=False)
                return py.fail(type(error).__name__, f"{value!r} is no number", certain=True)

        return py.it.each(arguments.get(0, default=Const(0)), one)

    return construct


def _sequence(kind: str) -> Model:
    def construct(py: Python, arguments: Arguments) -> Value:
        made = sequences.make(py, kind, py.it.iterate(arguments.get(0)) if arguments.positional else Items())
        return sequences.like(arguments.get(0), made) if isinstance(made, Seq) else made

    return construct


def _dict(py: Python, arguments: Arguments) -> Value:
    source = arguments.get(0)
    table = source.copy() if isinstance(source, Table) else Table()
    collection_methods.update(py, table, arguments.with_positional([]) if isinstance(source, Table) else arguments)
    return table


def _fromkeys(py: Python, arguments: Arguments) -> Value:
    table, keys, value = Table(), py.it.iterate(arguments.get(0)), arguments.get(1, default=NONE)
    for key in keys.known:
        table.put(py.it, key, value)
    if keys.rest is not None:
        table.put(py.it, keys.rest, join([value, MISSING]))
    return table


def _property(py: Python, arguments: Arguments) -> Value:
    made = Descriptor("property", arguments.get(0, "fget", NONE))
    if (setter := arguments.get(1, "fset")) is not MISSING:
        made.slots["fset"] = setter
    if (deleter := arguments.get(2, "fdel")) is not MISSING:
        made.slots["fdel"] = deleter
    return made


def _property_with(slot: str) -> Model:
    def replace(py: Python, arguments: Arguments) -> Value:
        old, made = arguments.get(0), Descriptor("property", NONE)
        made.slots.update(old.slots if isinstance(old, Descriptor) else {})
        made.slots[slot] = arguments.get(1)
        return made

    return replace


def _super(py: Python, arguments: Arguments) -> Value:
    cls, receiver = arguments.get(0), arguments.get(1)
    function = py.it.frame.function
    if not arguments.positional and function is not None and isinstance(function.home, ClassScope):
        cls = function.home.cls or MISSING
        scope = py.it.frame.scope
        # In a nested function, the method's own first parameter is further out.
        while scope.parent is not None and scope.parent is not function.home.parent:
            scope = scope.parent
        receiver = next(iter(scope.slots.values()), MISSING)
        if isinstance(receiver, Seq) and receiver.items.known:
            receiver = receiver.items.known[0]
    if not isinstance(cls, Class):
        return py.it.unknown("the class for super() isn't known", doubtful=True, lost=True)
    return lift(py.it, lambda option: Super(cls, option), receiver)


def _module(py: Python, arguments: Arguments) -> Value:
    name = arguments.get(0, "name", Const("?"))
    module = Module(string(name) or "?", "")
    module.slots.update({"__name__": name, "__spec__": NONE, "__doc__": NONE, "__loader__": NONE, "__package__": NONE})
    return module


def _exception_init(py: Python, arguments: Arguments) -> Value:
    py.it.set_attribute(arguments.get(0), "args", py.tuple(*arguments.positional[1:]))
    return NONE


def _resume(py: Python, arguments: Arguments) -> Value:
    generator = arguments.get(0)
    if not isinstance(generator, Generator):
        return functions.next_element(py, Arguments([generator]))
    sent = arguments.get(1, default=NONE)
    if isinstance(sent, Obj) and not generator.can_be_stepped:
        call_library(py.it, "send", Arguments([sent]))
    return functions.or_stop(py, generator.step(py.it, sent))


def _throw(py: Python, arguments: Arguments) -> Value:
    generator, exception = arguments.get(0), py.to_exception(arguments.get(2, default=arguments.get(1)))
    if not isinstance(generator, Generator):
        raise Raised(exception)
    return functions.or_stop(py, generator.step(py.it, thrown=exception))


def _close(py: Python, arguments: Arguments) -> Value:
    if isinstance(generator := arguments.get(0), Generator):
        py.unless_raised(lambda: generator.step(py.it, thrown=py.error("GeneratorExit")), "GeneratorExit")
    return NONE


def _str(py: Python, arguments: Arguments) -> Value:
    return py.it.to_text(arguments.get(0, default=Const("")))


def _as_text(py: Python, arguments: Arguments) -> Value:
    value = arguments.get(0, default=Const(""))
    return marked_as_bytes(value, is_bytes=True) if strings.is_text(value) else py.data(value)


def _slice_bounds(*bounds: Value) -> tuple[Value, ...]:
    return (*([NONE] if len(bounds) < 2 else []), *bounds, NONE, NONE)[:3]


def _unknown(py: Python, arguments: Arguments) -> Value:
    return py.data()


_OBJECT: dict[str, Model] = {
    "__new__": classes.allocate,
    "__init__": _nothing,
    "__init_subclass__": _nothing,
    "__subclasses__": _subclasses,
    "__setattr__": _object_setattr,
    "__delattr__": _object_setattr,
    "__getattribute__": _object_getattribute,
    **dict.fromkeys(("__repr__", "__str__", "__hash__", "__eq__", "__dir__"), _unknown),
}
_GENERATOR: dict[str, Model] = {
    **dict.fromkeys(("__next__", "__anext__", "send", "asend"), _resume),
    **dict.fromkeys(("throw", "athrow"), _throw),
    **dict.fromkeys(("close", "aclose"), _close),
    **dict.fromkeys(("__iter__", "__aiter__"), lambda py, arguments: arguments.get(0)),
}
_EXCEPTION: dict[str, Model] = {
    "__init__": _exception_init,
    "with_traceback": lambda py, arguments: arguments.get(0),
    "add_note": _nothing,
}
_CHECKS: dict[str, Model] = {
    "__instancecheck__": lambda py, a: lift(py.it, lambda x: decide(classes.is_instance(py, x, a.get(0)), x), a.get(1)),
    "__subclasscheck__": lambda py, a: lift(py.it, lambda x: decide(classes.is_subclass(py, x, a.get(0)), x), a.get(1)),
}
_NUMBER: dict[str, Model] = {
    "bit_length": pure(lambda number: number.bit_length()),
    "is_integer": pure(lambda number: float(number).is_integer()),
    **dict.fromkeys(("to_bytes", "from_bytes", "hex", "as_integer_ratio"), _unknown),
}
_CLASSES: dict[str, tuple[Model | None, Mapping[str, Model]]] = {
    "object": (None, _OBJECT),
    "type": (_type, {"__new__": _type_new, "__call__": _type_call, "__init__": _nothing, "mro": _mro, **_CHECKS}),
    "str": (_str, text_methods.METHODS),
    "bytes": (operators.overloadable("bytes", _as_text), {"fromhex": _unknown}),
    "int": (_number(int), _NUMBER),
    "float": (_number(float), _NUMBER),
    "bool": (lambda py, arguments: to_boolean(py.it, arguments.get(0, default=FALSE)), {}),
    "list": (_sequence("list"), collection_methods.LIST_METHODS),
    "tuple": (_sequence("tuple"), collection_methods.TUPLE_METHODS),
    "set": (_sequence("set"), collection_methods.SET_METHODS),
    "frozenset": (_sequence("frozenset"), collection_methods.FROZEN_SET_METHODS),
    "keys": (None, collection_methods.FROZEN_SET_METHODS),
    "dict": (_dict, {**collection_methods.TABLE_METHODS, "fromkeys": _fromkeys}),
    "property": (_property, {name: _property_with(f"f{name[:3]}") for name in ("getter", "setter", "deleter")}),
    "staticmethod": (lambda py, arguments: Descriptor("staticmethod", arguments.get(0)), {}),
    "classmethod": (lambda py, arguments: Descriptor("classmethod", arguments.get(0)), {}),
    "slice": (lambda py, arguments: Seq("slice", Items(_slice_bounds(*arguments.positional))), {}),
    "super": (_super, {}),
    "module": (_module, {}),
    "function": (lambda py, _: py.it.unknown("it is made from a code object", doubtful=True, lost=True), {}),
    "generator": (None, _GENERATOR),
    "iterator": (None, _GENERATOR),
    "BaseException": (None, _EXCEPTION),
}
