"""The objects that code with some footprint can get at, from the values that it has.

The footprint grows as functions are met. A later round enters again only the objects whose members it names anew.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from chroma_lint.engine import ir
from chroma_lint.engine.circles import Circle
from chroma_lint.engine.containers import Seq, Table
from chroma_lint.engine.footprint import Footprint, Trait
from chroma_lint.engine.holdings import captured_by, parts_of, search
from chroma_lint.engine.joins import is_blurred
from chroma_lint.engine.lifetimes import Trove
from chroma_lint.engine.members import Members, Reached, within
from chroma_lint.engine.parameters import Asked, facts_of_methods
from chroma_lint.engine.searching import nodes_among
from chroma_lint.engine.source import ELEMENTS, LOOK, OWN_OBJECT, WHOLE
from chroma_lint.engine.values import (
    MISSING,
    Bound,
    Choice,
    Const,
    Fields,
    Function,
    Items,
    Link,
    Marker,
    Module,
    Native,
    Obj,
    Scope,
    Text,
    Unknown,
    Value,
    current,
    options,
)

if TYPE_CHECKING:
    from chroma_lint.engine.interpreter import Interpreter

DATA = frozenset({Const, Text, Marker})
UNDOES_A_PATCH = "restore"
"""The name of a function that does."""
_GIVING = (ir.Return, ir.Yield, ir.Evaluate, ir.Constant, ir.Sequence, ir.Mapping, ir.Argument, ir.Entry)


class Walk:
    def __init__(self, it: Interpreter, footprint: Footprint) -> None:
        self.it = it
        self.footprint = footprint
        """What the running round goes by."""
        self.bits = footprint.bits
        """With the marks of the code that has been met since."""
        self.targets = 0
        """Those of the code that it has met, and of the values that it may let out."""
        self.objects: dict[Obj, int] = {}
        """Each with how much of it the code may change or let out."""
        self.changed: dict[Obj, None] = {}
        self.used_by_models: dict[Obj, None] = {}
        """The objects of libraries whose methods it may call."""
        self.entered: dict[Obj, None] = {}
        """Those that an unknown among the objects may be, and under whose members it has looked further."""
        self.circles: dict[Circle, None] = {}
        """Those of the unknowns among the objects."""
        self.is_watched = False
        """It may use an object whose every use counts."""
        self.holds_resource = False
        """The same, even if that isn't asked for now."""
        self.assigning_to_classes: dict[Obj, frozenset[str]] = {}
        """By class or metaclass: what those of its methods that were met assign to a class."""
        self.searched: set[Value] = set()
        """Those whose targets it has."""
        self._scopes: list[Scope] = []
        self._members = Members(self)
        self._walked = footprint
        self._by_own_keys: dict[Obj, Sequence[Obj]] = {}
        """The objects of which only the named members were entered, each with the holders of those."""
        self._by_other_names: dict[Obj, None] = {}
        self._added: dict[int, Footprint] = {}
        self._unknowns: dict[Hashable, Unknown] = {}
        self._uses_of_circles: dict[Circle, int] = {}

    def add(self, footprint: Footprint) -> None:
        """Many share one number, which may be very long."""
        if id(footprint.bits) not in self._added:
            self._added[id(footprint.bits)] = footprint
            self.bits |= footprint.bits

    def goes_by_keys(self, obj: Obj, holders: Sequence[Obj]) -> None:
        self._by_own_keys[obj] = holders

    def names(self, obj: Obj, attribute: str) -> bool:
        """For an attribute that bears on the object, and isn't among its keys."""
        self._by_other_names[obj] = None
        return bool(self.footprint.attributes[attribute])

    def _walk(self, pending: list[Reached], until: int) -> int:
        """It ends once it has a target of `until`. Gives the number of objects that it entered."""
        seen, entered, stale = self.objects, 0, self._stale()
        self._walked, self._uses_of_circles = self.footprint, {}
        self._members.start_round()
        for obj in stale:
            pending += self._inside(obj, seen[obj])
        while pending and not self.targets & until:
            value, use = pending.pop()
            if value.is_open and type(value := current(value)) is Unknown:
                value = self._standing_for(value)
            if isinstance(value, Obj):
                if type(value) is Choice:
                    pending += [(option, use) for option in value.options]
                elif (earlier := seen.get(value, -1)) < use:
                    seen[value] = use
                    # Which of a library's objects have been made so far depends on the jobs before.
                    entered += earlier < 0 <= value.born
                    pending += self._inside(value, use)
            elif type(value) not in DATA:
                pending += self._through(value, use)
        return entered + sum(obj.born >= 0 for obj in stale)

    def _stale(self) -> list[Obj]:
        """Those that the footprint may get further into than that of the last round."""
        news = self.footprint.for_objects.without(self._walked) if self.objects else None
        if news is None or not news.bits:
            return []
        if news.traits or news.size > 4 * len(self._by_own_keys):
            return list({**self._by_own_keys, **self._by_other_names})
        names = news.every_name()
        holding = (
            obj
            for obj, holders in self._by_own_keys.items()
            if not all(dict.keys(holder.slots).isdisjoint(names) for holder in holders)
        )
        return list(dict.fromkeys((*holding, *self._by_other_names)))

    def _standing_for(self, unknown: Unknown) -> Value:
        """One skipped call leaves thousands that are alike. Most others hold nothing."""
        if unknown.fields is not None:
            return unknown
        if not unknown.leftovers and unknown.keeper is None and not unknown.lost and not unknown.originals:
            return MISSING
        kind = unknown.leftovers, unknown.keeper, unknown.lost and unknown.cause, unknown.originals
        return self._unknowns.setdefault(kind, unknown)

    def _through(self, value: Value, use: int) -> Iterable[Reached]:
        """For a value that has no state of its own."""
        if type(value) is Items:
            return [(element, use) for element in value.all() if type(element) is not Const]
        if type(value) is Native:
            undoes = value.name == UNDOES_A_PATCH
            self.bits |= Trait.ALTERS_PROCESS | Trait.LASTS if undoes else self.it.reach.traits_of(value.name)
            return ()
        if type(value) is Bound:
            return (value.function, use), (value.receiver, WHOLE if self._may_change_own(value) else use)
        if type(value) is Link:
            scope: Obj | None = getattr(value.read, "scope", None)
            held = scope and scope.slots.get(getattr(value.read, "name", ""))
            return [(held, use)] if held else ()
        if type(value) is Asked:
            self.changed.update({value.obj: None} if value.is_assigned else {})
            return [(member, max(self.footprint.uses[name], within(use))) for name, member in value.members]
        return [(part, use) for part in parts_of(value)]

    def _may_change_own(self, method: Bound) -> bool:
        facts = facts_of_methods(self.it, method.function)
        return not facts or any(OWN_OBJECT in each.stores or OWN_OBJECT in each.exposes for each in facts)

    def _inside(self, obj: Obj, use: int) -> Iterable[Reached]:
        if type(obj) is Unknown:
            return self._inside_unknown(obj, use)
        language = self.it.language
        if (name := obj.library_name()) and (traits := self.it.reach.traits_of(name)):
            self.bits |= traits
        self.targets |= obj.reach() & self.it.reach.sites if name else 0  # Merely to call it is enough.
        if type(obj) is Function:
            return self._inside_function(obj)
        if not obj.is_visible or language.is_built_in(obj):
            return ()
        if language.is_the_projects(obj):
            return self._members.of_the_projects(obj, use)
        if use == WHOLE and not obj.is_container:
            self.targets |= obj.reach_beyond(self.searched) & self.it.reach.sites
        return self._members.of_a_module(obj, use) if isinstance(obj, (Module, Fields)) else self._held_by(obj, use)

    def _held_by(self, obj: Obj, use: int) -> list[Reached]:
        """A container, or a library's object, whose model may use all that it holds."""
        if _may_change(obj, use):
            self.changed[obj] = None
        inner, by_name = WHOLE if use >= ELEMENTS else use, []
        if not obj.is_container:
            self._note_resource(obj, partial(self.names, obj))
            found = search([obj], self.searched) if obj.calls_what_it_holds else obj.reach_beyond(self.searched)
            self.targets |= found & self.it.reach.sites
            if (classes := obj.inherits_from()) and (use or any(map(_changes_at_any_use, classes))):
                self.used_by_models[obj], inner = None, WHOLE
            if inner != WHOLE:
                self._by_own_keys[obj] = (obj,)
                attributes, uses = self.footprint.attributes, self.footprint.uses
                by_name = [(held, uses[key]) for key, held in obj.slots.items() if type(key) is str and attributes[key]]
        keys: Iterable[Value] = obj.objects_among_keys() if isinstance(obj, Table) else ()
        if (routes := obj.routes()) is not None:
            self._by_other_names[obj] = None
            self.bits |= Trait.SENDS_REQUESTS if self.it.entry.is_routing else 0
            keys = routes if self.footprint.traits & Trait.SENDS_REQUESTS else ()
        parts = (*obj.slots.values(), *keys, *parts_of(obj))
        return [(part, inner) for part in parts if type(part) is not Const] + by_name

    def _note_resource(self, obj: Obj, uses: Callable[[str], bool]) -> None:
        if not self.holds_resource and obj.is_watched(uses):
            self.holds_resource = True
            self.is_watched = self.is_watched or self.it.wanted == -1

    def _inside_unknown(self, unknown: Unknown, use: int) -> Iterator[Reached]:
        # Whatever a skipped call could get to is of no interest, or else lies behind its gap.
        self.is_watched = self.is_watched or (unknown.lost and unknown.cause not in self.it.skipped)
        yield from ((part, use) for part in (unknown.keeper, unknown.fields) if part is not None)
        # Any attribute of a record may be what it holds.
        yield from ((part, WHOLE if type(part) is Trove else use) for part in unknown.originals)
        for circle in self.it.circles.around(unknown.leftovers) if unknown.leftovers else ():
            if self._uses_of_circles.get(circle, -1) < use:
                self._uses_of_circles[circle], self._by_other_names[unknown] = use, None
                yield from self._inside_circle(circle, use)

    def _inside_circle(self, circle: Circle, use: int) -> Iterator[Reached]:
        """The unknown may be one of the objects that its calls let out."""
        self.circles[circle] = None
        yield from ((gain.value, gain.use) for gain in circle.gains())
        for obj, earlier in circle.not_entered_with(self.footprint):
            yield from self._members.beyond(obj, earlier, use)
            if use > LOOK:
                self.entered[obj] = None
                stored = self._members.stored_in(obj)
                if not all(is_blurred(dict.get(obj.slots, name, MISSING)) for name in stored):
                    self.changed[obj] = None

    def _inside_function(self, function: Function) -> list[Reached]:
        module = function.closure.module
        is_inner = function.closure is not module
        if is_inner and not function.slots and _only_gives(function.node):
            return []  # In JavaScript, its footprint would be that of the whole function around it.
        if not module.is_model:
            self.add(footprint := footprint_of(self.it, function))
            self.targets |= footprint.targets
            self._note_class_attributes(function, footprint)
        found = self._in_closure(function) if is_inner else []
        if function.defaults:
            found += [(value, WHOLE) for value in function.defaults.values()]
        for key, value in function.slots.items():
            if type(value) is not Bound or not _is_filled_memo(value.receiver) or self._may_ask_for(function, str(key)):
                found.append((value, WHOLE))
        return found

    def _note_class_attributes(self, method: Function, footprint: Footprint) -> None:
        cls, is_metaclass = self.it.language.class_around(method)
        if cls is not None and (is_metaclass or footprint.traits & Trait.REBINDS):
            for facts in self.it.reach.facts_around(method.closure.module.path, method.node.line):
                if names := facts.stores - {OWN_OBJECT} if is_metaclass else facts.of_its_class:
                    self.assigning_to_classes[cls] = names.union(self.assigning_to_classes.get(cls, ()))

    def _in_closure(self, function: Function) -> list[Reached]:
        scope: Scope | None = function.closure
        while scope is not None and scope.parent is not None:
            if scope not in self.objects:
                self.objects[scope] = WHOLE
                self._scopes.append(scope)
            scope = scope.parent
        return [(value, ELEMENTS if _is_filled_memo(value) else WHOLE) for value in captured_by(function)]

    def _may_ask_for(self, obj: Obj, name: str) -> bool:
        return self.names(obj, name) or bool(self.footprint.traits & Trait.COMPUTES_NAMES)


