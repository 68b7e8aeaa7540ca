"""JavaScript's kinds of value. Whatever has slots keeps its properties there, under strings and symbols."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from chroma_lint.engine.containers import contents
from chroma_lint.engine.generators import Generator
from chroma_lint.engine.heap import OF_LIBRARIES
from chroma_lint.engine.holdings import captured_by
from chroma_lint.engine.joins import fresh, join
from chroma_lint.engine.keepers import Keeper
from chroma_lint.engine.values import (
    MISSING,
    NONE,
    Arguments,
    Choice,
    Const,
    Fields,
    Function,
    Items,
    Link,
    Marker,
    Native,
    Obj,
    Unknown,
    Value,
    current,
    options,
    string,
)

if TYPE_CHECKING:
    from chroma_lint.javascript.semantics.interface import JavaScript

Model = Callable[["JavaScript", Arguments], Value]
"""A function that is modelled in code."""
ALWAYS = -(10**13)
"""The birth of what exists before any run."""


class _Undefined:
    def __bool__(self) -> bool:
        return False

    def __repr__(self) -> str:
        return "undefined"


UNDEFINED, NULL = Const(_Undefined()), NONE

BASE = Marker("BASE")
"""The slot of what supplies an object's missing properties: the instance of its library base class."""
PAYLOAD = Marker("PAYLOAD")
"""The slot of a built-in object's inner state."""
PROTO = Marker("PROTO")
"""The slot of a function's or array's unusual prototype, and of one that others than an object's maker gave it."""
KEEPER = Marker("KEEPER")
"""The slot of what a library's decorator was handed."""
TYPES = Marker("TYPES")
"""The slot of the types that TypeScript records for a decorated class: `{parameters: [...], fields: {...}}`."""
DECORATED_BY_LIBRARIES = Marker("DECORATED_BY_LIBRARIES")
"""The slot of the names of a class's members that have a library's decorator. `null` stands for the class itself."""
TRAITS, FROZEN = Marker("TRAITS"), Marker("FROZEN")
SEALED = Marker("SEALED")
"""The slot of an object that takes no new properties, and may keep those that it has."""
UNFINISHED = Marker("UNFINISHED")
"""The slot of what a module's later variables hold, where its body could not be followed to the end."""


class Symbol(Value):
    __slots__ = ("description",)

    def __init__(self, description: str) -> None:
        self.description = description

    def __repr__(self) -> str:
        return f"Symbol({self.description})"


_WELL_KNOWN = (
    "asyncDispose asyncIterator dispose hasInstance iterator match matchAll replace search species split toPrimitive "
    "toStringTag"
)
SYMBOLS = {name: Symbol(f"Symbol.{name}") for name in _WELL_KNOWN.split()}
Key = str | Symbol


class Accessor(Value):
    __slots__ = ("getter", "setter")

    def __init__(self, getter: Value, setter: Value) -> None:
        self.getter = getter
        self.setter = setter


@dataclass(slots=True)
class _Prototype:
    """The targets of a prototype's methods and its other objects, for as long as it has these members."""

    members: list[Value]
    targets: int = 0
    data: list[Value] = field(default_factory=list)


class Traits(Value):
    """Which of an object's properties aren't enumerable, writable or configurable. No branch undoes that."""

    __slots__ = ("as_prototype", "fixed", "hidden", "permanent")

    def __init__(self) -> None:
        self.hidden: set[Hashable] = set()
        self.fixed: set[Hashable] = set()
        self.permanent: set[Hashable] = set()
        self.as_prototype: _Prototype | None = None


def traits_of(obj: Obj) -> Traits:
    traits = obj.slots.get(TRAITS)
    if not isinstance(traits, Traits):
        traits = obj.slots[TRAITS] = Traits()
    return traits


class Object(Obj):
    """`proto` is None for the usual prototype. No branch undoes a change to it."""

    __slots__ = ("proto",)
    is_callable = False

    def __init__(self, proto: Value | None = None) -> None:
        Obj.__init__(self)
        self.proto = proto

    def held(self) -> list[Value]:
        return list(self.slots.values())

    def inherits_from(self) -> list[Obj]:
        chain: list[Obj] = []
        holder = dict.get(self.slots, PROTO, self.proto)
        while isinstance(holder, Object) and holder not in chain:
            chain.append(holder)
            holder = dict.get(holder.slots, PROTO, holder.proto)
        return chain

    def is_a_record(self) -> bool:
        return type(self) is Object

    def name_as_a_base(self) -> str | None:
        return "prototype" if "constructor" in dict.keys(self.slots) else None

    def reach(self) -> int:
        return self.reach_beyond(set())

    def reach_beyond(self, searched: set[Value]) -> int:
        """Through its methods, and all that it holds."""
        targets = 0
        pending: list[Value] = [self]
        for value in pending:  # which grows
            if value not in searched:
                searched.add(value)
                own, held = one_step(value)
                targets |= own
                pending += held
        return targets

    def ways_on(self) -> Iterable[Value]:
        return ()

    def __repr__(self) -> str:
        return f"<{type(self).__name__.lower()}>"


