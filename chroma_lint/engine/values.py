"""Abstract values: what the engine knows about a value that a run would hold."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from chroma_lint.engine import ir
from chroma_lint.engine.journal import FILE, STATEMENTS, TEXT, Maker, journal, maker_of, new_slots
from chroma_lint.results import Place

if TYPE_CHECKING:
    from chroma_lint.engine.leftovers import Leftover


class Influence:
    """A circumstance that decided a value."""

    marked: tuple[type, ...] = (bool,)
    """The types of the literals that carry it on, where it has chosen them."""


class Origin(NamedTuple):
    """Where a value came from."""

    path: str
    line: int
    note: str = ""
    influence: Influence | None = None

    def marks(self, literal: object) -> bool:
        return self.influence is not None and type(literal) in self.influence.marked


class Cause(NamedTuple):
    """Why something isn't known."""

    reason: str
    place: Place
    remedy: str = ""


class Value:
    __slots__ = ()
    is_open = False
    """It is an `Open`. Hot paths ask this, which is quicker than asking for the class."""
    is_container = False
    """Its truth may change with its contents."""
    is_a_path = False
    is_resource = False
    """It stands for something outside the process, which a library that holds it may act on."""

    def used_by_library(self, method: str) -> None:
        """For a resource: a library object that holds it gets this call."""

    def called_by_library(self, method: str) -> None:
        """For a resource: a library that holds this method of it may call that."""

    is_module = False

    def identity(self) -> Hashable:
        """Equal for two values that are interchangeable."""
        return self

    def likeness(self) -> Hashable:
        """Equal for objects that were built the same way. None where that can't be told."""
        return None

    def as_key(self) -> Value:
        """What it counts as among the keys of a table."""
        return self

    def library_name(self) -> str:
        """The dotted name of what may be a library's function."""
        return ""


class Marker(Value):
    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return self.name


class ReachedBy(Marker):
    """Begins the keys of slots that code only gets at through the attribute of this name."""

    __slots__ = ()


MISSING = Marker("MISSING")
"""No such variable, key or attribute. As an option of a `Choice`: it may be absent."""


class Const(Value):
    __slots__ = ("origin", "value")

    def __init__(self, value: object, origin: Origin | None = None) -> None:
        self.value = value
        self.origin = origin

    def identity(self) -> Hashable:
        return (type(self.value), self.value)

    def __repr__(self) -> str:
        return repr(self.value)


NONE, TRUE, FALSE = Const(None), Const(True), Const(False)


class Clock:
    """Orders allocations against forks. Only differences matter, so all runs share it."""

    now = 0


class Obj(Value):
    """Anything with state. Write its slots through the heap, so that a branch can be undone."""

    __slots__ = ("__weakref__", "born", "slots")
    is_visible = True
    """False for the analysis's own objects, which no program can hold."""
    is_of_the_process = False
    """Any test may depend on it, as on the environment."""
    makes_members_up = False
    """Code may assign to a member that isn't there yet to be inspected, as with a mock."""
    has_setters = False
    """To assign any of its attributes may change all that it holds."""
    calls_what_it_holds = False
    """Any use of it may run any method of those, although no code names one."""
    position: Hashable = None
    """The slot that says how far it has got, for an object that any use may move on."""

    def __init__(self) -> None:
        self.born = Clock.now
        self.slots: dict[Hashable, Value] = {} if journal.maker is None else new_slots(self, journal.maker)

    def reach(self) -> int:
        """Its own targets, as bits. `holdings.reach_of` adds those of all that it holds."""
        return 0

    def ways_on(self) -> Iterable[Value] | None:
        """What code can get to through it. None: all that it holds."""
        return None

    def reach_beyond(self, searched: set[Value]) -> int:
        """The same, for one who has those of `searched` already. It may leave them out, and add to the set."""
        return self.reach()

    def moved_on(self, by: Unknown) -> Iterable[tuple[Hashable, Value]]:
        """For one with a `position`: what its slots hold once code that isn't followed has had it."""
        return [(self.position, by.derived())]

    def routes(self) -> Iterable[Value] | None:
        """What a request may run, if it is a table of routes."""
        return None

    def joined(self, other: Obj) -> Obj:
        """For what a library object keeps: one that keeps the other's too."""
        return self

    def inherits_from(self) -> Sequence[Obj]:
        """The classes or prototypes that supply its other members."""
        return ()

    def metaclasses(self) -> Sequence[Obj]:
        """The project's, whose methods get a class for their own object."""
        return ()

    def holds_state(self) -> bool:
        """False for code, and for what can't be changed."""
        return True

    def is_a_record(self) -> bool:
        """Whether its slots are attributes that the project's code gave it, and that any code may assign."""
        return False

    def stands_for_a_value(self) -> bool:
        """It is no code, and holds no state as a rule: an enum's member, for example. It may yet get attributes."""
        return False

    def data_inside(self) -> Iterable[Value]:
        """What a library that is handed this object finds in it."""
        return self.slots.values()

    def name_as_a_base(self) -> str | None:
        """For a class or a prototype that holds state: the name by which code gets at it, rather than at an heir."""
        return None

    def is_watched(self, uses: Callable[[str], bool]) -> bool:
        """Whether code that holds this object has to be followed. `uses` says which attributes that code names."""
        return False


