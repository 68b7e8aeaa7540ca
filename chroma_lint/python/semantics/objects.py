"""Python's kinds of object."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING

from chroma_lint.engine.containers import OTHERS, Seq, Table
from chroma_lint.engine.heap import OF_LIBRARIES
from chroma_lint.engine.ir import is_spelt
from chroma_lint.engine.joins import join
from chroma_lint.engine.keepers import Keeper, callbacks_in, keep
from chroma_lint.engine.source import CONSTRUCTORS
from chroma_lint.engine.values import (
    MISSING,
    Arguments,
    Bound,
    Cause,
    Choice,
    Const,
    Fields,
    Function,
    Items,
    Marker,
    Obj,
    Origin,
    ReachedBy,
    Scope,
    Text,
    Unknown,
    Value,
    current,
    options,
    string,
)

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter
    from chroma_lint.python.semantics.language import Python

Model = Callable[["Python", Arguments], Value]
"""A function that is modelled in code."""
_CONSTRUCTORS = sorted(CONSTRUCTORS)
MAX_OUTLINE_DEPTH = 3
ALWAYS = -(10**13)
"""The birth of what exists before any run."""


class Class(Obj):
    """`foreign` holds the bases that belong to libraries or aren't known, its own and its ancestors'."""

    __slots__ = (
        "bases",
        "construct",
        "for_instances",
        "foreign",
        "intercepts_reads",
        "is_abstract",
        "is_builtin",
        "metaclass",
        "mro",
        "name",
    )

    def __init__(self, name: str, bases: tuple[Class, ...] = (), construct: Model | None = None) -> None:
        Obj.__init__(self)
        self.name = name
        self.bases = bases
        self.mro: list[Class] = [self, *_linearise(bases)]
        self.foreign: tuple[Value, ...] = tuple(dict.fromkeys(other for base in bases for other in base.foreign))
        self.metaclass: Class | None = next((base.metaclass for base in bases if base.metaclass), None)
        self.construct = construct
        self.is_builtin = self.is_abstract = False
        self.intercepts_reads = False
        """It was defined with a `__getattribute__`, or inherits one."""
        self.for_instances = _ForInstances(self)

    def metaclasses(self) -> Sequence[Obj]:
        return [each for each in self.metaclass.mro if each.born >= 0] if self.metaclass else ()

    def find(self, name: str | Marker, after: Class | None = None) -> Value:
        """The attribute as the class stores it. It may be, or include, MISSING."""
        classes = self.mro if after is None else self.mro[self.mro.index(after) + 1 :]
        found: list[Value] = []
        for cls in classes:
            if name in cls.slots:
                value = cls.slots[name]
                if not value.is_open and not found:
                    return value
                if MISSING not in options(value):
                    return join([*found, current(value)])
                found += [option for option in options(value) if option is not MISSING]
        return join([*found, MISSING]) if found else MISSING

    def own(self, name: str) -> Value:
        """Like `find`, without what built-in classes supply."""
        for cls in self.mro:
            if name in cls.slots:
                return MISSING if cls.is_builtin else self.find(name)
        return MISSING

    def inherits_from(self) -> Sequence[Obj]:
        return self.mro[1:]

    def holds_state(self) -> bool:
        return False

    def ways_on(self) -> Iterable[Value]:
        """Whoever has the class can't call its subclasses' methods."""
        constructors = (cls.slots.get(name) for cls in self.mro if cls.born >= 0 for name in _CONSTRUCTORS)
        return [self.for_instances, *filter(None, constructors)]

    def __repr__(self) -> str:
        return f"<class {self.name}>"


class _ForInstances(Obj):
    """The members of a class that an object gets to. One that exists has its constructor behind it."""

    __slots__ = ("_cls",)
    is_visible = False

    def __init__(self, cls: Class) -> None:
        self.born, self.slots, self._cls = ALWAYS, {}, cls

    def ways_on(self) -> Iterable[Value]:
        cls = self._cls
        if cls.is_builtin:
            return ()
        members = (held for name, held in cls.slots.items() if type(name) is not tuple and name not in CONSTRUCTORS)
        return [*members, *(base.for_instances for base in cls.bases)]


def _linearise(bases: tuple[Class, ...]) -> list[Class]:
    """C3 linearisation. Where Python would refuse the hierarchy, it takes the first candidate."""
    if len(bases) == 1:
        return bases[0].mro
    pending = [*(list(base.mro) for base in bases), list(bases)]
    order: list[Class] = []
    while pending := [chain for chain in pending if chain]:
        heads = (chain[0] for chain in pending)
        head = next((cls for cls in heads if not any(cls in chain[1:] for chain in pending)), pending[0][0])
        order.append(head)
        pending = [[cls for cls in chain if cls is not head] for chain in pending]
    return order


class ClassScope(Scope):
    """The namespace of a class body. Functions in it don't close over it, but `super()` finds the class here."""

    __slots__ = ("cls", "name")

    def __init__(self, parent: Scope, name: str) -> None:
        Scope.__init__(self, parent)
        self.name = name
        self.cls: Class | None = None

    def mangle(self, name: str) -> str:
        """What an attribute's name stands for inside this class."""
        is_private = name.startswith("__") and not name.endswith("__")
        return f"_{self.name.lstrip('_')}{name}" if is_private else name