def footprint_of(it: Interpreter, function: Function) -> Footprint:
    module, node = function.closure.module, function.node
    is_inner = function.closure is not module and not module.is_model and node.name != ir.GENERATOR_EXPRESSION
    ask = it.reach.inner_footprint if is_inner else it.reach.footprint
    found = ask("" if module.is_model else module.path, node.line)
    return found.with_bits(found.bits | Trait.RUNS_TEXT) if module.is_text else found


def _may_change(obj: Obj, use: int) -> bool:
    if isinstance(obj, Seq):
        return obj.kind == "iterator" or (use == WHOLE and obj.kind not in ("tuple", "frozenset"))
    return obj.position is not None or (use == WHOLE and isinstance(obj, Table))


def _changes_at_any_use(cls: Obj) -> bool:
    return not dict.keys(cls.slots).isdisjoint(("__call__", "__next__", "__missing__"))


@lru_cache(maxsize=4096)
def _only_gives(function: ir.Function) -> bool:
    """Whether it does no more than give literals or its own arguments, as most fakes in a test do."""
    nodes = nodes_among(function.body.statements())
    required = {each.name for each in function.parameters if each.default is None}
    return all(isinstance(node, _GIVING) or (type(node) is ir.Name and node.name in required) for node in nodes)


def _is_filled_memo(value: Value) -> bool:
    return type(value) is Table and value.is_memo and any(MISSING not in options(held) for _, held in value.entries())