def one_step(value: Value) -> tuple[int, Sequence[Value]]:
    """One step of the search for targets: the value's own, and what it holds."""
    if type(value) is Function:
        return value.targets, list(captured_by(value))
    if type(value) is Intrinsic:
        return 0, ()
    if type(value) is Object and "constructor" in value.slots:
        prototype = _as_prototype(value)
        return prototype.targets, prototype.data if value.proto is None else (*prototype.data, value.proto)
    return 0, [each for each in held_by(value) if type(each) is not Const]


def _as_prototype(holder: Object) -> _Prototype:
    """Every instance leads to it, so it is searched again only when a member has changed."""
    traits, members = traits_of(holder), list(holder.slots.values())
    if traits.as_prototype is None or traits.as_prototype.members != members:
        found = traits.as_prototype = _Prototype(members)
        for member in members:
            inner: Sequence[Value | None] = held_by(member) if type(member) is Accessor else (member,)
            if type(member) is Class and member is holder.slots["constructor"]:
                inner = member.constructor, member.fields
            for each in inner:
                if type(each) is Function:
                    found.targets |= each.targets
                elif isinstance(each, Obj):
                    found.data.append(each)
    return traits.as_prototype


def held_by(value: Value) -> list[Value]:
    if isinstance(value, Object):
        return value.held() if value.proto is None else [value.proto, *value.held()]
    if type(value) is Choice:
        return list(value.options)
    if type(value) is Accessor:
        return [value.getter, value.setter]
    if type(value) is Link:
        return [value.read()] if isinstance(value.read, Variable) else []
    if type(value) is Unknown:
        return [] if value.keeper is None else [value.keeper]
    if type(value) is Generator:
        return [value.function]
    return list(value.slots.values()) if isinstance(value, Keeper) else contents(value)


class Variable:
    """Reads a variable of a module from outside."""

    __slots__ = ("name", "scope")

    def __init__(self, scope: Obj, name: str) -> None:
        self.scope = scope
        self.name = name

    def __call__(self) -> Value:
        slots = self.scope.slots
        value = current(slots.get(self.name) or slots.get(UNFINISHED, UNDEFINED))
        if type(value) is Choice and MISSING in value.options:
            return join(UNDEFINED if option is MISSING else option for option in value.options)
        return value.read() if type(value) is Link else value


class Intrinsic(Object):
    """A built-in prototype or namespace."""

    __slots__ = ()


class Builtin(Object):
    """A function that is modelled in code, and has properties."""

    __slots__ = ("name", "run")
    is_callable = True

    def __init__(self, proto: Value | None, name: str, run: Callable[[Arguments], Value]) -> None:
        Object.__init__(self, proto)
        self.name = name
        self.run = run


class Class(Object):
    """`proto` is the parent class, if there is one."""

    __slots__ = ("constructor", "fields", "name")
    is_callable = True

    def __init__(self, name: str, parent: Value | None) -> None:
        Object.__init__(self, parent)
        self.name = name
        self.constructor: Function | None = None
        self.fields: Function | None = None

    def name_as_a_base(self) -> str:
        return self.name

    def held(self) -> list[Value]:
        return [*self.slots.values(), *filter(None, (self.constructor, self.fields))]

    def __repr__(self) -> str:
        return f"<class {self.name}>"


class Modelled(Object):
    """An object whose behaviour is modelled in code. MISSING or None from a method means "as for any object"."""

    __slots__ = ()

    def attribute(self, js: JavaScript, name: str) -> Value:
        return MISSING

    def set_attribute(self, js: JavaScript, name: str, value: Value) -> None:
        """MISSING deletes."""
        js.it.heap.write(self, name, value)

    def names(self, js: JavaScript) -> list[str] | None:
        """Its own properties, if `attribute` rather than the slots holds them."""
        return None

    def call(self, js: JavaScript, arguments: Arguments) -> Value:
        return MISSING

    def items(self, js: JavaScript) -> Items | None:
        return None