PAYLOAD = Marker("PAYLOAD")
"""The slot in which an instance of a subclass of str, dict or list keeps that value."""
KEY = Marker("KEY")
"""The slot of an instance that is hashed by its contents: a tuple of them."""
KEEPER = Marker("KEEPER")
"""The slot of an object that a library may call back: one with a library's base class or decorator."""
ENTRY = Marker("ENTRY")
"""The slot in which a model's instance, such as a web application, keeps all that a library may call of it."""
SPEC = Marker("SPEC")
"""The slot of a mock that holds the class which it passes for."""
VIRTUAL = Marker("VIRTUAL")
"""An abstract class has a slot `(VIRTUAL, other)` for each class that was registered with it.
A class that was registered with one of the standard library's has the slot `VIRTUAL`."""
PROTOCOL = Marker("PROTOCOL")
"""The slot of a class that derives from `typing.Protocol` itself."""
SUBCLASS = ReachedBy("__subclasses__")
"""A class has a slot `(SUBCLASS, other)` for each class that derives from it."""


class Instance(Obj):
    __slots__ = ("cls",)

    def __init__(self, cls: Class) -> None:
        Obj.__init__(self)
        self.cls = cls

    def library_name(self) -> str:
        if "_is_a_test_client" in dict.keys(self.slots):
            return "_web.TestClient"
        return "threading.Thread" if "_is_a_thread" in dict.keys(self.slots) else ""

    def ways_on(self) -> Iterable[Value]:
        return [self.cls.for_instances, *self.slots.values()]

    def inherits_from(self) -> Sequence[Obj]:
        return self.cls.mro

    def holds_state(self) -> bool:
        return not self.stands_for_a_value()

    def is_a_record(self) -> bool:
        return self.holds_state() if self.cls.born >= 0 else self.cls.name in ("SimpleNamespace", "Namespace")

    def stands_for_a_value(self) -> bool:
        key = self.as_key()
        is_frozen = isinstance(key, Seq) and key.items.known[:1] == (self.cls,)
        return "_name_" in self.slots or is_frozen or (key is not self and KEY not in self.slots)

    def likeness(self) -> Hashable:
        return _outline(self, MAX_OUTLINE_DEPTH)

    def as_key(self) -> Value:
        """A member of a str or int enum is its value, and a named tuple or frozen dataclass its fields."""
        inner = self.slots.get(KEY) or unwrap(self)
        if isinstance(inner, Unknown) and KEY in self.slots:
            return inner
        return inner if isinstance(inner, Const) or (isinstance(inner, Seq) and inner.kind == "tuple") else self

    def __repr__(self) -> str:
        return f"<{self.cls.name} object>"


