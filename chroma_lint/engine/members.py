"""The members of an object, a class or a module that a walk enters: those that its footprint names."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from chroma_lint.engine import ir
from chroma_lint.engine.footprint import Footprint, Kind, Trait
from chroma_lint.engine.holdings import parts_of, search
from chroma_lint.engine.journal import EVERY_KEY, SharedSlots, journal
from chroma_lint.engine.parameters import facts_of_methods, is_implicit
from chroma_lint.engine.searching import nodes_among
from chroma_lint.engine.source import CALLED, CONSTRUCTORS, ELEMENTS, LOOK, OWN_OBJECT, WHOLE
from chroma_lint.engine.values import Const, Fields, Function, Native, Obj, ReachedBy, Value

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter
    from chroma_lint.engine.walking import Walk

Reached = tuple[Value, int]
"""A value, and how much of it the code may change or let out."""


class _Access(NamedTuple):
    """How code gets at an object's members."""

    use: int
    sees_all: bool
    """It computes names."""
    is_handed_out: bool = False
    """A library may call any method."""
    is_class: bool = False
    asks_methods: bool = False
    """It matters what they do with their own object."""


class _Methods(NamedTuple):
    """What the entered methods of a class do with their own object."""

    assign_it: bool
    let_it_out: bool
    has_a_models: bool
    has_hidden_slots: bool


class Members:
    def __init__(self, walk: Walk) -> None:
        self._walk, self._it = walk, walk.it
        self._cleared: set[Value] = set()
        """They lead to no wanted site."""
        self._leading: set[Value] = set()
        self.start_round()

    def start_round(self) -> None:
        """A class is gone through once in each, however many objects it has."""
        self._bases: dict[tuple[Obj, _Access], _Methods] = {}
        self._gone_beyond: set[tuple[Obj, Footprint]] = set()
        self._stored: dict[Obj, list[Hashable]] = {}

    def of_a_module(self, obj: Obj, use: int) -> list[Reached]:
        """Or of a value that makes its attributes up."""
        self._walk.goes_by_keys(obj, (obj,))
        if type(obj) is Fields and use > LOOK and dict.__len__(obj.slots):
            self._walk.changed[obj] = None
        access = _Access(use, use == WHOLE and bool(self._walk.footprint.traits & Trait.COMPUTES_NAMES))
        named = self._entered(obj, obj, access)
        found = [(value, inner) for key, value, inner in named if not goes_by(self._it, value, key)]
        # Traits cover the process's own tables. They are only among the parts once some job has asked for them.
        parts = (each for each in parts_of(obj) if each is not obj and not _is_of_the_process(each))
        return found + [(part, use) for part in parts if not self._it.reach.traits_of(part.library_name())]

    def of_the_projects(self, obj: Obj, use: int) -> list[Reached]:
        walk, holders = self._walk, holders_of(self._it, obj)
        walk.goes_by_keys(obj, holders)
        is_class = not obj.holds_state()
        walk.bits |= Trait.ALTERS_PROCESS if self._it.language.may_build_again(obj) else 0
        is_value = is_class and obj.stands_for_a_value()
        sees_all = bool(walk.footprint.traits & Trait.COMPUTES_NAMES)
        is_handed_out = use == WHOLE or is_class or sees_all or self._it.language.extends_a_library(obj)
        access = _Access(use, sees_all, is_handed_out and self._may_lead_on(obj), is_class, use != WHOLE or is_value)
        found = [(value, inner) for _, value, inner in self._entered(obj, obj, access)]
        inherited = [self._inherited(obj, base, access, found) for base in holders[1:]]
        found += [(part, use) for part in parts_of(obj) if part not in holders]
        found += [(hook, use) for hook in self._it.language.hooks_of(obj)] if use >= CALLED or is_class else ()
        for base in obj.inherits_from() if use == WHOLE and not is_class else ():
            found += _for_a_models_method(obj, base) if base not in holders else ()
        as_an_instance = access._replace(is_class=False, asks_methods=True)
        for metaclass in obj.metaclasses():
            if self._inherited(obj, metaclass, as_an_instance, found).assign_it:
                walk.changed[obj] = None
        if any(each.let_it_out for each in inherited) and (is_value or not is_class):
            found.append((obj, WHOLE))
        assigns_own = any(each.assign_it for each in inherited)
        if assigns_own and is_value if is_class else use == WHOLE or assigns_own:
            walk.changed[obj] = None
        return found

    def _inherited(self, obj: Obj, base: Obj, access: _Access, found: list[Reached]) -> _Methods:
        methods = self._bases.get((base, access))
        if methods is None or methods.has_hidden_slots:
            entered = list(self._entered(obj, base, access))
            found += [(value, inner) for _, value, inner in entered]
            named = [value for key, value, _ in entered if type(key) is str]
            methods = self._bases[base, access] = self._methods_among(named, base, access)
        if methods.has_a_models:
            found += _for_a_models_method(obj, base)
        return methods

    def _methods_among(self, members: Sequence[Value], base: Obj, access: _Access) -> _Methods:
        asked = members if access.asks_methods else ()
        facts = [each for member in asked for each in facts_of_methods(self._it, member)]
        return _Methods(
            any(OWN_OBJECT in each.stores for each in facts) or any(map(self._it.language.caches, members)),
            any(OWN_OBJECT in each.exposes for each in facts),
            any(type(each) is Function and each.closure.module.is_model for each in members),
            any(map(_is_hidden, dict.keys(base.slots))),
        )

    def _entered(self, obj: Obj, holder: Obj, access: _Access) -> Iterator[tuple[Hashable, Value, int]]:
        footprint, use, takes_all = self._walk.footprint, access.use, access.sees_all or access.is_handed_out
        attributes, uses = footprint.attributes, footprint.uses
        least = WHOLE if access.sees_all and use == WHOLE else within(use)
        may_build = bool(access.is_class or attributes["__init__"]) and not holder.holds_state()
        runs_for_a_new_object = self._it.language.runs_for_a_new_object
        for key, value in holder.slots.items() if takes_all else _named_among(holder):
            if type(value) is Const:
                continue
            if type(key) is str:
                is_unnamed_way = access.is_class if key in CONSTRUCTORS else takes_all
                is_unnamed_way = is_unnamed_way or (may_build and runs_for_a_new_object(value))
                if attributes[key] or is_unnamed_way or (key[:2] == "__" and is_implicit(key)):
                    yield key, value, max(uses[key], least)
            elif type(key) is not tuple or (self._walk.names(obj, key[0].name) if _is_hidden(key) else holder is obj):
                yield key, value, use

    def _may_lead_on(self, obj: Obj) -> bool:
        """A library may call any method. Their syntax gives a quick answer, which forgets what is loaded already."""
        it, walk, searched = self._it, self._walk, set[Value]()
        if it.language.libraries_look_inside:
            walk.targets |= obj.reach_beyond(walk.searched) & it.reach.sites
            return False
        if obj in self._cleared or obj in self._leading:
            return obj in self._leading
        wanted = it.wanted & it.reach.sites
        targets = search([obj], searched, until=wanted, cleared=self._cleared, leading=self._leading) & it.reach.sites
        walk.targets |= targets & ~wanted
        if targets & wanted:
            self._leading.add(obj)
        else:
            self._cleared |= searched
        return bool(targets & wanted)

    def beyond(self, obj: Obj, earlier: Footprint, use: int) -> Iterator[Reached]:
        """What this code may get at in an object, and the earlier didn't."""
        footprint = self._walk.footprint
        if footprint.traits & ~earlier.traits & Trait.COMPUTES_NAMES and use == WHOLE:
            yield obj, use
            return
        for holder in holders_of(self._it, obj):
            if (holder, earlier) not in self._gone_beyond:
                self._gone_beyond.add((holder, earlier))
                for key, value in _named_among(holder):
                    if type(key) is str and footprint.attributes[key]:
                        is_new = not earlier.attributes[key] or footprint.uses[key] > earlier.uses[key]
                        yield from [(value, footprint.uses[key])] if is_new else ()

    def stored_in(self, obj: Obj) -> Iterator[Hashable]:
        """The members that the code may assign."""
        footprint = self._walk.footprint
        for holder in holders_of(self._it, obj):
            if holder not in self._stored:
                keys = (key for key, _ in _named_among(holder) if type(key) is str and footprint.attributes[key])
                self._stored[holder] = [key for key in keys if footprint.has(Kind.STORES, key)]
            yield from self._stored[holder]