NARROWED = Marker("NARROWED")
ABSENT = Marker("ABSENT")
"""Stands for MISSING as what a value is narrowed to, since a slot can't hold that."""
Implications = tuple[tuple["Open", Value], ...]


class Open(Obj):
    """One run-time value that isn't decided. A branch that tests it narrows it for every holder.

    `doubt` is set where the analysis fell short, rather than the data: a path that depends on it may not exist.
    """

    __slots__ = ("doubt", "if_false", "if_true")
    is_open = True

    doubt: Cause | None
    if_true: Implications
    if_false: Implications


class Fields(Obj):
    """The attributes of a value that makes them up on demand: those written, and those made up so far."""

    __slots__ = ("made",)

    def __init__(self, born: int, maker: Maker | None, kind: str = "") -> None:
        """`born` and `maker` are those of the value."""
        self.born = born
        self.slots = {} if maker is None else new_slots(self, maker, kind)
        self.made: dict[Hashable, Value] = {}

    def remember(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """The same value on every path, as if it had been there from the start."""
        if key not in self.made:
            with journal.making_late(maker_of(self.slots)):
                value = self.made[key] = make()
            if isinstance(value, Obj):
                value.born = min(value.born, self.born)
        return self.made[key]


_NO_LEFTOVERS: frozenset[Leftover] = frozenset()


class Unknown(Open):
    """`lost` means that it may be one of the project's own functions or objects."""

    __slots__ = ("cause", "fields", "keeper", "leftovers", "lost", "may_be_empty", "originals", "truth")

    def __init__(
        self,
        cause: Cause,
        *,
        doubtful: bool = False,
        lost: bool = False,
        truth: bool | None = None,
        keeper: Obj | None = None,
    ) -> None:
        self.born = Clock.now
        self.slots = {} if journal.maker is None else new_slots(self, journal.maker)
        self.doubt = cause if doubtful else None
        self.if_true = self.if_false = ()
        self.cause = cause
        self.lost = lost
        self.truth = truth
        self.keeper = keeper
        """Holds what was handed to the library object that this value came from."""
        self.fields: Fields | None = None
        self.leftovers: frozenset[Leftover] = _NO_LEFTOVERS
        """What it may write when it is run, should it be code that a skipped call has made."""
        self.originals: tuple[Value, ...] = ()
        """It may be one of these objects, or a part of one."""
        self.may_be_empty = False
        """It counts as true, as most objects do. But it may be a container or a proxy, and so false."""

    def attributes(self) -> Fields:
        if self.fields is None:
            self.fields = Fields(self.born, maker_of(self.slots))
        return self.fields

    def derived(self, truth: bool | None = None) -> Unknown:
        """Another value that is unknown for the same reason."""
        made = Unknown(self.cause, doubtful=self.doubt is not None, lost=self.lost, truth=truth, keeper=self.keeper)
        made.leftovers, made.originals = self.leftovers, self.originals
        return made

    def add_originals(self, more: Sequence[Value]) -> None:
        if more and more is not self.originals:
            self.originals = tuple(dict.fromkeys((*self.originals, *more)))

    @staticmethod
    def made_of(sources: Sequence[Unknown], truth: bool | None = None) -> Unknown:
        """It is unknown for the worst of their reasons."""
        made = max(sources, key=lambda each: (each.lost, each.doubt is not None)).derived(truth)
        made.leftovers = made.leftovers.union(*(each.leftovers for each in sources))
        for each in sources:
            made.add_originals(each.originals)
        return made

    def known_to_be(self, truth: bool) -> Unknown:
        """The same value, once a branch has tested it."""
        narrowed = self.derived(truth)
        narrowed.fields = self.attributes()
        return narrowed

    def __repr__(self) -> str:
        return f"Unknown({self.cause.reason})"


class Choice(Open):
    """One of several values. Build it with `join`."""

    __slots__ = ("options", "place", "source", "unsure")

    def __init__(self, options: tuple[Value, ...], doubt: Cause | None = None, place: Place | None = None) -> None:
        self.born = Clock.now
        self.slots = {} if journal.maker is None else new_slots(self, journal.maker)
        self.doubt = doubt
        self.if_true = self.if_false = ()
        self.options = options
        self.place = place
        self.source: tuple[Choice, Sequence[Value]] | None = None
        """The choice that this one was worked out from, and what each of its options gave."""
        self.unsure: dict[Hashable, Cause] | None = None
        """The options that only a path which may not exist gives, by `joins.kind_of`, each with the doubt."""

    def __repr__(self) -> str:
        return " | ".join(map(repr, self.options))


class Text(Value):
    """A string of which some parts are known."""

    __slots__ = ("origin", "parts")

    def __init__(self, parts: tuple[str | Unknown, ...], origin: Origin | None = None) -> None:
        self.parts = parts
        self.origin = origin

    def identity(self) -> Hashable:
        return self.parts

    @property
    def prefix(self) -> str:
        return self.parts[0] if isinstance(self.parts[0], str) else ""

    @property
    def suffix(self) -> str:
        return self.parts[-1] if isinstance(self.parts[-1], str) else ""

    @property
    def hole(self) -> Unknown:
        return next(part for part in self.parts if isinstance(part, Unknown))

    def __repr__(self) -> str:
        return "".join(part if isinstance(part, str) else "*" for part in self.parts)


class Items(Value):
    """The contents of a sequence: some known elements, then any number of `rest`."""

    __slots__ = ("known", "rest")

    def __init__(self, known: tuple[Value, ...] = (), rest: Value | None = None) -> None:
        self.known = known
        self.rest = rest

    def all(self) -> tuple[Value, ...]:
        return self.known if self.rest is None else (*self.known, self.rest)


class Link(Value):
    """A variable that stands for one in another scope, as an imported binding does."""

    __slots__ = ("read",)

    def __init__(self, read: Callable[[], Value]) -> None:
        self.read = read


class Scope(Obj):
    """Most end with their call, so one is shared only once a function closes over it."""

    __slots__ = ("module", "parent")

    def __init__(self, parent: Scope) -> None:
        self.born = Clock.now
        self.slots = {}
        self.parent: Scope | None = parent
        self.module: Module = parent.module


class Module(Scope):
    """`is_model` marks source that describes a library: traces leave it out.

    `is_text` marks code that no source file has at its path, so that its footprints aren't known.
    """

    __slots__ = ("is_model", "is_text", "literals", "name", "path")
    is_module = True

    def __init__(self, name: str, path: str, *, is_model: bool = False, is_text: bool = False) -> None:
        Obj.__init__(self)
        self.parent = None
        self.module = self
        self.name = name
        self.path = path
        self.is_model, self.is_text = is_model, is_text
        if not is_model:
            notes_lookups = journal.maker is not None and journal.maker.home == path
            journal.asked.add((STATEMENTS if notes_lookups else FILE, path, 0))
        self.literals: dict[ir.Constant, Const] = {}
        """The value of each literal that has run. Paths that hold the very same value need no join."""

    def __repr__(self) -> str:
        return f"<module {self.name}>"


class Function(Obj):
    __slots__ = ("_reach", "closure", "defaults", "home", "node")

    def __init__(self, node: ir.Function, closure: Scope, reach: Callable[[str, int], int]) -> None:
        """`reach` gives the targets of the definition around a line of a file."""
        Obj.__init__(self)
        self.node = node
        self.closure = closure
        self._reach = reach
        self.defaults: dict[str, Value] = {}
        self.home: Obj | None = None
        """The class or object that it was defined in."""
        scope: Scope | None = closure
        while journal.maker is not None and scope is not None and type(scope.slots) is dict:
            variables, scope.slots = scope.slots, new_slots(scope, journal.maker)
            scope.slots.update(variables)
            scope = scope.parent

    def holds_state(self) -> bool:
        return False

    def library_name(self) -> str:
        return f"{self.closure.module.name}.{self.node.name}" if self.closure.module.is_model else ""

    def note_text(self) -> None:
        """For one who runs its body, or looks into it."""
        if not (module := self.closure.module).is_model:
            journal.asked.add((TEXT, module.path, self.node.line))

    @property
    def targets(self) -> int:
        module = self.closure.module
        return 0 if module.is_model else -1 if module.is_text else self._reach(module.path, self.node.line)

    def reach(self) -> int:
        return self.targets

    def __repr__(self) -> str:
        return f"<function {self.node.name}>"


@dataclass(slots=True)
class Arguments:
    """`more_positional` and `more_keywords` stand for spread arguments whose number or names aren't known."""

    positional: list[Value] = field(default_factory=list)
    keywords: dict[str, Value] = field(default_factory=dict)
    more_positional: Value | None = None
    more_keywords: Value | None = None
    receiver: Value | None = None
    """What stood before the dot, for languages that bind it at the call."""
    construct: bool = False

    def get(self, index: int | None, name: str | None = None, default: Value = MISSING) -> Value:
        if index is not None and index < len(self.positional):
            return self.positional[index]
        return default if name is None else self.keywords.get(name, default)

    def after(self, *first: Value) -> Arguments:
        return self.with_positional([*first, *self.positional])

    def with_positional(self, positional: list[Value]) -> Arguments:
        return Arguments(positional, self.keywords, self.more_positional, self.more_keywords, self.receiver)

    def values(self) -> list[Value]:
        spread = [value for value in (self.more_positional, self.more_keywords) if value is not None]
        return [*self.positional, *self.keywords.values(), *spread]


class Native(Value):
    """A function that is modelled in code."""

    __slots__ = ("name", "resource", "run")

    def __init__(self, name: str, run: Callable[[Arguments], Value], resource: Value | None = None) -> None:
        self.resource = resource
        """What it is a method of."""
        self.name = name
        self.run = run

    def __repr__(self) -> str:
        return f"<native {self.name}>"

    def library_name(self) -> str:
        return self.name


class Bound(Value):
    """A function together with its first argument."""

    __slots__ = ("function", "receiver")

    def __init__(self, function: Value, receiver: Value) -> None:
        self.function = function
        self.receiver = receiver

    def identity(self) -> Hashable:
        return (self.function.identity(), self.receiver.identity())


def current(value: Value) -> Value:
    """The value, as far as the branches taken so far have narrowed it."""
    while value.is_open and isinstance(value, Open) and value.slots:
        value = value.slots[NARROWED]
    return MISSING if value is ABSENT else value


def options(value: Value) -> tuple[Value, ...]:
    if not value.is_open:
        return (value,)
    value = current(value)
    return value.options if type(value) is Choice else (value,)


def string(value: Value) -> str | None:
    """The value, if it is one known string."""
    return value.value if type(value) is Const and type(value.value) is str else None


def integer(value: Value) -> int | None:
    return value.value if type(value) is Const and isinstance(value.value, int) else None


def is_none(value: Value) -> bool:
    return type(value) is Const and value.value is None


def boolean(value: bool) -> Const:
    return TRUE if value else FALSE