def _outline(value: Value, depth: int) -> Hashable:
    """A value's constants, and the kinds of its objects."""
    value = current(value)
    if isinstance(value, Choice):
        return frozenset(_outline(option, depth) for option in value.options)
    if isinstance(value, (Instance, Table)) and depth:
        held = tuple(
            (_outline(k, 0) if isinstance(k, Value) else k, _outline(v, depth - 1)) for k, v in value.slots.items()
        )
        return (value.cls if isinstance(value, Instance) else Table, held)
    if isinstance(value, Seq) and depth:
        return tuple(_outline(element, depth - 1) for element in value.items.all())
    if isinstance(value, (Const, Class, External)):
        return value.identity()
    return (
        repr(value)
        if isinstance(value, Text)
        else (type(value), *(_outline(part, 0) for part in getattr(value, "components", ())))
    )


def unwrap(value: Value) -> Value:
    """The built-in value behind an instance of a subclass of str, dict or list."""
    return current(value.slots[PAYLOAD]) if type(value) is Instance and PAYLOAD in value.slots else value


class BytesOrigin(Origin):
    """Bytes are taken for the text that they encode. Only a literal and what `encode()` gives are known as bytes."""

    __slots__ = ()


def marked_as_bytes(text: Value, *, is_bytes: bool) -> Value:
    if type(text) is not Const or text.origin is None:
        return Const(text.value, BytesOrigin("", 0)) if is_bytes and type(text) is Const else text
    return Const(text.value, (BytesOrigin if is_bytes else Origin)(*text.origin))


def lacks_protocols(value: Value) -> bool:
    """Whether it is a number, None, a function or an object that can do only what the project's code defines."""
    if type(value) is Instance:
        is_all_ours = all(cls.is_builtin or cls.born >= 0 for cls in value.cls.mro)  # A model may leave methods out.
        return is_all_ours and not value.cls.foreign and PAYLOAD not in value.slots
    return type(value) in (Function, Bound) or (type(value) is Const and string(value) is None)


def key_for(table: Table, key: Value) -> Value:
    """Tables of names, such as the environment, take a member of a str enum for its text."""
    return key if type(table) is Table else unwrap(key)