class BoundFunction(Modelled):
    __slots__ = ("first", "function", "this")
    is_callable = True

    def __init__(self, function: Value, this: Value, first: tuple[Value, ...] = ()) -> None:
        Object.__init__(self)
        self.function = function
        self.this = this
        self.first = first

    def held(self) -> list[Value]:
        return [self.function, self.this, *self.first]

    def data_inside(self) -> list[Value]:
        return [self.function, *self.first]

    def call(self, js: JavaScript, arguments: Arguments) -> Value:
        bound = arguments.after(*self.first)
        bound.receiver, bound.construct = self.this, arguments.construct
        return js.it.call(self.function, bound)


class Proxy(Object):
    __slots__ = ("handler", "target")

    def __init__(self, target: Value, handler: Value) -> None:
        Object.__init__(self)
        self.target = target
        self.handler = handler

    def held(self) -> list[Value]:
        return [self.target, self.handler]


class Outcome(Value):
    """`value` may itself be a promise, which is then followed."""

    __slots__ = ("is_fulfilled", "value")

    def __init__(self, is_fulfilled: bool, value: Value) -> None:
        self.is_fulfilled = is_fulfilled
        self.value = value

    def identity(self) -> Hashable:
        return (self.is_fulfilled, self.value.identity())


class Promise(Object):
    __slots__ = ("is_slow", "risks", "uncertainty")

    def __init__(self, proto: Value, uncertainty: int, outcome: Outcome | None = None) -> None:
        Object.__init__(self, proto)
        self.uncertainty = uncertainty
        self.is_slow = False
        """It is settled here at once, but really only after a library or a timer."""
        self.risks: dict[Hashable, Value] = {}
        """What it may be rejected with, on paths that aren't followed."""
        if outcome is not None:
            self.slots[PAYLOAD] = outcome

    @property
    def outcome(self) -> Value:
        return self.slots.get(PAYLOAD, MISSING)

    def held(self) -> list[Value]:
        return [option.value for option in options(self.outcome) if isinstance(option, Outcome)]


class Namespace(Object):
    """The exports of an ES module. It may be written to, as some test runners' are."""

    __slots__ = ()


class External(Fields):
    """Something of a library's, known by its dotted name. Tests can patch its properties."""

    __slots__ = ("is_imported", "name", "targets")

    def __init__(self, name: str) -> None:
        Fields.__init__(self, ALWAYS, OF_LIBRARIES, name)
        self.name = name
        self.is_imported = False
        self.targets = 0
        """What calling it gets to, where it is one of the things that the analysis looks for."""

    def reach(self) -> int:
        return self.targets

    def ways_on(self) -> Iterable[Value]:
        return ()

    def library_name(self) -> str:
        return "" if self.is_imported else self.name

    def __repr__(self) -> str:
        return f"<external {self.name}>"


class Super(Value):
    """`super`, before its dot."""

    __slots__ = ("home", "this")

    def __init__(self, home: Value, this: Value) -> None:
        self.home = home
        self.this = this


def is_undefined(value: Value) -> bool:
    return type(value) is Const and value.value is UNDEFINED.value


def is_nullish(value: Value) -> bool:
    return type(value) is Const and (value.value is None or value.value is UNDEFINED.value)


def of_kind(unknown: Unknown, kind: str) -> Unknown:
    """Notes what `typeof` gives for an unknown primitive."""
    unknown.attributes().made[PAYLOAD, "kind"] = Const(kind)
    return unknown


def kind_of(value: Value) -> str | None:
    """What `of_kind` noted."""
    fields = value.fields if type(value) is Unknown else None
    return string(fields.made.get((PAYLOAD, "kind"), MISSING)) if fields else None


def is_function(value: Value) -> bool:
    """Whether it certainly can be called. That isn't known of a library's objects."""
    if type(value) is Proxy:
        return all(map(is_function, options(value.target)))
    return isinstance(value, (Function, Native)) or (isinstance(value, Object) and value.is_callable)


def is_object(value: Value) -> bool:
    """Whether it certainly is no primitive."""
    return isinstance(value, (Obj, Native)) and not isinstance(value, (Unknown, Choice))


def argument(arguments: Arguments, index: int) -> Value:
    if index < len(arguments.positional):
        return current(arguments.positional[index])
    more = arguments.more_positional
    if more is None:
        return UNDEFINED
    return fresh(more) if type(more) is Unknown else join([fresh(more), UNDEFINED])


def arguments_from(arguments: Arguments, index: int) -> Items:
    return Items(tuple(arguments.positional[index:]), arguments.more_positional)


def this_of(arguments: Arguments) -> Value:
    receiver = arguments.receiver
    return UNDEFINED if receiver is None else current(receiver.this if type(receiver) is Super else receiver)


def base_of(value: Value) -> Value:
    """The library's object behind an instance of a class that extends a library's."""
    return current(value.slots.get(BASE, value)) if isinstance(value, Object) else value