def holders_of(it: Interpreter, obj: Obj) -> list[Obj]:
    """The object, and the classes or prototypes that supply its members, other than the language's own."""
    return [obj, *(base for base in obj.inherits_from() if not it.language.is_built_in(base))]


def goes_by(it: Interpreter, value: Value, name: Hashable) -> bool:
    """Code that calls a library's function by its own name has the traits for it already, and more exact ones."""
    own = "" if type(value) is Native else value.library_name()  # No import gives one of those.
    return bool(own) and own.rpartition(".")[2] == name and bool(it.reach.traits_of(own))


def within(use: int) -> int:
    """What a use of an object means for each of its members."""
    return ELEMENTS if use == ELEMENTS else LOOK


def _is_of_the_process(value: Value) -> bool:
    return isinstance(value, Obj) and value.is_of_the_process


def _is_hidden(key: Hashable) -> bool:
    return type(key) is tuple and bool(key) and type(key[0]) is ReachedBy


def _named_among(holder: Obj) -> Iterable[tuple[Hashable, Value]]:
    """Its slots, for one who only takes those that some code names. A module's new function is no news then."""
    if type(holder.slots) is SharedSlots:
        journal.reads.add((holder.slots, EVERY_KEY))
    return dict.items(holder.slots)


def _for_a_models_method(obj: Obj, prototype: Obj) -> Iterator[Reached]:
    """It has no footprint, and may change what any of its fellows asks its own object for."""
    methods = (each.node for each in dict.values(prototype.slots) if type(each) is Function)
    asked = frozenset[str]().union(*map(_asked_of_this, methods))
    return ((value, WHOLE) for key, value in obj.slots.items() if key in asked)


@lru_cache(maxsize=1024)
def _asked_of_this(method: ir.Function) -> frozenset[str]:
    nodes = nodes_among(method.body.statements())
    asking = (node for node in nodes if type(node) is ir.Attribute)
    return frozenset(node.name for node in asking if getattr(node.target, "name", "") in ("this", "self"))