class External(Fields):
    """Something of a library's, known by its dotted name. Tests can patch its attributes."""

    __slots__ = ("is_imported", "name", "targets")

    @property
    def is_module(self) -> bool:  # type: ignore[override]
        return self.is_imported

    def __init__(self, name: str) -> None:
        Fields.__init__(self, ALWAYS, OF_LIBRARIES, name)
        self.name = name
        self.is_imported = False
        self.targets = 0
        """What calling it gets to, where it is one of the things that the analysis looks for."""

    def reach(self) -> int:
        return self.targets

    def ways_on(self) -> Iterable[Value]:
        """What code has put there."""
        return self.slots.values()

    def library_name(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<external {self.name}>"


class Descriptor(Obj):
    """A property, static method or class method. Its functions are its slots."""

    __slots__ = ("kind",)

    def __init__(self, kind: str, function: Value) -> None:
        Obj.__init__(self)
        self.kind = kind
        self.slots["fget" if kind == "property" else "__func__"] = function

    def holds_state(self) -> bool:
        return False


class Super(Value):
    __slots__ = ("after", "receiver")

    def __init__(self, after: Class, receiver: Value) -> None:
        self.after = after
        self.receiver = receiver


class Modelled(Obj):
    """A library's object whose behaviour is modelled in code. MISSING from a method means "as for any object"."""

    __slots__ = ()
    type_names: tuple[str, ...] = ()
    """The dotted names of the library classes that it is an instance of."""
    maybe_types: tuple[str, ...] = ()
    """Prefixes of the names of other classes that it may be an instance of."""

    def own_class(self) -> Value | None:
        """What `type()` gives to code that assigns to it, if no other object has the same class."""
        return None

    @property
    def is_callable(self) -> bool:
        return type(self).call is not Modelled.call

    @property
    def is_coroutine_function(self) -> bool:
        return False

    def made_up(self) -> Iterable[Value]:
        """The members that code has asked for so far, if it `makes_members_up`."""
        return ()

    def note_use_as_data(self, py: Python) -> None:
        """It is handed to what takes only a string, a number or the like."""

    def note_await(self, py: Python) -> None:
        """It is awaited, and stands for its own result."""

    def attribute(self, py: Python, name: str) -> Value:
        return current(self.slots.get(name, MISSING))

    def may_lack(self, py: Python, name: str) -> bool:
        """Whether the real object may not have an attribute that this one makes up."""
        return False

    def set_attribute(self, py: Python, name: str, value: Value) -> None:
        py.it.heap.write(self, name, value)

    def call(self, py: Python, arguments: Arguments) -> Value:
        return MISSING

    def operate(self, py: Python, operator: str, other: Value, *, reflected: bool) -> Value:
        return MISSING

    def item(self, py: Python, key: Value) -> Value:
        return MISSING

    def text(self, py: Python) -> Value:
        return MISSING

    def truth(self, py: Python) -> bool | None:
        return True

    def contains(self, py: Python, element: Value) -> Value:
        return MISSING

    def length(self, py: Python) -> Value:
        return MISSING

    def items(self, py: Python) -> Items | None:
        return None


class Subscripted(Modelled):
    """A type with arguments, such as `Optional[str]`. `origin` is None for `A | B`."""

    __slots__ = ("origin",)

    def __init__(self, origin: Value, arguments: Value) -> None:
        Obj.__init__(self)
        self.origin = self.slots["__origin__"] = origin
        self.slots["__args__"] = arguments
        if isinstance(origin, External) and origin.name.endswith(".Annotated") and isinstance(arguments, Seq):
            self.slots["__metadata__"] = Seq("tuple", Items(arguments.items.known[1:], arguments.items.rest))

    def attribute(self, py: Python, name: str) -> Value:
        is_own = name in self.slots or name.startswith("__")
        if not is_own and isinstance(self.origin, External) and (held := callbacks_in(py.it, [self.slots["__args__"]])):
            # It may be a marker, such as `Provide[Store]`, in whose place a library's decorator puts the object.
            keeper = Keeper()
            keep(py.it, keeper, held)
            return py.lookup(Unknown(Cause(f"{self.origin.name} isn't modelled", py.it.place()), keeper=keeper), name)
        return Modelled.attribute(self, py, name) if is_own else py.lookup(self.origin, name)

    def call(self, py: Python, arguments: Arguments) -> Value:
        return py.it.call(self.origin, arguments)


class AttributeTable(Table):
    """`__dict__`, `vars()` and `globals()`: an object's attributes, seen as a dict."""

    __slots__ = ("owner",)

    def __init__(self, owner: Obj) -> None:
        Table.__init__(self)
        self.owner = owner

    def _as_table(self) -> Table:
        table = Table()
        table.slots = {name: value for name, value in self.owner.slots.items() if name is OTHERS or is_spelt(name)}
        table.keys = {name: Const(name) for name in table.slots if name is not OTHERS}
        return table

    def load(self, it: Interpreter, key: Value) -> Value:
        if (name := string(key)) is not None and name in self.owner.slots:
            return current(self.owner.slots[name])
        if name is not None and OTHERS not in self.owner.slots:
            return MISSING
        return self._as_table().load(it, key)

    def store(self, it: Interpreter, key: Value, value: Value) -> None:
        if (name := string(key)) is not None:
            it.heap.write(self.owner, name, value)
        else:
            self.open_up(it, value)

    def open_up(self, it: Interpreter, value: Value, *, overwrites: bool = True) -> None:
        """Only data is taken to be overwritten: functions, classes and modules keep their meaning."""
        names: list[Hashable] = [OTHERS]
        if overwrites:
            names += [
                name
                for name, old in self._as_table().slots.items()
                if not isinstance(old, (Function, Class, Scope, External, Descriptor))
                and not str(name).startswith("__")
            ]
        for name in names:
            it.heap.write(self.owner, name, join([self.owner.slots.get(name, value), value]))

    def clear(self, it: Interpreter) -> None:
        for name in self._as_table().slots:
            it.heap.write(self.owner, name, MISSING)

    def entries(self) -> list[tuple[Value, Value]]:
        return self._as_table().entries()

    def others(self) -> Value | None:
        return self._as_table().others()

    def copy(self) -> Table:
        return self._as_table()

    def restore(self, it: Interpreter, saved: Table) -> None:
        self.clear(it)
        self.update(it, saved)
